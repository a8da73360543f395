"""Where a network keeps its numbers: all parameters in one flat buffer, and a batch's signals in another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from crossentropy.core.jit import Array

ACTIVATIONS = ("sigmoid", "tanh", "relu")
OUTPUTS = ("sigmoid", "softmax", "identity")
SIGMOID, TANH, RELU = range(3)
SOFTMAX, IDENTITY = 1, 2
_WORTH_ALIGNING = 512  # Finding an array's address takes a microsecond.


class Layers(NamedTuple):
    """A network's shape, as kernels read it. Layer 0 is the inputs.

    The weights that leave layer l start at `starts[l]`, as an (inputs, outputs) matrix, and the biases follow
    them. Without `bias` those stay 0. `before[l]` counts the units of the earlier layers.
    """

    sizes: Array
    starts: Array
    before: Array
    activation: int
    output: int
    bias: bool

    @classmethod
    def of(cls, sizes: Sequence[int], activation: str, output: str, bias: bool = True) -> "Layers":
        """The layout for these numbers of units, inputs first."""
        starts = np.cumsum([0, *((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))])
        kinds = ACTIVATIONS.index(activation), OUTPUTS.index(output)
        return cls(np.array(sizes, np.intp), starts, np.cumsum([0, *sizes]), *kinds, bias)

    @property
    def parameters(self) -> int:
        """The length of the flat buffer."""
        return int(self.starts[-1])

    def weights(self, flat: Array) -> list[Array]:
        """Views of the (outputs, inputs) matrices in the last axis of `flat`."""
        return [block[..., :-1, :].swapaxes(-1, -2) for block in self._blocks(flat)]

    def biases(self, flat: Array) -> list[Array]:
        """Views of the bias vectors in the last axis of `flat`."""
        return [block[..., -1, :] for block in self._blocks(flat)]

    def units(self, flat: Array, rows: int) -> list[Array]:
        """Views of each layer's (rows, units) matrix in a buffer of signals or sensitivities."""
        return [flat[rows * a : rows * b].reshape(rows, b - a) for a, b in pairwise(self.before)]

    def draw_weights(self, flat: Array, random: np.random.Generator) -> None:
        """Uniform weights of a variance that keeps the signals' size: He's for ReLU, else Glorot's."""
        for weights in self.weights(flat):
            outputs, inputs = weights.shape
            limit = np.sqrt(6 / (max(inputs, 1) if self.activation == RELU else inputs + outputs))
            weights[...] = random.uniform(-limit, limit, weights.shape)

    def _blocks(self, flat: Array) -> list[Array]:
        return [
            flat[..., start:end].reshape(*flat.shape[:-1], inputs + 1, outputs)
            for (start, end), (inputs, outputs) in zip(
                pairwise(self.starts), pairwise(self.sizes), strict=True
            )
        ]


class Workspace(NamedTuple):
    """The buffers of one thread, for batches of up to `len(losses) // outputs` rows.

    `signals` holds each layer's activations, but the output layer's weighted sums. A unit's sensitivity is
    the derivative of the loss by its weighted sum. The loss itself is taken in float64, in the last four.
    """

    signals: Array
    sensitivities: Array
    targets: Array
    logits: Array
    slopes: Array
    losses: Array

    @classmethod
    def of(cls, layers: Layers, rows: int, dtype: DTypeLike) -> "Workspace":
        """Room for `rows` rows."""
        units = (aligned(rows * layers.before[-1], dtype) for _ in range(2))
        return cls._make([*units, *np.empty((4, rows * layers.sizes[-1]))])


def aligned(length: int, dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line: a vector load that straddles two costs double."""
    if length < _WORTH_ALIGNING:
        return np.zeros(length, dtype)
    buffer = np.zeros(length + 16, dtype)
    start = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[start : start + length]
