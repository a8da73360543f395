"""What every format comes down to: options for reading, and pieces that can be read anywhere."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import polars as pl

MOST_COLUMNS = 100_000

RowChoice = Literal["skip", "keep"] | None


@dataclass(frozen=True)
class Reading:
    """What the user has settled. None leaves it to the file, and is an error where the file is ambiguous."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    missing: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    case: Literal["fold", "keep"] | None = None
    first_row: RowChoice = None
    last_row: RowChoice = None

    @property
    def gaps(self) -> list[str]:
        """The cells that are missing in any column."""
        return ["", *(marker.strip() for marker in self.missing or ["NA"])]


class Piece(Protocol):
    """Consecutive rows of a file. It is small, and can be sent to another process."""

    @property
    def typed(self) -> bool:
        """Whether the format stores types, so that its text is only ever text."""

    def cells(self) -> pl.DataFrame:
        """Every cell as it is stored, without the empty rows."""

    def read(self, names: Sequence[str], numbers: Collection[str], gaps: list[str]) -> pl.DataFrame:
        """These columns at least. Those in `numbers` come parsed if all cells are plain numbers or gaps."""

    def short_row(self, frame: pl.DataFrame) -> int | None:
        """The first row that has too few cells, given what `read` gave."""

    def place(self, row: int) -> str:
        """Where a person finds one of these rows."""


class Layout(NamedTuple):
    """A file's columns, under the names that its pieces give them, and an estimate of its size in memory.

    `written` has the names as they stand in the header, and `head` the first rows. A file is `pointed`
    where its format speaks for a decimal point, as commas between the cells do.
    """

    written: dict[str, str]
    head: pl.DataFrame
    pieces: list[Piece]
    size: int
    hidden: frozenset[str] = frozenset()
    repeated: frozenset[str] = frozenset()
    pointed: bool = True
