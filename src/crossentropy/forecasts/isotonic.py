"""Isotonic regression of outcomes on forecasts: the best recalibration that keeps the forecasts' order.

Each class is fitted against the rest. In memory the rows are sorted, and the fit is exact. Elsewhere a sample
of the forecasts cuts their range into cells, whose totals are a sum over blocks.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from crossentropy.core.blocks import Blocks, Held
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.sampling import uniform
from crossentropy.core.threads import parallel_map

Result = TypeVar("Result")

# No cell spans one of these, so that forecasts far apart are never pooled, however few lie between them.
GRID = 1 / (1 + np.exp(-np.linspace(-12, 12, 241)))

_SAMPLED_ROWS = 2**14
_SAMPLED_VALUES = 2**17
_LEAST_SAMPLE = 2**9
_ROWS_FOR_THREADS = 2**12


class Observed(NamedTuple):
    """The rows of a block that count: targets, `rows.sort_keys`, and weights (None for all 1)."""

    targets: Array
    keys: Array
    weights: Array | None
    start: int


class Tally(NamedTuple):
    """One class's forecasts in rising order, and the weight, squared weights and events at each.

    Pooling distinct forecasts has raised the recalibrated loss, summed over rows, by at most `slack`.
    """

    forecast: Array
    weight: Array
    squares: Array
    events: Array
    slack: float = 0.0


def map_tallies(
    function: Callable[[Tally], Result], blocks: Blocks[Any], read: Callable[[Any], Observed], total: float
) -> list[Result]:
    """Apply `function` to each class's tally. read(item) gives a block's rows; all weigh `total`."""
    if isinstance(blocks, Held):
        rows = _joined([read(item) for item in blocks])

        def fit(column: int) -> Result:
            tally = _tally(rows, column)
            return function(tally._replace(forecast=_probabilities(tally.forecast)))

        columns = rows.keys.shape[1]
        few = len(rows.targets) < _ROWS_FOR_THREADS
        return [fit(column) for column in range(columns)] if few else parallel_map(fit, columns)
    sample = np.concatenate(blocks.sum(_sample, read, total))
    edges = [np.union1d(column, GRID) for column in sample.T]
    return [function(_from_cells(sums)) for sums in blocks.sum(_cell_sums, read, edges)]


def recalibrate(events: Array, weight: Array, binary: bool) -> tuple[Array, Array]:
    """The rising frequencies q nearest to each row of `events`, and each row's summed -events log q.

    With `binary` the loss also holds the term of the events that did not occur.
    """
    fitted, losses = np.empty(events.shape), np.empty(len(events))
    _pool_adjacent_violators(readonly(events), readonly(weight), binary, fitted, losses)
    return fitted, losses


@kernel
def _pool_adjacent_violators(
    events: Array, weight: Array, binary: bool, fitted: Array, losses: Array
) -> None:
    cells = len(weight)
    hits, sizes, ends = np.empty(cells), np.empty(cells), np.empty(cells)
    for run in range(len(events)):
        steps, i = 0, 0
        while i < cells:
            hit, size = events[run, i], weight[i]
            i += 1
            while True:
                while i < cells and events[run, i] * size <= hit * weight[i]:
                    hit, size, i = hit + events[run, i], size + weight[i], i + 1
                if steps == 0 or hits[steps - 1] * size < hit * sizes[steps - 1]:
                    break
                steps -= 1
                hit, size = hit + hits[steps], size + sizes[steps]
            hits[steps], sizes[steps], ends[steps] = hit, size, i
            steps += 1
        loss, i = 0.0, 0
        for step in range(steps):
            hit, size = hits[step], sizes[step]
            if hit > 0:
                loss -= hit * math.log(hit / size)
            if binary and hit < size:
                loss -= (size - hit) * math.log((size - hit) / size)
            while i < ends[step]:
                fitted[run, i] = hit / size
                i += 1
        losses[run] = loss


def _joined(parts: list[Observed]) -> Observed:
    if len(parts) == 1:
        return parts[0]
    weights = None
    if any(part.weights is not None for part in parts):
        weights = np.concatenate([np.ones(len(each)) if own is None else own for each, _, own, _ in parts])
    targets = np.concatenate([part.targets for part in parts])
    by_class = np.empty((parts[0].keys.shape[1], len(targets)))
    np.concatenate([part.keys.T for part in parts], axis=1, out=by_class)
    return Observed(targets, by_class.T, weights, 0)


def _tally(rows: Observed, column: int) -> Tally:
    forecast, one_column = _keys(rows.keys, column), rows.targets.shape[1] == 1
    outcomes = rows.targets[:, 0 if one_column else column]
    if one_column and rows.keys.shape[1] > 1:
        outcomes = outcomes == column
    if rows.weights is None and (outcomes.dtype == bool or ((outcomes == 0) | (outcomes == 1)).all()):
        forecast, events = _sorted_together(forecast, outcomes)
        weight = squares = np.ones(len(events))
    else:
        order = np.argsort(forecast)
        weight = np.ones(len(order)) if rows.weights is None else rows.weights[order]
        forecast, squares, events = forecast[order], weight * weight, outcomes[order] * weight
    changes = forecast[1:] != forecast[:-1]
    if not changes.all():
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        forecast = forecast[starts]
        weight, squares, events = (np.add.reduceat(each, starts) for each in (weight, squares, events))
    return Tally(forecast, weight, squares, events)


def _keys(keys: Array, column: int) -> Array:
    """One class's forecasts. Dividing by row sums parts equal ones by an ulp, so 12 bits are rounded off."""
    if keys.shape[1] == 1:
        return keys[:, 0]
    return ((keys[:, column].view(np.int64) + 2**11) & -(2**12)).view(np.float64)


def _probabilities(keys: Array) -> Array:
    """Rising keys as the probabilities that they stand for: those above 1 are log odds."""
    cut = np.searchsorted(keys, 1.0, "right")
    return keys if cut == len(keys) else np.concatenate([keys[:cut], 1 / (1 + np.exp(-keys[cut:]))])


def _sorted_together(forecast: Array, outcomes: Array) -> tuple[Array, Array]:
    """A key's bits rise with it and leave its sign bit free, so one sort carries a 0 or 1 along."""
    packed = forecast.view(np.uint64) << np.uint64(1)
    packed |= outcomes != 0
    packed.sort()
    events = np.bitwise_and(packed, np.uint64(1), out=np.empty(len(packed)), casting="unsafe")
    packed >>= np.uint64(1)
    return packed.view(np.float64), events


def _sample(item: Any, read: Callable[[Any], Observed], total: float) -> list[Array]:
    rows = read(item)
    count, columns = rows.keys.shape
    size = min(max(_SAMPLED_VALUES // columns, _LEAST_SAMPLE), _SAMPLED_ROWS)
    chances = size / total * (1.0 if rows.weights is None else rows.weights)
    chosen = rows.keys[uniform(rows.start, count, 0) < chances]
    return [np.array([_keys(chosen, column) for column in range(columns)]).T]


def _cell_sums(item: Any, read: Callable[[Any], Observed], edges: list[Array]) -> tuple[Array, ...]:
    """Each class's totals by cell. Odd cells are the edges themselves, and even ones lie between them."""
    rows, sums = read(item), []
    for column, own in enumerate(edges):
        forecast, weight, squares, events, _ = _tally(rows, column)
        cells = np.searchsorted(own, forecast, "left") + np.searchsorted(own, forecast, "right")
        parts = (_probabilities(forecast) * weight, weight, squares, events)
        sums.append(np.array([np.bincount(cells, part, 2 * len(own) + 1) for part in parts]))
    return tuple(sums)


def _from_cells(sums: Array) -> Tally:
    # Pooling a cell over which the exact curve rises by d costs at most d ln 2 a row, and the rises sum to 1.
    slack = math.log(2) * float(sums[1, ::2].max())
    mass, weight, squares, events = sums[:, sums[1] > 0]
    return Tally(mass / weight, weight, squares, events, slack)
