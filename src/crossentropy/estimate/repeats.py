"""The copied rows of a whole table, found by their fingerprints so that the table need not be gathered."""

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.elementary import to_bits
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.estimate.copies import counted_once
from crossentropy.estimate.counts import encode
from crossentropy.estimate.spacings import scattered
from crossentropy.tables.table import MISSING, Block, Table

_MOST_ROWS = 10_000_000
_LEAST_REPEATED = 30
_WITNESS_CELLS = 2**16


def without_repeats(table: Table, target: Blocks[Array]) -> Blocks[Array] | None:
    """The target's codes, MISSING in each copy of an earlier row. None if ties could explain them."""
    if table.sparse or not table.schema.numeric or table.rows > _MOST_ROWS:
        return None
    prints, labelled = map(np.concatenate, table.blocks.sum(_fingerprints, target))
    rows = np.flatnonzero(labelled)
    ordered = np.sort(prints[rows])
    if np.count_nonzero(ordered[1:] == ordered[:-1]) < max(len(rows) / 20, _LEAST_REPEATED):
        return None
    rows = rows[np.argsort(prints[rows])]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    counts = np.diff(starts, append=len(rows))
    if not _measured(table, rows[starts[counts > 1]]):
        return None
    copy_number = np.arange(len(rows)) - starts.repeat(counts)
    left_out = np.sort(rows[copy_number >= counted_once(counts).repeat(counts)])
    return table.blocks.map(_masked, target, left_out)


def _measured(table: Table, repeated: Array) -> bool:
    """Whether some column holds a fine measurement, different in nearly every one of these rows."""
    if len(repeated) < _LEAST_REPEATED:
        return False
    chosen = np.sort(repeated[: max(_WITNESS_CELLS // len(table.schema.numeric), 200)])
    for column in np.concatenate(table.blocks.sum(_numbers_at, chosen)).T:
        values = encode(column[column == column]).values
        if len(values) > 0.9 * len(chosen) and np.isfinite(values).all() and scattered(values):
            return True
    return False


def _within(block: Block, rows: Array) -> Array:
    """The places in a block of some of the table's rows, given in rising order."""
    first, end = np.searchsorted(rows, [block.start, block.start + block.rows])
    return rows[first:end] - block.start


def _numbers_at(block: Block, rows: Array) -> list[Array]:
    return [block.numbers[_within(block, rows)].astype(np.float64)]


def _masked(block: Block, target: Array, rows: Array) -> Array:
    masked = target.copy()
    masked[_within(block, rows)] = MISSING
    return masked


def _fingerprints(block: Block, target: Array) -> tuple[list[Array], list[Array]]:
    prints = target.astype(np.uint64)
    for cells in block.numbers, block.codes:
        _mix(readonly(cells), prints)
    return [prints], [target != MISSING]


@kernel
def _mix(cells: Array, prints: Array) -> None:
    for i in range(len(cells)):
        mixed = prints[i]
        for value in cells[i]:
            bits = to_bits(value + 0.0) if value == value else 1
            mixed = (mixed ^ np.uint64(bits)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        prints[i] = mixed
