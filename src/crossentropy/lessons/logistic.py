"""Logistic regression on six separable points, by AdaGrad with a bold driver."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

import crossentropy as ce
from crossentropy.core.errors import counted
from crossentropy.core.jit import Array
from crossentropy.lessons.parts import Part, checked_labels
from crossentropy.network import History, Network
from crossentropy.reports.document import Formula, Heading, Lines, Picture, Table

X = np.array([5, 15, 25, 35, 45, 55])
CAP = 10


def lesson(
    labels: Sequence[float] = (0, 0, 1, 1, 1, 1), rate: float = 1e-4, epochs: int = 10_000
) -> Iterator[Part]:
    y = checked_labels(labels, len(X))
    if len(set(y)) < 2 or rate > CAP:
        raise ce.InputError(f"The labels must include a 0 and a 1, and the rate is at most {CAP}, its cap.")
    yield (
        f"Six points, x = {', '.join(map(str, X))}, have the labels {', '.join(map(str, y))}. Logistic "
        "regression draws an S-shaped curve through them, with a slope m and a bias b. Both start at 1, and "
        f"take {counted(epochs, 'step')} down the cross-entropy of all six."
    )
    yield Formula(r"p(x) = \dfrac{1}{1 + e^{-(m x + b)}}")
    yield (
        "The steps are AdaGrad's: each gradient g is divided by the root of the sum of its squares so far. "
        f"The rate starts at {rate:g}, and a bold driver steers it: halved if the summed squared error rose, "
        f"and multiplied by 1.1 if it fell. On a tie it is left alone, and it is capped at {CAP}. Otherwise "
        "an error that has stopped changing would raise the rate until the numbers overflow."
    )
    yield Formula(r"w_{t+1} = w_t - \eta_t\, \dfrac{g_t}{\sqrt{g_1^2 + \cdots + g_t^2}}")
    net, history = fit(X, y, rate, epochs)
    yield from _progress(history)
    yield from _curve(net, y)
    yield from _no_optimum(y, rate, epochs)


def fit(x: Array, y: Array, rate: float, epochs: int, cap: float = CAP) -> tuple[Network, History]:
    """The unit after its full-batch steps, and their history."""
    net = ce.Network([1, 1], output="sigmoid", weights=[[[1.0]]], biases=[[1.0]])
    driver = ce.BoldDriver(ce.AdaGrad(rate), watch="squared_error", max_rate=cap)
    return net, net.train(x[:, None], y, "cross_entropy", driver, epochs, batch_size=None, keep_weights=True)


def _parameters(history: History) -> tuple[Array, Array]:
    """The slope and the bias after each step."""
    assert history.weights is not None
    assert history.biases is not None
    return history.weights[0].ravel(), history.biases[0].ravel()


def _progress(history: History) -> Iterator[Part]:
    (slope, bias), error = _parameters(history), history.mean_squared_error * len(X)
    steps = np.arange(1, len(error) + 1)
    rows = [
        (n, slope[n - 1], bias[n - 1], error[n - 1]) for n in sorted({1, 100, steps[-1]}) if n <= steps[-1]
    ]
    yield Table(["after step", "slope", "bias", "squared error"], rows, digits=10)
    yield Picture(
        "From a small rate, little happens until the driver has raised it enough.",
        [
            Lines("Slope", "step", "m", steps, {"": slope}, log="x"),
            Lines("Bias", "step", "b", steps, {"": bias}, log="x"),
            Lines("Error", "step", "summed squared error", steps, {"": error}, log="x"),
            Lines("Rate", "step", "learning rate", steps, {"": history.rate}, log="xy"),
        ],
    )


def _curve(net: Network, y: Array) -> Iterator[Part]:
    yield Heading("The fitted curve")
    p, grid, new = net.predict(X[:, None]).ravel(), np.linspace(0, 60, 601), net.predict([[10]]).item()
    yield f"It gets {np.sum((p > 0.5) == y)} of the 6 points right. It can also answer for a new one, x = 10."
    yield Table(["x", "label", "probability of 1"], [*zip(X, y, p, strict=True), (10, "", new)], digits=6)
    points = {"the six points": (X, y), "x = 10": (10, new)}
    panel = Lines("", "x", "probability of 1", grid, {"fitted": net.predict(grid[:, None]).ravel()}, points)
    yield Picture(
        "The curve after the last step. The larger the slope, the more it looks like a step.", [panel]
    )


def _no_optimum(y: Array, rate: float, epochs: int) -> Iterator[Part]:
    yield Heading("Do not trust the final weights")
    if np.count_nonzero(np.diff(y)) > 1:
        yield (
            "No single cut separates these labels, so a best curve exists. When one cut does, as with 0, 0, "
            "1, 1, 1, 1, a steeper curve always fits better, and the weights never settle."
        )
    else:
        yield (
            "One cut separates the 0s from the 1s, so a steeper curve always fits a little better, and no "
            "finite weights are best. Where the run ends depends on when it stops, and on the cap."
        )
    yield (
        "At the usual settings, a loose cap also makes the run chaotic. The order of the rows changes only "
        "the rounding of a sum, but after a few hundred steps that can change the whole path. So check your "
        "own code against step 100, never the final weights. The boundary, where the probability is one "
        "half, is much steadier."
    )
    rows = []
    for cap, (order, step) in product((CAP, 1000), {"in order": 1, "reversed": -1}.items()):
        _, history = fit(X[::step], y[::step], rate, epochs, cap)
        slope, bias = (each[-1] for each in _parameters(history))
        rows.append((f"rows {order}", cap, slope, -bias / slope if slope else None))
    yield Table(["run", "cap", "final slope", "boundary"], rows)
