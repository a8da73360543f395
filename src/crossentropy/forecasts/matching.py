"""Which column of a forecast is about which outcome. Labels are matched by name, never by their order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.jit import Array
from crossentropy.core.probabilities import renormalised
from crossentropy.forecasts.rows import Rows
from crossentropy.tables.columns import plain_number
from crossentropy.tables.labels import MOST_CLASSES, survey
from crossentropy.tables.table import Block, Schema, Table

PREFIX = "p_"  # A column p_spam is about the class spam.


@dataclass(frozen=True)
class Matching:
    """The classes, the forecast's column for each (None if they are in order), and the outcomes' numbers.

    `numbers` gives the class number of each category code or, beside `values`, of each numeric label. Without
    it numeric outcomes are the targets already, or with `flipped` their complements. Where outcomes are
    distributions, `shares` has their column for each class. A class without a name is None, and with `lumps`
    it stands for several outcomes.
    """

    classes: tuple[Any, ...]
    name: str
    columns: Array | None = None
    numbers: Array | None = None
    values: Array | None = None
    shares: Array | None = None
    flipped: bool = False
    lumps: bool = False

    def rows(self, outcomes: Block, forecast: Block, weights: Array | None) -> Rows:
        """One block, as the losses take it."""
        matrix = forecast.numbers if self.columns is None else forecast.numbers[:, self.columns]
        return Rows(self._targets(outcomes), matrix, weights, outcomes.start)

    def _targets(self, block: Block) -> Array:
        if self.shares is not None:
            blank = np.isnan(block.numbers).all(axis=1, keepdims=True)
            filled = np.where(blank, 1 / len(self.shares), block.numbers[:, self.shares])
            targets = np.where(blank, np.nan, renormalised(filled, self.name, block.start))
            return targets[:, 1:] if len(self.shares) == 2 else targets
        if self.numbers is None:
            return np.float64(1) - block.numbers if self.flipped else block.numbers
        places = block.codes if self.values is None else np.searchsorted(self.values, block.numbers)
        return np.append(self.numbers, np.nan)[places]  # A missing code is -1, and NaN sorts last.


def match(outcomes: Table, forecast: Table, names: tuple[str, str], classes: Any, positive: Any) -> Matching:
    """Match the outcomes to a forecast's columns. Messages call the two by `names`."""
    _check_shapes(outcomes, forecast, names)
    given = None if classes is None else _plain_classes(classes)
    positive = positive.item() if isinstance(positive, np.generic) else positive
    if positive is not None and given is not None and positive not in given:
        raise InputError(f"positive={positive!r} is not among the classes, {listing(given)}.")
    if len(outcomes.schema.names) > 1:
        return _for_distributions(outcomes.schema, forecast.schema, names, given, positive)
    if len(forecast.schema.names) == 1:
        return _for_one_column(outcomes, forecast.schema, names, given, positive)
    return _for_many_columns(outcomes, forecast.schema, names, given, positive)


def _check_shapes(outcomes: Table, forecast: Table, names: tuple[str, str]) -> None:
    if outcomes.rows == 0:
        raise InputError(f"{names[0]} has no rows.")
    for table, name in zip((outcomes, forecast), names, strict=True):
        if table.sparse or not table.schema.names or "date" in table.schema.kinds:
            raise InputError(f"{name} must have one or more columns, and be neither sparse nor dates.")
    if forecast.schema.levels:
        found = listing(next(iter(forecast.schema.levels.values())), 3)
        raise InputError(f"{names[1]} must hold probabilities, not text ({found}). The outcomes come first.")
    if "identifier" in outcomes.schema.kinds:
        raise InputError(f"{names[0]} has too many different values to be outcomes.")


def _plain_classes(classes: Any) -> list[Any]:
    if isinstance(classes, str | set | frozenset) or not np.iterable(classes):
        raise InputError(f"classes must be a list with the outcome of each column, not {classes!r}.")
    plain = [each.item() if isinstance(each, np.generic) else each for each in classes]
    if len(set(plain)) < len(plain):
        raise InputError(f"classes must all differ, but they are {listing(plain)}.")
    return plain


def _for_one_column(
    outcomes: Table, forecast: Schema, names: tuple[str, str], given: list[Any] | None, positive: Any
) -> Matching:
    """The column is the probability of `positive`, against all other outcomes."""
    if not outcomes.schema.levels and positive is None and set(given or ()) <= {0, 1}:
        return Matching(_zero_and_one(outcomes.schema), names[0])
    labels, soft = _labels(outcomes, names[0])
    if given is not None:
        _check_covered(labels, given, f"classes holds only {listing(given)}", names[0])
    known = labels if given is None else given
    if positive is None:
        positive = _implied_positive(known, forecast, names)
    if positive not in known and not {*known, positive} <= {0, 1}:
        absent = f"positive={positive!r} never occurs in {names[0]}, which holds {listing(labels)}."
        if len(labels) > 1:
            raise InputError(f"{absent} If that is right, list all outcomes in classes=.")
        remark(absent)
    others = [label for label in known if label != positive]
    matching = Matching((others[0] if len(others) == 1 else None, positive), names[0], lumps=len(others) > 1)
    if soft:
        return replace(matching, flipped=positive == 0)
    return _numbered(matching, outcomes.schema, labels, [label == positive for label in labels])


def _implied_positive(labels: Sequence[Any], forecast: Schema, names: tuple[str, str]) -> Any:
    if set(labels) <= {0, 1}:
        return 1
    if (
        forecast.named
        and (label := _read_names(forecast.names, labels)[0]) in labels
        and isinstance(label, str)
    ):
        return label
    raise InputError(
        f"{names[0]} holds {listing(labels)}, and {names[1]} is one column of forecasts. "
        "Name the outcome that it forecasts with positive=."
    )


def _for_many_columns(
    outcomes: Table, forecast: Schema, names: tuple[str, str], given: list[Any] | None, positive: Any
) -> Matching:
    levels = next(iter(outcomes.schema.levels.values()), None)
    classes = _column_classes(forecast, names[1], given, [0] if levels is None else levels)
    if levels is None and set(classes) == set(range(len(classes))):
        matching = _arranged(classes, sorted(classes), positive, names[0])
        return replace(matching, flipped=matching.classes[0] == 1)
    labels, soft = _labels(outcomes, names[0])
    if soft:
        raise InputError(
            f"{names[0]} holds fractions, which are soft labels for the classes 0 and 1, but the columns of "
            f"{names[1]} stand for {listing(classes)}. Give one distribution a row."
        )
    offer = f"the columns of {names[1]} stand for {listing(classes)}"
    if given is None:
        offer += ". Name the outcome of each column with classes="
    _check_covered(labels, classes, offer, names[0])
    matching = _arranged(classes, classes, positive, names[0])
    places = {label: place for place, label in enumerate(matching.classes)}
    return _numbered(matching, outcomes.schema, labels, [places[label] for label in labels])


def _for_distributions(
    outcomes: Schema, forecast: Schema, names: tuple[str, str], given: list[Any] | None, positive: Any
) -> Matching:
    count, width = len(outcomes.names), len(forecast.names)
    if outcomes.levels or not (width == count or (width, count) == (1, 2)):
        raise InputError(
            f"{names[0]} has {count} columns, so its rows must be distributions over the same classes as "
            f"those of {names[1]}, which has {width}."
        )
    own = _column_classes(outcomes, names[0], given, [positive])
    if width == 1:
        positive = _implied_positive(own, forecast, names) if positive is None else positive
        by_class = _arranged(own, own, positive, names[0])
        return replace(
            by_class, columns=None, shares=np.array([own.index(each) for each in by_class.classes])
        )
    classes = _column_classes(forecast, names[1], given, [positive])
    if outcomes.named != forecast.named and set(classes) != set(own):
        classes = own = own if outcomes.named else classes  # Columns without names follow those with them.
    _check_covered(own, classes, f"the columns of {names[1]} stand for {listing(classes)}", names[0])
    matching = _arranged(classes, classes, positive, names[0])
    return replace(matching, shares=np.array([own.index(label) for label in matching.classes]))


def _column_classes(schema: Schema, name: str, given: list[Any] | None, labels: Sequence[Any]) -> list[Any]:
    """The class of each column: by its name, else from `given`, else 0, 1, ..."""
    count = len(schema.names)
    if given is not None and len(given) != count:
        raise InputError(f"{name} has {count} columns, but classes names {len(given)}.")
    if not schema.named:
        return list(range(count)) if given is None else given
    named = _read_names(schema.names, given or labels)
    if given is not None and set(named) != set(given):
        return given
    if len(set(named)) < count:
        raise InputError(f"Two columns of {name} name the same outcome: {listing(schema.names)}.")
    return named


def _read_names(names: Sequence[str], labels: Sequence[Any]) -> list[Any]:
    """Column names are text. Read them as labels like these, without the prefix if they all have it."""
    if all(name.startswith(PREFIX) for name in names) and not set(names) & set(labels):
        names = [name.removeprefix(PREFIX) for name in names]
    if any(isinstance(label, str) for label in labels):
        return list(names)
    return [read_label(name) for name in names]


def read_label(name: str) -> Any:
    """The number or boolean that some text spells, or else the text."""
    for parse in (int, float):
        with suppress(ValueError):
            return parse(name)
    return {"true": True, "false": False}.get(name.lower(), name)


def _arranged(columns: list[Any], classes: list[Any], positive: Any, name: str) -> Matching:
    """Put the columns in the order of `classes`. Of two, the second is the one that results are about."""
    if positive is not None and positive not in classes:
        raise InputError(f"positive={positive!r} is not among the classes, {listing(classes)}.")
    if len(classes) == 2 and classes[0] == positive:
        classes = classes[::-1]
    order = None if classes == columns else np.array([columns.index(label) for label in classes])
    return Matching(tuple(classes), name, order)


def _labels(outcomes: Table, name: str) -> tuple[list[Any], bool]:
    """The outcomes that occur, and whether they are soft labels for 0 and 1."""
    if outcomes.schema.levels:
        return list(*outcomes.schema.levels.values()), False
    found = survey(outcomes)
    if found.fractions and found.outside:
        raise InputError(
            f"{name} is continuous, with values such as {found.fractions[0]:g}. "
            "Outcomes must be classes, or soft labels between 0 and 1."
        )
    if found.fractions:
        return [0, 1], True
    if len(found.values) > MOST_CLASSES:
        raise InputError(f"{name} has more than {MOST_CLASSES:,} different values, the limit on classes.")
    return [plain_number(value, outcomes.schema.kinds[0]) for value in found.values], False


def _zero_and_one(outcomes: Schema) -> tuple[Any, Any]:
    return (False, True) if outcomes.kinds[0] == "boolean" else (0, 1)


def _check_covered(labels: Sequence[Any], classes: Sequence[Any], offer: str, name: str) -> None:
    if unknown := set(labels) - set(classes):
        raise InputError(f"{name} holds {listing(each for each in labels if each in unknown)}, but {offer}.")


def _numbered(matching: Matching, outcomes: Schema, labels: list[Any], numbers: Sequence[int]) -> Matching:
    values = None if outcomes.levels else np.array(labels)
    return replace(matching, numbers=np.array(numbers, np.float64), values=values)
