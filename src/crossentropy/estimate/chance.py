"""What the counted information of a table would be by chance: its mean and variance over all shuffles.

With the totals held fixed, each cell's count N is hypergeometric, with mean m = a b / n. Rows times
information is the sum over the cells of f(N) = N ln(N / m) - (N - m). A cell's moments depend on its two
totals alone, and n rows have at most sqrt(2 n) different totals, so the cost does not grow with the number of
cells.
"""

import math
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel, readonly

_NORMAL = 100.0  # Past this variance a cell's moments come from their series.
_NEGLIGIBLE = 1e-14


class Side(NamedTuple):
    """One side of a table: its different totals, stratum by stratum, and how many levels have each."""

    totals: Array
    strata: Array
    levels: Array

    @classmethod
    def of(cls, totals: Array, strata: Array) -> "Side":
        """From each level's total and stratum."""
        span = int(totals.max()) + 1
        keys, levels = np.unique(strata * span + totals.astype(np.int64), return_counts=True)
        return cls(keys % span, keys // span, levels)


def expected_information(left: Side, right: Side, sizes: Array) -> float:
    """The mean counted information, in nats, when one side is shuffled within strata of these sizes."""
    i, j, (means,) = _cells(left, right, sizes, 1)
    return float((means * left.levels[i] * right.levels[j]).sum() / sizes.sum())


def information_variance(left: Side, right: Side, sizes: Array) -> float:
    """The variance, nearly exact, of rows times the counted information.

    f is split into its parts of degree 1, 2 and more in N. Parts of degree k in two cells have the
    correlation of the cells' counts to the power k, which is summed for k = 1 and 2 and small beyond.
    """
    i, j, (_, linear, square, variance) = _cells(left, right, sizes, 4)
    for degree, part in ((1, linear), (2, square)):
        variance += part * _correlated(
            _correlated(part, left, i, j, sizes, degree), right, j, i, sizes, degree
        )
    return float((variance * left.levels[i] * right.levels[j]).sum())


def tail_probability(excess: float, variance: float) -> float:
    """The chance that rows times information lies `excess` above its mean.

    The G statistic is twice that product. Being a likelihood ratio it has the tail of a chi-square even in a
    sparse table, so the chi-square is shifted, not scaled. In a well-filled table this is the usual G-test.
    """
    from scipy.special import chdtrc

    freedom = max(2 * variance, 1.0)
    return float(chdtrc(freedom, max(2 * excess + freedom, 0.0)))


def _cells(left: Side, right: Side, sizes: Array, wanted: int) -> tuple[Array, Array, Array]:
    """Every pair of the sides' entries that share a stratum, and the moments of such a cell."""
    widths = np.bincount(right.strata, minlength=len(sizes))
    partners = widths[left.strata]
    i = np.repeat(np.arange(len(partners)), partners)
    j = np.arange(len(i)) + ((widths.cumsum() - widths)[left.strata] - (partners.cumsum() - partners))[i]
    a, b, n = map(readonly, (left.totals[i], right.totals[j], sizes[left.strata[i]]))
    return i, j, _moments(a, b, n, wanted)


def _correlated(part: Array, side: Side, own: Array, other: Array, sizes: Array, degree: int) -> Array:
    """The product of `part` with one side's correlation matrix, each entry to this power.

    The counts at two levels have correlation -sqrt(o o'), where o is a level's odds within its stratum.
    """
    odds = side.totals / np.maximum(sizes[side.strata] - side.totals, 1)
    factor = (odds ** (degree / 2))[own]
    shared = np.bincount(other, side.levels[own] * factor * part)[other]
    return (1 - (-odds) ** degree)[own] * part + (-1) ** degree * factor * shared


@kernel
def _moments(left: Array, right: Array, sizes: Array, wanted: int) -> Array:
    """For each cell: the mean of f and, if 4 are wanted, its coefficients of degree 1 and 2, and the rest."""
    found = np.empty((wanted, len(left)))
    for i in range(len(left)):
        a, b, n = left[i], right[i], sizes[i]
        mean = a * b / n
        second = mean * (n - a) * (n - b) / (n * (n - 1)) if n > 1 else 0.0
        if second > _NORMAL:
            skew = (n - 2 * a) * (n - 2 * b) / (n * (n - 2))
            f = second / (2 * mean) * (1 + (second / (2 * mean) - skew / 3) / mean)
            linear, square, rest = 0.0, second / (mean * math.sqrt(2.0)), 0.0
        else:
            f, linear, square, rest = _summed_moments(a, b, n, second)
        found[0, i] = f
        if wanted > 1:
            found[1, i], found[2, i], found[3, i] = linear, square, rest
    return found


@kernel(inner=True)
def _summed_moments(a: float, b: float, n: float, second: float) -> tuple[float, float, float, float]:
    """Walk down from the mode to where the terms vanish, then sum upward by the ratio of neighbours."""
    mean, count, chance = a * b / n, np.floor((a + 1) * (b + 1) / (n + 2)), 1.0
    while chance > _NEGLIGIBLE and count > 0 and n - a - b + count > 0:
        chance *= count * (n - a - b + count) / ((a - count + 1) * (b - count + 1))
        count -= 1
    total = f = ff = fd = fdd = third = fourth = 0.0
    while count <= mean or chance > _NEGLIGIBLE:
        d = count - mean
        term = (count * math.log1p(d / mean) if count > 0 else 0.0) - d
        total, f, ff = total + chance, f + chance * term, ff + chance * term * term
        fd, fdd = fd + chance * term * d, fdd + chance * term * d * d
        third, fourth = third + chance * d * d * d, fourth + chance * d * d * d * d
        count += 1
        chance *= (a - count + 1) * (b - count + 1) / (count * (n - a - b + count))
    f, fd, third = f / total, fd / total, third / total
    if second == 0:
        return f, 0.0, 0.0, 0.0
    spread = fourth / total - second * second - third * third / second
    linear = fd / math.sqrt(second)
    square = (fdd / total - f * second - fd * third / second) / math.sqrt(spread) if spread > 1e-13 else 0.0
    return f, linear, square, ff / total - f * f - linear * linear - square * square
