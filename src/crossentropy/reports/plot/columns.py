"""Charts with a row for each column of a table: its information, or its coefficient."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from crossentropy.core.arguments import whole
from crossentropy.core.errors import InputError, listing
from crossentropy.core.multiplicity import SIGNIFICANCE
from crossentropy.core.units import unit_name
from crossentropy.reports.plot import style
from crossentropy.reports.wording import decimal

Row = Mapping[str, Any]
_SLIGHT = 0.1  # In log odds per standard deviation. A shorter axis would make a negligible term look strong.


def ranking(frame: Any, *, top: int = 20, base: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw the first `top` rows of a frame from `rank_features`, or the gains in one from `select_features`.

    A frame does not record its unit, so pass the `base` that it was made with. A bar is hollow where chance
    could explain it.

    >>> import crossentropy as ce
    >>> from matplotlib.figure import Figure
    >>> ranked = ce.rank_features({"a": [0, 1] * 20}, ["no", "yes"] * 20)
    >>> ranking(ranked, ax=Figure().subplots()).get_xlabel()
    'information (nats)'
    """
    rows = _rows(frame, "rank_features or select_features", "feature", "information")
    shown, measure = rows[: whole("top", top)], "gain" if "gain" in rows[0] else "information"
    ax = style.axes(ax, 1.1 + 0.3 * len(shown))
    clear = [row.get("p_value", 0.0) < SIGNIFICANCE for row in shown]
    sizes, colours = [row[measure] for row in shown], [style.BLUE if each else "none" for each in clear]
    ax.barh(range(len(shown)), sizes, 0.62, color=colours, edgecolor=style.BLUE, linewidth=0.8)
    for place, size in enumerate(sizes):
        style.beside(ax, decimal(size, 10 * max(sizes)), size, place)
    if any(size > 0 and not solid for size, solid in zip(sizes, clear, strict=True)):
        hollow = Patch(facecolor="none", edgecolor=style.BLUE)
        style.legend(ax, [(hollow, "could be chance")], loc="lower right")
    style.name_rows(ax, [_feature(row["feature"], style.room(ax, 0.42)) for row in shown])
    ax.set_xlim(0, max(*sizes, 0.001) * 1.05)
    ax.set_xlabel(f"{measure} ({unit_name(base)}){_left_out(shown, rows)}")
    return ax


def coefficients(model: Any, *, top: int = 20, standardised: bool = False, ax: Axes | None = None) -> Axes:
    """Draw the `top` strongest terms of a logistic model, or of its `summary()`, without the intercept.

    A model fitted with alpha=0 has 95% intervals. Coefficients are in log odds for each unit of the term, or
    if `standardised`, for each standard deviation, which makes terms in different units comparable.

    >>> from matplotlib.figure import Figure
    >>> summary = {"term": ["age"], "coefficient": [0.04], "lower": [0.02], "upper": [0.06]}
    >>> coefficients(summary, ax=Figure().subplots()).get_xlabel()
    'log odds per unit, with 95% intervals'
    """
    summary = model.summary() if hasattr(model, "summary") else model
    needed = ["term", "coefficient", *["strength"] * standardised]
    rows = [
        row for row in _rows(summary, "LogisticRegression.summary", *needed) if row["term"] != "intercept"
    ]
    shown = sorted(rows, key=lambda row: -row.get("strength", 0.0))[: whole("top", top)]
    ax = style.axes(ax, 1.1 + 0.3 * len(shown))
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    for place, row in enumerate(shown):
        scale = row["strength"] / (abs(row["coefficient"]) or 1.0) if standardised else 1.0
        if "lower" in row:
            ax.plot(np.multiply([row["lower"], row["upper"]], scale), [place, place], color=style.BLUE)
        else:
            ax.hlines(place, 0, row["coefficient"] * scale, color=style.BLUE, alpha=0.35, linewidth=3)
        ax.plot(row["coefficient"] * scale, place, "o", color=style.BLUE)
    style.name_rows(ax, [_term(row, style.room(ax, 0.48)) for row in shown])
    ax.grid(axis="y", color=style.FAINT, linewidth=0.5)
    if standardised and np.abs(ax.get_xlim()).max() < _SLIGHT:
        ax.set_xlim(-_SLIGHT, _SLIGHT)
    intervals = ", with 95% intervals" if shown and "lower" in shown[0] else ""
    label = f"log odds per {'standard deviation' if standardised else 'unit'}{intervals}"
    ax.set_xlabel(textwrap.fill(label + _left_out(shown, rows), max(style.room(ax, 0.5), 20)))
    return ax


def _rows(frame: Any, source: str, *needed: str) -> list[Row]:
    """The rows of a pandas or Polars frame, a mapping of columns, or a list of rows."""
    frame = nw.from_native(frame, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        frame = frame.rows(named=True)
    elif isinstance(frame, Mapping):
        frame = [dict(zip(frame, cells, strict=True)) for cells in zip(*frame.values(), strict=True)]
    if not (isinstance(frame, list) and frame and isinstance(frame[0], Mapping) and {*needed} <= {*frame[0]}):
        raise InputError(f"This plot needs rows with {listing(needed)}, as {source} gives them.")
    return frame


def _feature(name: Any, room: int) -> str:
    """A column's name, or those of a tuple of columns."""
    names = name if isinstance(name, tuple) else (name,)
    return " & ".join(style.shortened(each, room // len(names)) for each in names)


def _term(row: Row, room: int) -> str:
    if "class" not in row:
        return style.shortened(row["term"], room)
    label = style.shortened(row["class"], room // 3)
    return f"{style.shortened(row['term'], room - len(label) - 3)} → {label}"


def _left_out(shown: Sequence[Row], rows: Sequence[Row]) -> str:
    return f", top {len(shown)} of {len(rows):,}" if len(shown) < len(rows) else ""
