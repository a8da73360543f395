"""Reliability curves, and what chance alone would do to them if the forecasts were perfectly calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.core.threads import parallel_map
from crossentropy.forecasts.isotonic import GRID, Tally, recalibrate

_POINTS = 1024  # Up to this many distinct forecasts, each is a point of the curve.
_POINTS_IN_ALL = 2**14
_LEAST_POINTS = 128
_DRAWS = 2**18
_LEAST_RUNS, _MOST_RUNS = 199, 999
_MOST_TRIALS = 1e15
_GOLDEN = (5**0.5 - 1) / 2


class Cells(NamedTuple):
    """One class's exact fit, gathered into few enough cells to draw and to simulate. Losses are sums."""

    tally: Tally
    observed: Array
    uncertainty: float
    recalibrated: float
    pooling: float  # What a fit to the cells alone adds to the recalibrated loss.


@dataclass(frozen=True, eq=False)
class Reliability:
    """How often the class `label` came about, against the probability that it was given.

    `forecast` rises, `observed` is the isotonic frequency at each, and `share` is the part of the rows there.
    Beyond about a thousand distinct forecasts, a point is the mean of some neighbours.
    """

    label: Any
    forecast: Array = field(repr=False)
    observed: Array = field(repr=False)
    share: Array = field(repr=False)
    _trials: Array = field(repr=False)

    @cached_property
    def band(self) -> tuple[Array, Array]:
        """At each point, the range that holds `observed` 95% of the time for calibrated forecasts."""
        fitted, _ = recalibrate(self._draw(_runs(len(self.share)), 0), self.share, True)
        lower, upper = np.quantile(fitted, [0.025, 0.975], axis=0)
        return lower, upper

    def _draw(self, runs: int, seed: int) -> Array:
        """The events' shares in each cell, were outcomes drawn from the forecasts."""
        generator, shape = np.random.default_rng(seed), (runs, len(self.share))
        if (self._trials == 1).all():
            return (generator.random(shape) < self.forecast) * self.share
        # NumPy prepares anew for each change of parameters, so a cell's draws are taken together.
        counts = generator.binomial(self._trials[:, None], self.forecast[:, None], shape[::-1])
        return counts.T / self._trials * self.share

    def _miscalibrations(self, runs: int, seed: int, binary: bool) -> Array:
        from scipy.special import xlogy

        events, p = self._draw(runs, seed), self.forecast
        # Over several classes the second terms, p - y, cancel; within one they keep its part above 0.
        others = -xlogy(self.share - events, 1 - p) if binary else self.share * p - events
        return (others - xlogy(events, p)).sum(axis=1) - recalibrate(events, self.share, binary)[1]


def fit_cells(tally: Tally, curves: int) -> Cells:
    """Fit one of so many reliability curves."""
    binary = curves == 1
    (fitted,), (loss,) = recalibrate(tally.events[None], tally.weight, binary)
    cells, pooled = tally, loss
    points = min(max(_POINTS_IN_ALL // curves, _LEAST_POINTS), _POINTS)
    if len(fitted) > points:
        starts = _cuts(tally.forecast, points)
        parts = (tally.forecast * tally.weight, fitted * tally.weight, *tally[1:4])
        mass, hits, weight, squares, events = (np.add.reduceat(part, starts) for part in parts)
        cells, fitted = Tally(mass / weight, weight, squares, events, tally.slack), hits / weight
        pooled = recalibrate(events[None], weight, binary)[1][0]
    whole = recalibrate(cells.events.sum().reshape(1, 1), cells.weight.sum().reshape(1), binary)[1][0]
    return Cells(cells, fitted, float(whole), float(loss), float(pooled - loss))


def to_curves(fits: list[Cells], labels: Sequence[Any], counts: bool, softness: float) -> list[Reliability]:
    """The curves of all classes. `softness` is the outcomes' mean y (1 - y), summed over the curves."""
    # A fractional outcome varies less than a 0 or 1 does, as the mean of several trials would.
    variance = sum(_variance(fit) for fit in fits) if softness > 0 else 1.0
    dispersion = max(1 - softness / max(variance, softness), 1 / _MOST_TRIALS)
    curves = []
    for label, ((forecast, weight, squares, _, _), observed, *_) in zip(labels, fits, strict=True):
        rows = weight if counts else weight**2 / np.maximum(squares, np.finfo(float).tiny)
        trials = _whole(np.clip(rows / dispersion, 1, _MOST_TRIALS))
        curves.append(Reliability(label, np.minimum(forecast, 1.0), observed, weight / weight.sum(), trials))
    return curves


def chance_miscalibrations(curves: Sequence[Reliability]) -> Array:
    """Seeded draws of the miscalibration that these forecasts would show if they were calibrated."""
    runs, binary = _runs(sum(len(curve.share) for curve in curves)), len(curves) == 1
    draws = np.sum(parallel_map(lambda k: curves[k]._miscalibrations(runs, k, binary), len(curves)), axis=0)
    if binary:
        return draws
    # Classes are drawn apart, but their errors are tied: c equal ones have c / (c - 1) times the variance.
    classes = max(1 / sum(float(curve.forecast @ curve.share) ** 2 for curve in curves), 2.0)
    return draws.mean() + (draws - draws.mean()) * np.sqrt(classes / (classes - 1))


def _whole(trials: Array) -> Array:
    """Round some up and some down, so that neighbours keep their mean 1 / trials, which sets the variance."""
    lower = np.floor(trials)
    dither = np.arange(1, len(trials) + 1) * _GOLDEN % 1
    return (lower + (dither < (trials - lower) * (lower + 1) / trials)).astype(np.int64)


def _runs(points: int) -> int:
    return min(max(_DRAWS // points, _LEAST_RUNS), _MOST_RUNS)


def _cuts(forecast: Array, points: int) -> Array:
    """Where cells start. They narrow towards the ends, where an isotonic fit takes its shortest steps."""
    by_rank = len(forecast) * (1 - np.cos(np.linspace(0, np.pi, points, endpoint=False))) / 2
    starts = np.union1d(by_rank.astype(np.intp), np.searchsorted(forecast, GRID))
    return starts[starts < len(forecast)]


def _variance(fit: Cells) -> float:
    """The mean of p (1 - p), for the forecasts or for their recalibration, whichever is larger."""
    weight = fit.tally.weight
    return max(float(np.average(p * (1 - p), weights=weight)) for p in (fit.tally.forecast, fit.observed))
