"""`crossentropy score`: how good each forecast in a table is, why, and whether a difference is real."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from crossentropy.cli.options import Bits, Json, Report, Table, Weight, WeightKind, base
from crossentropy.cli.output import say, show_json, show_table
from crossentropy.cli.pages import save_page
from crossentropy.core.errors import InputError, counted
from crossentropy.core.notation import percent, shown_p_value, span

if TYPE_CHECKING:
    from crossentropy.forecasts import Comparison, Pair, Score

# The remedies in the library's messages, as a command line has them.
_REMEDIES = {
    "with positive=.": "with --positive.",
    "positive=": "--positive ",
    "ordered=True": "--ordered",
    " If that is right, list all outcomes in classes=.": "",
    "Name the outcome of each column with classes=.": "Give each outcome a column that ends in its name.",
}


def score(
    table: Table,
    outcome: Annotated[str, Option(metavar="COL", help="The column of what happened.")],
    forecast: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column of probabilities. Repeatable. Default: all such."),
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="OUTCOME", help="What a single column is the probability of, if not 1.")
    ] = None,
    weight: Weight = None,
    weight_kind: WeightKind = None,
    ordered: Annotated[bool, Option("--ordered", help="The rows are in time order.")] = False,
    lags: Annotated[
        int | None, Option(metavar="N", help="With --ordered: how far back rows are tied.")
    ] = None,
    clip: Annotated[float | None, Option(metavar="P", help="Hold probabilities within P and 1 - P.")] = None,
    logits: Annotated[bool, Option("--logits", help="The forecasts are log odds.")] = False,
    bits: Bits = False,
    json: Json = False,
    report: Report = None,
) -> None:
    """Score probability forecasts against their outcomes, and say which is better."""
    from crossentropy.cli.forecast_columns import read_forecasts
    from crossentropy.forecasts import compare

    outcome, weights = table.find(outcome), table.find_all([weight] if weight else None)
    forecasts = read_forecasts(table, outcome, table.find_all(forecast), weights)
    try:
        result = compare(
            table.column(outcome),
            forecasts,
            ordered,
            positive=_label(table, outcome, positive),
            sample_weight=table.column(weights[0]) if weights else None,
            logits=logits,
            clip=clip,
            base=base(bits),
            weight_kind=weight_kind,
            lags=lags,
        )
    except InputError as error:
        keywords = "|".join(map(re.escape, _REMEDIES))
        raise InputError(re.sub(keywords, lambda found: _REMEDIES[found[0]], str(error))) from error
    if json:
        show_json(_record(result, outcome, table.place))
    else:
        _show(result, outcome, table.place)
    if report:
        from crossentropy.reports.scores import score_page

        save_page(score_page(result, outcome), report)


def _label(table: Table, outcome: str, text: str | None) -> Any:
    """An option is text, and must be read as the outcomes were."""
    import polars as pl

    from crossentropy.forecasts.matching import read_label

    if text is None:
        return None
    worded = table.selection([outcome]).text or table.head()[outcome].dtype == pl.String
    return text if worded else read_label(text)


def _verdict(result: "Comparison", place: Callable[[int], str]) -> str:
    (name, only), *others = result.scores.items()
    return result.verdict if others else only.describe(name, place)


def _record(result: "Comparison", outcome: str, place: Callable[[int], str]) -> dict[str, Any]:
    return {
        "outcome": outcome,
        "unit": next(iter(result.scores.values())).unit,
        "forecasts": [{"name": name, **own.to_dict()} for name, own in result.scores.items()],
        "pairs": result.pairs,
        "ranking": result.ranking,
        "verdict": _verdict(result, place),
    }


def _show(result: "Comparison", outcome: str, place: Callable[[int], str]) -> None:
    scores = {name: result.scores[name] for name in result.ranking}
    first = next(iter(scores.values()))
    say(f"Forecasts of {outcome}, in {first.unit} a row. Lower losses are better.", strong=True)
    say()
    show_table(
        ["forecast", "rows", "log loss", "95% interval", "skill", "Brier"],
        ([name, own.rows, own.log_loss, span(own.interval), _skill(own), own.brier]
         for name, own in scores.items()),
    )  # fmt: skip
    say()
    say("Log loss = uncertainty - discrimination + miscalibration (some of which is chance).")
    say()
    show_table(
        ["forecast", "uncertainty", "discrimination", "miscalibration", "by chance", "p-value"],
        ([name, *_parts(own)] for name, own in scores.items()),
    )
    if result.pairs:
        _show_pairs(result.pairs)
    say()
    for note in _notes(scores, place):
        say(note)
    say(_verdict(result, place), strong=True)


def _skill(own: "Score") -> str:
    return percent(own.skill) if math.isfinite(own.skill) else ""


def _parts(own: "Score") -> list[float | str]:
    chance = own.chance_miscalibration, shown_p_value(own.calibration_p_value)
    return [own.uncertainty, own.discrimination, own.miscalibration, *chance]


def _show_pairs(pairs: "list[Pair]") -> None:
    test = "paired t test" if pairs[0].lags is None else "Diebold-Mariano test"
    say()
    say(f"First minus second, on the rows that both cover ({test}{', Holm-corrected' * (len(pairs) > 1)}).")
    say()
    measures = {"log_loss": "log loss", "brier": "Brier"}
    show_table(
        ["first", "second", "rows", "measure", "difference", "95% interval", "p-value"],
        ([pair.first, pair.second, pair.rows, measures[pair.measure], pair.difference, span(pair.interval),
          shown_p_value(pair.p_value)] for pair in pairs),
    )  # fmt: skip


def _notes(scores: "dict[str, Score]", place: Callable[[int], str]) -> list[str]:
    first = next(iter(scores.values()))
    notes = [
        f"{name} has no forecast for {counted(own.gaps, 'row')}." for name, own in scores.items() if own.gaps
    ]
    if len(scores) > 1:
        notes += [own.describe(name, place) for name, own in scores.items() if own.impossible]
    if any(own.impossible for own in scores.values()):
        notes.append("Where a log loss is infinite the Brier score stands in; --clip would bound it.")
    if first.clip is not None:
        notes.append(f"Probabilities were clipped at {first.clip:g}.")
    if first.weight_kind:
        notes.append(f"The weights were taken as {first.weight_kind}.")
    if error := max(own.approximation for own in scores.values()):
        notes.append(f"The table was streamed, so the split is right to within {error:.1g} {first.unit}.")
    return notes
