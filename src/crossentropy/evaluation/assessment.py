"""Fit the candidate models, score them on held-out rows, and keep one."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from crossentropy.core.arguments import MOST_SEED, choice, whole
from crossentropy.core.errors import InputError, counted, remark
from crossentropy.core.progress import listening, report
from crossentropy.core.units import nats_per_unit
from crossentropy.evaluation.held_out import predictions, scored
from crossentropy.forecasts import Pair, Score, compare_scored
from crossentropy.models.encoder import Encoder, fit_encoder
from crossentropy.models.examples import Examples
from crossentropy.models.folds import LARGE, Fold, split
from crossentropy.models.logistic import fit_logistic, strongest_terms
from crossentropy.models.model import Model, Predictor, Training

Choice = Literal["auto", "logistic", "mlp"]

TITLES = {"logistic": "logistic regression", "mlp": "neural network"}
_WORTHWHILE = 0.005  # The least share of the logistic model's loss that the network must save.


@dataclass(frozen=True, eq=False)
class Assessment:
    """How each candidate did on held-out rows, and the one that was kept.

    `scores`, `accuracies` and `models` are by name, "logistic" or "mlp". `models` holds the kept one, fitted
    to all rows (but a large table's network is the one that was scored), and the other as it was on the first
    fold. `difference` is the network's loss minus the logistic model's, where both were fitted.
    """

    name: str
    scores: dict[str, Score]
    accuracies: dict[str, float]
    difference: Pair | None
    rows: int
    folds: int
    models: dict[str, Model] = field(repr=False)

    @property
    def fitted(self) -> Model:
        """The kept model, as a plain object."""
        return self.models[self.name]

    @property
    def log_loss(self) -> float:
        return self.scores[self.name].log_loss

    @property
    def baseline_log_loss(self) -> float:
        """The loss of always giving the base rates."""
        return self.scores[self.name].uncertainty

    @property
    def skill(self) -> float:
        """The share of the uncertainty that the model removes."""
        return self.scores[self.name].skill

    @property
    def accuracy(self) -> float:
        return self.accuracies[self.name]

    @property
    def unit(self) -> str:
        return self.scores[self.name].unit

    @property
    def strongest_terms(self) -> list[dict[str, Any]]:
        """Up to ten rows of the logistic model's summary, the strongest first."""
        return strongest_terms(self.models["logistic"]) if "logistic" in self.models else []

    @property
    def method(self) -> str:
        """How rows were held out."""
        if self.folds > 1:
            return f"{self.folds}-fold cross-validation"
        return f"a stratified hold-out of {counted(self.scores[self.name].rows, 'row')}"

    @property
    def member_rows(self) -> tuple[int, ...]:
        """How many rows each member of the network had; empty where no network was fitted."""
        return getattr(self.models["mlp"].predictor, "rows", ()) if "mlp" in self.models else ()

    @property
    def verdict(self) -> str:
        """The result in plain words."""
        rows = self.member_rows
        if not rows or min(rows) >= self.models["mlp"].training.rows:
            return self._outcome
        return (
            f"{self._outcome} To fit into memory, each of the network's {len(rows)} members had its own "
            f"random sample of about {counted(sum(rows) // len(rows), 'row')}."
        )

    @property
    def _outcome(self) -> str:
        subject = f"On rows that it did not see, the {TITLES[self.name]}"
        if self.scores[self.name].interval[1] < self.baseline_log_loss:
            result = f"{subject} removes {self.skill:.1%} of the uncertainty."
        else:
            result = f"{subject} is not clearly better than always giving the base rates."
        if self.difference is None:
            return result
        if self.name == "mlp":
            return f"{result} It was kept because it is clearly better than the {TITLES['logistic']}."
        return f"{result} It was kept because the {TITLES['mlp']} is not clearly better."

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain values."""
        figures = "unit", "rows", "log_loss", "baseline_log_loss", "skill", "accuracy", "folds", "verdict"
        return {
            "model": self.name,
            **{name: getattr(self, name) for name in figures},
            "held_out_rows": self.scores[self.name].rows,
            "member_rows": self.member_rows,
            "unlabelled": self.fitted.training.unlabelled,
            "weight_kind": self.fitted.training.weight_kind,
            "classes": self.fitted.classes,
            "features": self.fitted.encoder.used,
            "left_out": self.fitted.encoder.left_out,
            "models": {
                name: {
                    "log_loss": score.log_loss,
                    "interval": score.interval,
                    "skill": score.skill,
                    "accuracy": self.accuracies[name],
                }
                for name, score in self.scores.items()
            },
            "strongest_terms": self.strongest_terms,
        }


def assess(
    examples: Examples,
    model: Choice = "auto",
    *,
    alpha: Any = "auto",
    l1_ratio: float = 0.0,
    seed: int = 0,
    base: float | None = None,
) -> Assessment:
    """Score "logistic", "mlp" or both, and keep the logistic model unless the network is clearly better."""
    choice("model", model, get_args(Choice))
    seed = whole("The seed", seed, least=0, most=MOST_SEED)
    nats_per_unit(base)
    settings: dict[str, dict[str, Any]] = {
        "logistic": {"alpha": alpha, "l1_ratio": l1_ratio},
        "mlp": {"random_state": seed},
    }
    encoder, folds = fit_encoder(examples), split(examples, seed)
    for sentence in encoder.remarks():
        remark(sentence)
    if not folds:
        raise InputError("No row can be held out, since no class has two rows. Is the label an identifier?")
    names = list(settings) if model == "auto" else [model]
    # The logistic model of all rows comes first, so that its errors and remarks are about all rows.
    models = {name: _fit(name, examples, encoder, settings[name]) for name in names if name == "logistic"}
    encoders = [fit_encoder(fold.training) for fold in folds]
    results, accuracies = {}, {}
    for name in names:
        trials = _on_folds(name, folds, encoders, settings[name])
        held = [predictions(trial, fold.held_out) for trial, fold in zip(trials, folds, strict=True)]
        results[name], accuracies[name] = scored(held, examples, base)
        models.setdefault(name, trials[0])
    scores = {name: score for name, (_, score) in results.items()}
    difference = (
        compare_scored(dict(reversed(results.items())), base=base).pairs[0] if model == "auto" else None
    )
    kept = "mlp" if difference and _clearly_better(difference, scores["logistic"]) else names[0]
    if kept == "mlp" and (examples.rows < LARGE or len(folds) > 1):
        models[kept] = _fit(kept, examples, encoder, settings[kept])
    return Assessment(kept, scores, accuracies, difference, examples.rows, len(folds), models)


def _clearly_better(difference: Pair, logistic: Score) -> bool:
    return difference.interval[1] < 0 and -difference.difference > _WORTHWHILE * logistic.log_loss


def _on_folds(name: str, folds: list[Fold], encoders: list[Encoder], settings: dict[str, Any]) -> list[Model]:
    models = []
    for place, (fold, encoder) in enumerate(zip(folds, encoders, strict=True)):
        report(f"Testing the {TITLES[name]}", place / len(folds))
        with listening(None) if len(folds) > 1 else nullcontext():
            models.append(_fit(name, fold.training, encoder, settings, trial=True))
    return models


def _fit(
    name: str, examples: Examples, encoder: Encoder, settings: dict[str, Any], trial: bool = False
) -> Model:
    predictor: Predictor
    if name == "mlp":
        from crossentropy.models.ensemble import fit_ensemble

        predictor = fit_ensemble(examples, encoder, **settings)
    else:
        predictor = fit_logistic(examples, encoder, **settings, trial=trial)
    return Model(encoder, examples.classes, predictor, Training.of(examples, **settings))
