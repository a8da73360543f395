"""What each column holds, in one sum over blocks, and which columns cannot carry information."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array, readonly
from crossentropy.core.moments import Moments, dense_moments, sparse_moments
from crossentropy.tables.table import Block, Schema, Table

_LEAST_IDENTIFIERS = 10
_DISTINCT_SHARE = 0.95
_LEAST_NUMBERED = 30


@dataclass(frozen=True)
class Profile:
    """A table's columns, over its rows of positive weight.

    `weights` and `counts` give each categorical column's summed weight and number of rows by level, with the
    missing rows last.
    """

    schema: Schema
    moments: Moments
    weights: dict[str, Array]
    counts: dict[str, Array]

    def constants(self) -> list[str]:
        """The columns that are the same in every row. One value beside gaps is not constant."""
        moments = self.moments
        flat = np.flatnonzero((moments.deviation == 0) & ((moments.present == 0) | (moments.missing == 0)))
        numeric = list(self.schema.numeric) if len(flat) else []
        single = [name for name, counts in self.counts.items() if np.count_nonzero(counts) < 2]
        unlisted = self.identifiers() if single else []
        return [numeric[place] for place in flat] + [name for name in single if name not in unlisted]

    def identifiers(self) -> list[str]:
        """The text columns that are mostly filled in, and in which nearly every value is different."""
        kinds = dict(zip(self.schema.names, self.schema.kinds, strict=True)) if self.counts else {}
        return [
            name for name, counts in self.counts.items() if kinds[name] == "identifier" or _distinct(counts)
        ]


def _distinct(counts: Array) -> bool:
    present = counts[:-1].sum()
    enough = present >= max(_LEAST_IDENTIFIERS, counts[-1])
    return bool(enough and np.count_nonzero(counts[:-1]) >= _DISTINCT_SHARE * present)


def profile(table: Table, weights: Blocks[Array] | None = None) -> Profile:
    """Profile every column. An infinite number is an error."""
    schema = table.schema
    sizes = [max(len(schema.levels[name]), 1) + 1 for name in schema.categorical]
    moments, summed, counts, faults = table.blocks.sum(_profile, weights, sizes, table.sparse)
    if faults:
        raise non_finite_error(schema, *faults[0])
    by_name = (dict(zip(schema.categorical, each, strict=True)) for each in (summed, counts))
    return Profile(schema, moments, *by_name)


def non_finite_error(schema: Schema, row: int, place: int, value: float) -> InputError:
    """The error for an infinite number, or for a gap in a sparse matrix."""
    where = f"Column {list(schema.numeric)[place]!r} holds"
    if np.isnan(value):
        return InputError(
            f"{where} NaN in row {row}. A sparse matrix cannot have missing values: fill them in."
        )
    return InputError(f"{where} infinity in row {row}. Give a finite number there, or leave it missing.")


def non_finite(block: Block, places: Array | None = None) -> list[tuple[int, int, float]]:
    """The row, place and value of a block's first number that no algorithm can use, if there is one."""
    if isinstance(block.numbers, np.ndarray):
        found = np.argwhere(np.isinf(block.numbers))
        found = found if places is None or not len(found) else found[np.isin(found[:, 1], places)]
        return [(block.start + int(i), int(j), np.inf) for i, j in found[:1]]
    cells = block.numbers.tocoo()
    faults = np.flatnonzero(~np.isfinite(cells.data))[:1]
    return [(block.start + int(cells.row[k]), int(cells.col[k]), float(cells.data[k])) for k in faults]


def row_numbers(table: Table, described: Profile | None = None) -> list[str]:
    """The columns that only number the rows: consecutive integers, in any order, over at least 30 rows."""
    if table.rows < _LEAST_NUMBERED or table.sparse:
        return []
    moments = (described or profile(table)).moments
    expected = np.sqrt((table.rows**2 - 1) / 12)
    places = np.flatnonzero(
        (moments.present == table.rows) & (np.abs(moments.deviation / expected - 1) < 1e-6)
    )
    if not len(places):
        return []
    mismatch = table.blocks.sum(_fingerprint, places, np.rint(moments.mean[places] - (table.rows - 1) / 2))
    kinds = dict(zip(table.schema.names, table.schema.kinds, strict=True))
    names = list(table.schema.numeric)
    return [names[place] for place in places[mismatch == 0] if kinds[names[place]] != "date"]


def _fingerprint(block: Block, places: Array, firsts: Array) -> Array:
    """A sum that comes to 0 over all blocks if each column, less its first value, is the row numbers."""
    offsets = np.vstack(
        [np.arange(block.start, block.start + block.rows), (block.numbers[:, places] - firsts).T]
    )
    bits = offsets.astype(np.float64).view(np.uint64)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    sums = (bits ^ (bits >> np.uint64(29))).sum(axis=1)
    return sums[1:] - sums[:1]


def _profile(block: Block, weights: Array | None, sizes: list[int], sparse: bool) -> tuple[Any, ...]:
    shares = readonly(np.ones(block.rows) if weights is None else weights)
    moments = sparse_moments(block.numbers, shares) if sparse else dense_moments(block.numbers, shares)
    faults = [] if np.isfinite(moments.deviation).all() else non_finite(block)
    summed, counts = [], []
    for codes, size in zip(block.codes.T, sizes, strict=True):
        slots = np.minimum(codes.view(np.uint32), size - 1)  # The missing code wraps to the top.
        counts.append(np.bincount(slots if weights is None else slots[weights > 0], minlength=size))
        summed.append(counts[-1] * 1.0 if weights is None else np.bincount(slots, weights, size))
    if faults:
        moments = Moments(*np.zeros((6, len(moments.mean))))
    return moments, tuple(summed), tuple(counts), faults
