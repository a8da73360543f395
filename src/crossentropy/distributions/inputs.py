"""Lists, arrays, dicts, Series and frames to arrays of numbers, with their labels aligned by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crossentropy.core.errors import InputError, listing
from crossentropy.core.jit import Array
from crossentropy.tables.columns import is_instance


def numbers(data: Any, name: str) -> Array:
    """The values as an array of a real type, with NaN for any that are missing."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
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
    if isinstance(data, np.ndarray | list | tuple):
        return None
    if isinstance(data, Mapping):
        return None if axis in (0, -2) and np.ndim(next(iter(data.values()), 0)) else list(data)
    if is_instance(data, "pandas", "Series"):
        return data.index.tolist()
    if is_instance(data, "pandas", "DataFrame") and axis in (0, -2):
        return data.index.tolist()
    return list(data.columns) if _is_frame(data) and axis in (1, -1) else None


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
    """Two arguments with the same outcomes in the same order along `axis`.

    With `fill`, an outcome that only one lists has probability 0 in the other. Without, it is an error.
    """
    if is_instance(p, "pandas", "DataFrame") and is_instance(q, "pandas", "DataFrame"):
        for other in (0, 1):
            q = q if axis in (other, other - 2) else _reordered(q, p, other)
    left, right = numbers(p, "p"), numbers(q, "q")
    ours, theirs = labels(p, axis), labels(q, axis)
    if ours == theirs or left.ndim == 0 or right.ndim == 0:
        return left, right
    ours = _positions(theirs, "q", "p") if ours is None else ours
    theirs = _positions(ours, "p", "q") if theirs is None else theirs
    union = {label: place for place, label in enumerate(dict.fromkeys(ours + theirs))}
    if not fill and not len(ours) == len(theirs) == len(union):
        raise InputError(f"Only one of p and q has {listing(set(ours) ^ set(theirs))}.")
    return _spread(left, ours, union, axis, "p"), _spread(right, theirs, union, axis, "q")


def _is_frame(data: Any) -> bool:
    return is_instance(data, "pandas", "DataFrame") or is_instance(data, "polars", "DataFrame")


def _reordered(frame: Any, model: Any, axis: int) -> Any:
    own, wanted = frame.axes[axis], model.axes[axis]
    if own.equals(wanted) or 1 in (len(own), len(wanted)):
        return frame
    if not own.is_unique or set(own) != set(wanted):
        raise InputError(f"p and q differ in their labels along axis {axis}. Pass arrays to go by position.")
    return frame.reindex(wanted, axis=axis)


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
