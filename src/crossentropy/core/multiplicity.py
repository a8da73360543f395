"""The level at which a p-value counts, and p-values that allow for the number of tests made."""

import numpy as np

from crossentropy.core.jit import Array

SIGNIFICANCE = 0.05


def holm(p_values: Array) -> Array:
    """P-values whose chance of any false finding is bounded, however the tests depend on each other.

    The smallest of m is multiplied by m, the next by m - 1, and so on; none falls below an earlier one.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2)
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)
