"""The page of `score`, and the sections about forecasts that the page of `fit` shares."""

from collections.abc import Iterator, Mapping
from functools import partial

from crossentropy.core.errors import counted
from crossentropy.core.multiplicity import SIGNIFICANCE
from crossentropy.core.notation import cut, percent, shown_p_value, span
from crossentropy.forecasts import Comparison, Pair, Score
from crossentropy.reports import plot
from crossentropy.reports.document import Block, Document, Heading, Headlines, Picture, Plot, Table
from crossentropy.reports.plot.results import commonest
from crossentropy.reports.wording import amount, quoted, unit_aside

_MOST_BUDGETS = 5
_MOST_CURVES = 6
_MOST_OPEN_PAIRS = 10


def score_page(result: Comparison, outcome: str) -> Document:
    """How good each forecast is, why, and whether their differences are real."""
    scores = {str(name): result.scores[name] for name in result.ranking}
    name, best = next(iter(scores.items()))
    subject = "the forecast" if len(scores) == 1 else f"the best forecast, {quoted(name, 30)}"
    blocks = [
        *opening(best, "the outcome", subject),
        *budget(scores, "the outcome", "forecast"),
        *_differences(result, best.unit),
        *calibration(scores, "forecast"),
        *_rows(scores),
    ]
    title = f"How good {'is the forecast' if len(scores) == 1 else 'are the forecasts'} of {quoted(outcome)}?"
    return Document("Forecast scores", title, _summary(result), blocks)


def _summary(result: Comparison) -> str:
    best, *others = result.ranking
    score, name = result.scores[best], quoted(best)
    if score.impossible:
        skill = f"{name} ruled out something that happened, so its log loss is infinite."
    elif score.skill > 0:
        skill = f"{name} removes {percent(score.skill)} of the uncertainty."
    else:
        skill = f"{name} does no better than always giving the base rates."
    if not others:
        return skill
    pair = next(pair for pair in result.pairs if {pair.first, pair.second} == {best, others[0]})
    if not pair.rows:
        return f"{skill} It shares no rows with {quoted(others[0])}, so the two cannot be compared."
    if not pair.difference:
        return f"{skill} It ties with {quoted(others[0])}."
    lead = "is more than luck explains" if pair.p_value <= SIGNIFICANCE else "could be luck"
    return f"{skill} It comes first of {len(result.scores)}, and its lead over {quoted(others[0])} {lead}."


def opening(score: Score, what: str, subject: str) -> Iterator[Block]:
    """The budget's start, its end and the change between them, and what their unit means."""
    whole = score.uncertainty
    start = amount(whole, score.unit, whole), f"of uncertainty about {what} at the start"
    end = amount(score.log_loss, score.unit, whole), f"left with {subject}"
    yield Headlines([start, end, _change(score)])
    yield unit_aside(score.unit)


def _change(score: Score) -> tuple[str, str]:
    if score.impossible:
        return counted(score.impossible, "row"), "where what happened had been given no chance"
    if not score.uncertainty:
        return "1 outcome", "in all the rows, so there was no uncertainty to remove"
    direction = "more" if round(score.skill, 3) < 0 else "less"
    return percent(abs(score.skill)), f"{direction} uncertainty than knowing only how common each answer is"


def budget(scores: Mapping[str, Score], what: str, kind: str) -> Iterator[Block]:
    """The waterfall of some scores of this `kind`, "model" or "forecast", and its figures."""
    yield Heading("Where the uncertainty went")
    yield (
        f"The first bar is your uncertainty about {what} if all you know is how common each answer is. A "
        f"{kind} removes some of it by telling the rows apart, and gives some back if its probabilities are "
        "too bold or too timid. What remains is its log loss: the lower, the better."
    )
    yield _waterfall(scores)
    unit = next(iter(scores.values())).unit
    rows = [
        (name, s.uncertainty, s.discrimination, s.miscalibration, s.log_loss, span(s.interval), s.brier)
        for name, s in scores.items()
    ]
    headers = kind, "at the start", "removed", "given back", "log loss", "95% interval", "Brier score"
    yield Table(headers, rows, fold=f"The budget in figures ({unit})").filled()


def _waterfall(scores: Mapping[str, Score]) -> Picture:
    shown = dict(list(scores.items())[:_MOST_BUDGETS])
    starts = 1 if len({round(score.uncertainty, 9) for score in shown.values()}) == 1 else len(shown)
    notes = []
    if not all(score.impossible for score in shown.values()):
        notes.append("The whisker is the 95% interval of what remains.")
    if len(shown) < len(scores):
        notes.append(f"These are the best {len(shown)} of {len(scores)}.")
    if error := max(score.approximation for score in shown.values()):
        notes.append(f"The table was read in pieces, so the split is right to within {error:.1g}.")
    notes.append(
        "Statisticians call the amount removed discrimination, and the amount given back miscalibration; a "
        "little of both is luck."
    )
    height = 52 + 29 * (4 * len(shown) + starts)
    return Picture(" ".join(notes), [Plot("", partial(plot.budget, shown), height, wide=True)])


def calibration(scores: Mapping[str, Score], kind: str) -> Iterator[Block]:
    """The reliability curves, and a verdict on each model or forecast."""
    yield Heading("Can the probabilities be taken at face value?")
    yield (
        "Of all the cases that were given 70%, about 70% should come true. Where that holds at every level, "
        "the curve follows the grey diagonal. It never does so exactly: the shaded band is how far luck "
        "alone would push it, so only a long stretch outside the band is a fault."
    )
    yield _curves(scores)
    rows = [
        (name, s.miscalibration, s.chance_miscalibration, shown_p_value(s.calibration_p_value), _judged(s))
        for name, s in scores.items()
    ]
    unit = next(iter(scores.values())).unit
    yield Table([kind, f"{unit} given back", "by luck alone", "p-value", "verdict"], rows)
    yield (
        "Even perfect probabilities seem to give a little back on a limited number of rows. The p-value is "
        "how often they would give back as much as was seen here."
    )


def _curves(scores: Mapping[str, Score]) -> Picture:
    """A panel a forecast for two classes, and for more, a panel a class of the first forecast."""
    (name, first), *others = scores.items()
    caption = "The bars along the bottom show how often each probability was given."
    if len(first.reliability) == 1:
        draws = [(cut(each, 80), partial(plot.reliability, score)) for each, score in scores.items()]
        some = f"the best {_MOST_CURVES} of {len(draws)} forecasts"
    else:
        draws = [(quoted(c.label), partial(plot.reliability, first, label=c.label)) for c in commonest(first)]
        some = f"the {_MOST_CURVES} commonest of {len(draws):,} classes"
        if others:
            caption += f" The curves are those of {quoted(name)}."
    if len(draws) > _MOST_CURVES:
        caption += f" Shown are {some}."
    return Picture(caption, [Plot(title, draw, 330) for title, draw in draws[:_MOST_CURVES]])


def _judged(score: Score) -> str:
    if score.impossible:
        return "ruled out what happened"
    return "miscalibrated" if score.calibration_p_value <= SIGNIFICANCE else "no clear fault"


def _differences(result: Comparison, unit: str) -> Iterator[Block]:
    if not (pairs := result.pairs):
        return
    yield Heading("Are the differences real?")
    yield result.verdict
    yield (
        "Each pair is compared on the rows that both cover. The p-value is how often luck alone would open a "
        "gap this wide, allowing for the number of pairs; below 0.05, the lead is unlikely to be luck."
    )
    fold = f"All {len(pairs):,} pairs" if len(pairs) > _MOST_OPEN_PAIRS else ""
    rows = [_difference(pair, unit) for pair in pairs]
    yield Table(["ahead", "behind", "by", "in", "95% interval", "p-value"], rows, fold=fold)


def _difference(pair: Pair, unit: str) -> tuple[object, ...]:
    names = [str(pair.first), str(pair.second)]
    if not pair.rows:
        return *names, "", "no shared rows", "", ""
    sign = -1 if pair.difference <= 0 else 1
    lower, upper = sorted(sign * end for end in pair.interval)
    measure = unit if pair.measure == "log_loss" else "Brier score"
    return *names[::-sign], abs(pair.difference), measure, span((lower, upper)), shown_p_value(pair.p_value)


def _rows(scores: Mapping[str, Score]) -> Iterator[Block]:
    yield Heading("The rows that were scored")
    first = next(iter(scores.values()))
    if first.unlabelled:
        yield f"Left out: {counted(first.unlabelled, 'row')} without an outcome."
    if first.clip:
        yield f"As asked, probabilities were kept at least {first.clip:g} away from 0 and 1."
    if first.weight_kind:
        yield f"Rows were weighted, and the weights taken as {first.weight_kind}."
    if any(score.impossible for score in scores.values()):
        yield (
            "A forecast that gives probability 0 to something that then happens is infinitely surprised, and "
            "one such row makes its log loss infinite. Its Brier score, a mean squared error, stays finite."
        )
    rows = [(name, score.rows, score.gaps, score.impossible) for name, score in scores.items()]
    yield Table(["forecast", "rows scored", "rows not covered", "ruled out, yet happened"], rows)
