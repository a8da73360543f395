"""Logistic and softmax regression: one objective and one outer loop, with three kinds of step inside it."""

from crossentropy.models.logistic.fit import fit_logistic
from crossentropy.models.logistic.linear import Linear
from crossentropy.models.logistic.summary import strongest_terms, summarise

__all__ = ["Linear", "fit_logistic", "strongest_terms", "summarise"]
