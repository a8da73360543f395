"""One row through the network of the xor lesson and back, checked against finite differences."""

from collections.abc import Iterator, Sequence

import numpy as np

import crossentropy as ce
from crossentropy.core.jit import Array
from crossentropy.lessons.parts import Part, checked_labels, values
from crossentropy.lessons.saturation import LOSSES
from crossentropy.lessons.xor import INPUTS, starting_network
from crossentropy.network import Network
from crossentropy.reports.document import Formula, Heading, Picture, Plot, Table

ROW = 1
UNITS = [*(f"hidden {unit}" for unit in range(1, 5)), "output"]


def lesson(labels: Sequence[float] = (0, 1, 1, 0), rate: float = 0.9, seed: int = 0) -> Iterator[Part]:
    x, y = INPUTS[[ROW]], checked_labels(labels, len(INPUTS))[[ROW]]
    net = starting_network(seed)
    yield (
        "This network has three inputs, four hidden units and one output. Going forward, each unit takes a "
        "weighted sum z of the layer before, and passes it through the sigmoid to get its activation a. We "
        f"follow one row, the inputs 0, 1, 1, whose label is {y[0]}."
    )
    yield Formula(r"z_l = W_l\, a_{l-1} \quad a_l = \sigma(z_l)")
    trace = net.trace(x, y)
    incoming = [", ".join(f"{weight:.4f}" for weight in row) for layer in net.weights for row in layer]
    yield Table(
        ["unit", "weights in", "activation"],
        list(zip(UNITS, incoming, np.hstack(trace.activations[1:])[0], strict=True)),
        6,
    )
    yield from _backward(net, x, y)
    yield from _updates(net, x, y, rate)
    yield from _check(net, x, y)


def _backward(net: Network, x: Array, y: Array) -> Iterator[Part]:
    yield Heading("The error comes back")
    yield (
        "A unit's sensitivity is the slope of the loss along its sum z: its share of the blame. At the "
        "output, whose label is y, it is a - y under cross-entropy, and (a - y) a (1 - a) under half the "
        "squared error. A hidden unit's is the next layer's, carried back through the weights, times its own "
        "activation's derivative, a (1 - a)."
    )
    yield Formula(r"\delta_l = (W_{l+1}^{\mathsf{T}}\, \delta_{l+1}) \odot a_l \odot (1 - a_l)")
    for name, loss in LOSSES.items():
        trace = net.trace(x, y, loss)
        hidden, (own, output) = trace.activations[1][0], (each[0] for each in trace.sensitivities)
        rows = zip(UNITS, net.weights[1].T @ output, hidden * (1 - hidden), own, strict=False)
        yield Table(
            [name, "carried back", "derivative", "sensitivity"], [*rows, ("output", "", "", *output)], 6
        )
    trace = net.trace(x, y)
    forward, backward = trace.activations, [None, *trace.sensitivities]
    yield Picture(
        "Activations flow to the right, and sensitivities, here under cross-entropy, flow back through the "
        "same weights. A solid line is a positive weight and a dashed one negative; a thicker one is larger.",
        [
            Plot("Forward: activations", lambda ax: ce.plot.network(net, forward, ax=ax), 290),
            Plot("Backward: sensitivities", lambda ax: ce.plot.network(net, backward, ax=ax), 290),
        ],
    )


def _updates(net: Network, x: Array, y: Array, rate: float) -> Iterator[Part]:
    yield Heading("Every weight takes a step")
    yield (
        "A weight's gradient is the sensitivity of the unit that it feeds, times the activation that it "
        f"carries. It moves against that gradient, at a rate of {rate:g}. The first input is 0, so its "
        "weights stay."
    )
    yield Formula(r"\Delta W_l = -\eta\; \delta_l\, a_{l-1}^{\mathsf{T}}")
    for name, loss in LOSSES.items():
        into, out = (-ce.SGD(rate).rate * layer for layer in net.gradient(x, y, loss).weights)
        headers = [f"update, {name}", "from input 1", "from input 2", "from input 3", "to the output"]
        yield Table(headers, list(zip(UNITS, *into.T, out[0], strict=False)))


def _check(net: Network, x: Array, y: Array) -> Iterator[Part]:
    yield Heading("Is it right?")
    yield (
        "There is a slow way to find a gradient: nudge one weight up and down, and watch the loss. These "
        "finite differences take two passes for every weight, where backpropagation takes two for all. They "
        "agree."
    )
    yield Formula(
        r"\dfrac{\partial L}{\partial w} \approx \dfrac{L(w + \epsilon) - L(w - \epsilon)}{2 \epsilon}"
    )
    gaps = {
        name: max(
            abs(slopes[place] - _nudged(net, weights, place, x, y, loss))
            for weights, slopes in zip(net.weights, net.gradient(x, y, loss).weights, strict=True)
            for place in np.ndindex(weights.shape)
        )
        for name, loss in LOSSES.items()
    }
    yield values("largest gap among the 16 weights", gaps)


def _nudged(net: Network, weights: Array, place: tuple[int, ...], x: Array, y: Array, loss: str) -> float:
    start, nudge = weights[place], 1e-5
    weights[place] = start + nudge
    above = net.loss(x, y, loss)
    weights[place] = start - nudge
    below = net.loss(x, y, loss)
    weights[place] = start
    return (above - below) / (2 * nudge)
