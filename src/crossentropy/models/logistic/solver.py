"""The outer loop: a quadratic model proposes a step, and a line search keeps it honest."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.progress import report
from crossentropy.models.logistic.objective import Objective, Point

MOST_STEPS = 300
_FASTEST = 1e-3  # No step is trusted to leave less than this share of its gain.
_ROUNDING = 1e-14  # The relative noise of a summed loss.


class Penalty(NamedTuple):
    """alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2), on every term but the intercept."""

    alpha: float
    l1_ratio: float = 0.0

    @property
    def lasso(self) -> float:
        return self.alpha * self.l1_ratio

    @property
    def ridge(self) -> float:
        return self.alpha * (1 - self.l1_ratio)

    def value(self, theta: Array) -> float:
        return self.ridge * float(np.vdot(theta[1:], theta[1:])) / 2 + self.kink(theta)

    def kink(self, theta: Array) -> float:
        """The part that is not smooth."""
        return self.lasso * float(np.abs(theta[1:]).sum()) if self.l1_ratio else 0.0

    def gradient(self, point: Point) -> Array:
        """The gradient of the loss and the smooth part together."""
        gradient = point.gradient + self.ridge * point.theta
        gradient[0] = point.gradient[0]
        return gradient

    def gain(self, point: Point, direction: Array) -> float:
        """How far a step would lower the objective, to first order."""
        kinks = self.kink(point.theta) - self.kink(point.theta + direction) if self.l1_ratio else 0.0
        return kinks - float(np.vdot(self.gradient(point), direction))


class Step(Protocol):
    """A quadratic model of the loss, and a way to minimise it.

    The loop ends once the gain that will be left after a step, judged by how fast the gains are falling, is
    less than `tolerance` of the objective. That last step costs no pass over the data.
    """

    tolerance: float

    def move_to(self, point: Point, stumbled: bool) -> None:
        """Centre the model on a new point. `stumbled` says that the last step had to be cut short."""

    def direction(self, penalty: Penalty) -> Array:
        """The step to the minimum of the model and the penalty."""


class Solution(NamedTuple):
    theta: Array
    penalty: Penalty
    steps: int


def minimise(
    objective: Objective,
    step: Step,
    start: Array,
    penalty: Penalty,
    retune: Callable[[Point, float], tuple[float, bool]] | None = None,
    tolerance: float | None = None,
) -> Solution:
    """Minimise the penalised objective. retune(point, alpha) revises alpha and says when it is settled."""
    point, stumbled, before, settled = objective.at(start), False, 0.0, True
    floor = 1e-3 * float(objective.totals.min())  # The loss of separable classes tends to 0.
    for steps in range(1, MOST_STEPS + 1):
        report("Fitting the logistic regression")
        step.move_to(point, stumbled)
        if retune:
            alpha, settled = retune(point, penalty.alpha)
            penalty = Penalty(alpha, penalty.l1_ratio)
        direction = step.direction(penalty)
        value, gain = point.loss + penalty.value(point.theta), penalty.gain(point, direction)
        if not np.isfinite(gain):
            raise InputError(
                "The fit overflowed: some numbers or weights are too large for double precision."
            )
        left, before = gain * max(gain / before, _FASTEST) if 0 < gain < before else gain, gain
        if left <= (tolerance or step.tolerance) * (abs(value) + floor) and settled:
            return Solution(point.theta + direction, penalty, steps)
        reached, cut_short = _line_search(objective, point, direction, penalty, value, gain)
        if reached is point and stumbled:  # Not even a fresh model finds a way down.
            break
        point, stumbled = reached, cut_short
    return Solution(point.theta, penalty, MOST_STEPS)


def _line_search(
    objective: Objective, point: Point, direction: Array, penalty: Penalty, value: float, gain: float
) -> tuple[Point, bool]:
    """The first point low enough by Armijo's rule, backing off to the minimum of a fitted parabola."""
    length = 1.0
    while length * gain > _ROUNDING * abs(value) or length == 1:
        trial = objective.at(point.theta + length * direction)
        rise = trial.loss + penalty.value(trial.theta) - value
        if rise <= _ROUNDING * abs(value) - 1e-4 * length * gain:
            return trial, length < 1
        length *= min(max(0.1, length * gain / (2 * (rise + length * gain))), 0.5)
    return point, True
