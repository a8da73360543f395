"""Random numbers tied to row numbers, so that a sample does not depend on how the rows are split."""

import numpy as np

from crossentropy.core.jit import Array, kernel


@kernel
def uniform(start: int, count: int, seed: int) -> Array:
    """One number in [0, 1) for each of the rows start, start + 1, ..., by SplitMix64."""
    numbers = np.empty(count)
    origin = np.uint64(seed + 1) * np.uint64(0xD1342543DE82EF95)
    for i in range(count):
        z = origin + np.uint64(start + i) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        numbers[i] = np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
    return numbers
