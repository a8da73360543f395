"""Held-out losses, and the choice of model."""

from crossentropy.evaluation.assessment import Assessment, assess

__all__ = ["Assessment", "assess"]
