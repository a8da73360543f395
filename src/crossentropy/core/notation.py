"""Numbers and names as they are shown to a person, in a terminal or on a page."""

import math
import re
from typing import Any

LONGEST_CELL = 200

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def figure(value: Any, digits: int = 4) -> str:
    """A value as a person would write it.

    >>> [figure(value) for value in (0.69314718, 12345, 3e-9, float("inf"), float("nan"), None, "text")]
    ['0.6931', '12,345', '3.0e-09', 'infinite', '', '', 'text']
    """
    value = value.item() if hasattr(value, "item") else value
    if value is None or value != value:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if isinstance(value, int):
        return f"{value:,}"
    if math.isinf(value):
        return "infinite" if value > 0 else "-infinite"
    return f"{value + 0.0:,.{digits}f}" if value == 0 or 10**-digits <= abs(value) < 1e9 else f"{value:.1e}"


def percent(share: float | None) -> str:
    """A share as a percentage.

    >>> percent(0.1234), percent(-0.0001)
    ('12.3%', '0.0%')
    """
    return f"{share:z.1%}" if share is not None and math.isfinite(share) else figure(share)


def frequency(part: float) -> str:
    """How often something happens, as a percentage that does not pass a rare thing off as 0% or 100%.

    >>> frequency(0.505), frequency(0.00045), frequency(0.99955), frequency(1)
    ('50.5%', '0.045%', '99.955%', '100.0%')
    """
    rarer = min(part, 1 - part)
    places = -1 - math.floor(math.log10(rarer)) if 1e-9 < rarer < 0.01 else 1
    return f"{part:.{places}%}"


def span(interval: tuple[float, float]) -> str:
    """An interval, or nothing if it is that of an infinite loss."""
    return " to ".join(map(figure, interval)) if math.isfinite(interval[0]) else ""


def shown_p_value(p: float) -> str:
    """A p-value, without digits that no test can vouch for."""
    return "< 0.0001" if p < 1e-4 else figure(p)


def p_clause(p: float) -> str:
    """A p-value as a sentence has it.

    >>> p_clause(0.0234), p_clause(0.0)
    ('p = 0.023', 'p < 0.001')
    """
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def field_title(name: str) -> str:
    """A field of a result as the heading of its column.

    >>> field_title("odds_ratio"), field_title("p_value")
    ('odds ratio', 'p-value')
    """
    return "p-value" if name == "p_value" else name.replace("_", " ")


def is_figure(text: str) -> bool:
    """Whether a cell holds a figure or a range of two, and so is set to the right."""
    return not text.replace("infinite", "").replace(" to ", "").strip("0123456789.,+-e%<> ") and text != "e"


def cut(text: str, most: int) -> str:
    """Text of no more than `most` letters."""
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    r"""Text that a terminal will show and not obey.

    >>> print(printable("a\x1b[2Jb\n"))
    a\x1b[2Jb\n
    """
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
