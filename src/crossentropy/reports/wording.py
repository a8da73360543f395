"""Amounts of information in everyday words."""

import math

from crossentropy.core.notation import cut, figure
from crossentropy.reports.document import Aside


def base_of(unit: str) -> float | None:
    """The `base` of a page's unit, nats or bits."""
    return 2 if unit == "bits" else None


def decimal(value: float, whole: float = 1.0) -> str:
    """A figure to three places, or to as many as give three digits of the `whole` that it is part of.

    >>> decimal(0.00079, 0.69), decimal(0.00079, 0.0042), decimal(math.inf)
    ('0.001', '0.00079', 'infinite')
    """
    places = 2 - math.floor(math.log10(whole)) if 1e-9 < whole < 1 else 3
    return f"{value:z,.{places}f}".replace("-", "\N{MINUS SIGN}") if math.isfinite(value) else figure(value)


def amount(value: float, unit: str, whole: float = 1.0) -> str:
    """An amount with its unit.

    >>> amount(0.69314, "nats"), amount(math.inf, "nats")
    ('0.693 nats', 'infinite')
    """
    return f"{decimal(value, whole)} {unit}" if math.isfinite(value) else figure(value)


def choices(value: float, unit: str) -> str:
    """The number of equally likely answers that are as uncertain as this.

    >>> choices(2, "bits")
    '4.00'
    """
    if value > 25:
        return "millions"
    number = (base_of(unit) or math.e) ** value
    return f"{number:.2f}" if number < 10 else f"{number:,.1f}"


def quoted(name: object, most: int = 60) -> str:
    """A user's name for something, set off from our own words, and cut short if it is long."""
    return f"“{cut(str(name), most)}”"


def unit_aside(unit: str) -> Aside:
    """What the unit means, for a reader who has never met it."""
    coin, die = (math.log(sides, base_of(unit) or math.e) for sides in (2, 6))
    return Aside(
        f"What is a {unit.removesuffix('s')}?",
        "A unit of uncertainty, as a metre is a unit of length. Something that you already know has none. "
        f"The toss of a fair coin has {coin:.3g} {'bit' if coin == 1 else unit}, and the roll of a die has "
        f"{die:.3g}. Information is uncertainty removed, so it is measured in {unit} too.",
    )
