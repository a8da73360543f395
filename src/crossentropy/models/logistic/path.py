"""The strength of a lasso or elastic net, chosen by held-out loss along a warm-started path."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from crossentropy.core.jit import Array, readonly
from crossentropy.core.progress import listening, report
from crossentropy.models.examples import Examples
from crossentropy.models.folds import Fold, split
from crossentropy.models.logistic.objective import Objective, Rows
from crossentropy.models.logistic.solver import Penalty, Step, minimise

_RATIO = 0.7
_LEAST = 0.01
_WORSE = 1.01
_PATIENCE = 3


@dataclass
class _Trial:
    """One fold, and where its fit stands on the path."""

    training: Objective
    held_out: Objective
    step: Step
    theta: Array

    def advance(self, penalty: Penalty, total: float) -> float:
        """The held-out loss. The loss is a sum, so a part of the rows gets that part of the penalty."""
        scaled = penalty._replace(alpha=penalty.alpha * float(self.training.totals.sum()) / total)
        with listening(None):
            self.theta = minimise(self.training, self.step, self.theta, scaled, tolerance=1e-5).theta
        return self.held_out.at(self.theta).loss


def along_path(
    examples: Examples, objective: Objective, l1_ratio: float, make_step: Callable[[Objective], Step]
) -> tuple[float, Array]:
    """The best alpha, and a theta near its solution. The path starts where all weights are 0."""
    origin, total = objective.origin(), float(examples.totals.sum())
    largest = float(np.abs(objective.at(origin).gradient[1:]).max(initial=0.0)) / l1_ratio
    trials = [_trial(objective, fold, make_step) for fold in split(examples)]
    if not trials or largest < 1e-9 * total:
        return max(largest / 2, 1e-6 * total), origin
    best, least, since = (largest, origin), np.inf, 0
    for point in count():
        report("Choosing the penalty")
        penalty = Penalty(largest * _RATIO**point, l1_ratio)
        loss = sum(trial.advance(penalty, total) for trial in trials)
        since = 0 if loss < least * (1 - 1e-5) else since + 1
        if loss < least:
            best, least = (penalty.alpha, trials[0].theta), loss
        # A flat stretch is no end while terms have yet to enter: a level's turn comes long after a number's.
        entered = trials[0].theta[trials[0].training.scaling.unit != 0].any(axis=1).all()
        if penalty.alpha < _LEAST or (
            since >= _PATIENCE and (loss > _WORSE * least or (entered and _RATIO**point < l1_ratio))
        ):
            break
    return best


def _trial(objective: Objective, fold: Fold, make_step: Callable[[Objective], Step]) -> _Trial:
    training, held_out = (
        replace(
            objective,
            blocks=objective.blocks.map(_weighted, part.weights),
            totals=part.totals,
            rows=part.rows,
        )
        for part in fold
    )
    return _Trial(training, held_out, make_step(training), training.origin())


def _weighted(rows: Rows, weights: Array) -> Rows:
    return rows._replace(weights=readonly(weights))
