"""The information budget: the uncertainty at the start, and what each forecast does to it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from crossentropy.core.errors import InputError
from crossentropy.forecasts import Score
from crossentropy.reports.plot import style
from crossentropy.reports.plot.results import scores_of
from crossentropy.reports.wording import decimal

_THICKNESS = 0.66


class _Step(NamedTuple):
    """A bar from `start` to `end`. A step without a colour is the heading of those below it."""

    name: str
    start: float = 0.0
    end: float = 0.0
    colour: str = ""
    amount: str = ""
    interval: tuple[float, float] | None = None


def budget(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw log loss = uncertainty - discrimination + miscalibration, as a waterfall for each forecast.

    `result` comes from `evaluate`, `score` or `compare`, or maps names to scores, and sets the unit. The
    whisker is the log loss's 95% interval. An infinite loss runs off the edge.

    >>> import crossentropy as ce
    >>> from matplotlib.figure import Figure
    >>> budget(ce.score([0, 1, 1], [0.2, 0.6, 0.9]), ax=Figure().subplots()).get_xlabel()
    'uncertainty (nats)'
    """
    scores = scores_of(result)
    if len({score.unit for score in scores.values()}) > 1:
        raise InputError("The scores are in different units. Make them with the same base.")
    steps = _steps(scores)
    ax = style.axes(ax, 0.9 + 0.32 * len(steps))
    ends = [each for step in steps for each in (step.start, step.end, *(step.interval or ()))]
    edge = max(filter(math.isfinite, ends)) or 1.0
    edge *= 1 if all(map(math.isfinite, ends)) else 1.15
    for row, step in enumerate(steps):
        if step.colour:
            _bar(ax, row, step, edge, joined=step.name in ("removed", "given back"))
        else:
            name = style.shortened(step.name, style.room(ax, 0.55))
            ax.text(0, row + 0.12, name, va="center", weight="bold", **style.as_typed(name))
    style.name_rows(ax, [step.name if step.colour else "" for step in steps])
    ax.set_xlim(0, edge * 1.02)
    ax.set_xlabel(f"uncertainty ({next(iter(scores.values())).unit})")
    return ax


def _steps(scores: Mapping[Any, Score]) -> list[_Step]:
    """Forecasts of the same rows share one opening bar."""
    first = next(iter(scores.values()))
    shared = all(math.isclose(score.uncertainty, first.uncertainty) for score in scores.values())
    steps = [_opening(first)] if shared else []
    for name, score in scores.items():
        steps += [_Step(str(name))] * (name != "") + [_opening(score)] * (not shared) + _changes(score)
    return steps


def _opening(score: Score) -> _Step:
    whole = score.uncertainty
    return _Step("at the start", 0.0, whole, "#4a535d", decimal(whole, whole))


def _changes(score: Score) -> list[_Step]:
    whole, least, loss = score.uncertainty, score.uncertainty - score.discrimination, score.log_loss
    rise = decimal(score.miscalibration, whole)
    signed = f"+{rise}" if math.isfinite(loss) and rise != decimal(0, whole) else rise
    return [
        _Step("removed", whole, least, style.BLUE, decimal(-score.discrimination, whole)),
        _Step("given back", least, loss, style.AMBER, signed),
        _Step("remains", 0.0, loss, "#9aa3ad", decimal(loss, whole), score.interval),
    ]


def _bar(ax: Axes, row: int, step: _Step, edge: float, joined: bool) -> None:
    end = min(step.end, edge)
    endless = {"hatch": "//", "edgecolor": "white", "linewidth": 0} if math.isinf(step.end) else {}
    ax.barh(row, end - step.start, _THICKNESS, step.start, facecolor=step.colour, **endless)  # type: ignore[arg-type]
    if joined and not endless:
        ax.vlines(end, row - _THICKNESS / 2, row + 1 + _THICKNESS / 2, color=style.INK, linewidth=0.6)
    right = max(step.start, end)
    if step.interval and all(map(math.isfinite, step.interval)):
        ax.plot(step.interval, [row, row], color=style.INK, linewidth=1, marker="|", markersize=5)
        right = max(right, step.interval[1])
    style.beside(ax, step.amount, right, row, weight="bold" if step.interval else "normal")
