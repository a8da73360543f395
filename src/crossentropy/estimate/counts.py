"""The different rows of some columns and how often each occurs, as a sum over blocks.

Every estimate starts from these counts, so none depends on the order or the split of the rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.memory import memory_limit
from crossentropy.core.threads import parallel_map

_BYTES_A_CELL = 100  # What an estimate needs at its peak, for each column of each different row.
_SMALL = 2**16  # A table of this many cells costs less than a sort.
_BACKLOG = 2**21  # Parts are merged once they hold this many cells more than twice the first.
_PROBE = 512


class Coded(NamedTuple):
    """A column as places among its sorted different values, NaN last."""

    codes: Array
    values: Array

    @property
    def size(self) -> int:
        return len(self.values)

    def totals(self, counts: Array) -> Array:
        """How many rows have each value."""
        return np.bincount(self.codes, counts, self.size)

    def at(self, rows: Array | slice) -> "Coded":
        """Some of the rows, renumbered to the values that they have."""
        codes = self.codes[rows]
        seen = np.bincount(codes, minlength=self.size) > 0
        return Coded((seen.cumsum() - 1)[codes], self.values[seen])


class Part(NamedTuple):
    """Rows, and how many times each stands; None for once."""

    columns: Sequence[Array]
    counts: Array | None

    @property
    def cells(self) -> int:
        return len(self.columns) * len(self.columns[0])

    @property
    def weights(self) -> Array:
        return np.ones(len(self.columns[0])) if self.counts is None else self.counts


@dataclass(frozen=True)
class Tally:
    """Counted rows. Parts pile up and are merged now and then, which keeps the cost in step with the rows."""

    parts: tuple[Part, ...]
    backlog: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        backlog = self.backlog + other.backlog + other.parts[0].cells
        total = Tally(self.parts + other.parts, backlog)
        return total if backlog < _BACKLOG + self.parts[0].cells else Tally((total._merged(),))

    def distinct(self) -> tuple[list[Coded], Array]:
        """Each different row once, in an order that the values alone decide, and its count."""
        columns, counts = self.parts[0] if len(self.parts) == 1 else self._joined()
        if len(columns[0]) < _SMALL // 4:
            coded = [encode(column) for column in columns]
        else:
            coded = parallel_map(lambda place: encode(columns[place]), len(columns))
        coded, counts = merge_rows(coded, counts)
        if len(counts) * len(coded) > _SMALL:
            _check_room(len(counts), len(coded))
        return coded, counts

    def _joined(self) -> Part:
        columns = [np.concatenate(each) for each in zip(*(part.columns for part in self.parts), strict=True)]
        single = all(part.counts is None for part in self.parts)
        return Part(columns, None if single else np.concatenate([part.weights for part in self.parts]))

    def _merged(self) -> Part:
        coded, counts = self.distinct()
        return Part([column.values[column.codes] for column in coded], counts)


def tally(columns: Sequence[Array]) -> Tally:
    """Count one block's rows. Rows that seldom repeat are left as they are, to be sorted once, together."""
    if part := _count_whole_numbers(columns):
        return Tally((part,))
    raw = Tally((Part(columns, None),))
    if len(columns[0]) < 4 * _PROBE:
        return raw
    probe = Tally((Part([column[:: len(column) // _PROBE] for column in columns], None),))
    return raw if probe.distinct()[1].mean() < 1.02 else Tally((raw._merged(),))


def encode(values: Array) -> Coded:
    """Number a column's different values."""
    whole = _whole_numbers(values)
    if whole and whole.span <= max(2 * len(values), _SMALL // 16):
        places = whole.values - whole.low
        seen = np.zeros(whole.span, bool)
        seen[places] = True
        codes = places if seen.all() else (np.cumsum(seen) - 1)[places]
        return Coded(codes, (np.flatnonzero(seen) + whole.low).astype(values.dtype))
    return _encode_by_sorting(values)


def joined(columns: Sequence[Coded], rows: int) -> Coded:
    """Several columns as one, whose values are their combinations. No columns give a constant."""
    if len(columns) < 2:
        return columns[0] if columns else Coded(np.zeros(rows, np.intp), np.zeros(1))
    return encode(_keys(columns))


def merge_rows(columns: Sequence[Coded], counts: Array | None) -> tuple[list[Coded], Array]:
    """Sort the rows, and add up the counts of equal ones."""
    rows, sizes = len(columns[0].codes), [column.size for column in columns]
    if counts is None and max(sizes) < rows and _SMALL < math.prod(sizes) < 2**62:
        keys, counts = np.unique(_keys(columns), return_counts=True)  # Far quicker than numbering the rows.
        cells = zip(np.unravel_index(keys, sizes), columns, strict=True)
        return [Coded(codes, column.values) for codes, column in cells], counts.astype(np.float64)
    groups = columns[sizes.index(rows)] if rows in sizes else joined(columns, rows)
    examples = np.empty(groups.size, np.intp)
    examples[groups.codes] = np.arange(rows)
    totals = np.bincount(groups.codes, counts).astype(np.float64, copy=False)
    return [Coded(column.codes[examples], column.values) for column in columns], totals


def _check_room(rows: int, columns: int) -> None:
    if rows > (most := memory_limit() // (_BYTES_A_CELL * columns)):
        raise InputError(
            f"These columns have over {most:,} different rows, more than an estimate can hold in this much "
            "memory. Round the numbers, pass a random sample of the rows, or rank the columns instead."
        )


def _keys(columns: Sequence[Coded]) -> Array:
    """One integer a row, which sorts as the rows do."""
    keys, size = columns[0].codes, columns[0].size
    for column in columns[1:]:
        if size * column.size >= 2**62:
            keys, distinct = encode(keys)
            size = len(distinct)
        keys, size = keys * column.size + column.codes, size * column.size
    return keys


def _encode_by_sorting(values: Array) -> Coded:
    if values.dtype.kind == "f" and len(values) and np.isnan(values.min()):
        present = ~np.isnan(values)  # One NaN would put NumPy's sort on its slow path.
        known, codes = encode(values[present]), np.empty(len(values), np.intp)
        codes[present], codes[~present] = known.codes, known.size
        return Coded(codes, np.append(known.values, values.dtype.type(np.nan)))
    order = values.argsort()
    ordered, first, codes = values[order], np.ones(len(values), bool), np.empty(len(values), np.intp)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    if first.all():
        codes[order] = np.arange(len(values))
        return Coded(codes, ordered)
    codes[order] = first.cumsum() - 1
    return Coded(codes, ordered[first])


class _Whole(NamedTuple):
    values: Array
    low: int
    span: int


def _whole_numbers(values: Array) -> _Whole | None:
    """The values as int64, with their range, if that loses nothing."""
    if not len(values) or (values.dtype.kind == "f" and not float(values[0]).is_integer()):
        return None
    values = np.ascontiguousarray(values)
    low, high = float(values.min()), float(values.max())
    if not -(2.0**53) < low <= high < 2.0**53:
        return None
    integers = values.astype(np.int64, copy=False)
    if values.dtype.kind == "f" and not (integers == values).all():
        return None
    return _Whole(integers, int(low), int(high - low) + 1)


def _count_whole_numbers(columns: Sequence[Array]) -> Part | None:
    """Count in a full table, where the columns' ranges make it small."""
    wholes: list[_Whole] = []
    for column in columns:
        whole = _whole_numbers(column)
        if not whole or whole.span * math.prod(each.span for each in wholes) > 4 * len(column):
            return None
        wholes.append(whole)
    spans, (keys, low, _), last = [whole.span for whole in wholes], wholes[0], wholes[-1]
    for whole in wholes[1:-1]:
        keys, low = (keys - low) * whole.span + whole.values, whole.low
    table, stride = np.zeros(math.prod(spans), np.int64), last.span if len(wholes) > 1 else 0
    _count_pairs(readonly(keys, np.int64), low, stride, readonly(last.values, np.int64), last.low, table)
    cells = np.flatnonzero(table)
    found = zip(np.unravel_index(cells, spans), wholes, columns, strict=True)
    values = [(places + whole.low).astype(column.dtype) for places, whole, column in found]
    return Part(values, table[cells].astype(np.float64))


@kernel
def _count_pairs(left: Array, left_low: int, stride: int, right: Array, right_low: int, table: Array) -> None:
    for i in range(len(left)):
        table[np.uint64((left[i] - left_low) * stride + (right[i] - right_low))] += 1
