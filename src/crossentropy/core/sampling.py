"""Random numbers tied to row numbers, so that a sample does not depend on how the rows are split."""

import numpy as np

from crossentropy.core.jit import Array, kernel


@kernel(inline=True)
def draw(number: int, seed: int) -> float:
    """The number in [0, 1) that belongs to `number`, by SplitMix64."""
    z = np.uint64(seed + 1) * np.uint64(0xD1342543DE82EF95) + np.uint64(number) * np.uint64(
        0x9E3779B97F4A7C15
    )
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def uniform(start: int, count: int, seed: int) -> Array:
    """The `draw` of each of the rows start, start + 1, ..."""
    numbers = np.empty(count)
    for i in range(count):
        numbers[i] = draw(start + i, seed)
    return numbers
