"""A table's rows as they came, with new columns beside them."""

import io
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from crossentropy.core.atomic import drafting, replacing
from crossentropy.core.blocks import Blocks, Held
from crossentropy.core.cluster import Remote
from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.progress import report
from crossentropy.tables.files.forms import FORMULA, PARSERS
from crossentropy.tables.files.pieces import Piece
from crossentropy.tables.files.reader import Reader

_HARMLESS = r"(?i)^[-+]+$|^[-+](\p{Sc}?[\d.,'\s]*\d[.,]?(e[-+]?\d+)?\s?[%\p{Sc}]?|inf(inity)?)\s*$"
_CANONICAL = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?$"
_UNWRITTEN = (".xlsx", ".xls", ".xlsb", ".ods", ".gz", ".zip", ".json", ".safetensors")


def output_format(output: Path | None) -> str:
    """Which of "csv", "tsv" and "parquet" a name asks for."""
    suffix = output.suffix.lower() if output else ""
    if suffix in _UNWRITTEN:
        raise InputError(
            f"{output} cannot be written in that format. End the name in .csv, .tsv or .parquet."
        )
    return {".tsv": "tsv", ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet"}.get(suffix, "csv")


@dataclass(frozen=True)
class _Shape:
    """How each piece is written. `added` makes the new columns from the piece's result."""

    format: str
    columns: dict[str, str]
    header: list[str]
    types: dict[str, Any]
    harmless: set[str]
    added: Callable[[Any], pl.DataFrame]

    def rows(self, piece: Piece, result: Any) -> pl.DataFrame:
        cells, added = piece.cells(), self.added(result)
        present, blank = cells.to_dict(), pl.Series(dtype=pl.String).clear(cells.height)
        columns = {
            new: _typed(present.get(name, blank), self.types.get(name)) for name, new in self.columns.items()
        }
        if self.format != "parquet":  # Spelt as in the names of the probabilities.
            added = added.with_columns(pl.col(pl.Boolean).cast(pl.String).str.to_titlecase())
        return pl.DataFrame(columns).hstack(added)

    def write(self, frame: pl.DataFrame, file: BinaryIO) -> None:
        """Through memory, so that a full disk or a closed pipe is Python's error and not Polars's."""
        try:
            if self.format == "parquet":
                frame.write_parquet(buffer := io.BytesIO())
            else:
                separator = "\t" if self.format == "tsv" else ","
                _defused(frame, self.harmless).write_csv(
                    buffer := io.BytesIO(), include_header=False, separator=separator
                )
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"The rows cannot be written as text ({cause}). Write a .parquet file."
            ) from None
        file.write(buffer.getbuffer())

    def write_header(self, file: BinaryIO) -> None:
        if self.format != "parquet":
            names = pl.DataFrame([[name or None for name in self.header]], orient="row")
            replace(self, harmless=set()).write(names, file)


class Extended:
    """A table's rows, and for each of its pieces a result from which `added` makes the columns `names`."""

    def __init__(
        self, reader: Reader, results: Blocks[Any], names: list[str], added: Callable[[Any], pl.DataFrame]
    ) -> None:
        self.reader, self.results, self.names, self.added = reader, results, names, added

    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows, a piece at a time, with numbers as numbers."""
        return self._frames(self._shape("parquet"))

    def write(self, output: Path | None) -> None:
        """To a file, which appears whole or not at all, or to standard output."""
        shape = self._shape(output_format(output))
        with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
            shape.write_header(file)
            beside = output.parent if output and isinstance(self.results, Remote) else None
            if beside or (shape.format == "parquet" and len(self.results) > 1):
                with tempfile.TemporaryDirectory(prefix=".crossentropy-", dir=beside) as folder:
                    _join(self._parts(shape, Path(folder), headed=False), shape, file)
            else:
                for frame in self._frames(shape):
                    shape.write(frame, file)

    def write_parts(self, folder: Path) -> None:
        """To a new folder with a file for each piece, in the format that the folder's name ends in."""
        shape = self._shape(output_format(folder))
        with drafting(folder) as draft:
            draft.mkdir()
            self._parts(shape, draft, headed=True)

    def _frames(self, shape: _Shape) -> Iterator[pl.DataFrame]:
        for place, (piece, result) in enumerate(zip(self.reader.pieces, self.results, strict=True)):
            report("Writing", place / len(self.results))
            yield shape.rows(piece, result)

    def _parts(self, shape: _Shape, folder: Path, headed: bool) -> list[Path]:
        report("Writing")
        paths = [folder.absolute() / f"part-{place:05}.{shape.format}" for place in range(len(self.results))]
        self.reader.blocks.sum(_write_part, self.results, Held(paths), shape, headed)
        return paths

    def _shape(self, format: str) -> _Shape:
        written = {
            name: text for layout in self.reader.layouts.values() for name, text in layout.written.items()
        }
        renamed = {name: _unused(name, [*written, *self.names]) for name in self.names if name in written}
        if renamed:
            remark(
                f"{self.reader.name} already has {listing(renamed)}, now named {listing(renamed.values())}."
            )
        header = [renamed.get(name, text) for name, text in written.items()] + self.names
        columns = {name: renamed.get(name, name) for name in written}
        types = self._types() if format == "parquet" else {}
        harmless = set() if self.reader.reading.missing else self.reader.plain - set(renamed)
        return _Shape(format, columns, header, types, harmless, self.added)

    def _types(self) -> dict[str, Any]:
        """The types of those columns of text that lose nothing by having one. A key such as 007 would."""
        if any(piece.typed for piece in self.reader.pieces):
            return {}
        seen = defaultdict(set)
        for name, dtype in self.reader.blocks.sum(_piece_types):
            seen[name].add(dtype)
        widened = {
            name: {pl.Float64} if each == {pl.Int64, pl.Float64} else each for name, each in seen.items()
        }
        return {
            name: dtype for name, (dtype, *others) in widened.items() if dtype != pl.String and not others
        }


def _piece_types(piece: Piece) -> list[tuple[str, Any]]:
    columns = (cells.filter(~cells.is_in(["", "NA"])) for cells in piece.cells())
    return [(values.name, _type_of(values)) for values in columns if len(values)]


def _type_of(values: pl.Series) -> Any:
    if values.str.contains(_CANONICAL).all():
        return pl.Float64 if values.cast(pl.Int64, strict=False).has_nulls() else pl.Int64
    return pl.Boolean if values.str.contains("(?i)^(true|false)$").all() else pl.String


def _typed(cells: pl.Series, dtype: Any) -> pl.Series:
    if dtype is None:
        return cells
    return PARSERS["boolean"](cells) if dtype == pl.Boolean else cells.cast(dtype, strict=False)


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"old_{name}", taken) if name in taken else name


def _defused(frame: pl.DataFrame, harmless: set[str]) -> pl.DataFrame:
    """Text that a spreadsheet would run as a formula gains an apostrophe, which the reader takes off."""
    columns = []
    for cells in frame:
        if cells.name not in harmless and cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            cells = cells.cast(pl.String)
            unparsed = cells.filter(
                cells.cast(pl.Float64, strict=False).is_null() & cells.str.contains(f"^{FORMULA}")
            )
            formulas = unparsed.filter(~unparsed.str.contains(_HARMLESS)).unique()
            cells = cells.replace(formulas, "'" + formulas) if len(formulas) else cells
        columns.append(cells.dt.to_string("iso") if cells.dtype == pl.Duration else cells)
    return pl.DataFrame(columns)


def _write_part(piece: Piece, result: Any, path: Path, shape: _Shape, headed: bool) -> None:
    with path.open("wb") as file:
        if headed:
            shape.write_header(file)
        shape.write(shape.rows(piece, result), file)


def _join(parts: list[Path], shape: _Shape, file: BinaryIO) -> None:
    if shape.format == "parquet":
        scans = [pl.scan_parquet(part, glob=False) for part in parts]
        pl.concat(scans, how="vertical_relaxed").sink_parquet(joined := parts[0].with_name("joined"))
        parts = [joined]
    for part in parts:
        with part.open("rb") as source:
            shutil.copyfileobj(source, file)
