"""The space in which neighbours are sought, and counts of the rows near a point in it.

A number becomes the normal score of its middle rank, so no unit, offset or monotone map matters. Scores are
scaled and rounded to whole numbers, which makes every distance exact and every tie a true one. Distance is
the largest difference along any axis. Two categories, or a number and a gap, are out of each other's reach.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.threads import parallel_map, thread_count
from crossentropy.estimate.counts import Coded, encode

REACH = 2.0**33
_FAR = 4 * REACH
_SCALE = 2.0**28
_QUERIES_A_TASK = 4096


class Axis(NamedTuple):
    """Each row's level, and the levels' places along the axis, in rising order."""

    codes: Array
    scores: Array

    @property
    def divided(self) -> bool:
        """Whether some rows are out of others' reach."""
        return bool(self.scores[-1] > REACH)

    def regions(self) -> Coded:
        """Number the sets of rows that are within each other's reach."""
        return encode(np.rint(self.scores / _FAR).astype(np.intp)[self.codes])


def category_axis(coded: Coded) -> Axis:
    """An axis on which different values are never neighbours."""
    return Axis(coded.codes, np.arange(coded.size) * _FAR)


def number_axis(coded: Coded, counts: Array) -> Axis:
    """An axis of normal scores."""
    from scipy.special import ndtri

    gaps = int(coded.values[-1] != coded.values[-1])
    totals = coded.totals(counts)[: coded.size - gaps]
    scores = np.rint(ndtri((totals.cumsum() - totals / 2) / totals.sum()) * _SCALE)
    return Axis(coded.codes, np.append(scores, _FAR) if gaps else scores)


def radii(axes: Sequence[Axis], counts: Array, centres: Array, wanted: int) -> Array:
    """The least distance from each centre that takes in `wanted` rows, or else all that are within reach.

    A row that is alone within its reach gets all of it, and so tells nothing.
    """
    filled = np.flatnonzero(counts)
    tree, weights = _tree(axes, filled), np.append(counts[filled], 0)

    def nearest(points: Array) -> Array:
        distances, found = tree.query(points, range(1, wanted + 1), p=np.inf, distance_upper_bound=REACH)
        needed = (weights[found].cumsum(axis=1) - weights[found] < wanted) & (distances < REACH)
        alone = (weights[found].sum(axis=1) == 1) & (distances[:, 0] == 0)
        return np.where(alone, REACH, np.where(needed, distances, 0.0).max(axis=1))

    return _in_batches(nearest, _points(axes, centres))


def count_near(axes: Sequence[Axis], counts: Array, centres: Any, radius: Array, tied: bool) -> Array:
    """The rows within each centre's radius, less one if any lies exactly at a radius above 0.

    Without ties this is Kraskov's count of the rows strictly inside, the centre among them. With ties it
    takes in those on the boundary, as Mesner and Shalizi's does.
    """
    if len(axes) == 1:
        (codes, scores), found = axes[0], np.empty(len(radius))
        before = np.append(0.0, np.bincount(codes, counts, len(scores)).cumsum())
        places = readonly(codes[centres], np.intp)
        _count_on_axis(readonly(scores), readonly(before), places, readonly(radius), found)
        return found
    tree = _tree(axes, np.repeat(np.arange(len(counts)), counts.astype(np.intp)))

    def count(points: Array, reach: Array) -> Array:
        inside = tree.query_ball_point(points, np.maximum(reach - 0.5, 0), p=np.inf, return_length=True)
        if not tied:
            return inside
        return np.maximum(inside, tree.query_ball_point(points, reach, p=np.inf, return_length=True) - 1)

    return _in_batches(count, _points(axes, centres), radius)


def _points(axes: Sequence[Axis], rows: Array) -> Array:
    return np.stack([axis.scores[axis.codes[rows]] for axis in axes], axis=1)


def _tree(axes: Sequence[Axis], rows: Array) -> Any:
    from scipy.spatial import cKDTree

    return cKDTree(_points(axes, rows), leafsize=32, balanced_tree=False)


def _in_batches(function: Any, *arrays: Array) -> Array:
    """Apply a function of rows on threads, in batches short enough for Ctrl-C to be heard."""
    rows = len(arrays[0])
    size = min(max(-(-rows // thread_count()), 256), _QUERIES_A_TASK)

    def task(index: int) -> Array:
        return function(*(array[index * size : (index + 1) * size] for array in arrays))

    return np.concatenate(parallel_map(task, -(-rows // size)))


@kernel
def _count_on_axis(scores: Array, before: Array, places: Array, radius: Array, found: Array) -> None:
    """An index of evenly spaced scores leads each search to within a few levels of its end."""
    size, low = len(scores), scores[0]
    cells = 2 * size
    scale = cells / (scores[max(size - 2, 0)] - low + 1.0)  # The last level may be the far-off gaps.
    index = np.zeros(cells + 2, np.int32)
    for level in range(size):
        index[np.intp(min((scores[level] - low) * scale, cells)) + 1] += 1
    for cell in range(cells):
        index[cell + 1] += index[cell]
    for i in range(len(places)):
        left, right = scores[places[i]] - radius[i], scores[places[i]] + radius[i]
        first = np.intp(index[np.intp(min(max(left - low, 0.0) * scale, cells))])
        while scores[first] < left:
            first += 1
        end = np.intp(index[np.intp(min((right - low) * scale, cells))])
        while end < size and scores[end] <= right:
            end += 1
        on_boundary = (radius[i] > 0) & ((scores[first] == left) | (scores[end - 1] == right))
        found[i] = before[end] - before[first] - on_boundary
