"""Means and standard deviations of one block's columns, in a form that adds across blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crossentropy.core.elementary import from_bits, to_bits
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.strided import flattened

# The weight of a column's gaps, the first two moments of its offsets, and the bits of the furthest each way.
Sums = tuple[float, float, float, int, int]

_LANES = 16


@dataclass(frozen=True)
class Moments:
    """For each column: the weight of its values and of its gaps, its mean, standard deviation and range.

    The deviation of a constant column is exactly 0. The range is NaN for an empty column or a sparse matrix.
    """

    present: Array
    missing: Array
    mean: Array
    deviation: Array
    low: Array
    high: Array

    def __add__(self, other: "Moments") -> "Moments":
        """Chan's rule, with hypot so that no square overflows."""
        present = self.present + other.present
        share = other.present / np.maximum(present, 1e-300)
        left, right, gap = np.sqrt(1 - share), np.sqrt(share), other.mean - self.mean
        deviation = np.hypot(np.hypot(left * self.deviation, right * other.deviation), left * right * gap)
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Moments(present, self.missing + other.missing, self.mean + share * gap, deviation, low, high)


def dense_moments(matrix: Array, weights: Array) -> Moments:
    """The moments of a matrix with NaN for gaps. An infinite value makes its column's deviation NaN."""
    sums = np.zeros((7, matrix.shape[1]))
    if _dense_sums(*flattened(matrix), weights, sums):
        # Some squares overflowed or vanished, so those columns are measured again in units of their own.
        odd = np.flatnonzero(sums[6])
        units = np.fmax.reduce(np.abs(matrix[:, odd].astype(np.float64)), axis=0)
        again = np.zeros((7, len(odd)))
        with np.errstate(invalid="ignore"):
            _dense_sums(*flattened(matrix[:, odd] / units), weights, again)
            sums[2:4, odd] = again[2:4] * units
    return Moments(*sums[:6])


@kernel(reorder=True)
def _dense_sums(cells: Array, row_step: int, column_step: int, weights: Array, sums: Array) -> bool:
    """Fill in the fields of `Moments`, and flag the columns of extreme size in the last row of `sums`."""
    rows, columns = len(weights), sums.shape[1]
    width = (columns + _LANES - 1) // _LANES * _LANES
    origin, missing, first, second = np.zeros(width), np.zeros(width), np.zeros(width), np.zeros(width)
    # The furthest offsets each way are kept as bit patterns, since only a maximum of integers vectorises.
    below, above = np.zeros(width, np.int64), np.zeros(width, np.int64)
    for j in range(columns):  # Sums about one of the column's own values lose no digits to an offset.
        for i in range(rows):
            if weights[i] > 0 and not np.isnan(cells[i * row_step + j * column_step]):
                origin[j] = cells[i * row_step + j * column_step]
                break
    # Row-major cells go four rows at a time, one from each quarter, so that memory sees four steady streams.
    # A row is read past its end to fill the vector lanes, which leaves the last few to the loop by columns.
    quarter = max(rows - _LANES, 0) // 4 if column_step == 1 and columns > 1 else 0
    for a in range(quarter):
        b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
        lines = cells[a * row_step :], cells[b * row_step :], cells[c * row_step :], cells[d * row_step :]
        shares = weights[a], weights[b], weights[c], weights[d]
        for j in range(width):
            own = missing[j], first[j], second[j], below[j], above[j]
            own = _with(_with(own, lines[0][j], origin[j], shares[0]), lines[1][j], origin[j], shares[1])
            own = _with(_with(own, lines[2][j], origin[j], shares[2]), lines[3][j], origin[j], shares[3])
            missing[j], first[j], second[j], below[j], above[j] = own
    total, flagged = 0.0, False
    for i in range(rows):
        total += weights[i]
    for j in range(columns):
        line, own = cells[j * column_step :], (missing[j], first[j], second[j], below[j], above[j])
        if row_step == 1:
            for i in range(rows):
                own = _with(own, line[i], origin[j], weights[i])
        else:
            for i in range(4 * quarter, rows):
                own = _with(own, line[i * row_step], origin[j], weights[i])
        flagged |= _finish(own, origin[j], total, sums[:, j])
    return flagged


@kernel(inline=True, inner=True, reorder=True)
def _with(sums: Sums, value: float, origin: float, weight: float) -> Sums:
    """A column's sums with one more value."""
    missing, first, second, below, above = sums
    offset = 0.0 if np.isnan(value) else value - origin
    bits = to_bits(offset) if weight > 0 else 0
    return (
        missing + (weight if np.isnan(value) else 0.0), first + weight * offset,
        second + weight * offset * offset, max(below, bits ^ (-1 << 63)), max(above, bits),
    )  # fmt: skip


@kernel(inner=True)
def _finish(sums: Sums, origin: float, total: float, out: Array) -> bool:
    (missing, first, second), below, above = sums[:3], from_bits(sums[3]), from_bits(sums[4])
    present = total - missing if missing < total * (1 - 1e-12) else 0.0
    shift = first / present if present else 0.0
    variance = second / present - shift * shift if present else 0.0
    out[0], out[1] = present, missing
    out[2], out[3] = origin + shift, 0.0 if variance < 0 else np.sqrt(variance)
    out[4], out[5] = (origin - below, origin + above) if present else (np.nan, np.nan)
    out[6] = not second < 1e280 or 0 < below + above < 1e-130
    return out[6] > 0


def sparse_moments(matrix: Any, weights: Array) -> Moments:
    """The moments of a CSR matrix, its zeros included."""
    width, total = matrix.shape[1], weights.sum()
    mean, deviation = np.zeros((2, width))
    _sparse_sums(
        readonly(matrix.indptr, np.int64), readonly(matrix.indices, np.int32), readonly(matrix.data), weights,
        total, mean, deviation,
    )  # fmt: skip
    return Moments(np.full(width, total), np.zeros(width), mean, deviation, *np.full((2, width), np.nan))


@kernel
def _sparse_sums(
    pointers: Array,
    indices: Array,
    values: Array,
    weights: Array,
    total: float,
    mean: Array,
    deviation: Array,
) -> None:
    sums = np.zeros((len(mean), 4))  # A column's first value, then weight and two moments about that value.
    for i in range(len(weights)):
        for k in range(pointers[i], pointers[i + 1]):
            j = indices[k]
            sums[j, 0] = sums[j, 0] if sums[j, 1] > 0 else values[k]
            offset = values[k] - sums[j, 0]
            sums[j, 1] += weights[i]
            sums[j, 2] += weights[i] * offset
            sums[j, 3] += weights[i] * offset * offset
    for j in range(len(mean) if total > 0 else 0):
        zeros = total - sums[j, 1] if sums[j, 1] < total * (1 - 1e-12) else 0.0
        shift = (sums[j, 2] - zeros * sums[j, 0]) / total
        variance = (sums[j, 3] + zeros * sums[j, 0] ** 2) / total - shift * shift
        mean[j], deviation[j] = sums[j, 0] + shift, 0.0 if variance < 0 else np.sqrt(variance)
