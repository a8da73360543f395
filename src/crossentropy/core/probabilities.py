"""The rule for probabilities: a sum within 2% of 1 is rounding, and anything else is an error.

A kernel checks in the same pass as its sum, with `is_rounding` and `is_probability`. Where it finds a fault,
its caller passes the values to a function here, which raises the error that names it.
"""

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array, kernel

TOLERANCE = 0.02 + 1e-7  # The excess admits sums such as 0.49 + 0.49, in single precision too.


@kernel(inline=True)
def is_rounding(total: float) -> bool:
    """Whether a sum of probabilities is near enough to 1. NaN is not."""
    return abs(total - 1.0) <= TOLERANCE


@kernel(inline=True)
def is_probability(value: float) -> bool:
    """Whether a number lies within [0, 1]. NaN does not."""
    return (value >= 0.0) & (value <= 1.0)


def renormalised(matrix: Array, name: str, start: int = 0) -> Array:
    """Check one distribution a row, and return them in float64 with sums of 1. Rows count from `start`.

    >>> renormalised(np.array([[0.495, 0.495]]), "p")
    array([[0.5, 0.5]])
    """
    matrix = np.ascontiguousarray(matrix, dtype=np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        totals = np.einsum("ij->i", matrix)
    fits = np.abs(totals - 1.0) <= TOLERANCE
    if not (fits.all() and matrix.min(initial=0.0) >= 0):
        row = int(np.argmin(fits & (matrix >= 0).all(axis=1)))
        raise distribution_error(matrix[row], f"row {start + row} of {name}")
    return matrix / totals[:, None]


def distribution_error(values: Array, subject: str) -> InputError:
    """The error that says why `values`, which messages call `subject`, are not a distribution."""
    if not (values >= 0).all():
        found = _shown(values[~(values >= 0)][0])
        return InputError(f"Probabilities must be 0 or more, but {subject} holds {found}.")
    with np.errstate(over="ignore"):
        total = float(values.sum(dtype=np.float64))
    remedy = ""
    if abs(total / 100 - 1.0) <= TOLERANCE:
        remedy = " If they are percentages, divide them by 100."
    elif 0 < total < np.inf:
        remedy = " If they are counts or weights, normalize() turns them into probabilities."
    return InputError(f"Probabilities must sum to 1, but the sum of {subject} is {total:.6g}.{remedy}")


def check_probabilities(values: Array, name: str, start: int | None = None) -> None:
    """Raise unless each value lies within [0, 1]. With `start`, it numbers the rows from there."""
    if values.size == 0 or (values.min() >= 0 and values.max() <= 1):
        return
    place = np.unravel_index(np.argmin((values >= 0) & (values <= 1)), values.shape)
    subject = name if start is None else f"row {start + place[0]} of {name}"
    percentages = values.min() >= 0 and 1 + TOLERANCE < values.max() <= 100
    remedy = " If these are percentages, divide them by 100." if percentages else ""
    raise InputError(
        f"A probability lies between 0 and 1, but {subject} holds {_shown(values[place])}.{remedy}"
    )


def _shown(value: float) -> str:
    return "a missing value (NaN)" if np.isnan(value) else str(value)
