"""Columns from all the pieces of a table.

Each column's form is guessed from the first rows, and the guess is checked while the pieces are parsed. Only
a column that proves it wrong is surveyed in full, and parsed again.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from operator import itemgetter
from typing import Any

import polars as pl

from crossentropy.core.blocks import Blocks, Held
from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.memory import table_room
from crossentropy.core.progress import report
from crossentropy.tables.alignment import to_wholes
from crossentropy.tables.files.forms import KEY, PLAIN, TEXT, Form, folded
from crossentropy.tables.files.parsing import Doubts, converted, parse
from crossentropy.tables.files.pieces import Layout, Piece, Reading
from crossentropy.tables.files.settling import Forms
from crossentropy.tables.frames import Whole
from crossentropy.tables.partitions import Deferred, placed, reconciled_each
from crossentropy.tables.table import Table

_SMALL = 2**24  # Up to this many bytes, a table is simply a frame.


@dataclass(frozen=True)
class Selection(Deferred):
    """Columns that have not been read yet. Those in `text` are categories, as written; all may be renamed.

    With `keys`, the caller has no use for identifiers, so their values are not listed.
    """

    source: "Reader | None"
    columns: tuple[str, ...]
    text: frozenset[str]
    vector: bool
    keys: bool = False
    renamed: tuple[str, ...] = ()


class Reader:
    """Reads columns, here or on a cluster, and knows where each row stands in the files."""

    def __init__(self, name: str, layouts: dict[str, Layout], reading: Reading, client: Any) -> None:
        self.name, self.layouts, self.reading = name, layouts, reading
        self.pieces = [piece for layout in layouts.values() for piece in layout.pieces]
        size = sum(layout.size for layout in layouts.values())
        self.blocks: Blocks[Piece] = placed(self.pieces, client, size)
        self.small = client is None and len(layouts) == 1 and size <= min(_SMALL, table_room())
        self.counts: list[int] = []
        self.plain: set[str] = set()  # Columns of text whose every cell has proved a number or a gap.
        self.typed = all(piece.typed for piece in self.pieces)
        first = max(layouts.values(), key=lambda layout: layout.head.height > 0)
        self.forms = Forms(name, first, reading, self._place)
        self._tables: dict[object, list[Table]] = {}

    def frame(self, selection: Selection) -> Any:
        """A selection in memory."""
        if not selection.columns:
            return pl.DataFrame()
        frames, _ = self._read(selection.columns, selection.text, (), None)
        frame = pl.concat(frames, how="vertical_relaxed")
        self._check_case(selection, {cells.name: cells for cells in frame if cells.dtype == pl.String})
        return frame.to_series() if selection.vector else frame

    def tabulate(self, arguments: dict[str, Selection], categorical: Collection[str]) -> list[Table]:
        """Several selections in one pass over the files. The same request is not read twice."""
        selections = list(arguments.values())
        request = (*selections, frozenset(categorical))
        if request not in self._tables:
            names = list(dict.fromkeys(name for each in selections for name in each.columns))
            text = {name for each in selections for name in each.text}
            shapes = {name: replace(each, source=None) for name, each in arguments.items()}
            listed = {name for each in selections if not each.keys for name in each.columns}
            wholes, keys = self._read(names, text, set(names) - listed, partial(_wholes, shapes, categorical))
            self._tables[request] = [_with_identifiers(table, keys) for table in reconciled_each(wholes)]
            for selection, table in zip(selections, self._tables[request], strict=True):
                levels = table.schema.levels.items()
                self._check_case(
                    selection, {name: pl.Series(each, dtype=pl.String, strict=False) for name, each in levels}
                )
        return self._tables[request]

    def head(self, names: Sequence[str]) -> pl.DataFrame:
        """The first rows, in the forms that they suggest."""
        forms = {name: self._guess(name, keys=False) or TEXT for name in names}
        return converted(self.forms.head[list(names)], self.typed, forms, self.reading)[0]

    def locate(self, row: int) -> str:
        """Where a person finds a row of the table, once it has been read."""
        starts = [0, *accumulate(self.counts[:-1])]
        piece = bisect_right(starts, row) - 1
        return self._place(piece, row - starts[piece])

    def _place(self, piece: int, row: int) -> str:
        files = [name for name, layout in self.layouts.items() for _ in layout.pieces]
        return self.pieces[piece].place(row) + (f" of {files[piece]}" if files[piece] != self.name else "")

    def _guess(self, name: str, keys: bool) -> Form | None:
        return PLAIN if self.typed else self.forms.guess(name, keys)

    def _read(
        self,
        names: Sequence[str],
        text: Collection[str],
        keys: Collection[str],
        finish: Callable[[pl.DataFrame], Any] | None,
    ) -> tuple[Blocks[Any], list[str]]:
        """Each piece's frame, or finish(frame); and which of the possible `keys` were read as such."""
        self._check_present(names)
        all_text = not any(piece.typed for piece in self.pieces)
        shares = Held([place / len(self.pieces) for place in range(len(self.pieces))])
        while True:
            forms = {name: TEXT if name in text else self._guess(name, name in keys) for name in names}
            doubtful = [name for name, form in forms.items() if form is None]
            if not doubtful:
                report("Reading")
                results = self.blocks.map(_parse, shares, forms, self.reading, finish)
                doubts, self.counts = results.sum(itemgetter(1))
                self.forms.settled |= dict.fromkeys(repeating := doubts.repeating(), TEXT)
                unsure = set(doubts.misfits) - {*text, *self.forms.settled}
                if not (unsure or repeating):
                    self._note_short(doubts.short_rows)
                    self.plain |= {name for name in names if forms[name] == PLAIN} if all_text else set()
                    return results.map(itemgetter(0)), [name for name in names if forms[name] == KEY]
                doubtful = [name for name in names if name in unsure]
                del results
            self.forms.settle(doubtful, self.blocks)

    def _note_short(self, rows: list[int | None]) -> None:
        for piece, row in [(piece, row) for piece, row in enumerate(rows) if row is not None][:1]:
            remark(
                f"{self.name}: {self._place(piece, row)} has fewer cells than the header. The last values of "
                "such rows are taken as missing: check that no cell before them was lost."
            )

    def _check_present(self, names: Sequence[str]) -> None:
        for file, layout in self.layouts.items():
            if absent := [name for name in names if name not in layout.written]:
                raise InputError(
                    f"{file} has no column {listing(absent)}. All files need the columns in use."
                )

    def _check_case(self, selection: Selection, columns: dict[str, pl.Series]) -> None:
        """Two spellings of one label would be two classes. In a feature they cost little."""
        if self.reading.case or not columns or not _twins(pl.concat(columns.values())):
            return
        for name, cells in columns.items():
            if twins := _twins(cells):
                found = f"{self.name}: column {name!r} has both {twins[0]!r} and {twins[1]!r}"
                if selection.vector:
                    raise InputError(
                        f"{found}. Pass --case fold if they are the same, or --case keep if not."
                    )
                remark(f"{found}, which count as different values. Pass --case fold if they are the same.")


def _twins(cells: pl.Series) -> list[str]:
    levels = cells.unique().drop_nulls()
    keyed = pl.DataFrame({"level": levels, "key": folded(levels)})
    return keyed.filter(pl.col("key").is_duplicated()).sort("key", "level")["level"][:2].to_list()


def _with_identifiers(table: Table, keys: list[str]) -> Table:
    schema = table.schema
    kinds = tuple(
        "identifier" if name in keys else kind for name, kind in zip(schema.names, schema.kinds, strict=True)
    )
    levels = {name: [] if name in keys else found for name, found in schema.levels.items()}
    return replace(table, schema=replace(schema, kinds=kinds, levels=levels))


def _parse(
    piece: Piece,
    done: float,
    forms: dict[str, Form],
    reading: Reading,
    finish: Callable[[pl.DataFrame], Any] | None,
) -> tuple[Any, tuple[Doubts, list[int]]]:
    report("Reading", done)
    frame, doubts = parse(piece, forms, reading)
    return finish(frame) if finish else frame, (doubts, [frame.height])


def _wholes(shapes: dict[str, Selection], categorical: Collection[str], frame: pl.DataFrame) -> list[Whole]:
    parts = {}
    for name, shape in shapes.items():
        part = frame[list(shape.columns)]
        part.columns = list(shape.renamed or shape.columns)
        parts[name] = part.to_series() if shape.vector else part
    return to_wholes(parts, categorical)
