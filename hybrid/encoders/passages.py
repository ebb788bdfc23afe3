"""Sentences as an encoder reads them: windows of tokens, and the units that terms are made of.

Everything is held in flat arrays, so that a batch is a few gathers however many sentences it has.
"""

import json
import random
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hybrid.ballots import Sentence
from hybrid.errors import InputError
from hybrid.records import Span
from hybrid.text.fold import UNIT, fold
from hybrid.text.tatar import WORD, respelt
from hybrid_finetune.batching import by_length

Ints = NDArray[np.int64]

# Some vocabularies match "</s>" as a piece even when told not to, so the model never sees such brackets.
_DEFUSE = str.maketrans("<>[]", "()()")
_APART = 1 << 32  # puts each window's characters in a range of their own, for one search over all windows


class Vocabulary:
    """An encoder's tokenizer, set to cut long text into overlapping windows."""

    def __init__(self, model: Path, window: int, respell: bool = False) -> None:
        if not (model / "tokenizer.json").is_file():
            raise InputError(
                "this model has no tokenizer.json. Write one with transformers: "
                "AutoTokenizer.from_pretrained(FOLDER).save_pretrained(FOLDER).",
                model,
            )
        self.tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
        self.pad: int = json.loads((model / "config.json").read_bytes()).get("pad_token_id") or 0
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(window, stride=window // 4)
        self.mask = self.tokenizer.token_to_id("[MASK]") or self.tokenizer.token_to_id("<mask>")
        self._respell = respell
        self._respelt = lru_cache(1 << 16)(
            partial(respelt, tokens=lambda word: len(self.tokenizer.encode(word)))
        )

    def spelling(self, folded: str, lang: str) -> str:
        """The text that the model sees, letter for letter."""
        if self._respell and lang == "tat":
            folded = WORD.sub(lambda word: self._respelt(word[0]), folded)
        return folded.translate(_DEFUSE)

    def characters(self, codes: Ints) -> Ints:
        distinct, back = np.unique(codes, return_inverse=True)
        ids = [self.tokenizer.token_to_id(chr(code)) or self.pad for code in distinct.tolist()]
        return np.array(ids, dtype=np.int64)[back]


def _flat(rows: Any) -> Ints:
    return np.fromiter(chain.from_iterable(rows), dtype=np.int64)


def _edges(sizes: Any) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def _padded(values: Ints, edges: Ints, chosen: Ints, fill: int) -> torch.Tensor:
    at = edges[chosen, None] + np.arange((edges[chosen + 1] - edges[chosen]).max())
    return torch.from_numpy(np.where(at < edges[chosen + 1, None], values.take(at, mode="clip"), fill))


class Passages:
    """One passage per window. Nearly every sentence is one passage; one with no unit has none worth reading."""

    def __init__(self, sentences: Sequence[Sentence], vocabulary: Vocabulary) -> None:
        self.pad = vocabulary.pad
        self.folded = [fold(sentence.text, sentence.lang) for sentence in sentences]
        self.texts = texts = [
            vocabulary.spelling(f.text, s.lang) for f, s in zip(self.folded, sentences, strict=True)
        ]
        windows = [[whole, *whole.overflowing] for whole in vocabulary.tokenizer.encode_batch(texts)]
        self.owner = np.repeat(np.arange(len(texts)), [len(own) for own in windows])
        encodings = list(chain.from_iterable(windows))
        self.lengths = np.array([len(encoding) for encoding in encodings], dtype=np.int64)
        self.token_edges = _edges(self.lengths)
        self.token_ids = _flat(encoding.ids for encoding in encodings)
        offsets = _flat(chain.from_iterable(encoding.offsets for encoding in encodings)).reshape(-1, 2)

        # Each window takes the units that lie wholly inside it.
        joined = "\n".join(texts)
        units = _flat(unit.span() for unit in UNIT.finditer(joined)).reshape(-1, 2)
        base = _edges([len(text) + 1 for text in texts])[self.owner]
        real = offsets[:, 1] > offsets[:, 0]
        low = np.minimum.reduceat(np.where(real, offsets[:, 0], _APART), self.token_edges[:-1])
        high = np.maximum.reduceat(offsets[:, 1], self.token_edges[:-1])
        begin = np.searchsorted(units[:, 0], base + low)
        self.sizes = (np.searchsorted(units[:, 1], base + high, "right") - begin).clip(min=0)
        self.unit_edges = _edges(self.sizes)
        window = np.repeat(np.arange(len(encodings)), self.sizes)
        units = units[np.arange(len(window)) + (begin - self.unit_edges[:-1])[window]]
        self.starts, self.ends = (units - base[window, None]).T

        position = np.flatnonzero(real)
        apart = (
            offsets[position] + _APART * np.repeat(np.arange(len(encodings)), self.lengths)[position, None]
        )
        first = position[np.searchsorted(apart[:, 0], self.starts + _APART * window, "right") - 1]
        last = position[np.searchsorted(apart[:, 0], self.ends + _APART * window) - 1]
        self.first, self.last = first - self.token_edges[window], last - self.token_edges[window]
        codes = np.frombuffer(joined.encode("utf-32-le"), dtype=np.uint32).astype(np.int64)
        spaced = codes[units[:, 0] - 1] == ord(" ")
        self.flags = (offsets[first, 0] >= self.starts - spaced) + 2 * (offsets[last, 1] <= self.ends)
        single = self.ends - self.starts == 1
        self.characters = np.where(single, vocabulary.characters(codes[units[:, 0]]), self.pad)

    def tensors(self, chosen: Ints) -> dict[str, torch.Tensor]:
        """The chosen passages as one padded batch."""
        per_unit = {
            "first": self.first,
            "last": self.last,
            "flags": self.flags,
            "characters": self.characters,
        }
        return {name: _padded(values, self.unit_edges, chosen, 0) for name, values in per_unit.items()} | {
            "ids": _padded(self.token_ids, self.token_edges, chosen, self.pad),
            "lengths": torch.from_numpy(self.lengths[chosen]),
            "sizes": torch.from_numpy(self.sizes[chosen]),
        }

    def batches(self, tokens: int, rng: random.Random | None = None) -> list[Ints]:
        readable = self.sizes.nonzero()[0]
        return [readable[batch] for batch in by_length(self.lengths[readable].tolist(), tokens, rng)]

    def units(self, passage: int, span: Span | None) -> tuple[int, int] | None:
        """The first and last unit of a span of the typed text: (-1, -1) if implicit, None if outside."""
        if span is None:
            return -1, -1
        start, end = self.folded[self.owner[passage]].target(*span)
        own = slice(self.unit_edges[passage], self.unit_edges[passage + 1])
        starts, ends = self.starts[own], self.ends[own]
        first, last = int(np.searchsorted(ends, start, "right")), int(np.searchsorted(starts, end)) - 1
        return (first, last) if first <= last and starts[0] <= start and end <= ends[-1] else None

    def term(self, passage: int, first: int, last: int) -> str:
        """A run of units, as the model sees it."""
        edge = self.unit_edges[passage]
        return self.texts[int(self.owner[passage])][self.starts[edge + first] : self.ends[edge + last]]

    def spans(self, passages: Ints, first: Ints, last: Ints) -> list[Span | None]:
        """The spans of the typed text that runs of units stand for."""
        starts = self.starts[self.unit_edges[passages] + first].tolist()
        ends = self.ends[self.unit_edges[passages] + last].tolist()
        return [
            None if implicit else self.folded[owner].source(start, end)
            for owner, start, end, implicit in zip(
                self.owner[passages].tolist(), starts, ends, (first < 0).tolist(), strict=True
            )
        ]
