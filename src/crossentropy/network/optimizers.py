"""Optimisers: small frozen descriptions, and the one kernel that takes a step by them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np

from crossentropy.core.arguments import choice
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array, kernel

_SGD, _ADAGRAD, _ADAMW = range(3)
_LEAST = 1e-30  # Decaying averages stop here, short of float32's slow subnormal range.


class Rule(NamedTuple):
    """An optimiser as kernels read it."""

    kind: int
    rate: float
    momentum: float = 0.0
    beta2: float = 0.0
    epsilon: float = 0.0
    decay: float = 0.0


def _check(name: str, value: object, below: float = math.inf, zero: bool = True) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < below or not (zero or value):
        limit = "" if below == math.inf else f" and below {below:g}"
        raise InputError(
            f"{name} must be a number {'of 0 or more' if zero else 'above 0'}{limit}, not {value!r}."
        )
    return float(value)


def _epsilon(value: object) -> float:
    """In float32 a smaller one could round to 0, and a gradient of 0 would then give a step of 0 / 0."""
    return max(_check("epsilon", value, zero=False), _LEAST)


@dataclass(frozen=True)
class Optimizer:
    """What SGD, AdaGrad and AdamW share. They hold no state, so one can serve many networks."""

    rate: float

    def __post_init__(self) -> None:
        self.rule()

    def rule(self) -> Rule:
        """The checked settings."""
        raise NotImplementedError


@dataclass(frozen=True)
class SGD(Optimizer):
    """Gradient descent: v = momentum v + g, then w = w - rate v.

    >>> SGD(0.9)
    SGD(rate=0.9, momentum=0.0)
    """

    rate: float = 0.1
    momentum: float = 0.0

    def rule(self) -> Rule:
        return Rule(_SGD, _check("rate", self.rate), _check("momentum", self.momentum, below=1))


@dataclass(frozen=True)
class AdaGrad(Optimizer):
    """s = s + g^2, then w = w - rate g / (sqrt(s) + epsilon). A weight whose gradient is 0 stays.

    >>> AdaGrad(1e-4)
    AdaGrad(rate=0.0001, epsilon=1e-10)
    """

    rate: float = 0.1
    epsilon: float = 1e-10

    def rule(self) -> Rule:
        return Rule(_ADAGRAD, _check("rate", self.rate), epsilon=_epsilon(self.epsilon))


@dataclass(frozen=True)
class AdamW(Optimizer):
    """w = w - rate (m / (sqrt(v) + epsilon) + weight_decay w), for weights and biases alike.

    m and v are the running means of g and g^2, with memories beta1 and beta2, corrected for their start at 0.

    >>> AdamW(3e-3)
    AdamW(rate=0.003, beta1=0.9, beta2=0.999, epsilon=1e-08, weight_decay=0.01)
    """

    rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 0.01

    def rule(self) -> Rule:
        memories = _check("beta1", self.beta1, below=1), _check("beta2", self.beta2, below=1)
        decay = _check("weight_decay", self.weight_decay)
        return Rule(_ADAMW, _check("rate", self.rate), *memories, _epsilon(self.epsilon), decay)


@dataclass(frozen=True)
class BoldDriver:
    """Steers another optimiser's rate by what each epoch did to the loss, or to the squared error.

    A rise multiplies the rate by `shrink`, and a fall by `grow`, up to `max_rate`. A tie leaves it alone: a
    saturated network's error stops changing, and a rate that grew on ties would overflow.

    >>> BoldDriver(AdaGrad(1e-4), watch="squared_error").optimizer.rate
    0.0001
    """

    optimizer: Optimizer
    watch: Literal["loss", "squared_error"] = "loss"
    grow: float = 1.1
    shrink: float = 0.5
    max_rate: float = 10.0

    def __post_init__(self) -> None:
        if not isinstance(self.optimizer, Optimizer):
            raise InputError(f"BoldDriver wraps SGD, AdaGrad or AdamW, not {self.optimizer!r}.")
        choice("watch", self.watch, ("loss", "squared_error"))
        _check("grow", self.grow, zero=False)
        _check("shrink", self.shrink, below=1, zero=False)
        _check("max_rate", self.max_rate, zero=False)


@kernel(inner=True)
def update(
    rule: Rule, rate: float, step: int, parameters: Array, gradient: Array, means: Array, squares: Array
) -> None:
    """Take step number `step` (from 1), keeping the rule's state in `means` and `squares`."""
    number = parameters.dtype.type
    momentum, least, zero = number(rule.momentum), number(_LEAST), number(0.0)
    if rule.kind == _SGD:
        for j in range(len(parameters)):
            velocity = momentum * means[j] + gradient[j]
            means[j] = zero if abs(velocity) < least else velocity
            parameters[j] -= number(rate) * velocity
    elif rule.kind == _ADAGRAD:
        for j in range(len(parameters)):
            squares[j] += gradient[j] * gradient[j]
            parameters[j] -= number(rate) * gradient[j] / (np.sqrt(squares[j]) + number(rule.epsilon))
    else:
        correction = math.sqrt(1.0 - rule.beta2 ** float(step))
        stride = number(rate * correction / (1.0 - rule.momentum ** float(step)))
        epsilon, shrinkage = number(rule.epsilon * correction), number(1.0 - rate * rule.decay)
        fresh, fresh_square = number(1.0 - rule.momentum), number(1.0 - rule.beta2)
        for j in range(len(parameters)):
            mean = means[j] + fresh * (gradient[j] - means[j])
            square = squares[j] + fresh_square * (gradient[j] * gradient[j] - squares[j])
            means[j] = zero if abs(mean) < least else mean
            squares[j] = zero if square < least else square
            parameters[j] = shrinkage * parameters[j] - stride * mean / (np.sqrt(square) + epsilon)
