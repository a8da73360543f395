"""The summed cross-entropy of a linear model and its derivatives, each a sum over blocks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.losses import loss_slope, sigmoid_variance, softmax
from crossentropy.models.encoder import Encoder
from crossentropy.models.examples import Examples
from crossentropy.models.features import Matching, match
from crossentropy.models.logistic.design import NOTHING, Design, Scaling, design_of, level_starts, scaling_of
from crossentropy.models.logistic.grams import finish_gram, gram
from crossentropy.models.logistic.products import backward, forward, loss_gradient
from crossentropy.tables.table import Block

Pairs = Callable[..., Callable[[int, int], Array]]  # From rows and logits to the h of two outputs.

_UNWANTED = np.empty((0, 0))


class Rows(NamedTuple):
    """One block's design, targets and weights (none for ones), and the number of its first row."""

    design: Design
    targets: Array
    weights: Array
    start: int

    def row_weights(self) -> Array:
        return self.weights if len(self.weights) else np.ones(len(self.targets))


class Point(NamedTuple):
    """Parameters, with the loss and its gradient there. Neither includes the penalty."""

    theta: Array
    loss: float
    gradient: Array


@dataclass(frozen=True)
class Objective:
    """The loss as a function of theta, which is terms by free outputs.

    Adding a constant to all of a softmax's logits changes nothing, so its weights are theta @ basis, where
    `basis` spans the directions that a fit may use. `dense` counts the terms that are not sparse, and `cells`
    is the mean number of terms stored a row.
    """

    blocks: Blocks[Rows]
    scaling: Scaling
    basis: Array
    totals: Array
    rows: int
    dense: int
    cells: float

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.scaling.unit), len(self.basis)

    @property
    def size(self) -> int:
        return len(self.scaling.unit) * len(self.basis)

    def weights(self, theta: Array) -> Array:
        """Terms by outputs."""
        return theta if self.basis.size == 1 else theta @ self.basis

    def free(self, by_output: Array) -> Array:
        """A gradient by output as one with respect to theta."""
        return by_output if self.basis.size == 1 else by_output @ self.basis.T

    def origin(self) -> Array:
        """The best theta that has only intercepts."""
        theta, logs = np.zeros(self.shape), np.log(self.totals)
        if len(logs) == 2:
            theta[0] = logs[1] - logs[0]
        else:
            theta[0] = np.linalg.lstsq(np.vstack([self.basis, np.ones(len(logs))]).T, logs)[0][:-1]
        return theta

    def without(self, terms: Array) -> "Objective":
        """The same objective with some terms switched off."""
        return replace(self, scaling=self.scaling.without(terms)) if len(terms) else self

    def at(self, theta: Array) -> Point:
        loss, gradient = self.blocks.sum(_loss_gradient, self.scaling, self.weights(theta))
        return Point(theta, loss, self.free(gradient))

    def hessian(self, theta: Array) -> Array:
        """The second derivatives, as a matrix over the entries of theta."""
        if not np.count_nonzero(theta[1:]):  # Every row then has the same probabilities.
            if self.basis.size == 1:
                return self.gram * sigmoid_variance(theta[0, 0])
            p = probabilities_of(self.weights(theta[:1]))[0]
            return np.kron(self.gram, self.basis @ (np.diag(p) - np.outer(p, p)) @ self.basis.T)
        return self._matrix(self.blocks.sum(_grams, self.scaling, self.weights(theta), _curvatures))

    def with_hessian(self, theta: Array) -> tuple[Point, Array]:
        """`at` and `hessian` in one pass over the data."""
        (loss, gradient), grams = self.blocks.sum(_both, self.scaling, self.weights(theta))
        return Point(theta, loss, self.free(gradient)), self._matrix(grams)

    @cached_property
    def gram(self) -> Array:
        """Z'Z, with the rows' weights."""
        return self._matrix(self.blocks.sum(_gram, self.scaling))

    def score_covariance(self, theta: Array) -> Array:
        """The summed outer products of the rows' gradients: the filling of the sandwich."""
        return self._matrix(self.blocks.sum(_grams, self.scaling, self.weights(theta), _slope_products))

    def _matrix(self, grams: Array) -> Array:
        for each in grams:
            finish_gram(each, self.dense, self.scaling.center, self.scaling.unit)
        if len(grams) == 1:
            return grams[0]
        first, second = np.triu_indices(self.basis.shape[1])
        place = np.empty((self.basis.shape[1],) * 2, np.intp)
        place[first, second] = place[second, first] = np.arange(len(grams))
        mixed = np.tensordot(self.basis, np.tensordot(self.basis, grams[place], 1), (1, 1))
        return mixed.transpose(2, 0, 3, 1).reshape(self.size, self.size)


def objective_of(examples: Examples, encoder: Encoder, basis: Array) -> Objective:
    """The objective of all the examples."""
    table, starts = examples.table, level_starts(encoder)
    blocks = table.blocks.map(
        _rows,
        match(encoder, table),
        np.flatnonzero(encoder.missing),
        starts,
        examples.targets,
        examples.weights,
    )
    dense = 1 if table.sparse else 1 + len(encoder.numeric)
    cells = dense + (blocks.sum(_stored) / table.rows if starts[-1] > dense else 0)
    scaling = scaling_of(encoder)
    if examples.rows < table.rows:  # The encoder has not seen the rows of weight 0, which may have gaps.
        scaling = scaling._replace(plain=False)
    scaling = scaling.without(starts[1:] - 1) if encoder.categories else scaling
    return Objective(blocks, scaling, basis, examples.totals, examples.rows, dense, cells)


def logits_of(design: Design, scaling: Scaling, weights: Array) -> Array:
    """Z weights, for one block."""
    logits = np.empty((design.rows, weights.shape[1]))
    forward(design.unpacked(scaling), weights, logits)
    return logits


def transposed(design: Design, scaling: Scaling, slopes: Array) -> Array:
    """Z' slopes, for one block."""
    gradient = np.zeros((len(scaling.unit), slopes.shape[1]))
    backward(design.unpacked(scaling), np.ascontiguousarray(slopes), gradient)
    return gradient


def probabilities_of(logits: Array) -> Array:
    """The softmax of several columns of logits, which it overwrites."""
    probabilities = np.empty_like(logits)
    softmax(logits, probabilities, np.empty(len(logits)))
    return probabilities


def variances(logits: Array, weights: Array) -> Array:
    """w p (1 - p): the diagonal of each row's second derivative in its logits, which it overwrites."""
    if logits.shape[1] == 1:
        _sigmoid_variances(logits.reshape(-1), weights)
        return logits
    probabilities = probabilities_of(logits)
    return probabilities * (1 - probabilities) * (weights[:, None] if len(weights) else 1.0)


@kernel
def _sigmoid_variances(logits: Array, weights: Array) -> None:
    for i in range(len(logits)):
        logits[i] = sigmoid_variance(logits[i])
    for i in range(len(weights)):
        logits[i] *= weights[i]


def _rows(
    block: Block, matching: Matching, gappy: Array, starts: Array, targets: Array, weights: Array | None
) -> Rows:
    design = design_of(matching(block), gappy, starts)
    return Rows(design, readonly(targets), NOTHING if weights is None else readonly(weights), block.start)


def _stored(rows: Rows) -> int:
    return len(rows.design.indices)


def _loss_gradient(
    rows: Rows, scaling: Scaling, weights: Array, logits: Array = _UNWANTED
) -> tuple[float, Array]:
    gradient = np.zeros(weights.shape)
    block = rows.design.unpacked(scaling)
    return loss_gradient(block, weights, rows.targets, rows.weights, gradient, logits), gradient


def _both(rows: Rows, scaling: Scaling, weights: Array) -> tuple[tuple[float, Array], Array]:
    logits = np.empty((len(rows.targets), weights.shape[1]))
    return _loss_gradient(rows, scaling, weights, logits), _grams_at(rows, scaling, logits, _curvatures)


def _curvatures(rows: Rows, logits: Array) -> Callable[[int, int], Array]:
    if logits.shape[1] == 1:
        return lambda _first, _second: variances(logits, rows.weights)[:, 0]
    p = np.ascontiguousarray(probabilities_of(logits).T)
    weighted = p * rows.row_weights()
    return lambda first, second: weighted[first] * ((first == second) - p[second])


def _slope_products(rows: Rows, logits: Array) -> Callable[[int, int], Array]:
    slopes = np.empty_like(logits)
    loss_slope(logits, rows.targets, np.empty(len(logits)), slopes)
    weighted = slopes.T * rows.row_weights()
    return lambda first, second: weighted[first] * weighted[second]


def _gram(rows: Rows, scaling: Scaling) -> Array:
    out = np.zeros((1, len(scaling.unit), len(scaling.unit)))
    gram(rows.design.unpacked(scaling), np.sqrt(rows.row_weights()), out[0])
    return out


def _grams(rows: Rows, scaling: Scaling, weights: Array, pairs: Pairs) -> Array:
    return _grams_at(rows, scaling, logits_of(rows.design, scaling, weights), pairs)


def _grams_at(rows: Rows, scaling: Scaling, logits: Array, pairs: Pairs) -> Array:
    """Z' diag(h) Z for the h of each pair of outputs."""
    terms, outputs, block = len(scaling.unit), logits.shape[1], rows.design.unpacked(scaling)
    factors = pairs(rows, logits)
    grams = np.zeros((outputs * (outputs + 1) // 2, terms, terms))
    places = ((first, second) for first in range(outputs) for second in range(first, outputs))
    for out, (first, second) in zip(grams, places, strict=True):
        h = factors(first, second)
        if first != second:  # The kernel takes square roots, so each sign has a turn of its own.
            gram(block, np.sqrt(np.maximum(-h, 0.0)), out)
            np.negative(out, out=out)
        if first == second or h.max(initial=0.0) > 0:
            gram(block, np.sqrt(h if first == second else np.maximum(h, 0.0)), out)
    return grams
