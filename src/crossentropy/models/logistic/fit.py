"""From examples to a fitted logistic model: the choice of step, start and penalty."""

import math
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import helmert

from crossentropy.core.errors import InputError, remark
from crossentropy.core.jit import Array
from crossentropy.core.threads import serial_blas
from crossentropy.models.encoder import Encoder
from crossentropy.models.examples import Examples
from crossentropy.models.logistic.conjugate import ConjugateStep
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.design import level_starts
from crossentropy.models.logistic.evidence import Evidence
from crossentropy.models.logistic.inference import fit_plain
from crossentropy.models.logistic.lasso import ColumnStep, FactorStep
from crossentropy.models.logistic.linear import Linear
from crossentropy.models.logistic.objective import Objective, objective_of
from crossentropy.models.logistic.path import along_path
from crossentropy.models.logistic.sample import sample_of, warm_start
from crossentropy.models.logistic.solver import MOST_STEPS, Penalty, Solution, minimise

MOST_WEIGHTS = 50_000_000
_SMALL = 300  # A Hessian of this order is always held as a matrix,
_LARGE = 1200  # and one of this order where a row touches much of it.


def fit_logistic(
    examples: Examples, encoder: Encoder, alpha: Any = "auto", l1_ratio: Any = 0.0, trial: bool = False
) -> Linear:
    """Minimise the summed loss + alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2) on standardised columns.

    A `trial` is a fit to part of a table, which is only there to be scored.
    """
    _check(alpha, l1_ratio)
    starts = level_starts(encoder)
    if starts[-1] * examples.outputs > MOST_WEIGHTS:
        raise InputError(
            f"{starts[-1]:,} terms for each of {examples.outputs:,} classes are more than the limit of "
            f"{MOST_WEIGHTS:,} weights. Leave out columns with many levels, or merge classes."
        )
    objective, inference = objective_of(examples, encoder, _basis(examples.outputs, alpha, l1_ratio)), None
    with serial_blas():
        if alpha == 0:
            theta, steps, inference = fit_plain(objective, encoder, examples.weight_kind == "relative", trial)
        else:
            solution = _lasso(examples, objective, alpha, l1_ratio) if l1_ratio else _ridge(objective, alpha)
            theta, (alpha, _), steps = solution
        weights = objective.weights(theta) * (objective.scaling.unit != 0)[:, None]
    if steps >= MOST_STEPS and not trial:
        remark(f"The logistic fit had not converged after {steps} steps. A larger alpha would help it.")
    for (first, end), category in zip(pairwise(starts), encoder.categories, strict=True):
        weights[end - 1] = (
            category.shares @ weights[first : end - 1]
        )  # An unseen level gets the average effect.
    return Linear(encoder, weights, float(alpha), steps, inference)


def _check(alpha: Any, l1_ratio: Any) -> None:
    if not (
        alpha == "auto"
        if isinstance(alpha, str)
        else isinstance(alpha, Real) and 0 <= float(alpha) < math.inf
    ):
        raise InputError(f"alpha must be 'auto' or a number, 0 or more, not {alpha!r}.")
    if not (isinstance(l1_ratio, Real) and 0 <= float(l1_ratio) <= 1):
        raise InputError(f"l1_ratio must lie between 0 (ridge) and 1 (lasso), not {l1_ratio!r}.")


def _basis(outputs: int, alpha: Any, l1_ratio: float) -> Array:
    """A plain fit holds the first class at 0. A ridge's optimum sums to 0 over classes; a lasso's may not."""
    if outputs == 1 or (alpha != 0 and l1_ratio):
        return np.eye(outputs)
    return np.eye(outputs)[1:] if alpha == 0 else helmert(outputs)


def _holds_matrix(objective: Objective) -> bool:
    crowded = objective.cells > objective.shape[0] / 8 and objective.rows > objective.size
    return objective.size <= (_LARGE if crowded else _SMALL)


def _ridge(objective: Objective, alpha: Any) -> Solution:
    penalty = Penalty(1.0 if alpha == "auto" else float(alpha))
    sample = sample_of(objective) if _holds_matrix(objective) else None
    # A softmax's Hessian takes a pass for each pair of classes, which only a sample or a small model repays.
    repaid = len(objective.basis) <= 2 or sample or objective.size <= _SMALL / 3
    step = DenseStep(objective, sample) if _holds_matrix(objective) and repaid else ConjugateStep(objective)
    start = warm_start(objective, sample, penalty.alpha)
    return minimise(objective, step, start, penalty, Evidence(step) if alpha == "auto" else None)


def _lasso(examples: Examples, objective: Objective, alpha: Any, l1_ratio: float) -> Solution:
    sample = sample_of(objective) if _holds_matrix(objective) else None

    def make_step(part: Objective) -> FactorStep | ColumnStep:
        return FactorStep(part, sample) if _holds_matrix(objective) else ColumnStep(part)

    if alpha == "auto":
        alpha, start = along_path(examples, objective, float(l1_ratio), make_step)
    else:
        start = warm_start(objective, sample, 0.0)
    return minimise(objective, make_step(objective), start, Penalty(float(alpha), float(l1_ratio)))
