"""Lists, arrays, dicts, Series and frames to arrays of numbers, with their labels aligned by name."""

from collections.abc import Iterator, Mapping, ValuesView
from typing import Any

import numpy as np

from crossentropy.core.errors import InputError, listing
from crossentropy.core.jit import Array
from crossentropy.tables.columns import is_instance


def numbers(data: Any, name: str) -> Array:
    """The values as an array of a real type, with NaN for any that are missing."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    elif isinstance(data, Iterator | ValuesView):
        data = list(data)
    try:
        # A mapping to lists is a table, with a column for each key.
        array = np.asarray(list(data.values())).T if isinstance(data, Mapping) else np.asarray(data)
        if array.dtype.kind == "O" and not any(isinstance(each, str) for each in array.flat):
            array = array.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{name} must hold numbers, none of them missing, in rows of one length.") from None
    if array.dtype.kind not in "fiub":
        raise InputError(
            f"{name} must hold real numbers, not values such as {listing(array.ravel()[:2].tolist())}."
        )
    return array


def labels(data: Any, axis: Any = -1) -> list[Any] | None:
    """The labels along an axis, or None where there are none."""
    own = _index(data, axis)
    return own if own is None or isinstance(own, list) else own.tolist()


def is_labelled(data: Any) -> bool:
    """Whether the last axis has labels."""
    return _index(data, -1) is not None


def like(data: Any, values: Array) -> Any:
    """Values of the same shape as `data`, in the same kind of container."""
    if isinstance(data, Mapping):
        return dict(zip(data, values.T.tolist(), strict=True))
    if is_instance(data, "pandas", "Series"):
        return type(data)(values, index=data.index, name=data.name)
    if is_instance(data, "pandas", "DataFrame"):
        return type(data)(values, index=data.index, columns=data.columns)
    if is_instance(data, "polars", "DataFrame"):
        return type(data)(values, schema=data.columns, orient="row")
    if is_instance(data, "polars", "Series"):
        return type(data)(data.name, values)
    return values if values.ndim else float(values)


def aligned(p: Any, q: Any, axis: Any, fill: bool = True) -> tuple[Array, Array]:
    """Two arguments with the same outcomes in the same order along `axis`, and along any other labelled axis.

    With `fill`, an outcome that only one lists has probability 0 in the other. Without, it is an error.
    """
    left, right = numbers(p, "p"), numbers(q, "q")
    if left.ndim == right.ndim == 2:
        for other in (0, 1):
            if axis not in (other, other - 2):
                right = _reordered(right, _index(q, other), _index(p, other), other)
    if left.ndim == 0 or right.ndim == 0 or _same(_index(p, axis), _index(q, axis)):
        return left, right
    ours, theirs = labels(p, axis), labels(q, axis)
    ours = _positions(theirs, "q", "p") if ours is None else ours
    theirs = _positions(ours, "p", "q") if theirs is None else theirs
    union = _places(ours + theirs)
    if not fill and not len(ours) == len(theirs) == len(union):
        raise InputError(f"Only one of p and q has {listing(set(ours) ^ set(theirs))}.")
    return _spread(left, ours, union, axis, "p"), _spread(right, theirs, union, axis, "q")


def by_rows(vector: Any, matrix: Any, name: str) -> Array:
    """A value for each row of a matrix. Labelled values go to their rows by name, and other rows get 0."""
    values, own, rows = numbers(vector, name), labels(vector), labels(matrix, 0)
    if own is None or values.ndim != 1:
        return values
    places = _places(rows or _positions(own, name, "the matrix"))
    if unknown := [label for label in own if label not in places]:
        raise InputError(f"{name} has {listing(unknown)}, but the matrix's rows are {listing(places)}.")
    return _spread(values, own, places, -1, name)


def _index(data: Any, axis: Any) -> Any:
    """An axis's labels as a list or, since a long one is slow to list, as the pandas index that they are."""
    if isinstance(data, np.ndarray | list | tuple):
        return None
    if is_instance(data, "pandas", "Series"):
        return data.index
    if is_instance(data, "pandas", "DataFrame"):
        return data.axes[axis] if axis in (0, 1, -1, -2) else None
    if isinstance(data, Mapping):
        return None if axis not in (1, -1) and np.ndim(next(iter(data.values()), 0)) else list(data)
    names = getattr(data, "column_names" if hasattr(data, "column_names") else "columns", None)
    return list(names) if names is not None and axis in (1, -1) else None


def _same(ours: Any, theirs: Any) -> bool:
    if hasattr(ours, "equals") and hasattr(theirs, "equals"):
        return ours.equals(theirs)
    return ours is theirs if ours is None or theirs is None else list(ours) == list(theirs)


def _reordered(values: Array, own: Any, wanted: Any, axis: int) -> Array:
    if own is None or wanted is None or 1 in (len(own), len(wanted)) or _same(own, wanted):
        return values
    places = _places(own)
    if len(places) < len(own) or set(own) != set(wanted):
        raise InputError(f"p and q differ in their labels along axis {axis}. Pass arrays to go by position.")
    return values.take([places[label] for label in wanted], axis)


def _places(labels: Any) -> dict[Any, int]:
    return {label: place for place, label in enumerate(dict.fromkeys(labels))}


def _positions(known: Any, name: str, other: str) -> list[Any]:
    """The labels of an argument that has none, beside one whose labels are 0 to k - 1."""
    if set(known) != set(range(len(known))):
        raise InputError(
            f"{name} has labels ({listing(known, 3)}), but {other} has none, and labels are matched by name. "
            "Give both labels, or pass both as arrays to go by position."
        )
    return list(range(len(known)))


def _spread(values: Array, own: list[Any], union: dict[Any, int], axis: Any, name: str) -> Array:
    axis = axis if values.ndim > 1 and isinstance(axis, int) else -1
    values = np.moveaxis(values, axis, -1)
    if len(set(own)) < len(own):
        raise InputError(f"{name} uses a label more than once, so it cannot be matched by name.")
    if values.shape[-1] != len(own):
        raise InputError(f"p and q must have as many outcomes, but have {values.shape[-1]} and {len(own)}.")
    spread = np.zeros((*values.shape[:-1], len(union)))
    spread[..., [union[label] for label in own]] = values
    return np.moveaxis(spread, -1, axis)
