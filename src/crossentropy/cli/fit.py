"""`crossentropy fit`: from a raw table to a scored, saved model."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from crossentropy.cli.assessments import inference_of, show_assessment
from crossentropy.cli.options import Bits, Categorical, Drop, Json, Report, Table, Weight, WeightKind, base
from crossentropy.cli.output import say, show_json
from crossentropy.cli.pages import save_page
from crossentropy.core.errors import InputError, Remark, counted

if TYPE_CHECKING:
    from crossentropy.estimate.ranking import Ranking
    from crossentropy.models.examples import Examples
    from crossentropy.models.model import Model

Columns = list[str] | None


def fit(
    table: Table,
    target: Annotated[str, Option(metavar="COL", help="The column of labels.")],
    model: Annotated[
        Literal["auto", "logistic", "mlp"],
        Option(help="auto tries both, and keeps the logistic model unless the network is clearly better."),
    ] = "auto",
    output: Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Save the model.")] = None,
    features: Annotated[Columns, Option(metavar="COL", help="Use only these columns. Repeatable.")] = None,
    drop: Drop = None,
    categorical: Categorical = None,
    weight: Weight = None,
    weight_kind: WeightKind = None,
    alpha: Annotated[
        str, Option(metavar="NUMBER", help="The logistic penalty: auto, a number, or 0 for p-values.")
    ] = "auto",
    l1_ratio: Annotated[float, Option(min=0, max=1, help="The penalty's L1 share: 1 is the lasso.")] = 0.0,
    seed: Annotated[int, Option(min=0, help="Seeds the folds and the network.")] = 0,
    bits: Bits = False,
    json: Json = False,
    report: Report = None,
) -> None:
    """Fit a classifier, score it on held-out rows, and save it."""
    from crossentropy.evaluation import assess
    from crossentropy.models.storage import save_model

    strength = _strength(alpha)
    if alpha != "auto" or l1_ratio:
        if model == "mlp":
            raise InputError("--alpha and --l1-ratio set the logistic model's penalty, and the model is mlp.")
        model = "logistic"
    target = table.find(target)
    examples = examples_of(
        table, target, features, drop, categorical, weight and table.find(weight), weight_kind
    )
    result = assess(examples, model, alpha=strength, l1_ratio=l1_ratio, seed=seed, base=base(bits))
    if output:
        save_model(result.fitted, output)
    if json:
        show_json({"target": target, **result.to_dict(), **inference_of(result.fitted)})
    else:
        show_assessment(result, target)
        if output:
            say(f"Saved to {output}: the model of {counted(result.fitted.training.rows, 'row')}.")
    if report:
        from crossentropy.reports.fits import fit_page

        text, plain = table.find_all(categorical), not (weight or examples.soft)
        ranked = _ranking(table, target, result.fitted, text, bits) if plain else None
        save_page(fit_page(result, target, ranked), report)


def _ranking(table: Table, target: str, model: "Model", text: list[str], bits: bool) -> "Ranking | None":
    """The columns that the model uses, ranked. The fit has already made the remarks about these rows."""
    from crossentropy.estimate.ranking import ranking

    if not (names := list(model.encoder.used)):
        return None
    features = table.select(names, text=[name for name in text if name in names])
    with warnings.catch_warnings(action="ignore", category=Remark):
        return ranking(features, table.column(target, text=target in text), base=base(bits))


def examples_of(
    table: Table,
    target: str,
    features: Columns = None,
    drop: Columns = None,
    categorical: Columns = None,
    weight: str | None = None,
    weight_kind: Any = None,
) -> "Examples":
    """The rows to learn from. A column that only numbers them is left out, unless it was asked for."""
    from crossentropy.models.examples import read_examples
    from crossentropy.tables.profile import row_numbers

    asked, text = table.find_all(features), table.find_all(categorical)
    if target in [*asked, weight]:
        raise InputError(f"{target!r} is the target, so it cannot also be a feature or the weight.")
    others = {target, weight, *table.find_all(drop)}
    if not (names := [name for name in asked or table.columns if name not in others]):
        raise InputError(f"There are no columns to learn from beside the target {target!r}.")
    chosen = [name for name in text if name in names]
    labels, weights = table.column(target, text=target in text), table.column(weight) if weight else None
    columns = table.select(names, text=chosen, keys=True)
    examples = read_examples(columns, labels, weights, weight_kind, chosen)
    return (
        examples
        if asked
        else replace(examples, ignored=dict.fromkeys(row_numbers(examples.table), "a row number"))
    )


def _strength(alpha: str) -> float | str:
    try:
        return alpha if alpha == "auto" else float(alpha)
    except ValueError:
        raise InputError(f"--alpha must be auto or a number, not {alpha!r}.") from None
