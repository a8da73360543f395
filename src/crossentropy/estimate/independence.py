"""A test of independence, plain or conditional, for samples of any kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossentropy.core.arguments import MOST_SEED, choice, whole
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.progress import report
from crossentropy.core.sampling import uniform
from crossentropy.core.units import nats_per_unit
from crossentropy.estimate.axes import Axis
from crossentropy.estimate.counts import Coded, encode, joined, merge_rows
from crossentropy.estimate.discrete import Contingency, plugin
from crossentropy.estimate.information import Plan, information, plan
from crossentropy.estimate.neighbours import Space, map_if_large, neighbour_information
from crossentropy.estimate.sample import read_sample

MOST_SHUFFLED = 20_000
_ENOUGH = 20  # Shuffles that reach the observed value, after which more would not change the verdict.
_BATCH = 16
_CELL = 8  # Rows are shuffled within cells of given values that hold from half this many to this many.

Statistic = Callable[[Array], float]


@dataclass(frozen=True)
class IndependenceTest:
    """The estimated information, and the chance of seeing as much if there were none.

    `method` is how the information was estimated, and `test` is "G-test" or "permutation".
    """

    information: float
    p_value: float
    method: str
    test: str
    permutations: int


def independence_test(
    x: Any,
    y: Any,
    given: Any = None,
    *,
    method: str = "auto",
    permutations: int | None = None,
    seed: int = 0,
    base: float | None = None,
) -> IndependenceTest:
    """Test whether I(X; Y | Z) is 0. The arguments and `information` are those of `mutual_information`.

    A well-filled table gets the G-test. Otherwise x is shuffled, among rows with like values of `given`, and
    p = (1 + shuffles with as much information) / (1 + shuffles), which is never 0. Shuffling stops early once
    the p-value is clearly large, and else after `permutations`: by default 999 for counts and 199 for
    neighbours. Giving a number forces the shuffles. A constant column has p = 1.

    >>> result = independence_test([0, 1] * 50, [0, 1] * 40 + [1, 0] * 10)
    >>> result.test, result.p_value < 1e-6
    ('G-test', True)
    """
    unit = nats_per_unit(base)
    choice("method", method, ("auto", "counts", "neighbours"))
    permutations = None if permutations is None else whole("permutations", permutations)
    seed = whole("seed", seed, least=0, most=MOST_SEED)
    return run_test(plan(read_sample(x=x, y=y, given=given), method), permutations, seed, unit)


def run_test(
    chosen: Plan, permutations: int | None = None, seed: int = 0, unit: float = 1.0
) -> IndependenceTest:
    """Estimate the information by a plan, and test it."""
    estimate, table = information(chosen) / unit, chosen.table
    if table is not None and (table.fixed or (permutations is None and _regular(table))):
        return IndependenceTest(estimate, table.p_value(), chosen.method, "G-test", 0)
    if table is not None:
        statistic, cells = _counting(table)
    else:
        assert chosen.space is not None
        statistic, cells = _neighbouring(chosen.space, seed)
    p_value, done = _permutation_test(statistic, cells, permutations or (999 if table else 199), seed)
    return IndependenceTest(estimate, p_value, chosen.method, "permutation", done)


def _regular(table: Contingency) -> bool:
    """Whether the G statistic keeps to its chi-square: every cell expects 5 rows, or there are very many."""
    x, y, sizes = table.totals
    least = np.full((2, len(sizes)), np.inf)
    for smallest, totals, homes in zip(least, (x, y), table.homes, strict=True):
        np.minimum.at(smallest, homes, totals)
    varied = (least < sizes).all(axis=0)
    return bool((least[0] * least[1] >= 5 * sizes)[varied].all()) or table.rows > MOST_SHUFFLED


def _permutation_test(statistic: Statistic, cells: Array, most: int, seed: int) -> tuple[float, int]:
    """Besag and Clifford's sequential p-value, and the shuffles made. statistic(rows) takes x from `rows`."""
    home = np.argsort(cells, kind="stable")
    observed, reached = statistic(np.arange(len(cells))), 0

    def shuffled(index: int) -> float:
        rows = np.empty_like(home)
        rows[home] = np.argsort(cells + uniform(index * len(cells), len(cells), seed) / 2)
        return statistic(rows)

    for start in range(0, most, _BATCH):
        report("Shuffling", start / most)
        values = map_if_large(shuffled, range(start, min(start + _BATCH, most)), _BATCH * len(cells))
        for done, value in enumerate(values, start + 1):
            reached += value >= observed - 1e-12
            if reached == _ENOUGH:
                return reached / done, done
    return (reached + 1) / (most + 1), most


def _counting(table: Contingency) -> tuple[Statistic, Array]:
    """With the totals fixed, the information rises as the joint entropy falls."""
    if table.rows > 50 * MOST_SHUFFLED:
        raise InputError(f"At most {50 * MOST_SHUFFLED:,} rows can be shuffled. Leave permutations unset.")
    rows = np.repeat(np.arange(len(table.counts)), table.counts.astype(np.intp))
    x, y = table.x.codes[rows] * table.y.size, table.y.codes[rows]
    return lambda order: -plugin(np.unique(x[order] + y, return_counts=True)[1]), table.strata.codes[rows]


def _neighbouring(space: Space, seed: int) -> tuple[Statistic, Array]:
    """The estimate on at most MOST_SHUFFLED rows, in random order so that ties are not cut by x or y."""
    generator, total = np.random.default_rng(seed), int(space.counts.sum())
    drawn = generator.choice(total, min(total, MOST_SHUFFLED), replace=False)
    rows = np.searchsorted(space.counts.cumsum(), drawn, side="right")
    x, y, z = ([Coded(axis.codes[rows], axis.scores) for axis in group] for group in space.groups)
    # A test needs little noise and can bear a bias that every shuffle shares, so it takes more neighbours.
    k = int(np.clip(space.crowd * len(rows) / total / 8, 1, np.clip(50_000 / len(rows), 8, 32)))

    def statistic(order: Array) -> float:
        columns, counts = (
            [*(each._replace(codes=each.codes[order]) for each in x), *y, *z],
            np.ones(len(rows)),
        )
        if space.tied:
            columns, counts = merge_rows([each.at(slice(None)) for each in columns], None)
        axes = iter(Axis(*column) for column in columns)
        groups = [[next(axes) for _ in group] for group in space.groups]
        return neighbour_information(space._replace(groups=groups, counts=counts), k)

    return statistic, _cells(z, len(rows))


def _cells(given: Sequence[Coded], rows: int) -> Array:
    """Number small cells of like rows, by halving each stratum along its widest axis until they are small."""
    cells = joined([Axis(*each).regions() for each in given], rows).codes
    points = np.array([each.values[each.codes] for each in given]).reshape(len(given), rows)
    while given:
        order, sizes = np.argsort(cells, kind="stable"), np.bincount(cells)
        starts = sizes.cumsum() - sizes
        widths = np.maximum.reduceat(points[:, order], starts, 1) - np.minimum.reduceat(
            points[:, order], starts, 1
        )
        if not (halved := (sizes > _CELL) & (widths.max(axis=0) > 0)).any():
            break
        along = points[widths.argmax(axis=0)[cells], np.arange(rows)]
        middle = along[np.lexsort((along, cells))[starts + sizes // 2]][cells]
        lowest = np.bincount(cells, along < middle)[cells] == 0  # Equal values stay together.
        cells = encode(2 * cells + (halved[cells] & np.where(lowest, along > middle, along >= middle))).codes
    return cells
