"""The reliability curve: what happened, against what was forecast."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from crossentropy.core.errors import InputError, listing
from crossentropy.forecasts import Reliability, Score, score
from crossentropy.reports.plot import style

_MOST_CLASSES = 4
_STRIP = 0.17  # The share of the height that the spread of the forecasts takes.


def reliability(y: Any, p: Any = None, *, label: Any = None, ax: Axes | None = None, **keywords: Any) -> Axes:
    """Draw how often a class came about against the probability that it was given.

    Takes the result of `score` or `evaluate`, or outcomes and probabilities with the keywords of `score`. The
    band holds a calibrated forecast's curve 95% of the time, and the bars below show the spread of the
    forecasts. Of many classes it draws the one called `label`, or else the four commonest.

    >>> from matplotlib.figure import Figure
    >>> reliability([0, 1, 1], [0.2, 0.6, 0.9], ax=Figure().subplots()).get_xlabel()
    'forecast probability of 1'
    """
    curves = _curves(y if p is None else score(y, p, **keywords), label)
    ax = style.axes(ax, 5.2, 5.2)
    widest = max(float(curve.forecast[-1]) for curve in curves)
    right = 1.0 if widest > 0.5 else max(widest * 1.05, 1e-6)
    top = max(right, *(max(curve.observed[-1], min(curve.band[1][-1], 2 * right)) for curve in curves))
    ax.plot([0, right], [0, right], color=style.GREY, linewidth=0.8)
    drawn = [_draw(ax, curve, place, len(curves), right) for place, curve in enumerate(curves)]
    if len(curves) == 1:
        name = style.shortened(curves[0].label, style.room(ax, 0.36))
        ax.set_xlabel(f"forecast probability of {name}", **style.as_typed(name))
        style.legend(ax, list(zip(drawn[0], ("observed", "range of chance"), strict=True)), loc="upper left")
    else:
        ax.set_xlabel("forecast probability")
        names = (style.shortened(curve.label) for curve in curves)
        style.legend(
            ax, [(line, name) for (line, _), name in zip(drawn, names, strict=True)], loc="upper left"
        )
    _frame(ax, right, top)
    return ax


def _curves(result: Any, label: Any) -> list[Reliability]:
    result = result.scores[result.name] if hasattr(result, "models") else result
    if not isinstance(result, Score):
        raise InputError("A reliability curve needs outcomes and probabilities, or the result of score.")
    if label is None:
        return sorted(result.reliability, key=lambda curve: -curve.observed @ curve.share)[:_MOST_CLASSES]
    if not (found := [curve for curve in result.reliability if curve.label == label]):
        known = listing(curve.label for curve in result.reliability)
        raise InputError(f"There is no curve for {label!r}, only for {known}.")
    return found


def _draw(ax: Axes, curve: Reliability, place: int, count: int, right: float) -> tuple[Any, Any]:
    stroke = style.stroke(place)
    colour, few = stroke["color"], len(curve.forecast) <= 12
    band = ax.fill_between(curve.forecast, *curve.band, color=colour, alpha=0.16, linewidth=0)
    if len(curve.forecast) == 1:
        ax.vlines(curve.forecast, *curve.band, color=colour, alpha=0.16, linewidth=10)
    (line,) = ax.plot(curve.forecast, curve.observed, marker="o" if few else "", markersize=4, **stroke)
    shares, edges = np.histogram(curve.forecast, 20, (0, right), weights=curve.share)
    width, heights = edges[1] / count, shares / shares.max() * _STRIP * 0.8
    along = {"align": "edge", "transform": ax.get_xaxis_transform(), "alpha": 0.6, "linewidth": 0}
    ax.bar(edges[:-1] + width * place, heights, width * 0.9, color=colour, **along)  # type: ignore[arg-type]
    return line, band


def _frame(ax: Axes, right: float, top: float) -> None:
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, top))
    ax.set_yticks(ticks[ticks <= top * 1.001])
    ax.set(xlim=(-0.01 * right, 1.01 * right), ylim=(-top * _STRIP / (1 - _STRIP), 1.02 * top))
    ax.set_ylabel("how often it happened", y=(1 + _STRIP) / 2)
    ax.spines["left"].set_bounds(0, top)
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.4g}%")
