"""From a model, or its file, to the estimator."""

import os

from crossentropy.classifiers.base import TableClassifier
from crossentropy.classifiers.logistic import LogisticRegression
from crossentropy.classifiers.mlp import MLPClassifier
from crossentropy.models.model import Model
from crossentropy.models.storage import load_model


def load(path: str | os.PathLike[str]) -> TableClassifier:
    """The fitted estimator that `save` or `crossentropy fit` wrote. It predicts bit for bit the same."""
    return estimator_of(load_model(path))


def estimator_of(model: Model) -> TableClassifier:
    """The fitted estimator around a plain model."""
    return (MLPClassifier if model.predictor.kind == "mlp" else LogisticRegression).from_model(model)
