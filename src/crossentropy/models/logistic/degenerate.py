"""The two ways in which plain maximum likelihood has no single answer: aliased terms, and separation."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.design import Scaling
from crossentropy.models.logistic.objective import Objective, Rows, logits_of
from crossentropy.models.logistic.solver import Penalty, minimise

_ALIASED = 1e-12  # The share of a term's variance that the terms before it may leave unexplained.
_POLISHES = 4
_UNDETERMINED = 1e3  # The variance of a standardised weight.
_MOST_NAMED = 10


class Optimum(NamedTuple):
    """Where Newton's method ended, and the terms along which the likelihood still rises, if any."""

    step: DenseStep
    theta: Array
    steps: int
    runaway: Array


def aliased(objective: Objective, sample: Objective | None) -> Array:
    """The terms that are combinations of earlier ones. A sample can clear them all, at little cost."""
    if sample and not len(_dependent(sample, 1e4 * _ALIASED)):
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
    moves some row's logit by about 1. A step may also leap so far that no slope is left to show that. It
    leaves a weight undetermined, and then the fit is drawn back by a slight ridge and run out again.
    """
    optimum = _run_out(objective, sample, start)
    if len(optimum.runaway) or optimum.step.inverse(0.0).diagonal().max() < _UNDETERMINED:
        return optimum
    drawn_back = minimise(objective, DenseStep(objective), start, Penalty(1e-3))
    return _run_out(objective, None, drawn_back.theta)


def _run_out(objective: Objective, sample: Objective | None, start: Array) -> Optimum:
    step, total = DenseStep(objective, sample), float(objective.totals.sum())
    theta, _, steps = minimise(objective, step, start, Penalty(0.0))
    enough = 2 * step.tolerance if sample else 1e-14
    for _ in range(_POLISHES):
        step.restart(*objective.with_hessian(theta))
        if step.point.loss < 1e-9 * objective.totals.min():  # Every row is certain, and right.
            return Optimum(step, theta, steps, _support(theta))
        direction = step.proposal(Penalty(0.0))
        theta, steps = theta + direction, steps + 1
        moving = total * np.vdot(direction, direction) > 1e-3 and _longest_move(objective, direction) > 0.05
        if not moving and Penalty(0.0).gain(step.point, direction) < enough * total:
            break
    return Optimum(step, theta, steps, _support(direction) if moving else np.empty(0, np.intp))


def _support(direction: Array) -> Array:
    reach = np.abs(direction[1:]).max(axis=1)
    return np.flatnonzero(reach > 1e-4 * reach.max()) + 1


def separating(objective: Objective, optimum: Optimum, owners: Array) -> list[int]:
    """The columns to name, given the column that owns each term.

    Where one column parts a class from the rest, the weights of innocent ones run away with it. So the fewest
    of the strongest columns that separate by themselves are named, and then the same among those left.
    """
    strength = np.bincount(owners[1:], np.square(optimum.theta[1:]).sum(axis=1))
    suspects = sorted(set(owners[optimum.runaway].tolist()), key=lambda column: -strength[column])

    def separate(columns: list[int]) -> bool:
        reduced = objective.without(np.flatnonzero(~np.isin(owners, [-1, *columns])))
        return bool(len(maximum_likelihood(reduced, None, reduced.origin()).runaway))

    named: list[int] = []
    while not named or (suspects and len(named) < _MOST_NAMED and separate(suspects)):
        fewest = bisect_left(range(1, len(suspects)), True, key=lambda count: separate(suspects[:count])) + 1
        named, suspects = named + suspects[:fewest], suspects[fewest:]
    return sorted(named)


def _longest_move(objective: Objective, direction: Array) -> float:
    return max(objective.blocks.sum(_moves, objective.scaling, objective.weights(direction)))


def _moves(rows: Rows, scaling: Scaling, weights: Array) -> list[float]:
    moves = np.abs(logits_of(rows.design, scaling, weights))[rows.row_weights() > 0]
    return [float(moves.max(initial=0.0))]
