"""Which columns of a table are forecasts, and which of them together make one forecast of several classes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.probabilities import TOLERANCE
from crossentropy.forecasts.matching import PREFIX, read_label
from crossentropy.tables.files import TableFile


class _Group(NamedTuple):
    """Columns whose names are `prefix` and then a class."""

    prefix: str
    columns: list[str]


def read_forecasts(table: TableFile, outcome: str, asked: list[str], others: list[str]) -> dict[str, Any]:
    """The forecasts by name: the columns `asked` for, or else those that look like probabilities.

    The outcome and the `others` are no forecasts.
    """
    if outcome in asked:
        raise InputError(f"{outcome!r} is the outcome, so it cannot be a forecast too.")
    head = table.head()
    free = [name for name in table.columns if name != outcome and name not in others]
    likely = [name for name in free if name in asked or _within_0_and_1(head[name])]
    predicted = _predicted(free)
    groups = [
        *predicted,
        *_groups(head, outcome, [name for name in likely if not _group_of(name, predicted)]),
    ]
    chosen = asked or (predicted[0].columns if predicted else _unasked(head, likely, groups))
    forecasts = {}
    for name in chosen:
        group = _group_of(name, groups)
        whole = group is not None and set(group.columns) <= set(chosen)
        # Of two classes, either column says all; with its partner it says which class it is about.
        if group and (whole or len(group.columns) == 2):
            forecasts[_title(group, chosen, groups) if whole else name] = _selection(table, group)
        else:
            forecasts[name] = table.column(name)
    if not asked and not predicted:
        remark(f"Took {listing(forecasts, 20)} for the forecasts. --forecast chooses others.")
    return forecasts


def _predicted(columns: list[str]) -> list[_Group]:
    """The columns that `predict` added, which come last."""
    added = columns[columns.index("predicted") + 1 :] if "predicted" in columns else []
    own = [name for name in added if name.startswith(PREFIX)]
    return [_Group(PREFIX, own)] if len(own) > 1 and own == added[: len(own)] else []


def _groups(head: pl.DataFrame, outcome: str, columns: list[str]) -> Iterator[_Group]:
    """Columns that end in the outcomes after one prefix are classes, if they also sum to 1."""
    labels = head[outcome].drop_nulls().unique(maintain_order=True).to_list()
    if any(isinstance(label, float) and 0 < label < 1 for label in labels):
        labels = [0, 1]
    read: Any = str if labels and isinstance(labels[0], str) else read_label
    ends = ((name[:cut], name[cut:]) for name in columns for cut in range(len(name)))
    for prefix in dict.fromkeys(start for start, end in ends if read(end) in labels[:1]):
        family = [name for name in columns if name.startswith(prefix) and head[name].dtype.is_numeric()]
        occurring = [name for name in family if read(name[len(prefix) :]) in labels]
        fitting = [own for own in (family, occurring) if len(own) > 1 and _sum_to_1(head.select(own))]
        if fitting and len(occurring) == len(labels):
            yield _Group(prefix, fitting[0])


def _unasked(head: pl.DataFrame, likely: list[str], groups: list[_Group]) -> list[str]:
    chosen = [name for name in likely if _group_of(name, groups) or (head[name] % 1 > 0).any()]
    if not chosen:
        raise InputError(
            "No column looks like probabilities, which are fractions or percentages with a % sign. "
            "Name the forecasts with --forecast."
        )
    return chosen


def _group_of(name: str, groups: list[_Group]) -> _Group | None:
    return next((group for group in groups if name in group.columns), None)


def _title(group: _Group, columns: list[str], groups: list[_Group]) -> str:
    """A group is called by its prefix, unless another forecast has that name."""
    names = ["model" if each.prefix == PREFIX else each.prefix.rstrip("_ .:-") for each in groups]
    name = names[groups.index(group)]
    return name if name and name not in columns and names.count(name) == 1 else "/".join(group.columns)


def _within_0_and_1(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and column.count() > 0 and column.fill_nan(None).is_between(0, 1).all()


def _sum_to_1(columns: pl.DataFrame) -> bool:
    """Nine rows in ten suffice: scoring then names a faulty one."""
    fits = (columns.drop_nulls().sum_horizontal() - 1).abs() <= TOLERANCE
    return fits.sum() >= 0.9 * len(fits) > 0


def _selection(table: TableFile, group: _Group) -> Any:
    classes = tuple(PREFIX + name.removeprefix(group.prefix) for name in group.columns)
    return replace(table.selection(group.columns), renamed=classes)
