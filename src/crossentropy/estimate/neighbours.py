"""Mutual information from nearest neighbours.

Around each row lies the smallest box that holds k others. With c the rows inside it, and c(xz), c(yz) and
c(z) those inside its shadows on the arguments, the estimate is the mean of psi(c) - psi(c(xz)) - psi(c(yz)) +
psi(c(z)). That is Kraskov, Stögbauer and Grassberger's estimator, Frenzel and Pompe's when conditioning, and
Ross's against a label, since no box crosses from one category to another.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.threads import parallel_map
from crossentropy.estimate.axes import Axis, category_axis, count_near, number_axis, radii
from crossentropy.estimate.counts import joined, merge_rows
from crossentropy.estimate.discrete import Contingency
from crossentropy.estimate.sample import Sample, Variable
from crossentropy.estimate.strips import search_strips

MOST_AXES = 64
MOST_TREE_ROWS = 10_000_000
_THREADED = 2**13
_LEAST_FOR_FLOOR = 30
_LEAST_WITH_TIES = 5
_STRONG = 0.8  # Nats, from which the boxes' size begins to matter.

Item = TypeVar("Item")
Result = TypeVar("Result")


class Space(NamedTuple):
    """The axes of each argument, over different rows. `crowd` is the typical number of rows within reach."""

    groups: Sequence[Sequence[Axis]]
    counts: Array
    tied: bool
    crowd: float

    @property
    def axes(self) -> list[Axis]:
        return [axis for group in self.groups for axis in group]


def embed(sample: Sample, labels: Sequence[Variable]) -> Space:
    """Give each column an axis, but an argument's text and its `labels` one axis between them."""
    counts = sample.counts

    def apart(variable: Variable) -> bool:
        return variable.levels is not None or variable.coded.size < 3 or any(variable is v for v in labels)

    categories = [[each for each in group if apart(each) and each.coded.size > 1] for group in sample.groups]
    numbers = [each for each in sample.variables if not apart(each)]
    scored = iter(map_if_large(lambda variable: number_axis(variable.coded, counts), numbers, len(counts)))
    groups = [[next(scored) for each in group if not apart(each)] for group in sample.groups]
    for place, (axes, own) in enumerate(zip(groups, categories, strict=True)):
        if own or (not axes and place < 2):  # Only what is given may have no axis.
            axes.append(category_axis(sample.joint(own)))
    rows = sample.rows
    sizes = sample.joint(*categories).totals(counts) if any(categories) else np.array([rows])
    tied = len(counts) < rows or any(each.coded.size < rows for each in numbers)
    space = Space(groups, counts, tied, float(np.exp(sizes @ np.log(sizes) / rows)))
    _check_size(len(space.axes), rows)
    return space


def neighbour_count(space: Space) -> int:
    """More neighbours give less noise and less bias from ties. Very many rows need fewer."""
    affordable = max(100_000 / space.crowd, 10 if space.tied else 4)
    most = 16 if len(space.axes) <= 3 else 6  # In more dimensions a box soon grows too large.
    least = min(space.crowd / 4, _LEAST_WITH_TIES) if space.tied else 1
    return round(max(min(space.crowd**0.5 / 3, affordable, most), least, 1))


def fitted_information(space: Space) -> float:
    """The estimate in nats, with as many neighbours as suit the rows and the shape of the dependence.

    Boxes of many rows blur a thin band or a quick wave. So where the information is large, or clearly more
    than a correlation explains, few neighbours are tried too. If they show more than many, beyond noise, the
    trend is followed part of the way to boxes of no size.
    """
    k, few, rows = neighbour_count(space), _LEAST_WITH_TIES if space.tied else 3, float(space.counts.sum())
    information, floor, noise = neighbour_information(space, k), _gaussian_floor(space), _noise(k, rows)
    strong = information > _STRONG
    distinct_pairs = len(space.axes) == 2 and len(space.counts) > 0.8 * rows  # Repeats would pass for detail.
    if k >= 2 * few and (strong or (distinct_pairs and information > (floor or 0.0) + 3 * noise)):
        doubt, onward = (0.5, 0.5) if strong else (1.25, 0.2)
        rise = neighbour_information(space, few) - information
        belief = min(max(rise * math.sqrt(rows) - doubt, 0.0), 1.0)  # Its noise is about 0.6 / sqrt(rows).
        information += belief * rise * (1 + onward / (math.sqrt(k / few) - 1))
        noise = _noise(few, rows) if strong else noise
    if floor is None:
        return information
    excess = information - floor
    return floor + (excess - 2 * noise**2 / excess if excess > math.sqrt(2) * noise else 0.0)


def _noise(k: int, rows: float) -> float:
    """The standard deviation that the boxes add to the estimate."""
    return 1.1 / math.sqrt(k * rows)


def _gaussian_floor(space: Space) -> float | None:
    """-ln(1 - r^2) / 2 for two columns of finely graded numbers, with r the correlation of their scores.

    No pair with normal margins and that correlation shares less, and it has little noise. So only what the
    neighbours show beyond it is in doubt, and that is shrunk by James and Stein's rule.
    """
    counts, rows = space.counts, float(space.counts.sum())
    if len(space.axes) != 2 or rows < _LEAST_FOR_FLOOR or any(axis.divided for axis in space.axes):
        return None
    if space.tied and any(np.bincount(axis.codes, counts).max() > rows / 10 for axis in space.axes):
        return None
    x, y = (axis.scores[axis.codes] for axis in space.axes)
    xy, xx, yy = (float(np.einsum("i,i,i", a, b, counts)) for a, b in ((x, y), (x, x), (y, y)))
    unexplained = max(1 - xy * xy / (xx * yy), math.exp(-2 * ceiling(space)))
    return -math.log(unexplained) / 2 - 1 / (2 * rows)


def ceiling(space: Space) -> float:
    """About the most that these rows can show: boxes of 3 of them, with no others in their shadows."""
    return math.log(space.counts.sum() / 3)


def neighbour_information(space: Space, k: int) -> float:
    """The estimate in nats, which by chance may be negative."""
    (x, y, z), counts, tied = space.groups, space.counts, space.tied
    if len(space.axes) == 2:
        centres, radius, inside = search_strips(x[0], y[0], counts, k)
        weights = counts[centres]
    else:
        centres, weights = choose_centres(counts, len(space.axes))
        radius = radii(space.axes, counts, centres, k + 1)
        inside = count_near(space.axes, counts, centres, radius, tied)

    def shadow(axes: Sequence[Axis]) -> float:
        if not axes:
            return mean_digamma(counts.sum(keepdims=True), np.ones(1))
        return mean_digamma(count_near(axes, counts, centres, radius, tied), weights)

    xz, yz = map_if_large(shadow, [[*x, *z], [*y, *z]], 0 if len(space.axes) > 2 else len(counts))
    corrections = _category_correction(space) - (_tie_correction(counts, k) if tied else 0.0)
    return (mean_digamma(inside, weights) + shadow(z)) - (xz + yz) + corrections


def _tie_correction(counts: Array, k: int) -> float:
    """A row with just enough copies to fill its box has more than its share of them, by about one.

    The excess fades as the copies outnumber k. The power 4 removed the bias on rounded independent columns.
    """
    copies = counts[counts > k] - 1
    return float(((copies + 1) / copies * (k / copies) ** 4).sum() / counts.sum())


def _category_correction(space: Space) -> float:
    """Replace the boxes' account of what the categories alone share, which a sparse table inflates."""
    if not all(any(axis.divided for axis in group) for group in space.groups[:2]):
        return 0.0
    rows = len(space.counts)
    sides = [joined([axis.regions() for axis in group if axis.divided], rows) for group in space.groups]
    sides, counts = merge_rows(sides, space.counts)
    table = Contingency.of(counts, *sides)
    counted = table.combined(lambda totals: -mean_digamma(totals, totals))
    return table.excess() - counted


def choose_centres(counts: Array, dimensions: int) -> tuple[Array, Array]:
    """The rows to average over, and their weights: all, or evenly spaced ones where a tree would be slow."""
    most = 2**17 if dimensions <= 4 else 2**15 if dimensions <= 8 else 2**13
    if np.count_nonzero(counts) > most:
        counts = np.diff(np.floor(counts.cumsum() * (most / counts.sum()) + 0.5), prepend=0.0)
    centres = np.flatnonzero(counts)
    return centres, counts[centres]


def mean_digamma(values: Array, weights: Array) -> float:
    """The weighted mean of psi over counts."""
    from scipy.special import digamma

    if values.max() < 8 * len(values):
        weights = np.bincount(values.astype(np.intp), weights)
        values = np.flatnonzero(weights)
        weights = weights[values]
    return float((digamma(values) * weights).sum() / weights.sum())


def map_if_large(function: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """Apply a function to each item, on threads if the work on so many rows repays them."""
    if rows < _THREADED:
        return [function(item) for item in items]
    return parallel_map(lambda place: function(items[place]), len(items))


def _check_size(axes: int, rows: int) -> None:
    if axes > MOST_AXES:
        raise InputError(
            f"Nearest neighbours take at most {MOST_AXES} numeric columns together, not {axes:,}, and mean "
            "little past ten. Use fewer, or rank_features to measure them one at a time."
        )
    if axes > 2 and rows > MOST_TREE_ROWS:
        raise InputError(
            f"Nearest neighbours over more than two columns take at most {MOST_TREE_ROWS:,} rows, not "
            f"{rows:,}. Pass a random sample of the rows."
        )
