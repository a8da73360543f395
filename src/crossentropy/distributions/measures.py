"""Measures that sum over the outcomes of one or two distributions.

All take lists, arrays, dicts, Series and frames. Outcomes lie along `axis` (None for all axes) and other axes
broadcast; a vector always lies along `axis`. Labelled arguments are matched by name, and an outcome that one
of them lacks has probability 0 there. A sum within 2% of 1 is renormalised, and any other is an error.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.probabilities import TOLERANCE, distribution_error
from crossentropy.core.units import nats_per_unit
from crossentropy.distributions.inputs import aligned, like, numbers
from crossentropy.distributions.sums import CROSS_ENTROPY, DIVERGENCE, ENTROPY, JENSEN_SHANNON, row_measures

Axis = int | tuple[int, ...] | None

_MOST_COPIED = 2**22


def entropy(p: Any, *, base: float | None = None, axis: Axis = -1) -> Any:
    """H(p) = -sum p log p, in nats unless `base` says otherwise. 0 log 0 is 0.

    >>> entropy([1 / 2, 1 / 4, 1 / 8, 1 / 8], base=2)
    1.75
    """
    values = numbers(p, "p")
    return _measure(ENTROPY, values, values, base, axis)


def cross_entropy(p: Any, q: Any, *, base: float | None = None, axis: Axis = -1) -> Any:
    """H(p, q) = -sum p log q: the expected loss of forecasting q when p is true.

    In nats unless `base` says otherwise. It is infinite if q is 0 where p is not; 0 log 0 is 0.

    >>> cross_entropy({"sun": 1.0}, {"rain": 0.75, "sun": 0.25}, base=2)
    2.0
    """
    return _measure(CROSS_ENTROPY, *aligned(p, q, axis), base, axis)


def kl_divergence(p: Any, q: Any, *, base: float | None = None, axis: Axis = -1) -> Any:
    """D(p || q) = sum p log(p / q), which is H(p, q) - H(p) and never negative.

    In nats unless `base` says otherwise. It is infinite if q is 0 where p is not; 0 log 0 is 0.

    >>> kl_divergence({"a": 0.9, "b": 0.1}, {"b": 0.1, "a": 0.9})
    0.0
    """
    return _measure(DIVERGENCE, *aligned(p, q, axis), base, axis)


def js_divergence(p: Any, q: Any, *, base: float | None = None, axis: Axis = -1) -> Any:
    """(D(p || m) + D(q || m)) / 2 with m = (p + q) / 2: symmetric, and finite whatever is 0.

    In nats unless `base` says otherwise, and at most 1 bit. Its square root is the Jensen-Shannon distance.

    >>> js_divergence([1, 0], [0, 1], base=2)
    1.0
    """
    return _measure(JENSEN_SHANNON, *aligned(p, q, axis), base, axis)


def perplexity(p: Any, *, base: float | None = None, axis: Axis = -1) -> Any:
    """base^H(p): the number of equally likely outcomes that are as uncertain as p.

    It has no unit, and is the same for every `base`. Outcomes of probability 0 do not count.

    >>> perplexity([0.5, 0.5, 0])
    2.0
    """
    nats_per_unit(base)
    nats = entropy(p, axis=axis)
    return math.exp(nats) if isinstance(nats, float) else np.exp(nats)


def normalize(counts: Any, *, axis: Axis = -1) -> Any:
    """counts / sum counts, in the kind of container that came in. Counts must be finite, and not all 0.

    >>> normalize({"heads": 3, "tails": 1})
    {'heads': 0.75, 'tails': 0.25}
    """
    values = numbers(counts, "counts").astype(np.float64, copy=False)
    axes = _axes(axis, values.ndim)
    if not (values.min(initial=0.0) >= 0 and (largest := values.max(initial=0.0)) < np.inf):
        found = values[~((values >= 0) & (values < np.inf))][0]
        raise InputError(f"Counts must be finite, 0 or more, but one is {found}.")
    values = values * 2.0**-64 if largest > 1e280 else values  # Keeps the sum finite.
    totals = values.sum(axis=axes, keepdims=True)
    if not totals.all():
        raise InputError("Counts that are all 0 give no distribution.")
    return like(counts, values / totals)


def _measure(measure: int, p: Array, q: Array, base: float | None, axis: Axis) -> Any:
    unit = nats_per_unit(base)
    if not (p.ndim == q.ndim and axis == -1 and p.ndim):
        dimensions = max(p.ndim, q.ndim)
        p, q = (_outcomes_last(values, axis, dimensions) for values in (p, q))
    if p.shape[-1] != q.shape[-1]:
        raise InputError(f"p and q must have as many outcomes, but have {p.shape[-1]} and {q.shape[-1]}.")
    nats = _broadcast(measure, p, q) if p.shape[-1] else None
    if nats is None:
        raise _fault(p, "p") or _fault(q, "q") or InputError("Probabilities must sum to 1.")
    return float(nats) / unit if nats.ndim == 0 else np.divide(nats, unit, out=nats)


def _axes(axis: Axis, dimensions: int) -> tuple[int, ...]:
    if dimensions == 0:
        raise InputError(
            "A distribution needs a probability for each outcome, not a single number. "
            "binary_entropy and binary_cross_entropy take one."
        )
    try:
        return normalize_axis_tuple(tuple(range(dimensions)) if axis is None else axis, dimensions)
    except (ValueError, TypeError):
        raise InputError(f"axis={axis!r} does not fit an array of {dimensions} dimensions.") from None


def _outcomes_last(values: Array, axis: Axis, dimensions: int) -> Array:
    axes = _axes(axis, dimensions if values.ndim else 0)
    if values.ndim == 1:
        return values
    values = values.reshape((1,) * (dimensions - values.ndim) + values.shape)
    others = [each for each in range(dimensions) if each not in axes]
    shape = [*(values.shape[each] for each in others), math.prod(values.shape[each] for each in axes)]
    return values.transpose(*others, *axes).reshape(shape)


def _broadcast(measure: int, p: Array, q: Array) -> Array | None:
    if p.shape != q.shape:
        try:
            p, q = np.broadcast_arrays(p, q)
        except ValueError:
            raise InputError(f"The shapes of p and q, {p.shape} and {q.shape}, do not broadcast.") from None
    if p.ndim > 2 and p.size > _MOST_COPIED and not (p.flags.c_contiguous and q.flags.c_contiguous):
        # As one matrix, a table of all pairs would take the memory of every pair.
        cuts = [0] if len(p) == 1 else [slice(len(p) // 2), slice(len(p) // 2, None)]
        parts = [_broadcast(measure, p[cut], q[cut]) for cut in cuts]
        found = [part for part in parts if part is not None]
        return np.concatenate(found).reshape(p.shape[:-1]) if len(found) == len(parts) else None
    width = p.shape[-1]
    nats = row_measures(measure, p.reshape(-1, width), q.reshape(-1, width))
    return None if nats is None else nats.reshape(p.shape[:-1])


def _fault(values: Array, name: str) -> InputError | None:
    with np.errstate(invalid="ignore", over="ignore"):
        fits = (np.abs(values.sum(axis=-1, dtype=np.float64) - 1) <= TOLERANCE) & (values >= 0).all(axis=-1)
    if fits.all():
        return None
    place = tuple(map(int, np.unravel_index(np.argmin(fits), fits.shape)))
    where = f"distribution {place[0] if len(place) == 1 else place} of " if place else ""
    return distribution_error(values[place], where + name)
