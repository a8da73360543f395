"""A run of training: many short compiled calls, and the history that they leave."""

from dataclasses import dataclass

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.progress import report
from crossentropy.core.threads import checkpoint, serial_blas
from crossentropy.network.layers import Layers, Workspace, aligned
from crossentropy.network.optimizers import BoldDriver, Optimizer
from crossentropy.network.passes import (
    LOSS,
    NOTHING,
    RATE,
    SQUARED_ERROR,
    Plan,
    Problem,
    State,
    descend,
    sweep,
)

_WORK_A_CALL = 2**29  # Parameters times rows: some tens of milliseconds, after which Ctrl-C is heard.
_MOST_ROWS = 256  # A larger batch is taken in pieces, which stay in the cache.


@dataclass(frozen=True)
class History:
    """A run of training, one entry an epoch.

    `loss` is the mean over rows of what `loss_name` names: "cross_entropy" in nats, or half the
    "squared_error". `mean_squared_error` is the mean over rows and outputs, and `rate` the rate at which the
    epoch ran. Where they were kept, `weights[layer][epoch]` and `biases[layer][epoch]` are the values after
    that epoch.
    """

    loss: Array
    mean_squared_error: Array
    rate: Array
    loss_name: str
    weights: list[Array] | None = None
    biases: list[Array] | None = None


def new_state(optimizer: Optimizer | BoldDriver, parameters: Array, before: State | None) -> State:
    """A copy of the state `before`, or if there is none, the optimiser's state before its first step."""
    buffers = (aligned(len(parameters), parameters.dtype) for _ in range(3))
    state = State._make([*buffers, np.array([float(_inner(optimizer).rate)]), np.zeros(2, np.intp)])
    for new, old in zip(state, before or (), strict=False):
        new[:] = old
    return state


def plan_for(optimizer: Optimizer | BoldDriver, batch: int, seed: int, remeasure: bool) -> Plan:
    """The plan of a run. A bold driver needs the error after each epoch, and so always remeasures."""
    if not isinstance(optimizer, BoldDriver):
        return Plan(batch, seed, bool(remeasure), NOTHING, 1.0, 1.0, 0.0)
    watched = LOSS if optimizer.watch == "loss" else SQUARED_ERROR
    limits = float(optimizer.grow), float(optimizer.shrink), float(optimizer.max_rate)
    return Plan(batch, seed, True, watched, *limits)


def workspace(layers: Layers, parameters: Array, rows: int) -> Workspace:
    """Buffers for passes over `rows` rows."""
    return Workspace.of(layers, min(rows, _MOST_ROWS), parameters.dtype)


def run(
    layers: Layers,
    parameters: Array,
    problem: Problem,
    optimizer: Optimizer | BoldDriver,
    plan: Plan,
    state: State,
    epochs: int,
    keep_weights: bool,
) -> History:
    """Train `parameters` in place."""
    rows, rule = len(problem.inputs), _inner(optimizer).rule()
    work, order = workspace(layers, parameters, rows if plan.remeasure else plan.batch), np.arange(rows)
    record = np.zeros((epochs + 1, 3))
    snapshots = np.empty((epochs, len(parameters) if keep_weights else 0), parameters.dtype)
    steps = epochs * -(-rows // plan.batch)
    stride = max(_WORK_A_CALL // ((len(parameters) + 1000) * (plan.batch + 16)), 1)
    with serial_blas():
        if plan.remeasure:
            record[0, :RATE] = sweep(layers, parameters, work, problem, order, parameters[:0])
        for start in range(0, steps, stride):
            checkpoint()
            report("Training", start / steps)
            span = start, min(start + stride, steps)
            if epoch := descend(
                layers, parameters, work, problem, rule, plan, state, order, span, record, snapshots
            ):
                raise _diverged(epoch, record[epoch, RATE])
    if not np.isfinite(parameters).all():
        raise _diverged(epochs, record[epochs, RATE])
    loss, square, rate = record[1:].T.copy()
    weights = layers.weights(snapshots) if keep_weights else None
    biases = layers.biases(snapshots) if keep_weights and layers.bias else None
    name = "squared_error" if problem.squared else "cross_entropy"
    return History(loss / rows, square / problem.targets.size, rate, name, weights, biases)


def _inner(optimizer: Optimizer | BoldDriver) -> Optimizer:
    return optimizer.optimizer if isinstance(optimizer, BoldDriver) else optimizer


def _diverged(epoch: int, rate: float) -> InputError:
    return InputError(
        f"Training diverged in epoch {epoch}, at a rate of {rate:.3g}. Lower the rate (try {rate / 10:.3g}), "
        "or standardise the inputs. The network keeps the weights that it had before this call."
    )
