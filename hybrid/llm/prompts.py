"""Prompts for reading a sentence: instructions, retrieved demonstrations, and the sentence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial

from hybrid.ballots import Example, Sentence, Vote
from hybrid.labelled import Conventions, as_rating
from hybrid.llm.answers import AnswerFormat, compact, shown
from hybrid.llm.briefing import NO_NOTES, Notes, Prompt
from hybrid.llm.model import LanguageModel, Question
from hybrid.llm.retrieval import Retriever
from hybrid.llm.templates import render
from hybrid.records import Task
from hybrid.taxonomy import Taxonomy
from hybrid.text.tokens import Variant

_TURNS = 3  # where demonstrations are listed, the nearest so many are still questions and answers


def question_text(sentence: Sentence) -> str:
    text = shown(sentence.text, sentence.lang)
    if sentence.aspects is None:
        return text
    return f"{text}\n{compact([shown(aspect, sentence.lang) for aspect in sentence.aspects])}"


class Prompter:
    """Holds the pool of demonstrations and its indexes for all of a system's LLM voters."""

    def __init__(
        self,
        llm: LanguageModel,
        pool: Sequence[Example],
        taxonomies: Mapping[str, Taxonomy],
        conventions: Conventions,
    ) -> None:
        self.llm, self.pool, self.taxonomies, self._conventions = llm, pool, taxonomies, conventions
        self._format = cache(self._make_format)
        self._retriever = cache(self._make_retriever)
        self._instructions = cache(self._make_instructions)
        self._shot = lru_cache(maxsize=1 << 16)(self._make_shot)

    def format(self, sentence: Sentence) -> AnswerFormat:
        return self._format(sentence.domain, sentence.aspects is not None)

    def _make_format(self, domain: str, rating: bool) -> AnswerFormat:
        task: Task = "1" if rating else self._conventions.task
        categories = tuple(self.taxonomies[domain].names()) if task == "3" else ()
        return AnswerFormat("2" if task == "3" and not categories else task, categories)

    def _make_retriever(self, corpus: str, domain: str, answers: AnswerFormat, variant: Variant) -> Retriever:
        """A language with no examples of its own borrows those of its domain in the other languages."""
        pool = [example for example in self.pool if example.sentence.domain == domain]
        pool = [example for example in pool if example.sentence.corpus == corpus] or pool
        if answers.task == "1":
            pool = [as_rating(example) for example in pool if example.opinions]
        return Retriever([example for example in pool if answers.can_show(example.opinions)], variant)

    def _make_instructions(
        self, template: str, lang: str, domain: str, style: str, answers: AnswerFormat, **extras: object
    ) -> str:
        return render(
            template,
            lang=lang,
            style=style,
            taxonomy=self.taxonomies[domain],
            columns=answers.columns,
            implicit=self._conventions.implicit.get(f"{lang}_{domain}", ()),
            **extras,
        )

    def _make_shot(self, example: Example, answers: AnswerFormat, rated: bool) -> tuple[str, str]:
        return question_text(example.sentence), answers.write(example.sentence, example.opinions, rated=rated)

    def line(self, example: Example, answers: AnswerFormat, *, rated: bool = True) -> str:
        """A demonstration as it stands in a list."""
        return " = ".join(self._shot(example, answers, rated))

    def _nearest(self, sentences: Sequence[Sentence], variant: Variant, k: int) -> list[list[Example]]:
        groups: dict[Retriever, list[int]] = defaultdict(list)
        for index, s in enumerate(sentences):
            groups[self._retriever(s.corpus, s.domain, self.format(s), variant)].append(index)
        nearest: dict[int, list[Example]] = {}
        for retriever, indices in groups.items():
            nearest.update(zip(indices, retriever.nearest([sentences[i] for i in indices], k), strict=True))
        return [nearest[index] for index in range(len(sentences))]

    def questions(
        self, sentences: Sequence[Sentence], prompt: Prompt, notes: Notes = NO_NOTES
    ) -> list[Question[tuple[Vote, ...]]]:
        variants = dict.fromkeys([*prompt.listed_with, prompt.variant])
        found = [self._nearest(sentences, variant, prompt.demonstrations) for variant in variants]
        return [
            self._question(sentence, prompt, notes, dict(zip(variants, nearest, strict=True)))
            for sentence, nearest in zip(sentences, zip(*found, strict=True), strict=True)
        ]

    def _question(
        self, sentence: Sentence, prompt: Prompt, notes: Notes, nearest: Mapping[Variant, list[Example]]
    ) -> Question[tuple[Vote, ...]]:
        answers, text, own = self.format(sentence), question_text(sentence), nearest[prompt.variant]

        def shot(example: Example) -> tuple[str, str]:
            asked, answer = self._shot(example, answers, True)
            return asked + notes.warning(example.sentence), answer

        # What every variant retrieved comes first, and in one order, so that their prompts start alike.
        # It is paid for once; the rest is paid for by each variant, and is shown without its ratings.
        turns = _TURNS if prompt.listed_with else len(own)
        retrieved, listed = [set(map(id, examples[turns:])) for examples in nearest.values()], []
        for example in own[turns:]:
            lacking = [id(example) not in theirs for theirs in retrieved]
            line = self.line(example, answers, rated=not any(lacking))
            listed.append((lacking, line + notes.warning(example.sentence)))
        return Question(
            self._instructions(
                prompt.template,
                sentence.lang,
                sentence.domain,
                sentence.style,
                answers,
                guide=notes.guides.get(sentence.corpus, ()) if sentence.aspects is None else (),
                contrastive=bool(notes.mistakes),
                listed=bool(listed),
            ),
            [shot(example) for example in own[:turns]],
            text,
            96 + 3 * self.llm.chat.count(text) // 2,  # a reply that needs more is asked again
            answers.schema,
            partial(answers.read, sentence),
            prompt.adapter,
            listed,
        )
