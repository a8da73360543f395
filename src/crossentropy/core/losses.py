"""Cross-entropy from logits, beside its derivative. Scoring, regression and backpropagation all call these.

With probabilities p = sigmoid(z) or softmax(z) and targets y, the derivative with respect to the logits is
p - y, called the slope here. Logits of any size, infinite ones too, give no NaN, and 0 log 0 is 0.
"""

import numpy as np

from crossentropy.core.elementary import exp, log1p
from crossentropy.core.jit import Array, kernel


@kernel(inline=True)
def times(weight: float, value: float) -> float:
    """weight * value, where a weight of 0 cancels even an infinite value."""
    return 0.0 if weight == 0.0 else weight * value


@kernel(inline=True)
def sigmoid(logit: float) -> float:
    """1 / (1 + e^-z)."""
    odds = exp(-abs(logit))
    return (1.0 if logit >= 0.0 else odds) / (1.0 + odds)


@kernel(inline=True)
def sigmoid_variance(logit: float) -> float:
    """p (1 - p) for p = sigmoid(z): the sigmoid's derivative, and so the loss's second derivative."""
    odds = exp(-abs(logit))
    return odds / ((1.0 + odds) * (1.0 + odds))


@kernel(inline=True)
def sigmoid_loss_slope(logit: float, target: float) -> tuple[float, float]:
    """-y ln p - (1 - y) ln(1 - p), and p - y, for p = sigmoid(z)."""
    odds = exp(-abs(logit))  # of the less likely outcome
    rare = odds / (1.0 + odds)
    rare_target = 1.0 - target if logit >= 0.0 else target
    loss = log1p(odds) + times(rare_target, abs(logit))
    return loss, rare_target - rare if logit >= 0.0 else rare - rare_target


@kernel(reorder=True)
def softmax(logits: Array, probabilities: Array, excess: Array) -> None:
    """Write each row's softmax to `probabilities`, leaving `logits - excess` as its logarithm.

    `logits` (rows by classes, contiguous) is shifted in place so that each row's largest is 0, and `excess`
    receives the log of the row's summed exponentials.
    """
    rows, classes = logits.shape
    for i in range(rows):
        top = logits[i, 0]
        for k in range(classes):
            top = logits[i, k] if logits[i, k] > top else top
        for k in range(classes):
            logits[i, k] = 0.0 if logits[i, k] == top else logits[i, k] - top
    shifted, powers = logits.reshape(-1), probabilities.reshape(-1)
    for j in range(rows * classes):
        powers[j] = exp(shifted[j])
    for i in range(rows):
        # The largest term's 1 stays out of the sum, so that a tiny loss keeps its digits.
        others, tops = 0.0, 0
        for k in range(classes):
            others += 0.0 if logits[i, k] == 0.0 else probabilities[i, k]
            tops += logits[i, k] == 0.0
        excess[i] = others + (tops - 1) if tops > 1 else others
        share = 1.0 / (others + tops)
        for k in range(classes):
            probabilities[i, k] *= share
    for i in range(rows):
        excess[i] = log1p(excess[i])


@kernel
def loss_slope(logits: Array, targets: Array, losses: Array, slopes: Array) -> None:
    """Write each row's cross-entropy to `losses` and its derivative to `slopes`. May overwrite `logits`.

    One column of logits means the sigmoid, and its one column of targets the probability of the second
    class. More mean the softmax, and targets are a distribution a row or one column of class numbers.
    """
    rows, classes = logits.shape
    if classes == 1:
        z, y, slope = logits.reshape(-1), targets.reshape(-1), slopes.reshape(-1)
        for i in range(rows):
            losses[i], slope[i] = sigmoid_loss_slope(z[i], y[i])
        return
    softmax(logits, slopes, losses)
    if targets.shape[1] == 1:
        for i in range(rows):
            label = np.intp(targets[i, 0])
            losses[i] -= logits[i, label]
            slopes[i, label] -= 1.0
        return
    for i in range(rows):
        for k in range(classes):
            losses[i] -= times(targets[i, k], logits[i, k])
            slopes[i, k] -= targets[i, k]
