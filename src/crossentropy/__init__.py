"""Measure information, train classifiers on cross-entropy, and score probability forecasts.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossentropy.core.errors import InputError as InputError
    from crossentropy.core.errors import Remark as Remark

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

__all__ = sorted([*_NAMESPACES, *(name for names in _HOMES.values() for name in names)])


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
