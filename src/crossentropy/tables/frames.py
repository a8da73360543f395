"""Arrays, lists and frames in memory, to one block; and results back to the caller's kind of frame."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.errors import InputError, listing
from crossentropy.core.jit import Array
from crossentropy.tables.columns import Column, as_category, is_instance, numeric_kind, to_column
from crossentropy.tables.table import Block, Schema


class Whole(NamedTuple):
    """A table in memory, before it is cut into blocks."""

    schema: Schema
    block: Block
    vector: bool = False


def is_sparse(data: object) -> bool:
    """Whether this is a SciPy sparse matrix, found without importing SciPy."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def to_whole(data: Any, argument: str, categorical: Collection[str] = ()) -> Whole:
    """Convert any table or vector in memory. The columns in `categorical` become categories."""
    if is_sparse(data):
        return _from_sparse(data, categorical)
    if is_instance(data, "pandas", "DataFrame"):
        return _from_pandas(data, categorical)
    if is_instance(data, "pandas", "Series") or is_instance(data, "polars", "Series"):
        named = data.name not in (None, "")
        whole = _assemble({str(data.name) if named else "x0": data}, len(data), categorical, named, data)
        return whole._replace(vector=True)
    if is_instance(data, "polars", "DataFrame"):
        return _from_polars(data, categorical)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        import polars as pl

        frame = pl.DataFrame(data) if hasattr(data, "schema") else pl.Series(data)
        return to_whole(frame, argument, categorical)
    if isinstance(data, Mapping):
        return _from_mapping(data, argument, categorical)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for record in data for name in record)
        return _from_mapping({name: [row.get(name) for row in data] for name in names}, argument, categorical)
    return _from_array(_as_array(data, argument), categorical)


def to_frame(columns: Mapping[str, Any], origin: str) -> Any:
    """A result as a pandas or a Polars frame."""
    import narwhals as nw

    return nw.from_dict(dict(columns), backend="pandas" if origin == "pandas" else "polars").to_native()


@lru_cache(maxsize=8)
def default_names(count: int) -> tuple[str, ...]:
    """The names of columns that came without any."""
    return tuple(f"x{place}" for place in range(count))


def _as_array(data: Any, argument: str) -> Array:
    if isinstance(data, np.ma.MaskedArray):
        gap: Any = np.nan if numeric_kind(data.dtype) else None
        data = np.where(np.ma.getmaskarray(data), gap, data.data)
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(f"The rows of {argument} differ in length.") from None
    if array.dtype.kind in "US" and isinstance(data, list | tuple):
        array = np.array(data, dtype=object)  # Otherwise numbers that stand beside text turn into text.
    if array.ndim not in (1, 2):
        found = f"{array.ndim} dimensions" if array.ndim else f"a single {type(data).__name__}"
        raise InputError(f"{argument} must be a column of values or a table of rows, not {found}.")
    return array


def _from_array(array: Array, categorical: Collection[str]) -> Whole:
    if array.dtype.names:
        return _assemble({name: array[name] for name in array.dtype.names}, len(array), categorical, True)
    matrix = array[:, None] if array.ndim == 1 else array
    names = default_names(matrix.shape[1])
    if (kind := numeric_kind(matrix.dtype)) and not categorical:
        schema = Schema(names, (kind,) * len(names), named=False)
        return Whole(schema, Block(matrix, np.empty((len(matrix), 0), np.int32)), array.ndim == 1)
    whole = _assemble(dict(zip(names, matrix.T, strict=True)), len(matrix), categorical, False)
    return whole._replace(vector=array.ndim == 1)


def _from_sparse(matrix: Any, categorical: Collection[str]) -> Whole:
    from scipy.sparse import csr_array

    if categorical or matrix.ndim != 2 or not numeric_kind(matrix.dtype):
        raise InputError("A sparse matrix must have two dimensions, real numbers and no categorical columns.")
    numbers = csr_array(matrix, dtype=np.float64)
    if not numbers.has_canonical_format:
        numbers = numbers.copy()
        numbers.sum_duplicates()
    rows, width = numbers.shape
    schema = Schema(default_names(width), ("number",) * width, named=False)
    return Whole(schema, Block(numbers, np.empty((rows, 0), np.int32)))


def _from_pandas(frame: Any, categorical: Collection[str]) -> Whole:
    names = [str(name) for name in frame.columns.tolist()]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"Columns must have different names, but {listing(repeated)} is used more than once."
        )
    named = not is_instance(frame.columns, "pandas", "RangeIndex") or names != [*map(str, range(len(names)))]
    labels: Sequence[str] = tuple(names) if named else default_names(len(names))
    dtypes = set(frame.dtypes.tolist())
    if len(dtypes) == 1 and (kind := numeric_kind(*dtypes)) and not categorical:
        schema = Schema(labels, (kind,) * len(labels), named=named, origin="pandas")
        return Whole(schema, Block(frame.to_numpy(), np.empty((len(frame), 0), np.int32)))
    columns = {label: series for label, (_, series) in zip(labels, frame.items(), strict=True)}
    return _assemble(columns, len(frame), categorical, named, frame)


def _from_polars(frame: Any, categorical: Collection[str]) -> Whole:
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and dtypes.pop().is_float() and frame.width > 1 and not categorical:
        schema = Schema(tuple(frame.columns), ("number",) * frame.width)
        return Whole(schema, Block(frame.to_numpy(), np.empty((frame.height, 0), np.int32)))
    return _assemble(frame.to_dict(), frame.height, categorical, True, frame)


def _from_mapping(data: Mapping[Any, Any], argument: str, categorical: Collection[str]) -> Whole:
    columns = {
        str(name): values if hasattr(values, "to_frame") else _as_array(values, f"Column {name!r}")
        for name, values in data.items()
    }
    shapes = {values.shape for values in columns.values()}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
        raise InputError(f"{argument} must hold one or more columns, all of the same length.")
    return _assemble(columns, shape[0], categorical, True)


def _assemble(
    raw: dict[str, Any], rows: int, categorical: Collection[str], named: bool, source: object = None
) -> Whole:
    columns: dict[str, Column] = {}
    for name, values in raw.items():
        column = to_column(values, f"column {name!r}")
        columns[name] = as_category(column) if name in categorical else column
    levels = {name: column.levels for name, column in columns.items() if column.levels is not None}
    numbers = [column.values for column in columns.values() if column.levels is None]
    codes = [columns[name].values for name in levels]
    kinds = tuple(column.kind for column in columns.values())
    from_pandas = is_instance(source, "pandas", "DataFrame") or is_instance(source, "pandas", "Series")
    schema = Schema(tuple(columns), kinds, levels, named, "pandas" if from_pandas else "polars")
    return Whole(
        schema, Block(_side_by_side(numbers, rows, np.float64), _side_by_side(codes, rows, np.int32))
    )


def _side_by_side(columns: list[Array], rows: int, empty_type: type) -> Array:
    if not columns:
        return np.empty((rows, 0), empty_type)
    return columns[0][:, None] if len(columns) == 1 else np.array(columns).T
