"""A table as every algorithm sees it: numbers and category codes, in blocks of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from crossentropy.core.blocks import Blocks
from crossentropy.core.jit import Array

Kind = Literal["number", "integer", "boolean", "date", "category", "identifier"]
Level = str | int | float | bool

MISSING = -1  # The code of a missing category.


@dataclass(frozen=True)
class Schema:
    """What all blocks of a table share.

    A "category" has levels, in sorted order. A "date" is seconds since 1970. An "identifier" is text with too
    many different values to list: its code is 0 wherever it has a value. `origin` is the kind of frame that
    results should take, and `named` is false where the names are ours (x0, x1, ...).
    """

    names: Sequence[str]
    kinds: Sequence[Kind]
    levels: dict[str, Sequence[Level]] = field(default_factory=dict)
    named: bool = True
    origin: Literal["polars", "pandas"] = "polars"

    @cached_property
    def numeric(self) -> dict[str, int]:
        """The place of each numeric column in `Block.numbers`."""
        names = [name for name in self.names if name not in self.levels] if self.levels else self.names
        return dict(zip(names, range(len(names)), strict=True))

    @cached_property
    def categorical(self) -> dict[str, int]:
        """The place of each other column in `Block.codes`."""
        names = (name for name in self.names if name in self.levels) if self.levels else ()
        return {name: place for place, name in enumerate(names)}


class Block(NamedTuple):
    """Consecutive rows, from row number `start` on.

    `numbers` is rows by numeric columns, with NaN where missing. It may be the caller's own array, of any
    numeric type and layout, or a SciPy CSR matrix. `codes` is rows by categorical columns, as int32.
    """

    numbers: Any
    codes: Array
    start: int = 0

    @property
    def rows(self) -> int:
        return len(self.codes)

    def column(self, place: int, categorical: bool) -> Array:
        """One column's codes or numbers."""
        if categorical:
            return self.codes[:, place]
        return self.numbers[:, place]


@dataclass(frozen=True)
class Table:
    """A schema and its rows. `vector` is true where the input was one-dimensional."""

    schema: Schema
    rows: int
    blocks: Blocks[Block]
    vector: bool = False
    sparse: bool = False
