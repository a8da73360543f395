"""Logistic regression as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np

from crossentropy.classifiers.base import TableClassifier
from crossentropy.core.jit import Array
from crossentropy.models.encoder import Encoder
from crossentropy.models.examples import Examples
from crossentropy.models.logistic import Linear, fit_logistic, summarise
from crossentropy.models.logistic.inference import Inference
from crossentropy.models.logistic.terms import terms_of
from crossentropy.tables.frames import to_frame
from crossentropy.tables.weights import WeightKind


def _inferred(name: str, doc: str) -> Any:
    return property(lambda self: getattr(self._inference(), name), doc=f"{doc} Only with alpha=0.")


class LogisticRegression(TableClassifier):
    """Logistic (or, for more classes, softmax) regression of a raw table.

    It minimises the summed cross-entropy + alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2), in nats, on
    standardised columns and with a free intercept. Text, dates and missing values need no preparation.

    Parameters
    ----------
    alpha
        "auto" chooses the strength: by marginal likelihood for a ridge, by held-out loss with an L1 part.
        0 is plain maximum likelihood, with standard errors, intervals and p-values in `summary`.
    l1_ratio
        0 is a ridge and 1 a lasso, whose zeros are exact.
    categorical
        Names or positions of numeric columns that are really categories.
    weight_kind
        "counts" or "relative". By default, weights that are all whole numbers are counts.

    >>> x = [[1], [2], [3], [4], [5], [6], [7], [8]]
    >>> model = LogisticRegression(alpha=0).fit(x, ["no", "no", "yes", "no", "yes", "no", "yes", "yes"])
    >>> model.predict_proba([[8]]).round(4)
    array([[0.1111, 0.8889]])
    """

    def __init__(
        self,
        alpha: float | Literal["auto"] = "auto",
        l1_ratio: float = 0.0,
        *,
        categorical: Sequence[str | int] | None = None,
        weight_kind: WeightKind | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.categorical = categorical
        self.weight_kind = weight_kind

    def summary(self) -> Any:
        """A frame of term, coefficient and odds_ratio, in the columns' own units, with strength and note.

        With alpha=0 it also has std_error, lower and upper (the coefficient's 95% interval) and p_value.
        `strength` is the standard deviation of what the term adds to the logit.
        """
        return to_frame(summarise(self._fitted()), self._fitted().training.origin)

    @property
    def alpha_(self) -> float:
        """The strength of the penalty that was used."""
        return self._linear().alpha

    @property
    def n_iter_(self) -> int:
        """The steps that the solver took over all rows."""
        return self._linear().steps

    @property
    def intercept_(self) -> Array:
        """One intercept for two classes, else one a class."""
        return self._linear().coefficients[0]

    @property
    def coef_(self) -> Array:
        """Outputs by `terms_`, in the columns' own units."""
        coefficients = self._linear().coefficients
        return np.vstack([coefficients, np.zeros_like(coefficients[0])])[list(self._places().values())].T

    @property
    def terms_(self) -> list[str]:
        """The input's columns if all are numeric (one left out has coefficient 0), else every term."""
        return list(self._places())

    log_likelihood_ = _inferred("log_likelihood", "The log-likelihood, in nats.")
    null_log_likelihood_ = _inferred("null_log_likelihood", "The log-likelihood of the base rates.")
    aic_ = _inferred("aic", "Akaike's information criterion.")
    lr_statistic_ = _inferred("lr_statistic", "The likelihood-ratio statistic against the base rates.")
    lr_p_value_ = _inferred("lr_p_value", "The p-value of the likelihood-ratio test.")
    method_ = _inferred("method", '"maximum likelihood", "sandwich" or "Firth".')
    aliased_ = _inferred("aliased", "The terms left out as combinations of earlier ones.")
    separated_ = _inferred("separated", "The columns that separate the classes.")

    def _fit_predictor(self, examples: Examples, encoder: Encoder) -> Linear:
        return fit_logistic(examples, encoder, self.alpha, self.l1_ratio)

    def _linear(self) -> Linear:
        return cast(Linear, self._fitted().predictor)

    def _inference(self) -> Inference:
        if (inference := self._linear().inference) is None:
            raise AttributeError("A penalised fit has no inference. Fit with alpha=0.")
        return inference

    def _places(self) -> dict[str, int]:
        encoder = self._fitted().encoder
        if encoder.categories:
            return {
                name: term for term, name in enumerate(terms_of(encoder).names) if term and name is not None
            }
        return dict.fromkeys(encoder.names, -1) | {name: term for term, name in enumerate(encoder.numeric, 1)}
