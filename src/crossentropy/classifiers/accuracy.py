"""Accuracy as a sum over blocks, for the collections that scikit-learn's cannot take."""

from typing import Any

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.tables.sources import tabulate
from crossentropy.tables.table import Block, Schema
from crossentropy.tables.weights import read_weights


def lazy_accuracy(predicted: Any, y: Any, sample_weight: Any) -> float:
    """The weighted share of rows where the two agree."""
    weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
    ours, truth, *weight = tabulate({"X": predicted, "y": y} | weighted)
    if len(truth.schema.names) != 1 or not truth.rows:
        raise InputError("y must be one column of labels, with one row or more.")
    weights = read_weights(weight[0], None, None).blocks if weight else None
    right, total = ours.blocks.sum(_agreement, ours.schema, truth.blocks, truth.schema, weights)
    return right / total


def _agreement(
    ours: Block, our_schema: Schema, truth: Block, schema: Schema, weights: Array | None
) -> tuple[float, float]:
    weights = np.ones(ours.rows) if weights is None else weights
    return float(weights[_values(ours, our_schema) == _values(truth, schema)].sum()), float(weights.sum())


def _values(block: Block, schema: Schema) -> Array:
    if not schema.levels:
        return block.column(0, categorical=False)
    return np.array([*schema.levels[schema.names[0]], None], object)[block.codes[:, 0]]
