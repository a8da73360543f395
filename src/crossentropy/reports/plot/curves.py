"""Curves over one axis. Many runs of the same thing become a median with a band."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from crossentropy.core.jit import Array
from crossentropy.reports.document import Lines
from crossentropy.reports.plot import style

_MOST_POINTS = 600


def draw_lines(lines: Lines, *, ax: Axes) -> None:
    """Fill the axes with a panel of curves and points."""
    style.axes(ax).set(xlabel=lines.x_label, ylabel=lines.y_label)
    entries = [
        (draw_curve(ax, np.asarray(lines.x), np.asarray(y), place, "x" in lines.log), name)
        for place, (name, y) in enumerate(lines.curves.items())
    ]
    for marker, (name, (x, y)) in zip("osD^v", lines.points.items(), strict=False):
        fill = style.INK if marker == "o" else "white"
        (dots,) = ax.plot(x, y, marker, color=style.INK, markerfacecolor=fill, markersize=5, zorder=3)
        entries.append((dots, name))
    for name in lines.log:
        logarithmic(ax, name)
    if named := [(artist, name) for artist, name in entries if name]:
        style.legend(ax, named)
    ax.grid(axis="y", color=style.FAINT, linewidth=0.5)


def draw_curve(ax: Axes, x: Array, y: Array, place: int, log_x: bool = False) -> Any:
    """One line. If y has a row for each run, it is their median, and a band holds the middle 80% of them."""
    stroke = style.stroke(place)
    if y.ndim == 2:
        spacing = np.geomspace if log_x else np.linspace
        kept = np.unique(spacing(1, len(x), _MOST_POINTS).round().astype(int)) - 1
        x, (lower, y, upper) = x[kept], np.quantile(y[:, kept], [0.1, 0.5, 0.9], axis=0)
        ax.fill_between(x, lower, upper, color=stroke["color"], alpha=0.16, linewidth=0)
    return ax.plot(x, y, marker="o" if len(x) == 1 else "", **stroke)[0]


def logarithmic(ax: Axes, name: str) -> None:
    """Make the axis "x" or "y" logarithmic, with its ticks as plain numbers, if it has anything above 0."""
    axis = ax.xaxis if name == "x" else ax.yaxis
    least, most = axis.get_minpos(), axis.get_data_interval()[1]
    if most > 10 * least:
        ax.set(**{f"{name}scale": "log"})
        axis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter())
