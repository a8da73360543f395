"""Information from samples: observations in, floats out."""

from crossentropy.estimate.ranking import Ranking, information_scores, rank_features
from crossentropy.estimate.selection import select_features

__all__ = ["Ranking", "information_scores", "rank_features", "select_features"]
