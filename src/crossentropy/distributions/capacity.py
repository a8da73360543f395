"""The capacity of a discrete memoryless channel, by a primal-dual interior-point method.

For any input p with output q, let D be each row's divergence from q. The mean of D under p is the mutual
information, a lower bound on the capacity, and the largest D is an upper bound. They meet at the best input,
where D + z = capacity for slacks z >= 0 with p z = 0. Newton's method follows p z down to 0.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.errors import InputError, remark
from crossentropy.core.jit import Array
from crossentropy.core.probabilities import TOLERANCE, renormalised
from crossentropy.core.progress import report
from crossentropy.core.threads import serial_blas
from crossentropy.core.units import nats_per_unit, unit_name
from crossentropy.distributions.inputs import labels, numbers
from crossentropy.distributions.measures import kl_divergence

MOST_SHORTER_SIDE = 5000

_PROMISED_GAP = 5e-10  # In nats, so that it is below 1e-9 in bits too.
_MOST_STEPS = 100
_FEW_ROWS = 384
_TO_BOUNDARY = 0.995
_SMALLEST = 5e-324


@dataclass(frozen=True, eq=False)
class Capacity:
    """The mutual information that `input` achieves, a bound that no input passes, and the `output` it gives.

    `input_labels` and `output_labels` are those of the matrix, where it had any.
    """

    capacity: float
    upper_bound: float
    unit: str
    input: Array
    output: Array = field(repr=False)
    input_labels: list[Any] | None = field(repr=False)
    output_labels: list[Any] | None = field(repr=False)


class _Point(NamedTuple):
    input: Array
    output: Array
    divergences: Array
    lower: float
    gap: float

    @property
    def settled(self) -> bool:
        """The gap is judged against the capacity, so a nearly useless channel gets its best input too."""
        return self.gap <= min(1e-11 * self.lower + 1e-14 * math.sqrt(self.lower), 1e-11) + 1e-30


def channel_capacity(matrix: Any, *, base: float | None = None) -> Capacity:
    """The largest I(X; Y) over all inputs X, where row x of `matrix` is the distribution of Y given x.

    In nats a use of the channel unless `base` says otherwise. The true capacity lies between `capacity` and
    `upper_bound`, which are within 1e-9 of each other. Entries of 0, repeated rows and unused outputs are
    fine.

    >>> result = channel_capacity([[1, 0], [0.5, 0.5]], base=2)
    >>> round(result.capacity, 10), result.input.round(9)
    (0.3219280949, array([0.6, 0.4]))
    """
    unit, channel = nats_per_unit(base), _checked(numbers(matrix, "The channel"))
    with serial_blas():
        best = _search(channel)
    if best.gap > _PROMISED_GAP:
        remark(f"The bounds on the capacity came no closer than {best.gap / unit:.2g} {unit_name(base)}.")
    bounds = best.lower / unit, (best.lower + best.gap) / unit
    named = labels(matrix, 0), labels(matrix, 1)
    return Capacity(*bounds, unit_name(base), best.input, np.einsum("i,ij->j", best.input, channel), *named)


def _checked(matrix: Array) -> Array:
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError("A channel is a matrix with a row for each input and a column for each output.")
    if min(matrix.shape) > MOST_SHORTER_SIDE:
        raise InputError(
            f"A channel may have more than {MOST_SHORTER_SIDE:,} inputs or outputs, but not both."
        )
    try:
        return renormalised(matrix, "the channel")
    except InputError as error:
        if matrix.min() >= 0 and (np.abs(matrix.sum(axis=0) - 1) <= TOLERANCE).all():
            raise InputError(
                f"{error} Its columns sum to 1: transpose it, to a row for each input."
            ) from None
        raise


def _search(channel: Array) -> _Point:
    """The best input needs no more rows than there are outputs. Of many more, take in those that gain."""
    channel = np.ascontiguousarray(channel[:, channel.any(axis=0)])
    rows, outputs = channel.shape
    if rows <= max(_FEW_ROWS, 2 * outputs):
        return _solve(channel)
    chosen = np.union1d(channel.argmax(axis=0), np.linspace(0, rows - 1, _FEW_ROWS // 3).astype(np.intp))
    while True:
        shares = np.zeros(rows)
        shares[chosen] = _solve(channel[chosen]).input
        point = _evaluate(channel, shares)
        gaining = np.flatnonzero(point.divergences > point.divergences[chosen].max())
        if point.settled or not len(gaining):
            return point
        gaining = gaining[np.argsort(-point.divergences[gaining])]
        # The rows that gain most are often alike, so others come in from across the list.
        batch = max(outputs // 4, 32)
        chosen = np.union1d(chosen, np.concatenate([gaining[:batch], gaining[:: len(gaining) // batch + 1]]))


def _solve(channel: Array) -> _Point:
    best = point = _evaluate(channel, np.full(len(channel), 1 / len(channel)))
    slack = point.divergences.max() - point.divergences + point.gap
    for _ in range(_MOST_STEPS):
        if best.settled or point.input @ slack < 1e-6 * min(best.gap, 1e-11):
            break
        report("Closing the bounds on the capacity")
        shares, slack = _step(channel, point, slack)
        point = _evaluate(channel, shares)
        best = point if point.gap < best.gap else best
    # The method never reaches 0, but an input that it has all but dropped should read as unused.
    tidy = _evaluate(channel, np.where(best.input > 1e-7, best.input, 0.0))
    return tidy if tidy.settled or tidy.gap <= best.gap else best


def _evaluate(channel: Array, shares: Array) -> _Point:
    shares = shares / shares.sum()
    output = np.maximum(shares @ channel, _SMALLEST)
    divergences = kl_divergence(channel, output)
    lower = float(shares @ divergences)
    return _Point(shares, output, divergences, lower, max(float(divergences.max()) - lower, 0.0))


def _step(channel: Array, point: _Point, z: Array) -> tuple[Array, Array]:
    """One of Mehrotra's predictor-corrector steps, for the input p and the slacks z."""
    from scipy.linalg import cho_factor, cho_solve

    # D falls by curvature @ dp. Steps sum to 0, so the rows can be centred, which keeps similar ones apart.
    p, centred = point.input, (channel - point.output) / np.sqrt(point.output)
    curvature = centred @ centred.T
    np.fill_diagonal(curvature, curvature.diagonal() * (1 + 1e-15 * len(p)) + z / p)
    factor = cho_factor(curvature.T, overwrite_a=True, check_finite=False)
    level = cho_solve(factor, np.ones(len(p)), check_finite=False)

    def towards(products: Array) -> tuple[Array, Array]:
        dp = cho_solve(factor, point.divergences - point.lower + products / p, check_finite=False)
        dp -= level * (dp.sum() / level.sum())
        return dp, (products - z * dp) / p - z

    dp, dz = towards(np.zeros(len(p)))
    now, reached = float(p @ z), float((p + _reach(p, dp) * dp) @ (z + _reach(z, dz) * dz))
    # The products must not fall far ahead of the true gap, or the point is stuck at the boundary.
    goal = max((reached / now) ** 3 * now, min(1e-2 * point.gap, now))
    dp, dz = towards(goal / len(p) - dp * dz * _reach(p, dp) * _reach(z, dz))
    return p + _reach(p, dp) * dp, z + _reach(z, dz) * dz


def _reach(values: Array, step: Array) -> float:
    """The part of a step, at most all of it, that keeps the values above 0."""
    return _TO_BOUNDARY / max(float((-step / values).max()), _TO_BOUNDARY)
