"""Units of information. Everything is computed in nats and converted at the public edge."""

import math
from numbers import Real

from crossentropy.core.errors import InputError


def nats_per_unit(base: float | None) -> float:
    """The size in nats of the unit that `base` defines: divide nats by it."""
    if base is None:
        return 1.0
    if not isinstance(base, Real) or not 1 < float(base) < math.inf:
        raise InputError(f"base must be a number above 1 (2 gives bits), not {base!r}.")
    return math.log(base)


def unit_name(base: float | None) -> str:
    """The plural name of the unit that `base` defines."""
    if base is None:
        return "nats"
    return {math.e: "nats", 2: "bits", 10: "hartleys"}.get(base, f"base-{base:g} units")
