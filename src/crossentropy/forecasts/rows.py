"""The log loss of each row of one block, with the input checked in the same pass.

A kernel leaves NaN for a row that it cannot score. Only then is the block read again, to find out why.
"""

from typing import NamedTuple

import numpy as np

from crossentropy.core.elementary import log
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.losses import loss_slope, softmax, times
from crossentropy.core.probabilities import check_probabilities, is_probability, is_rounding, renormalised
from crossentropy.distributions.pointwise import bernoulli_loss

_CELLS_IN_CACHE = 2**15
_NEARLY_CERTAIN = 1 - 2**-20


class Rules(NamedTuple):
    """How to read a forecast, which messages call `name`. With `gaps`, its blank rows are skipped."""

    logits: bool = False
    clip: float | None = None
    gaps: bool = False
    name: str = "p"
    outcome_name: str = "y"


class Rows(NamedTuple):
    """Outcomes beside their forecasts, from row number `start` on.

    `targets` is one column of class numbers or a distribution a row, and NaN where the outcome is missing.
    For two classes it is one column, and may hold fractions. A single column of `forecast` is about class 1.
    """

    targets: Array
    forecast: Array
    weights: Array | None = None
    start: int = 0


class Losses(NamedTuple):
    """Each row's loss and weight (None for all 1), and the weighted sum. A row left out has weight 0."""

    values: Array
    weights: Array | None
    total: float
    unlabelled: int = 0
    gaps: int = 0


def row_losses(rows: Rows, rules: Rules) -> Losses:
    """Score every row, or raise the error that names the first faulty one."""
    values = (_logit_losses if rules.logits else _probability_losses)(rows.targets, rows.forecast)
    weights, unlabelled, gaps = rows.weights, 0, 0
    total = weighted_sum(values, weights)
    if np.isnan(total):
        weights, unlabelled, gaps = _without_blanks(rows, np.isnan(values), rules)
    if rules.clip is not None:
        values = _probability_losses(rows.targets, _clipped(rows.forecast, rules.logits, rules.clip))
    if np.isnan(total) or rules.clip is not None:
        values = values if weights is None else np.where(weights > 0, values, 0.0)
        total = weighted_sum(values, weights)
    return Losses(values, weights, total, unlabelled, gaps)


def probabilities(forecast: Array, rules: Rules) -> Array:
    """The probabilities that were scored, in float64: a column a class, or for two classes the second's."""
    if rules.clip is not None:
        matrix = _clipped(forecast, rules.logits, rules.clip)
    else:
        matrix = _unclipped(forecast, rules.logits)
    return matrix[:, 1:] if matrix.shape[1] == 2 else matrix


def sort_keys(given: Array, forecast: Array, rules: Rules) -> Array:
    """The probabilities `given`, but log odds for those so near 1 that rounding would lose their order."""
    finer = rules.logits or forecast.shape[1] == 2
    if not finer or rules.clip or given.shape[1] > 1 or not given.max(initial=0.0) > _NEARLY_CERTAIN:
        return given
    with np.errstate(divide="ignore", invalid="ignore"):
        logits = forecast if rules.logits else np.log(forecast, dtype=np.float64)
    return np.where(given > _NEARLY_CERTAIN, _margins(logits), given)


def weighted_sum(values: Array, weights: Array | None) -> float:
    """The sum of weights times values, without BLAS, whose rounding depends on its threads."""
    with np.errstate(invalid="ignore", over="ignore"):
        return float(np.einsum("i->", values) if weights is None else np.einsum("i,i", values, weights))


def _without_blanks(rows: Rows, unscored: Array, rules: Rules) -> tuple[Array, int, int]:
    """Give no weight to rows without an outcome or, where allowed, a forecast. Other faults are errors."""
    weights = np.ones(len(unscored)) if rows.weights is None else rows.weights.copy()
    places = np.flatnonzero(unscored & (weights > 0))
    unlabelled = np.isnan(rows.targets[places, 0])
    gaps = np.isnan(rows.forecast[places]).all(axis=1) & ~unlabelled & rules.gaps
    if len(faults := places[~(unlabelled | gaps)]):
        _refuse(rows, int(faults[0]), rules)
    weights[places] = 0.0
    return weights, int(unlabelled.sum()), int(gaps.sum())


def _refuse(rows: Rows, place: int, rules: Rules) -> None:
    row, forecast = rows.start + place, rows.forecast[place : place + 1]
    classes = forecast.shape[1]
    if not _known(rows.targets[place : place + 1], classes)[0]:
        found = f"Row {row} of {rules.outcome_name} is {rows.targets[place, 0]:g}"
        if classes == 1:
            raise InputError(
                f"{found}, but one column of forecasts needs outcomes between 0 and 1. "
                "Name the outcome that it forecasts with positive=."
            )
        raise InputError(
            f"{found}, but the {classes} columns of {rules.name} stand for the outcomes 0 to {classes - 1}. "
            "Name the outcome of each column with classes=."
        )
    if rules.logits:
        raise InputError(f"A logit in row {row} of {rules.name} is missing (NaN).")
    (check_probabilities if classes == 1 else renormalised)(forecast, rules.name, row)
    raise InputError(f"The probabilities in row {row} of {rules.name} do not sum to 1.")


def _known(targets: Array, classes: int) -> Array:
    """Which rows hold an outcome that the forecast covers."""
    first = targets[:, 0]
    if classes <= 2 or targets.shape[1] > 1:
        return (first >= 0) & (first <= 1)
    return (first >= 0) & (first < classes) & (first == np.floor(first))


def _unclipped(forecast: Array, logits: bool) -> Array:
    if not logits:
        matrix = np.asarray(forecast, dtype=np.float64)
        with np.errstate(all="ignore"):  # Rows that do not count may hold anything.
            return matrix if matrix.shape[1] == 1 else matrix / np.einsum("ij->i", matrix)[:, None]
    if forecast.shape[1] == 1:
        from scipy.special import expit

        return expit(forecast, dtype=np.float64)
    matrix = np.empty(forecast.shape)
    softmax(np.array(forecast, np.float64, order="C"), matrix, np.empty(len(matrix)))
    return matrix


def _clipped(forecast: Array, logits: bool, clip: float) -> Array:
    """A column for every class, since 1 - clip may round to 1."""
    matrix = _unclipped(forecast, logits)
    if matrix.shape[1] == 1:
        matrix = np.hstack([_unclipped(forecast * -1.0, True) if logits else 1 - matrix, matrix])
    return _unclipped(np.clip(matrix, clip, 1 - clip), False)


def _margins(logits: Array) -> Array:
    """The log odds of the second of two classes. Equal logits give 0, even if they are infinite."""
    if logits.shape[1] == 1:
        return logits
    with np.errstate(invalid="ignore", over="ignore"):
        margins = np.subtract(logits[:, 1:], logits[:, :1], dtype=np.float64)
    return np.where(logits[:, 1:] == logits[:, :1], 0.0, margins)


def _logit_losses(targets: Array, logits: Array) -> Array:
    rows, classes = logits.shape
    known = _known(targets, classes)
    targets = readonly(targets if known.all() else np.where(known[:, None], targets, 0.0))
    if classes == 2:
        logits, classes = _margins(logits), 1
    step = max(_CELLS_IN_CACHE // classes, 1)
    losses, (copy, slopes) = np.empty(rows), np.empty((2, min(step, rows), classes))
    for start in range(0, rows, step):
        part, count = slice(start, start + step), min(step, rows - start)
        copy[:count] = logits[part]
        loss_slope(copy[:count], targets[part], losses[part], slopes[:count])
    losses[~known] = np.nan
    return losses


def _probability_losses(targets: Array, forecast: Array) -> Array:
    losses = np.empty(len(targets))
    forecast = readonly(forecast)
    if forecast.shape[1] == 1:
        _one_column(readonly(targets[:, 0]), forecast[:, 0], losses)
    elif forecast.shape[1] == 2:
        _two_columns(readonly(targets[:, 0]), forecast.reshape(-1), losses)
    else:
        _many_columns(readonly(targets), forecast, losses)
    return losses


@kernel(inline=True)
def likelihood(outcome: float, p: float) -> float:
    """The probability given to an outcome of 0 or 1, or NaN if p is no probability."""
    return (p if outcome == 1.0 else 1.0 - p) if is_probability(p) else np.nan


@kernel
def _one_column(outcomes: Array, forecast: Array, losses: Array) -> None:
    soft = False
    for i in range(len(losses)):
        y, p = outcomes[i], forecast[i]
        # Outcomes of 0 and 1 need one logarithm. What 1 - p rounds away is put back, so a tiny loss is right.
        said = likelihood(y, p)
        lost = 0.0 if y == 1.0 else p + (said - 1.0)
        losses[i] = lost - log(said)
        soft |= (y != 0.0) & (y != 1.0)
    if soft:
        for i in range(len(losses)):
            y, p = outcomes[i], forecast[i]
            losses[i] = bernoulli_loss(y, p) if is_probability(p) & is_probability(y) else np.nan


@kernel
def _two_columns(outcomes: Array, pairs: Array, losses: Array) -> None:
    for i in range(len(losses)):
        y, no, yes = outcomes[i], pairs[2 * i], pairs[2 * i + 1]
        total = no + yes
        # Only the smaller probability holds the digits of a tiny loss.
        loss = bernoulli_loss(y if yes < no else 1.0 - y, (yes if yes < no else no) / total)
        losses[i] = loss if is_rounding(total) & (no >= 0) & (yes >= 0) & is_probability(y) else np.nan


@kernel(reorder=True)
def _many_columns(targets: Array, forecast: Array, losses: Array) -> None:
    rows, classes = forecast.shape
    hard = targets.shape[1] == 1
    for i in range(rows):
        total, negative = 0.0, False
        for k in range(classes):
            total += forecast[i, k]
            negative |= forecast[i, k] < 0
        label, result = targets[i, 0], np.nan
        if is_rounding(total) and not negative:
            if not hard:
                result = 0.0
                for k in range(classes):
                    result -= times(targets[i, k], log(forecast[i, k] / total))
            elif 0 <= label < classes and label == np.intp(label):
                result = forecast[i, np.intp(label)] / total
        losses[i] = result
    if hard:
        for i in range(rows):
            losses[i] = abs(log(losses[i]))
