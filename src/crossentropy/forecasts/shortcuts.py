"""The summed loss of a large block with hard labels, for callers that need no row's own loss.

The formulas are those of `rows` and `core.losses`, arranged to take fewer logarithms and passes. Anything
unusual (a soft or missing outcome, a faulty or extreme forecast) gives NaN, and is left to `rows`.
"""

import math

import numpy as np

from crossentropy.core.elementary import exp
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.losses import sigmoid, sigmoid_loss_slope
from crossentropy.forecasts.rows import Rows, Rules, likelihood, weighted_sum

_AS_THEY_ARE = tuple(map(np.dtype, (np.float64, np.float32, np.int64, np.bool_)))
_FACTORS = 128
_LEAST_CELLS = 2**15  # Below this, compiling costs more than the shortcut could ever save.
_LEAST_CLASSES = 32  # Shorter rows do not fill the vector lanes.
_LEAST_MEAN = 1e-3  # The shortcuts' rounding is absolute, and would show in a smaller loss.


def quick_total(rows: Rows, rules: Rules) -> float:
    """The block's weighted sum of losses, or NaN where no shortcut applies."""
    count, classes = rows.forecast.shape
    total = math.nan
    if rows.targets.shape[1] > 1 or count * classes < _LEAST_CELLS:
        return total
    if classes == 1 and rows.weights is None:
        outcomes, forecast = _typed(rows.targets[:, 0]), _typed(rows.forecast[:, 0])
        total = _log_of_products(outcomes, forecast, bool(rules.logits), float(rules.clip or 0))
    elif classes >= _LEAST_CLASSES and rules.logits and not rules.clip:
        losses = _against_the_rest(readonly(rows.targets[:, 0]), _typed(rows.forecast))
        total = weighted_sum(losses, rows.weights)
    return total if _LEAST_MEAN * count < total < math.inf else math.nan


def _typed(values: Array) -> Array:
    """Common types are read as they are, at the price of compiling for each; others become float64."""
    return readonly(values, values.dtype if values.dtype in _AS_THEY_ARE else np.float64)


@kernel(reorder=True)
def _log_of_products(outcomes: Array, forecast: Array, logits: bool, clip: float) -> float:
    """One logarithm serves the product of many probabilities."""
    total = 0.0
    for start in range(0, len(forecast), _FACTORS):
        some, theirs = outcomes[start : start + _FACTORS], forecast[start : start + _FACTORS]
        product = 1.0
        if logits:
            for i in range(len(some)):
                y, z = np.float64(some[i]), np.float64(theirs[i])
                product *= _factor(y, sigmoid(z if y == 1.0 else -z), clip)
        else:
            for i in range(len(some)):
                y = np.float64(some[i])
                product *= _factor(y, likelihood(y, np.float64(theirs[i])), clip)
        if not product > 1e-300:
            return math.nan
        total -= math.log(product)
    return total


@kernel(inline=True, inner=True)
def _factor(outcome: float, said: float, clip: float) -> float:
    said = clip if said < clip else said
    said = 1.0 - clip if said > 1.0 - clip else said
    return said if (outcome == 0.0) | (outcome == 1.0) else np.nan


@kernel(reorder=True)
def _against_the_rest(labels: Array, logits: Array) -> Array:
    """A softmax's loss is the sigmoid's, at the log odds of the true class against all the others.

    Moderate logits need no shift by their largest, which would cost another pass.
    """
    rows, classes = logits.shape
    losses = np.empty(rows)
    for i in range(rows):
        label, powers = labels[i], 0.0
        for k in range(classes):
            powers += exp(logits[i, k])
        losses[i] = np.nan
        if 1e-280 < powers < 1e280 and 0 <= label < classes and label == np.intp(label):
            own = np.float64(logits[i, np.intp(label)])
            losses[i] = own - math.log(max(powers - exp(own), 0.0))
    for i in range(rows):
        losses[i], _ = sigmoid_loss_slope(losses[i], 1.0)
    return losses
