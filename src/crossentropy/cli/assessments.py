"""An assessment in the terminal, as `fit` and `demo` print it."""

from typing import TYPE_CHECKING, Any

from crossentropy.cli.output import say, show_table
from crossentropy.core.errors import counted
from crossentropy.core.notation import field_title, figure, frequency, p_clause, percent, shown_p_value, span
from crossentropy.reports.document import Table

if TYPE_CHECKING:
    from crossentropy.evaluation import Assessment
    from crossentropy.models.model import Model


def show_assessment(result: "Assessment", target: str) -> None:
    """Print the held-out scores and the logistic model's terms."""
    from crossentropy.evaluation.assessment import TITLES

    model = result.fitted
    columns = counted(len(model.encoder.used), "column")
    sizes = f"{len(model.classes):,} classes, {counted(result.rows, 'row')}, {columns}"
    weights = f"; weights are {model.training.weight_kind}" if model.training.weight_kind else ""
    say(f"Predicting {target} ({sizes}{weights}), scored by {result.method}.", strong=True)
    say()
    common = max(model.training.totals) / sum(model.training.totals)
    rows = [("base rates", figure(result.baseline_log_loss), "", "", frequency(common))]
    for name, score in result.scores.items():
        shares = percent(score.skill), frequency(result.accuracies[name])
        rows.append((TITLES[name], figure(score.log_loss), span(score.interval), *shares))
    show_table(
        ["model", f"log loss ({result.unit})", "95% interval", "uncertainty removed", "accuracy"], rows
    )
    say()
    if "logistic" in result.models:
        _show_terms(result)
    say(result.verdict, strong=True)


def _show_terms(result: "Assessment") -> None:
    from crossentropy.models.logistic.summary import describe

    inference = inference_of(result.models["logistic"])
    if not (terms := inference.get("terms", result.strongest_terms)):
        return
    say(f"{'Terms' if inference else 'Strongest terms'} ({describe(result.models['logistic'])}):")
    say()
    hidden = {"strength"} if inference else {"note"}
    names = [name for name in terms[0] if name not in hidden]
    cells = [[_term_cell(row, name) for name in names] for row in terms]
    table = Table(list(map(field_title, names)), cells).filled()
    show_table(table.headers, table.rows)
    say()
    if inference:
        say(_likelihoods(inference))


def _likelihoods(inference: dict[str, Any]) -> str:
    degrees, p = counted(inference["lr_degrees"], "degree"), p_clause(inference["lr_p_value"])
    return (
        f"Log-likelihood {figure(inference['log_likelihood'])} nats, against "
        f"{figure(inference['null_log_likelihood'])} for the base rates. AIC {figure(inference['aic'], 2)}. "
        f"Likelihood-ratio test: {figure(inference['lr_statistic'], 2)} on {degrees} of freedom, {p}."
    )


def _term_cell(row: dict[str, Any], name: str) -> Any:
    if name == "p_value":
        return shown_p_value(row[name])
    return "" if (name, row["term"]) == ("note", "intercept") else row[name]


def inference_of(model: "Model") -> dict[str, Any]:
    """The figures and terms of a fit without a penalty. Any other model has none."""
    from crossentropy.models.logistic.summary import summary_rows

    if (inference := getattr(model.predictor, "inference", None)) is None:
        return {}
    figures = {name: value for name, value in vars(inference).items() if name != "table"}
    return figures | {"aic": inference.aic, "lr_p_value": inference.lr_p_value, "terms": summary_rows(model)}
