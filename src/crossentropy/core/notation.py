"""Numbers and names as they are shown to a person, in a terminal or on a page."""

import math
import re
from typing import Any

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

    >>> percent(0.1234)
    '12.3%'
    """
    return f"{share:.1%}" if share is not None and math.isfinite(share) else figure(share)


def shown_p_value(p: float) -> str:
    """A p-value, without digits that no test can vouch for."""
    return "< 0.0001" if p < 1e-4 else figure(p)


def is_figure(text: str) -> bool:
    """Whether a cell holds a figure or a range of two, and so is set to the right."""
    return not text.replace("infinite", "").replace(" to ", "").strip("0123456789.,+-e%<> ") and text != "e"


def printable(text: str) -> str:
    r"""Text that a terminal will show and not obey.

    >>> print(printable("a\x1b[2Jb\n"))
    a\x1b[2Jb\n
    """
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
