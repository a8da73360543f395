"""What both classifiers share: scikit-learn's conventions around a plain `Model`."""

import os
import warnings
from abc import ABC, abstractmethod
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from crossentropy.classifiers.accuracy import lazy_accuracy
from crossentropy.core.errors import InputError, remark
from crossentropy.core.jit import Array
from crossentropy.models.encoder import Encoder, fit_encoder
from crossentropy.models.examples import Examples, read_examples
from crossentropy.models.model import Model, Output, Predictor, Training
from crossentropy.models.storage import save_model
from crossentropy.tables.lazy import is_lazy, lazily


class TableClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of raw tables. A subclass has the parameters `categorical` and `weight_kind`."""

    categorical: Any
    weight_kind: Any
    model_: Model

    @abstractmethod
    def _fit_predictor(self, examples: Examples, encoder: Encoder) -> Predictor: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a table X and its labels y: hard labels of any type, or soft ones."""
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 2
            )
        examples = read_examples(X, y, sample_weight, self.weight_kind, self.categorical)
        encoder = fit_encoder(examples)
        for sentence in encoder.remarks():
            remark(sentence)
        predictor = self._fit_predictor(examples, encoder)
        settings = {name: value for name, value in vars(self).items() if name[0] != "_" and name[-1] != "_"}
        return self._adopt(Model(encoder, examples.classes, predictor, Training.of(examples, **settings)))

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """The fitted estimator around a plain model."""
        return cls(**model.training.settings)._adopt(model)

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.classes_ = np.array(model.classes, dtype=object if isinstance(model.classes[0], str) else None)
        self.n_features_in_ = len(model.encoder.names)
        self.__dict__.pop("feature_names_in_", None)
        if model.encoder.named:
            self.feature_names_in_ = np.array(model.encoder.names, dtype=object)
        return self

    def predict(self, X: Any) -> Array:
        """Each row's most probable class."""
        return self._predict(X, "class_numbers")

    def predict_proba(self, X: Any) -> Array:
        """Each row's probabilities, in the order of `classes_`. None is exactly 0 or 1."""
        return self._predict(X, "probabilities")

    def predict_log_proba(self, X: Any) -> Array:
        """The natural logarithms of the probabilities, computed from the logits and so always finite."""
        return self._predict(X, "log_probabilities")

    def decision_function(self, X: Any) -> Array:
        """The logits: for two classes the log odds of the second, else one column a class."""
        return self._predict(X, "logits")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is the predicted one, as in scikit-learn."""
        if is_lazy(X) or is_lazy(y):
            return lazy_accuracy(self.predict(X), y, sample_weight)
        return float(super().score(X, y, sample_weight))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `load` reads. If that fails, a file already there stays as it was."""
        save_model(self._fitted(), path)

    def _predict(self, X: Any, output: Output) -> Array:
        model = self._fitted()
        if is_lazy(X):
            return lazily(partial(self._predict, output=output), X, *self._empty_output(output))
        try:
            result = model.predict(X, output)
        except InputError as error:  # scikit-learn's wording names the estimator.
            error.args = (
                str(error).replace("the model is expecting", f"{type(self).__name__} is expecting"),
            )
            raise
        if output == "class_numbers":
            return self.classes_[result]
        return result[:, 0] if result.shape[1] == 1 else result

    def _empty_output(self, output: Output) -> tuple[Array, list[str]]:
        """The output for no rows, and the names of its columns in a LazyFrame."""
        if output == "class_numbers":
            return self.classes_[:0], ["predicted"]
        if output == "logits" and len(self.classes_) == 2:
            return np.empty(0), ["logit"]
        prefix = {"logits": "logit", "probabilities": "p", "log_probabilities": "log_p"}[output]
        return np.empty((0, len(self.classes_))), [f"{prefix}_{each}" for each in self.classes_]

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
