"""The sigmoid's flat ends, and how cross-entropy cancels them."""

from collections.abc import Iterator

import numpy as np

import crossentropy as ce
from crossentropy.lessons.parts import Part, values
from crossentropy.reports.document import Formula, Heading, Lines, Picture

LOSSES = {"cross-entropy": "cross_entropy", "squared error": "squared_error"}


def lesson(logit: float = 3.0, rate: float = 0.15, epochs: int = 300) -> Iterator[Part]:
    if not abs(logit) <= 30:
        raise ce.InputError(f"The logit must be from -30 to 30, not {logit:g}.")
    yield from _sigmoid()
    yield from _signals(logit)
    yield from _race(logit, rate, epochs)


def _unit(weight: float) -> "ce.Network":
    return ce.Network([1, 1], output="sigmoid", bias=False, weights=[[[weight]]])


def _sigmoid() -> Iterator[Part]:
    yield (
        "A unit adds up its inputs to get a number z, the logit, and the sigmoid squeezes z into a "
        "probability. Far from 0 the curve is almost flat, so a change in z hardly changes the output. The "
        "unit is saturated."
    )
    yield Formula(r"a = \sigma(z) = \dfrac{1}{1 + e^{-z}} \quad \dfrac{da}{dz} = a\,(1 - a)")
    z = np.linspace(-10, 10, 201)
    a = _unit(1.0).predict(z[:, None]).ravel()
    yield Picture(
        "The slope is at most 1/4, and all but vanishes at both ends.",
        [
            Lines("The sigmoid", "logit z", "output", z, {"": a}),
            Lines("Its derivative", "logit z", "slope", z, {"": a * (1 - a)}),
        ],
    )


def _signals(logit: float) -> Iterator[Part]:
    yield Heading("The signal to learn from")
    yield (
        "A unit learns from the slope of its loss along z. Its error is its output a less its label y. Under "
        "half the squared error, the signal is the error times the sigmoid's derivative, so a confidently "
        "wrong unit barely learns. Under cross-entropy the derivative cancels, and the signal is the error "
        "itself."
    )
    yield Formula(r"\dfrac{\partial}{\partial z}\, \dfrac{(a - y)^2}{2} = (a - y)\, a\, (1 - a)")
    yield Formula(
        r"\dfrac{\partial}{\partial z}\, H(y, a) = \dfrac{a - y}{a\,(1 - a)}\, a\,(1 - a) \\ = a - y"
    )
    unit = _unit(logit)
    signal = {name: unit.trace([[1]], [0], loss).sensitivities[-1].item() for name, loss in LOSSES.items()}
    figures = {
        "output": unit.predict([[1]]).item(),
        "signal under squared error": signal["squared error"],
        "signal under cross-entropy": signal["cross-entropy"],
        "times stronger": signal["cross-entropy"] / signal["squared error"],
    }
    yield values(f"logit {logit:g}, label 0", figures, digits=10)


def _race(logit: float, rate: float, epochs: int) -> Iterator[Part]:
    yield f"Now let that unit learn, by gradient descent at a rate of {rate:g}, under each loss in turn."
    z, signals, outputs = np.linspace(-10, 10, 201), {}, {}
    for name, loss in LOSSES.items():
        signals[name] = _unit(1.0).trace(z[:, None], np.zeros_like(z), loss).sensitivities[-1].ravel()
        history = _unit(logit).train([[1]], [0], loss, ce.SGD(rate), epochs, remeasure=True)
        outputs[name] = np.append(_unit(logit).predict([[1]]), np.sqrt(history.mean_squared_error))
    steps = {name: np.argmax(a < 0.5) if a.min() < 0.5 else f"> {epochs:,}" for name, a in outputs.items()}
    yield values("steps until the output is below 0.5", steps)
    yield Picture(
        "With a label of 0, a large logit is badly wrong. That is just where squared error falls silent.",
        [
            Lines("The signal", "logit z", "slope of the loss", z, signals),
            Lines("Learning", "step", "output", np.arange(epochs + 1), outputs),
        ],
    )
