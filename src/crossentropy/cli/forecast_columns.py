"""Which columns of a table are forecasts, and which of them together make one forecast of several classes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.probabilities import TOLERANCE
from crossentropy.forecasts.matching import PREFIX, read_label
from crossentropy.tables.files import TableFile


class _Group(NamedTuple):
    """Columns that each name one of the `classes`, before or after the words `common` to them all."""

    common: str
    columns: list[str]
    classes: list[str]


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
        strays = [name for name in free if name not in chosen and _mostly_fractions(head[name])]
        left = f" Left out {listing(strays, 20)}, for values outside 0 to 1." if strays else ""
        remark(f"Took {listing(forecasts, 20)} for the forecasts.{left} --forecast chooses others.")
    return forecasts


def _predicted(columns: list[str]) -> list[_Group]:
    """The columns that `predict` added, which come last."""
    added = columns[columns.index("predicted") + 1 :] if "predicted" in columns else []
    own = [name for name in added if name.startswith(PREFIX)]
    classes = [name.removeprefix(PREFIX) for name in own]
    return [_Group(PREFIX, own, classes)] if len(own) > 1 and own == added[: len(own)] else []


def _groups(head: pl.DataFrame, outcome: str, columns: list[str]) -> Iterator[_Group]:
    """Columns that differ only in naming each outcome, at their end or else their start, are classes."""
    labels = head[outcome].drop_nulls().unique(maintain_order=True).to_list()
    if any(isinstance(label, float) and 0 < label < 1 for label in labels):
        labels = [0, 1]
    worded = bool(labels) and isinstance(labels[0], str)
    read = _spelling(labels) if worded else read_label
    numeric = [name for name in columns if head[name].dtype.is_numeric()]
    for prefix, suffix in _affixes(numeric, lambda text: read(text) in labels[:1]):
        family = {
            name: name.removeprefix(prefix).removesuffix(suffix)
            for name in numeric
            if name.startswith(prefix) and name.endswith(suffix)
        }
        occurring = [name for name in family if read(family[name]) in labels]
        fitting = [own for own in (list(family), occurring) if len(own) > 1 and _sum_to_1(head.select(own))]
        # Rival forecasts may be numbered as outcomes are. Other such columns are logits, or hold a fault.
        if len(occurring) > 2 and (worded or not all(_within_0_and_1(head[name]) for name in occurring)):
            fitting.append(occurring)
        if fitting and len(occurring) == len(labels):
            classes = [read(family[name]) if worded else family[name] for name in fitting[0]]
            yield _Group(prefix + suffix, fitting[0], classes)


def _spelling(labels: list[str]) -> Callable[[str], Any]:
    """Reads text as the one label that it spells in any letter case, or else leaves it."""
    folded = {label.casefold(): label for label in labels}
    return (lambda text: folded.get(text.casefold(), text)) if len(folded) == len(labels) else str


def _affixes(columns: list[str], is_label: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Each (prefix, suffix), one of them empty, that makes a column's name of a label."""
    cuts = [(name[:cut], name[cut:]) for name in columns for cut in range(len(name))]
    prefixes = [(start, "") for start, end in cuts if is_label(end)]
    return list(dict.fromkeys(prefixes + [("", end) for start, end in cuts if start and is_label(start)]))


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
    """A group is called by its common words, unless another forecast has that name."""
    names = ["model" if each.common == PREFIX else each.common.strip("_ .:-") for each in groups]
    name = names[groups.index(group)]
    return name if name and name not in columns and names.count(name) == 1 else "/".join(group.columns)


def _within_0_and_1(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and column.count() > 0 and column.fill_nan(None).is_between(0, 1).all()


def _mostly_fractions(column: pl.Series) -> bool:
    if not column.dtype.is_float() or _within_0_and_1(column):
        return False
    return column.is_between(0, 1).sum() > column.count() / 2


def _sum_to_1(columns: pl.DataFrame) -> bool:
    """Nine rows in ten suffice: scoring then names a faulty one."""
    fits = (columns.drop_nulls().sum_horizontal() - 1).abs() <= TOLERANCE
    return fits.sum() >= 0.9 * len(fits) > 0


def _selection(table: TableFile, group: _Group) -> Any:
    classes = tuple(PREFIX + label for label in group.classes)
    return replace(table.selection(group.columns), renamed=classes)
