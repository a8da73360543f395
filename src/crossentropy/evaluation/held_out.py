"""A model's predictions for the rows that it did not see."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.jit import Array
from crossentropy.core.threads import serial_blas
from crossentropy.forecasts import Score, score_logits
from crossentropy.forecasts.scoring import Scored
from crossentropy.models.examples import Examples
from crossentropy.models.features import Matching, match
from crossentropy.models.model import Model, Predictor, convert
from crossentropy.tables.table import Block


class Predictions(NamedTuple):
    """The held-out rows of one block."""

    targets: Array
    logits: Array
    weights: Array


def predictions(model: Model, held_out: Examples) -> Blocks[Predictions]:
    """The model's logits for the rows of positive weight."""
    table = held_out.table
    with serial_blas():
        return table.blocks.map(
            _predict, model.predictor, match(model.encoder, table), held_out.targets, held_out.weights
        )


def scored(
    folds: Sequence[Blocks[Predictions]], examples: Examples, base: float | None
) -> tuple[tuple[Blocks[Scored], Score], float]:
    """The score of all folds together, and the share of rows whose likeliest class was right."""
    pooled = folds[0].map(_joined, *folds[1:]) if len(folds) > 1 else folds[0]
    targets, logits, weights = (pooled.map(attrgetter(name)) for name in Predictions._fields)
    result = score_logits(
        targets,
        logits,
        weights if examples.weight_kind else None,
        classes=examples.classes,
        weight_kind=examples.weight_kind,
        base=base,
    )
    right, total = pooled.sum(_hits)
    return result, right / total


def _predict(
    block: Block, predictor: Predictor, matching: Matching, targets: Array, weights: Array
) -> Predictions:
    rows = np.flatnonzero(weights)
    features = matching(Block(block.numbers[rows], block.codes[rows], block.start))
    return Predictions(targets[rows], predictor.logits(features), weights[rows])


def _joined(*folds: Predictions) -> Predictions:
    return Predictions(*map(np.concatenate, zip(*folds, strict=True)))


def _hits(held: Predictions) -> tuple[float, float]:
    targets, guesses = held.targets, convert(held.logits, "class_numbers")
    if held.logits.shape[1] == 1:
        right = np.where(guesses, targets[:, 0], 1 - targets[:, 0])
    else:
        right = (
            targets[:, 0] == guesses if targets.shape[1] == 1 else targets[np.arange(len(guesses)), guesses]
        )
    return float((right * held.weights).sum()), float(held.weights.sum())
