"""A forecast's log loss, and its split into uncertainty, discrimination and miscalibration."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.jit import Array
from crossentropy.core.multiplicity import SIGNIFICANCE
from crossentropy.core.notation import p_clause
from crossentropy.core.units import nats_per_unit, unit_name
from crossentropy.forecasts.isotonic import Observed, map_tallies
from crossentropy.forecasts.loss import Census, Forecast, impossibility, note_unlabelled, read, require_rows
from crossentropy.forecasts.means import independent_mean
from crossentropy.forecasts.reliability import Reliability, chance_miscalibrations, fit_cells, to_curves
from crossentropy.forecasts.rows import (
    Losses,
    Rows,
    Rules,
    probabilities,
    row_losses,
    sort_keys,
    weighted_sum,
)
from crossentropy.tables.weights import WeightKind


@dataclass(frozen=True, eq=False)
class Score:
    """How good a forecast is, and why: log_loss = uncertainty - discrimination + miscalibration.

    `uncertainty` is the loss of the base rate, and `skill` the share of it that the forecast removes.
    `discrimination` is what it would remove once recalibrated. `interval` holds the expected loss with 95%
    confidence. `rows` were scored; `unlabelled` rows had no outcome, and `gaps` no forecast. `impossible`
    rows gave what happened probability 0, and the first 100,000 are listed. `reliability` has a curve for
    each class, or for the second of two. `approximation` bounds the error of the split, and is 0 for data in
    memory.
    """

    log_loss: float
    interval: tuple[float, float]
    skill: float
    brier: float
    uncertainty: float
    discrimination: float
    miscalibration: float
    unit: str
    rows: int
    impossible_rows: list[int] = field(repr=False)
    impossible: int
    unlabelled: int = field(repr=False)
    gaps: int = field(repr=False)
    clip: float | None
    weight_kind: WeightKind | None = field(repr=False)
    classes: tuple[Any, ...] = field(repr=False)
    approximation: float = field(repr=False)
    reliability: tuple[Reliability, ...] = field(repr=False)
    _pooling: float = field(repr=False)
    _nats_per_unit: float = field(repr=False)

    @property
    def chance_miscalibration(self) -> float:
        """The miscalibration that these forecasts would show on average if they were perfectly calibrated."""
        return max(float(self._chance.mean()), 0.0)

    @property
    def calibration_p_value(self) -> float:
        """How often perfectly calibrated forecasts would show at least this much miscalibration."""
        if self.impossible:
            return 0.0
        reached = np.count_nonzero(self._chance >= self.miscalibration * (1 - 1e-9) - 1e-14)
        return (1 + int(reached)) / (1 + len(self._chance))

    @property
    def verdict(self) -> str:
        """The result in plain words."""
        return self.describe("The forecast")

    def describe(self, subject: str, place: Callable[[int], str] = "row {}".format) -> str:
        """The verdict, about a forecast that is called `subject`. `place` words a row's number."""
        if self.impossible:
            cause = impossibility(self.impossible, self.impossible_rows, place)
            return f"{subject} has an infinite log loss: {cause}."
        if self.uncertainty == 0:
            skill = f"loses {self.log_loss:.3g} {self.unit} a row, on outcomes that never vary"
        elif self.skill >= 0:
            skill = f"removes {self.skill:.1%} of the base rate's uncertainty on these rows"
        else:
            skill = f"loses {-self.skill:.1%} more than the base rate on these rows"
        p = self.calibration_p_value
        beyond = "more" if p <= SIGNIFICANCE else "no more"
        return f"{subject} {skill}, and its miscalibration is {beyond} than chance explains ({p_clause(p)})."

    def to_dict(self) -> dict[str, Any]:
        """Every figure, without the curves."""
        names = [each.name for each in fields(self) if not each.name.startswith(("_", "reliability"))]
        return {
            name: getattr(self, name) for name in [*names, "chance_miscalibration", "calibration_p_value"]
        }

    @cached_property
    def _chance(self) -> Array:
        return (chance_miscalibrations(self.reliability) + self._pooling) / self._nats_per_unit


class Scored(NamedTuple):
    """A block of scored rows. Those that do not count hold 0 throughout, in their weights too."""

    targets: Array
    keys: Array
    losses: Losses
    briers: Array
    start: int


def score(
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
) -> Score:
    """Score a forecast, and split its log loss by isotonic regression. The arguments are those of `log_loss`.

    With L the log loss and q the best recalibration of p that keeps its order, discrimination is L(base rate)
    - L(q) and miscalibration L(p) - L(q): in nats unless `base` says otherwise, and never negative.
    Probability 0 on what happened makes the loss and the miscalibration infinite, but not the Brier score.

    >>> result = score([0, 0, 1, 1], [0.25, 0.5, 0.5, 0.75], base=2)
    >>> result.uncertainty, result.discrimination, round(result.miscalibration, 4), result.brier
    (1.0, 0.5, 0.2075, 0.15625)
    """
    (forecast,) = read(y, {"p": p}, classes, positive, sample_weight, weight_kind, Rules(logits, clip))
    _, result = score_forecast(forecast, base)
    note_unlabelled(result.unlabelled)
    return result


def score_forecast(forecast: Forecast, base: float | None) -> tuple[Blocks[Scored], Score]:
    """A matched forecast's scored rows, and their summary."""
    blocks, kind = forecast.map(_scored), forecast.weights.kind if forecast.weights else None
    return blocks, _summarise(blocks, forecast.matching.classes, kind, forecast.rules, base)


def score_logits(
    targets: Blocks[Array],
    logits: Blocks[Array],
    weights: Blocks[Array] | None = None,
    *,
    classes: Sequence[Any],
    weight_kind: WeightKind | None = None,
    base: float | None = None,
) -> tuple[Blocks[Scored], Score]:
    """The same for targets and logits as `core.losses.loss_slope` takes them. A row of weight 0 is absent.

    Weights are counts unless `weight_kind` says otherwise.
    """
    rules = Rules(logits=True, name="the model's output")
    blocks = targets.map(_scored_logits, logits, weights, rules)
    return blocks, _summarise(blocks, classes, weight_kind, rules, base)


def _summarise(
    blocks: Blocks[Scored], classes: Sequence[Any], kind: WeightKind | None, rules: Rules, base: float | None
) -> Score:
    unit, counts = nats_per_unit(base), kind != "relative"
    census, weight, brier, softness = blocks.sum(_totals)
    require_rows(weight, census, rules)
    loss = independent_mean(blocks, _losses, counts=counts)
    lower, upper = (math.inf, math.inf) if census.impossible else loss.interval()
    labels = classes[1:] if len(classes) == 2 else classes
    fits = map_tallies(partial(fit_cells, curves=len(labels)), blocks, _observed, weight)
    uncertainty = sum(fit.uncertainty for fit in fits) / weight
    recalibrated = min(sum(fit.recalibrated for fit in fits) / weight, uncertainty)
    return Score(
        log_loss=loss.value / unit,
        interval=(max(lower, 0.0) / unit, upper / unit),
        skill=1 - loss.value / uncertainty if uncertainty else -math.inf if loss.value else 0.0,
        brier=brier / weight,
        uncertainty=uncertainty / unit,
        discrimination=(uncertainty - recalibrated) / unit,
        miscalibration=max(loss.value - recalibrated, 0.0) / unit,
        unit=unit_name(base),
        rows=int(loss.rows),
        impossible_rows=census.impossible_rows,
        impossible=census.impossible,
        unlabelled=census.unlabelled,
        gaps=census.gaps,
        clip=rules.clip,
        weight_kind=kind,
        classes=tuple(classes),
        approximation=sum(fit.tally.slack for fit in fits) / weight / unit,
        reliability=tuple(to_curves(fits, labels, counts, softness / weight)),
        _pooling=sum(fit.pooling for fit in fits) / weight,
        _nats_per_unit=unit,
    )


def _scored(rows: Rows, rules: Rules) -> Scored:
    losses, targets, given = row_losses(rows, rules), rows.targets, probabilities(rows.forecast, rules)
    if losses.weights is not None and not losses.weights.all():
        counted = losses.weights[:, None] > 0
        targets, given = np.where(counted, targets, 0.0), np.where(counted, given, 0.0)
        losses = losses._replace(values=np.where(counted[:, 0], losses.values, 0.0))
    if targets.shape[1] == given.shape[1]:
        errors = given - targets
    else:
        errors = given.copy()
        errors[np.arange(len(errors)), targets[:, 0].astype(np.intp)] -= 1.0
    keys = sort_keys(given, rows.forecast, rules)
    return Scored(targets, keys, losses, np.einsum("ij,ij->i", errors, errors), rows.start)


def _scored_logits(targets: Array, logits: Array, weights: Array | None, rules: Rules) -> Scored:
    return _scored(Rows(targets, logits, weights), rules)


def _totals(block: Scored) -> tuple[Census, float, float, float]:
    """The census, and the sums of the weights, of the Brier scores and of y (1 - y)."""
    targets, weights = block.targets, block.losses.weights
    may_be_soft = targets.dtype.kind == "f" and targets.shape[1] == block.keys.shape[1]
    softness = np.einsum("ij,ij->i", targets, 1 - targets, dtype=np.float64) if may_be_soft else None
    brier, soft = (0.0 if each is None else weighted_sum(each, weights) for each in (block.briers, softness))
    return Census.of(block.losses), len(targets) if weights is None else float(weights.sum()), brier, soft


def _losses(block: Scored) -> tuple[Array, Array | None]:
    return block.losses.values, block.losses.weights


def _observed(block: Scored) -> Observed:
    weights = block.losses.weights
    if weights is None or weights.all():
        return Observed(block.targets, block.keys, weights, block.start)
    kept = np.flatnonzero(weights)
    equal = (weights[kept] == 1).all()
    return Observed(block.targets[kept], block.keys[kept], None if equal else weights[kept], block.start)
