"""From the heads' outputs for pairs of terms to votes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from hybrid.ballots import Vote
from hybrid.encoders.labels import Labels
from hybrid.encoders.passages import Ints, Passages
from hybrid.records import POLARITIES

_RUNNER_UP = 0.15  # a second category this likely is worth an ensemble's attention


class PairScores(NamedTuple):
    passage: Ints
    units: Ints  # the aspect's first and last, and the opinion's
    score: NDArray[Any]
    category: Ints  # the best two
    category_score: NDArray[Any]
    va: NDArray[Any]
    polarity: Ints

    @classmethod
    def of(
        cls, chosen: Ints, place: Tensor, score: Tensor, categories: Tensor, va: Tensor, polarities: Tensor
    ) -> "PairScores":
        best = categories.float().softmax(-1).topk(min(2, categories.shape[1]))
        tensors = place[:, 1:], score, best.indices, best.values, va.clamp(1, 9), polarities.argmax(-1)
        return cls(chosen[place[:, 0].cpu().numpy()], *(tensor.cpu().numpy() for tensor in tensors))


def cast_votes(
    found: Sequence[PairScores], passages: Passages, labels: Labels, sentences: int
) -> list[list[Vote]]:
    votes: list[list[Vote]] = [[] for _ in range(sentences)]
    if not found:
        return votes
    pairs = PairScores(*map(np.concatenate, zip(*found, strict=True)))
    pair, rank = ((pairs.category_score >= _RUNNER_UP) | (np.arange(pairs.category.shape[1]) == 0)).nonzero()
    passage, units, nothing = pairs.passage[pair], pairs.units[pair].T, [None] * len(pair)
    columns = (
        passages.spans(passage, units[0], units[1]),
        passages.spans(passage, units[2], units[3]),
        np.array([None, *labels.categories[1:]])[pairs.category[pair, rank]].tolist(),
        *(pairs.va[pair].T.tolist() if "va" in labels.learnt else (nothing, nothing)),
        np.array(POLARITIES)[pairs.polarity[pair]].tolist() if "polarity" in labels.learnt else nothing,
        pairs.score[pair].tolist(),
        pairs.category_score[pair, rank].tolist(),
    )
    for owner, vote in zip(passages.owner[passage].tolist(), map(Vote, *columns), strict=True):
        votes[owner].append(vote)
    return votes
