"""What held-out rows decide: when a member stops, and how far the ensemble's logits are to be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array, readonly
from crossentropy.core.losses import loss_slope

_LEAST_GAIN = 1e-4  # Progress is a fall in the held-out loss by this share of the base rate's.
_MOST_SHARPNESS = 1.125
_AVERAGING = 1.08  # The mean of several members is less noisy than each, and bears sharper logits.
# Held-out rows of pure noise seldom gain more nats than this. The more inputs there are to a row, the
# likelier it is that one of them fits every fold by chance.
_GAIN_BY_CHANCE, _GAIN_BY_WIDTH = 3.0, 2.0
_PRIOR_NATS = 0.2


@dataclass(frozen=True)
class Curve:
    """One member's training, one entry a check, from epoch 0, where it gives the base rate.

    Losses are mean cross-entropies in nats. `training` is that of the batches since the last check, with
    dropout and with rare classes drawn more often; `held_out` is that of the member's own fold. The member
    keeps its weights from entry `best`.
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


class BaseRate(NamedTuple):
    """The logits of the base rate, and the probabilities (as a row of targets) and entropy that they give."""

    logits: Array
    chances: Array
    entropy: float

    @classmethod
    def of(cls, logits: Array) -> "BaseRate":
        row = logits[None].astype(np.float64)
        chances = losses_slopes(row, np.zeros_like(row))[1]
        return cls(row, chances, float(losses_slopes(row, chances)[0][0]))

    def divergences(self, logits: Array) -> Array:
        """How far each row's forecast is from the base rate."""
        return losses_slopes(logits, np.broadcast_to(self.chances, logits.shape))[0] - self.entropy


class Judge:
    """Follows a member's loss on its held-out rows, from the base rate's on, and picks its best check.

    A few rows that happen to be right would reward any confidence, so a check is also charged for its
    divergence from the base rate, as if a row or so of the fold had that for its label. `idle` counts the
    checks since the last progress.

    The loss at the best check flatters the member, since those rows chose it. So `fair` keeps each row's
    logits from the check that the other rows would have chosen.
    """

    def __init__(self, base: BaseRate, targets: Array, weights: Array) -> None:
        self.fair = Forecasts(base.logits.repeat(len(targets), axis=0), targets, weights)
        self._base, self._shares = base, weights / weights.sum()
        self._price = _PRIOR_NATS / max(weights.sum() * base.entropy, _PRIOR_NATS)
        parts = self._shares * losses_slopes(self.fair.logits, targets)[0]
        self.losses, self.best, self.idle = [float(parts.sum())], 0, 0
        self._mark = self._least = self.losses[0]
        self._least_of_others = self._least - parts

    def check(self, logits: Array) -> bool:
        """Take the logits of another check, and say whether they are the best so far."""
        parts = self._shares * losses_slopes(logits, self.fair.targets)[0]
        self.losses.append(float(parts.sum()))
        parts += self._price * self._shares * self._base.divergences(logits)
        score = float(parts.sum())
        better = score - parts < self._least_of_others
        self.fair.logits[better], self._least_of_others[better] = logits[better], score - parts[better]
        self.idle += 1
        if score < self._mark - _LEAST_GAIN * self.losses[0]:
            self._mark, self.idle = score, 0
        if best := score < self._least:
            self._least, self.best = score, len(self.losses) - 1
        return best


def fit_sharpness(base: Array, forecasts: Sequence[Forecasts], inputs_a_row: float) -> float:
    """The factor on logits - base, an inverse temperature, that the members' held-out rows ask for.

    Their loss is convex in it, so it is found by bisection on the slope. It is then shrunk by as much as its
    gain could be chance. Rows that show no skill give 0, and the ensemble then predicts the base rate.
    """
    logits, targets, weights = (np.concatenate(arrays) for arrays in zip(*forecasts, strict=True))
    leads, low, high = logits - base, 0.0, _MOST_SHARPNESS
    for _ in range(8):
        middle = (low + high) / 2
        slope = np.einsum("i,ik,ik->", weights, losses_slopes(base + middle * leads, targets)[1], leads)
        low, high = (middle, high) if slope < 0 else (low, middle)
    before, after = (losses_slopes(base + factor * leads, targets)[0] for factor in (0.0, low))
    gain = float((weights * (before - after)).sum().clip(0, 1e100))
    chance = _GAIN_BY_CHANCE + _GAIN_BY_WIDTH * math.log1p(inputs_a_row)
    return _AVERAGING * low * gain**2 / (gain**2 + chance**2)
