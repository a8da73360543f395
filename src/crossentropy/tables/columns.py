"""One column of values in memory, to numbers or category codes."""

import datetime
import sys
from collections.abc import Sequence
from numbers import Complex, Real
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.tables.table import MISSING, Kind, Level

_NUMERIC: dict[str, Kind] = {"f": "number", "i": "integer", "u": "integer", "b": "boolean"}
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class Column(NamedTuple):
    """Numbers with NaN where missing or, where there are levels, codes with MISSING."""

    kind: Kind
    values: Array
    levels: Sequence[Level] | None = None


def is_instance(value: object, library: str, name: str) -> bool:
    """isinstance for a class of a library that need not be installed, and is slow to import."""
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def numeric_kind(dtype: Any) -> Kind | None:
    """The kind of column that a NumPy type holds as it stands."""
    return _NUMERIC.get(dtype.kind) if isinstance(dtype, np.dtype) else None


def to_column(values: Any, name: str) -> Column:
    """Convert a Polars or pandas series or a one-dimensional array. Text is never parsed."""
    if is_instance(values, "polars", "Series"):
        return _from_polars(values, name)
    if is_instance(values, "pandas", "Series"):
        return _from_pandas(values, name)
    if kind := numeric_kind(values.dtype):
        return Column(kind, values)
    if values.dtype.kind == "M":
        return Column("date", (values.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s"))
    if values.dtype.kind == "m":
        return Column("number", values / np.timedelta64(1, "s"))
    return _from_objects(values.tolist(), name)


def as_category(column: Column) -> Column:
    """The same column with each different value as a level."""
    if column.levels is not None:
        return column
    distinct, codes = np.unique(column.values, return_inverse=True)
    if column.kind == "date":
        moments = (np.rint(distinct * 1e6)).astype("m8[us]") + np.datetime64(0, "us")
        return _categories(
            codes, [None if day == "NaT" else day for day in np.datetime_as_string(moments, "auto").tolist()]
        )
    return _categories(codes, [plain_number(value, column.kind) for value in distinct.tolist()])


def plain_number(value: float, kind: Kind) -> Level:
    """A stored number as the value that it stands for: gaps turn booleans and integers into floats."""
    if value != value or kind not in ("boolean", "integer"):
        return value
    return bool(value) if kind == "boolean" else int(value)


def _from_polars(series: Any, name: str) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype == pl.Boolean:
        return Column("boolean", (series.cast(pl.Float64) if series.has_nulls() else series).to_numpy())
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        return Column("integer", (series.cast(pl.Float64) if series.has_nulls() else series).to_numpy())
    if dtype.is_numeric() or dtype == pl.Null:
        return Column("number", (series if dtype == pl.Float32 else series.cast(pl.Float64)).to_numpy())
    if dtype == pl.Time:
        return Column("number", series.to_physical().to_numpy() / 1e9)
    if dtype.is_temporal():
        return to_column(series.to_numpy(), name)
    if dtype not in (pl.String, pl.Categorical, pl.Enum):
        return _from_objects(series.to_list(), name)
    levels = series.unique().drop_nulls().cast(pl.String).sort()
    codes = series.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(MISSING)
    return Column("category", codes.to_numpy(), levels.to_list())


def _from_pandas(series: Any, name: str) -> Column:
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return to_column(series.to_numpy(), name)
    if dtype.kind in _NUMERIC:
        gaps = {"dtype": np.float64, "na_value": np.nan} if series.hasnans else {"dtype": dtype.type}
        return Column(_NUMERIC[dtype.kind], series.to_numpy(**gaps))
    if isinstance(dtype, pd.DatetimeTZDtype):
        return to_column(series.dt.tz_convert(None), name)
    if isinstance(dtype, pd.PeriodDtype):
        return to_column(series.dt.start_time, name)
    if isinstance(dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(dtype):
        codes, distinct = series.factorize()
        return _categories(codes, distinct.tolist())
    return _from_objects(series.tolist(), name)


def _from_objects(values: list[Any], name: str) -> Column:
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    except TypeError as error:
        raise CellTypeError(
            f"A cell of {name} holds a collection ({error}): "
            "each argument must be a string, a number or a date."
        ) from None
    codes = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
    distinct = [value.item() if isinstance(value, np.generic) else value for value in places]
    present = [value for value in distinct if not _is_missing(value)]
    if any(isinstance(value, Complex) and not isinstance(value, Real) for value in present):
        raise InputError(f"Complex data not supported, but {name} has some.")
    kind = _common_kind(present)
    if kind == "category":
        return _categories(codes, distinct)
    if kind in ("boolean", "integer") and len(present) == len(distinct) and max(map(abs, present)) < 2**63:
        return Column(kind, np.array(distinct)[codes])
    return Column(kind, np.array([_as_float(value) for value in distinct], np.float64)[codes])


class CellTypeError(InputError, TypeError):
    """A cell holds something that is neither text nor a number. scikit-learn expects a TypeError."""


def _common_kind(values: list[Any]) -> Kind:
    types = set(map(type, values))
    if not types:
        return "number"
    if types <= {bool, int}:
        return "boolean" if types == {bool} else "integer"
    if all(issubclass(each, datetime.date) for each in types):
        return "date"
    numeric = all(hasattr(each, "__float__") or issubclass(each, datetime.timedelta) for each in types)
    return "number" if numeric else "category"


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value


def _as_float(value: Any) -> float:
    if _is_missing(value):
        return np.nan
    if isinstance(value, datetime.date):
        moment = value if isinstance(value, datetime.datetime) else datetime.datetime(*value.timetuple()[:3])
        value = moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - _EPOCH
    return value.total_seconds() if isinstance(value, datetime.timedelta) else float(value)


def _text(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _categories(codes: Array, distinct: list[Any]) -> Column:
    """Renumber codes by sorted level. Levels of mixed or unusual types are compared as text."""
    present = {place: value for place, value in enumerate(distinct) if not _is_missing(value)}
    types = set(map(type, present.values()))
    if not (types <= {str} or types <= {int, float} or types <= {bool}):
        present = {place: _text(value) for place, value in present.items()}
    levels = sorted(set(present.values()))
    ranks = {level: rank for rank, level in enumerate(levels)}
    renumber = np.full(len(distinct) + 1, MISSING, np.int32)  # The spare last entry serves a code of -1.
    renumber[list(present)] = [ranks[value] for value in present.values()]
    return Column("category", renumber[codes], levels)
