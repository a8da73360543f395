"""The look that all plots share, and the one way in which a user's text gets into them."""

import unicodedata
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes

from crossentropy.core.notation import printable

INK, GREY, FAINT = "#24292f", "#6a737d", "#d5d9de"
COLOURS = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
BLUE, _, GREEN, AMBER = COLOURS[:4]
_PATTERNS = "solid", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (8, 2))
_WIDE_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "PingFang SC", "Hiragino Sans GB",
    "Microsoft YaHei", "Malgun Gothic", "WenQuanYi Zen Hei", "Arial Unicode MS",
)  # fmt: skip


def axes(ax: Axes | None, height: float = 4.2, width: float = 6.4) -> Axes:
    """The axes to draw on: those given, or those of a new figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def stroke(place: int) -> dict[str, Any]:
    """The colour and pattern of a plot's line number `place`."""
    return {"color": COLOURS[place % len(COLOURS)], "linestyle": _PATTERNS[place % len(_PATTERNS)]}


def shortened(name: object, most: int = 30) -> str:
    """A name no wider than `most` letters. It loses its middle, since names often differ only at the end.

    >>> shortened("the answer to question 17", 16)
    'the answe…ion 17'
    """
    text = printable(str(name))
    widths = [2 if unicodedata.east_asian_width(letter) in "WF" or letter in "MW" else 1 for letter in text]
    if sum(widths) <= most:
        return text
    head = sum(total <= most * 0.6 for total in accumulate(widths))
    tail = sum(total <= most * 0.4 for total in accumulate(reversed(widths)))
    return f"{text[:head]}…{text[len(text) - tail :]}"


def room(ax: Axes, share: float) -> int:
    """About how many letters fit into a share of the width that the axes and their labels have."""
    points = ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi * 72 / 0.775
    return max(int(share * points / (0.56 * rcParams["font.size"])), 8)


def as_typed(*texts: str) -> dict[str, Any]:
    """Text properties that keep `$x$` from being read as TeX, and add a font for Chinese if one is needed."""
    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    if not all(text.isascii() for text in texts):
        installed = set(font_manager.get_font_names())
        wide = [name for name in _WIDE_FONTS if name in installed]
        properties["fontfamily"] = [*rcParams["font.family"], *wide[:1]]
    return properties


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label a chart of horizontal bars, whose first row is on top."""
    ax.set_yticks(range(len(names)), names, **as_typed(*names))
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", nbins=6 if room(ax, 1) > 60 else 3)


def beside(ax: Axes, text: str, x: float, y: float, **properties: Any) -> None:
    """Write a figure just to the right of a point."""
    ax.annotate(
        text,
        (x, y),
        (5, 0),
        textcoords="offset points",
        va="center_baseline",
        annotation_clip=False,
        **properties,
    )


def legend_entries(ax: Axes) -> list[tuple[Any, str]]:
    """The (artist, name) pairs of the legend that the axes already have."""
    if (old := ax.get_legend()) is None:
        return []
    return [(artist, text.get_text()) for artist, text in zip(old.legend_handles, old.texts, strict=True)]


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], **placement: Any) -> None:
    """A legend of (artist, name) pairs."""
    handles, names = zip(*entries, strict=True)
    for text in ax.legend(handles, names, frameon=False, **placement).get_texts():
        text.set(**as_typed(text.get_text()))
