"""Training ratings on the scale of the dev ratings.

A corpus's train and dev rows were not always rated alike: the same Russian praise has about a point more
arousal in train. Dev rows are too few for a model to learn that from them, so train's ratings are moved.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hybrid.ballots import Example
from hybrid.records import Opinion

_PRIOR = 20  # a shift is estimated as if so many more dev ratings showed none


def _ratings(examples: Iterable[Example]) -> list[tuple[bool, str, NDArray[np.float64]]]:
    """Whether it is positive, the phrase, and the rating."""
    return [
        (o.valence > 5, (o.opinion or "").lower(), np.clip([o.valence, o.arousal], 1, 9))
        for example in examples
        for o in example.opinions
        if o.valence is not None and o.arousal is not None
    ]


def rescaler(train: Iterable[Example], dev: Iterable[Example]) -> Callable[[Example], Example]:
    """One shift for praise and one for the rest: dev's mean excess over train's rating of the same phrase."""
    usual = defaultdict(list)
    for positive, phrase, rating in _ratings(train):
        for key in {(positive, phrase), (positive, "")}:
            usual[key].append(rating)
    means = {key: np.mean(ratings, 0) for key, ratings in usual.items()}
    excess: dict[bool, list[NDArray[np.float64]]] = {side: [np.zeros(2)] * _PRIOR for side in (False, True)}
    for positive, phrase, rating in _ratings(dev):
        excess[positive].append(rating - means.get((positive, phrase), means.get((positive, ""), rating)))
    shifts = {side: np.mean(own, 0).tolist() for side, own in excess.items()}

    def moved(o: Opinion) -> Opinion:
        if o.valence is None or o.arousal is None:
            return o
        rating = zip((o.valence, o.arousal), shifts[o.valence > 5], strict=True)
        valence, arousal = (round(min(max(value + shift, 1), 9), 2) for value, shift in rating)
        return replace(o, valence=valence, arousal=arousal)

    return lambda example: replace(example, opinions=tuple(map(moved, example.opinions)))
