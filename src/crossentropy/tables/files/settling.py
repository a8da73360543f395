"""Each column's form: guessed from the first rows, and settled by a survey of all where the guess fails."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

import polars as pl

from crossentropy.core.blocks import Blocks, Held
from crossentropy.core.errors import InputError, remark
from crossentropy.core.progress import report
from crossentropy.tables.files.forms import KEY, TEXT, Form
from crossentropy.tables.files.inference import Group, decide, decimal_marks, survey
from crossentropy.tables.files.pieces import Layout, Piece, Reading

_GUESSING_CELLS = 40_000
_LEAST_KEYS = 30


class Forms:
    """The forms of one table's columns. place(piece, row) says where a person finds a row."""

    def __init__(self, name: str, layout: Layout, reading: Reading, place: Callable[[int, int], str]) -> None:
        self.name, self.reading, self.place = name, reading, place
        self.head, self.pointed = layout.head, layout.pointed
        self.settled: dict[str, Form] = {}

    def guess(self, name: str, keys: bool = False) -> Form | None:
        """None where the first rows call for a word to the user, which only the whole column can bear out."""
        if name in self.settled:
            return self.settled[name]
        with suppress(InputError):
            groups = self._groups[name]
            form, note = decide(groups, self._marks, lambda _: "")
            unrepeated = sum(each.distinct for each in groups) == sum(each.cells for each in groups)
            filled = (~self.head[name].is_in(self.reading.gaps)).sum() if keys and unrepeated else 0
            if form == TEXT and filled >= max(_LEAST_KEYS, 0.9 * self.head.height):
                form = KEY
            return None if note else form
        return None

    def settle(self, names: list[str], pieces: Blocks[Piece]) -> None:
        """Survey every cell of these columns."""
        if not names:
            return
        report("Checking the cells")
        groups = _by_column(pieces.sum(_survey, Held(range(len(pieces))), names, self.reading))
        for name in names:
            try:
                verdict = decide(groups[name], self._marks, lambda each: self.place(each.piece, each.row))
            except InputError as error:
                raise InputError(f"{self.name}: {error}") from None
            self.settled[name] = verdict.form
            if verdict.note:
                remark(f"{self.name}: {verdict.note}")

    @cached_property
    def _groups(self) -> dict[str, list[Group]]:
        textual = self.head[[name for name, dtype in self.head.schema.items() if dtype == pl.String]]
        rows = textual.head(max(_GUESSING_CELLS // max(textual.width, 1), 3))
        return _by_column(survey(rows, 0, self.reading) if rows.width else [])

    @cached_property
    def _marks(self) -> set[str]:
        if self.reading.decimal:
            return {"point" if self.reading.decimal == "." else "comma"}
        return decimal_marks(list(self._groups.values())) or ({"point"} if self.pointed else set())


def _by_column(groups: Iterable[Group]) -> dict[str, list[Group]]:
    columns = defaultdict(list)
    for group in groups:
        columns[group.column].append(group)
    return columns


def _survey(piece: Piece, number: int, names: list[str], reading: Reading) -> list[Group]:
    return [] if piece.typed else survey(piece.read(names, (), reading.gaps)[names], number, reading)
