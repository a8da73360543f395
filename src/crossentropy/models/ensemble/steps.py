"""A member's pass over batches of rows: the network engine, with three additions at its inputs.

Each column has a learned gate, which scales all its inputs, so that a member can single out the few columns
that matter. A direct path joins the inputs to the logits, so that what is linear need not be bent into shape.
And wide inputs look up rows of a table, of which a step touches only those that it used.
"""

import math
from typing import NamedTuple

import numpy as np

from crossentropy.core.blas import product
from crossentropy.core.jit import Array, kernel
from crossentropy.models.ensemble.design import DIRECT, GATES, WIDE, Design
from crossentropy.models.ensemble.inputs import GAIN, expand
from crossentropy.models.ensemble.rows import Rows
from crossentropy.network.affine import affine
from crossentropy.network.layers import Workspace
from crossentropy.network.optimizers import Rule, update
from crossentropy.network.propagation import backward, compare, forward
from crossentropy.network.views import matrix, vector


class Learning(NamedTuple):
    """An optimiser for each part of the parameters, their state, and dropout's factors: 0 or `kept`.

    The wide table has no `means`, and its gradient is held for one row of it at a time.
    """

    rules: tuple[Rule, ...]
    gradient: Array
    means: Array
    squares: Array
    masks: Array
    kept: float


@kernel
def run_batches(
    design: Design,
    parameters: Array,
    work: Workspace,
    learning: Learning,
    rows: Rows,
    order: Array,
    step: int,
    logits: Array,
) -> float:
    """Go through the rows in `order`: add their logits to `logits`, or if that has no rows, learn from them.

    Learning counts its steps on from `step`, and returns the summed loss. One kernel does both jobs because
    two would take twice as long to compile.
    """
    layers, starts, gradient = design.layers, design.starts, learning.gradient
    width, units, outputs, given = layers.sizes[0], layers.sizes[1], len(design.base), rows.targets.shape[1]
    batch, top, loss = len(work.losses) // outputs, layers.before[len(layers.sizes) - 1], 0.0
    scales = vector(work.sensitivities, 0, width)  # The inputs have no sensitivities, so their place is free.
    for start in range(0, len(order), batch):
        count, step = min(batch, len(order) - start), step + 1
        chosen, inputs = vector(order, start, count), matrix(work.signals, 0, count, width)
        first = matrix(work.signals, count * width, count, units)
        last = matrix(work.signals, count * top, count, outputs)
        for f in range(width):
            scales[f] = design.ramps[GAIN, f] * math.exp(parameters[starts[GATES] + design.sources[f]])
        expand(rows.values, chosen, design.sources, design.ramps, scales, inputs)
        _start_sums(design, parameters, rows, chosen, first, last)
        affine(inputs, matrix(parameters, starts[DIRECT], width, outputs), design.base, last, True, -np.inf)
        forward(layers, parameters, work.signals, count, True, learning.masks, step)
        if len(logits):
            for i in range(count):
                for k in range(outputs):
                    logits[start + i, k] += last[i, k]
            continue
        for i in range(count):
            for k in range(given):
                work.targets[i * given + k] = rows.targets[chosen[i], k]
        loss += compare(layers, work, count, given, False, 1.0 / batch)[0]
        backward(layers, parameters, work, count, learning.kept, gradient, False)
        first = matrix(work.sensitivities, count * width, count, units)
        last = matrix(work.sensitivities, count * top, count, outputs)
        product(inputs.T, last, matrix(gradient, starts[DIRECT], width, outputs), 0.0)
        _gate_gradient(design, parameters, gradient)
        for part in range(WIDE):
            at, size, rule = starts[part], starts[part + 1] - starts[part], learning.rules[part]
            means, squares = vector(learning.means, at, size), vector(learning.squares, at, size)
            own, slopes = vector(parameters, at, size), vector(gradient, at, size)
            update(rule, rule.rate, step, own, slopes, means, squares)
        _learn_wide(design, parameters, learning, rows, chosen, first, last)
    return loss


@kernel(inner=True)
def _start_sums(
    design: Design, parameters: Array, rows: Rows, chosen: Array, first: Array, last: Array
) -> None:
    """Start layer 1's sums and the logits from the rows' wide inputs."""
    reach, outputs = design.reach, len(design.base)
    for i in range(len(chosen)):
        for j in range(first.shape[1]):
            first[i, j] = 0.0
        for k in range(outputs):
            last[i, k] = 0.0
        for cell in range(rows.starts[chosen[i]], rows.starts[chosen[i] + 1]):
            at, amount = design.starts[WIDE] + rows.places[cell] * (reach + outputs), rows.amounts[cell]
            to_units, to_logits = vector(parameters, at, reach), vector(parameters, at + reach, outputs)
            for j in range(reach):
                first[i, j] += amount * to_units[j]
            for k in range(outputs):
                last[i, k] += amount * to_logits[k]


@kernel(inner=True)
def _learn_wide(
    design: Design,
    parameters: Array,
    learning: Learning,
    rows: Rows,
    chosen: Array,
    first: Array,
    last: Array,
) -> None:
    """Step each wide input that a row has by that row's own gradient, given the batch's sensitivities."""
    reach, size, rule = design.reach, design.reach + len(design.base), learning.rules[WIDE]
    gradient = vector(learning.gradient, design.starts[WIDE], size)
    for i in range(len(chosen)):
        for cell in range(rows.starts[chosen[i]], rows.starts[chosen[i] + 1]):
            at, amount = design.starts[WIDE] + rows.places[cell] * size, rows.amounts[cell] * len(chosen)
            for j in range(reach):
                gradient[j] = amount * first[i, j]
            for k in range(size - reach):
                gradient[reach + k] = amount * last[i, k]
            squares = vector(learning.squares, at, size)
            update(rule, rule.rate, i, vector(parameters, at, size), gradient, squares, squares)


@kernel(inner=True, reorder=True)
def _gate_gradient(design: Design, parameters: Array, gradient: Array) -> None:
    """To scale an input is to scale the weights w that leave it: the derivative by its log gate is w . dw."""
    starts, units, outputs = design.starts, design.layers.sizes[1], len(design.base)
    gates = vector(gradient, starts[GATES], starts[WIDE] - starts[GATES])
    for column in range(len(gates)):
        gates[column] = 0.0
    for f in range(len(design.sources)):
        total = np.float32(0.0)
        for at, size in ((f * units, units), (starts[DIRECT] + f * outputs, outputs)):
            weights, slopes = vector(parameters, at, size), vector(gradient, at, size)
            for j in range(size):
                total += weights[j] * slopes[j]
        gates[design.sources[f]] += total
