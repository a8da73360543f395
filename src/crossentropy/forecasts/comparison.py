"""Whether one forecast is better than another, by how much, and how sure that is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from crossentropy.core.arguments import whole
from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError, counted, listing
from crossentropy.core.jit import Array
from crossentropy.core.multiplicity import SIGNIFICANCE, holm
from crossentropy.core.notation import p_clause
from crossentropy.core.units import nats_per_unit
from crossentropy.forecasts.loss import Forecast, note_unlabelled, read
from crossentropy.forecasts.means import Mean, independent_mean, serial_mean
from crossentropy.forecasts.rows import Rules
from crossentropy.forecasts.scoring import Score, Scored, score_forecast
from crossentropy.tables.weights import WeightKind

Measure = Literal["log_loss", "brier"]

MOST_FORECASTS = 200

_ROUNDING = 1e-13  # One forecast in two forms differs by this share of its loss, and always the same way.


@dataclass(frozen=True)
class Pair:
    """The mean of the first forecast's loss minus the second's, on the `rows` that both cover.

    A negative `difference` favours the first. `measure` is "brier" where either log loss is infinite on those
    rows. `p_value` has Holm's correction for the number of pairs; `raw_p_value` and the 95% `interval` do
    not. `lags` is None for independent rows.
    """

    first: Any
    second: Any
    difference: float
    interval: tuple[float, float]
    p_value: float
    raw_p_value: float
    rows: int
    measure: Measure
    lags: int | None


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each forecast's `Score` on its own rows, by name, and a `Pair` for every two, in the order given."""

    scores: dict[Any, Score]
    pairs: list[Pair]

    @property
    def ranking(self) -> list[Any]:
        """The names, best first: by the pairs that each wins, then by log loss."""
        wins = dict.fromkeys(self.scores, 0)
        for pair in self.pairs:
            wins[pair.first] += pair.difference < 0
            wins[pair.second] += pair.difference > 0
        return sorted(self.scores, key=lambda name: (-wins[name], self.scores[name].log_loss))

    @property
    def verdict(self) -> str:
        """The best forecast against the next, in plain words."""
        best, *others = self.ranking
        if not others:
            return self.scores[best].describe(str(best))
        pair = next(pair for pair in self.pairs if {pair.first, pair.second} == {best, others[0]})
        sentence = _sentence(pair, self.scores[best].unit, len(self.pairs) > 1)
        return f"The best two of {len(self.scores)}: {sentence}" if len(others) > 1 else sentence


def compare(
    y: Any,
    forecasts: Any,
    ordered: bool = False,
    *,
    classes: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    logits: bool = False,
    clip: float | None = None,
    base: float | None = None,
    weight_kind: WeightKind | None = None,
    lags: int | None = None,
) -> Comparison:
    """Score several forecasts of the same outcomes, and test the difference in log loss of each pair.

    `forecasts` maps names to what `log_loss` takes as `p`, or is a frame with a column for each. NaN marks a
    row that a forecast does not cover. Differences are in nats unless `base` says otherwise, and are of Brier
    scores where a log loss is infinite. Independent rows get the paired t test. Rows that are `ordered` in
    time get the Diebold-Mariano test, over `lags` lags: by default the cube root of the rows, and more
    where the differences linger.

    >>> result = compare([1, 0, 1, 1], {"sharp": [0.9, 0.2, 0.8, 0.7], "coin": [0.5] * 4})
    >>> round(result.pairs[0].difference, 4), round(result.pairs[0].p_value, 4)
    (-0.4661, 0.0028)
    """
    lags = None if lags is None else whole("lags", lags, least=0)
    if lags is not None and not ordered:
        raise InputError("A number of lags needs ordered=True.")
    named = _by_name(forecasts)
    arguments = {f"forecast {name!r}": p for name, p in named.items()}
    matched = read(
        y, arguments, classes, positive, sample_weight, weight_kind, Rules(logits, clip, gaps=True)
    )
    _check_same_question(matched)
    scored = {name: score_forecast(forecast, base) for name, forecast in zip(named, matched, strict=True)}
    result = compare_scored(scored, ordered=ordered, lags=lags, base=base)
    note_unlabelled(next(iter(result.scores.values())).unlabelled)
    return result


def compare_scored(
    scored: Mapping[Any, tuple[Blocks[Scored], Score]],
    *,
    ordered: bool = False,
    lags: int | None = None,
    base: float | None = None,
) -> Comparison:
    """Compare results of `score_forecast` or `score_logits` on the same blocks, in the same `base`."""
    pairs = [_pair(names, scored, ordered, lags, base) for names in combinations(scored, 2)]
    corrected = holm(np.array([pair.raw_p_value for pair in pairs])).tolist()
    pairs = [replace(pair, p_value=p) for pair, p in zip(pairs, corrected, strict=True)]
    return Comparison({name: score for name, (_, score) in scored.items()}, pairs)


def _pair(
    names: tuple[Any, Any],
    scored: Mapping[Any, tuple[Blocks[Scored], Score]],
    ordered: bool,
    lags: int | None,
    base: float | None,
) -> Pair:
    (left, score), (right, _) = scored[names[0]], scored[names[1]]
    measure: Measure = "log_loss"
    mean, used = _mean_difference(left, right, measure, score, ordered, lags)
    if mean.rows and not math.isfinite(mean.value):
        measure = "brier"
        mean, used = _mean_difference(left, right, measure, score, ordered, lags)
    if abs(mean.value) <= _ROUNDING * min(getattr(score, measure), 1.0):
        mean = mean._replace(value=0.0)
    unit = nats_per_unit(base) if measure == "log_loss" else 1.0
    (lower, upper), p = mean.interval(), mean.p_value()
    return Pair(*names, mean.value / unit, (lower / unit, upper / unit), p, p, int(mean.rows), measure, used)


def _by_name(forecasts: Any) -> Mapping[Any, Any]:
    if hasattr(forecasts, "collect_schema"):
        forecasts = {name: forecasts.select(name) for name in forecasts.collect_schema()}
    elif hasattr(forecasts, "columns"):
        forecasts = {name: forecasts[name] for name in getattr(forecasts, "column_names", forecasts.columns)}
    if not isinstance(forecasts, Mapping) or not forecasts:
        raise InputError("forecasts must give each forecast a name, as in {'a': pa, 'b': pb}.")
    if len(forecasts) > MOST_FORECASTS:
        raise InputError(f"There are {len(forecasts):,} forecasts, and the limit is {MOST_FORECASTS}.")
    return forecasts


def _check_same_question(matched: list[Forecast]) -> None:
    """One class against the rest is an easier question than which class, so their losses do not compare."""
    first = matched[0]
    for other in matched[1:]:
        ours, theirs = first.matching.classes, other.matching.classes
        if (first.matching.lumps or other.matching.lumps) and ours != theirs:
            one = first if first.matching.lumps else other
            raise InputError(
                f"{first.rules.name} and {other.rules.name} answer different questions: {one.rules.name} is "
                f"only about {listing(one.matching.classes[1:])}."
            )


def _mean_difference(
    left: Blocks[Scored],
    right: Blocks[Scored],
    measure: Measure,
    score: Score,
    ordered: bool,
    lags: int | None,
) -> tuple[Mean, int | None]:
    if ordered:
        return serial_mean(left, _differences, right, measure, lags=lags)
    mean = independent_mean(left, _differences, right, measure, counts=score.weight_kind != "relative")
    return mean._replace(skewness=0.0), None  # The plain t interval, which agrees with the test.


def _differences(left: Scored, right: Scored, measure: Measure) -> tuple[Array, Array | None]:
    with np.errstate(invalid="ignore"):
        values = (
            left.briers - right.briers if measure == "brier" else left.losses.values - right.losses.values
        )
    own = [side.losses.weights for side in (left, right) if side.losses.weights is not None]
    if not own:
        return values, None
    shared = np.minimum(own[0], own[-1])
    return np.where(shared > 0, values, 0.0), shared


def _sentence(pair: Pair, unit: str, corrected: bool) -> str:
    rows = counted(pair.rows, "row")
    if pair.rows == 0:
        return f"{pair.first} and {pair.second} share no rows, so they cannot be compared."
    if pair.difference == 0:
        return f"{pair.first} and {pair.second} score the same on {rows}."
    better, worse = (pair.first, pair.second) if pair.difference < 0 else (pair.second, pair.first)
    lower, upper = sorted(math.copysign(1, pair.difference) * end for end in pair.interval)
    scale = (
        f"{unit} a row" if pair.measure == "log_loss" else "in Brier score, used as a log loss is infinite"
    )
    p = p_clause(pair.p_value) + (" after correction" if corrected else "")
    size = f"by {abs(pair.difference):.3g} {scale} (95% interval {lower:.3g} to {upper:.3g}, {rows})"
    if pair.p_value <= SIGNIFICANCE:
        return f"{better} is better than {worse} {size}, which is more than chance explains ({p})."
    return f"{better} is ahead of {worse} {size}, but that could be chance ({p})."
