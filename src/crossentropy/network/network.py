"""The bare network, for textbooks and experiments."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from crossentropy.core.arguments import choice, whole
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array, kernel
from crossentropy.core.losses import sigmoid, softmax
from crossentropy.core.threads import parallel_map, serial_blas
from crossentropy.network.arguments import (
    MOST_PARAMETERS,
    assign,
    largest_finite,
    layer_sizes,
    read_inputs,
    read_problem,
)
from crossentropy.network.layers import ACTIVATIONS, OUTPUTS, SIGMOID, SOFTMAX, Layers, Workspace, aligned
from crossentropy.network.optimizers import AdamW, BoldDriver, Optimizer
from crossentropy.network.passes import Problem, State, output_sums, sweep
from crossentropy.network.training import History, new_state, plan_for, run, workspace

_WORK_A_TASK = 2**24  # Parameters times rows: enough to hide a dispatch to another thread.
_ROWS_AT_ONCE = 96
_MOST_EPOCHS = 10**8


@dataclass(frozen=True)
class Gradient:
    """The mean loss, and its derivatives in the shapes of `Network.weights` and `Network.biases`."""

    weights: list[Array]
    biases: list[Array] | None
    loss: float


@dataclass(frozen=True)
class Trace:
    """Rows on their way through a network and back, as (rows, units) matrices.

    `activations` runs from the inputs to the outputs. `sensitivities[l]` is the derivative of each row's own
    loss by the weighted sums that `weights[l]` makes, so that one row's gradient is the outer product of
    `sensitivities[l]` and `activations[l]`.
    """

    activations: list[Array]
    sensitivities: list[Array]


class Network:
    """A feed-forward network: each layer is f(W a + b) of the one before.

    `sizes` lists each layer's units, inputs first. `activation` is "sigmoid", "tanh" or "relu", and `output`
    "sigmoid", "softmax" or "identity". A weight matrix is (outputs, inputs). Weights that are not given are
    drawn from `seed`, uniformly, with He's variance for ReLU and Glorot's otherwise; biases start at 0.

    >>> from crossentropy.network import SGD
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> net = Network([2, 8, 1], activation="tanh")
    >>> history = net.train(X, Y, optimizer=SGD(0.5), epochs=500, batch_size=1)
    >>> net.predict(X).round(1).ravel()
    array([0., 1., 1., 0.])
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str = "relu",
        output: str = "sigmoid",
        bias: bool = True,
        weights: Sequence[ArrayLike] | None = None,
        biases: Sequence[ArrayLike] | None = None,
        dtype: DTypeLike = "float64",
        seed: int = 0,
    ) -> None:
        sizes = layer_sizes("sizes", sizes, least=2)
        kinds = choice("activation", activation, ACTIVATIONS), choice("output", output, OUTPUTS)
        if output == "softmax" and sizes[-1] == 1:
            raise InputError(
                "A softmax of one output is always 1. Use output='sigmoid', or one output a class."
            )
        if not any(dtype == name or dtype == np.dtype(name) for name in ("float32", "float64")):
            raise InputError(f"dtype must be 'float32' or 'float64', not {dtype!r}.")
        count = whole("The number of weights", sum(a * b for a, b in pairwise(sizes)), most=MOST_PARAMETERS)
        self._layers = Layers.of(sizes, *kinds, bool(bias))
        self._parameters = aligned(count + sum(sizes[1:]), dtype)
        self._seed = whole("seed", seed, least=0)
        self._last_run: tuple[Optimizer | BoldDriver, State] | None = None
        if weights is None:
            self._layers.draw_weights(self._parameters, np.random.default_rng(self._seed))
        else:
            self.weights = weights
        if biases is not None:
            self.biases = biases

    @property
    def sizes(self) -> tuple[int, ...]:
        """Each layer's number of units, inputs first."""
        return tuple(self._layers.sizes.tolist())

    @property
    def dtype(self) -> np.dtype:
        """The type of the weights, and of the arithmetic on them."""
        return self._parameters.dtype

    @property
    def weights(self) -> list[Array]:
        """Each layer's (outputs, inputs) matrix. Writing into one changes the network, until it trains."""
        return self._layers.weights(self._parameters)

    @weights.setter
    def weights(self, values: Sequence[ArrayLike]) -> None:
        assign("weights", self.weights, values)

    @property
    def biases(self) -> list[Array] | None:
        """Each layer's biases, or None for a network without."""
        return self._layers.biases(self._parameters) if self._layers.bias else None

    @biases.setter
    def biases(self, values: Sequence[ArrayLike]) -> None:
        if self.biases is None:
            raise InputError("A network with bias=False has no biases to set.")
        assign("biases", self.biases, values)

    def train(
        self,
        X: ArrayLike,
        Y: ArrayLike,
        loss: str | None = None,
        optimizer: Optimizer | BoldDriver | None = None,
        epochs: int = 100,
        batch_size: int | None = 32,
        shuffle: bool = True,
        keep_weights: bool = False,
        remeasure: bool = False,
    ) -> History:
        """Descend on the loss, averaged over each batch; `batch_size=None` takes all rows at once.

        `loss` is "cross_entropy" (in nats; the default) or "squared_error" (half of it, summed over the
        outputs; the default for an identity output). The optimiser defaults to `AdamW()`, and a further call
        with an equal one carries on where this one ended. The history measures each row as the epoch meets
        it, or with `remeasure` or a `BoldDriver`, all rows again after the epoch. A run that diverges raises
        `InputError`.
        """
        problem = read_problem(self._layers, X, Y, loss, self.dtype)
        optimizer = AdamW() if optimizer is None else optimizer
        if not isinstance(optimizer, Optimizer | BoldDriver):
            raise InputError(f"optimizer must be SGD, AdaGrad, AdamW or BoldDriver, not {optimizer!r}.")
        epochs, rows = whole("epochs", epochs, least=0, most=_MOST_EPOCHS), len(problem.inputs)
        if keep_weights:
            whole("With keep_weights, epochs", epochs, least=0, most=MOST_PARAMETERS // len(self._parameters))
        batch = rows if batch_size is None else min(whole("batch_size", batch_size), rows)
        plan = plan_for(optimizer, batch, self._seed if shuffle and batch < rows else -1, remeasure)
        before = self._last_run[1] if self._last_run and self._last_run[0] == optimizer else None
        state = new_state(optimizer, self._parameters, before)
        parameters = aligned(len(self._parameters), self.dtype)
        parameters[:] = self._parameters
        history = run(self._layers, parameters, problem, optimizer, plan, state, epochs, keep_weights)
        self._parameters, self._last_run = parameters, (optimizer, state)
        return history

    def predict(self, X: ArrayLike) -> Array:
        """The outputs, rows by outputs. A sigmoid or softmax saturates at 0 and 1, and gives no NaN."""
        layers, inputs = self._layers, read_inputs(self._layers, X, self.dtype)
        outputs = np.empty((len(inputs), layers.sizes[-1]), self.dtype)
        stride = -(-_WORK_A_TASK // (len(self._parameters) * _ROWS_AT_ONCE)) * _ROWS_AT_ONCE

        def task(index: int) -> None:
            rows = slice(index * stride, (index + 1) * stride)
            sums = np.empty(outputs[rows].shape)
            signals = aligned(min(len(sums), _ROWS_AT_ONCE) * layers.before[-1], self.dtype)
            if not output_sums(layers, self._parameters, signals, inputs[rows], sums):
                largest_finite("X", inputs)
            outputs[rows] = self._activated(sums)

        parallel_map(task, -(-len(inputs) // stride))
        return outputs

    def loss(self, X: ArrayLike, Y: ArrayLike, loss: str | None = None) -> float:
        """The mean loss over the rows, as `train` defines it. Taken from the logits, it stays finite."""
        problem = read_problem(self._layers, X, Y, loss, self.dtype)
        return self._sweep(problem, self._parameters[:0])

    def gradient(self, X: ArrayLike, Y: ArrayLike, loss: str | None = None) -> Gradient:
        """The derivatives of the mean loss by every weight and bias, by backpropagation.

        >>> Network([1, 1], weights=[[[0.0]]]).gradient([2.0], [1]).weights  # x (p - y)
        [array([[-1.]])]
        """
        layers, flat = self._layers, np.zeros_like(self._parameters)
        value = self._sweep(read_problem(layers, X, Y, loss, self.dtype), flat)
        return Gradient(layers.weights(flat), layers.biases(flat) if layers.bias else None, value)

    def trace(self, X: ArrayLike, Y: ArrayLike, loss: str | None = None) -> Trace:
        """Every layer's activations and sensitivities for these rows.

        >>> trace = Network([1, 1], weights=[[[3.0]]]).trace([1.0], [0], loss="squared_error")
        >>> trace.activations[-1].round(4), trace.sensitivities[-1].round(4)
        (array([[0.9526]]), array([[0.043]]))
        """
        layers, problem = self._layers, read_problem(self._layers, X, Y, loss, self.dtype)
        rows = len(problem.inputs)
        work = Workspace.of(layers, rows, self.dtype)
        self._sweep(problem, np.zeros_like(self._parameters), work)
        *activations, sums = layers.units(work.signals, rows)
        activations.append(self._activated(sums.astype(np.float64)).astype(self.dtype))
        return Trace(activations, [rows * each for each in layers.units(work.sensitivities, rows)[1:]])

    def __repr__(self) -> str:
        layers = self._layers
        kinds = f"activation={ACTIVATIONS[layers.activation]!r}, output={OUTPUTS[layers.output]!r}"
        return f"Network({list(self.sizes)}, {kinds}, bias={layers.bias}, dtype={self.dtype.name!r})"

    def _sweep(self, problem: Problem, gradient: Array, work: Workspace | None = None) -> float:
        rows = len(problem.inputs)
        work = work or workspace(self._layers, self._parameters, rows)
        with serial_blas():
            return sweep(self._layers, self._parameters, work, problem, np.arange(rows), gradient)[0] / rows

    def _activated(self, sums: Array) -> Array:
        if self._layers.output == SOFTMAX:
            softmax(sums, probabilities := np.empty_like(sums), np.empty(len(sums)))
            return probabilities
        if self._layers.output == SIGMOID:
            _squash(sums.reshape(-1))
        return sums


@kernel
def _squash(sums: Array) -> None:
    for j in range(len(sums)):
        sums[j] = sigmoid(sums[j])
