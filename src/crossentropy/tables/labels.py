"""A column of labels, or one distribution a row, to classes and numeric targets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.probabilities import renormalised
from crossentropy.tables.columns import plain_number
from crossentropy.tables.table import MISSING, Block, Level, Table

MOST_CLASSES = 1000


@dataclass(frozen=True)
class Labels:
    """Sorted classes, and each row's target as `core.losses.loss_slope` takes it.

    A block of `targets` is rows by 1, holding a class number or, for two classes, the probability of the
    second; or, for soft labels of more classes, rows by classes. A row without a label has a target of 0 and
    is false in `labelled`, which is None where no label is missing.
    """

    classes: tuple[Level, ...]
    targets: Blocks[Array]
    soft: bool
    labelled: Blocks[Array] | None
    unlabelled: int


class Survey(NamedTuple):
    """A numeric column's gaps, its values outside [0, 1], one fraction a block, and its distinct values.

    A block with a fraction lists no values, and one with very many lists only enough to pass the limit.
    """

    missing: int
    outside: int
    fractions: list[float]
    values: list[float]


def survey(table: Table) -> Survey:
    """Survey a table of one numeric column."""
    found = table.blocks.sum(_survey)
    return found._replace(values=sorted(set(found.values)))


def read_labels(table: Table, name: str = "y") -> Labels:
    """Find the classes. Floats within [0, 1] with a fraction among them are soft labels for 0 and 1."""
    schema = table.schema
    if table.sparse or not schema.names:
        raise InputError(f"{name} must be one column of labels, or one distribution a row.")
    if len(schema.names) > 1:
        return _distributions(table, name)
    if schema.levels:
        (levels,) = schema.levels.values()
        _check_count(len(levels) if schema.kinds[0] == "category" else MOST_CLASSES + 1, name)
        return _labels(table, levels, table.blocks.map(_codes), False, table.blocks.sum(_unlabelled))
    found = survey(table)
    if found.fractions and not found.outside:
        return _labels(table, (0, 1), table.blocks.map(_numbers, None), True, found.missing)
    if found.fractions or schema.kinds[0] == "date" or not np.isfinite(found.values).all():
        shown = (
            "dates" if schema.kinds[0] == "date" else f"values such as {(found.fractions or [np.inf])[0]:g}"
        )
        raise InputError(
            f"Unknown label type: {name} is continuous, with {shown}. A classifier needs classes, or soft "
            "labels between 0 and 1. Cut it into classes, or use a regression model."
        )
    _check_count(len(found.values), name)
    known = None if found.values == [*range(len(found.values))] else np.array(found.values)
    classes = [plain_number(value, schema.kinds[0]) for value in found.values]
    return _labels(table, classes, table.blocks.map(_numbers, known), False, found.missing)


def _check_count(classes: int, name: str) -> None:
    if classes > MOST_CLASSES:
        raise InputError(
            f"{name} has more than {MOST_CLASSES:,} different values, which is the limit on classes. If "
            "it is a quantity, cut it into a few classes or use a regression model."
        )


def _labels(
    table: Table, classes: Sequence[Level], targets: Blocks[Array], soft: bool, missing: int
) -> Labels:
    return Labels(tuple(classes), targets, soft, table.blocks.map(_labelled) if missing else None, missing)


def _distributions(table: Table, name: str) -> Labels:
    schema = table.schema
    if schema.levels:
        raise InputError(
            f"{name} has {len(schema.names)} columns, so each must hold one class's probabilities."
        )
    _check_count(len(schema.names), name)
    labels: list[Any] = [*schema.names] if schema.named else [*range(len(schema.names))]
    if (
        schema.named
        and schema.origin == "pandas"
        and all(re.fullmatch(r"0|-?[1-9]\d*", each) for each in labels)
    ):
        labels = [int(each) for each in labels]  # Only pandas can name columns by numbers.
    order, classes = np.argsort(labels), sorted(labels)
    targets = table.blocks.map(_rows_as_distributions, order, name)
    return _labels(table, classes, targets, True, table.blocks.sum(_unlabelled))


def _survey(block: Block) -> Survey:
    values = block.numbers[:, 0]
    if values.dtype.kind == "f":
        values = values[~np.isnan(values)]
    missing = block.rows - len(values)
    if not len(values):
        return Survey(missing, 0, [], [])
    low, high = values.min().item(), values.max().item()
    outside = int(low < 0 or high > 1)
    if values.dtype.kind == "f" and (fractional := values != np.rint(values)).any():
        return Survey(missing, outside, [float(values[fractional.argmax()])], [])
    distinct = [low, high] if high - low <= 1 else np.unique(values)[: MOST_CLASSES + 1].tolist()
    return Survey(missing, outside, [], distinct)


def _labelled(block: Block) -> Array:
    return block.codes[:, 0] != MISSING if block.codes.shape[1] else ~np.isnan(block.numbers).all(axis=1)


def _unlabelled(block: Block) -> int:
    return block.rows - int(np.count_nonzero(_labelled(block)))


def _codes(block: Block) -> Array:
    return np.maximum(block.codes, 0.0)


def _numbers(block: Block, classes: Array | None) -> Array:
    """Class numbers, or the values themselves where they already are the targets."""
    if classes is None:
        return np.fmax(block.numbers, 0.0, dtype=np.float64)
    return np.searchsorted(classes, block.numbers) % len(classes) * 1.0  # A gap sorts last, and becomes 0.


def _rows_as_distributions(block: Block, order: Array, name: str) -> Array:
    filled = np.where(_labelled(block)[:, None], block.numbers[:, order], np.arange(len(order)) == 0)
    targets = renormalised(filled, name, block.start)
    return targets[:, 1:].copy() if len(order) == 2 else targets
