"""Columns from all the pieces of a table.

Each column's form is guessed from the first rows, and the guess is checked while the pieces are parsed. Only
a column that proves it wrong is surveyed in full, and parsed again.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import itemgetter
from typing import Any

import polars as pl

from crossentropy.core.blocks import Blocks, Held
from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.memory import table_room
from crossentropy.core.progress import report
from crossentropy.tables.alignment import to_wholes
from crossentropy.tables.files.forms import Form, folded
from crossentropy.tables.files.inference import Group, Verdict, decide, decimal_marks, survey
from crossentropy.tables.files.parsing import parse
from crossentropy.tables.files.pieces import Layout, Piece, Reading
from crossentropy.tables.frames import Whole
from crossentropy.tables.partitions import Deferred, placed, reconciled_each
from crossentropy.tables.table import Table

_SMALL = 2**24  # Up to this many bytes, a table is simply a frame.
_TEXT = Form("text")


@dataclass(frozen=True)
class Selection(Deferred):
    """Columns that have not been read yet. Those in `text` are categories, as written; all may be renamed."""

    source: "Reader | None"
    columns: tuple[str, ...]
    text: frozenset[str]
    vector: bool
    renamed: tuple[str, ...] = ()


class Reader:
    """Reads columns, and remembers the forms that it has settled."""

    def __init__(self, name: str, layouts: dict[str, Layout], reading: Reading, client: Any) -> None:
        self.name, self.layouts, self.reading = name, layouts, reading
        self.pieces = [piece for layout in layouts.values() for piece in layout.pieces]
        size = sum(layout.size for layout in layouts.values())
        self.blocks: Blocks[Piece] = placed(self.pieces, client, size)
        self.small = client is None and len(layouts) == 1 and size <= min(_SMALL, table_room())
        self.counts: list[int] = []
        self._settled: dict[str, Form] = {}
        self._tables: dict[object, list[Table]] = {}

    def frame(self, selection: Selection) -> Any:
        """A selection in memory."""
        if not selection.columns:
            return pl.DataFrame()
        frame = pl.concat(self._read(selection.columns, selection.text, _as_it_is), how="vertical_relaxed")
        for cells in frame:
            if cells.dtype == pl.String:
                self._check_case(selection, cells.name, cells.unique().drop_nulls())
        return frame.to_series() if selection.vector else frame

    def tabulate(self, arguments: dict[str, Selection], categorical: Collection[str]) -> list[Table]:
        """Several selections in one pass over the files. The same request is not read twice."""
        selections = list(arguments.values())
        key = (*selections, frozenset(categorical))
        if key not in self._tables:
            names = list(dict.fromkeys(name for each in selections for name in each.columns))
            text = {name for each in selections for name in each.text}
            shapes = {name: replace(each, source=None) for name, each in arguments.items()}
            wholes = self._read(names, text, _wholes, shapes, categorical)
            self._tables[key] = reconciled_each(wholes)
            for selection, table in zip(selections, self._tables[key], strict=True):
                for name, levels in table.schema.levels.items():
                    self._check_case(selection, name, pl.Series(levels, strict=False).cast(pl.String))
        return self._tables[key]

    def head(self, names: Sequence[str]) -> pl.DataFrame:
        """The first rows, in the forms that they suggest."""
        forms = {name: self._guess(name) or _TEXT for name in names}
        return parse(_Rows(self._head, self.pieces[0].typed), forms, names, self.reading).frame

    def locate(self, row: int) -> str:
        """Where a person finds a row of the table, once it has been read."""
        starts = [0, *accumulate(self.counts[:-1])]
        piece = bisect_right(starts, row) - 1
        return self._place(piece, row - starts[piece])

    def _place(self, piece: int, row: int) -> str:
        files = [name for name, layout in self.layouts.items() for _ in layout.pieces]
        return self.pieces[piece].place(row) + (f" of {files[piece]}" if files[piece] != self.name else "")

    def _read(
        self, names: Sequence[str], text: Collection[str], finish: Callable[..., Any], *arguments: Any
    ) -> Blocks[Any]:
        """finish(frame, *arguments) for each piece."""
        self._check_present(names)
        open_ = [name for name in names if name not in text and name not in self._settled]
        guesses = {name: self._guess(name) for name in open_}
        doubtful = [name for name, guess in guesses.items() if guess is None]
        shares = Held([place / len(self.pieces) for place in range(len(self.pieces))])
        while True:
            self._settle(doubtful)
            forms = {
                name: _TEXT if name in text else self._settled.get(name) or guesses[name] for name in names
            }
            sure = {*text, *self._settled}
            report("Reading")
            results = self.blocks.map(_parse, shares, forms, sure, self.reading, finish, *arguments)
            misfits, self.counts = results.sum(itemgetter(1))
            if not (doubtful := list(dict.fromkeys(misfits))):
                return results.map(itemgetter(0))
            del results

    @cached_property
    def _head(self) -> pl.DataFrame:
        heads = [layout.head for layout in self.layouts.values()]
        return next((head for head in heads if head.height), heads[0])

    @cached_property
    def _head_groups(self) -> dict[str, list[Group]]:
        textual = self._head[[name for name, dtype in self._head.schema.items() if dtype == pl.String]]
        return _by_column(survey(textual, 0, self.reading) if textual.width else [])

    @cached_property
    def _marks(self) -> set[str]:
        if self.reading.decimal:
            return {"point" if self.reading.decimal == "." else "comma"}
        return decimal_marks(list(self._head_groups.values()))

    def _guess(self, name: str) -> Form | None:
        """None where the first rows call for a word to the user, which only the whole column can bear out."""
        if all(piece.typed for piece in self.pieces):
            return Form("plain")
        with suppress(InputError):
            form, note = decide(self._head_groups[name], self._marks, lambda _: "")
            return None if note else form
        return None

    def _settle(self, names: list[str]) -> None:
        if not names:
            return
        report("Checking the cells")
        groups = _by_column(self.blocks.sum(_survey, Held(range(len(self.pieces))), names, self.reading))
        for name in names:
            self._settled[name], note = self._decide(groups[name])
            if note:
                remark(f"{self.name}: {note}")

    def _decide(self, groups: list[Group]) -> Verdict:
        try:
            return decide(groups, self._marks, lambda group: self._place(group.piece, group.row))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def _check_present(self, names: Sequence[str]) -> None:
        for file, layout in self.layouts.items():
            if absent := [name for name in names if name not in layout.written]:
                raise InputError(
                    f"{file} has no column {listing(absent)}. All files need the columns in use."
                )

    def _check_case(self, selection: Selection, name: str, levels: pl.Series) -> None:
        """Two spellings of one label would be two classes. In a feature they cost little."""
        keyed = pl.DataFrame({"level": levels, "key": folded(levels)})
        twins = keyed.filter(pl.col("key").is_duplicated()).sort("key", "level")["level"]
        if len(twins) and not self.reading.case:
            first, second = twins[:2]
            found = f"{self.name}: column {name!r} has both {first!r} and {second!r}"
            if selection.vector:
                raise InputError(f"{found}. Pass --case fold if they are the same, or --case keep if not.")
            remark(f"{found}, which count as different values. Pass --case fold if they are the same.")


@dataclass(frozen=True)
class _Rows:
    """Rows in memory, as a piece."""

    frame: pl.DataFrame
    typed: bool

    def cells(self) -> pl.DataFrame:
        return self.frame

    def read(self, names: Sequence[str], numbers: Collection[str], gaps: list[str]) -> pl.DataFrame:
        return self.frame[list(names)]

    def place(self, row: int) -> str:
        return f"row {row}"


def _by_column(groups: Iterable[Group]) -> dict[str, list[Group]]:
    columns = defaultdict(list)
    for group in groups:
        columns[group.column].append(group)
    return columns


def _survey(piece: Piece, number: int, names: list[str], reading: Reading) -> list[Group]:
    return [] if piece.typed else survey(piece.read(names, (), reading.gaps), number, reading)


def _parse(
    piece: Piece,
    done: float,
    forms: dict[str, Form],
    sure: set[str],
    reading: Reading,
    finish: Callable[..., Any],
    *arguments: Any,
) -> tuple[Any, tuple[list[str], list[int]]]:
    report("Reading", done)
    frame, misfits = parse(piece, forms, sure, reading)
    return finish(frame, *arguments), (misfits, [frame.height])


def _as_it_is(frame: pl.DataFrame) -> pl.DataFrame:
    return frame


def _wholes(frame: pl.DataFrame, shapes: dict[str, Selection], categorical: Collection[str]) -> list[Whole]:
    parts = {}
    for name, shape in shapes.items():
        part = frame[list(shape.columns)]
        part.columns = list(shape.renamed or shape.columns)
        parts[name] = part.to_series() if shape.vector else part
    return to_wholes(parts, categorical)
