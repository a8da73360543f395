"""Passes over the rows of a dense matrix: for outputs, for a gradient, and for whole epochs of descent."""

from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel
from crossentropy.core.sampling import uniform
from crossentropy.network.layers import Layers, Workspace
from crossentropy.network.optimizers import Rule, update
from crossentropy.network.propagation import backward, compare, forward
from crossentropy.network.views import matrix, vector

LOSS, SQUARED_ERROR, RATE = range(3)  # The columns of a record of epochs.
NOTHING = -1  # What is watched when no bold driver steers.
_EXPLOSION = 1e12  # A loss this many times the first one has diverged, finite or not.


class Problem(NamedTuple):
    """Rows to learn, and whether the loss is half the squared error in place of the cross-entropy.

    `magnitude` is the largest square in the data, or 1: the order of a row's loss before any training.
    """

    inputs: Array
    targets: Array
    squared: bool
    magnitude: float


class Plan(NamedTuple):
    """How epochs are run. A negative `seed` keeps the rows in order."""

    batch: int
    seed: int
    remeasure: bool
    watched: int
    grow: float
    shrink: float
    max_rate: float


class State(NamedTuple):
    """What an optimiser carries from step to step. `counts` is (steps, epochs) taken so far."""

    gradient: Array
    means: Array
    squares: Array
    rate: Array
    counts: Array


@kernel
def output_sums(layers: Layers, parameters: Array, signals: Array, inputs: Array, sums: Array) -> bool:
    """Write the output layer's sums, as many rows at once as `signals` holds. Says if `inputs` is finite."""
    depth, width, finite = len(layers.sizes), inputs.shape[1], True
    room = len(signals) // layers.before[depth]
    for start in range(0, len(inputs), room):
        rows = min(room, len(inputs) - start)
        source = vector(inputs, start * width, rows * width)
        for j in range(len(source)):
            signals[j] = source[j]
            finite &= source[j] - source[j] == 0
        forward(layers, parameters, signals, rows, False, vector(signals, 0, 0), start)
        result = vector(signals, rows * layers.before[depth - 1], rows * sums.shape[1])
        place = vector(sums, start * sums.shape[1], len(result))
        for j in range(len(result)):
            place[j] = result[j]
    return finite


@kernel
def sweep(
    layers: Layers, parameters: Array, work: Workspace, problem: Problem, chosen: Array, gradient: Array
) -> tuple[float, float]:
    """The chosen rows' summed loss and squared error, and their mean gradient unless `gradient` is empty."""
    inputs, targets = problem.inputs, problem.targets
    width, outputs = inputs.shape[1], targets.shape[1]
    room, loss, square = len(work.losses) // outputs, 0.0, 0.0
    for start in range(0, len(chosen), room):
        rows = min(room, len(chosen) - start)
        own_inputs, own_targets = matrix(work.signals, 0, rows, width), matrix(work.targets, 0, rows, outputs)
        for i in range(rows):
            row = np.uintp(chosen[start + i])
            for j in range(width):
                own_inputs[i, j] = inputs[row, j]
            for k in range(outputs):
                own_targets[i, k] = targets[row, k]
        forward(layers, parameters, work.signals, rows, False, vector(gradient, 0, 0), start)
        sums = compare(layers, work, rows, outputs, problem.squared, 1.0 / len(chosen))
        loss, square = loss + sums[0], square + sums[1]
        if len(gradient):
            backward(layers, parameters, work, rows, 1.0, gradient, start > 0)
    return loss, square


@kernel
def descend(
    layers: Layers,
    parameters: Array,
    work: Workspace,
    problem: Problem,
    rule: Rule,
    plan: Plan,
    state: State,
    order: Array,
    steps: tuple[int, int],
    record: Array,
    snapshots: Array,
) -> int:
    """Take a range of a run's steps, and return the epoch in which it diverged, or 0.

    Row e of `record` receives the summed loss and squared error of epoch e, and its rate. Row 0 holds the
    values before the first epoch. `snapshots`, unless empty, receives the parameters after each epoch.
    """
    rows, nothing = len(order), vector(state.gradient, 0, 0)
    batches = (rows + plan.batch - 1) // plan.batch
    for step in range(steps[0], steps[1]):
        epoch, start, rate = step // batches + 1, step % batches * plan.batch, state.rate[0]
        if start == 0 and plan.seed >= 0:
            _shuffle(order, uniform(state.counts[1] * rows, rows, plan.seed))
        chosen = vector(order, start, min(plan.batch, rows - start))
        loss, square = sweep(layers, parameters, work, problem, chosen, state.gradient)
        if step == 0 and not plan.remeasure:
            record[0, LOSS] = loss * batches
        state.counts[0] += 1
        update(rule, rate, state.counts[0], parameters, state.gradient, state.means, state.squares)
        record[epoch, LOSS] += loss
        record[epoch, SQUARED_ERROR] += square
        if start + plan.batch < rows:
            continue
        state.counts[1] += 1
        record[epoch, RATE] = rate
        if plan.remeasure:
            loss, square = sweep(layers, parameters, work, problem, order, nothing)
            record[epoch, LOSS], record[epoch, SQUARED_ERROR] = loss, square
        if not record[epoch, LOSS] <= _EXPLOSION * max(record[0, LOSS], rows * problem.magnitude):
            return epoch
        if plan.watched != NOTHING:
            state.rate[0] = _steered(
                plan, rate, record[epoch, plan.watched] - record[epoch - 1, plan.watched]
            )
        for j in range(snapshots.shape[1]):
            snapshots[epoch - 1, j] = parameters[j]
    return 0


@kernel(inline=True, inner=True)
def _steered(plan: Plan, rate: float, change: float) -> float:
    if change > 0.0:
        return rate * plan.shrink
    return min(rate * plan.grow, max(rate, plan.max_rate)) if change < 0.0 else rate


@kernel(inner=True)
def _shuffle(order: Array, chances: Array) -> None:
    """Fill `order` with a random permutation, by Fisher and Yates's method."""
    for i in range(len(order)):
        other = np.uintp(chances[i] * (i + 1))
        order[i] = order[other]
        order[other] = i
