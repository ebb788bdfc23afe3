"""Polarity from valence."""

from collections.abc import Sequence
from typing import NamedTuple

from hybrid.records import Opinion, Polarity


class Bands(NamedTuple):
    """Valence from `low` to `high` is neutral."""

    low: float = 4.5
    high: float = 5.5

    def polarity(self, valence: float) -> Polarity:
        return "negative" if valence < self.low else "positive" if valence > self.high else "neutral"


def fit_bands(matches: Sequence[tuple[Opinion, Opinion]]) -> Bands:
    """The bands that get most (predicted, gold) pairs right. Gold with VA alone is read in the default bands."""
    pairs = [
        (ours.valence, gold.polarity or Bands().polarity(gold.valence or 5))
        for ours, gold in matches
        if ours.valence is not None
    ]
    options = [Bands(low / 10, high / 10) for low in range(40, 51) for high in range(50, 61)]
    return max([Bands(), *options], key=lambda bands: sum(bands.polarity(v) == gold for v, gold in pairs))
