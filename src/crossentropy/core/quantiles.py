"""Exact quantiles as sums over blocks.

The summary is a histogram that also keeps each bin's least and greatest value. It merges without loss, so it
does not depend on the order or the split of the rows. Each pass narrows every wanted quantile to the bin that
holds it, until the bin holds one value: three or four passes, as a rule. Bins are equally wide in a float's
bit pattern, which bounds the passes however wild the values are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.elementary import to_bits
from crossentropy.core.jit import Array, kernel, readonly

_BINS_IN_ALL = 2**17
_BINS_A_COLUMN = 2**12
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
    the median. `rows` only sizes the histograms.
    """
    columns = np.asarray(columns, dtype=np.intp)
    shares = np.repeat(np.asarray(probabilities, dtype=np.float64), 2)
    nudges = np.tile([-_TIE, _TIE], len(shares) // 2)  # Each quantile is sought from below and from above.
    low, high = np.full((2, len(columns), len(shares)), np.array([-np.inf, np.inf])[:, None, None])
    ranks = None
    while len(open_ := np.flatnonzero((low < high).any(axis=1))):
        starts, ends, slots = _distinct_intervals(low[open_], high[open_])
        budget = min(_BINS_IN_ALL // len(open_), _BINS_A_COLUMN, 2 * rows)
        bits = max(budget // starts.shape[1], 8).bit_length() - 1
        histogram = blocks.sum(_histogram, read, columns[open_], starts, ends, bits, *arguments)
        if ranks is None:
            ranks = histogram.weight.sum(axis=(1, 2))[:, None] * (shares + nudges)
        _narrow(histogram.weight, histogram.least, histogram.most, open_, slots, low, high, ranks)
    return low[:, ::2] / 2 + low[:, 1::2] / 2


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


def _histogram(
    item: Any,
    read: Callable[..., Any],
    columns: Array,
    starts: Array,
    ends: Array,
    bits: int,
    *arguments: Any,
) -> Histogram:
    matrix, weights = read(item, *arguments)
    weights = readonly(np.ones(len(matrix)) if weights is None else weights)
    shape = (*starts.shape, 2**bits)
    histogram = Histogram(np.zeros(shape), np.full(shape, np.inf), np.full(shape, -np.inf))
    values, starts, ends = readonly(matrix.T[columns]), readonly(starts), readonly(ends)
    _tally(values, weights, starts, ends, bits, histogram.weight, histogram.least, histogram.most)
    return histogram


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
            value, slot, left = values[j, i], 0, intervals
            while left > _SCANNED:
                half = left >> 1
                slot += half * (starts[j, slot + half] <= value)
                left -= half
            below = 0
            for place in range(left):
                below += starts[j, np.uint64(slot + place)] <= value
            slot += max(below - 1, 0)
            if (starts[j, slot] <= value) & (value <= ends[j, slot]) & (weights[i] > 0):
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
) -> None:
    """Move each target's bounds to the bin that holds it, and count its rank from that bin's start."""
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
                    rank -= weight[j, slot, cell]
                    if rank <= 0:
                        break
