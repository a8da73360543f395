"""Steps from a Hessian held as a matrix: Newton's where it is cheap, and BFGS updates elsewhere."""

import numpy as np
from scipy.linalg.blas import dger
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from crossentropy.core.jit import Array
from crossentropy.models.logistic.objective import Objective, Point
from crossentropy.models.logistic.solver import Penalty

_CELLS_A_PASS = (
    25  # A Hessian costs about one pass over the data for every so many weights that a row touches.
)
_FREE = 1e7  # A Hessian of fewer multiplications than this is not worth avoiding.
_SLOW = 0.05  # A step that promises more than this share of the last one's gain is poorly guided.


class DenseStep:
    """Starts from the Hessian of `guide`, a sample, if there is one.

    The matrix is computed afresh, from all rows, when steps are poor and have cost as much as that would. So
    a sample that misses a rare level or class does little harm.
    """

    tolerance = 1e-11
    counts_cheaply = True

    def __init__(self, objective: Objective, guide: Objective | None = None) -> None:
        self.objective, self.guide = objective, guide
        touched = objective.cells * len(objective.basis)
        self.patience = touched / _CELLS_A_PASS if objective.rows * touched**2 > _FREE else 0.0
        self.off = np.flatnonzero(np.repeat(objective.scaling.unit == 0, len(objective.basis)))
        self.point = Point(np.empty(0), np.inf, np.empty(0))
        self.hessian = self.factor = np.empty((0, 0))
        self.ridge, self.age, self.gain, self.exact = np.nan, 0, np.inf, False

    def move_to(self, point: Point, stumbled: bool) -> None:
        before, self.point = self.point, point
        self.ridge, self.exact = np.nan, False
        if not self.hessian.size and self.guide:
            self.hessian = self.guide.hessian(point.theta)
        elif not self.hessian.size or stumbled or not self.patience:
            self.refresh()
        else:
            self.age += 1
            self._update((point.theta - before.theta).ravel(), (point.gradient - before.gradient).ravel())

    def restart(self, point: Point, hessian: Array) -> None:
        """Move to a point whose exact Hessian is known."""
        self.point, self.hessian = point, hessian
        self.ridge, self.age, self.exact = np.nan, 0, True

    def refresh(self) -> None:
        """Make the matrix the exact Hessian at this point."""
        if not self.exact:
            self.restart(self.point, self.objective.hessian(self.point.theta))

    def direction(self, penalty: Penalty) -> Array:
        direction = self.proposal(penalty)
        if not self.exact:
            slow = penalty.gain(self.point, direction) > _SLOW * self.gain
            if slow and self.age >= self.patience:
                self.refresh()
                direction = self.proposal(penalty)
        if self.patience:
            self.gain = penalty.gain(self.point, direction)
        return direction

    def proposal(self, penalty: Penalty) -> Array:
        """The step that the matrix gives as it stands."""
        return -self.solve(penalty.gradient(self.point), penalty.ridge)

    def solve(self, vector: Array, ridge: float) -> Array:
        """(H + ridge)^-1 vector, with no ridge on the intercepts."""
        return dpotrs(self.factored(ridge), vector.ravel(), lower=True)[0].reshape(vector.shape)

    def inverse(self, ridge: float) -> Array:
        """(H + ridge)^-1."""
        root = dtrtri(self.factored(ridge), lower=True)[0]
        return root.T @ root

    def determined(self, ridge: float) -> tuple[float, float]:
        """How many weights the data determine, tr H (H + ridge)^-1, and that number's slope in log ridge."""
        outputs = len(self.objective.basis)
        shrunk = ridge * self.inverse(ridge)[outputs:, outputs:]
        trace, on = float(shrunk.trace()), len(shrunk) - len(self.off)
        if (
            not self.exact and trace - len(self.off) > 0.1 * on
        ):  # Then a rough Hessian would show in the count.
            self.refresh()
            return self.determined(ridge)
        return len(shrunk) - trace, float(np.vdot(shrunk, shrunk)) - trace

    def factored(self, ridge: float) -> Array:
        """The lower Cholesky factor of H + ridge. Where rounding leaves none, the diagonal is raised."""
        jitter = 0.0
        while ridge != self.ridge:
            matrix = self.hessian.copy()
            diagonal = matrix.reshape(-1)[:: len(matrix) + 1]
            diagonal[len(self.objective.basis) :] += ridge
            if not ridge:
                diagonal[self.off] = 1.0
            if jitter:
                diagonal += jitter * (diagonal.max() + 1e-100)
            self.factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
            self.ridge, jitter = np.nan if failed and jitter < 1 else ridge, 100 * jitter or 1e-15
        return self.factor

    def _update(self, step: Array, change: Array) -> None:
        """BFGS: the least change to the matrix that explains the change in the gradient."""
        expected = self.hessian @ step
        seen, foreseen = float(change @ step), float(expected @ step)
        if min(seen, foreseen) > 1e-8 * max(seen, foreseen):
            dger(1 / seen, change, change, a=self.hessian.T, overwrite_a=True)
            dger(-1 / foreseen, expected, expected, a=self.hessian.T, overwrite_a=True)
