"""What held-out rows decide: when a member stops, and how far the ensemble's logits are to be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array, readonly
from crossentropy.core.losses import loss_slope

_LEAST_GAIN = 1e-4  # Progress is a fall in the held-out loss by this share of the base rate's.
_MOST_SHARPNESS = 1.25
_AVERAGING = 1.05  # The mean of several members is less noisy than each, and bears sharper logits.
_CAUTION = 1.0


@dataclass(frozen=True)
class Curve:
    """One member's training, one entry a check, from epoch 0, where it gives the base rate.

    Losses are mean cross-entropies in nats. `training` is that of the batches since the last check, with
    dropout; `held_out` is that of the member's own fold. The member keeps its weights from entry `best`.
    """

    epoch: Array
    training: Array
    held_out: Array
    best: int


class Forecasts(NamedTuple):
    """Logits for held-out rows, with the rows' targets and weights."""

    logits: Array
    targets: Array
    weights: Array


def losses_slopes(logits: Array, targets: Array) -> tuple[Array, Array]:
    """Each row's cross-entropy, and its derivatives by the logits."""
    losses, slopes = np.empty(len(logits)), np.empty(logits.shape)
    loss_slope(np.array(logits, np.float64, order="C"), readonly(targets), losses, slopes)
    return losses, slopes


class Judge:
    """Follows a member's loss on its held-out rows, from the base rate's on.

    The loss at the best check flatters the member, since those rows chose it. So `fair` keeps each row's
    logits from the check that the other rows would have chosen. `idle` counts the checks since the last
    progress.
    """

    def __init__(self, base: Array, targets: Array, weights: Array) -> None:
        self.fair = Forecasts(np.tile(base.astype(np.float64), (len(targets), 1)), targets, weights)
        self._shares = weights / weights.sum()
        parts = self._parts(self.fair.logits)
        self.losses, self.best, self.idle = [float(parts.sum())], 0, 0
        self._mark, self._least_of_others = self.losses[0], self.losses[0] - parts

    def check(self, logits: Array) -> bool:
        """Take the logits of another check, and say whether they are the best so far."""
        parts = self._parts(logits)
        self.losses.append(loss := float(parts.sum()))
        better = loss - parts < self._least_of_others
        self.fair.logits[better], self._least_of_others[better] = logits[better], loss - parts[better]
        self.idle += 1
        if loss < self._mark - _LEAST_GAIN * self.losses[0]:
            self._mark, self.idle = loss, 0
        if best := loss < self.losses[self.best]:
            self.best = len(self.losses) - 1
        return best

    def _parts(self, logits: Array) -> Array:
        return self._shares * losses_slopes(logits, self.fair.targets)[0]


def fit_sharpness(base: Array, forecasts: Sequence[Forecasts]) -> float:
    """The factor on logits - base, an inverse temperature, that the members' held-out rows ask for.

    Their loss is convex in it, so it is found by bisection on the slope. Rows that show no skill give 0, and
    the ensemble then predicts the base rate.
    """
    logits, targets, weights = (np.concatenate(arrays) for arrays in zip(*forecasts, strict=True))
    leads, low, high = logits - base, 0.0, _MOST_SHARPNESS
    for _ in range(8):
        middle = (low + high) / 2
        slope = np.einsum("i,ik,ik->", weights, losses_slopes(base + middle * leads, targets)[1], leads)
        low, high = (middle, high) if slope < 0 else (low, middle)
    gain = weights @ (
        losses_slopes(base + 0 * leads, targets)[0] - losses_slopes(base + low * leads, targets)[0]
    )
    return _AVERAGING * low * float(gain / (gain + _CAUTION) if gain > 0 else 0)
