"""The two ways in which plain maximum likelihood has no single answer: aliased terms, and separation."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.design import Scaling
from crossentropy.models.logistic.objective import Objective, Rows, logits_of
from crossentropy.models.logistic.solver import Penalty, minimise

_ALIASED = 1e-11  # The share of a term's variance that the terms before it may leave unexplained.
_POLISHES = 4


class Optimum(NamedTuple):
    """Where Newton's method ended, and the terms along which the likelihood still rises, if any."""

    step: DenseStep
    theta: Array
    steps: int
    runaway: Array


def aliased(objective: Objective, sample: Objective | None) -> Array:
    """The terms that are combinations of earlier ones. A sample can clear them all, at little cost."""
    if sample and not len(_dependent(sample, 1e3 * _ALIASED)):
        return np.empty(0, np.intp)
    return _dependent(objective, _ALIASED)


def _dependent(objective: Objective, threshold: float) -> Array:
    """Cholesky's factorisation of Z'Z, passing over each term that adds nothing."""
    gram = objective.gram
    factor, found = np.zeros_like(gram), []
    for term in np.flatnonzero(objective.scaling.unit):
        column = gram[term:, term] - factor[term:, :term] @ factor[term, :term]
        if column[0] > threshold * gram[term, term]:
            factor[term:, term] = column / np.sqrt(column[0])
        else:
            found.append(term)
    return np.array(found, np.intp)


def maximum_likelihood(objective: Objective, sample: Objective | None, start: Array) -> Optimum:
    """Fit without a penalty, ending with exact Newton steps, whose Hessian the standard errors need anyway.

    At a true optimum those steps vanish. Under separation the loss has stopped falling, yet each one still
    moves some row's logit by about 1.
    """
    step, total = DenseStep(objective, sample), float(objective.totals.sum())
    theta, _, steps = minimise(objective, step, start, Penalty(0.0))
    enough = 2 * step.tolerance if sample else 1e-14
    for _ in range(_POLISHES):
        step.restart(*objective.with_hessian(theta))
        direction = step.proposal(Penalty(0.0))
        theta, steps = theta + direction, steps + 1
        moving = total * np.vdot(direction, direction) > 1e-3 and _longest_move(objective, direction) > 0.05
        if not moving and Penalty(0.0).gain(step.point, direction) < enough * total:
            break
    reach = np.abs(direction).max(axis=1)
    reach[0] = 0.0
    return Optimum(step, theta, steps, np.flatnonzero(moving & (reach > 1e-4 * reach.max())))


def separating(objective: Objective, optimum: Optimum, owners: Array) -> Array:
    """The columns to name, given the column that owns each term.

    Where the classes are completely apart every weight runs away, so the answer is the fewest of the
    strongest columns that part them.
    """
    if not _complete(optimum):
        return np.unique(owners[optimum.runaway])
    strength = np.bincount(owners[1:], np.square(optimum.theta[1:]).sum(axis=1))
    order = np.argsort(-strength, kind="stable")

    def enough(count: int) -> bool:
        reduced = objective.without(np.flatnonzero(np.isin(owners, order[count + 1 :])))
        return _complete(maximum_likelihood(reduced, None, reduced.origin()))

    return np.sort(order[: bisect_left(range(len(order) - 1), True, key=enough) + 1])


def _complete(optimum: Optimum) -> bool:
    return bool(optimum.step.point.loss < 1e-9 * optimum.step.objective.totals.sum())


def _longest_move(objective: Objective, direction: Array) -> float:
    return max(objective.blocks.sum(_moves, objective.scaling, objective.weights(direction)))


def _moves(rows: Rows, scaling: Scaling, weights: Array) -> list[float]:
    moves = np.abs(logits_of(rows.design, scaling, weights))[rows.row_weights() > 0]
    return [float(moves.max(initial=0.0))]
