"""PromptReader's features from a parser: each word's part of speech and its dependency contexts."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hybrid.ballots import Sentence
from hybrid.errors import InputError

TAGS = "X ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB".split()  # noqa: SIM905
BUCKETS = 1 << 15  # contexts are hashed, so a system stores no words of its corpus
MOST_CONTEXTS = 8


class Word(NamedTuple):
    start: int
    tag: int
    contexts: list[int]


def dependency_contexts(parse: Any) -> list[list[str]]:
    """Each word's neighbours as word/relation, with -1 on an inverse arc and prepositions in the relation."""
    contexts: list[list[str]] = [[] for _ in parse]
    for word in parse:
        head, relation = word.head, word.dep_
        if head.i == word.i or relation == "case" or any(child.dep_ == "pobj" for child in word.children):
            continue
        if relation == "pobj":
            head, relation = head.head, f"prep_{head.lower_}"
        elif marker := next((child for child in word.children if child.dep_ == "case"), None):
            relation = f"{relation}_{marker.lower_}"
        contexts[head.i].append(f"{word.lower_}/{relation}")
        contexts[word.i].append(f"{head.lower_}/{relation}-1")
    return contexts


def _load(name: str) -> Any:
    try:
        import spacy

        return spacy.load(name, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError):
        raise InputError(
            f"PromptReader's parser {name} is not installed. Install the `syntax` extra and run "
            f"`python -m spacy download {name}`, or train with `parsers: {{}}` in the config."
        ) from None


class Parsers:
    """`models` names a spaCy model for each language. A sentence in any other language has no words."""

    def __init__(self, models: Mapping[str, str]) -> None:
        self._models = {lang: _load(name) for lang, name in models.items()}

    def parse(self, sentences: Sequence[Sentence]) -> dict[Sentence, list[Word]]:
        parsed: dict[Sentence, list[Word]] = {sentence: [] for sentence in sentences}
        for lang, model in self._models.items():
            own = [sentence for sentence in parsed if sentence.lang == lang]
            texts = (sentence.text.encode(errors="replace").decode() for sentence in own)
            for sentence, parse in zip(own, model.pipe(texts), strict=True):
                parsed[sentence] = [
                    Word(
                        word.idx,
                        1 + TAGS.index(word.pos_) if word.pos_ in TAGS else 0,
                        [1 + zlib.crc32(name.encode()) % (BUCKETS - 1) for name in names[:MOST_CONTEXTS]],
                    )
                    for word, names in zip(parse, dependency_contexts(parse), strict=True)
                ]
        return parsed
