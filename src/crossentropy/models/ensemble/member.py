"""Training one member, until the cross-entropy of its held-out fold stops falling.

The constants were tuned on real tables; docs/networks.md has the method.
"""

from dataclasses import dataclass

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.core.threads import checkpoint
from crossentropy.models.ensemble.design import END, GATES, WIDE, Design, as_logits
from crossentropy.models.ensemble.folds import Fold, split, stream
from crossentropy.models.ensemble.predictor import add_logits
from crossentropy.models.ensemble.rows import Source
from crossentropy.models.ensemble.screening import first_gates
from crossentropy.models.ensemble.steps import Learning, run_batches
from crossentropy.models.ensemble.stopping import BaseRate, Curve, Forecasts, Judge
from crossentropy.network.layers import Workspace, aligned
from crossentropy.network.optimizers import AdaGrad, AdamW
from crossentropy.network.propagation import MASK_STARTS

_RULES = (
    AdamW(0.008, beta2=0.95, weight_decay=0.2).rule(),  # the layers
    AdamW(0.02, beta2=0.95, weight_decay=0.3).rule(),  # the direct path
    AdamW(0.12, beta2=0.95, weight_decay=0.0).rule(),  # the log gates
    AdaGrad(0.2, epsilon=1.5).rule(),  # the wide table: the large epsilon slows a rare input
)
_STEPS_AN_EPOCH, _BATCHES, _STEPS_A_CHECK = 24, (32, 256), (8, 128)
_PATIENCE, _MOST_CHECKS = 6, 200
# Labels that hold fewer nats in all are overfitted in a few steps, and get lower rates and a softer start.
_AMPLE_NATS, _PACE_POWER, _LEAST_PACE = 1000, 0.75, 0.06
_COOLING = 0.75  # The factor on the rates after a check without progress.
_MEMORY = 0.7  # What is judged and kept is a running mean of the parameters at the checks.
_DROPOUT_BY_ROWS = (5_000, 30_000), (0.25, 0.1)
_LEAST_SHARE, _MOST_BOOST = 0.2, 4.0  # A rare class is drawn more often: up to a fifth of an even share.
_SCREENED_ROWS = 4096
_LOG_GATES = (-12.0, 6.0)


@dataclass(frozen=True)
class Job:
    """What all members share. With `copies`, a weighted row may be split between training and stopping."""

    design: Design
    members: int
    seed: int
    soft: bool
    copies: bool


@dataclass(frozen=True)
class Member:
    """A trained member, the number of rows that it had, and its fair forecasts of those that it held out."""

    parameters: Array
    curve: Curve
    rows: int
    fair: Forecasts


def train_member(job: Job, rows: Source, weights: Array, number: int) -> Member:
    """Member `number` of the ensemble, from rows of positive weight."""
    design, base = job.design, BaseRate.of(job.design.base)
    fold = split(rows.targets, weights, len(design.base), job.copies, job.seed, number)
    judge = Judge(base, rows.targets[fold.held], fold.held_weights)
    best, epochs, training = np.zeros(design.parameters, np.float32), [0.0], judge.losses[:1]
    if len(fold.held) and fold.weights.any():
        learner = _Learner(job, rows, fold, base.entropy, np.random.default_rng([job.seed, number, 2]))
        while judge.idle < _PATIENCE and len(epochs) <= _MOST_CHECKS:
            training.append(learner.learn())
            epochs.append(learner.epochs)
            if judge.check(learner.logits(fold.held)):
                best[:] = learner.average
            if judge.idle:
                learner.slow(_COOLING, parts=END)
    curve = Curve(np.array(epochs), np.array(training), np.array(judge.losses), judge.best)
    return Member(best, curve, len(weights), judge.fair)


class _Learner:
    """A member in training: its parameters, their running mean, and the rows that come next."""

    def __init__(
        self, job: Job, rows: Source, fold: Fold, entropy: float, random: np.random.Generator
    ) -> None:
        design, weights = job.design, fold.weights
        self.design, self.rows, self.total = design, rows, float(weights.sum(dtype=np.float64))
        pace = float(np.clip((self.total * entropy / _AMPLE_NATS) ** _PACE_POWER, _LEAST_PACE, 1))
        self.boosted, boosted_weights = (design, weights) if job.soft else _boosted(design, fold)
        self.batch = int(np.clip(self.total / _STEPS_AN_EPOCH, *_BATCHES)) // 16 * 16
        steps = round(np.clip(self.total / self.batch, *_STEPS_A_CHECK))
        self.orders = stream(boosted_weights, steps * self.batch, random)
        screened = next(stream(weights, int(np.clip(self.total, 1, _SCREENED_ROWS)), random))
        self.parameters, self.average = (aligned(design.parameters, np.float32) for _ in range(2))
        design.layers.draw_weights(self.parameters, random)
        design.layers.weights(self.parameters)[-1] *= pace
        design.part(self.parameters, GATES)[:] = first_gates(design, rows, screened)
        self.learning = _new_learning(design, float(np.interp(self.total, *_DROPOUT_BY_ROWS)), random)
        self.work = Workspace.of(design.layers, self.batch, np.float32)
        self.steps, self.mass = 0, 0.0
        self.slow(pace, parts=WIDE)

    @property
    def epochs(self) -> float:
        return self.steps * self.batch / self.total

    def learn(self) -> float:
        """Train up to the next check, and return the mean loss on the way."""
        order, loss, nothing = next(self.orders), 0.0, np.empty((0, 0))
        for part in self.design.calls(len(order), self.batch):
            checkpoint()
            state = self.boosted, self.parameters, self.work, self.learning
            loss += run_batches(*state, *self.rows.compact(order[part]), self.steps, nothing)
            self.steps += len(order[part]) // self.batch
        gates = self.design.part(self.parameters, GATES)
        gates.clip(*_LOG_GATES, out=gates)
        self.mass = _MEMORY * self.mass + 1
        self.average += (self.parameters - self.average) / self.mass
        return loss / len(order)

    def logits(self, chosen: Array) -> Array:
        logits = np.zeros((len(chosen), len(self.design.base)))
        add_logits(self.design, self.average, self.work, self.rows, chosen, logits)
        return logits

    def slow(self, factor: float, parts: int) -> None:
        """Lower the rates of the first few parts of the parameters."""
        rules = self.learning.rules
        slower = (rule._replace(rate=rule.rate * factor) for rule in rules[:parts])
        self.learning = self.learning._replace(rules=(*slower, *rules[parts:]))


def _boosted(design: Design, fold: Fold) -> tuple[Design, Array]:
    """Weights by which rare classes come up more often, and the design whose base rate expects that.

    Otherwise training would be over before a class of a few rows was learnt. To draw a class b times as often
    adds ln b to its logit, so the same parameters are right for the real classes under the real base rate.
    """
    classes = max(len(design.base), 2)
    totals = np.bincount(fold.classes, fold.weights, classes)
    with np.errstate(divide="ignore"):
        boosts = (_LEAST_SHARE * totals.mean() / totals).clip(1, _MOST_BOOST).astype(np.float32)
    return design._replace(base=design.base + as_logits(boosts)), fold.weights * boosts[fold.classes]


def _new_learning(design: Design, dropout: float, random: np.random.Generator) -> Learning:
    kept, dense = 1 / (1 - dropout), design.starts[WIDE]
    masks = kept * (random.random(MASK_STARTS + design.layers.sizes[1:].max()) >= dropout)
    sizes = dense + design.reach + len(design.base), dense, design.parameters
    gradient, means, squares = (aligned(size, np.float32) for size in sizes)
    return Learning(_RULES, gradient, means, squares, masks.astype(np.float32), kept)
