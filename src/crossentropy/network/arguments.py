"""The checks at `Network`'s public edge."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from crossentropy.core.arguments import choice, whole
from crossentropy.core.errors import InputError, counted
from crossentropy.core.jit import Array, readonly
from crossentropy.core.probabilities import renormalised
from crossentropy.network.layers import IDENTITY, SOFTMAX, Layers
from crossentropy.network.passes import Problem

LOSSES = ("cross_entropy", "squared_error")
MOST_PARAMETERS = 200_000_000


def layer_sizes(name: str, sizes: Any, least: int) -> tuple[int, ...]:
    """The numbers of units of at least `least` layers."""
    if not np.iterable(sizes) or len(sizes := tuple(sizes)) < least:
        raise InputError(f"{name} must list the units of {counted(least, 'layer')} or more, not {sizes!r}.")
    return tuple(whole(f"Each of {name}", size, most=MOST_PARAMETERS) for size in sizes)


def assign(name: str, views: list[Array], values: Sequence[ArrayLike]) -> None:
    """Copy one given array into each view, or none of them if any does not fit."""
    if not hasattr(values, "__len__") or len(values) != len(views):
        raise InputError(f"{name} must be a list of {counted(len(views), 'array')}, one a layer.")
    arrays = [_numbers(f"{name}[{layer}]", each, views[0].dtype).copy() for layer, each in enumerate(values)]
    for layer, (view, array) in enumerate(zip(views, arrays, strict=True)):
        largest_finite(f"{name}[{layer}]", array)
        if (1,) * (view.ndim - array.ndim) + array.shape != view.shape:
            meaning = "(outputs, inputs)" if view.ndim == 2 else "(outputs,)"
            raise InputError(f"{name}[{layer}] must have shape {view.shape}, {meaning}, not {array.shape}.")
    for view, array in zip(views, arrays, strict=True):
        view[...] = array


def read_inputs(layers: Layers, inputs: ArrayLike, dtype: DTypeLike) -> Array:
    """X as a matrix, not yet known to be finite. A flat list is one row, or with one input, a column."""
    return _as_matrix("X", _numbers("X", inputs, dtype), int(layers.sizes[0]), "input")


def read_problem(
    layers: Layers, inputs: ArrayLike, targets: ArrayLike, loss: str | None, dtype: DTypeLike
) -> Problem:
    """Rows and targets that suit the network and the loss. No `loss` means the output's own."""
    linear = layers.output == IDENTITY
    squared = linear if loss is None else choice("loss", loss, LOSSES) == "squared_error"
    if linear and not squared:
        raise InputError(
            "Cross-entropy needs probabilities, and an identity output gives any number. Use "
            "loss='squared_error', or output='sigmoid' or 'softmax'."
        )
    matrix = read_inputs(layers, inputs, dtype)
    if not len(matrix):
        raise InputError("X has no rows.")
    truth = _read_targets(layers, _numbers("Y", targets, np.float64), len(matrix))
    largest = max(largest_finite("X", matrix), largest_finite("Y", truth), 1.0)
    if not squared and (truth.min() < 0 or truth.max() > 1):
        value = truth.min() if truth.min() < 0 else truth.max()
        raise InputError(f"Cross-entropy needs targets from 0 to 1, but Y holds {value:g}.")
    if not squared and layers.output == SOFTMAX:
        truth = readonly(renormalised(truth, "Y"))
    return Problem(matrix, truth, squared, largest * largest)


def _read_targets(layers: Layers, targets: Array, rows: int) -> Array:
    outputs = int(layers.sizes[-1])
    if layers.output == SOFTMAX and targets.shape in ((rows,), (rows, 1)):
        labels = targets.reshape(rows, 1)
        targets = readonly(labels == np.arange(outputs))
        if len(strays := labels[~targets.any(axis=1), 0]):
            raise InputError(f"Y must hold class numbers from 0 to {outputs - 1}, not {strays[0]:g}.")
    targets = _as_matrix("Y", targets, outputs, "output")
    if len(targets) != rows:
        raise InputError(f"X has {counted(rows, 'row')}, but Y has {len(targets):,}.")
    return targets


def _numbers(name: str, values: Any, dtype: DTypeLike) -> Array:
    try:
        array = np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        with np.errstate(over="ignore"):
            return readonly(array, dtype)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of real numbers ({error}).") from None


def _as_matrix(name: str, array: Array, columns: int, noun: str) -> Array:
    matrix = array if array.ndim > 1 else array[:, None] if columns == 1 else array[None]
    if matrix.shape[1:] != (columns,):
        raise InputError(
            f"The network has {counted(columns, noun)}, so {name} must have shape (rows, {columns}), not "
            f"{array.shape}."
        )
    return matrix


def largest_finite(name: str, array: Array) -> float:
    """The largest size in an array. A NaN or an infinity is an error."""
    largest = float(max(array.max(initial=0), -array.min(initial=0)))
    if not largest < np.inf:
        place = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(
            f"{name} holds {array[place]} at {place}: a network needs finite {array.dtype} numbers."
        )
    return largest
