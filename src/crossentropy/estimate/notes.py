"""The warnings that a ranking puts beside a column."""

from dataclasses import dataclass

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.tables.profile import profile, row_numbers
from crossentropy.tables.table import Block, Table

_LEAK = 0.9
_LEAST_ORDERED = 30
_GLANCE = 16


@dataclass(frozen=True)
class Oddities:
    """The columns that are not ordinary features."""

    constants: set[str]
    identifiers: set[str]
    row_numbers: set[str]
    ordered: set[str]
    empty: set[str]
    """Those that `fit` leaves out, because they can say nothing about a new row."""

    def note(self, name: str, missing: float, share: float) -> str:
        """`share` is the part of the target's entropy that it explains, or 0 if that may be chance."""
        if name in self.constants:
            return "constant: always missing" if missing == 1 else "constant"
        if name in self.row_numbers and share:
            return "row order: an identifier that only shows how the rows were sorted or numbered"
        if name in self.empty:
            return "identifier"
        notes = {
            "row order: rises or falls with every row": name in self.ordered,
            f"mostly missing ({min(missing, 0.99):.0%})": missing > 0.5,
            "almost determines the target and may leak": share >= _LEAK,
        }
        return "; ".join(note for note, applies in notes.items() if applies)


def find_oddities(table: Table) -> Oddities:
    """Look at every column on its own. An infinite number is an error."""
    described = profile(table)
    empty = set(described.constants()), set(described.identifiers()), set(row_numbers(table, described))
    return Oddities(*empty, _ordered(table), set().union(*empty))


def _ordered(table: Table) -> set[str]:
    """The numeric columns that rise, or fall, from every row to the next."""
    if table.rows < _LEAST_ORDERED or table.sparse:
        return set()
    broken, ends = table.blocks.sum(_runs)
    steps = np.diff(np.concatenate(ends), axis=0)
    steady = ((broken[0] == 0) & (steps > 0).all(axis=0)) | ((broken[1] == 0) & (steps < 0).all(axis=0))
    return {name for name, place in table.schema.numeric.items() if steady[place]}


def _runs(block: Block) -> tuple[Array, list[Array]]:
    """Which columns fail to rise and which to fall, and the block's first and last rows."""
    numbers, broken = block.numbers, np.ones((2, block.numbers.shape[1]), np.int64)
    for row, follows in enumerate((np.greater, np.less)):
        likely = follows(numbers[:_GLANCE][1:], numbers[:_GLANCE][:-1]).all(axis=0)
        broken[row, likely] = ~follows(numbers[1:, likely], numbers[:-1, likely]).all(axis=0)
    return broken, [numbers[[0, -1][: block.rows]].astype(np.float64)]
