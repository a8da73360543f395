"""One piece's cells to typed columns, by forms that have been settled or are still guesses."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from crossentropy.tables.files.forms import Form, folded, is_no_value, parsed, quickly_parsed, tidy
from crossentropy.tables.files.pieces import Piece, Reading

_GLANCE = 64


class Parsed(NamedTuple):
    """Typed columns, and the names of those whose cells spoke against their form."""

    frame: pl.DataFrame
    misfits: list[str]


def parse(piece: Piece, forms: dict[str, Form], settled: Collection[str], reading: Reading) -> Parsed:
    """Read the columns that `forms` names. Whole numbers become integers, however they are written."""
    plain = {name for name, form in forms.items() if form == Form("plain")}
    columns, misfits = [], []
    for cells in piece.read(list(forms), plain, reading.gaps):
        form = forms[cells.name]
        if piece.typed:
            values, fits = _stored(cells, form, reading), True
        else:
            values, fits = _converted(cells, form, reading) if cells.dtype == pl.String else (cells, True)
        columns.append(_without_markers(values, reading).alias(cells.name))
        if not fits and cells.name not in settled:
            misfits.append(cells.name)
    return Parsed(pl.DataFrame(columns if piece.typed else [*map(_narrowed, columns)]), misfits)


def _stored(cells: pl.Series, form: Form, reading: Reading) -> pl.Series:
    """A column that came with its type. As text, a whole float is written as the integer that it is."""
    if form.kind == "text" and cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    textual = form.kind == "text" or cells.dtype in (pl.String, pl.Categorical, pl.Enum)
    return _converted(cells.cast(pl.String), Form("text"), reading)[0] if textual else cells


def _converted(cells: pl.Series, form: Form, reading: Reading) -> tuple[pl.Series, bool]:
    """Values, and whether all cells fit. The slow way sees each different cell only once."""
    quick = quickly_parsed(cells, form)
    if quick is not None and quick.null_count() == cells.null_count():
        return quick, True
    distinct = (cells if quick is None else cells.filter(quick.is_null())).unique().drop_nulls()
    text = tidy(distinct, reading)
    if form.kind == "text":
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
