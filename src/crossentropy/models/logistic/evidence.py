"""The ridge strength that maximises the marginal likelihood.

MacKay's condition is alpha = gamma / |w|^2, where gamma counts the weights that the data determine. Each step
of the outer loop takes one Newton step on that condition, in log alpha, under its quadratic model of the
loss.
"""

import math

import numpy as np

from crossentropy.models.logistic.conjugate import ConjugateStep
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.objective import Point
from crossentropy.models.logistic.solver import Penalty

_LEAST = 1e-4
# Columns of pure noise call for an infinite alpha. This much for each row and term is as good, and leaves the
# rows in some order.
_MOST_A_CELL = 20.0
_LONGEST = math.log(20)
_MOST_ROUNDS = 60


class Evidence:
    """The `retune` of `minimise`. Held-out loss is flat near the best alpha, so it need not be exact."""

    def __init__(self, step: DenseStep | ConjugateStep) -> None:
        self.step = step
        self.most = _MOST_A_CELL * float(step.objective.totals.sum()) * step.objective.shape[0]
        self.rounds, self.last, self.longest, self.settled = 0, 0.0, _LONGEST, False

    def __call__(self, point: Point, alpha: float) -> tuple[float, bool]:
        """The revised alpha, and whether it is settled. A settled one is still watched, if cheaply."""
        if self.rounds >= _MOST_ROUNDS or (self.settled and not self.step.counts_cheaply):
            return alpha, True
        revised, gain = self._revised(point, alpha)
        precision = 0.01 if self.step.counts_cheaply else 0.1
        steady = abs(math.log(revised / alpha)) < precision
        if not (steady and self.settled):
            self.rounds, alpha = self.rounds + 1, revised
        self.settled = steady and gain < precision * point.loss / 10
        return alpha, self.settled

    def _revised(self, point: Point, alpha: float) -> tuple[float, float]:
        """The next alpha, and the gain that a step promises at the present one."""
        gamma, gamma_slope = self.step.determined(alpha)
        gradient = Penalty(alpha).gradient(point)
        newton = self.step.solve(gradient, alpha)
        weights = point.theta - newton
        weights[0] = 0.0
        size = float(np.vdot(weights, weights))
        if not (gamma > 0 and size > 0):
            return self.most, 0.0
        size_slope = -2 * alpha * float(np.vdot(weights, self.step.solve(weights, alpha)))
        slope = gamma_slope / gamma - size_slope / size - 1
        change = math.log(gamma / (size * alpha)) / max(-slope, 0.05)
        if change * self.last < 0:  # Overshot: the model is too rough for steps of that length.
            self.longest = max(abs(self.last), self.longest / 2)
        change = min(max(change, -self.longest), self.longest)
        self.last = change
        return min(max(alpha * math.exp(change), _LEAST), self.most), float(np.vdot(gradient, newton))
