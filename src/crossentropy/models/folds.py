"""Stratified folds, as weights: a row that is not in a part has weight 0 there."""

from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.sampling import draw
from crossentropy.models.examples import Examples
from crossentropy.tables.table import Block

FOLDS = 5
HOLD_OUT_FROM = 20_000  # With this many rows, one fold alone is a precise enough test.


class Fold(NamedTuple):
    training: Examples
    held_out: Examples


def split(examples: Examples, seed: int = 0) -> list[Fold]:
    """Every fold of a small table, or one of a large table.

    Each class deals its rows to the folds in rounds, each round in a random order. The only row of a class is
    never held out, since no model could have heard of it. Where weights are counts, a row's copies are dealt
    one by one.
    """
    classes, counts = len(examples.classes), examples.weight_kind == "counts"
    blocks, arguments = examples.table.blocks, (examples.targets, examples.weights, classes, counts)
    starts, sizes = zip(*blocks.sum(_class_sizes, *arguments), strict=True)
    ends = np.cumsum(sizes, axis=0)
    # Empty blocks share a start with the next one, and the rows before them too.
    before = dict(zip(starts, ends - sizes + (np.cumsum(ends[-1]) - ends[-1]), strict=True))
    folds = []
    for fold in range(FOLDS if examples.rows < HOLD_OUT_FROM else 1):
        held = blocks.map(_held_out, *arguments, before, ends[-1], fold, seed)
        training = examples.reweighted(held.map(_rest, examples.weights))
        folds.append(Fold(training, examples.reweighted(held)))
    return [fold for fold in folds if fold.held_out.rows and fold.training.totals.all()]


def _strata(targets: Array, weights: Array | None, classes: int, counts: bool) -> tuple[Array, Array]:
    """Each row's likeliest class, and the number of copies of it that there are to deal."""
    strata = targets.argmax(axis=1) if targets.shape[1] > 1 else np.rint(targets[:, 0])
    copies = np.ones(len(targets)) if weights is None else np.ceil(weights) if counts else weights > 0
    return readonly(strata, np.intp), readonly(np.minimum(copies, 2.0**40), np.int64)


def _class_sizes(
    block: Block, targets: Array, weights: Array | None, classes: int, counts: bool
) -> list[tuple[int, Array]]:
    strata, copies = _strata(targets, weights, classes, counts)
    return [(block.start, np.bincount(strata, copies, classes).astype(np.int64))]


def _held_out(
    block: Block,
    targets: Array,
    weights: Array | None,
    classes: int,
    counts: bool,
    before: dict[int, Array],
    sizes: Array,
    fold: int,
    seed: int,
) -> Array:
    strata, copies = _strata(targets, weights, classes, counts)
    shares = np.zeros(block.rows)
    _deal(strata, copies, before[block.start].copy(), sizes, fold, seed, shares)
    return shares if weights is None else shares * weights


@kernel
def _deal(
    strata: Array, copies: Array, dealt: Array, sizes: Array, fold: int, seed: int, shares: Array
) -> None:
    """Find the share of each row's copies that fall to `fold`: one of every FOLDS in a row, at a random place."""
    for i in range(len(strata)):
        first, last = dealt[strata[i]], dealt[strata[i]] + copies[i] - 1
        dealt[strata[i]] += copies[i]
        if copies[i] and sizes[strata[i]] > 1:
            held = last // FOLDS - first // FOLDS - 1
            held += first % FOLDS <= (int(draw(first // FOLDS, seed) * FOLDS) + fold) % FOLDS
            held += last % FOLDS >= (int(draw(last // FOLDS, seed) * FOLDS) + fold) % FOLDS
            shares[i] = held / copies[i]


def _rest(held: Array, weights: Array | None) -> Array:
    return (1.0 if weights is None else weights) - held
