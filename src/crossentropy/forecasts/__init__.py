"""Scores for probability forecasts: how good each is, why, and whether a difference is real."""

from crossentropy.forecasts.comparison import Comparison, Pair, compare, compare_scored
from crossentropy.forecasts.loss import log_loss
from crossentropy.forecasts.reliability import Reliability
from crossentropy.forecasts.scoring import Score, score, score_logits

__all__ = [
    "Comparison", "Pair", "Reliability", "Score", "compare", "compare_scored", "log_loss", "score",
    "score_logits",
]  # fmt: skip
