"""The differential entropy of one column, from the gaps between its sorted values."""

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.core.sampling import uniform

_LEAST_GAPS = 10


def spacing_entropy(values: Array, totals: Array) -> float:
    """From a column's different values, rising, and their numbers of rows. -inf for a constant.

    A window of w gaps holds a share of the distribution whose log has mean psi(w) - psi(n + 1), so the log of
    its width, less that, estimates -ln f. Windows narrow toward the ends, where the density changes fastest.
    """
    from scipy.special import digamma

    if len(values) < 2:
        return -np.inf
    ordered = values.astype(np.float64)
    if totals.max() > 1:  # The first value is taken off so that an offset cannot swamp the spread.
        ordered = np.sort(
            unrounded(ordered - ordered[0], np.repeat(np.arange(len(values)), totals.astype(int)))
        )
    rows, gaps = len(ordered), np.arange(len(ordered) - 1)
    reach = np.minimum(np.minimum(gaps, gaps[::-1]) // 4, round(rows**0.25 / 2))
    with np.errstate(divide="ignore"):
        widths = np.log(ordered[gaps + reach + 1] - ordered[gaps - reach])
    return float((widths - digamma(2 * np.arange(reach.max() + 1) + 1)[reach]).mean() + digamma(rows + 1))


def unrounded(values: Array, codes: Array, seed: int = 0) -> Array:
    """values[codes], each moved within the stretch that it was rounded from, as its place alone decides.

    That stretch is one step of the grid that the values lie on. Without a grid only tied values move, and at
    most half-way to their neighbours.
    """
    values = values.astype(np.float64)
    if len(values) in (1, len(codes)):
        return values[codes]
    if step := grid_step(values):
        below = above = np.full(len(values), step / 2)
    else:
        gaps, tied = np.diff(values) / 2, np.bincount(codes) > 1
        below, above = np.append(gaps[0], gaps) * tied, np.append(gaps, gaps[-1]) * tied
    return (values - below)[codes] + uniform(0, len(codes), seed) * (below + above)[codes]


def grid_step(values: Array) -> float:
    """The least gap between these rising values if most gaps are multiples of it, and else 0."""
    gaps = np.diff(values.astype(np.float64))
    with np.errstate(over="ignore"):
        steps = np.minimum(gaps / gaps.min(), 1000.5) if gaps.min() else gaps + 0.5
    return float(gaps.min()) if np.mean(np.abs(steps - np.rint(steps)) < 0.05) > 0.75 else 0.0


def crowded(values: Array) -> bool:
    """Whether these rising values lie on a grid, most of them one step from the next."""
    return bool(np.median(np.diff(values.astype(np.float64))) < 1.5 * grid_step(values))


def scattered(values: Array) -> bool:
    """Whether these rising values fall at random. Rounded ones do not, even after a smooth map."""
    if len(values) <= _LEAST_GAPS or grid_step(values):
        return False
    return bool(np.median(np.abs(np.diff(np.log(np.diff(values.astype(np.float64)))))) > 0.75)
