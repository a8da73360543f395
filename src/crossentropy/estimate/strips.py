"""Nearest neighbours in two dimensions, without a tree.

The points are cut into strips along x, each sorted by y. A point's neighbours are then a few steps up and
down its own strip and the next ones, and the place to start in each moves steadily upward from point to
point.
"""

import math
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.threads import parallel_map
from crossentropy.estimate.axes import REACH, Axis

_POINTS_A_TASK = 2**13


class Neighbourhoods(NamedTuple):
    """Some rows, each one's distance to its kth neighbour, and the rows that near, as `count_near` counts."""

    centres: Array
    radius: Array
    inside: Array


def search_strips(x: Axis, y: Axis, counts: Array, k: int) -> Neighbourhoods:
    """The neighbourhood of every row. The rows must differ, and `counts` says how often each stands."""
    if len(x.scores) > len(y.scores):
        x, y = y, x  # Ties in y would make long runs to step through; ties in x only make strips.
    rows = len(counts)
    edges = _strip_edges(x, math.isqrt(k * rows) + 1)
    strip_of = np.repeat(np.arange(len(edges) - 1), np.diff(edges))[x.codes]
    order = _sort_by(readonly(y.codes, np.intp), len(y.scores), np.arange(rows))[0]
    order, starts = _sort_by(readonly(strip_of, np.intp), len(edges) - 1, order)
    points = x.scores[x.codes[order]], y.scores[y.codes[order]], counts[order]
    bounds = x.scores[edges[:-1]], x.scores[edges[1:] - 1]
    radius, inside = np.empty(rows), np.empty(rows)
    tasks = -(-rows // _POINTS_A_TASK)
    shares = np.searchsorted(starts, np.arange(tasks + 1) * rows // tasks)
    parallel_map(
        lambda t: _search(*points, *bounds, starts, shares[t], shares[t + 1], k, radius, inside), tasks
    )
    return Neighbourhoods(order, radius, inside)


def _strip_edges(x: Axis, width: int) -> Array:
    """The levels at which strips begin. A crowded level is a strip of its own."""
    points = np.bincount(x.codes, minlength=len(x.scores))
    even = np.searchsorted(points.cumsum(), np.arange(0, len(x.codes), width), side="right")
    crowded, apart = np.flatnonzero(points > width // 2), np.flatnonzero(np.diff(x.scores) > REACH)
    return np.unique(np.concatenate([even, crowded, crowded + 1, apart + 1, [len(points)]]))


@kernel
def _sort_by(keys: Array, size: int, rows: Array) -> tuple[Array, Array]:
    """The rows in stable order of their keys, and where each key starts."""
    starts, order = np.zeros(size + 2, np.intp), np.empty(len(rows), np.intp)
    for key in keys:
        starts[key + 2] += 1
    for key in range(size):
        starts[key + 2] += starts[key + 1]
    for row in rows:
        order[starts[keys[row] + 1]] = row
        starts[keys[row] + 1] += 1
    return order, starts[:-1]


@kernel(inline=True, inner=True)
def _admit(best: Array, distance: float, copies: float, beyond: float) -> float:
    """Put rows among the k least distances. `beyond` counts the rows left out that tie with the greatest."""
    last = len(best) - 1
    while copies > 0 and distance < best[last]:
        dropped = best[last]
        for place in range(last, 0, -1):
            best[place] = min(best[place], max(best[place - 1], distance))
        best[0] = min(best[0], distance)
        beyond, copies = beyond + 1 if best[last] == dropped else 0.0, copies - 1
    return beyond + copies if distance == best[last] else beyond


@kernel
def _search(
    xs: Array,
    ys: Array,
    counts: Array,
    lows: Array,
    highs: Array,
    starts: Array,
    first: int,
    end: int,
    k: int,
    radius: Array,
    inside: Array,
) -> None:
    best, cursors, owners = np.empty(k), np.empty(len(lows), np.intp), np.zeros(len(lows), np.intp)
    for home in range(first, end):
        for i in range(starts[home], starts[home + 1]):
            x, y = xs[i], ys[i]
            for place in range(k):
                best[place] = REACH
            beyond = _admit(best, 0.0, counts[i] - 1, 0.0)
            left, right, strip, down, up = home - 1, home + 1, home, i - 1, i + 1
            while True:
                bottom, top = starts[strip], starts[strip + 1]
                while True:  # Outward in y, the nearer side first.
                    below = y - ys[down] if down >= bottom else np.inf
                    above = ys[up] - y if up < top else np.inf
                    rise, j = min(below, above), down if below < above else up
                    if rise > best[k - 1]:
                        break
                    down, up = down - (below < above), up + (below >= above)
                    beyond = _admit(best, max(rise, abs(xs[j] - x)), counts[j], beyond)
                to_left = x - highs[left] if left >= 0 else np.inf
                to_right = lows[right] - x if right < len(lows) else np.inf
                if min(to_left, to_right) > best[k - 1]:
                    break
                strip = left if to_left < to_right else right
                left, right = left - (to_left < to_right), right + (to_left >= to_right)
                up = cursors[strip] if owners[strip] == home + 1 else starts[strip]
                while up < starts[strip + 1] and ys[up] < y:
                    up += 1
                cursors[strip], owners[strip], down = up, home + 1, up - 1
            found = k
            while found and best[found - 1] == REACH:
                found, beyond = found - 1, 0.0
            radius[i] = best[found - 1] if found else REACH
            inside[i] = max(found + beyond + (radius[i] == 0), 1)
