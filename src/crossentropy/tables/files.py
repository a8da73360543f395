"""A table in a file, as the commands see it."""

import difflib
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from crossentropy.core.errors import InputError, listing


class TableFile:
    """An open table. Only the columns that are asked for need be sound."""

    def __init__(self, name: str, paths: list[Path], frame: pl.DataFrame, cells: pl.DataFrame) -> None:
        self.name, self.paths, self._frame, self._cells = name, paths, frame, cells
        self.columns: list[str] = frame.columns

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        matches = [each for each in self.columns if each.casefold() == name.strip().casefold()]
        if name in self.columns or len(matches) == 1:
            return name if name in self.columns else matches[0]
        close = matches or difflib.get_close_matches(name, self.columns, 1)
        hint = f"Did you mean {listing(close)}?" if close else f"Its columns are {listing(self.columns, 20)}."
        raise InputError(f"There is no column {name!r}. {hint}")

    def find_all(self, names: Sequence[str] | None) -> list[str]:
        """The columns that a repeatable option names; one value may list several, with commas between."""
        split = ([name] if name in self.columns else name.split(",") for name in names or ())
        return list(dict.fromkeys(self.find(name) for several in split for name in several))

    def select(self, names: Sequence[str], text: Collection[str] = ()) -> Any:
        """Some columns, for any function of the library. Those in `text` are categories, as written."""
        return pl.DataFrame([(self._cells if name in text else self._frame)[name] for name in names])

    def column(self, name: str, text: bool = False) -> Any:
        """One column, for any function of the library."""
        return self.select([name], [name] if text else ())[name]

    def head(self) -> pl.DataFrame:
        """The first rows, typed, for choosing columns by what they hold."""
        return self._frame.head(1000)

    def matrix(self) -> tuple[Any, list[str] | None, list[str] | None]:
        """The table as a matrix of numbers, with its row and column labels where it has them."""
        labelled = self._frame.dtypes[0] == pl.String
        body = self._frame[:, int(labelled) :]
        return body.to_numpy(), self._frame[:, 0].to_list() if labelled else None, body.columns

    def place(self, row: int) -> str:
        """Where a person finds the row that the library counts from 0."""
        return f"line {row + 2:,}"


@contextmanager
def open_table(path: str | Path, **options: Any) -> Iterator[TableFile]:
    """Open a file, or standard input for "-"."""
    if str(path) != "-" and not Path(path).is_file():
        raise InputError(f"{path}: there is no such file.")
    data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
    if data.startswith(b"PAR1"):
        frame = pl.read_parquet(data)
        cells = frame.cast(pl.String)
    else:
        dialect: dict[str, Any] = {"separator": "\t" if b"\t" in data[:200] else ",", "null_values": ["NA"]}
        frame = pl.read_csv(data, infer_schema_length=None, **dialect)
        cells = pl.read_csv(data, infer_schema=False, **dialect)
    yield TableFile(str(path), [Path(path)], frame, cells)
