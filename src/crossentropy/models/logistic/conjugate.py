"""Newton steps by conjugate gradients, for models whose Hessian is too large to hold."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.jit import Array
from crossentropy.models.logistic.design import Scaling
from crossentropy.models.logistic.objective import (
    Objective,
    Point,
    Rows,
    logits_of,
    probabilities_of,
    transposed,
    variances,
)
from crossentropy.models.logistic.solver import Penalty

_MOST_PRODUCTS = 500
_MOST_ROTATED = 1000  # So many numeric columns are decorrelated by the preconditioner.
_MOST_PROBES = 8


class ConjugateStep:
    """Reaches the Hessian only through its products with vectors, each of which is one pass over the data."""

    tolerance = 1e-10
    counts_cheaply = False

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.accuracy = 0.1
        self.answers: dict[int, Array] = {}

    def move_to(self, point: Point, stumbled: bool) -> None:
        objective, self.point = self.objective, point
        self.curvatures: Blocks[Array] = objective.blocks.map(
            _curvature, objective.scaling, objective.weights(point.theta)
        )
        self.diagonal = objective.blocks.sum(_diagonal, objective.scaling, self.curvatures)
        if self.spectrum:
            self.diagonal[1 : objective.dense] *= self.spectrum[0][:, None]

    def direction(self, penalty: Penalty) -> Array:
        """Solved roughly far from the optimum, and more exactly near it."""
        direction = -self.solve(penalty.gradient(self.point), penalty.ridge, self.accuracy)
        remaining = max(penalty.gain(self.point, direction), 0.0) / max(self.point.loss, 1e-300)
        self.accuracy = float(np.clip(remaining**0.5, 1e-2, 0.1))
        return direction

    def solve(self, vector: Array, ridge: float, accuracy: float = 0.03, start: Array | None = None) -> Array:
        """(H + ridge)^-1 vector, until the residual has fallen to `accuracy` of the vector."""
        inverse_diagonal = 1 / (self.diagonal + ridge)
        inverse_diagonal[0] = 1 / (self.diagonal[0] + 1e-12)
        search = self._precondition(vector, inverse_diagonal)
        goal = accuracy**2 * np.vdot(vector, search)
        answer, residual = np.zeros_like(vector), vector.copy()
        if start is not None:
            answer, residual = start.copy(), vector - self._times(start, ridge)
            search = self._precondition(residual, inverse_diagonal)
        size = np.vdot(residual, search)
        for _ in range(_MOST_PRODUCTS):
            if size <= goal or (bend := np.vdot(search, image := self._times(search, ridge))) <= 0:
                break
            answer += size / bend * search
            residual -= size / bend * image
            turned = self._precondition(residual, inverse_diagonal)
            size, before = np.vdot(residual, turned), size
            search = turned + size / before * search
        return answer

    def determined(self, ridge: float) -> tuple[float, float]:
        """As `DenseStep.determined`, with Hutchinson's estimate of the trace from seeded random signs."""
        objective = self.objective
        rows, count, slope = int(objective.totals.sum() + 1), 0.0, 0.0
        # One probe is precise where the count is large, or where so many rows determine nearly every weight.
        most = min(rows * len(objective.basis), objective.size)
        probes = 1 if rows > 20 * objective.shape[0] else min(-(-4000 // most), _MOST_PROBES)
        for seed in range(probes):
            signs = np.random.default_rng(seed).integers(2, size=objective.shape) * 2.0 - 1
            signs[objective.scaling.unit == 0] = signs[0] = 0.0
            # (H + ridge)^-1 H signs: in this form the directions that the data leave alone add no error.
            kept = self.solve(self._times(signs, 0.0), ridge, start=self.answers.get(seed))
            self.answers[seed] = kept
            count += np.vdot(signs, kept) / probes
            slope -= np.vdot(signs[1:] - kept[1:], kept[1:]) / probes
        return count, slope

    @cached_property
    def spectrum(self) -> tuple[Array, Array] | None:
        """The eigenvalues and eigenvectors of the numeric columns' correlations."""
        objective = self.objective
        if not 2 < objective.dense <= min(_MOST_ROTATED, objective.rows):
            return None
        numeric = objective.scaling._replace(unit=objective.scaling.unit[: objective.dense])
        correlations = replace(objective, blocks=objective.blocks.map(_without_sparse), scaling=numeric).gram
        values, vectors = np.linalg.eigh(correlations[1:, 1:] / correlations[0, 0])
        return np.maximum(values, 0.0), vectors

    def _times(self, vector: Array, ridge: float) -> Array:
        objective = self.objective
        image = objective.blocks.sum(_times, objective.scaling, objective.weights(vector), self.curvatures)
        image = objective.free(image)
        image[1:] += ridge * vector[1:]
        return image

    def _precondition(self, vector: Array, inverse_diagonal: Array) -> Array:
        by_output, numeric = self.objective.weights(vector), slice(1, self.objective.dense)
        result = by_output * inverse_diagonal
        if self.spectrum:
            vectors = self.spectrum[1]
            result[numeric] = vectors @ (vectors.T @ by_output[numeric] * inverse_diagonal[numeric])
        return self.objective.free(result)


def _curvature(rows: Rows, scaling: Scaling, weights: Array) -> Array:
    """What `_times` needs of each row: its variance for a sigmoid, and its probabilities for a softmax."""
    logits = logits_of(rows.design, scaling, weights)
    return variances(logits, rows.weights) if logits.shape[1] == 1 else probabilities_of(logits)


def _times(rows: Rows, scaling: Scaling, weights: Array, curvature: Array) -> Array:
    change = logits_of(rows.design, scaling, weights)
    if change.shape[1] > 1:
        change -= np.einsum("ik,ik->i", change, curvature)[:, None]
        if len(rows.weights):
            change *= rows.weights[:, None]
    change *= curvature
    return transposed(rows.design, scaling, change)


def _diagonal(rows: Rows, scaling: Scaling, curvature: Array) -> Array:
    """The Hessian's diagonal, exact for sparse terms. A numeric column's square is taken at its mean of 1."""
    design, (_, center, unit, _) = rows.design, scaling
    h = (
        curvature.copy()
        if curvature.shape[1] == 1
        else curvature * (1 - curvature) * rows.row_weights()[:, None]
    )
    total, dense = h.sum(axis=0), len(design.columns) + 1
    diagonal = np.tile(total, (len(unit), 1))
    if len(unit) > dense:
        sparse = design.without_numbers()
        ones = np.ones(len(unit) - dense + 1)
        raw = Scaling(fill=0 * ones, center=0 * ones, unit=ones, plain=False)
        first = transposed(sparse, raw, h)[1:]
        second = transposed(sparse.squared(), raw, h)[1:] if len(design.values) > 1 else first
        center, unit = center[dense:, None], unit[dense:, None]
        diagonal[dense:] = np.maximum(second - center * (2 * first - center * total), 0.0) * unit**2
    return diagonal


def _without_sparse(rows: Rows) -> Rows:
    return rows._replace(design=rows.design.without_sparse())
