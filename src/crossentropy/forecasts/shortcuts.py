"""The summed loss of a block in the two commonest large cases, for callers that need no row's own loss.

Anything unusual (a soft or missing outcome, a faulty or extreme forecast) gives NaN, and is left to `rows`.
"""

import math

import numpy as np

from crossentropy.core.elementary import exp
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.probabilities import is_probability
from crossentropy.forecasts.rows import Rows, Rules

_AS_THEY_ARE = tuple(map(np.dtype, (np.float64, np.float32, np.int64, np.bool_)))
_FACTORS = 128
_LEAST_CELLS = 2**15  # Below this, compiling costs more than the shortcut could ever save.
_LEAST_CLASSES = 32  # Shorter rows do not fill the vector lanes.
_LEAST_MEAN = 1e-3  # The shortcuts' rounding is absolute, and would show in a smaller loss.


def quick_total(rows: Rows, rules: Rules) -> float:
    """The block's summed loss, or NaN where no shortcut applies."""
    count, classes = rows.forecast.shape
    if rows.weights is not None or rules.clip or rows.targets.shape[1] > 1 or count * classes < _LEAST_CELLS:
        return math.nan
    total = math.nan
    if classes == 1 and not rules.logits:
        total = _log_of_products(_typed(rows.targets[:, 0]), _typed(rows.forecast[:, 0]))
    elif classes >= _LEAST_CLASSES and rules.logits:
        total = _log_sum_exps(_typed(rows.targets[:, 0]), _typed(rows.forecast))
    return total if _LEAST_MEAN * count < total < math.inf else math.nan


def _typed(values: Array) -> Array:
    """Common types are read as they are, at the price of compiling for each; others become float64."""
    return readonly(values, values.dtype if values.dtype in _AS_THEY_ARE else np.float64)


@kernel(reorder=True)
def _log_of_products(outcomes: Array, forecast: Array) -> float:
    """One logarithm serves the product of many probabilities."""
    total = 0.0
    for start in range(0, len(forecast), _FACTORS):
        some, theirs = outcomes[start : start + _FACTORS], forecast[start : start + _FACTORS]
        product = 1.0
        for i in range(len(some)):
            y, p = some[i], np.float64(theirs[i])
            said = p if y == 1 else 1.0 - p
            product *= said if is_probability(p) & ((y == 0) | (y == 1)) else 0.0
        if product < 1e-300:
            return math.nan
        total -= math.log(product)
    return total


@kernel(reorder=True)
def _log_sum_exps(labels: Array, logits: Array) -> float:
    """Moderate logits need no shift by their largest, which would cost another pass."""
    rows, classes = logits.shape
    total = 0.0
    for i in range(rows):
        label, powers = np.float64(labels[i]), 0.0
        for k in range(classes):
            powers += exp(logits[i, k])
        if not (1e-280 < powers < 1e280 and 0 <= label < classes and label == np.intp(label)):
            return math.nan
        total += math.log(powers) - logits[i, np.intp(label)]
    return total
