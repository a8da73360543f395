"""Firth's fit for two classes, which stays finite under separation, and its profile-likelihood intervals.

It minimises the loss - log det(H) / 2. That gradient is the plain one after each row is given its leverage h
as extra weight, half on each class (Heinze and Schemper, 2002).
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from crossentropy.core.jit import Array, readonly
from crossentropy.core.progress import listening, report
from crossentropy.core.threads import parallel_map
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.design import Scaling
from crossentropy.models.logistic.objective import Objective, Point, Rows, logits_of, variances
from crossentropy.models.logistic.solver import Penalty, minimise

_CELLS_AT_ONCE = 2**21
_LARGE = 1e5  # In a table of more cells than this, a nearly quadratic profile is taken as quadratic.
_NEARLY = 0.01
_CERTAIN = 8.0  # So many standard errors from 0, the p-value is below 1e-15 by any test.


@dataclass(frozen=True)
class Firth(Objective):
    """The penalised objective. Its `hessian` is the plain one, which a step's BFGS updates correct."""

    def at(self, theta: Array) -> Point:
        factor = self._factor(theta)
        if factor is None:
            return Point(theta, np.inf, np.zeros_like(theta))
        blocks = self.blocks.map(_with_leverage, self.scaling, theta, dtrtri(factor, lower=True)[0].T)
        gradient = Objective.at(replace(self, blocks=blocks), theta).gradient
        return Point(theta, self.value(theta, factor), gradient)

    def value(self, theta: Array, factor: Array | None = None) -> float:
        factor = self._factor(theta) if factor is None else factor
        return np.inf if factor is None else super().at(theta).loss - float(np.log(factor.diagonal()).sum())

    def _factor(self, theta: Array) -> Array | None:
        hessian, off = self.hessian(theta), np.flatnonzero(self.scaling.unit == 0)
        hessian[off, off] = 1.0
        factor, failed = dpotrf(hessian, lower=True)
        return None if failed else factor


def _with_leverage(rows: Rows, scaling: Scaling, theta: Array, root: Array) -> Rows:
    """h = w p (1 - p) z' H^-1 z, where H^-1 = root root'."""
    lengths, width = np.zeros(len(rows.targets)), max(_CELLS_AT_ONCE // max(len(rows.targets), 1), 1)
    for first in range(0, len(root), width):
        part = logits_of(rows.design, scaling, np.ascontiguousarray(root[:, first : first + width]))
        lengths += np.einsum("ij,ij->i", part, part)
    leverage = lengths * variances(logits_of(rows.design, scaling, theta), rows.weights)[:, 0]
    weights = rows.row_weights() + leverage
    targets = rows.targets[:, 0] + (0.5 - rows.targets[:, 0]) * leverage / np.maximum(weights, 1e-300)
    return rows._replace(targets=readonly(targets[:, None]), weights=readonly(weights))


class _FirthStep(DenseStep):
    """Keeps its BFGS updates, and may hold one combination of the weights, `held`, where it is."""

    def __init__(self, objective: Firth, held: Array | None = None) -> None:
        super().__init__(objective)
        self.patience, self.held = 30.0, held

    def move_to(self, point: Point, stumbled: bool) -> None:
        super().move_to(point, False)

    def proposal(self, penalty: Penalty) -> Array:
        direction = super().proposal(penalty)
        if self.held is not None:
            along = self.solve(self.held, 0.0)
            direction -= along * np.vdot(self.held, direction) / np.vdot(self.held, along)
        # The objective is not convex and flattens far out, so no step may leap.
        return direction / max(np.abs(direction).max() / 5, 1.0)


class LowerMinimumError(Exception):
    """Heavy tails can give the objective several minima, and a profile has found a way to a lower one."""


def fit_firth(objective: Objective, start: Array) -> tuple[Firth, Array, int]:
    """The penalised objective, its minimum, and the steps taken."""
    firth = Firth(*(getattr(objective, each.name) for each in fields(objective)))
    theta, _, steps = minimise(firth, _FirthStep(firth), start, Penalty(0.0), tolerance=1e-14)
    return firth, theta, steps


def profile_likelihood(
    firth: Firth, theta: Array, covariance: Array, combinations: Array, quantile: float
) -> tuple[Array, Array, Array]:
    """For each row of `combinations`: the ends of its interval, and the signed root of its test against 0."""
    least = firth.value(theta)

    def profile(place: int) -> tuple[float, float, float]:
        report("Profiling the likelihood", place / len(combinations))
        with listening(None):
            return _Profile(firth, theta, least, covariance, combinations[place, :, None]).results(quantile)

    lower, upper, roots = np.transpose(parallel_map(profile, len(combinations)))
    return lower, upper, roots


class _Profile:
    """The least objective for each value of one combination, with distances in its standard errors."""

    def __init__(self, firth: Firth, theta: Array, least: float, covariance: Array, held: Array) -> None:
        self.firth, self.theta, self.least, self.held = firth, theta, least, held
        self.estimate = float(np.vdot(held, theta))
        self.error = float(np.sqrt(np.vdot(held, covariance @ held)))
        self.ridge_line = covariance @ held / self.error

    def results(self, quantile: float) -> tuple[float, float, float]:
        wald = self.estimate / self.error
        if self.firth.rows * self.firth.cells > _LARGE:
            low, high = (
                self._root(self.firth.value(self.theta + side * quantile * self.ridge_line))
                for side in (-1, 1)
            )
            if max(abs(low / quantile - 1), abs(high / quantile - 1)) < _NEARLY:
                reach = quantile**2 * self.error
                return self.estimate - reach / low, self.estimate + reach / high, wald
        lower, upper = (self.estimate + self.error * self._end(side, quantile) for side in (-1, 1))
        return (
            lower,
            upper,
            wald if abs(wald) > _CERTAIN else self._root(self._lowest(self.theta, -wald).loss),
        )

    def _end(self, side: int, quantile: float) -> float:
        """Newton's method on the root of twice the rise, which is nearly linear, kept within a bracket."""
        inside, outside, distance, reached, theta = 0.0, np.inf, quantile, 0.0, self.theta
        for _ in range(60):
            point = self._lowest(theta, side * (distance - reached))
            theta, reached, root = point.theta, distance, self._root(point.loss)
            inside, outside = (distance, outside) if root < quantile else (inside, distance)
            slope = side * float(np.vdot(point.gradient, self.ridge_line)) / max(root, 1e-12)
            distance += (quantile - root) / max(slope, 1e-12)
            if abs(root - quantile) < 1e-4:
                break
            if not inside < distance < min(outside, 3 * reached):
                distance = min((inside + outside) / 2, 3 * reached)
        return side * distance

    def _lowest(self, theta: Array, distance: float) -> Point:
        """The profile's point at some distance from theta, approached in stages where the way is steep."""
        stage = distance
        while not np.isfinite(self.firth.value(theta + stage * self.ridge_line)):
            stage /= 2
        step = _FirthStep(self.firth, self.held)
        start, tolerance = theta + stage * self.ridge_line, 1e-9 / (abs(self.least) + 1)
        theta = minimise(self.firth, step, start, Penalty(0.0), tolerance=tolerance).theta
        if step.point.loss < self.least - 1e-4:
            raise LowerMinimumError(step.point.theta)
        return step.point if stage == distance else self._lowest(theta, distance - stage)

    def _root(self, value: float) -> float:
        return float(np.sqrt(2 * max(value - self.least, 0.0)))
