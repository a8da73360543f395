"""How a member splits its rows into those that it learns from and those that stop it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.ensemble.rows import Sample

FOLDS = 8
_MOST_HELD, _MOST_HELD_LOGITS = 2**14, 2**20
_LONGEST_ROUND = 2**16


class Fold(NamedTuple):
    """Each row's weight in training, and the numbers and weights of the rows held out."""

    weights: Array
    held: Array
    held_weights: Array


def split(sample: Sample, outputs: int, counts: bool, seed: int, member: int) -> Fold:
    """Hold out one of 8 folds that share out each class evenly. Every 8 members get new folds.

    A row that `counts` for several is split, as its copies would be. Of a large fold only a part is held out,
    and it is the common classes that give rows back.
    """
    weights, targets = sample.weights, sample.rows.targets
    classes = (targets.argmax(axis=1) if targets.shape[1] > 1 else np.rint(targets[:, 0])).astype(np.int16)
    order = np.random.default_rng([seed, member // FOLDS]).permutation(len(weights))
    fold = order[np.argsort(classes[order], kind="stable")][member % FOLDS :: FOLDS]
    random, held = np.random.default_rng([seed, member, 1]), np.zeros(len(weights))
    held[fold] = weights[fold]
    if counts:
        copied = np.flatnonzero(weights >= 2)
        copies = weights[copied].clip(max=2**60).astype(np.int64)
        held[copied] = weights[copied] * (random.binomial(copies, 1 / FOLDS) / copies)
    fold = np.flatnonzero(held)
    chances = _chances(classes[fold], min(_MOST_HELD, _MOST_HELD_LOGITS // outputs))
    used = random.random(len(fold)) < chances
    fold, rest = fold[used], weights.copy()
    rest[fold] -= held[fold]
    return Fold(rest, fold, held[fold] / chances[used])


def _chances(classes: Array, most: int) -> Array:
    """Each row's chance of staying among about `most` rows, when no class keeps more than it must."""
    if len(classes) <= most:
        return np.ones(len(classes))
    sizes = np.bincount(classes)
    rising = np.sort(sizes)
    allowance = ((most - (np.cumsum(rising) - rising)) / np.arange(len(sizes), 0, -1)).max()
    return np.minimum(allowance / sizes[classes], 1)


def stream(weights: Array, length: int, random: np.random.Generator) -> Iterator[Array]:
    """Row numbers without end, `length` at a time, in shuffled rounds. A row comes up as often as it weighs.

    Weights act through this alone, so that no single heavy row can throw a step.
    """
    total = weights.sum()
    size = np.clip(total, np.count_nonzero(weights), max(len(weights), _LONGEST_ROUND))
    ends, waiting = np.cumsum(weights) * (size / total), np.empty(0, np.intp)
    while True:
        while len(waiting) < length:
            copies = np.diff(np.floor(ends + random.random()), prepend=0).astype(np.intp)
            drawn = np.repeat(np.arange(len(weights)), copies)
            random.shuffle(drawn)
            waiting = np.concatenate([waiting, drawn])
        yield waiting[:length]
        waiting = waiting[length:]
