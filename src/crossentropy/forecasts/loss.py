"""The mean log loss, and the way in that it shares with `score` and `compare`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError, counted, remark
from crossentropy.core.jit import Array
from crossentropy.core.units import nats_per_unit
from crossentropy.forecasts.matching import Matching, match
from crossentropy.forecasts.rows import Losses, Rows, Rules, row_losses
from crossentropy.forecasts.shortcuts import quick_total
from crossentropy.tables.sources import tabulate
from crossentropy.tables.table import Block, Table
from crossentropy.tables.weights import WeightKind, Weights, read_weights

_MOST_LISTED = 100_000
_MOST_NAMED = 10


@dataclass(frozen=True)
class Census:
    """Of `span` consecutive rows: how many had no outcome, no forecast, or an impossible outcome."""

    span: int
    unlabelled: int
    gaps: int
    impossible: int
    impossible_rows: list[int]

    @classmethod
    def of(cls, losses: Losses) -> "Census":
        rows = np.flatnonzero(losses.values == np.inf) if losses.total == np.inf else np.empty(0)
        return cls(
            len(losses.values), losses.unlabelled, losses.gaps, len(rows), rows[:_MOST_LISTED].tolist()
        )

    def __add__(self, later: "Census") -> "Census":
        room = _MOST_LISTED - len(self.impossible_rows)
        rows = self.impossible_rows + [self.span + row for row in later.impossible_rows[:room]]
        unlabelled, impossible = self.unlabelled + later.unlabelled, self.impossible + later.impossible
        return Census(self.span + later.span, unlabelled, self.gaps + later.gaps, impossible, rows)


class Forecast(NamedTuple):
    """One forecast, matched to the outcomes."""

    outcomes: Table
    table: Table
    weights: Weights | None
    matching: Matching
    rules: Rules

    def sum(self, function: Callable[[Rows, Rules], Any]) -> Any:
        """Add up function(rows, rules) over the blocks."""
        return self.outcomes.blocks.sum(_call, function, *self._arguments())

    def map(self, function: Callable[[Rows, Rules], Any]) -> Blocks[Any]:
        """Keep function(rows, rules) for each block."""
        return self.outcomes.blocks.map(_call, function, *self._arguments())

    def _arguments(self) -> tuple[Any, ...]:
        return self.table.blocks, self.weights and self.weights.blocks, self.matching, self.rules


def log_loss(
    y: Any,
    p: Any,
    classes: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    logits: bool = False,
    *,
    clip: float | None = None,
    base: float | None = None,
    weight_kind: WeightKind | None = None,
) -> float:
    """The mean of -log p(what happened) over rows, in nats unless `base` says otherwise.

    `y` holds labels, fractions within [0, 1], or one distribution a row; rows without one are left out with a
    remark. `p` is one column, the probability of `positive` (of 1 or True by default), or a column a class.
    Columns are matched to outcomes by their names; unnamed ones stand for `classes`, or else 0, 1, ...

    Probability 0 on what happened gives infinity, and a remark names the rows, unless `clip` holds
    probabilities within [clip, 1 - clip]. With `logits`, `p` goes through the sigmoid or the softmax, and may
    be infinite. A `sample_weight` in whole numbers counts repeated rows and any other is relative, unless
    `weight_kind` is "counts" or "relative".

    >>> round(log_loss([1, 1], [0.9, 0.8]), 6)
    0.164252
    >>> log_loss(["win", "lose"], {"win": [0.5, 0.75], "lose": [0.5, 0.25]}, base=2)
    1.5
    """
    unit = nats_per_unit(base)
    (forecast,) = read(y, {"p": p}, classes, positive, sample_weight, weight_kind, Rules(logits, clip))
    total, weight, census = forecast.sum(_summed)
    require_rows(weight, census, forecast.rules)
    note_unlabelled(census.unlabelled)
    if census.impossible:
        remark(f"The log loss is infinite: {impossibility(census.impossible, census.impossible_rows)}.")
    return total / weight / unit


def read(
    y: Any,
    forecasts: Mapping[str, Any],
    classes: Any,
    positive: Any,
    sample_weight: Any,
    weight_kind: WeightKind | None,
    rules: Rules,
) -> list[Forecast]:
    """Check the arguments, and match each forecast to the outcomes. Messages call forecasts by their keys."""
    if rules.clip is not None and not (isinstance(rules.clip, Real) and 0 < rules.clip < 0.5):
        raise InputError(f"clip must be a number above 0 and below 0.5, not {rules.clip!r}.")
    weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
    outcomes, *tables = tabulate({"y": y, **forecasts, **weighted})
    weights = read_weights(tables.pop(), weight_kind) if weighted and outcomes.rows else None
    own = f"column {outcomes.schema.names[0]!r}" if outcomes.schema.named and outcomes.vector else "y"
    return [
        Forecast(
            outcomes,
            table,
            weights,
            match(outcomes, table, (own, name), classes, positive),
            rules._replace(name=name, outcome_name=own),
        )
        for name, table in zip(forecasts, tables, strict=True)
    ]


def require_rows(weight: float, census: Census, rules: Rules) -> None:
    """Refuse a forecast of which no row counts."""
    if weight == 0:
        lacking = f"a value in {rules.name}" if census.gaps else f"an outcome in {rules.outcome_name}"
        raise InputError(f"There is nothing to score: no row that counts has {lacking}.")


def note_unlabelled(rows: int) -> None:
    """Remark on rows that had no outcome."""
    if rows:
        remark(f"Left out {counted(rows, 'row')} without an outcome.")


def impossibility(count: int, rows: list[int], place: Callable[[int], str] = "row {}".format) -> str:
    """Name the first rows whose outcome was called impossible, as `place` words them."""
    more = f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
    return f"what happened had probability 0 in {', '.join(map(place, rows[:_MOST_NAMED]))}{more}"


def _call(
    outcomes: Block,
    function: Callable[[Rows, Rules], Any],
    forecast: Block,
    weights: Array | None,
    matching: Matching,
    rules: Rules,
) -> Any:
    return function(matching.rows(outcomes, forecast, weights), rules)


def _summed(rows: Rows, rules: Rules) -> tuple[float, float, Census]:
    total, weights, census = quick_total(rows, rules), rows.weights, Census(len(rows.targets), 0, 0, 0, [])
    if np.isnan(total):
        losses = row_losses(rows, rules)
        total, weights, census = losses.total, losses.weights, Census.of(losses)
    return total, census.span if weights is None else float(weights.sum()), census
