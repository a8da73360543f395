import numpy as np
import pytest
from scipy.special import digamma

from crossentropy.estimate.axes import REACH, count_near, radii
from crossentropy.estimate.neighbours import choose_centres, embed, neighbour_information
from crossentropy.estimate.sample import read_sample
from crossentropy.estimate.strips import search_strips

ROWS = 400
SHAPES = {
    "smooth": lambda v: v,
    "rounded": lambda v: v.round(1),
    "coarse": lambda v: v.round(),
    "zeros": lambda v: np.maximum(v, 0),
    "gaps": lambda v: np.where(v > 2, np.nan, v),
    "labels": lambda v: (3 * v).round().astype(str),
}


def space_of(*shapes):
    rng = np.random.default_rng(len("".join(shapes)))
    columns = rng.normal(size=(len(shapes), ROWS)) + rng.normal(size=ROWS)
    x, y, z = [*(SHAPES[shape](column) for shape, column in zip(shapes, columns, strict=True)), None][:3]
    return embed(read_sample(x=x, y=y, given=z), [])


def distances(axes, counts):
    """From each different row to every row."""
    points = np.array([axis.scores[axis.codes] for axis in axes]).T
    return np.abs(points[:, None] - np.repeat(points, counts.astype(int), axis=0)).max(axis=2)


def naive_radii(axes, counts, k):
    nearest = np.sort(distances(axes, counts), axis=1)[:, 1 : k + 1]
    return np.where(nearest[:, 0] > REACH, REACH, np.where(nearest < REACH, nearest, 0).max(axis=1))


def naive_count(axes, counts, radius):
    apart, radius = distances(axes, counts), radius[:, None]
    return (apart <= radius).sum(axis=1) - ((apart == radius) & (radius > 0)).any(axis=1)


@pytest.mark.parametrize("left", SHAPES)
@pytest.mark.parametrize("right", SHAPES)
def test_strips_trees_and_sorted_axes_equal_the_search_of_all_pairs(left, right):
    space = space_of(left, right)
    axes, counts, everyone = space.axes, space.counts, np.arange(len(space.counts))
    for k in (1, 7):
        radius = naive_radii(axes, counts, k)
        inside = naive_count(axes, counts, radius)
        found = search_strips(*axes, counts, k)
        assert np.array_equal(np.sort(found.centres), everyone)
        assert np.array_equal(found.radius, radius[found.centres])
        assert np.array_equal(found.inside, inside[found.centres])
        assert np.array_equal(radii(axes, counts, everyone, k + 1), radius)
        assert np.array_equal(count_near(axes, counts, everyone, radius, tied=True), inside)
        for axis in axes:
            near = count_near([axis], counts, everyone, radius, space.tied)
            assert np.array_equal(near, naive_count([axis], counts, radius))


@pytest.mark.parametrize("shapes", [("smooth", "smooth"), ("smooth", "smooth", "smooth")])
def test_without_ties_the_estimate_is_kraskovs_or_frenzel_and_pompes(shapes):
    space = space_of(*shapes)
    (x, y, z), radius = space.groups, naive_radii(space.axes, space.counts, 4)[:, None]

    def term(axes):
        return digamma((distances(axes, space.counts) < radius).sum(axis=1) if axes else ROWS).mean()

    expected = term(space.axes) + term(z) - term([*x, *z]) - term([*y, *z])
    assert term(space.axes) == pytest.approx(digamma(4), abs=0.01)  # Normal scores have a few equal gaps.
    assert neighbour_information(space, 4) == pytest.approx(expected, abs=0.005)


def test_many_strips_on_threads_equal_the_tree():
    x, y = np.random.default_rng(0).normal(size=(2, 20_000))
    space = embed(read_sample(x=x.round(3), y=np.maximum(x + y, 0), given=None), [])
    found = search_strips(*space.axes, space.counts, 5)
    assert np.array_equal(found.radius, radii(space.axes, space.counts, found.centres, 6))


def test_thinned_centres_keep_the_share_of_a_heavy_row():
    counts = np.append(np.ones(100_000), 100_000)
    centres, weights = choose_centres(counts, 10)
    assert len(centres) < 10_000
    assert weights[-1] / weights.sum() == pytest.approx(0.5, abs=1e-3)
