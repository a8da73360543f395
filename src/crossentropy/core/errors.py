"""The package's one error and one warning."""

import inspect
import warnings
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = str(Path(__file__).parent.parent)


class InputError(ValueError):
    """The input cannot be used. The message names the cause and, where there is one, the remedy."""


class Remark(UserWarning):
    """Something was left out or assumed, and the caller should know."""


def remark(message: str) -> None:
    """Warn with a `Remark` that points at the first line outside this package."""
    frame, depth = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, Remark, stacklevel=depth)


def listing(items: Iterable[object], most: int = 6) -> str:
    """Quote the first few items for a message.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    everything = list(items)
    shown = ", ".join(repr(item) for item in everything[:most])
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"


def counted(count: int, noun: str) -> str:
    """A count with its noun, for a message.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
