"""Stratified folds, as weights: a row that is not in a part has weight 0 there."""

from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.sampling import draw
from crossentropy.models.examples import Examples
from crossentropy.tables.table import Block

SMALL = 10_000  # Below this many rows a table has five folds. From there one of them is test enough,
LARGE = 50_000  # and from here a tenth of the rows is,
_RARE = 250  # unless so few lie outside the commonest class that a hold-out would have only a handful.


class Fold(NamedTuple):
    training: Examples
    held_out: Examples


class _Deal(NamedTuple):
    """`before` counts what is dealt before each block's rows of each class, and `sizes` each class's rows."""

    before: dict[int, Array]
    sizes: Array
    folds: int
    seed: int


def split(examples: Examples, seed: int = 0) -> list[Fold]:
    """Every fold of a small table, or one of a larger table.

    Each class deals its rows to the folds in rounds, each round from a random fold on. The only row of a
    class is never held out, since no model could have heard of it.
    """
    blocks, classes = examples.table.blocks, len(examples.classes)
    arguments = examples.targets, examples.weights, is_tabulation(examples)
    starts, sizes = zip(*blocks.sum(_class_sizes, *arguments, classes), strict=True)
    others = examples.rows * (1 - examples.totals.max() / examples.totals.sum())
    every = examples.rows < SMALL or (others < _RARE and examples.rows < 20 * LARGE)
    ends, count = np.cumsum(sizes, axis=0), 5 if every or examples.rows < LARGE else 10
    firsts = np.arange(classes) * count * (ends.max() // count + 1)  # Each class has rounds of its own.
    deal, folds = _Deal(dict(zip(starts, firsts + ends - sizes, strict=True)), ends[-1], count, seed), []
    for fold in range(deal.folds if every else 1):
        held = blocks.map(_held_out, *arguments, deal, fold)
        training = examples.reweighted(held.map(_rest, examples.weights))
        folds.append(Fold(training, examples.reweighted(held)))
    return [fold for fold in folds if fold.held_out.rows and fold.training.totals.all()]


def is_tabulation(examples: Examples) -> bool:
    """Whether this is a table of counts, with a row for each class of each combination of the features.

    Holding out one such row would leave only its opposite to learn from, so its copies are dealt one by one.
    Any other row stays whole, or a model would be tested on what it had seen.
    """
    table = examples.table
    if examples.weight_kind != "counts" or examples.soft or table.rows >= SMALL or table.sparse:
        return False
    return len(set(table.blocks.sum(_fingerprints))) <= 0.75 * table.rows


def likeliest_classes(targets: Array) -> Array:
    """The class number by which each row is stratified, whether its label is hard or soft."""
    return targets.argmax(axis=1) if targets.shape[1] > 1 else np.rint(targets[:, 0])


def _fingerprints(block: Block) -> list[bytes]:
    return [row.tobytes() for row in np.hstack([block.numbers, block.codes], dtype=np.float64)]


def _strata(targets: Array, weights: Array | None, copies: bool) -> tuple[Array, Array]:
    """Each row's likeliest class, and the number of copies of it that there are to deal."""
    counts = np.ones(len(targets)) if weights is None else np.ceil(weights) if copies else weights > 0
    return readonly(likeliest_classes(targets), np.intp), readonly(np.minimum(counts, 2.0**40), np.int64)


def _class_sizes(
    block: Block, targets: Array, weights: Array | None, copies: bool, classes: int
) -> list[tuple[int, Array]]:
    return [(block.start, np.bincount(*_strata(targets, weights, copies), classes).astype(np.int64))]


def _held_out(
    block: Block, targets: Array, weights: Array | None, copies: bool, deal: _Deal, fold: int
) -> Array:
    shares, dealt = np.zeros(block.rows), deal.before[block.start].copy()
    _shares(
        *_strata(targets, weights, copies),
        dealt,
        readonly(deal.sizes, np.int64),
        deal.folds,
        fold,
        deal.seed,
        shares,
    )
    return shares if weights is None else shares * weights


@kernel
def _shares(
    strata: Array, copies: Array, dealt: Array, sizes: Array, folds: int, fold: int, seed: int, shares: Array
) -> None:
    """Find the share of each row's copies that fall to `fold`, which gets one from every round."""
    for i in range(len(strata)):
        first, last = dealt[strata[i]], dealt[strata[i]] + copies[i] - 1
        dealt[strata[i]] += copies[i]
        if copies[i] and sizes[strata[i]] > 1:
            held = last // folds - first // folds - 1
            held += first % folds <= (int(draw(first // folds, seed) * folds) + fold) % folds
            held += last % folds >= (int(draw(last // folds, seed) * folds) + fold) % folds
            shares[i] = held / copies[i]


def _rest(held: Array, weights: Array | None) -> Array:
    return (1.0 if weights is None else weights) - held
