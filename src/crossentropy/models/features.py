"""Any table to the numbers and level codes that an encoder expects: columns by name, levels by value."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.errors import InputError, counted, listing
from crossentropy.core.jit import Array
from crossentropy.models.encoder import Category, Encoder
from crossentropy.models.examples import check_table
from crossentropy.tables.table import Block, Level, Schema, Table


class Features(NamedTuple):
    """One block, as a model takes it.

    The encoder's numeric columns are numbers[:, columns]: raw, with NaN for gaps, and perhaps the caller's
    own array or a CSR matrix. `codes` has a column for each of its categories; a level that it never saw has
    the code len(levels).
    """

    numbers: Any
    columns: Array
    codes: Array
    start: int


class _Levels(NamedTuple):
    """Where a category is in a block, and its codes' new numbers. Numbers are looked up instead."""

    place: int
    renumber: Array | None
    category: Category | None


@dataclass(frozen=True)
class Matching:
    """How one table's columns and levels correspond to an encoder's. Call it on each block."""

    columns: Array  # -1 for a column that is blank throughout, and so has no type
    levels: tuple[_Levels, ...]

    def __call__(self, block: Block) -> Features:
        numbers, columns = block.numbers, self.columns
        if len(columns) and columns.min() < 0:
            numbers = np.hstack([numbers, np.full((block.rows, 1), np.nan)])
            columns = columns % numbers.shape[1]
        codes = np.empty((len(self.levels), block.rows), np.int32)
        for out, (place, renumber, category) in zip(codes, self.levels, strict=True):
            if renumber is not None:
                np.take(renumber, block.codes[:, place], out=out)
            elif category is not None:
                values, inverse = np.unique(numbers[:, place], return_inverse=True)
                out[:] = _codes(category, [None if each != each else each for each in values.tolist()])[
                    inverse
                ]
        return Features(numbers, columns, codes.T, block.start)


def match(encoder: Encoder, table: Table) -> Matching:
    """Find the encoder's columns in a table: by name where both have names, else by position."""
    check_table(table)
    schema = table.schema
    if (
        schema.names == encoder.names
        and schema.kinds == encoder.kinds
        and len(encoder.numeric) == len(schema.names)
    ):
        return Matching(np.arange(len(schema.names)), ())
    found = _find(encoder, schema)
    kinds = dict(zip(schema.names, schema.kinds, strict=True))
    dates = {name for name, kind in zip(encoder.names, encoder.kinds, strict=True) if kind == "date"}
    columns = [
        _numeric_place(table, found[name], kinds[found[name]], name in dates) for name in encoder.numeric
    ]
    if table.sparse and encoder.categories:
        raise InputError("The model has categorical columns, which a sparse matrix cannot hold.")
    levels = tuple(_levels(schema, found[each.name], each) for each in encoder.categories)
    return Matching(np.array(columns, np.intp), levels)


def surprises(features: Features, encoder: Encoder, complete: bool) -> tuple[Array, Array]:
    """One block's rows with an unseen level, by category; and with an unforeseen gap, by numeric column."""
    sizes = np.array([len(each.levels) for each in encoder.categories], np.int32)
    gaps = np.zeros(len(encoder.numeric), np.intp)
    if not complete and isinstance(features.numbers, np.ndarray):
        gaps = np.isnan(features.numbers).sum(axis=0)[features.columns] * (encoder.missing == 0)
    return (features.codes == sizes).sum(axis=0) if len(sizes) else sizes, gaps


def surprise_remarks(encoder: Encoder, unseen: Array, gaps: Array) -> list[str]:
    """Sentences for the sums of `surprises`."""
    sentences: list[str] = []
    if not (np.count_nonzero(unseen) or np.count_nonzero(gaps)):
        return sentences
    for what, names, counts in (
        ("a level not seen in training", [each.name for each in encoder.categories], unseen),
        ("a blank where training had none", encoder.numeric, gaps),
    ):
        places = np.flatnonzero(counts)
        parts = [f"{counted(int(counts[place]), 'row')} of {names[place]!r}" for place in places[:6]]
        if parts:
            more = f" and {counted(len(places) - 6, 'more column')}" if len(places) > 6 else ""
            sentences.append(f"Gave the average effect to {what}: {', '.join(parts)}{more}.")
    return sentences


def _find(encoder: Encoder, schema: Schema) -> dict[str, str]:
    if not (encoder.named and schema.named):
        if len(schema.names) != len(encoder.names):
            raise InputError(
                f"X has {len(schema.names)} features, but the model is expecting {len(encoder.names)} "
                "features as input."
            )
        return dict(zip(encoder.names, schema.names, strict=True))
    present = set(schema.names)
    if absent := [name for name in encoder.used if name not in present]:
        raise InputError(
            f"The model needs {listing(absent)}, but the table has only {listing(schema.names, 12)}."
        )
    return {name: name for name in encoder.used}


def _numeric_place(table: Table, name: str, kind: str, date: bool) -> int:
    """A column of nothing but gaps may have come with any kind."""
    schema = table.schema
    if kind == "category" and not schema.levels[name]:
        return -1
    if name not in schema.levels:
        if date == (kind == "date") or not table.blocks.sum(_values, schema.numeric[name]):
            return schema.numeric[name]
        now = "dates" if kind == "date" else "numbers"
    else:
        now = f"text, such as {listing(schema.levels[name][:3])}"
    raise InputError(
        f"Column {name!r} held {'dates' if date else 'numbers'} in training, but now holds {now}."
    )


def _values(block: Block, place: int) -> int:
    return (
        int(np.count_nonzero(~np.isnan(block.numbers[:, place])))
        if isinstance(block.numbers, np.ndarray)
        else 1
    )


def _levels(schema: Schema, name: str, category: Category) -> _Levels:
    if name not in schema.levels:
        return _Levels(schema.numeric[name], None, category)
    codes = _codes(category, [*schema.levels[name], None])
    # The first entry added serves an identifier, whose values are not listed; the last, the missing code -1.
    return _Levels(schema.categorical[name], np.insert(codes, -1, len(category.levels)), None)


def _codes(category: Category, values: Sequence[Level | None]) -> Array:
    """Each value's code. A value that differs from just one level in case, spacing or type is that level."""
    exact, unseen = {level: code for code, level in enumerate(category.levels)}, len(category.levels)
    codes = np.array([exact.get(value, unseen) for value in values], np.int32)
    if strangers := [
        place for place in np.flatnonzero(codes == unseen).tolist() if values[place] is not None
    ]:
        keys = [_folded(level) for level in category.levels]
        repeats = Counter(keys)
        alike = {key: code for code, key in enumerate(keys) if repeats[key] == 1}
        codes[strangers] = [alike.get(_folded(values[place]), unseen) for place in strangers]
    return codes


def _folded(level: Level | None) -> str | None:
    if isinstance(level, float) and level.is_integer():
        level = int(level)
    return None if level is None else " ".join(unicodedata.normalize("NFC", str(level)).casefold().split())
