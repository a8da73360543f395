"""The way in: a function's arguments become tables whose blocks hold the same rows."""

from collections.abc import Collection
from typing import Any

from crossentropy.core.blocks import Held, row_ranges
from crossentropy.core.errors import InputError, counted, remark
from crossentropy.tables.columns import is_instance
from crossentropy.tables.frames import Whole, is_sparse, to_whole
from crossentropy.tables.table import Block, Table


def tabulate(arguments: dict[str, Any], categorical: Collection[str] = ()) -> list[Table]:
    """One table for each argument, keyed by the name that messages should give it.

    The numeric columns of the first argument that `categorical` names become categories.
    """
    wholes = {
        name: to_whole(data, name, categorical if place == 0 else ())
        for place, (name, data) in enumerate(_aligned(arguments).items())
    }
    first, rows = next((name, whole.block.rows) for name, whole in wholes.items())
    for name, whole in wholes.items():
        if whole.block.rows != rows:
            raise InputError(f"{first} has {counted(rows, 'row')}, but {name} has {whole.block.rows:,}.")
    # A block of a sparse matrix must outweigh its result, which has an entry for every column.
    width = max(len(whole.schema.names) for whole in wholes.values())
    ranges = row_ranges(rows, sum(map(_cells, wholes.values())) / max(rows, 1), least_cells=16 * width)
    return [_cut(whole, ranges) for whole in wholes.values()]


def _aligned(arguments: dict[str, Any]) -> dict[str, Any]:
    """Put pandas arguments whose indexes hold the same labels into the order of the first."""
    indexed = [
        name
        for name, data in arguments.items()
        if is_instance(data, "pandas", "Series") or is_instance(data, "pandas", "DataFrame")
    ]
    aligned = dict(arguments)
    for name in indexed[1:]:
        lead, index = arguments[indexed[0]].index, arguments[name].index
        if len(index) != len(lead) or index.equals(lead) or not (index.is_unique and lead.is_unique):
            continue
        if (places := index.get_indexer(lead)).min() >= 0:
            remark(
                f"The rows of {name} were matched to those of {indexed[0]} by their index, which is in "
                "another order. To match them by position, pass .to_numpy()."
            )
            aligned[name] = arguments[name].iloc[places]
    return aligned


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
