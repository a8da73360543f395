"""Learning the inputs from a table: which columns are dense, and where their ramps lie."""

from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.core.quantiles import quantiles
from crossentropy.models.encoder import Category, Encoder
from crossentropy.models.ensemble.gathering import block_sample
from crossentropy.models.ensemble.inputs import LIMIT, MEAN, Inputs, Ramp, dense_columns, expanded, squashed
from crossentropy.models.examples import Examples
from crossentropy.models.features import Matching
from crossentropy.tables.table import Block

_MOST_BINS = 16
_BINS_IN_ALL = 512  # A table of many columns gets fewer bins for each.
_NATS_A_SQUARED_BIN = 4  # So does one whose labels hold little information in all.
_CROWDING = 0.6
_BIN_GAIN, _INDICATOR_GAIN = 0.7, 1.5
_TAILS = (0.25, 0.1, 0.02, 0.002, 0.0)  # A column's spread is the first of these ranges that is not empty.
_MOST_DENSE_LEVELS = 64
_COMMON_LEVEL = 0.02  # In a larger category, a level with this share of the rows is a dense input too.
_COMMON_COLUMN = 0.1  # A column of a sparse matrix is dense if this share of the rows has an entry.
_SMALL_COLUMNS, _SMALL_CELLS = 256, 2**22  # A sparse matrix within both is read as a dense one.


def fit_inputs(examples: Examples, encoder: Encoder, matching: Matching) -> Inputs:
    """The inputs for a table."""
    dense, spread = _dense_and_sizes(examples, matching)
    centre = np.zeros(len(spread))
    centre[dense], spread[dense], knots = _landmarks(examples, matching, dense)
    fills = squashed(encoder.fill[dense], centre[dense], spread[dense])
    columns = [
        *map(_number_ramps, knots.tolist(), fills.tolist(), encoder.missing[dense] > 0),
        *map(_level_ramps, encoder.categories),
    ]
    sources = np.array([column for column, own in enumerate(columns) for _ in own], np.intp)
    ramps = np.array([*chain(*columns)], np.float32).reshape(-1, len(Ramp._fields)).T.copy()
    levels = np.array([len(category.levels) for category in encoder.categories], np.intp)
    large = np.flatnonzero(levels > _MOST_DENSE_LEVELS)
    return _centred(Inputs(dense, large, levels, centre, spread, sources, ramps), examples, matching)


def _centred(inputs: Inputs, examples: Examples, matching: Matching) -> Inputs:
    """The same inputs with a mean of 0."""
    sums = examples.table.blocks.sum(_input_sums, examples.targets, examples.weights, matching, inputs)
    ramps = inputs.ramps.copy()
    ramps[MEAN] = sums / examples.totals.sum()
    return replace(inputs, ramps=ramps)


def _input_sums(
    block: Block, targets: Array, weights: Array | None, matching: Matching, inputs: Inputs
) -> Array:
    sample, sums = block_sample(block, targets, weights, matching, inputs), np.zeros(len(inputs.sources))
    for part, values in expanded(sample.rows, np.arange(len(sample.weights)), inputs.sources, inputs.ramps):
        sums += np.einsum("i,if->f", sample.weights[part], values)
    return sums


def _dense_and_sizes(examples: Examples, matching: Matching) -> tuple[Array, Array]:
    """The dense numeric columns, and for the others the geometric mean size of their entries."""
    count = len(matching.columns)
    if not examples.table.sparse or (count <= _SMALL_COLUMNS and count * examples.rows <= _SMALL_CELLS):
        return np.arange(count), np.ones(count)
    entries, logs = (each[matching.columns] for each in examples.table.blocks.sum(_entries, examples.weights))
    return np.flatnonzero(entries >= _COMMON_COLUMN * examples.totals.sum()), np.exp(logs / entries)


def _entries(block: Block, weights: Array | None) -> tuple[Array, Array]:
    cells, count = block.numbers.tocoo(), block.numbers.shape[1]
    shares = (cells.data != 0) * (1.0 if weights is None else weights[cells.row])
    logs = np.log(np.abs(np.where(cells.data != 0, cells.data, 1), dtype=np.float64))
    return np.bincount(cells.col, shares, count), np.bincount(cells.col, shares * logs, count)


def _landmarks(examples: Examples, matching: Matching, dense: Array) -> tuple[Array, Array, Array]:
    """Each dense column's median and spread, and the squashed edges of its bins."""
    places = np.arange(len(dense))
    probabilities = [0.5, *_TAILS, *(1 - tail for tail in _TAILS), *_edges(examples.totals, len(dense))]
    source = examples.table.blocks, _numbers, examples.weights, matching, dense
    found = quantiles(*source, columns=places, probabilities=probabilities, rows=examples.rows)
    median, lower, upper, edges = np.split(found, [1, 1 + len(_TAILS), 1 + 2 * len(_TAILS)], axis=1)
    with np.errstate(over="ignore"):
        ranges = np.column_stack([upper - lower, np.ones(len(dense))]).clip(max=np.finfo(np.float64).max)
    spread = ranges[places, (ranges > 0).argmax(axis=1)]
    return median[:, 0], spread, squashed(edges, median, spread[:, None]).astype(np.float32)


def _edges(totals: Array, columns: int) -> Array:
    """The quantiles between bins. They crowd towards the tails, where a rare outcome often begins."""
    nats = -totals @ np.log(np.maximum(totals / totals.sum(), 1e-300))
    bins = min(max(np.sqrt(nats / _NATS_A_SQUARED_BIN), 2), _BINS_IN_ALL / max(columns, 1), _MOST_BINS)
    even = np.linspace(0, 1, max(int(bins), 1) + 1)
    return even + _CROWDING * (np.sin(even * np.pi / 2) ** 2 - even)


def _numbers(
    block: Block, weights: Array | None, matching: Matching, dense: Array
) -> tuple[Array, Array | None]:
    return dense_columns(matching(block), dense), weights


def _number_ramps(edges: list[float], fill: float, gaps: bool) -> list[Ramp]:
    def ramp(low: float, high: float, gain: float) -> Ramp:
        return Ramp(low, 1 / (high - low), np.inf, min(max((fill - low) / (high - low), 0), 1), gain)

    bins = [(low, high) for low, high in pairwise(edges) if high - low > 1e-30]
    ramps = [ramp(*each, _BIN_GAIN) for each in bins] + [ramp(-LIMIT, LIMIT, 2 * LIMIT)]
    if len(bins) < 2:  # One straight line serves; for a column of two values it is an indicator.
        ramps = [ramp(low, high, min(_INDICATOR_GAIN * (high - low), 2 * LIMIT)) for low, high in bins]
    return ramps + [Ramp(0, 0, np.inf, 1, _INDICATOR_GAIN)] * int(gaps)


def _level_ramps(category: Category) -> list[Ramp]:
    shares = category.shares
    common = np.flatnonzero((shares >= _COMMON_LEVEL) | (len(shares) <= _MOST_DENSE_LEVELS))
    return [
        Ramp(code - 1, 1, code, shares[code], _INDICATOR_GAIN) for code in common[int(len(shares) == 2) :]
    ]
