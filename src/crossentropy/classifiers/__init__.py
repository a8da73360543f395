"""The models as scikit-learn estimators."""

from crossentropy.classifiers.evaluating import Evaluation, evaluate, scorer
from crossentropy.classifiers.loading import load
from crossentropy.classifiers.logistic import LogisticRegression
from crossentropy.classifiers.mlp import MLPClassifier

__all__ = ["Evaluation", "LogisticRegression", "MLPClassifier", "evaluate", "load", "scorer"]
