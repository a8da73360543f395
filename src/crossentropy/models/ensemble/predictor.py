"""The fitted ensemble: its members' parameters, and how they become logits and a model file."""

from copy import deepcopy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from crossentropy.core.arguments import whole
from crossentropy.core.jit import Array
from crossentropy.core.threads import checkpoint, parallel_map
from crossentropy.models.encoder import Encoder
from crossentropy.models.ensemble.design import Design
from crossentropy.models.ensemble.inputs import Inputs
from crossentropy.models.ensemble.rows import Source
from crossentropy.models.ensemble.steps import Learning, run_batches
from crossentropy.models.ensemble.stopping import Curve
from crossentropy.models.features import Features
from crossentropy.network.arguments import layer_sizes
from crossentropy.network.layers import Workspace
from crossentropy.network.optimizers import SGD

_BATCH, _ROWS_A_TASK = 96, 960
_NOT_LEARNING = Learning._make([(SGD().rule(),) * 4, *np.empty((4, 0), np.float32), 1.0])


@dataclass(frozen=True)
class Ensemble:
    """Logits = base + sharpness * (the members' mean logits - base), where `base` gives the base rate.

    `members` has one row of parameters a member. `rows` says how many rows each had, to learn from and to
    stop on: all of them, unless the table was larger than its worker's memory.
    """

    kind: ClassVar[str] = "mlp"

    inputs: Inputs
    hidden: tuple[int, ...]
    base: Array
    members: Array
    sharpness: float
    rows: tuple[int, ...]
    curves: tuple[Curve, ...]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(deepcopy(state))  # joblib may hand over read-only maps, which the kernel refuses.

    @cached_property
    def design(self) -> Design:
        return Design.of(self.inputs, self.hidden, self.base)

    def logits(self, features: Features) -> Array:
        """Rows by outputs."""
        design, rows, count = self.design, self.inputs.rows(features), len(features.codes)
        total, order = np.zeros((count, len(self.base))), np.arange(count)

        def task(index: int) -> None:
            part = slice(index * _ROWS_A_TASK, (index + 1) * _ROWS_A_TASK)
            work = Workspace.of(design.layers, min(count, _BATCH), np.float32)
            for parameters in self.members:
                add_logits(design, parameters, work, rows, order[part], total[part])

        parallel_map(task, -(-count // _ROWS_A_TASK))
        return self.base + self.sharpness * (total / len(self.members) - self.base)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The facts and arrays of a model file."""
        facts = {"hidden": self.hidden, "sharpness": self.sharpness, "rows": self.rows}
        arrays = {"base": self.base, "members": self.members}
        arrays |= {f"inputs.{field.name}": getattr(self.inputs, field.name) for field in fields(Inputs)}
        for number, curve in enumerate(self.curves):
            arrays[f"curve.{number}"] = np.array([curve.epoch, curve.training, curve.held_out])
        return facts | {"best": [curve.best for curve in self.curves]}, arrays

    @classmethod
    def restore(cls, encoder: Encoder, outputs: int, facts: dict[str, Any], arrays: dict[str, Array]) -> Self:
        """The inverse of `state`. Whatever does not fit raises a ValueError."""
        types = dict.fromkeys(("dense", "large", "levels", "sources"), "intp") | {"ramps": "float32"}
        names = (field.name for field in fields(Inputs))
        inputs = Inputs(*(arrays[f"inputs.{name}"].astype(types.get(name, "float64")) for name in names))
        inputs.check(encoder)
        hidden = layer_sizes("hidden", facts["hidden"], least=1)
        base = arrays["base"].astype(np.float32).reshape(outputs)
        members = arrays["members"].astype(np.float32)
        curves = tuple(_curve(arrays[f"curve.{number}"], best) for number, best in enumerate(facts["best"]))
        rows = tuple(map(int, facts["rows"]))
        ensemble = cls(inputs, hidden, base, members, float(facts["sharpness"]), rows, curves)
        if not len(rows) == len(curves) > 0 or members.shape != (len(curves), ensemble.design.parameters):
            raise ValueError("the members' weights do not fit their layers")
        return ensemble


def _curve(table: Array, best: int) -> Curve:
    epoch, training, held_out = table.reshape(3, -1)
    return Curve(epoch, training, held_out, whole("best", best, least=0, most=len(epoch) - 1))


def add_logits(
    design: Design, parameters: Array, work: Workspace, rows: Source, order: Array, logits: Array
) -> None:
    """Add one member's logits for the rows in `order` to `logits`."""
    for part in design.calls(len(order), _BATCH):
        checkpoint()
        run_batches(design, parameters, work, _NOT_LEARNING, *rows.compact(order[part]), 0, logits[part])
