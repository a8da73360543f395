"""Rows to learn from: features, targets and weights, checked once."""

from collections.abc import Collection, Mapping, Sized
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError, counted, listing, remark
from crossentropy.core.jit import Array
from crossentropy.tables.categorical import Categorical, categorical_names, check_categorical
from crossentropy.tables.labels import read_labels
from crossentropy.tables.sources import tabulate
from crossentropy.tables.table import Level, Table
from crossentropy.tables.weights import WeightKind, read_weights


@dataclass(frozen=True)
class Examples:
    """A table with targets (see `tables.labels.Labels`) and weights.

    A row of weight 0 is absent in every respect. That is how rows without a label are left out, and how rows
    are held out, with no copy of the table. `totals` is each class's summed weight, and `rows` counts the
    rows that are present. `chosen` names the columns that the caller asked to have as categories, and
    `ignored` gives the reason for each column that is not to be used.
    """

    table: Table
    classes: tuple[Level, ...]
    targets: Blocks[Array]
    weights: Blocks[Array] | None
    totals: Array
    rows: int
    soft: bool = False
    weight_kind: WeightKind | None = None
    unlabelled: int = 0
    chosen: Collection[str] = ()
    ignored: Mapping[str, str] = field(default_factory=dict)

    @property
    def outputs(self) -> int:
        return outputs_for(self.classes)

    def reweighted(self, weights: Blocks[Array]) -> "Examples":
        """The same examples with other weights."""
        totals, rows = self.targets.sum(class_totals, weights, len(self.classes))
        return replace(self, weights=weights, totals=totals, rows=rows)


def outputs_for(classes: Sized) -> int:
    """The number of logits a row: one for two classes, else one a class."""
    return 1 if len(classes) == 2 else len(classes)


def read_examples(
    features: Any,
    labels: Any,
    sample_weight: Any = None,
    weight_kind: WeightKind | None = None,
    categorical: Categorical = None,
) -> Examples:
    """Check the arguments of a fit, and find the classes."""
    if labels is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    arguments = {"X": features, "y": labels} | (
        {} if sample_weight is None else {"sample_weight": sample_weight}
    )
    chosen = categorical_names(features, categorical)
    table, column, *weight_column = tabulate(arguments, chosen)
    _check_shape(table, chosen)
    name = (
        f"column {column.schema.names[0]!r}" if column.schema.named and len(column.schema.names) == 1 else "y"
    )
    found = read_labels(column, name)
    if found.unlabelled == table.rows:
        raise InputError(f"No row has a label: {name} is missing (NaN) throughout.")
    if found.unlabelled:
        remark(f"Left out {counted(found.unlabelled, 'row')} without a label.")
    weights, kind = found.labelled.map(np.asarray, np.float64) if found.labelled else None, None
    if weight_column:
        given = read_weights(weight_column[0], weight_kind, found.labelled)
        weights, kind = given.blocks, given.kind
    totals, rows = found.targets.sum(class_totals, weights, len(found.classes))
    examples = Examples(
        table, found.classes, found.targets, weights, totals, rows, found.soft, kind, found.unlabelled, chosen
    )
    return examples if len(totals) > 1 and totals.all() else _without_empty_classes(examples, name)


def class_totals(targets: Array, weights: Array | None, classes: int) -> tuple[Array, int]:
    """One block's summed weight by class, and its number of rows of positive weight."""
    rows = len(targets) if weights is None else int(np.count_nonzero(weights))
    if classes != 2 and targets.shape[1] == 1:
        return np.bincount(targets[:, 0].astype(np.intp), weights, classes) * 1.0, rows
    if classes == 2 and weights is None:
        second = targets.sum()
        return np.array([rows - second, second]), rows
    shares = np.hstack([1 - targets, targets]) if classes == 2 else targets
    return shares.sum(axis=0) if weights is None else np.einsum("i,ik->k", weights, shares), rows


def _check_shape(table: Table, chosen: Collection[str]) -> None:
    check_table(table)
    if not table.rows:
        raise InputError("X has no rows (0 samples), so there is nothing to learn from.")
    check_categorical(chosen, table.schema)


def check_table(table: Table) -> None:
    """Refuse features that are not rows by columns. The wording is what scikit-learn's users know."""
    if table.vector and not table.schema.named:
        raise InputError(
            "X must be a table of rows, not a flat list of values. Reshape your data: to (-1, 1) for one "
            "column, or to (1, -1) for one row."
        )
    if not table.schema.names:
        raise InputError(f"X has 0 feature(s) (shape=({table.rows}, 0)) while a minimum of 1 is required.")


def _without_empty_classes(examples: Examples, name: str) -> Examples:
    kept = np.flatnonzero(examples.totals)
    classes = tuple(examples.classes[place] for place in kept)
    if len(classes) < 2:
        raise InputError(
            f"A classifier needs two classes or more, but {name} has one class: {listing(classes)}."
        )
    targets = examples.targets.map(_renumbered, kept)
    return replace(examples, classes=classes, targets=targets, totals=examples.totals[kept])


def _renumbered(targets: Array, kept: Array) -> Array:
    if targets.shape[1] == 1:
        return np.searchsorted(kept, targets) % len(kept) * 1.0
    return np.ascontiguousarray(targets[:, kept[1:] if len(kept) == 2 else kept])
