"""Exact quantiles as sums over blocks.

The summary is a histogram that also keeps each bin's least and greatest value. It merges without loss, so it
does not depend on the order or the split of the rows. Each pass narrows every wanted quantile to the bin that
holds it, until those bins hold few enough values to gather and sort: three or four passes, as a
rule. Bins are equally wide in a float's bit pattern, which bounds the passes however wild the
values are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.elementary import to_bits
from crossentropy.core.jit import Array, kernel, readonly

_BINS_IN_ALL = 2**17
_BINS_A_COLUMN = 2**12
_MOST_GATHERED = 2**19
_FEW_ROWS = 2**12  # Another pass over so few costs less than sorting column by column.
_SCANNED = 64  # So many intervals are compared on vector lanes sooner than they are bisected.
_TIE = 1e-12  # Summed weights this close, relative to their total, count as equal.


@dataclass(frozen=True)
class Histogram:
    """Weight and extreme values by column, searched interval and bin."""

    weight: Array
    least: Array
    most: Array

    def __add__(self, other: "Histogram") -> "Histogram":
        least, most = np.minimum(self.least, other.least), np.maximum(self.most, other.most)
        return Histogram(self.weight + other.weight, least, most)


class _Search(NamedTuple):
    """Some columns of the matrix, and for each the intervals to look in, rising and padded."""

    columns: Array
    starts: Array
    ends: Array


def quantiles(
    blocks: Blocks[Any],
    read: Callable[..., tuple[Array, Array | None]],
    *arguments: Any,
    columns: Sequence[int] | Array,
    probabilities: Sequence[float] | Array,
    rows: int,
) -> Array:
    """The quantiles of some columns, one row of results a column; NaN for a column without values.

    read(item, *arguments) gives a block's matrix and its rows' weights (None for equal ones). Missing values
    and rows of no weight are passed over. A quantile that falls between two values is their midpoint, as for
    the median. `rows`, the number in all blocks, only plans the passes.
    """
    columns = np.asarray(columns, dtype=np.intp)
    # Each quantile is sought from below and from above.
    shares = (np.asarray(probabilities, dtype=np.float64)[:, None] + [-_TIE, _TIE]).ravel()
    low, high = np.full((2, len(columns), len(shares)), np.array([-np.inf, np.inf])[:, None, None])
    totals, ranks, held = None, np.zeros_like(low), np.zeros_like(low)
    while len(open_ := np.flatnonzero((low < high).any(axis=1))):
        starts, ends, slots = _distinct_intervals(low[open_], high[open_])
        search = _Search(columns[open_], starts, ends)
        if totals is not None and _few_left(held[open_] / totals[open_], rows):
            gathered = blocks.sum(_gather, read, search, *arguments)
            for j, values, weights in zip(open_, *gathered, strict=True):
                _settle(np.concatenate(values), np.concatenate(weights), low[j], high[j], ranks[j])
            break
        budget = min(_BINS_IN_ALL // len(open_), _BINS_A_COLUMN, 2 * rows)
        bits = max(budget // starts.shape[1], 8).bit_length() - 1
        found = blocks.sum(_histogram, read, search, bits, *arguments)
        if totals is None:
            totals = found.weight.sum(axis=(1, 2))[:, None]
            ranks = totals * shares
        _narrow(found.weight, found.least, found.most, open_, slots, low, high, ranks, held)
    return low[:, ::2] / 2 + low[:, 1::2] / 2


def _few_left(shares: Array, rows: int) -> bool:
    """Whether to gather, from the share of its column that each target's bin holds. Targets come in pairs."""
    return rows > _FEW_ROWS and shares.sum() / 2 * rows <= _MOST_GATHERED


def _distinct_intervals(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Each column's unsettled intervals in rising order, padded with empty ones, and each target's place."""
    order = np.argsort(np.where(low < high, low, np.inf), axis=1, kind="stable")
    low, high = np.take_along_axis(low, order, 1), np.take_along_axis(high, order, 1)
    first = low < high
    first[:, 1:] &= low[:, 1:] != low[:, :-1]
    places = np.cumsum(first, axis=1) - 1
    starts = np.full((len(low), places.max() + 1), np.inf)
    ends = -starts
    where = np.nonzero(first)[0], places[first]
    starts[where], ends[where] = low[first], high[first]
    slots = np.empty_like(places)
    np.put_along_axis(slots, order, places, 1)
    return starts, ends, slots


def _cells(item: Any, read: Callable[..., Any], search: _Search, *arguments: Any) -> tuple[Array, ...]:
    """A block's values by column, its rows' weights, and the intervals, as the kernels take them."""
    matrix, weights = read(item, *arguments)
    weights = np.ones(len(matrix)) if weights is None else weights
    return tuple(map(readonly, (matrix.T[search.columns], weights, search.starts, search.ends)))


def _histogram(item: Any, read: Callable[..., Any], search: _Search, bits: int, *arguments: Any) -> Histogram:
    shape = (*search.starts.shape, 2**bits)
    found = Histogram(np.zeros(shape), np.full(shape, np.inf), np.full(shape, -np.inf))
    values, weights, starts, ends = _cells(item, read, search, *arguments)
    _tally(values, weights, starts, ends, bits, found.weight, found.least, found.most)
    return found


def _gather(item: Any, read: Callable[..., Any], search: _Search, *arguments: Any) -> tuple[Any, Any]:
    """Column by column, a block's values in the intervals; and their weights."""
    values, weights, starts, ends = _cells(item, read, search, *arguments)
    rows = [np.flatnonzero(inside) for inside in _inside(values, weights, starts, ends)]
    pairs = zip(values, rows, strict=True)
    return tuple([column[own]] for column, own in pairs), tuple([weights[own]] for own in rows)


def _settle(values: Array, weights: Array, low: Array, high: Array, ranks: Array) -> None:
    """Move `low` to the answer for one column's open targets, from all the values in their bins."""
    order, open_ = values.argsort(), low < high
    values, before = values[order], np.append(0.0, weights[order].cumsum())
    first, last = values.searchsorted(low[open_]), values.searchsorted(high[open_])
    low[open_] = values[np.clip(before.searchsorted(before[first] + ranks[open_]) - 1, first, last)]


@kernel(inline=True, inner=True)
def _slot(starts: Array, ends: Array, j: int, value: float) -> int:
    """Which of column j's intervals holds a value, or -1."""
    slot, left = 0, starts.shape[1]
    while left > _SCANNED:
        half = left >> 1
        slot += half * (starts[j, slot + half] <= value)
        left -= half
    below = 0
    for place in range(left):
        below += starts[j, np.uint64(slot + place)] <= value
    slot += max(below - 1, 0)
    return slot if (starts[j, slot] <= value) & (value <= ends[j, slot]) else -1


@kernel
def _inside(values: Array, weights: Array, starts: Array, ends: Array) -> Array:
    inside = np.empty(values.shape, np.bool_)
    for j in range(len(values)):
        for i in range(len(weights)):
            inside[j, i] = (_slot(starts, ends, j, values[j, i]) >= 0) & (weights[i] > 0)
    return inside


@kernel(inline=True, inner=True)
def _key(value: float) -> np.uint64:
    """An unsigned integer that rises with the value."""
    bits = to_bits(value + 0.0)
    return np.uint64(bits ^ ((bits >> 63) | (-1 << 63)))


@kernel
def _tally(
    values: Array,
    weights: Array,
    starts: Array,
    ends: Array,
    bits: int,
    weight: Array,
    least: Array,
    most: Array,
) -> None:
    intervals = starts.shape[1]
    shifts = np.empty(intervals, np.uint64)
    for j in range(len(values)):
        for slot in range(intervals):
            span, shifts[slot] = (_key(ends[j, slot]) - _key(starts[j, slot])) >> np.uint64(bits), 0
            while span >> shifts[slot]:
                shifts[slot] += np.uint64(1)
        for i in range(len(weights)):
            value = values[j, i]
            slot = _slot(starts, ends, j, value)
            if (slot >= 0) & (weights[i] > 0):
                cell = (_key(value) - _key(starts[j, slot])) >> shifts[slot]
                weight[j, slot, cell] += weights[i]
                least[j, slot, cell] = min(least[j, slot, cell], value)
                most[j, slot, cell] = max(most[j, slot, cell], value)


@kernel
def _narrow(
    weight: Array,
    least: Array,
    most: Array,
    open_: Array,
    slots: Array,
    low: Array,
    high: Array,
    ranks: Array,
    held: Array,
) -> None:
    """Move each target's bounds to its bin, count its rank from there, and note the weight still in doubt."""
    for j in range(len(open_)):
        column = open_[j]
        for target in range(low.shape[1]):
            if not low[column, target] < high[column, target]:
                continue
            slot, rank = slots[j, target], ranks[column, target]
            low[column, target] = high[column, target] = np.nan
            for cell in range(weight.shape[2]):
                if weight[j, slot, cell] > 0:
                    low[column, target], high[column, target] = least[j, slot, cell], most[j, slot, cell]
                    ranks[column, target] = rank
                    held[column, target] = weight[j, slot, cell] * (
                        least[j, slot, cell] < most[j, slot, cell]
                    )
                    rank -= weight[j, slot, cell]
                    if rank <= 0:
                        break
