"""A greedy choice of columns that tell the most about a target together.

Each step takes the column with the largest gain, judged from its information given each chosen column in
turn: the least of these, as in Fleuret's conditional mutual information maximisation, plus what an
interaction adds. Two columns that say nothing alone are found by a search of pairs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.arguments import whole
from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import counted, remark
from crossentropy.core.jit import Array
from crossentropy.core.progress import report
from crossentropy.core.units import nats_per_unit
from crossentropy.estimate.binning import Target, bin_codes, cut_columns, read_problem
from crossentropy.estimate.counts import Tally, merge_rows, tally
from crossentropy.estimate.discrete import Contingency, plugin
from crossentropy.estimate.notes import find_oddities
from crossentropy.estimate.ranking import Ranking, score_columns
from crossentropy.tables.categorical import Categorical
from crossentropy.tables.table import MISSING, Block, Schema, Table

MOST_PAIRED = 64
_ROWS_A_CELL = 8
_CLEAR = 4.0  # Standard deviations of chance by which an interaction must stand out.


def select_features(
    X: Any, y: Any, k: int, *, categorical: Categorical = None, base: float | None = None
) -> Any:
    """Choose k columns of X that together tell the most about the target.

    A copy of a chosen column is passed over, and the partner in an interaction is found. Returns a frame in
    the order chosen: `information` is the column's own, as in `rank_features`, and `gain` estimates what it
    adds to those before it. Both are in nats unless `base` says otherwise.

    >>> a, b = [0, 0, 1, 1] * 25, [0, 1, 0, 1] * 25
    >>> chosen = select_features({"a": a, "copy": a, "b": b}, [0, 1, 1, 0] * 25, 2, base=2)
    >>> chosen["feature"].to_list(), chosen["gain"].round(4).to_list()
    (['a', 'b'], [0.0, 1.0])
    """
    return selection(X, y, k, categorical=categorical, base=base).features


def selection(
    X: Any, y: Any, k: int, *, categorical: Categorical = None, base: float | None = None
) -> Ranking:
    """`select_features`, together with the target's entropy and the number of rows used."""
    unit = nats_per_unit(base)
    k = whole("The number of columns to choose", k)
    table, target = read_problem(X, y, categorical)
    names, oddities = table.schema.names, find_oddities(table)
    if k > len(names):
        remark(f"Asked for {k:,} columns, but the table has only {counted(len(names), 'column')}.")
    own, _, notes = score_columns(table, target, oddities)
    usable = [place for place in np.argsort(-own, kind="stable") if names[place] not in oddities.empty]
    gains = _Search(_coarse_codes(table, target), own, usable).choose(k)
    order = [*gains, *(place for place, name in enumerate(names) if name in oddities.empty)][:k]
    columns = {
        "feature": [names[place] for place in order],
        "information": own[order] / unit,
        "gain": np.array([gains.get(place, 0.0) for place in order]) / unit,
        "note": [notes[place] for place in order],
    }
    return Ranking.of(columns, table, target, base)


class _Given(NamedTuple):
    """A column given a chosen one: its information, what is clearly interaction, and how new it is."""

    information: float
    interaction: float
    novelty: float


class _Search:
    def __init__(self, codes: Blocks[list[Array]], own: Array, candidates: list[int]) -> None:
        self.codes, self.left = codes, candidates
        self.least, self.interaction, self.novelty = own.copy(), np.zeros(len(own)), np.ones(len(own))
        self.pairs = self._interactions(candidates[:MOST_PAIRED])

    def choose(self, k: int) -> dict[int, float]:
        """The chosen columns in order, each with its gain."""
        chosen: dict[int, float] = {}
        while self.left and len(chosen) < k:
            report("Choosing columns", len(chosen) / k)
            if chosen:
                self._condition_on(next(reversed(chosen)))
            gains = self.least + self.interaction * self.novelty
            promise = gains + self._prospects() if len(chosen) + 1 < k else gains
            best = max(self.left, key=lambda place: (promise[place], self.novelty[place]))
            chosen[best] = float(gains[best])
            self.left.remove(best)
        return chosen

    def _prospects(self) -> Array:
        """Half of each column's best interaction with another that is not chosen yet."""
        prospects, left = np.zeros(len(self.least)), set(self.left)
        for pair, interaction in self.pairs.items():
            if left.issuperset(pair):
                share = interaction / 2 * self.novelty[[*pair]].min()
                prospects[[*pair]] = np.maximum(prospects[[*pair]], share)
        return prospects

    def _condition_on(self, chosen: int) -> None:
        for place, given in zip(self.left, self._given(chosen, self.left), strict=True):
            self.least[place] = min(self.least[place], given.information)
            self.interaction[place] = max(self.interaction[place], given.interaction)
            self.novelty[place] = min(self.novelty[place], given.novelty)

    def _interactions(self, places: list[int]) -> dict[tuple[int, int], float]:
        pairs: dict[tuple[int, int], float] = {}
        for index, first in enumerate(places[:-1], 1):
            report("Searching for interactions", index / len(places))
            found = zip(places[index:], self._given(first, places[index:]), strict=True)
            pairs |= {(first, second): given.interaction for second, given in found if given.interaction}
        return pairs

    def _given(self, chosen: int, places: Sequence[int]) -> list[_Given]:
        return [_measure(each) for each in self.codes.sum(_tally_triples, chosen, places)]


def _measure(triples: Tally) -> _Given:
    (z, x, y), counts = triples.distinct()
    pair, totals = merge_rows([x, y], counts)
    given, alone = Contingency.of(counts, x, y, z), Contingency.of(totals, *pair)
    information = given.corrected()
    interaction = information - alone.corrected()
    # By chance, rows times information has a variance of about its mean.
    clear = interaction > _CLEAR * np.sqrt((given.chance + 1 / given.rows) / given.rows)
    entropy = plugin(alone.totals[0])
    return _Given(
        information, interaction if clear else 0.0, given.entropies[0] / entropy if entropy else 0.0
    )


def _coarse_codes(table: Table, target: Target) -> Blocks[list[Array]]:
    """Every column and then the target, in bins few enough to fill a table of two columns and the target."""
    cells = target.rows / _ROWS_A_CELL
    merged = max(-(-len(target.totals) // max(round(cells ** (1 / 3)), 2)), 1) if target.binned else 1
    bins = int(np.clip(np.sqrt(cells * merged / len(target.totals)) // 2 * 2, 2, 16))
    cuts = [each[:2] for each in cut_columns(table, target, np.arange(1, bins) / bins)]
    return table.blocks.map(_codes, target.codes, table.schema, cuts, merged)


def _codes(
    block: Block, target: Array, schema: Schema, cuts: list[tuple[slice, Array]], merged: int
) -> list[Array]:
    known = target != MISSING
    numeric = (column for batch in cuts for column in bin_codes(block, *batch))
    columns = dict(zip(schema.numeric, numeric, strict=True))
    columns |= dict(zip(schema.categorical, block.codes.T, strict=True))
    return [*(columns[name][known] for name in schema.names), target[known] // merged]


def _tally_triples(codes: list[Array], chosen: int, places: Sequence[int]) -> tuple[Tally, ...]:
    return tuple(tally([codes[chosen], codes[place], codes[-1]]) for place in places)
