"""Backpropagation and optimisers: the engine behind `Network` and the ensemble's members."""

from crossentropy.network.network import Gradient, Network, Trace
from crossentropy.network.optimizers import SGD, AdaGrad, AdamW, BoldDriver
from crossentropy.network.training import History

__all__ = ["SGD", "AdaGrad", "AdamW", "BoldDriver", "Gradient", "History", "Network", "Trace"]
