"""A table of probabilities as a matrix, with or without a header and a column of labels."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crossentropy.core.errors import InputError, remark
from crossentropy.core.jit import Array
from crossentropy.tables.files.forms import PARSERS, as_text, tidy, without_unit
from crossentropy.tables.files.reader import Reader

_ROUNDING = 0.02


class Matrix(NamedTuple):
    """Numbers, and the labels that the file has for them."""

    values: Array
    rows: list[str] | None
    columns: list[str] | None


def read_matrix(reader: Reader) -> Matrix:
    """Labels that are numbers are told from probabilities by the rows' sums, which are 1 without them."""
    text, numbers = _grid(reader)
    typed, corner = reader.typed, text[0][0]
    words = np.isnan(numbers[1:, 0] if len(numbers) > 1 else numbers[:, 0]).all()
    labelled = corner is None or words or _only_whole(numbers[1:, 1:], numbers[1:])
    body = numbers[:, int(labelled) :]
    counting = any(np.array_equal(body[0], np.arange(body.shape[1]) + first) for first in (0, 1))
    titled = corner is None or (labelled and not words and np.isnan(numbers[0, 0]))
    headed = typed or titled or np.isnan(body[0]).all() or (counting and _only_whole(body[1:], body))
    if counting and not headed and len(body) > 2:
        remark(f"{reader.name}: took the first line for probabilities. If it is a header, use words in it.")
    for row, place in np.argwhere(np.isnan(body[int(headed) :]))[:1] + np.array([headed, labelled]):
        found, where = text[row][place], reader.locate(row - 1) if row else "the first line"
        cell = "is empty" if found is None else f"is {found!r}"
        raise InputError(f"{reader.name}: cell {place + 1} of {where} {cell}. Give a probability there.")
    rows = [str(row[0]) for row in text[int(headed) :]] if labelled else None
    columns = [str(cell) for cell in text[0][int(labelled) :]] if headed else None
    return Matrix(body[int(headed) :], rows, columns)


def _grid(reader: Reader) -> tuple[list[list[str | None]], Array]:
    """The header and the rows, as text and as numbers."""
    written = next(iter(reader.layouts.values())).written
    frames = [piece.read(list(written), (), [])[list(written)] for piece in reader.pieces]
    reader.counts = [frame.height for frame in frames]
    cells = pl.concat([pl.DataFrame([written]), *(pl.DataFrame([*map(as_text, frame)]) for frame in frames)])
    text = tidy(pl.concat(cells.get_columns()), reader.reading)
    commas = reader.reading.decimal != "." and text.str.contains(r"^\d*,\d+\s*%?$").any()
    numbers = PARSERS["comma" if commas else "point"](without_unit(text)).to_numpy()
    return text.to_numpy().reshape(cells.width, -1).T.tolist(), numbers.reshape(cells.width, -1).T


def _only_whole(part: Array, more: Array) -> bool:
    """Whether every row of `part` sums to 1, and that is not so for `more`."""
    sums_to_one = [bool((np.abs(np.nansum(each, axis=1) - 1) <= _ROUNDING).all()) for each in (part, more)]
    return len(part) > 0 and sums_to_one == [True, False]
