"""The design matrix, which is never formed.

Its columns, called terms, are the intercept, the numeric columns, an indicator for each of those that had
gaps, and each category's levels followed by one for unseen levels. A block keeps the numbers as they came,
and the other terms (or a sparse input) as compressed rows. Kernels centre and scale the terms as they read
them.
"""

from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.strided import flattened
from crossentropy.models.encoder import Encoder
from crossentropy.models.features import Features

NOTHING = readonly(np.empty(0))
ONES = readonly(np.ones(1))  # The values of a sparse part that holds only ones.

# Standardising after the product, not before, costs as many digits as a mean lies deviations from 0.
_HARMLESS_OFFSET = 1000


class Scaling(NamedTuple):
    """Term j is (x - center[j]) * unit[j], with fill[j] for a missing x. A unit of 0 switches a term off.

    Numeric columns get unit variance. Indicators and levels stay 0 or 1 apart from their centring, so that
    the penalty shrinks a rare level as it should. `plain` says that the numbers can be used as they are.
    """

    fill: Array
    center: Array
    unit: Array
    plain: bool

    def without(self, terms: Any) -> "Scaling":
        """The same scaling with some terms switched off."""
        unit = self.unit.copy()
        unit[terms] = 0.0
        return self._replace(unit=unit)


def scaling_of(encoder: Encoder) -> Scaling:
    """The scaling that an encoder's statistics imply."""
    shares = [
        encoder.missing[encoder.missing > 0],
        *(np.append(each.shares, 0.0) for each in encoder.categories),
    ]
    center = np.concatenate([[0.0], encoder.mean, *shares])
    unit, numeric = np.ones(len(center)), slice(1, len(encoder.scale) + 1)
    unit[numeric] = np.reciprocal(encoder.scale, where=encoder.scale > 0, out=np.zeros(len(encoder.scale)))
    moderate = (np.abs(encoder.mean) < _HARMLESS_OFFSET * encoder.scale) & (encoder.scale < 1e100)
    return Scaling(np.append(0.0, encoder.fill), center, unit, bool(moderate.all()) and not len(shares[0]))


def level_starts(encoder: Encoder) -> Array:
    """The first term of each category, and then the number of terms."""
    first = 1 + len(encoder.numeric) + np.count_nonzero(encoder.missing)
    return np.cumsum([first, *(len(each.levels) + 1 for each in encoder.categories)])


class Design(NamedTuple):
    """One block. Terms 1 to len(columns) are numbers[:, columns]; `indices` count from the next term."""

    numbers: Array
    columns: Array
    pointers: Array
    indices: Array
    values: Array
    whole: bool  # Whether `columns` is all of them, in order.

    @property
    def rows(self) -> int:
        return len(self.numbers)

    def unpacked(self, scaling: Scaling) -> tuple[Any, ...]:
        """The form in which kernels take a block."""
        cells, row_step, column_step = flattened(self.numbers)
        direct = cells if scaling.plain and self.whole and cells.itemsize == 8 else NOTHING
        dense = cells, row_step, column_step, self.columns, self.whole, direct
        return dense, (self.pointers, self.indices, self.values), scaling[:3]

    def without_numbers(self) -> "Design":
        return self._replace(numbers=np.empty((self.rows, 0)), columns=self.columns[:0])

    def without_sparse(self) -> "Design":
        return self._replace(pointers=self.pointers[:0])

    def squared(self) -> "Design":
        return self._replace(values=readonly(np.square(self.values)))

    def take(self, rows: Array) -> "Design":
        """A copy of some rows."""
        numbers = self.numbers[rows] if self.whole else self.numbers[np.ix_(rows, self.columns)]
        columns = np.arange(len(self.columns))
        if not len(self.pointers):
            return _design(numbers, columns, self.pointers, self.indices, self.values)
        starts, sizes = self.pointers[rows].astype(np.intp), np.diff(self.pointers)[rows].astype(np.intp)
        pointers = np.append(0, np.cumsum(sizes))
        cells = np.repeat(starts - pointers[:-1], sizes) + np.arange(pointers[-1])
        values = self.values[cells] if len(self.values) == len(self.indices) else ONES
        return _design(numbers, columns, pointers, self.indices[cells], values)


def joined(parts: list[Design]) -> Design:
    """Several blocks as one."""
    numbers, indices = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("numbers", "indices")
    )
    sizes = np.concatenate([np.diff(part.pointers) for part in parts])
    values = np.concatenate([np.broadcast_to(part.values, part.indices.shape) for part in parts])
    pointers = np.append(np.uint64(0), np.cumsum(sizes)) if len(sizes) else sizes
    return _design(numbers, parts[0].columns, pointers, indices, values)


def design_of(features: Features, gappy: Array, starts: Array) -> Design:
    """A block's design, given the numeric columns that have indicators and the `level_starts`."""
    numbers, columns, codes, _ = features
    if not isinstance(numbers, np.ndarray):
        if not np.array_equal(columns, np.arange(numbers.shape[1])):
            numbers = numbers[:, columns]
        return _design(np.empty((len(codes), 0)), columns[:0], numbers.indptr, numbers.indices, numbers.data)
    if not len(gappy) and not codes.shape[1]:
        return _design(numbers, columns, NOTHING, NOTHING, ONES)
    gaps = np.isnan(numbers.T[columns[gappy]])
    pointers = np.zeros(len(codes) + 1, np.uint64)
    indices = np.empty(codes.size + np.count_nonzero(gaps), np.uint32)
    _compress(readonly(gaps, bool), readonly(codes.T, np.int32), starts - 1 - len(columns), pointers, indices)
    return _design(numbers, columns, pointers, indices, ONES)


def _design(numbers: Array, columns: Array, pointers: Array, indices: Array, values: Array) -> Design:
    """Indices are unsigned, which spares the kernels a test for negative ones."""
    indices = indices.view(np.uint32) if indices.dtype == np.int32 else indices
    parts = readonly(columns, np.intp), readonly(pointers, np.uint64), readonly(indices, np.uint32)
    whole = len(columns) == numbers.shape[1] and bool((columns[1:] > columns[:-1]).all())
    return Design(numbers, *parts, readonly(values), whole)


@kernel
def _compress(gaps: Array, codes: Array, starts: Array, pointers: Array, indices: Array) -> None:
    end = 0
    for i in range(len(pointers) - 1):
        for j in range(len(gaps)):
            if gaps[j, i]:
                indices[end] = j
                end += 1
        for j in range(len(codes)):
            indices[end] = starts[j] + codes[j, i]
            end += 1
        pointers[i + 1] = end
