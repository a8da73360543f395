"""The reliability curve: what happened, against what was forecast."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from crossentropy.core.errors import InputError, listing
from crossentropy.forecasts import Reliability, Score, score
from crossentropy.reports.plot import style
from crossentropy.reports.plot.results import commonest, scores_of

_MOST_CLASSES = 4
_RARE = 0.3  # Forecasts that all lie below this are drawn on a shorter axis.
_STRIP = 0.17  # The share of the height that the spread of the forecasts takes.


def reliability(y: Any, p: Any = None, *, label: Any = None, ax: Axes | None = None, **keywords: Any) -> Axes:
    """Draw how often a class came about against the probability that it was given.

    Takes the result of `score`, `compare` or `evaluate`, scores by name, or outcomes and probabilities with
    the keywords of `score`. The band holds a calibrated forecast's curve 95% of the time, and the bars below
    show the spread of the forecasts. Of many classes it draws the one called `label`, or else the four
    commonest; for several forecasts, the commonest.

    >>> from matplotlib.figure import Figure
    >>> reliability([0, 1, 1], [0.2, 0.6, 0.9], ax=Figure().subplots()).get_xlabel()
    'forecast probability of 1'
    """
    curves = _curves(y if p is None else score(y, p, **keywords), label)
    ax = style.axes(ax, 5.2, 5.2)
    earlier = sum(isinstance(each, PolyCollection) for each in ax.collections)
    right, top = _extent(list(curves.values()))
    if earlier:
        right, top = max(right, ax.dataLim.xmax), max(top, ax.dataLim.xmax, ax.get_ylim()[1] / 1.02)
    ax.plot([0, right], [0, right], color=style.GREY, linewidth=0.8)
    drawn = [_draw(ax, curve, earlier + k, len(curves), right) for k, curve in enumerate(curves.values())]
    if len(curves) == 1:
        entries = list(zip(drawn[0], ("observed", "range of chance"), strict=True))
    else:
        entries = [(line, style.shortened(name)) for (line, _), name in zip(drawn, curves, strict=True)]
    style.legend(ax, entries, loc="upper left")
    first, *others = {curve.label for curve in curves.values()}
    subject = "" if others else f" of {style.shortened(first, style.room(ax, 0.36))}"
    ax.set_xlabel(f"forecast probability{subject}", **style.as_typed(subject))
    _frame(ax, right, top)
    return ax


def _curves(result: Any, label: Any) -> dict[Any, Reliability]:
    """One forecast's curves by class, or several forecasts' curves of one class, by name."""
    scores = scores_of(result.scores[result.name] if hasattr(result, "models") else result)
    leading = commonest(next(iter(scores.values())))
    if label is None and len(scores) == 1:
        return {curve.label: curve for curve in leading[:_MOST_CLASSES]}
    label = leading[0].label if label is None else label
    return {name: _curve(own, label) for name, own in scores.items()}


def _curve(own: Score, label: Any) -> Reliability:
    curves = {curve.label: curve for curve in own.reliability}
    if label not in curves:
        raise InputError(f"There is no curve for {label!r}, only for {listing(curves)}.")
    return curves[label]


def _extent(curves: list[Reliability]) -> tuple[float, float]:
    """Where the two axes end."""
    widest = max(float(curve.forecast[-1]) for curve in curves)
    right = 1.0 if widest > _RARE else max(widest * 1.05, 1e-6)
    tops = (max(curve.observed[-1], min(curve.band[1][-1], 2 * right)) for curve in curves)
    return right, max(right, *tops)


def _draw(ax: Axes, curve: Reliability, place: int, count: int, right: float) -> tuple[Any, Any]:
    stroke = style.stroke(place)
    colour, few = stroke["color"], len(curve.forecast) <= 12
    band = ax.fill_between(curve.forecast, *curve.band, color=colour, alpha=0.16, linewidth=0)
    if np.ptp(curve.forecast) < 0.02 * right:  # The band would be too thin to see.
        reach = curve.band[0].min(), curve.band[1].max()
        ax.vlines(curve.forecast.mean(), *reach, color=colour, alpha=0.16, linewidth=10)
    (line,) = ax.plot(curve.forecast, curve.observed, marker="o" if few else "", markersize=4, **stroke)
    shares, edges = np.histogram(curve.forecast, 20, (0, right), weights=curve.share)
    width, heights = edges[1] / count, shares / shares.max() * _STRIP * 0.8
    along = {"align": "edge", "transform": ax.get_xaxis_transform(), "alpha": 0.6, "linewidth": 0}
    ax.bar(edges[:-1] + width * (place % count), heights, width * 0.9, color=colour, **along)  # type: ignore[arg-type]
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
