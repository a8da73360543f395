"""A logistic model as a table of terms."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.core.notation import frequency
from crossentropy.models.encoder import Encoder
from crossentropy.models.logistic.design import level_starts, scaling_of
from crossentropy.models.logistic.linear import Linear
from crossentropy.models.logistic.terms import terms_of
from crossentropy.models.model import Model
from crossentropy.tables.table import Level

_METHODS = {
    "maximum likelihood": "maximum likelihood, with Wald intervals",
    "sandwich": "maximum likelihood, with sandwich errors",
    "Firth": "Firth's penalised likelihood, with profile-likelihood intervals",
}


def summarise(model: Model) -> dict[str, Any]:
    """The columns of the summary: one row a term, and for three or more classes one a class and term."""
    linear = model.predictor
    assert isinstance(linear, Linear)
    inference, names, notes = linear.inference, terms_of(model.encoder).names, _notes(linear)
    notes[0] = describe(model)
    shown = _shown(linear, names)
    classes = model.classes[1:] if inference or len(model.classes) == 2 else model.classes
    coefficients = _by_class(linear.coefficients[:, -len(classes) :], shown)
    columns: dict[str, Any] = {"term": [names[term] for term in shown] * len(classes)}
    if len(classes) > 1:
        columns["class"] = [each for each in classes for _ in shown]
    with np.errstate(over="ignore"):
        columns |= {"coefficient": coefficients, "odds_ratio": np.exp(coefficients)}
    if inference:
        for name, values in zip(("std_error", "lower", "upper", "p_value"), inference.table, strict=True):
            columns[name] = _by_class(values, shown)
    columns["strength"] = _by_class(_strengths(linear)[:, -len(classes) :], shown)
    return columns | {"note": [notes.get(term, "") for term in shown] * len(classes)}


def summary_rows(model: Model) -> list[dict[str, Any]]:
    """The summary, row by row."""
    columns = summarise(model)
    return [_row(columns, place) for place in range(len(columns["term"]))]


def strongest_terms(model: Model, count: int = 10) -> list[dict[str, Any]]:
    """The rows of the summary that move the logits most."""
    columns = summarise(model)
    order = np.argsort(-columns["strength"].round(9), kind="stable")[:count]
    return [_row(columns, place) for place in order if columns["strength"][place] > 0]


def _row(columns: dict[str, Any], place: int) -> dict[str, Any]:
    return {
        name: values[place] if isinstance(values, list) else float(values[place])
        for name, values in columns.items()
    }


def describe(model: Model) -> str:
    """What the coefficients are the log odds of, and how they were found."""
    linear, classes = model.predictor, model.classes
    assert isinstance(linear, Linear)
    parts = [_odds(classes, linear.inference is not None)]
    parts.append(
        _METHODS[linear.inference.method] if linear.inference else f"penalised, alpha = {linear.alpha:.3g}"
    )
    if linear.inference and linear.inference.separated:
        parts.append(f"separation by {', '.join(linear.inference.separated)}")
    if linear.inference and linear.inference.aliased:
        parts.append(f"aliased and left out: {', '.join(linear.inference.aliased)}")
    if kind := model.training.weight_kind:
        parts.append("weights are counts" if kind == "counts" else "weights are relative")
    return "; ".join(parts)


def _odds(classes: Sequence[Level], reference: bool) -> str:
    if len(classes) == 2:
        return f"log odds of {classes[1]} against {classes[0]}"
    return f"log odds against the reference class {classes[0]}" if reference else "softmax logits"


def _shown(linear: Linear, names: list[str | None]) -> list[int]:
    estimated = (
        np.isfinite(linear.inference.table[0, :, 0]) if linear.inference else scaling_of(linear.encoder).unit
    )
    return [term for term in np.flatnonzero(estimated).tolist() if names[term] is not None]


def _by_class(values: Array, terms: list[int]) -> Array:
    return values[terms].T.ravel()


def _strengths(linear: Linear) -> Array:
    """The standard deviation of what each term adds to the logit, so that any two compare."""
    shares = scaling_of(linear.encoder).center
    shares[: len(linear.encoder.numeric) + 1] = 0.0
    deviations = np.sqrt(shares * (1 - shares))
    deviations[1 : len(linear.encoder.numeric) + 1] = 1.0
    return np.abs(linear.weights) * deviations[:, None]


def _notes(linear: Linear) -> dict[int, str]:
    encoder: Encoder = linear.encoder
    dates = {name for name, kind in zip(encoder.names, encoder.kinds, strict=True) if kind == "date"}
    notes = {term: "per second" for term, name in enumerate(encoder.numeric, 1) if name in dates}
    for place in np.flatnonzero(encoder.missing).tolist():
        filled = f"missing values ({frequency(encoder.missing[place])}) were filled in with the median"
        notes[place + 1] = (
            f"per second; {filled}" if place + 1 in notes else f"{filled}, {encoder.fill[place]:g}"
        )
    if linear.inference:
        for (first, end), category in zip(pairwise(level_starts(encoder)), encoder.categories, strict=True):
            notes |= dict.fromkeys(range(first, end), f"against the reference level {category.levels[0]}")
    return notes
