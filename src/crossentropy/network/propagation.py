"""Backpropagation for one batch: signals forward, the loss at the output, sensitivities back.

    sum(l + 1) = activation(l) W(l) + b(l)          activation(l) = f(sum(l))
    sensitivity(l) = sensitivity(l + 1) W(l)' * f'(sum(l))
    dW(l) = activation(l)' sensitivity(l + 1)       db(l) = the column sums of sensitivity(l + 1)

Each f' is written in terms of the activation, so the hidden layers' sums need not be kept.
"""

import numpy as np

from crossentropy.core.blas import product
from crossentropy.core.jit import Array, kernel
from crossentropy.core.losses import loss_slope, sigmoid
from crossentropy.network.affine import affine
from crossentropy.network.layers import IDENTITY, RELU, SIGMOID, SOFTMAX, Layers, Workspace
from crossentropy.network.views import matrix, readonly_matrix, vector

MASK_STARTS = 4096


@kernel(inner=True)
def forward(
    layers: Layers, parameters: Array, signals: Array, rows: int, primed: bool, masks: Array, seed: int
) -> None:
    """Carry the inputs, which are layer 0 of `signals`, to the output layer's sums.

    If `primed`, layer 1 and the output layer already hold part of their sums. For dropout, which needs ReLU,
    `masks` holds MASK_STARTS + units random factors, and each row is multiplied by a stretch of them.
    """
    sizes, last = layers.sizes, len(layers.sizes) - 2
    for layer in range(last + 1):
        inputs, units = sizes[layer], sizes[layer + 1]
        below = matrix(signals, rows * layers.before[layer], rows, inputs)
        sums = matrix(signals, rows * layers.before[layer + 1], rows, units)
        weights = matrix(parameters, layers.starts[layer], inputs, units)
        biases = vector(parameters, layers.starts[layer] + inputs * units, units)
        floor = 0.0 if (layer < last) & (layers.activation == RELU) else -np.inf
        affine(below, weights, biases, sums, primed & ((layer == 0) | (layer == last)), floor)
        if (layer < last) & (layers.activation != RELU):
            flat, gain = vector(sums, 0, rows * units), 1.0 if layers.activation == SIGMOID else 2.0
            for j in range(rows * units):
                flat[j] = gain * sigmoid(gain * flat[j]) - (gain - 1.0)  # tanh z = 2 sigmoid(2z) - 1
        elif (layer < last) & (len(masks) > 0):
            for i in range(rows):
                seed = seed * 6364136223846793005 + 1442695040888963407  # Knuth's congruential generator
                mask = vector(masks, (seed >> 40) & (MASK_STARTS - 1), units)
                for j in range(units):
                    sums[i, j] *= mask[j]


@kernel(inner=True)
def compare(
    layers: Layers, work: Workspace, rows: int, given: int, squared: bool, share: float
) -> tuple[float, float]:
    """Compare the outputs with `work.targets`, which has `given` columns. Returns two sums over the rows.

    They are the loss (half the squared error if `squared`, else the cross-entropy) and the squared error. The
    output layer's sensitivity to `share` times that loss is left for `backward`.
    """
    outputs = layers.sizes[len(layers.sizes) - 1]
    cells, start = rows * outputs, rows * layers.before[len(layers.sizes) - 1]
    sums, sensitivity = vector(work.signals, start, cells), vector(work.sensitivities, start, cells)
    logits, targets, errors = work.logits, work.targets, work.slopes
    classes = outputs if layers.output == SOFTMAX else 1  # Each sigmoid output is a forecast of its own.
    forecasts, loss, square = cells // classes, 0.0, 0.0
    for j in range(cells):
        logits[j] = sums[j]
    if layers.output == IDENTITY:
        for j in range(cells):
            errors[j] = logits[j] - targets[j]
    else:
        losses = vector(work.losses, 0, forecasts)
        truth = readonly_matrix(targets, 0, forecasts, min(given, classes))
        loss_slope(
            matrix(logits, 0, forecasts, classes), truth, losses, matrix(errors, 0, forecasts, classes)
        )
        for i in range(forecasts):
            loss += losses[i]
    for j in range(cells):
        square += errors[j] * errors[j]
    if squared & (layers.output != IDENTITY):
        _through_output(matrix(errors, 0, forecasts, classes), matrix(targets, 0, forecasts, classes))
    for j in range(cells):
        sensitivity[j] = 0.0 if abs(errors[j]) < _negligible(sensitivity) else share * errors[j]
    return square / 2 if squared else loss, square


@kernel(inline=True, inner=True)
def _negligible(buffer: Array) -> float:
    """The size below which an error's square could be subnormal, which is slow on many processors."""
    return 1e-15 if buffer.itemsize == 4 else 1e-150


@kernel(inner=True)
def _through_output(errors: Array, targets: Array) -> None:
    """Multiply the errors e = p - y by the derivative of p: p (e - p.e), or for a sigmoid p (1 - p) e."""
    for i in range(len(errors)):
        mean = 0.0
        for k in range(errors.shape[1]):
            mean += (errors[i, k] + targets[i, k]) * errors[i, k]
        for k in range(errors.shape[1]):
            errors[i, k] = (errors[i, k] + targets[i, k]) * (errors[i, k] - mean)


@kernel(inner=True)
def backward(
    layers: Layers, parameters: Array, work: Workspace, rows: int, kept: float, gradient: Array, add: bool
) -> None:
    """Carry the output layer's sensitivity back, writing each layer's derivatives to `gradient` (or adding).

    `kept` is the factor by which dropout multiplied the units that it kept.
    """
    sizes, number = layers.sizes, gradient.dtype.type
    zero, one, slope = number(0.0), number(1.0), number(kept)
    for layer in range(len(sizes) - 2, -1, -1):
        inputs, units = sizes[layer], sizes[layer + 1]
        activation = matrix(work.signals, rows * layers.before[layer], rows, inputs)
        above = matrix(work.sensitivities, rows * layers.before[layer + 1], rows, units)
        product(activation.T, above, matrix(gradient, layers.starts[layer], inputs, units), 1.0 * add)
        if layers.bias:
            biases = vector(gradient, layers.starts[layer] + inputs * units, units)
            for j in range(0 if add else units):
                biases[j] = zero
            for i in range(rows):
                for j in range(units):
                    biases[j] += above[i, j]
        if layer == 0:
            break
        below = matrix(work.sensitivities, rows * layers.before[layer], rows, inputs)
        product(above, matrix(parameters, layers.starts[layer], inputs, units).T, below, 0.0)
        a, sensitivity = vector(activation, 0, rows * inputs), vector(below, 0, rows * inputs)
        if layers.activation == RELU:
            for j in range(len(a)):
                sensitivity[j] *= slope if a[j] > zero else zero
        else:
            least = zero if layers.activation == SIGMOID else -one  # f' is a (1 - a) or (a + 1) (1 - a).
            for j in range(len(a)):
                sensitivity[j] *= (a[j] - least) * (one - a[j])
