"""A sample of the rows, whose fit starts a large one and whose Hessian guides it."""

from dataclasses import replace

import numpy as np

from crossentropy.core.blocks import Held, row_ranges
from crossentropy.core.jit import Array, readonly
from crossentropy.core.progress import listening
from crossentropy.core.sampling import uniform
from crossentropy.core.threads import parallel_map
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.design import joined
from crossentropy.models.logistic.objective import Objective, Rows
from crossentropy.models.logistic.solver import Penalty, minimise

_LEAST_ROWS = 8000
_ROWS_A_PARAMETER = 25
_MOST_SHARE = 1 / 6  # Beyond this a sample saves too little, and its copy takes too much memory.
_SEED = 1


def sample_of(objective: Objective) -> Objective | None:
    """An objective in memory that estimates this one, or None where the table is too small to need one.

    Rows are drawn from the whole table, since files are often sorted, and each class gets an equal share,
    since the rare ones carry the information. A drawn row is weighted by the inverse of its chance.
    """
    wanted = max(_LEAST_ROWS, _ROWS_A_PARAMETER * objective.size)
    if wanted > _MOST_SHARE * objective.rows:
        return None
    wanted = max(wanted, min(objective.rows // 25, 8 * wanted))  # A better guide saves a pass over all rows.
    rates = wanted / len(objective.totals) / objective.totals
    parts = objective.blocks.sum(_drawn, rates)
    rows = sum(len(part.targets) for part in parts)
    size = -(-len(parts) // len(row_ranges(rows, objective.cells * max(len(objective.basis) / 2, 1))))
    groups = dict(enumerate(parts[first : first + size] for first in range(0, len(parts), size)))
    del parts  # Each group is let go once it is joined.
    blocks = parallel_map(lambda index: _joined(groups.pop(index)), len(groups))
    return replace(objective, blocks=Held(blocks), rows=rows)


def warm_start(objective: Objective, sample: Objective | None, ridge: float) -> Array:
    """The sample's fit, under a ridge of at least 1 a drawn row's weight, since a sample separates easily."""
    if sample is None:
        return objective.origin()
    penalty = Penalty(ridge + float(objective.totals.sum()) / sample.rows)
    with listening(None):
        return minimise(
            sample, DenseStep(sample), sample.origin(), penalty, tolerance=objective.size / sample.rows / 10
        ).theta


def _drawn(rows: Rows, rates: Array) -> list[Rows]:
    targets = rows.targets
    if len(rates) == 2:
        chances = rates[0] + (rates[1] - rates[0]) * targets[:, 0]
    else:
        chances = rates[targets[:, 0].astype(np.intp)] if targets.shape[1] == 1 else targets @ rates
    if len(rows.weights):
        chances *= rows.weights
    drawn = np.flatnonzero(uniform(rows.start, len(targets), _SEED) < chances)
    weights = (rows.weights[drawn] if len(rows.weights) else 1.0) / np.minimum(chances[drawn], 1.0)
    return [Rows(rows.design.take(drawn), targets[drawn], weights, 0)]


def _joined(parts: list[Rows]) -> Rows:
    designs, targets, weights, _ = zip(*parts, strict=True)
    return Rows(
        joined(list(designs)), readonly(np.concatenate(targets)), readonly(np.concatenate(weights)), 0
    )
