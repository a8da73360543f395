"""What a model remembers of its table's columns, and how that is learnt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossentropy.core.errors import listing
from crossentropy.core.jit import Array
from crossentropy.core.quantiles import quantiles
from crossentropy.models.examples import Examples
from crossentropy.tables.profile import Profile, profile
from crossentropy.tables.table import Block, Kind, Level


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
    mean and standard deviation once it is filled; the scale is 0 where only the gaps vary.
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
    statistics = _filled_moments(examples, described, places)
    return Encoder(
        tuple(schema.names), tuple(schema.kinds), schema.named, left_out, numeric, *statistics, categories
    )


def _wanted(examples: Examples, name: str) -> bool:
    """Whether a column with one row a level is meant as a category: by request, or as rates with counts."""
    grouped = examples.soft and examples.weight_kind == "counts"
    return bool(examples.table.schema.levels[name]) and (grouped or name in examples.chosen)


def _filled_moments(
    examples: Examples, described: Profile, places: Array
) -> tuple[Array, Array, Array, Array]:
    moments = described.moments
    mean, scale, missing = moments.mean[places], moments.deviation[places], moments.missing[places]
    if not missing.any():
        return mean, missing, mean, scale
    fill, gappy = mean.copy(), missing > 0
    fill[gappy] = quantiles(
        examples.table.blocks,
        _numbers,
        examples.weights,
        columns=places[gappy],
        probabilities=[0.5],
        rows=examples.rows,
    )[:, 0]
    share = missing / (missing + moments.present[places])
    scale = np.sqrt(1 - share) * np.hypot(scale, np.sqrt(share) * (fill - mean))
    return fill, share, mean + share * (fill - mean), scale


def _numbers(block: Block, weights: Array | None) -> tuple[Array, Array | None]:
    return block.numbers, weights


def _category(name: str, described: Profile) -> Category:
    weights = described.weights[name]
    levels, seen = [*described.schema.levels[name], None], np.flatnonzero(weights)
    return Category(name, tuple(levels[place] for place in seen.tolist()), weights[seen] / weights.sum())
