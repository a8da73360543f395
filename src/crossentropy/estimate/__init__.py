"""Information from samples: observations in, floats out."""

from crossentropy.estimate.divergence import kl_divergence
from crossentropy.estimate.entropies import differential_entropy, entropy, entropy_power
from crossentropy.estimate.independence import IndependenceTest, independence_test
from crossentropy.estimate.information import mutual_information
from crossentropy.estimate.measurement import Measurement, measure
from crossentropy.estimate.ranking import information_scores, rank_features
from crossentropy.estimate.selection import select_features

__all__ = [
    "IndependenceTest",
    "Measurement",
    "differential_entropy",
    "entropy",
    "entropy_power",
    "independence_test",
    "information_scores",
    "kl_divergence",
    "measure",
    "mutual_information",
    "rank_features",
    "select_features",
]
