"""The models as scikit-learn estimators."""

from crossentropy.classifiers.loading import load
from crossentropy.classifiers.logistic import LogisticRegression

__all__ = ["LogisticRegression", "load"]
