"""Pieces of a Parquet file: ranges of rows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import polars as pl

from crossentropy.core.errors import InputError
from crossentropy.tables.files.forms import tidy_name
from crossentropy.tables.files.pieces import MOST_COLUMNS, Layout, Piece

_HEAD = 1000
_INDEX = "__index_level_"  # How pandas stores an index that has no name.


@dataclass(frozen=True)
class ParquetPiece:
    """`stored` gives each column's name in the file. With `hive`, a folder year=2024 is a column too."""

    name: str
    path: Path
    hive: bool
    stored: dict[str, str]
    start: int
    stop: int
    typed: ClassVar[bool] = True

    def cells(self) -> pl.DataFrame:
        return self.read(list(self.stored))

    def read(self, names: Sequence[str], numbers: Collection[str] = (), gaps: object = None) -> pl.DataFrame:
        places = {name: place for place, name in enumerate(self.stored)}
        with _refusing(self.name):
            rows = _scan(self.path, self.hive).slice(self.start, self.stop - self.start)
            frame = rows.select(pl.nth([places[name] for name in names])).collect()
        frame.columns = list(names)
        return frame

    def short_row(self, frame: pl.DataFrame) -> None:
        return None

    def place(self, row: int) -> str:
        return f"record {self.start + row + 1:,}"


def parquet_layout(name: str, path: Path, hive: bool, piece_size: Callable[[int], int]) -> Layout:
    """The table in a file, in pieces of about piece_size(columns) bytes once they are read."""
    with _refusing(name):
        columns = _scan(path, hive).collect_schema().names()
        rows = _scan(path, hive).select(pl.len()).collect().item()
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise InputError(f"{name} has {len(columns):,} columns. A table may have 1 to {MOST_COLUMNS:,}.")
    tidied = [tidy_name(column) for column in columns]
    stored = dict(zip(tidied if len(set(tidied)) == len(tidied) else columns, columns, strict=True))
    head = ParquetPiece(name, path, hive, stored, 0, _HEAD).cells()
    size = rows * max(8 * len(columns), int(head.estimated_size()) // max(head.height, 1))
    count = max(min(size // piece_size(len(columns)), rows), 1)
    cuts = pairwise(rows * index // count for index in range(count + 1))
    pieces: list[Piece] = [ParquetPiece(name, path, hive, stored, start, stop) for start, stop in cuts]
    return Layout(stored, head, pieces, size, frozenset(each for each in stored if each.startswith(_INDEX)))


def _scan(path: Path, hive: bool) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=hive)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} is not a sound Parquet file ({cause}). Export or copy it again.") from None
