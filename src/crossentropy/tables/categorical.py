"""The argument `categorical=`, which makes categories of numeric columns."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from crossentropy.core.errors import InputError, listing
from crossentropy.tables.frames import default_names
from crossentropy.tables.lazy import column_names
from crossentropy.tables.table import Schema

Categorical = Iterable[str | int] | str | None


def categorical_names(features: Any, columns: Categorical) -> frozenset[str]:
    """Names for columns given by name or by position."""
    if columns is None:
        return frozenset()
    listed = list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    if any(isinstance(each, bool) or not isinstance(each, str | Integral) for each in listed):
        raise InputError(f"categorical= takes the names or positions of columns, not {listing(listed)}.")
    places = [int(column) for column in listed if not isinstance(column, str)]
    names = column_names(features)
    if names is None or list(names) == [*range(len(names))]:
        names = default_names(max(places, default=0) + 1)
    if any(not 0 <= place < len(names) for place in places):
        raise InputError(
            f"categorical= takes names, or positions counted from 0 within X, not {listing(places)}."
        )
    return frozenset(column if isinstance(column, str) else str(names[column]) for column in listed)


def check_categorical(names: Iterable[str], schema: Schema) -> None:
    """Refuse names that the table turned out not to have."""
    if unknown := sorted(name for name in names if name not in schema.levels):
        raise InputError(f"categorical= names {listing(unknown)}, but X has {listing(schema.names)}.")
