"""Choosing demonstrations: BM25 over a pool of labelled sentences, or at random as a baseline."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi
from scipy import sparse

from hybrid.ballots import Example, Sentence
from hybrid.labelled import lot
from hybrid.text.fold import fold
from hybrid.text.tokens import Variant, tokenise

_CELLS = 4_000_000  # scores held at once


class Bm25:
    """BM25Okapi's own statistics in a sparse matrix, so that a batch of queries is one product."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._terms = {term: row for row, term in enumerate(dict.fromkeys(chain.from_iterable(documents)))}
        self._weights = self._counts(documents).T.tocsr()
        if self._terms:  # with no term at all, BM25Okapi divides by zero
            okapi = BM25Okapi(documents)
            idf = np.repeat([okapi.idf[term] for term in self._terms], np.diff(self._weights.indptr))
            count, length = self._weights.data, np.array(okapi.doc_len)[self._weights.indices]
            saturation = okapi.k1 * (1 - okapi.b + okapi.b * length / okapi.avgdl)
            self._weights.data = idf * count * (okapi.k1 + 1) / (count + saturation)

    def _counts(self, texts: Sequence[Sequence[str]]) -> sparse.csr_array:
        known = [[self._terms[term] for term in text if term in self._terms] for text in texts]
        columns = np.fromiter(chain.from_iterable(known), dtype=np.int64)
        rows = np.repeat(np.arange(len(texts)), [len(terms) for terms in known] or 0)
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(texts), len(self._terms)))

    def scores(self, queries: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        return np.asarray((self._counts(queries) @ self._weights).toarray())


def _top(scores: NDArray[np.float64], k: int) -> list[int]:
    """The best k, best first. Ties go to the earlier example, so that no result depends on the batch."""
    contenders = np.flatnonzero(scores >= max(np.partition(scores, -k)[-k], np.finfo(float).min))
    best: list[int] = contenders[np.argsort(-scores[contenders], kind="stable")[:k]].tolist()
    return best


class Retriever:
    def __init__(self, pool: Sequence[Example], variant: Variant) -> None:
        self._pool, self._variant = pool, variant
        self._index = Bm25([self._terms(example.sentence) for example in pool])
        self._same_text: dict[str, list[int]] = defaultdict(list)
        for index, example in enumerate(pool):
            self._same_text[fold(example.sentence.text).text].append(index)

    def _terms(self, sentence: Sentence) -> list[str]:
        if self._variant == "random":
            return []
        return tokenise(fold(sentence.text, sentence.lang).text, sentence.lang, self._variant)

    def nearest(self, sentences: Sequence[Sentence], k: int) -> list[list[Example]]:
        """Up to k examples for each sentence, nearest first."""
        k = min(k, len(self._pool))
        if k == 0:
            return [[] for _ in sentences]
        found = []
        step = max(1, _CELLS // len(self._pool))
        for start in range(0, len(sentences), step):
            batch = sentences[start : start + step]
            for sentence, scores in zip(
                batch, self._index.scores(list(map(self._terms, batch))), strict=True
            ):
                if self._variant == "random":
                    np.random.default_rng(int(lot(sentence.text) * 2**48)).random(out=scores)
                if sentence.left_out:
                    scores[self._same_text.get(fold(sentence.text).text, [])] = -np.inf
                found.append([self._pool[index] for index in _top(scores, k)])
        return found
