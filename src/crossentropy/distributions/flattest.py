"""The distribution of greatest entropy under constraints on expectations.

With the features f centred on their wanted means, it is proportional to exp(f @ w), for the Lagrange
multipliers w that minimise the logarithm of the sum. That logarithm bounds every admissible entropy from
above, so a negative value proves that no distribution is admissible.
"""

from typing import Any

import numpy as np

from crossentropy.core.errors import InputError, listing
from crossentropy.core.jit import Array
from crossentropy.core.threads import serial_blas
from crossentropy.distributions.inputs import labels, numbers

_MOST_STEPS = 500
_TOLERANCE = 1e-9  # Of a feature's largest distance from its mean.
_ROUNDING = 4 * np.finfo(float).eps


def max_entropy(features: Any, means: Any = None) -> Array:
    """The probabilities p of greatest entropy with sum p * feature = mean for each feature.

    `features` has a row for each outcome and a column for each feature (or, where only that fits `means`, the
    reverse), or is one feature's values. Named features and means are matched by name. Without `means` the
    result is uniform. A mean at the end of its feature's range gives the other outcomes probability 0, and
    means that no distribution has are an `InputError`.

    >>> max_entropy([1, 2, 3, 4, 5, 6], 4.5).round(4)
    array([0.0544, 0.0788, 0.1142, 0.1654, 0.2398, 0.3475])
    """
    values, wanted = _constraints(features, means)
    centred = values - wanted
    centred[np.abs(centred) <= _ROUNDING * np.abs(wanted)] = 0.0
    _check_ranges(values, wanted, centred)
    scales = np.maximum(np.abs(centred).max(axis=0), _ROUNDING * np.abs(wanted) + np.finfo(float).tiny)
    centred /= scales
    noise = _ROUNDING * (1 + np.abs(wanted) / scales)
    possible, result = _possible(centred), np.zeros(len(values))
    with serial_blas():
        result[possible] = _solve(_independent(centred[possible], noise))
    if (np.abs(np.einsum("i,ij->j", result, centred)) > _TOLERANCE + 10 * noise).any():
        raise InputError(
            f"No distribution has the means {listing(wanted.tolist())} together, though each is in range."
        )
    return result


def _constraints(features: Any, means: Any) -> tuple[Array, Array]:
    values = numbers(features, "features").astype(np.float64)
    wanted = np.ravel(numbers([] if means is None else means, "means")).astype(np.float64)
    names, asked = labels(features), labels(means)
    if values.ndim == 2 and names is not None and asked:
        if unknown := [name for name in asked if name not in names]:
            raise InputError(f"means names {listing(unknown)}, but the features are {listing(names)}.")
        values = values[:, [names.index(name) for name in asked]]
    if values.ndim == 1:
        values = values[:, None]
    elif values.ndim == 2 and values.shape[1] != len(wanted) == len(values):
        values = values.T
    if values.ndim != 2 or not len(values):
        raise InputError("features must have a row for each outcome, and a column for each feature.")
    values = values if len(wanted) else values[:, :0]
    if values.shape[1] != len(wanted):
        raise InputError(f"There are {values.shape[1]} features, but {len(wanted)} means.")
    if not (np.isfinite(values).all() and np.isfinite(wanted).all()):
        raise InputError("Features and means must be finite, and none may be missing.")
    return values, wanted


def _check_ranges(values: Array, wanted: Array, centred: Array) -> None:
    for place in np.flatnonzero((centred.min(axis=0) > 0) | (centred.max(axis=0) < 0)):
        raise InputError(
            f"No distribution gives feature {place} a mean of {wanted[place]}: its values run from "
            f"{values[:, place].min():g} to {values[:, place].max():g}."
        )


def _possible(centred: Array) -> Array:
    """Where a mean lies at the end of its feature's range, only the outcomes at that end can occur."""
    possible = np.ones(len(centred), bool)
    while True:
        rest = centred[possible]
        at_ends = ~rest[:, (rest > 0).any(axis=0) != (rest < 0).any(axis=0)].any(axis=1)
        if at_ends.all() or not at_ends.any():
            return possible
        possible[possible] = at_ends


def _independent(centred: Array, noise: Array) -> Array:
    """The combinations of the features that vary by more than their rounding, which is `noise`."""
    if not centred.size:
        return centred
    scaled = centred / noise
    _, sizes, directions = np.linalg.svd(scaled - scaled.mean(axis=0), full_matrices=False)
    kept = sizes > max(np.sqrt(len(centred)), 1e-14 * sizes[0])
    return scaled @ (directions[kept].T / sizes[kept])


def _solve(centred: Array) -> Array:
    """Newton's method with a halving search. Returns the distribution that came nearest to the means."""
    exponents = np.zeros(len(centred))
    p, bound = _distribution(exponents)
    for _ in range(_MOST_STEPS):
        misses = p @ centred
        if bound < -_TOLERANCE or (np.abs(misses) <= 1e-14 * (p @ np.abs(centred))).all():
            break
        change = centred @ _newton_step(centred, p, misses)
        for _ in range(80):
            trial, lower = _distribution(exponents + change)
            # Near the optimum the bound's fall is lost in rounding, and only the misses show progress.
            closer = lower < bound + 1e-12 and np.linalg.norm(trial @ centred) < 0.9 * np.linalg.norm(misses)
            if closer or lower < bound + 0.1 * (p @ change) - 1e-15:
                break
            change /= 2
        else:
            break
        exponents, p, bound = exponents + change, trial, lower
    return p


def _newton_step(centred: Array, p: Array, misses: Array) -> Array:
    """Through singular values, since the covariance itself has too few digits near the boundary."""
    triangle = np.linalg.qr(np.sqrt(p)[:, None] * (centred - misses), mode="r")
    _, sizes, directions = np.linalg.svd(triangle, full_matrices=False)
    kept = sizes > max(1e-11 * sizes[0], 1e-150)
    return -directions[kept].T @ (directions[kept] @ misses / sizes[kept] ** 2)


def _distribution(exponents: Array) -> tuple[Array, float]:
    top = exponents.max()
    powers = np.exp(exponents - top)
    return powers / powers.sum(), float(top + np.log(powers.sum()))
