"""Panels as inline SVG. Their text stays text, so the browser's fonts can show any script."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crossentropy.reports.plot import style

_LOOK = {
    "axes.axisbelow": True,
    "axes.edgecolor": style.GREY,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": "#4a535d",
    "axes.linewidth": 0.7,
    "font.size": 12.5,
    "legend.borderaxespad": 0.2,
    "legend.borderpad": 0.1,
    "legend.columnspacing": 0.6,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.25,
    "lines.linewidth": 2,
    "svg.fonttype": "none",
    "text.color": style.INK,
    "xtick.color": style.GREY,
    "xtick.labelsize": 11.5,
    "ytick.color": style.GREY,
    "ytick.labelcolor": style.INK,
}
_LEGEND_ENTRY = 4  # The room, in letters, that a legend's sample of a line takes.


def panel_svg(draw: Callable[..., object], width: float, height: float, salt: str) -> str:
    """An <svg> element of this size in pixels. `salt` keeps its ids apart from those of other panels."""
    look: Any = ["default", _LOOK | {"svg.hashsalt": salt}]
    with matplotlib.style.context(look), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(width / 72, height / 72), dpi=72, layout="constrained")
        draw(ax=(ax := figure.subplots()))
        _lift_legend(ax)
        figure.savefig(text := io.StringIO(), format="svg", transparent=True)
    drawing = text.getvalue().partition('<g id="figure_1">')[2]
    # Only tags match: Matplotlib has escaped every "<" in the text.
    drawing = re.sub(r'<path d="[^"]*"', _compact, re.sub(r'<g id="[^"]*"', "<g", drawing))
    return f'<svg viewBox="0 0 {width:g} {height:g}"><g>' + re.sub(r">\n\s*<", "><", drawing)


def _lift_legend(ax: Axes) -> None:
    """Set the legend above the axes, where it hides nothing, in as many columns as fit."""
    if not (entries := style.legend_entries(ax)):
        return
    room, sizes = style.room(ax, 0.8), [len(name) + _LEGEND_ENTRY for _, name in entries]
    columns = len(sizes) if sum(sizes) <= room else max(room // max(sizes), 1)
    style.legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns)


def _compact(path: re.Match[str]) -> str:
    """A path to a hundredth of a pixel, on one line."""
    return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(path[0].split()))
