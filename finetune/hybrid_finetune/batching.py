"""Batches of like lengths, so that little work goes into padding."""

import random
from collections.abc import Sequence


def by_length(lengths: Sequence[int], budget: int, rng: random.Random | None = None) -> list[list[int]]:
    """Group indices into batches of at most `budget` padded tokens. `rng` varies and shuffles them."""
    keys = [length * rng.uniform(0.95, 1.05) for length in lengths] if rng else lengths
    batches: list[list[int]] = []
    longest = 0
    for index in sorted(range(len(lengths)), key=keys.__getitem__):
        longest = max(longest, lengths[index])
        if batches and longest * (len(batches[-1]) + 1) <= budget:
            batches[-1].append(index)
        else:
            batches.append([index])
            longest = lengths[index]
    if rng:
        rng.shuffle(batches)
    return batches
