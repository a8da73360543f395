"""A fitted logistic model's weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.encoder import Encoder
from crossentropy.models.features import Features
from crossentropy.models.logistic.design import Scaling, design_of, level_starts, scaling_of
from crossentropy.models.logistic.inference import Inference
from crossentropy.models.logistic.objective import logits_of
from crossentropy.models.logistic.terms import in_own_units


@dataclass(frozen=True)
class Linear:
    """`weights` is standardised terms by outputs, and `alpha` the strength of the penalty that was used."""

    kind: ClassVar[str] = "logistic"

    encoder: Encoder
    weights: Array
    alpha: float
    steps: int
    inference: Inference | None = None

    @cached_property
    def _layout(self) -> tuple[Scaling, Array, Array]:
        return scaling_of(self.encoder), np.flatnonzero(self.encoder.missing), level_starts(self.encoder)

    @cached_property
    def coefficients(self) -> Array:
        """Terms by outputs, in the columns' own units."""
        return in_own_units(self.weights, self._layout[0])

    def logits(self, features: Features) -> Array:
        scaling, gappy, starts = self._layout
        design = design_of(features, gappy, starts)
        logits = logits_of(design, scaling, self.weights)
        if scaling.plain and (gaps := np.flatnonzero(np.isnan(logits[:, 0]))).size:  # Training had none.
            logits[gaps] = logits_of(design.take(gaps), scaling._replace(plain=False), self.weights)
        return logits

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        facts: dict[str, Any] = {"alpha": self.alpha, "steps": self.steps}
        if self.inference is None:
            return facts, {"weights": self.weights}
        facts["inference"] = dict(vars(self.inference))
        return facts, {"weights": self.weights, "inference": facts["inference"].pop("table")}

    @classmethod
    def restore(cls, encoder: Encoder, outputs: int, facts: dict[str, Any], arrays: dict[str, Array]) -> Self:
        terms, inference = level_starts(encoder)[-1], None
        weights = np.array(arrays["weights"], np.float64).reshape(terms, outputs)
        if "inference" in facts:
            inference = Inference(
                arrays["inference"].reshape(4, terms, max(outputs - 1, 1)), **facts["inference"]
            )
        return cls(encoder, weights, float(facts["alpha"]), int(facts["steps"]), inference)
