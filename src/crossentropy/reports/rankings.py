"""The page of `rank`, and the section about columns that the page of `fit` shares."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from crossentropy.core.errors import counted
from crossentropy.core.multiplicity import SIGNIFICANCE
from crossentropy.core.notation import field_title, percent, shown_p_value
from crossentropy.estimate.ranking import Ranking
from crossentropy.reports import plot
from crossentropy.reports.document import Block, Document, Heading, Headlines, Picture, Plot, Table
from crossentropy.reports.wording import amount, base_of, choices, quoted, unit_aside

_MOST_BARS = 20
_MOST_WARNINGS = 10


def rank_page(result: Ranking, target: str) -> Document:
    """Which columns tell the most about a target, alone or, for a selection, together."""
    rows, unit, whole = result.features.to_dicts(), result.unit, result.entropy
    selected = "gain" in rows[0]
    figures = [(amount(whole, unit, whole), f"of uncertainty about {quoted(target, 30)} at the start")]
    if selected:
        summary = f"{counted(len(rows), 'column')}, chosen one by one for what each adds to those before it."
        figures.append((amount(rows[0]["gain"], unit, whole), "removed by the first column chosen"))
    else:
        summary, found = _finding(rows), sum(row["p_value"] < SIGNIFICANCE for row in rows)
        figures.append((amount(rows[0]["information"], unit, whole), "removed by the best column on its own"))
        figures.append((f"{found:,} of {len(rows):,}", "columns tell more than chance would"))
    kinds = "ranges of its values" if result.binned else "classes"
    blocks = [
        Headlines(figures),
        unit_aside(unit),
        f"Across {counted(result.rows, 'row')} and {result.levels:,} {kinds}, guessing {quoted(target)} is "
        f"as hard as picking among {choices(result.entropy, unit)} equally likely answers.",
        *columns(result, "The columns, in the order chosen" if selected else "The columns, best first"),
        Heading("How it was measured"),
        "Numbers were cut into ranges that hold about equally many rows, and a missing value counts as a "
        "value. Even a column of noise seems to tell a little, so what chance alone would give has been "
        "taken out. Information shows that two things go together, not that one causes the other.",
    ]
    return Document("Ranking", f"Which columns tell the most about {quoted(target)}?", summary, blocks)


def columns(result: Ranking, heading: str) -> Iterator[Block]:
    """The bars, any warnings about them, and the whole table."""
    rows = result.features.to_dicts()
    yield Heading(heading)
    if any(row.get("gain", row["information"]) > 0 for row in rows):
        yield from _bars(result, rows)
    else:
        yield "Once what chance alone would give is taken out, no column on its own has any information left."
    if noted := [(row["feature"], row["note"]) for row in rows if row["note"]]:
        yield Table(["column", "take care"], noted[:_MOST_WARNINGS])
    yield _table(rows, result.unit)


def _bars(result: Ranking, rows: list[dict[str, Any]]) -> Iterator[Block]:
    if "gain" in rows[0]:
        yield (
            "Each bar estimates what a column adds to those above it. A copy of an earlier column adds "
            "nothing, and a column that matters only beside another adds more than it tells alone."
        )
    else:
        yield (
            "Each bar is the uncertainty that one column removes on its own. Columns often repeat each "
            "other, so the bars do not add up, and a column with a short bar may still matter beside another."
        )
    draw = partial(plot.ranking, rows, top=_MOST_BARS, base=base_of(result.unit))
    caption = f"The most that a column could remove is {amount(result.entropy, result.unit, result.entropy)}."
    if result.binned:
        caption += f" The target was cut into {result.levels} ranges."
    yield Picture(caption, [Plot("", draw, 78 + 25 * min(len(rows), _MOST_BARS), wide=True)])


def _finding(rows: list[dict[str, Any]]) -> str:
    if not (found := [row for row in rows if row["p_value"] < SIGNIFICANCE]):
        return "No column on its own tells more than chance would."
    return (
        f"The best, {quoted(found[0]['feature'])}, removes {percent(found[0]['share'])} of the uncertainty."
    )


def _table(rows: list[dict[str, Any]], unit: str) -> Table:
    names = list(rows[0])
    titles = {"feature": "column", "information": f"information ({unit})", "gain": f"gain ({unit})"}
    shown: dict[str, Any] = {"share": percent, "p_value": shown_p_value}
    cells = [[shown[name](row[name]) if name in shown else row[name] for name in names] for row in rows]
    headers = [titles.get(name, field_title(name)) for name in names]
    return Table(headers, cells, fold=f"{counted(len(rows), 'column')} in figures").filled()
