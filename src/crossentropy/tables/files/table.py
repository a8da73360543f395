"""A table in files, as the commands see it."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from crossentropy.core.errors import InputError, listing
from crossentropy.tables.files.forms import tidy_name
from crossentropy.tables.files.matrices import Matrix, read_matrix
from crossentropy.tables.files.pieces import Layout, Reading
from crossentropy.tables.files.reader import Reader, Selection


class TableFile:
    """An open table. Only the columns that are asked for need be sound."""

    def __init__(
        self, name: str, paths: list[Path], layouts: dict[str, Layout], reading: Reading, client: Any
    ) -> None:
        self.name, self.paths = name, paths
        self.layout = layout = next(iter(layouts.values()))
        repeats = tuple(f"{each} column " for each in layout.repeated)
        self.columns = [
            each for each in layout.written if each not in layout.hidden and not each.startswith(repeats)
        ]
        self.reader = Reader(name, layouts, reading, client)
        self._first_row = 0
        self._categorical = set(self.find_all(reading.categorical))

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        if name in self.layout.written:
            return name
        matches = self._matches(name)
        if len(matches) == 1:
            return matches[0]
        close = matches or difflib.get_close_matches(name, self.columns, 1)
        hint = f"Did you mean {listing(close)}?" if close else f"Its columns are {listing(self.columns, 20)}."
        raise InputError(f"{self.name} has no column {name!r}. {hint}")

    def find_all(self, names: Sequence[str] | None) -> list[str]:
        """The columns that a repeatable option names; one value may list several, with commas between."""
        split = (
            [name] if "," not in name or self._matches(name) else name.split(",") for name in names or ()
        )
        return list(dict.fromkeys(self.find(name) for several in split for name in several))

    def select(self, names: Sequence[str], text: Collection[str] = (), keys: bool = False) -> Any:
        """Some columns, for any function of the library. Those in `text` are categories, as written.

        A small table gives a Polars frame. A large one is read when, and where, the function needs it.
        `keys` says that the function passes over identifiers, which spares listing their values.
        """
        return self._selected(replace(self.selection(names, text), keys=keys))

    def column(self, name: str, text: bool = False) -> Any:
        """One column of labels or numbers, for any function of the library."""
        return self._selected(self.selection([name], [name] if text else (), vector=True))

    def selection(self, names: Sequence[str], text: Iterable[str] = (), vector: bool = False) -> Selection:
        """Some columns, not yet read. Their blocks will hold the rows of the reader's pieces."""
        if repeated := sorted(self.layout.repeated.intersection(names)):
            raise InputError(
                f"{self.name} has more than one column named {listing(repeated)}. "
                "Rename one in the header, or leave the column out."
            )
        return Selection(self.reader, tuple(names), frozenset({*text, *self._categorical} & {*names}), vector)

    def head(self) -> pl.DataFrame:
        """The first rows, for choosing columns by what they hold. A column with a fault stays text."""
        self._check_rows()
        return self.reader.head(self.columns)

    def place(self, row: int) -> str:
        """Where a person finds the row that the library counts from 0."""
        row += self._first_row
        return self.reader.locate(row) if row >= 0 else "the first line"

    def matrix(self) -> Matrix:
        """The table as a matrix of probabilities, with its row and column labels where it has them."""
        matrix = read_matrix(self.reader)
        self._first_row = -1 if matrix.columns is None else 0
        return matrix

    def _matches(self, name: str) -> list[str]:
        exact = [each for each in self.columns if each == tidy_name(name)]
        return exact or [each for each in self.columns if each.casefold() == tidy_name(name).casefold()]

    def _check_rows(self) -> None:
        if not any(layout.size for layout in self.reader.layouts.values()):
            raise InputError(f"{self.name} has a header, but no rows below it.")

    def _selected(self, selection: Selection) -> Any:
        self._check_rows()
        return self.reader.frame(selection) if self.reader.small else selection
