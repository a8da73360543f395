"""The arguments of an estimate, as counted rows whose columns know what they are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.estimate.counts import Coded, Tally, joined, merge_rows, tally
from crossentropy.estimate.discrete import Contingency
from crossentropy.estimate.spacings import grid_step
from crossentropy.tables.sources import tabulate
from crossentropy.tables.table import Block, Schema, Table

MOST_COLUMNS = 1_000


class Variable(NamedTuple):
    """One column of a sample. `levels` is None for numbers; otherwise the values are places in it.

    `name` is what messages call it, and `column` its own name, if it came with one.
    """

    name: str
    coded: Coded
    levels: Sequence[Any] | None = None
    column: str | None = None

    @property
    def numbers(self) -> Array:
        """The different numbers, in rising order and without NaN; none for a column of categories."""
        values = self.coded.values if self.levels is None else self.coded.values[:0]
        return values[:-1] if len(values) and values[-1] != values[-1] else values

    def as_labels(self) -> "Variable":
        """The same column, with no order or distance between its values."""
        return self if self.levels is not None else self._replace(levels=())


Group = Sequence[Variable]


class Sample(NamedTuple):
    """Different rows and their counts. There is one group of columns for each argument."""

    groups: Sequence[Group]
    counts: Array

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def variables(self) -> list[Variable]:
        return [variable for group in self.groups for variable in group]

    def joint(self, *groups: Group) -> Coded:
        """The columns of some groups as one."""
        return joined([variable.coded for group in groups for variable in group], len(self.counts))

    def contingency(self) -> Contingency:
        """The table of the first group against the second, in strata of the third."""
        return Contingency.of(self.counts, *map(self.joint, self.groups))

    def where(self, kept: Array) -> "Sample":
        """Some of the rows, without the values that only the others had."""
        groups = [[each._replace(coded=each.coded.at(kept)) for each in group] for group in self.groups]
        return Sample(groups, self.counts[kept])

    def regrouped(self, *groups: Group) -> "Sample":
        """The sample of other columns over the same rows, with equal rows merged."""
        coded, counts = merge_rows([variable.coded for group in groups for variable in group], self.counts)
        columns = iter(coded)
        return Sample([[each._replace(coded=next(columns)) for each in group] for group in groups], counts)


def read_sample(**arguments: Any) -> Sample:
    """Count the rows of the arguments side by side. An argument `given` of None is a group of no columns."""
    present = {name: data for name, data in arguments.items() if data is not None or name != "given"}
    tables = dict(zip(present, tabulate(present), strict=True))
    for name, table in tables.items():
        _check(table, name)
    first, *others = tables.values()
    schemas = [table.schema for table in tables.values()]
    coded, counts = first.blocks.sum(_tally, schemas, *(table.blocks for table in others)).distinct()
    columns = iter(coded)
    groups = {
        name: [_variable(table, name, column, next(columns)) for column in table.schema.names]
        for name, table in tables.items()
    }
    sample = Sample([groups.get(name, []) for name in arguments], counts)
    if all(each.coded.size == own.size for each, own in zip(sample.variables, coded, strict=True)):
        return sample
    return sample.regrouped(*sample.groups)


def column_of(block: Block, schema: Schema, name: str) -> Array:
    """One column's codes or numbers."""
    if name in schema.levels:
        return block.codes[:, schema.categorical[name]]
    place = schema.numeric[name]
    return dense(block.numbers[:, place : place + 1])[:, 0]


def dense(numbers: Any) -> Array:
    """A block's numbers as an array, even if they are stored sparsely."""
    return numbers if isinstance(numbers, np.ndarray) else numbers.toarray()


def _check(table: Table, argument: str) -> None:
    names = table.schema.names
    if not table.rows or not names:
        raise InputError(f"{argument} is empty, so there is nothing to estimate from.")
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"{argument} has {len(names):,} columns, and an estimate takes at most {MOST_COLUMNS:,} "
            "together. rank_features measures columns one at a time."
        )
    if "identifier" in table.schema.kinds:
        name = names[list(table.schema.kinds).index("identifier")]
        raise InputError(
            f"Column {name!r} has too many different values to count. Pass a sample of the rows."
        )


def _tally(first: Block, schemas: list[Schema], *others: Block) -> Tally:
    blocks = zip((first, *others), schemas, strict=True)
    return tally([column_of(block, schema, name) for block, schema in blocks for name in schema.names])


def _variable(table: Table, argument: str, column: str, coded: Coded) -> Variable:
    name = repr(column) if table.schema.named else argument if table.vector else f"{column} of {argument}"
    variable = Variable(name, coded, table.schema.levels.get(column), column if table.schema.named else None)
    numbers = variable.numbers
    if len(numbers) and (numbers[0] == -np.inf or numbers[-1] == np.inf):
        raise InputError(f"Column {name} holds infinity. Replace it with a number or a missing value.")
    return _snapped(variable) if 2 < len(numbers) < table.rows / 2 and numbers.dtype == float else variable


def _snapped(variable: Variable) -> Variable:
    """Join the values on a grid that only arithmetic has parted, as it does 0.1 + 0.2 and 0.3."""
    (codes, values), numbers = variable.coded, variable.numbers
    first = np.ones(len(values), bool)
    first[1 : len(numbers)] = np.diff(numbers / np.abs(numbers).max()) > 1e-15
    kept = numbers[first[: len(numbers)]]
    if first.all() or len(kept) < 3 or (numbers == np.rint(numbers)).all() or not grid_step(kept):
        return variable
    return variable._replace(coded=Coded((first.cumsum() - 1)[codes], values[first]))
