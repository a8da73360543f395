"""A table's columns and its target, cut into levels that can be counted block by block.

Numbers are cut at exact quantiles. A value that many rows share is a bin of its own, and so are the gaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError, counted, remark
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.quantiles import quantiles
from crossentropy.estimate.repeats import without_repeats
from crossentropy.estimate.sample import dense
from crossentropy.tables.categorical import Categorical, categorical_names, check_categorical
from crossentropy.tables.labels import MOST_CLASSES
from crossentropy.tables.sources import tabulate
from crossentropy.tables.table import MISSING, Block, Table

_MOST_BINS = 48
_LEAST_IN_TAIL = 12
_BATCH = 64  # Columns in memory are cut this many at a time, which gives each a fine histogram.
_MOST_PASSES = 16
_MOST_SPARSE_CELLS = 2 * 10**10


@dataclass(frozen=True)
class Target:
    """Each row's class, or its bin if `binned`; MISSING where it has none. `totals` counts the rows."""

    codes: Blocks[Array]
    totals: Array
    binned: bool

    @property
    def rows(self) -> int:
        return int(self.totals.sum())


class Bins(NamedTuple):
    """Some numeric columns: their cuts, and the rows by column, bin and class. The last bin is the gaps."""

    places: slice
    cuts: Array
    tables: Array


def read_problem(X: Any, y: Any, categorical: Categorical) -> tuple[Table, Target]:
    """The features, and the target as classes or bins."""
    chosen = categorical_names(X, categorical)
    table, outcome = tabulate({"X": X, "y": y}, chosen)
    names = table.schema.names
    if not table.rows or not names:
        raise InputError("There are no rows to measure." if names else "There are no columns to measure.")
    check_categorical(chosen, table.schema)
    if table.sparse and table.rows * len(names) > _MOST_SPARSE_CELLS:
        raise InputError(
            f"A sparse matrix can be measured up to {_MOST_SPARSE_CELLS:,} cells, zeros included. "
            "Drop its rarest columns, or pass a random sample of the rows."
        )
    target = _read_target(outcome)
    if target.rows < table.rows:
        remark(f"Left out {counted(table.rows - target.rows, 'row')} without a value of the target.")
    if (codes := without_repeats(table, target.codes)) is not None:
        target = Target(codes, codes.sum(_totals, len(target.totals)), target.binned)
    return table, target


def bin_count(rows: float) -> int:
    """More bins lose less information, and add more noise. The cube root of the rows balances the two."""
    return int(np.clip(round(1.3 * rows ** (1 / 3)), 2, _MOST_BINS))


def fine_shares(rows: int, totals: Array | None = None) -> Array:
    """Where to cut: evenly, more finely in the tails, and where a threshold would split off a class."""
    bins = bin_count(rows)
    extra = [share for share in (1 / (3 * bins), 1 / (9 * bins)) if share * rows >= _LEAST_IN_TAIL]
    if totals is not None and len(totals) <= 4:
        extra += (totals / rows).tolist()
    ranks = np.concatenate([np.arange(1, bins) / bins, extra, np.subtract(1, extra)]) * rows
    return np.unique(np.clip(np.rint(ranks), 1, max(rows - 1, 1))) / rows


def cut_columns(table: Table, target: Target, shares: Array) -> Iterator[Bins]:
    """Cut the numeric columns at these quantiles, and count each against the target."""
    width = len(table.schema.numeric)
    step = _BATCH if table.sparse else max(_BATCH, min(width // _MOST_PASSES, 4 * _BATCH))
    for start in range(0, width, step):
        places = slice(start, min(start + step, width))
        cuts = _cuts(table, target.codes if target.rows < table.rows else None, places, shares)
        tables = table.blocks.sum(_count, target.codes, places, cuts, len(target.totals))
        # A quantile that only a few rows hold joins the bin below it.
        light = tables[:, 1:-1:2].sum(axis=2) < max(target.rows / (4 * len(shares)), 2)
        moved = tables[:, 1:-1:2] * light[:, :, None]
        tables[:, :-2:2] += moved
        tables[:, 1:-1:2] -= moved
        cuts[:, ::2] = np.where(light, cuts[:, 1::2], cuts[:, ::2])
        yield Bins(places, cuts, tables)


def bin_codes(block: Block, places: slice, cuts: Array) -> Array:
    """The bin of each cell of some numeric columns, one row of results a column."""
    codes = np.empty((len(cuts), block.rows), np.uint8)
    _place(readonly(dense(block.numbers[:, places]).T), readonly(cuts), codes)
    return codes


def _cuts(table: Table, codes: Blocks[Array] | None, places: slice, shares: Array) -> Array:
    """Each quantile, after the float just below it. A bin holds what is above one cut and up to the next."""
    columns = range(places.stop - places.start)
    found = quantiles(
        table.blocks, _numbers, codes, places, columns=columns, probabilities=shares, rows=table.rows
    )
    pairs = np.stack([np.nextafter(found, -np.inf), found], axis=2)
    return np.maximum.accumulate(pairs.reshape(len(found), -1), axis=1)


def _numbers(block: Block, codes: Array | None, places: slice) -> tuple[Array, Array | None]:
    return dense(block.numbers[:, places]), None if codes is None else codes != MISSING


def _count(block: Block, target: Array, places: slice, cuts: Array, classes: int) -> Array:
    tables = np.zeros((len(cuts), cuts.shape[1] + 2, classes), np.int64)
    _count_codes(bin_codes(block, places, cuts), readonly(target, np.int32), tables)
    return tables


def _read_target(outcome: Table) -> Target:
    """Text and a few numbers are classes. Many numbers are a quantity, and are cut into bins."""
    schema = outcome.schema
    if len(schema.names) != 1 or outcome.sparse:
        raise InputError(f"The target must be one column, not {len(schema.names):,}.")
    if schema.levels:
        size, binned = len(schema.levels[schema.names[0]]), False
        if size > MOST_CLASSES or schema.kinds[0] == "identifier":
            raise InputError(
                f"The target has more than {MOST_CLASSES:,} different values, which is the limit on classes. "
                "If it is an identifier, it is not the target."
            )
        codes = outcome.blocks.map(_levels)
    else:
        cuts, binned = _target_cuts(outcome)
        codes, size = outcome.blocks.map(_target_bins, cuts), len(cuts) + 1
    totals = codes.sum(_totals, size)
    if np.count_nonzero(totals) < 2:
        found = "the same value in every row" if totals.any() else "no values"
        raise InputError(f"The target has {found}, so no column can tell anything about it.")
    renumbered = np.append((totals > 0).cumsum() - 1, MISSING).astype(np.int32)
    return Target(codes.map(_looked_up, renumbered), totals[totals > 0], binned)


def _target_cuts(outcome: Table) -> tuple[Array, bool]:
    rows, found = outcome.blocks.sum(_target_values)
    values = np.unique(found)
    if not np.isfinite(values).all():
        raise InputError("The target holds infinity. Give a finite number there, or leave it missing.")
    if len(values) <= min(max(20, rows**0.5), max(rows / 2, 2), MOST_CLASSES):
        return values, False
    cuts = _cuts(outcome, None, slice(0, 1), fine_shares(rows))[0]
    held = outcome.blocks.sum(_target_totals, cuts)[1::2]
    keep = np.stack([held >= max(rows / (2 * len(cuts)), 2), np.ones(len(held), bool)], axis=1)
    return cuts[keep.ravel()], True


def _target_values(block: Block) -> tuple[int, list[float]]:
    """The rows with a value, and enough of the different values to pass the limit on classes."""
    values = block.numbers[:, 0]
    values = values[values == values]
    different = np.unique(values).astype(np.float64)
    return len(values), [*different[:MOST_CLASSES].tolist(), *different[-1:].tolist()]


def _target_totals(block: Block, cuts: Array) -> Array:
    return _totals(_target_bins(block, cuts), len(cuts) + 1)


def _target_bins(block: Block, cuts: Array) -> Array:
    values = block.numbers[:, 0]
    return np.where(values == values, np.searchsorted(cuts, values), MISSING)


def _levels(block: Block) -> Array:
    return block.codes[:, 0]


def _totals(codes: Array, size: int) -> Array:
    return np.bincount(codes - MISSING, minlength=size + 1)[1:]


def _looked_up(codes: Array, table: Array) -> Array:
    return table[codes]


@kernel
def _place(values: Array, cuts: Array, codes: Array) -> None:
    for j in range(len(values)):
        column, edges = values[j], cuts[j]
        for i in range(len(column)):
            value, below = column[i], 0
            for k in range(len(edges)):  # On vector lanes, this beats a binary search.
                below += edges[k] < value
            codes[j, i] = below if value == value else len(edges) + 1


@kernel
def _count_codes(codes: Array, target: Array, tables: Array) -> None:
    for j in range(len(codes)):
        for i in range(len(target)):
            if target[i] != MISSING:
                tables[j, codes[j, i], target[i]] += 1
