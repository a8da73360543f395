"""A small network as circles and lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from crossentropy.core.errors import InputError
from crossentropy.network import Network
from crossentropy.reports.plot import style
from crossentropy.reports.wording import decimal

_MOST_UNITS = 12


def network(net: Network, values: Sequence[Any] | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a network of up to 12 units a layer. Larger weights are thicker, and negative ones dashed.

    `values` has, for each layer, a number to write into each unit, or None: one row's `trace().activations`,
    say.

    >>> from matplotlib.figure import Figure
    >>> len(network(Network([3, 4, 1]), ax=Figure().subplots()).lines)
    16
    """
    if not isinstance(net, Network) or max(net.sizes) > _MOST_UNITS:
        raise InputError(f"Only a Network of up to {_MOST_UNITS} units a layer can be drawn.")
    layers = [np.ravel([] if each is None else each) for each in values or [None] * len(net.sizes)]
    if len(layers) != len(net.sizes) or any(
        len(v) not in (0, n) for v, n in zip(layers, net.sizes, strict=True)
    ):
        raise InputError(f"values must hold one number for each unit of the layers {list(net.sizes)}.")
    ax = style.axes(ax, 1 + 0.8 * max(net.sizes))
    heights = [(size - 1) / 2 - np.arange(size) for size in net.sizes]
    largest = max(np.abs(weights).max() for weights in net.weights) or 1.0
    for layer, weights in enumerate(net.weights):
        for (after, before), weight in np.ndenumerate(weights):
            ends, look = [heights[layer][before], heights[layer + 1][after]], style.stroke(int(weight < 0))
            ax.plot([layer, layer + 1], ends, linewidth=0.4 + 2 * abs(weight) / largest, **look)
    for layer, (ys, numbers) in enumerate(zip(heights, layers, strict=True)):
        ax.scatter([layer] * len(ys), ys, 48**2, "white", edgecolors=style.INK, linewidths=1, zorder=3)
        for y, number in zip(ys, numbers, strict=False):
            ax.text(layer, y, decimal(number), ha="center", va="center", size="small", zorder=4)
    ax.set_xticks(range(len(heights)), ["inputs", *["hidden"] * (len(heights) - 2), "output"])
    ax.set(
        xlim=(-0.25, len(heights) - 0.75),
        ylim=(-max(net.sizes) / 2, max(net.sizes) / 2),
        yticks=[],
        frame_on=False,
    )
    ax.tick_params(length=0)
    return ax
