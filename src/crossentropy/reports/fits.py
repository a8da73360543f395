"""The page of `fit`: a label's information budget on held-out rows."""

from collections.abc import Iterator
from functools import partial

from crossentropy.core.errors import counted
from crossentropy.core.notation import field_title, frequency, percent, shown_p_value
from crossentropy.estimate.ranking import Ranking
from crossentropy.evaluation.assessment import TITLES, Assessment
from crossentropy.models.encoder import Encoder
from crossentropy.models.logistic.summary import describe, summary_rows
from crossentropy.reports import plot
from crossentropy.reports.document import Block, Document, Heading, Picture, Plot, Table
from crossentropy.reports.plot.results import scores_of
from crossentropy.reports.rankings import columns
from crossentropy.reports.scores import budget, calibration, opening
from crossentropy.reports.wording import amount, base_of, choices, decimal, quoted

_MOST_TERMS = 12
_MOST_OPEN_ROWS = 12
_MOST_LISTED = 1000


def fit_page(result: Assessment, target: str, ranking: Ranking | None) -> Document:
    """The budget, the columns, the calibration, the training, and what was done to the data."""
    scores = scores_of(result)
    blocks = [
        *opening(result.scores[result.name], quoted(target, 30), f"the {TITLES[result.name]}"),
        *budget(scores, quoted(target), "model"),
        *_in_everyday_terms(result),
        *_columns(result, ranking),
        *_terms(result),
        *calibration(scores, "model"),
        *_training(result),
        *_data(result),
    ]
    title = f"How well can {quoted(target)} be predicted?"
    return Document("The information budget", title, result.verdict, blocks)


def _in_everyday_terms(result: Assessment) -> Iterator[Block]:
    totals, unit, score = result.fitted.training.totals, result.unit, result.scores[result.name]
    whole = score.uncertainty
    if not score.impossible:
        saving = f": {percent(score.skill)} less" if round(score.skill, 3) > 0 else ""
        yield (
            f"The {TITLES[result.name]} removes {amount(score.discrimination, unit, whole)} and gives back "
            f"{decimal(score.miscalibration, whole)}, which leaves {decimal(score.log_loss, whole)} where "
            f"there was {decimal(whole, whole)}{saving}.{_as_choices(whole, score.log_loss, unit)}"
        )
    yield (
        f"The model's first choice is right {frequency(result.accuracy)} of the time, against "
        f"{frequency(max(totals) / sum(totals))} for always naming the commonest class."
    )


def _as_choices(start: float, end: float, unit: str) -> str:
    if (before := choices(start, unit)) == (after := choices(end, unit)):
        return ""
    return (
        f" Put another way, guessing was as hard as picking among {before} equally likely answers, and is "
        f"now like picking among {after}."
    )


def _columns(result: Assessment, ranking: Ranking | None) -> Iterator[Block]:
    if ranking:
        yield from columns(ranking, "Which columns carry the information?")
    elif result.fitted.encoder.used:
        yield (
            "The columns are not ranked here, because a ranking counts every row once, for one class, and "
            "these rows have weights or fractional labels."
        )


def _terms(result: Assessment) -> Iterator[Block]:
    if not result.strongest_terms:
        return
    model = result.models["logistic"]
    rows = summary_rows(model)
    yield Heading("Which way does each column push?")
    towards = quoted(model.classes[1]) if len(model.classes) == 2 else "the class after the arrow"
    yield (
        f"In the {TITLES['logistic']}, a dot to the right means that more of this makes {towards} likelier, "
        "with the other columns held fixed. A dot to the left means the opposite. The further out, the "
        "harder the push."
    )
    draw = partial(plot.coefficients, rows, top=_MOST_TERMS, standardised=True)
    count = min(sum(row["term"] != "intercept" for row in rows), _MOST_TERMS)
    caption = f"Each term is scaled by its own spread, so that units do not matter ({describe(model)})."
    yield Picture(caption, [Plot("", draw, 84 + 25 * count, wide=True)])
    strongest = sorted(rows, key=lambda row: -row["strength"])[:_MOST_LISTED]
    names = [name for name in rows[0] if name not in ("strength", "note")]
    cells = [[shown_p_value(row[n]) if n == "p_value" else row[n] for n in names] for row in strongest]
    headers = list(map(field_title, names))
    yield Table(headers, cells, fold=f"{_some(len(rows), 'coefficients')}, in the columns' own units")


def _training(result: Assessment) -> Iterator[Block]:
    if "mlp" not in result.models:
        return
    ensemble = result.models["mlp"].predictor
    yield Heading("How the network learnt")
    yield (
        "The neural network is a team of small ones, whose answers are averaged. Each reads its rows again "
        "and again, and is checked on rows that it does not learn from. Once the check stops improving, more "
        "practice would only be memorising, so each is kept as it was at its best."
    )
    draw = partial(plot.history, ensemble, base=base_of(result.unit))
    caption = "One pair of lines for each member of the team. An epoch is one pass through its rows."
    yield Picture(caption, [Plot("", draw, 300, wide=True)])


def _data(result: Assessment) -> Iterator[Block]:
    model, training = result.fitted, result.fitted.training
    yield Heading("What was done to the data")
    testing = (
        f"The rows were dealt into {result.folds} piles, and each pile was predicted by a model of the others"
        if result.folds > 1
        else "Some rows were set aside, and predicted by a model of the others"
    )
    notes = [
        f"The model uses {counted(result.rows, 'row')} and {counted(len(model.encoder.used), 'column')}."
    ]
    if training.unlabelled:
        notes.append(f"Left out: {counted(training.unlabelled, 'row')} without a label.")
    yield " ".join([*notes, *model.encoder.remarks()])
    yield f"{testing} ({result.method}), so no score comes from a row that its model had seen."
    if training.weight_kind:
        yield f"Rows were weighted, and the weights taken as {training.weight_kind}."
    yield _folded(["column", "read as", "what was done"], _treatments(model.encoder), "columns")
    shares = [
        (str(c), frequency(n / sum(training.totals)))
        for c, n in zip(model.classes, training.totals, strict=True)
    ]
    yield _folded(["class", "share of the rows"], shares, "classes")


def _treatments(encoder: Encoder) -> list[tuple[str, ...]]:
    """A row for each column, those with something to report first."""
    done = {name: f"left out as {reason}" for name, reason in encoder.left_out.items()}
    for name, missing in zip(encoder.numeric, encoder.missing, strict=True):
        if missing:
            done[name] = f"{frequency(missing)} missing: kept, and marked as missing"
    for category in encoder.categories:
        gaps = f"; {frequency(category.shares[-1])} missing, as one of them" * (category.levels[-1] is None)
        done[category.name] = f"{len(category.levels):,} different values{gaps}"
    kinds = dict(zip(encoder.names, encoder.kinds, strict=True))
    kinds |= dict.fromkeys((category.name for category in encoder.categories), "category")
    return [(name, kinds[name], done.get(name, "put on a common scale")) for name in {**done, **kinds}]


def _folded(headers: list[str], rows: list, noun: str) -> Table:
    return Table(headers, rows[:_MOST_LISTED], fold=_some(len(rows), noun) * (len(rows) > _MOST_OPEN_ROWS))


def _some(count: int, noun: str) -> str:
    return f"All {count:,} {noun}" if count <= _MOST_LISTED else f"{_MOST_LISTED:,} of {count:,} {noun}"
