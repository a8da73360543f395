"""Steps for a penalty with an L1 part: coordinate descent on the quadratic model, which leaves exact zeros.

The model's Hessian reaches the kernel as A'A - v v', with A in compressed columns and the intercepts already
minimised out. A is the Cholesky factor where the Hessian is held as a matrix, and otherwise the weighted
columns of the terms that might be nonzero.
"""

import numpy as np
from scipy.linalg import solve_triangular

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.models.logistic.columns import NO_COLUMNS, add_product, gather
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.objective import Objective, Point, Rows, variances
from crossentropy.models.logistic.solver import Penalty

_LEAST_CANDIDATES = 50


class FactorStep(DenseStep):
    """Coordinate descent on a dense step's matrix."""

    def proposal(self, penalty: Penalty) -> Array:
        theta, outputs = self.point.theta, len(self.objective.basis)
        factor = self.factored(1e-12 * float(self.objective.totals.sum()))
        head, cross, tail = factor[:outputs, :outputs], factor[outputs:, :outputs], factor[outputs:, outputs:]
        lead = solve_triangular(head, self.point.gradient[0], lower=True, check_finite=False)
        gradient = self.point.gradient[1:].ravel() - cross @ lead
        size = len(tail)
        pointers, indices = np.cumsum(np.arange(size + 1)), np.tril_indices(size)
        columns = readonly(pointers, np.uint64), readonly(indices[1], np.uint32), tail[indices]
        weights = theta[1:].flatten()
        _descend(*columns, size, np.zeros(size), gradient, weights, penalty.lasso, penalty.ridge, 1e-7, 5000)
        change = weights - theta[1:].ravel()
        intercepts = -solve_triangular(head.T, lead + change @ cross, check_finite=False)
        return np.append(intercepts, change).reshape(theta.shape)

    def factored(self, ridge: float) -> Array:
        """Equal shifts of a softmax's intercepts have no curvature, so they are given some."""
        outputs = len(self.objective.basis)
        if outputs == 1 or ridge == self.ridge:
            return super().factored(ridge)
        corner = self.hessian[:outputs, :outputs].copy()
        self.hessian[:outputs, :outputs] += corner.trace() / outputs**2
        factor = super().factored(ridge)
        self.hessian[:outputs, :outputs] = corner
        return factor


class ColumnStep:
    """Coordinate descent on the columns of a working set: the nonzero terms and those most eager to join.

    A softmax's classes are modelled apart from each other.
    """

    tolerance = 1e-10

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.terms, self.shift, self.columns = np.empty(0, np.intp), np.empty(0), NO_COLUMNS
        self.row_weights = readonly(np.concatenate(objective.blocks.sum(_row_weights)))

    def move_to(self, point: Point, stumbled: bool) -> None:
        self.point = point

    def direction(self, penalty: Penalty) -> Array:
        self._gather(penalty)
        theta, direction = self.point.theta, np.zeros_like(self.point.theta)
        # Every nonzero term is among the columns, so they give the logits without a pass over the data.
        logits = np.tile(theta[0] - self.shift @ theta[self.terms], (len(self.row_weights), 1))
        add_product(*self.columns, theta[self.terms], logits)
        for output, roots in enumerate(np.sqrt(variances(logits, self.row_weights).T + 1e-300, order="C")):
            direction[0, output], direction[self.terms, output] = self._for_output(output, roots, penalty)
        return direction

    def _gather(self, penalty: Penalty) -> None:
        """Gathering costs several passes, so it takes twice the terms that are needed, and is done seldom."""
        theta, _, gradient = self.point
        pull = np.where(theta[1:].any(axis=1), np.inf, np.abs(gradient[1:]).max(axis=1))
        newcomers = max(min(len(pull) // 16, self.objective.rows // 20), _LEAST_CANDIDATES)
        most = min(2 * np.count_nonzero(pull == np.inf) + newcomers, np.count_nonzero(pull > penalty.lasso))
        if not np.isin(_strongest(pull, most), self.terms).all():
            more = np.setdiff1d(_strongest(pull, 2 * most + newcomers), self.terms)
            self.terms, self.columns = np.append(self.terms, more), gather(self.objective, more, self.columns)
            # Sparse terms are gathered uncentred, so each differs from its term by a constant.
            _, center, unit, _ = self.objective.scaling
            self.shift = np.where(self.terms < self.objective.dense, 0.0, (center * unit)[self.terms])

    def _for_output(self, output: int, roots: Array, penalty: Penalty) -> tuple[float, Array]:
        (theta, _, gradient), terms, total = self.point, self.terms, float(roots @ roots)
        pointers, indices, unweighted = self.columns
        values, sums = np.empty(len(indices)), np.empty(len(terms))
        _weigh(pointers, indices, unweighted, roots, values, sums)
        means = sums / total - self.shift
        slopes, weights = gradient[terms, output] - means * gradient[0, output], theta[terms, output]
        _descend(
            pointers, indices, values, len(roots), sums / np.sqrt(total), slopes, weights, penalty.lasso,
            penalty.ridge, 1e-3, 200,
        )  # fmt: skip
        change = weights - theta[terms, output]
        return -gradient[0, output] / total - float(means @ change), change


def _strongest(pull: Array, count: int | np.integer) -> Array:
    return (np.argpartition(-pull, count)[:count] if count < len(pull) else np.arange(len(pull))) + 1


def _row_weights(rows: Rows) -> list[Array]:
    return [rows.row_weights()]


@kernel
def _weigh(
    pointers: Array, indices: Array, values: Array, roots: Array, weighted: Array, sums: Array
) -> None:
    for j in range(len(sums)):
        total = 0.0
        for a in range(pointers[j], pointers[j + 1]):
            weighted[a] = values[a] * roots[indices[a]]
            total += weighted[a] * roots[indices[a]]
        sums[j] = total


@kernel(reorder=True)
def _descend(
    pointers: Array,
    indices: Array,
    values: Array,
    rows: int,
    v: Array,
    gradient: Array,
    weights: Array,
    lasso: float,
    ridge: float,
    accuracy: float,
    most_sweeps: int,
) -> None:
    """Move `weights` by the d that minimises gradient'd + d'(A'A - v v')d / 2 + the penalty.

    Sweeps pass over the weights at 0 until the rest have settled, which they have when a sweep gains less
    than `accuracy` of all that was gained.
    """
    image, along_v, gained, whole = np.zeros(rows), 0.0, 0.0, True
    bends = np.empty(len(weights))
    for j in range(len(weights)):
        bend = 0.0
        for a in range(pointers[j], pointers[j + 1]):
            bend += values[a] * values[a]
        bends[j] = max(bend - v[j] * v[j], 1e-12 * bend, 1e-300)
    for _ in range(most_sweeps):
        gain = 0.0
        for j in range(len(weights)):
            if not whole and weights[j] == 0.0:
                continue
            slope = gradient[j] - v[j] * along_v
            for a in range(pointers[j], pointers[j + 1]):
                slope += values[a] * image[indices[a]]
            pull = bends[j] * weights[j] - slope
            new = np.sign(pull) * max(abs(pull) - lasso, 0.0) / (bends[j] + ridge)
            change, weights[j] = new - weights[j], new
            if change != 0.0:
                gain += (bends[j] + ridge) * change * change
                along_v += change * v[j]
                for a in range(pointers[j], pointers[j + 1]):
                    image[indices[a]] += change * values[a]
        gained += gain
        if whole and gain <= accuracy * gained:
            return
        whole = gain <= accuracy * gained
