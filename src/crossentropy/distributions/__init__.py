"""Exact measures: probabilities in, information out."""

from crossentropy.distributions.capacity import Capacity, channel_capacity
from crossentropy.distributions.diagram import Diagram
from crossentropy.distributions.flattest import max_entropy
from crossentropy.distributions.joint import Joint
from crossentropy.distributions.measures import (
    cross_entropy,
    entropy,
    js_divergence,
    kl_divergence,
    normalize,
    perplexity,
)
from crossentropy.distributions.pointwise import binary_cross_entropy, binary_entropy, self_information

__all__ = [
    "Capacity", "Diagram", "Joint", "binary_cross_entropy", "binary_entropy", "channel_capacity",
    "cross_entropy", "entropy", "js_divergence", "kl_divergence", "max_entropy", "normalize", "perplexity",
    "self_information",
]  # fmt: skip
