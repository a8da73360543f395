"""One piece's cells to typed columns, by forms that have been settled or are still guesses."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crossentropy.core.jit import Array
from crossentropy.tables.files.forms import (
    KEY,
    PLAIN,
    TEXT,
    Form,
    as_text,
    folded,
    is_no_value,
    parsed,
    quickly_parsed,
    tidy,
)
from crossentropy.tables.files.pieces import Piece, Reading

_GLANCE = 64
_SAMPLED = 1024


class Doubts(NamedTuple):
    """The columns whose cells spoke against their form, each supposed key's least hashes, and short rows.

    The least hashes over all pieces are a sample of the values that holds every repeat of each.
    """

    misfits: list[str]
    hashes: list[tuple[str, Array]]
    short_rows: list[int | None]  # The first of each piece.

    def repeating(self) -> set[str]:
        """The supposed keys that are not."""
        names = {name for name, _ in self.hashes}
        merged = {name: np.concatenate([each for own, each in self.hashes if own == name]) for name in names}
        least = {name: np.sort(hashes)[:_SAMPLED] for name, hashes in merged.items()}
        return {name for name, hashes in least.items() if len(set(hashes)) < 0.99 * _SAMPLED}


def parse(piece: Piece, forms: dict[str, Form], reading: Reading) -> tuple[pl.DataFrame, Doubts]:
    """Read the columns that `forms` names. Whole numbers become integers, however they are written."""
    plain = {name for name, form in forms.items() if form == PLAIN}
    frame = piece.read(list(forms), plain, reading.gaps)
    values, doubts = converted(frame[list(forms)], piece.typed, forms, reading)
    return values, doubts._replace(short_rows=[piece.short_row(frame)])


def converted(
    frame: pl.DataFrame, typed: bool, forms: dict[str, Form], reading: Reading
) -> tuple[pl.DataFrame, Doubts]:
    """Cells to values. Where the cells came `typed`, only their text is tidied."""
    columns, doubts = [], Doubts([], [], [])
    for cells in frame:
        form, values, fits = forms[cells.name], cells, True
        if form == KEY:
            values = _presence(as_text(cells), reading, doubts)
        elif typed:
            values = _stored(cells, form, reading)
        elif cells.dtype == pl.String:
            values, fits = _values(cells, form, reading)
        values = _without_markers(values, reading).alias(cells.name)
        columns.append(values if typed else _narrowed(values))
        doubts.misfits.extend([] if fits else [cells.name])
    return pl.DataFrame(columns), doubts


def _presence(cells: pl.Series, reading: Reading, doubts: Doubts) -> pl.Series:
    present = (~cells.is_in(reading.gaps)).fill_null(False)
    doubts.hashes.append((cells.name, cells.filter(present).hash().bottom_k(_SAMPLED).to_numpy()))
    return pl.Series([None, "key"]).gather(present.cast(pl.UInt8))


def _stored(cells: pl.Series, form: Form, reading: Reading) -> pl.Series:
    """A column that came with its type. As text, a whole float is written as the integer that it is."""
    if form == TEXT and cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif form != TEXT and cells.dtype == pl.Decimal:
        cells = cells.cast(pl.Float64)
    textual = form == TEXT or cells.dtype in (pl.String, pl.Categorical, pl.Enum)
    return _values(as_text(cells), TEXT, reading)[0] if textual else cells


def _values(cells: pl.Series, form: Form, reading: Reading) -> tuple[pl.Series, bool]:
    """Values, and whether all cells fit. The slow way sees each different cell only once."""
    quick = quickly_parsed(cells, form)
    if quick is not None and quick.null_count() == cells.null_count():
        return quick, True
    distinct = (cells if quick is None else cells.filter(quick.is_null())).unique().drop_nulls()
    text = tidy(distinct, reading)
    if form == TEXT:
        text = folded(text) if reading.case == "fold" else text
        numbers = text.cast(pl.Float64, strict=False).count()
        return cells if text.equals(distinct) else cells.replace(distinct, text), 2 * numbers <= text.count()
    values = parsed(text, form)
    fits = (values.is_not_null() | is_no_value(text)).all()
    found = cells.replace_strict(distinct, values, default=None, return_dtype=values.dtype)
    return found if quick is None else quick.fill_null(found), fits


def _without_markers(values: pl.Series, reading: Reading) -> pl.Series:
    """A marker that is a number, such as -999, also stands for that number written in another way."""
    if not reading.missing or not values.dtype.is_numeric():
        return values
    markers = pl.Series(reading.gaps).cast(pl.Float64, strict=False).drop_nulls().to_list()
    return values.set(values.cast(pl.Float64).is_in(markers).fill_null(False), None)


def _narrowed(values: pl.Series) -> pl.Series:
    if values.dtype != pl.Float64 or not _whole(values.head(_GLANCE)) or not _whole(values):
        return values
    return values.cast(pl.Int64, strict=False)  # NaN becomes null.


def _whole(values: pl.Series) -> bool:
    numbers = values.to_numpy()
    return bool(((numbers == np.rint(numbers)) & (np.abs(numbers) <= 2**53) | np.isnan(numbers)).all())
