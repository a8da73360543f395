"""What a model remembers of its table's columns, and how that is learnt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossentropy.core.errors import InputError, listing
from crossentropy.core.jit import Array
from crossentropy.core.moments import Moments
from crossentropy.core.quantiles import quantiles
from crossentropy.models.examples import Examples
from crossentropy.tables.profile import Profile, profile
from crossentropy.tables.table import Block, Kind, Level

# A column is wild where one row holds this share of its variance, and its deviation is this many times what
# its 10% and 90% quantiles imply. Scaled by that deviation, its other rows would all look alike.
_ONE_ROWS_SHARE = 0.05
_INFLATED = 10.0
_NORMAL_SPREAD = 2.5631031310892007  # Between those quantiles of a standard normal.
_SPARSE_OFFSET = 1e6


@dataclass(frozen=True)
class Category:
    """A categorical column's levels, with None last if values were missing, and their shares of the rows."""

    name: str
    levels: tuple[Level | None, ...]
    shares: Array


@dataclass(frozen=True)
class Encoder:
    """The columns of the training table, and the statistics of those in use.

    `names` and `kinds` cover every column, and `left_out` gives the reason for each one not in use. For each
    `numeric` column, `fill` stands in for a missing value: the median where the training rows had gaps, whose
    share is `missing`, and otherwise the mean, which gives the average effect. `mean` and `scale` are the
    mean and standard deviation once it is filled; the scale is 0 where only the gaps vary. A wild
    column has its median for both fill and mean, and its scale from its quantiles.
    """

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    named: bool
    left_out: dict[str, str]
    numeric: tuple[str, ...]
    fill: Array
    missing: Array
    mean: Array
    scale: Array
    categories: tuple[Category, ...]

    @cached_property
    def used(self) -> tuple[str, ...]:
        """The columns that prediction needs, in the table's order."""
        return tuple(name for name in self.names if name not in self.left_out)

    def remarks(self) -> list[str]:
        """A sentence for each reason for which columns were left out."""
        return [
            f"Left out as {reason}: {listing(name for name, why in self.left_out.items() if why == reason)}."
            for reason in dict.fromkeys(self.left_out.values())
        ]


def fit_encoder(examples: Examples) -> Encoder:
    """Learn the encoding from the rows of positive weight."""
    table, schema = examples.table, examples.table.schema
    described = profile(table, examples.weights)
    left_out = {**examples.ignored, **dict.fromkeys(described.constants(), "constant")}
    left_out |= {name: "an identifier" for name in described.identifiers() if not _wanted(examples, name)}
    numeric, places = tuple(schema.names), np.arange(len(schema.names))
    if left_out or schema.levels:  # Otherwise a hundred thousand columns need not be looked up one by one.
        numeric = tuple(name for name in schema.numeric if name not in left_out)
        places = np.array([schema.numeric[name] for name in numeric], np.intp)
    categories = tuple(_category(name, described) for name in schema.categorical if name not in left_out)
    statistics = _statistics(examples, described.moments, places)
    if table.sparse:
        _check_sparse(numeric, *statistics[2:])
    return Encoder(
        tuple(schema.names), tuple(schema.kinds), schema.named, left_out, numeric, *statistics, categories
    )


def _wanted(examples: Examples, name: str) -> bool:
    """Whether a column with one row a level is meant as a category: by request, or as rates with counts."""
    grouped = examples.soft and examples.weight_kind == "counts"
    return bool(examples.table.schema.levels[name]) and (grouped or name in examples.chosen)


def _statistics(examples: Examples, moments: Moments, places: Array) -> tuple[Array, Array, Array, Array]:
    """The fill, share of gaps, mean and scale. Quantiles cost passes, so they are found only where needed."""
    mean, scale, present = moments.mean[places], moments.deviation[places], moments.present[places]
    share = moments.missing[places] / (moments.missing[places] + present)
    low, high = moments.low[places], moments.high[places]
    suspect = np.maximum(high - mean, mean - low) > scale * np.maximum(np.sqrt(_ONE_ROWS_SHARE * present), 3)
    if not (share.any() or suspect.any()):
        return mean, share, mean, scale
    points = np.zeros((5, len(places)))
    for wanted, rows in (suspect, slice(None)), ((share > 0) & ~suspect, slice(2, 3)):
        points[rows, wanted] = _quantiles(examples, places[wanted], [0.1, 0.25, 0.5, 0.75, 0.9][rows])
    spread = (points[4] - points[0]) / _NORMAL_SPREAD
    wild = suspect & (points[3] > points[1]) & (scale > _INFLATED * spread)
    fill = np.where(wild | (share > 0), points[2], mean)
    scale = np.sqrt(1 - share) * np.hypot(scale, np.sqrt(share) * (fill - mean))
    return fill, share, np.where(wild, fill, mean + share * (fill - mean)), np.where(wild, spread, scale)


def _quantiles(examples: Examples, places: Array, shares: list[float]) -> Array:
    if not len(places):
        return np.empty((len(shares), 0))
    blocks, weights = examples.table.blocks, examples.weights
    return quantiles(blocks, _numbers, weights, columns=places, probabilities=shares, rows=examples.rows).T


def _check_sparse(names: tuple[str, ...], mean: Array, scale: Array) -> None:
    """A sparse matrix is centred after its products are taken, which a large offset does not survive."""
    if not (sound := (np.abs(mean) < _SPARSE_OFFSET * scale) & (scale < 1e150)).all():
        raise InputError(
            f"Column {names[np.argmin(sound)]!r} lies too far from 0, for how little it varies, to be "
            "fitted in a sparse matrix. Subtract its mean and rescale it, or pass a dense table."
        )


def _numbers(block: Block, weights: Array | None) -> tuple[Array, Array | None]:
    return block.numbers, weights


def _category(name: str, described: Profile) -> Category:
    weights = described.weights[name]
    levels, seen = [*described.schema.levels[name], None], np.flatnonzero(weights)
    return Category(name, tuple(levels[place] for place in seen.tolist()), weights[seen] / weights.sum())
