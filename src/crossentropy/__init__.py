"""Measure information, train classifiers on cross-entropy, and score probability forecasts.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossentropy import estimate
    from crossentropy.classifiers import LogisticRegression, MLPClassifier, evaluate, load, scorer
    from crossentropy.core.errors import InputError, Remark
    from crossentropy.distributions import (
        Joint,
        binary_cross_entropy,
        binary_entropy,
        channel_capacity,
        cross_entropy,
        entropy,
        js_divergence,
        kl_divergence,
        max_entropy,
        normalize,
        perplexity,
        self_information,
    )
    from crossentropy.estimate import rank_features, select_features
    from crossentropy.forecasts import compare, log_loss, score
    from crossentropy.network import SGD, AdaGrad, AdamW, BoldDriver, Network
    from crossentropy.reports import plot

__all__ = [
    "SGD", "AdaGrad", "AdamW", "BoldDriver", "InputError", "Joint", "LogisticRegression", "MLPClassifier",
    "Network", "Remark", "binary_cross_entropy", "binary_entropy", "channel_capacity", "compare",
    "cross_entropy", "entropy", "estimate", "evaluate", "js_divergence", "kl_divergence", "load", "log_loss",
    "max_entropy", "normalize", "perplexity", "plot", "rank_features", "score", "scorer", "select_features",
    "self_information",
]  # fmt: skip

_HOMES = {
    "core.errors": ("InputError", "Remark"),
    "distributions": (
        "Joint", "binary_cross_entropy", "binary_entropy", "channel_capacity", "cross_entropy", "entropy",
        "js_divergence", "kl_divergence", "max_entropy", "normalize", "perplexity", "self_information",
    ),
    "network": ("SGD", "AdaGrad", "AdamW", "BoldDriver", "Network"),
    "estimate": ("rank_features", "select_features"),
    "forecasts": ("compare", "log_loss", "score"),
    "classifiers": ("LogisticRegression", "MLPClassifier", "evaluate", "load", "scorer"),
}  # fmt: skip
_NAMESPACES = {"estimate": "estimate", "plot": "reports.plot"}


def __getattr__(name: str) -> Any:
    if name in _NAMESPACES:
        return import_module(f"{__name__}.{_NAMESPACES[name]}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
