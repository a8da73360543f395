"""How a member splits its rows into those that it learns from and those that stop it."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.folds import likeliest_classes

FOLDS = 8
_MOST_HELD, _MOST_HELD_LOGITS = 2**14, 2**20
_LONGEST_ROUND = 2**16


class Fold(NamedTuple):
    """Each row's likeliest class and its weight in training; and the held-out rows' numbers and weights."""

    classes: Array
    weights: Array
    held: Array
    held_weights: Array


def split(targets: Array, weights: Array, outputs: int, copies: bool, seed: int, member: int) -> Fold:
    """Hold out one of 8 folds that share out each class evenly. Every 8 members get new folds.

    With `copies`, a row that counts for several is split, as its copies would be. Of a large fold only a part
    is held out, and it is the common classes that give rows back.
    """
    classes = likeliest_classes(targets).astype(np.int16)
    random = np.random.default_rng([seed, member, 1])
    fold, turns = _dealt(classes, seed, member)
    held = weights[fold]
    if copies:
        fold = np.union1d(fold, np.flatnonzero(weights >= 2))
        whole = np.maximum(weights[fold], 1).astype(np.int64)
        held = weights[fold] * np.where(whole > 1, random.binomial(whole, 1 / FOLDS) / whole, 1)
        fold, held, turns = fold[held > 0], held[held > 0], 1.0
    chances = _chances(classes[fold], min(_MOST_HELD, _MOST_HELD_LOGITS // outputs))
    used, rest = random.random(len(fold)) < chances, weights.astype(np.float32)
    rest[fold[used]] = (weights[fold] - held)[used]
    return Fold(classes, rest, fold[used], (held / chances / turns)[used])


def _dealt(classes: Array, seed: int, member: int) -> tuple[Array, Array | float]:
    """The member's rows in rising order, and how many of 8 members get each of them.

    That is one, unless so few rows lie outside the commonest class that some folds would have none. Such a
    fold could not reward any learning, so those rows are dealt round again.
    """
    order = _shuffled(len(classes), np.random.default_rng([seed, member // FOLDS]))
    fold = order[np.argsort(classes[order], kind="stable")[member % FOLDS :: FOLDS]]
    others = classes != np.bincount(classes, minlength=1).argmax()
    if not 0 < np.count_nonzero(others) < FOLDS:
        return np.sort(fold).astype(np.intp), 1.0
    few = order[others[order]]
    fold = np.sort(np.append(fold[~others[fold]], few[member % len(few)])).astype(np.intp)
    return fold, np.where(others[fold], FOLDS / len(few), 1.0)


def _shuffled(rows: int, random: np.random.Generator) -> Array:
    order = np.arange(rows, dtype=np.min_scalar_type(rows))
    random.shuffle(order)
    return order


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

    Weights act through this alone, so that no single heavy row can throw a step. To save memory, a round of a
    large table is taken in random parts.
    """
    rows, total = len(weights), weights.sum(dtype=np.float64)
    scale = np.clip(total, np.count_nonzero(weights), max(rows, _LONGEST_ROUND)) / total
    order = np.arange(rows) if rows <= _LONGEST_ROUND else _shuffled(rows, random)
    parts, waiting = cycle(np.array_split(order, -(-rows // _LONGEST_ROUND))), np.empty(0, np.intp)
    while True:
        while len(waiting) < length:
            part = next(parts)
            ends = np.cumsum(weights[part], dtype=np.float64) * scale + random.random()
            drawn = np.repeat(part, np.diff(np.floor(ends), prepend=0).astype(np.intp))
            random.shuffle(drawn)
            waiting = np.concatenate([waiting, drawn], dtype=np.intp)
        yield waiting[:length]
        waiting = waiting[length:]
