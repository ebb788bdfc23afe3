"""PromptReader's questions, each set before its passage: `[CLS] query [SEP] sentence`."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from hybrid.encoders.passages import Passages, Vocabulary
from hybrid.encoders.syntax import MOST_CONTEXTS, Word

Run = tuple[int, int]  # a term's first and last unit
ASPECT, OPINION = 0, 1
_EVERY = ("what are the aspects?", "what are the opinions?")
_PARTNERS = ("what opinions are given on the aspect {}?", "what aspects does the opinion {} describe?")
_LONGEST = 100  # tokens on either side of a prompt's mask


class Query(NamedTuple):
    passage: int
    text: str
    after_mask: str | None = None  # set in a cloze prompt


class Asker:
    """Writes queries about passages, and lays them out as batches. `words` has each sentence's parse."""

    def __init__(self, passages: Passages, vocabulary: Vocabulary, words: Sequence[list[Word]]) -> None:
        self.passages, self._tokenizer, self._words = passages, vocabulary.tokenizer, words
        self._mask = vocabulary.mask

    def every(self, passage: int, role: int) -> Query:
        return Query(passage, _EVERY[role])

    def partners(self, passage: int, role: int, term: Run) -> Query:
        """Given a term in this role, asks for those in the other."""
        return Query(passage, _PARTNERS[role].format(self.passages.term(passage, *term)))

    def cloze(self, passage: int, prompt: str, aspect: Run, opinion: Run) -> Query:
        terms = {
            "aspect": self.passages.term(passage, *aspect),
            "opinion": self.passages.term(passage, *opinion),
        }
        before, mask, after = prompt.partition("[MASK]")
        return Query(passage, before.format(**terms).strip(), after.format(**terms) if mask else None)

    def _syntax(self, passage: int) -> Tensor:
        """For each unit, the tag and the contexts of the word that it lies in."""
        size = int(self.passages.sizes[passage])
        words, features = (
            self._words[self.passages.owner[passage]],
            np.zeros((size, 1 + MOST_CONTEXTS), np.int64),
        )
        starts, units = [word.start for word in words], np.arange(size)
        for unit, span in enumerate(
            self.passages.spans(np.full(size, passage), units, units) if words else ()
        ):
            _, tag, contexts = words[bisect_right(starts, span[0] if span else 0) - 1]
            features[unit, : 1 + len(contexts)] = tag, *contexts
        return torch.from_numpy(features)

    def batch(self, queries: Sequence[Query]) -> dict[str, Tensor]:
        """`focus` is where a prompt's answer is read: its mask, or the first token if it has none."""
        chosen = np.array([query.passage for query in queries])
        own = self.passages.tensors(chosen)
        texts = [text for query in queries for text in (query.text, query.after_mask or "")]
        tokens = [
            part.ids[:_LONGEST] for part in self._tokenizer.encode_batch(texts, add_special_tokens=False)
        ]
        rows, focus = [], []
        for index, (query, ids, length) in enumerate(
            zip(queries, own["ids"].tolist(), own["lengths"].tolist(), strict=True)
        ):
            before, after = tokens[2 * index : 2 * index + 2]
            mask = [] if query.after_mask is None else [self._mask]
            rows.append(torch.tensor([ids[0], *before, *mask, *after, ids[length - 1], *ids[1:length]]))
            focus.append(1 + len(before) if mask else 0)
        lengths = torch.tensor([len(row) for row in rows])
        shift = (lengths - own["lengths"])[:, None]
        syntax = {passage: self._syntax(passage) for passage in set(chosen.tolist())}
        return {
            "ids": pad_sequence(rows, batch_first=True, padding_value=self.passages.pad),
            "lengths": lengths,
            "shift": shift,
            "first": own["first"] + shift,
            "sizes": own["sizes"],
            "focus": torch.tensor(focus),
            "syntax": pad_sequence([syntax[query.passage] for query in queries], batch_first=True),
        }
