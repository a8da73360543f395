"""Means and standard deviations of one block's columns, in a form that adds across blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.strided import flattened


@dataclass(frozen=True)
class Moments:
    """For each column: the weight of its values and of its gaps, its mean and its standard deviation.

    The deviation of a constant column is exactly 0.
    """

    present: Array
    missing: Array
    mean: Array
    deviation: Array

    def __add__(self, other: "Moments") -> "Moments":
        """Chan's rule, with hypot so that no square overflows."""
        present = self.present + other.present
        share = other.present / np.maximum(present, 1e-300)
        left, right, gap = np.sqrt(1 - share), np.sqrt(share), other.mean - self.mean
        deviation = np.hypot(np.hypot(left * self.deviation, right * other.deviation), left * right * gap)
        return Moments(present, self.missing + other.missing, self.mean + share * gap, deviation)


def dense_moments(matrix: Array, weights: Array) -> Moments:
    """The moments of a matrix with NaN for gaps. An infinite value makes its column's deviation NaN."""
    sums = np.zeros((6, matrix.shape[1]))
    if _dense_sums(*flattened(matrix), weights, sums):
        # Some squares overflowed or vanished, so those columns are measured again in units of their own.
        odd = np.flatnonzero(sums[5])
        units = np.fmax.reduce(np.abs(matrix[:, odd].astype(np.float64)), axis=0)
        again = np.zeros((6, len(odd)))
        with np.errstate(invalid="ignore"):
            _dense_sums(*flattened(matrix[:, odd] / units), weights, again)
            sums[2:4, odd] = again[2:4] * units
    return Moments(*sums[:4])


@kernel(reorder=True)
def _dense_sums(cells: Array, row_step: int, column_step: int, weights: Array, sums: Array) -> bool:
    """Fill in the four moments, and flag the columns of extreme size in the last row of `sums`."""
    present, missing, first, second, origin, extreme = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    rows, columns = len(weights), len(origin)
    for j in range(columns):  # Sums about one of the column's own values lose no digits to an offset.
        for i in range(rows):
            if weights[i] > 0 and not np.isnan(cells[i * row_step + j * column_step]):
                origin[j] = cells[i * row_step + j * column_step]
                break
    for i in range(rows if column_step == 1 else 0):
        line, weight = cells[i * row_step :], weights[i]
        for j in range(columns):
            offset, gap = _offset(line[j], origin[j])
            missing[j] += weight * gap
            first[j] += weight * offset
            second[j] += weight * offset * offset
    for j in range(0 if column_step == 1 else columns):
        line, gaps, ones, twos = cells[j * column_step :], 0.0, 0.0, 0.0
        for i in range(rows):
            offset, gap = _offset(line[i], origin[j])
            gaps += weights[i] * gap
            ones += weights[i] * offset
            twos += weights[i] * offset * offset
        missing[j], first[j], second[j] = gaps, ones, twos
    total, flagged = 0.0, False
    for i in range(rows):
        total += weights[i]
    for j in range(columns):
        present[j] = total - missing[j] if missing[j] < total * (1 - 1e-12) else 0.0
        shift = first[j] / present[j] if present[j] else 0.0
        variance = second[j] / present[j] - shift * shift if present[j] else 0.0
        extreme[j] = not second[j] < 1e280 or 0 < abs(origin[j]) + abs(shift) < 1e-130
        flagged |= extreme[j] > 0
        first[j], second[j] = origin[j] + shift, 0.0 if variance < 0 else np.sqrt(variance)
    return flagged


@kernel(inline=True, inner=True)
def _offset(value: float, origin: float) -> tuple[float, float]:
    return (0.0, 1.0) if np.isnan(value) else (value - origin, 0.0)


def sparse_moments(matrix: Any, weights: Array) -> Moments:
    """The moments of a CSR matrix, its zeros included."""
    width, total = matrix.shape[1], weights.sum()
    mean, deviation = np.zeros((2, width))
    _sparse_sums(
        readonly(matrix.indptr, np.int64), readonly(matrix.indices, np.int32), readonly(matrix.data), weights,
        total, mean, deviation,
    )  # fmt: skip
    return Moments(np.full(width, total), np.zeros(width), mean, deviation)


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
