"""The checks of whole numbers and named options that public functions share."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

from crossentropy.core.errors import InputError, listing

MOST_SEED = 2**32 - 1


def whole(name: str, value: Any, least: int = 1, most: int = 2**62) -> int:
    """`value`, which must be a whole number within these bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} can be at most {most:,}, not {int(value):,}.")
    return int(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """`value`, which must be one of the options."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {listing(options, len(options))}, not {value!r}.")
    return value
