"""Held-out evaluation that returns an estimator, and the score for scikit-learn's searches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from crossentropy.classifiers.base import TableClassifier
from crossentropy.classifiers.loading import estimator_of
from crossentropy.evaluation import Assessment, assess
from crossentropy.evaluation.assessment import Choice
from crossentropy.forecasts import log_loss
from crossentropy.models.examples import read_examples
from crossentropy.tables.weights import WeightKind


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Assessment):
    """An `Assessment` whose kept model is at hand as an estimator."""

    @cached_property
    def model(self) -> TableClassifier:
        return estimator_of(self.fitted)

    def __repr__(self) -> str:
        figures = ", ".join(
            f"{name}={getattr(self, name):.4f}"
            for name in ("log_loss", "baseline_log_loss", "skill", "accuracy")
        )
        return f"Evaluation(name={self.name!r}, {figures}, unit={self.unit!r}, rows={self.rows})"


def evaluate(
    X: Any,
    y: Any,
    model: Choice = "auto",
    *,
    sample_weight: Any = None,
    weight_kind: WeightKind | None = None,
    categorical: Sequence[str | int] | None = None,
    alpha: float | Literal["auto"] = "auto",
    l1_ratio: float = 0.0,
    random_state: int = 0,
    base: float | None = None,
) -> Evaluation:
    """Score a model on rows that it did not see, and fit it for use. This is what `crossentropy fit` prints.

    Small tables are cross-validated, and large ones have a stratified hold-out. "auto" tries both models, and
    keeps the logistic one unless the network is clearly better. Losses are in nats unless `base` says
    otherwise. `alpha` and `l1_ratio` go to the logistic model, `random_state` seeds the folds and the
    network, and the other keywords are those of either estimator.

    >>> x = [[value] for value in range(40)]
    >>> result = evaluate(x, ["low"] * 20 + ["high"] * 20, model="logistic", base=2)
    >>> result.baseline_log_loss, result.skill > 0.7
    (1.0, True)
    >>> result.model.predict([[3]]).tolist()
    ['low']
    """
    examples = read_examples(X, y, sample_weight, weight_kind, categorical)
    return Evaluation(
        **vars(assess(examples, model, alpha=alpha, l1_ratio=l1_ratio, seed=random_state, base=base))
    )


def scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """The negative log loss in nats, for `scoring=` in scikit-learn's searches. Classes are matched by name.

    >>> from sklearn.dummy import DummyClassifier
    >>> round(scorer(DummyClassifier().fit([[0], [1]], ["a", "b"]), [[0]], ["b"]), 4)
    -0.6931
    """
    return -log_loss(y, estimator.predict_proba(X), classes=estimator.classes_, sample_weight=sample_weight)
