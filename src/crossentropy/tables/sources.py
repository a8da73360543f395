"""The way in: a function's arguments become tables whose blocks hold the same rows."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from crossentropy.core.blocks import Held, row_ranges
from crossentropy.core.cluster import Remote
from crossentropy.core.spilled import Spilled
from crossentropy.tables.alignment import by_lazy_index, check_lengths, lazy_index, to_wholes
from crossentropy.tables.frames import Whole, is_sparse
from crossentropy.tables.lazy import Ingester, ingester
from crossentropy.tables.partitions import cut_like
from crossentropy.tables.table import Block, Table

_BY_DISTANCE: list[type] = [Held, Spilled, Remote]


def tabulate(arguments: dict[str, Any], categorical: Collection[str] = ()) -> list[Table]:
    """One table for each argument, keyed by the name that messages should give it.

    The numeric columns of the first argument that `categorical` names become categories.
    """
    if any(map(ingester, arguments.values())):
        return _tabulate_lazy(arguments, categorical)
    wholes = to_wholes(arguments, categorical)
    check_lengths({name: whole.block.rows for name, whole in zip(arguments, wholes, strict=True)})
    rows = wholes[0].block.rows
    # A block of a sparse matrix must outweigh its result, which has an entry for every column.
    width = max(len(whole.schema.names) for whole in wholes)
    ranges = row_ranges(rows, sum(map(_cells, wholes)) / max(rows, 1), least_cells=16 * width)
    return [_cut(whole, ranges) for whole in wholes]


def _tabulate_lazy(arguments: dict[str, Any], categorical: Collection[str]) -> list[Table]:
    """Arguments from one source are read together. Then all are cut like the one that is furthest away."""
    families: dict[Ingester, dict[str, Any]] = defaultdict(dict)
    first, index = next(iter(arguments)), lazy_index(arguments)
    for name, data in (arguments | index).items():
        families[ingester(data) or tabulate][name] = data
    tables: dict[str, Table] = {}
    for ingest in sorted(families, key=lambda ingest: ingest is tabulate):
        members = families[ingest]
        for name in index if ingest is tabulate else ():
            members = by_lazy_index(members, name, tables.pop(name))
        tables.update(zip(members, ingest(members, categorical if first in members else ()), strict=True))
    check_lengths({name: tables[name].rows for name in arguments})
    lead = max((tables[name] for name in arguments), key=lambda table: _BY_DISTANCE.index(type(table.blocks)))
    return [cut_like(tables[name], lead) for name in arguments]


def _cells(whole: Whole) -> int:
    return int(whole.block.numbers.size + whole.block.codes.size)  # A sparse matrix's size is what it stores.


def _cut(whole: Whole, ranges: list[slice]) -> Table:
    numbers, codes, _ = whole.block
    blocks = [whole.block]
    if len(ranges) > 1:
        blocks = [Block(_rows_of(numbers, rows), codes[rows], rows.start) for rows in ranges]
    return Table(whole.schema, whole.block.rows, Held(blocks), whole.vector, is_sparse(numbers))


def _rows_of(numbers: Any, rows: slice) -> Any:
    """Some rows of a matrix, without the copy that SciPy makes of a sparse one."""
    if not is_sparse(numbers):
        return numbers[rows]
    pointers = numbers.indptr[rows.start : rows.stop + 1]
    cells = slice(pointers[0], pointers[-1])
    part = type(numbers)((rows.stop - rows.start, numbers.shape[1]))
    part.data, part.indices, part.indptr = numbers.data[cells], numbers.indices[cells], pointers - pointers[0]
    return part
