"""Measures of single probabilities, applied to each element. Results keep their argument's labels."""

from typing import Any

import numpy as np

from crossentropy.core.elementary import log, log1p
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.losses import times
from crossentropy.core.probabilities import check_probabilities
from crossentropy.core.units import nats_per_unit
from crossentropy.distributions.inputs import aligned, is_labelled, like, numbers


def self_information(p: Any, *, base: float | None = None) -> Any:
    """-log p, the surprise of an outcome: in nats unless `base` says otherwise, and infinite at p = 0.

    >>> self_information([1, 0.125, 0], base=2)
    array([ 0.,  3., inf])
    """
    unit, values = nats_per_unit(base), numbers(p, "p")
    check_probabilities(values, "p")
    with np.errstate(divide="ignore"):
        nats = np.log(values, out=np.empty(values.shape), dtype=np.float64)
    return like(p, np.divide(np.abs(nats, out=nats), unit, out=nats))


def binary_entropy(p: Any, *, base: float | None = None) -> Any:
    """-p log p - (1 - p) log(1 - p), in nats unless `base` says otherwise. It is 0 at p = 0 and at p = 1.

    >>> binary_entropy(0.5, base=2)
    1.0
    """
    values = numbers(p, "p")
    return like(p, _binary(values, values, base))


def binary_cross_entropy(p: Any, q: Any, *, base: float | None = None) -> Any:
    """-p log q - (1 - p) log(1 - q): the expected loss of giving probability q to an event that has p.

    In nats unless `base` says otherwise. It is infinite if q rules out what p allows; 0 log 0 is 0.

    >>> round(binary_cross_entropy(0.65, 0.8), 6)
    0.708347
    """
    named = [each for each in (p, q) if is_labelled(each)]
    both = aligned(p, q, -1, fill=False) if len(named) == 2 else (numbers(p, "p"), numbers(q, "q"))
    values = _binary(*both, base)
    return like(named[0] if named and numbers(named[0], "p").shape == values.shape else None, values)


@kernel(inline=True)
def bernoulli_loss(truth: float, forecast: float) -> float:
    """-y ln p - (1 - y) ln(1 - p), in nats."""
    return 0.0 - times(truth, log(forecast)) - times(1.0 - truth, log1p(-forecast))


def _binary(p: Array, q: Array, base: float | None) -> Array:
    unit = nats_per_unit(base)
    check_probabilities(p, "p")
    check_probabilities(q, "q")
    try:
        p, q = (p, q) if p.shape == q.shape else np.broadcast_arrays(p, q)
    except ValueError:
        raise InputError(f"The shapes of p and q, {p.shape} and {q.shape}, do not broadcast.") from None
    results = np.empty(p.size)
    _losses(readonly(p).reshape(-1), readonly(q).reshape(-1), unit, results)
    return results.reshape(p.shape)


@kernel
def _losses(p: Array, q: Array, unit: float, results: Array) -> None:
    for i in range(len(results)):
        results[i] = bernoulli_loss(p[i], q[i]) / unit
