"""The form of each column, from a survey of its cells. What the cells leave open is never guessed."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from crossentropy.core.errors import InputError
from crossentropy.tables.files.forms import NUMBERS, PARSERS, Form, is_no_value, tidy, units, without_unit
from crossentropy.tables.files.pieces import Reading

_SCALE = 15  # A column with no more different values than this loses little as categories.
_CODES = 20  # With more different strays than this, and many of them, the numbers are codes too.
_LEAST_CODES = 3  # This many different cells such as 207a or c168 are no slips of the hand.
_QUANTITY = r"""(?x)
    ^[(<>~\u2264\u2265]?\s?[-+\u2212]? (%|\p{Lu}{0,2}\p{Sc}|(USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?|kr\.?)\s)?\s?
    \d+ ((,\d\d)*[.,]\d{3})* ([.,]\d+)?
    ( \s?[-)%°\p{Sc}]\p{L}? | \s\p{L}[\p{L}/²³.%]{0,11} | [.,]\d+\p{L}[\p{L}/²³]{0,5} | \p{Han}{1,2}
    | [kmcµ]?[gml] | [kKM] | lbs?|oz|ft|in|mph | h|hrs?|min|ms|yrs? | [kKMG]B|kWh? )?$"""
_CODE = r"^(\p{L}{1,3}-?\d+|\d+-?\p{L})$"


class Group(NamedTuple):
    """The cells of one column and piece that fit the same forms, and the first of them.

    Beside forms, `traits` may have "gap" (n/a and the like), "twofold" (two forms give different values),
    "long" (more digits than a float holds), "hundreds" (three bare digits), "quantity" (a number, perhaps
    with a unit) and "code" (digits and a letter).
    """

    column: str
    traits: frozenset[str]
    unit: str
    cells: int
    distinct: int
    piece: int
    row: int
    value: str


class Verdict(NamedTuple):
    """A column's form, and what the user should know about it."""

    form: Form
    note: str = ""


def survey(cells: pl.DataFrame, piece: int, reading: Reading) -> list[Group]:
    """Group the cells of columns of text. Each different cell is looked at once, whatever the width."""
    long = pl.concat(cells.get_columns()).to_frame("raw").with_row_index("row").drop_nulls()
    found = long.group_by(pl.col("row").floordiv(max(cells.height, 1)).alias("column"), "raw").agg(
        pl.col("row").min(), cells=pl.len()
    )
    distinct = found["raw"].unique()
    traits = _traits(tidy(distinct, reading), reading)
    described = traits.with_columns(raw=distinct).filter(pl.col("value").is_not_null())
    groups = (
        found.join(described, on="raw")
        .group_by("column", *traits.columns[1:])
        .agg(pl.col("cells").sum(), pl.col("row").min(), pl.col("value").min_by("row"), distinct=pl.len())
        .sort("row")
    )
    names, flags = cells.columns, traits.columns[2:]
    return [
        Group(
            names[each["column"]], frozenset(flag for flag in flags if each[flag]), each["unit"],
            each["cells"], each["distinct"], piece, each["row"] % cells.height, each["value"],
        )
        for each in groups.iter_rows(named=True)
    ]  # fmt: skip


def decimal_marks(columns: list[list[Group]]) -> set[str]:
    """Which of the forms "point" and "comma" some column is in beyond doubt."""
    complete = (_complete(_values(groups)) & {"point", "comma"} for groups in columns)
    return {forms.pop() for forms in complete if len(forms) == 1}


def decide(groups: list[Group], marks: set[str], place: Callable[[Group], str]) -> Verdict:
    """The form of one column. `marks` are the decimal marks of the file, and `place` finds a cell in it."""
    groups = _values(groups)
    complete = _complete(groups)
    signs = {group.unit for group in groups}
    if not complete or len(signs) > 1:
        return _misfit(groups, place)
    unit = signs.pop() if signs else ""
    twofold = next((group for group in groups if "twofold" in group.traits), None)
    if twofold and {"dmy", "mdy"} <= complete:
        raise InputError(
            f"{_cell(twofold, place)}, and no date in it shows whether the day or the month comes first. "
            "Pass --dates dmy or --dates mdy."
        )
    if twofold and {"point", "comma"} <= complete:
        return _by_context(twofold, groups, marks, place)
    if "integer" in complete and any("long" in group.traits for group in groups):
        return Verdict(Form("integer", unit))
    if "comma" in complete and marks == {"comma"}:
        return Verdict(Form("comma", unit))
    return Verdict(Form(next(kind for kind in PARSERS if kind in complete), unit))


def _traits(values: pl.Series, reading: Reading) -> pl.DataFrame:
    bare = without_unit(values)
    fits = {kind: parse(bare if kind in NUMBERS else values) for kind, parse in PARSERS.items()}
    twofold = (fits["point"] != fits["comma"]).fill_null(False) | (fits["dmy"] != fits["mdy"]).fill_null(
        False
    )
    for kind in _ruled_out(reading):
        del fits[kind]
    return pl.DataFrame(
        {
            "value": values,
            "unit": units(values),
            **{kind: found.is_not_null() for kind, found in fits.items()},
            "gap": is_no_value(values),
            "twofold": twofold,
            "long": values.str.len_bytes() > 15,
            "hundreds": values.str.contains(r"^[1-9]\d\d$"),
            "quantity": values.str.contains(_QUANTITY),
            "code": values.str.contains(_CODE) & ~values.str.contains(_QUANTITY),
        }
    )


def _ruled_out(reading: Reading) -> list[str]:
    marks = {None: [], ".": ["comma"], ",": ["plain", "point"]}[reading.decimal]
    return marks + {None: [], "dmy": ["mdy"], "mdy": ["dmy"]}[reading.dates]


def _values(groups: list[Group]) -> list[Group]:
    return [group for group in groups if "gap" not in group.traits]


def _complete(groups: list[Group]) -> set[str]:
    return set(PARSERS).intersection(*(group.traits for group in groups))


def _cell(group: Group, place: Callable[[Group], str]) -> str:
    return f"column {group.column!r} has {group.value[:60]!r} in {place(group)}"


def _by_context(
    twofold: Group, groups: list[Group], marks: set[str], place: Callable[[Group], str]
) -> Verdict:
    """A column of cells such as 1,234 or 1.234. Beside 850, the second is likely to be thousands too."""
    dotted = "plain" in _complete(groups)
    if dotted and ("point" in marks or not (marks or any("hundreds" in each.traits for each in groups))):
        return Verdict(Form("plain", twofold.unit))
    if not dotted and marks == {"comma"}:
        return Verdict(Form("comma", twofold.unit))
    raise InputError(
        f"{_cell(twofold, place)}, where the mark may be a decimal mark or stand between thousands. "
        "Name the decimal mark: pass --decimal . or --decimal ,"
    )


def _misfit(groups: list[Group], place: Callable[[Group], str]) -> Verdict:
    """No form fits every cell: the column is text, unless it is mostly numbers or dates."""
    fitting = Counter[Form]()
    for group in groups:
        fitting.update({Form(kind, group.unit): group.cells for kind in PARSERS if kind in group.traits})
    best = max(fitting, key=fitting.__getitem__, default=Form("plain"))
    fit = [group for group in groups if best.kind in group.traits and best.unit == group.unit]
    strays = [group for group in groups if group not in fit]
    quantities = [group for group in groups if "quantity" in group.traits or group in fit]
    if (
        best.kind == "boolean"
        or max(_share(quantities, groups), _variety(quantities) / _variety(groups)) <= 0.5
    ):
        return Verdict(Form("text"))
    among = "numbers" if best.kind in NUMBERS else "times" if best.kind == "time" else "dates"
    found = f"{_cell(strays[0], place)}, " + (
        f"among {among} such as {fit[0].value!r}" if fit else "with a unit"
    )
    coded = _variety(strays) > _CODES and _share(quantities, groups) < 0.8
    if coded or _are_codes(fit, strays) or _is_scale(fit, strays):
        return Verdict(Form("text"), f"{found}, so its values are taken as categories.")
    mend = (
        f"Correct the cell, or pass --missing {strays[0].value[:60]!r} if it marks a gap"
        if fit
        else "Remove the units"
    )
    raise InputError(
        f"{found}. {mend}; or pass --categorical {groups[0].column!r} if the values are categories."
    )


def _are_codes(fit: list[Group], strays: list[Group]) -> bool:
    codes = [group for group in strays if "code" in group.traits]
    return _variety(codes) >= _LEAST_CODES and all("integer" in group.traits for group in fit)


def _is_scale(fit: list[Group], strays: list[Group]) -> bool:
    """A few values that recur, such as 0, 1, 2, 3+. A rare one must be a word, as in 4, 6, 8, rotary."""
    if _variety(fit) + _variety(strays) > _SCALE:
        return False
    worded = all(group.value.isalpha() and group.value != group.column for group in strays)
    return not fit or _recur(strays) or (worded and _variety(fit) > 2 and _recur(fit))


def _recur(groups: list[Group]) -> bool:
    return sum(group.cells for group in groups) >= 3 * _variety(groups)


def _share(some: list[Group], groups: list[Group]) -> float:
    return sum(group.cells for group in some) / sum(group.cells for group in groups)


def _variety(groups: list[Group]) -> int:
    """The number of different values, which may be too low: pieces cannot tell which values they share."""
    most: dict[object, int] = {}
    for group in groups:
        most[group.traits, group.unit] = max(most.get((group.traits, group.unit), 0), group.distinct)
    return sum(most.values())
