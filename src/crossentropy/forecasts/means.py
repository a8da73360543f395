"""The mean of a value over rows with its standard error, for independent rows and for rows in time order."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.jit import Array

Reader = Callable[..., tuple[Array, Array | None]]

_LEVEL = 0.95
_GROWTH = 0.25  # Of sqrt(lags / rows), the scale on which a doubling changes the variance by chance.


class Mean(NamedTuple):
    """A mean over `rows` rows that are worth `size` independent ones, with its error's size and skewness."""

    value: float
    error: float
    skewness: float
    size: float
    rows: int

    def interval(self) -> tuple[float, float]:
        """The 95% interval from Student's t. Hall's (1992) cubic takes out the skewness, if there is one."""
        from scipy.special import stdtrit

        if not math.isfinite(self.error):
            return -math.inf, math.inf
        t, third = float(stdtrit(self.size - 1, (1 + _LEVEL) / 2)), self.skewness / 3
        ends = [t, -t]
        if abs(third) > 1e-6:
            ends = [(math.cbrt(1 + 3 * third * (end - third / 2)) - 1) / third for end in ends]
        return self.value - ends[0] * self.error, self.value - ends[1] * self.error

    def p_value(self) -> float:
        """The two-sided p-value of the t test that the true mean is 0."""
        from scipy.special import stdtr

        if self.value == 0 or not math.isfinite(self.error):
            return 1.0
        if self.error <= 1e-12 * abs(self.value):
            return 2 ** (1 - self.size)  # Equal values have no spread to judge by, only their common sign.
        return float(2 * stdtr(self.size - 1, -abs(self.value) / self.error))


def independent_mean(blocks: Blocks[Any], read: Reader, *arguments: Any, counts: bool) -> Mean:
    """The mean of independent rows. read(item, *arguments) gives a block's values and weights (or None).

    Weights are counts of repeated rows or else relative, and then the error is the sandwich estimate.
    """
    rows, weight, squares, total = blocks.sum(_totals, read, *arguments)
    if rows == 0:
        return Mean(math.nan, math.inf, 0.0, 0.0, 0)
    value, size = total / weight, weight if counts else weight**2 / squares
    if size < 1 + 1e-9 or not math.isfinite(value):
        return Mean(value, math.inf, 0.0, size, rows)
    second, third = blocks.sum(_central_moments, read, value, counts, *arguments)
    skewness = third / second / math.sqrt(second) if 0 < second < 1e200 else 0.0
    return Mean(value, math.sqrt(second * size / (size - 1)) / weight, skewness, size, rows)


def serial_mean(blocks: Blocks[Any], read: Reader, *arguments: Any, lags: int | None) -> tuple[Mean, int]:
    """The mean of rows in time order, and the lags allowed for, which by default follow the rows.

    The variance is Newey and West's, with the small-sample factor of Harvey, Leybourne and Newbold for
    forecasts one step ahead. Weights are relative.
    """
    values, weights = np.concatenate(blocks.sum(_series, read, *arguments), axis=1)
    rows = len(values)
    least = max(min(math.ceil(math.cbrt(rows) - 1e-9) if lags is None else lags, rows - 1), 0)
    with np.errstate(invalid="ignore"):
        value = float(np.average(values, weights=weights)) if rows else math.nan
    if rows < 2 or not math.isfinite(value):
        return Mean(value, math.inf, 0.0, rows, rows), least
    running = np.cumsum((values - value) * weights) / weights.sum()
    used, variance = _enough_lags(running, least, rows // 2 if lags is None else least)
    if used == least:
        return Mean(value, math.sqrt(variance * rows / (rows - 1)), 0.0, rows, rows), used
    # A window over this share of the rows loses variance to their mean, and leaves few degrees of freedom.
    share = (used + 1) / rows
    return Mean(value, math.sqrt(variance / (1 - share + share**2 / 3)), 0.0, 1 + 1.5 / share, rows), used


def _enough_lags(running: Array, lags: int, most: int) -> tuple[int, float]:
    """Double the lags while that uncovers more variance. Returns them with their variance."""
    variance = _newey_west(running, lags)
    while 0 < 2 * lags <= most:
        wider = _newey_west(running, 2 * lags)
        if wider <= variance * (1 + _GROWTH * math.sqrt(lags / len(running))):
            break
        lags, variance = 2 * lags, wider
    return lags, variance


def _newey_west(running: Array, lags: int) -> float:
    """Autocovariances under Bartlett's weights are the squared sums of all windows of lags + 1 rows.

    `running` is the cumulative sum of the deviations, and so ends at 0.
    """
    parts = running[: lags + 1], running[lags + 1 :] - running[: -lags - 1], running[-lags - 1 :]
    return sum(float(np.einsum("i,i", part, part)) for part in parts) / (lags + 1)


def _totals(item: Any, read: Reader, *arguments: Any) -> tuple[int, float, float, float]:
    values, weights = read(item, *arguments)
    with np.errstate(invalid="ignore", over="ignore"):
        if weights is None:
            return len(values), len(values), len(values), float(values.sum())
        squares, total = (float(np.einsum("i,i", weights, other)) for other in (weights, values))
    return int(np.count_nonzero(weights)), float(weights.sum()), squares, total


def _central_moments(
    item: Any, read: Reader, mean: float, counts: bool, *arguments: Any
) -> tuple[float, ...]:
    values, weights = read(item, *arguments)
    deviations = values - mean
    weighted = deviations if weights is None else deviations * weights
    others = deviations if counts else weighted
    with np.errstate(invalid="ignore", over="ignore"):
        return float(np.einsum("i,i", weighted, others)), float(np.einsum("i,i,i", weighted, others, others))


def _series(item: Any, read: Reader, *arguments: Any) -> list[Array]:
    values, weights = read(item, *arguments)
    weights = np.ones(len(values)) if weights is None else weights
    return [np.array([values, weights])[:, weights > 0]]
