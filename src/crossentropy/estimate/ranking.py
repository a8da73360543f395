"""How much each column of a table tells about a target, one column at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.core.multiplicity import SIGNIFICANCE, holm
from crossentropy.core.progress import report
from crossentropy.core.units import nats_per_unit, unit_name
from crossentropy.estimate.binning import Target, cut_columns, fine_shares, read_problem
from crossentropy.estimate.counts import Tally, tally
from crossentropy.estimate.discrete import Contingency, plugin
from crossentropy.estimate.notes import Oddities, find_oddities
from crossentropy.tables.categorical import Categorical
from crossentropy.tables.frames import to_frame
from crossentropy.tables.table import MISSING, Block, Table


@dataclass(frozen=True)
class Ranking:
    """The frame of `rank_features` or `select_features`, with what it was measured against.

    `entropy` is the target's, over its `levels` classes or, if `binned`, its quantile bins.
    """

    features: Any
    entropy: float
    levels: int
    binned: bool
    rows: int
    unit: str

    @classmethod
    def of(cls, columns: dict[str, Any], table: Table, target: Target, base: float | None) -> "Ranking":
        """From the frame's columns."""
        entropy = plugin(target.totals) / nats_per_unit(base)
        frame = to_frame(columns, table.schema.origin)
        return cls(frame, entropy, len(target.totals), target.binned, target.rows, unit_name(base))


class Scores(NamedTuple):
    """Each column's information in nats, its p-value on its own, and its note, in the table's order."""

    information: Array
    p_values: Array
    notes: list[str]


def rank_features(X: Any, y: Any, *, categorical: Categorical = None, base: float | None = None) -> Any:
    """Rank the columns of X by their mutual information with a class label or a numeric target.

    Returns a frame, best first. `information` is in nats unless `base` says otherwise, with what chance alone
    would give taken out, and 0 for a constant or an identifier. `share` is its part of the target's entropy.
    `p_value` tests for independence, corrected for the number of columns by Holm's method. `note` warns of
    identifiers, row order, constants, gaps and leaks. Numbers are cut into quantile bins, and a missing value
    is a value like any other; `categorical` gives, by name or position, columns whose numbers are labels.

    >>> table = {"coin": ["heads", "tails"] * 20, "size": [1, 1, 2, 2] * 10}
    >>> ranking = rank_features(table, ["small", "small", "large", "large"] * 10, base=2)
    >>> ranking["feature"].to_list(), ranking["information"].round(4).to_list()
    (['size', 'coin'], [1.0, 0.0])
    """
    return ranking(X, y, categorical=categorical, base=base).features


def ranking(X: Any, y: Any, *, categorical: Categorical = None, base: float | None = None) -> Ranking:
    """`rank_features`, together with the target's entropy and the number of rows used."""
    unit = nats_per_unit(base)
    table, target = read_problem(X, y, categorical)
    information, p_values, notes = score_columns(table, target, find_oddities(table))
    order = np.lexsort((p_values, -information))
    columns = {
        "feature": [table.schema.names[place] for place in order],
        "information": information[order] / unit,
        "share": np.minimum(information[order] / plugin(target.totals), 1.0),
        "p_value": holm(p_values)[order],
        "note": [notes[place] for place in order],
    }
    return Ranking.of(columns, table, target, base)


def information_scores(X: Any, y: Any) -> tuple[Array, Array]:
    """A score function for scikit-learn's `SelectKBest`: each column's information in nats, and its p-value.

    The values are those of `rank_features`, in the order of the columns. The p-values are not corrected,
    because `SelectFdr` and `SelectFwe` do that themselves.

    >>> information_scores([[0, 5], [1, 5]] * 10, [0, 1] * 10)[0].round(4)
    array([0.6931, 0.    ])
    """
    table, target = read_problem(X, y, None)
    return score_columns(table, target, find_oddities(table))[:2]


def score_columns(table: Table, target: Target, oddities: Oddities) -> Scores:
    """Measure every column against the target."""
    names, entropy = table.schema.names, plugin(target.totals)
    scored: dict[str, tuple[float, float, str]] = {}
    for name, counts, missing in _contingencies(table, target):
        report("Measuring the columns", len(scored) / len(names))
        information, p_value = counts.corrected(), counts.p_value()
        related = p_value * len(names) < SIGNIFICANCE
        note = oddities.note(name, missing / target.rows, information / entropy if related else 0.0)
        scored[name] = (0.0, 1.0, note) if name in oddities.empty else (information, p_value, note)
    informations, p_values, notes = zip(*(scored[name] for name in names), strict=True)
    return Scores(np.array(informations), np.array(p_values), list(notes))


def _contingencies(table: Table, target: Target) -> Iterator[tuple[str, Contingency, float]]:
    """Each column's name, its table against the target, and its number of gaps."""
    numeric = list(table.schema.numeric)
    for bins in cut_columns(table, target, fine_shares(target.rows, target.totals)):
        for name, cells in zip(numeric[bins.places], bins.tables, strict=True):
            yield name, Contingency.of_table(cells), cells[-1].sum()
    if table.schema.levels:
        tallies = table.blocks.sum(_tally_categories, target.codes)
        for name, each in zip(table.schema.categorical, tallies, strict=True):
            (x, y), counts = each.distinct()
            yield name, Contingency.of(counts, x, y), x.totals(counts)[x.values == MISSING].sum()


def _tally_categories(block: Block, target: Array) -> tuple[Tally, ...]:
    known = target != MISSING
    codes, target = (block.codes, target) if known.all() else (block.codes[known], target[known])
    return tuple(tally([column, target]) for column in codes.T)
