"""The shape that all members share, and where each part of a member's flat parameters lies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.ensemble.inputs import Inputs
from crossentropy.network.layers import Layers

LAYERS, DIRECT, GATES, WIDE, END = range(5)

_WIDE_CELLS = 2**18  # The more wide inputs there are, the fewer hidden units each of them feeds.
_WORK_A_CALL = 2**30  # Parameters times rows: under a tenth of a second, after which Ctrl-C is heard.
_CELLS_A_CALL = 2**18  # Columns times rows, which may have to be gathered first.


class Design(NamedTuple):
    """A member as kernels read it.

    Its parameters are the layers', the direct path's, one log gate a column and the wide table, which begin
    at `starts`. A row of that table has `reach` entries for the first units of layer 1, then one for each
    logit. `base` holds the logits of the base rate, which is what a member of all zeros predicts.
    """

    layers: Layers
    sources: Array
    ramps: Array
    base: Array
    starts: Array
    reach: int

    @classmethod
    def of(cls, inputs: Inputs, hidden: Sequence[int], base: Array) -> "Design":
        """The design for these inputs and hidden layers."""
        width, outputs = len(inputs.sources), len(base)
        layers = Layers.of([width, *hidden, outputs], "relu", "sigmoid" if outputs == 1 else "softmax")
        reach = min(hidden[0], _WIDE_CELLS // max(inputs.wide, 1))
        columns = len(inputs.dense) + len(inputs.levels)
        sizes = [0, layers.parameters, width * outputs, columns, inputs.wide * (reach + outputs)]
        return cls(layers, inputs.sources, inputs.ramps, base, np.cumsum(sizes), reach)

    @property
    def parameters(self) -> int:
        """The number of a member's parameters."""
        return int(self.starts[END])

    @property
    def columns(self) -> int:
        """The number of columns in a compact row, each of which has a gate."""
        return int(self.starts[WIDE] - self.starts[GATES])

    def part(self, parameters: Array, part: int) -> Array:
        """A view of one part of a member's parameters."""
        return parameters[self.starts[part] : self.starts[part + 1]]

    def calls(self, rows: int, batch: int) -> list[slice]:
        """Rows cut into whole batches, few enough at a time for one compiled call."""
        most = min(_WORK_A_CALL // int(self.starts[WIDE]), _CELLS_A_CALL // max(self.columns, 1))
        stride = batch * max(most // batch, 1)
        return [slice(start, start + stride) for start in range(0, rows, stride)]


def as_logits(odds: Array) -> Array:
    """The logits of probabilities in these proportions: one for two classes, else one a class."""
    logs = np.log(odds)
    return (logs[1:] - logs[0] if len(odds) == 2 else logs - logs.mean()).astype(np.float32)
