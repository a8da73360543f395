"""The outcomes of several variables that have any probability, from a table, a mapping or samples."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.errors import InputError, listing
from crossentropy.core.jit import Array
from crossentropy.core.probabilities import TOLERANCE, distribution_error
from crossentropy.distributions.inputs import labels, numbers
from crossentropy.tables.columns import Column, as_category, is_instance, plain_number
from crossentropy.tables.sources import tabulate
from crossentropy.tables.table import Table
from crossentropy.tables.weights import read_weights

_MOST_KEYS = 2**62


class Support(NamedTuple):
    """Each variable's labels, and the distinct outcomes in rising order: `codes` has a row a variable."""

    labels: tuple[tuple[Any, ...], ...]
    codes: Array
    probabilities: Array

    def groups(self, variables: Sequence[int]) -> Array:
        """A small number for each outcome, which those that agree on `variables` share."""
        keys, span = np.zeros(len(self.probabilities), np.int64), 1
        for variable in variables:
            count = len(self.labels[variable])
            if span * count > _MOST_KEYS:
                keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
            keys *= count
            keys += self.codes[variable]
            span *= count
        return keys if span <= 2 * len(keys) else np.unique(keys, return_inverse=True)[1]

    def masses(self, variables: Sequence[int]) -> Array:
        """For each outcome, the probability that `variables` take the values that they have in it."""
        if len(set(variables)) == len(self.labels):
            return self.probabilities
        groups = self.groups(variables)
        return np.bincount(groups, self.probabilities)[groups]

    def marginal(self, variables: Sequence[int], weights: Array | None = None) -> "Support":
        """The distribution of some variables, with outcomes reweighted in proportion to `weights`."""
        groups = self.groups(variables)
        totals = np.bincount(groups, self.probabilities if weights is None else weights)
        examples = np.zeros(len(totals), np.intp)
        examples[groups] = np.arange(len(groups))
        codes = self.codes[np.ix_(np.array(variables, np.intp), examples[totals > 0])]
        return Support(
            tuple(self.labels[each] for each in variables), codes, totals[totals > 0] / totals.sum()
        )


def from_table(table: Any) -> tuple[Support, list[Any]]:
    """Read an array with an axis a variable, a cross table or a mapping; and any names that it has."""
    values = numbers(table, "table").astype(np.float64, copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        if not (abs(values.sum() - 1) <= TOLERANCE and values.min() >= 0):
            raise distribution_error(values, "the table")
    if isinstance(table, Mapping) or is_instance(table, "pandas", "Series"):
        support = _from_keys(labels(table) or [], values)
        return support, [None] * len(support.labels) if isinstance(table, Mapping) else table.index.names
    if values.ndim == 0:
        raise InputError("table must have an axis for each variable.")
    own = tuple(tuple(labels(table, axis) or range(size)) for axis, size in enumerate(values.shape))
    names = [axis.name for axis in table.axes] if is_instance(table, "pandas", "DataFrame") else None
    if values.all() and values.ndim < 64:  # np.indices is quicker, and needs an axis to spare.
        codes, shares = np.indices(values.shape, np.int32).reshape(values.ndim, -1), values.ravel()
    else:
        codes, shares = np.array(np.nonzero(values), np.int32), values[values > 0]
    support = Support(own, codes, shares / values.sum())
    return support, names or [None] * values.ndim


def from_samples(samples: Any, weights: Any) -> tuple[Support, list[Any]]:
    """The observed frequencies of a table's rows, and the names of its columns. A gap is the outcome None."""
    table, *others = tabulate({"samples": samples} | ({} if weights is None else {"sample_weight": weights}))
    schema = table.schema
    if table.rows == 0 or not schema.names or table.sparse or "identifier" in schema.kinds:
        raise InputError(
            "samples must be a dense table of discrete values, with at least one row and column."
        )
    shares = np.concatenate(list(read_weights(others[0]).blocks)) if others else np.ones(table.rows)
    own, codes = zip(*(_coded(table, place) for place in range(len(schema.names))), strict=True)
    support = Support(own, np.array(codes, np.int32), shares).marginal(range(len(own)))
    return support, list(schema.names) if schema.named else [None] * len(own)


def relabelled(support: Support, names: Sequence[str], outcomes: Any) -> Support:
    """Give variables other labels, by name or in order. Labels must differ, whoever gave them."""
    if not isinstance(outcomes, Mapping):
        if len(outcomes) != len(names):
            raise InputError(f"outcomes must hold a list of labels for each of {listing(names)}.")
        outcomes = dict(zip(names, outcomes, strict=True))
    if unknown := [name for name in outcomes if name not in names]:
        raise InputError(f"outcomes names {listing(unknown)}, but the variables are {listing(names)}.")
    result = tuple(tuple(outcomes.get(name, own)) for name, own in zip(names, support.labels, strict=True))
    for name, new, old in zip(names, result, support.labels, strict=True):
        if not len(set(new)) == len(new) == len(old):
            raise InputError(f"{name} needs {len(old)} different labels, but has {listing(new)}.")
    return support._replace(labels=result)


def _from_keys(keys: list[Any], values: Array) -> Support:
    outcomes = [key if isinstance(key, tuple) else (key,) for key in keys]
    if values.ndim != 1 or len(set(map(len, outcomes))) != 1 or not outcomes[0]:
        raise InputError("Each key of table must hold one label for each variable, and give one probability.")
    columns = list(zip(*outcomes, strict=True))
    places = [{label: place for place, label in enumerate(dict.fromkeys(column))} for column in columns]
    codes = np.array([[own[label] for label in column] for own, column in zip(places, columns, strict=True)])
    return Support(tuple(map(tuple, places)), codes, values).marginal(range(len(places)))


def _coded(table: Table, place: int) -> tuple[tuple[Any, ...], Array]:
    name, kind = table.schema.names[place], table.schema.kinds[place]
    levels = table.schema.levels.get(name)
    own = (table.schema.numeric if levels is None else table.schema.categorical)[name]
    values = np.concatenate([block.column(own, levels is not None) for block in table.blocks])
    if levels is None and values.dtype.kind in "iub" and values.min() >= 0 and values.max() <= len(values):
        occurs = np.bincount(values := values.astype(np.intp)) > 0
        found = [plain_number(value, kind) for value in np.flatnonzero(occurs).tolist()]
        return tuple(found), (np.cumsum(occurs, dtype=np.int32) - 1)[values]
    column = as_category(Column(kind, values, levels))
    known = tuple(column.levels or ())
    if column.values.min() >= 0:
        return known, column.values
    return (*known, None), np.where(column.values < 0, len(known), column.values)
