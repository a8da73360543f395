"""A fitted classifier as a plain object: an encoder, classes, and a predictor of logits."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError, remark
from crossentropy.core.jit import Array, kernel
from crossentropy.core.losses import sigmoid, softmax
from crossentropy.core.threads import serial_blas
from crossentropy.models.encoder import Encoder
from crossentropy.models.examples import Examples
from crossentropy.models.features import Features, Matching, match, surprise_remarks, surprises
from crossentropy.tables.profile import non_finite, non_finite_error
from crossentropy.tables.sources import tabulate
from crossentropy.tables.table import Block, Level, Table
from crossentropy.tables.weights import WeightKind

Output = Literal["logits", "probabilities", "log_probabilities", "class_numbers"]

_LEAST = float(np.finfo(np.float64).tiny)
_MOST = math.nextafter(1.0, 0.0)


class Predictor(Protocol):
    """The part of a model that turns features into logits."""

    kind: ClassVar[str]

    def logits(self, features: Features) -> Array:
        """Rows by outputs, in float64: one column for two classes, else one a class."""

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """All that a model file must hold: facts that JSON can carry, and arrays by name."""

    @classmethod
    def restore(cls, encoder: Encoder, outputs: int, facts: dict[str, Any], arrays: dict[str, Array]) -> Self:
        """The inverse of `state`. Kernels check no bounds, so a wrong shape must raise a ValueError here."""


@dataclass(frozen=True)
class Training:
    """What a model was fitted on, and the estimator's parameters."""

    rows: int
    unlabelled: int
    weight_kind: WeightKind | None
    totals: tuple[float, ...]
    origin: str
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, examples: Examples, **settings: Any) -> Self:
        totals = tuple(examples.totals.tolist())
        origin = examples.table.schema.origin
        settings |= {"categorical": sorted(examples.chosen) or None}
        return cls(examples.rows, examples.unlabelled, examples.weight_kind, totals, origin, settings)


@dataclass(frozen=True)
class Model:
    """Everything needed to predict, and nothing of the rows that it came from."""

    encoder: Encoder
    classes: tuple[Level, ...]
    predictor: Predictor
    training: Training

    def predict(self, features: Any, output: Output = "probabilities") -> Array:
        """One row of output for each row of a table in memory."""
        (table,) = tabulate({"X": self.needed(features)}, {each.name for each in self.encoder.categories})
        blocks = list(self.predict_blocks(table, output))
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def needed(self, features: Any) -> Any:
        """A frame without the columns that the model does not use; anything else as it is."""
        names = getattr(features, "columns", None) if hasattr(features, "dtypes") else None
        used = self.encoder.used
        if names is None or not self.encoder.named or len(names) <= len(used) or not used:
            return features
        return features[list(used)] if set(used) <= set(names) else features

    def predict_blocks(self, table: Table, output: Output = "probabilities") -> Blocks[Array]:
        """The output block by block, with a remark on any levels and gaps that training did not have."""
        with serial_blas():
            results = table.blocks.map(_predict, self, match(self.encoder, table), output)
        unseen, gaps, faults = results.sum(_findings)
        if faults:
            raise non_finite_error(table.schema, *faults[0])
        for sentence in surprise_remarks(self.encoder, unseen, gaps):
            remark(sentence)
        return results.map(_output)


def convert(logits: Array, output: Output) -> Array:
    """Logits to another output. A probability is never exactly 0 or 1: no outcome is called impossible."""
    if output == "logits":
        return logits
    if output == "class_numbers":
        return (logits[:, 0] > 0).astype(np.intp) if logits.shape[1] == 1 else logits.argmax(axis=1)
    if logits.shape[1] == 1 and output == "probabilities":
        pairs = np.empty((len(logits), 2))
        _both_classes(logits.reshape(-1), pairs.reshape(-1))
        return pairs
    shifted = np.hstack([np.zeros_like(logits), logits]) if logits.shape[1] == 1 else logits.copy()
    probabilities, excess = np.empty_like(shifted), np.empty(len(shifted))
    softmax(shifted, probabilities, excess)
    if output == "log_probabilities":
        return shifted - excess[:, None]
    return probabilities.clip(_LEAST, _MOST, out=probabilities)


@kernel
def _both_classes(logits: Array, pairs: Array) -> None:
    for i in range(len(logits)):
        pairs[2 * i] = min(max(sigmoid(-logits[i]), _LEAST), _MOST)
        pairs[2 * i + 1] = min(max(sigmoid(logits[i]), _LEAST), _MOST)


def _predict(block: Block, model: Model, matching: Matching, output: Output) -> tuple[Any, ...]:
    """The output, the `surprises`, and the first number that cannot be used."""
    features = matching(block)
    complete = _all_finite(features.numbers)
    faults = [] if complete else non_finite(block, features.columns)
    counts = surprises(features, model.encoder, complete)
    if faults:
        return None, *counts, faults
    logits = model.predictor.logits(features)
    if not _all_finite(logits):
        row = block.start + int(np.argmin(np.abs(logits).max(axis=1) < 1e290))
        raise InputError(
            f"Row {row} holds a number so far beyond the training data that the model overflows."
        )
    return convert(logits, output), *counts, faults


def _all_finite(matrix: Any) -> bool:
    """A sum is the quickest test, and einsum's warns of nothing."""
    cells = matrix if isinstance(matrix, np.ndarray) else matrix.data[:, None]
    return cells.dtype.kind != "f" or math.isfinite(np.einsum("ij->", cells))


def _findings(result: tuple[Any, ...]) -> tuple[Any, ...]:
    return result[1:]


def _output(result: tuple[Any, ...]) -> Array:
    return result[0]
