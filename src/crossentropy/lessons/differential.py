"""Differential entropy: where it comes from, why it can be negative, and what stays the same."""

import math
from collections.abc import Iterator

import numpy as np

import crossentropy as ce
from crossentropy.core.jit import Array
from crossentropy.lessons.parts import Amounts, Part, values
from crossentropy.reports.document import Formula, Heading, Lines, Picture

NORMAL = math.log(2 * math.pi * math.e) / 2  # The differential entropy of a standard normal.
ROWS = 5000


def lesson(width: float = 0.5, correlation: float = 0.75, seed: int = 0) -> Iterator[Part]:
    if not (1e-6 <= width <= 1e6 and -1 < correlation < 1):
        raise ce.InputError("The width must be from 1e-6 to 1e6, and the correlation between -1 and 1.")
    random = np.random.default_rng(seed)
    yield from _quantising(random.standard_normal(100_000))
    yield from _uniform(width, random.uniform(0, width, 100_000))
    yield from _pair(correlation, *random.standard_normal((2, ROWS)))


def _quantising(x: Array) -> Iterator[Part]:
    yield (
        "A real number has endless digits, so its entropy is infinite. Round it to steps of width d, and the "
        "entropy is finite: about h - log d. Each halving of a small step adds one bit. The part that does "
        "not depend on the step, h, is the differential entropy. Here x follows the standard bell curve."
    )
    yield Formula(r"h(X) = -\int\; f(x)\, \log\, f(x)\, dx \quad H(X_d) \approx h(X) - \log d")

    def rounded(step: float) -> float:
        return ce.estimate.entropy(np.round(x / step).astype(int))

    yield Amounts(
        "bell curve",
        {
            "h, exact": NORMAL,
            "h, from 100,000 draws": ce.estimate.differential_entropy(x),
            "entropy when rounded to 0.1": rounded(0.1),
            "h - log 0.1": NORMAL - math.log(0.1),
        },
    )
    steps = np.geomspace(0.01, 10, 25)
    curves = {"rounded draws": [rounded(step) for step in steps], "h - log d": NORMAL - np.log(steps)}
    panel = Lines("Rounding a bell curve", "step d", "entropy (nats)", steps, curves, log="x")
    yield Picture("The rule holds until the steps are wider than the bell.", [panel])


def _uniform(width: float, x: Array) -> Iterator[Part]:
    yield Heading("It can be negative")
    yield (
        "A number that is uniform over a width a has h = log a, which is negative when a is below 1. So h is "
        "no amount of uncertainty on its own: it changes with the unit of measurement."
    )
    h = math.log(width)
    yield Amounts(
        f"uniform, a = {width:g}", {"h = log a": h, "h from draws": ce.estimate.differential_entropy(x)}
    )
    yield (
        "Two positive quantities are made from h in nats, and they are different things. The support volume, "
        "exp(h), is the width of a uniform with the same entropy. The entropy power, exp(2h)/(2πe), is the "
        "variance of a bell curve with the same entropy, and is never above the true variance."
    )
    yield Formula(r"\mathrm{volume} = e^{h} \quad \mathrm{power} = \dfrac{e^{2h}}{2 \pi e}")
    sizes = {
        "support volume": math.exp(h),
        "entropy power": math.exp(2 * h) / (2 * math.pi * math.e),
        "entropy power from draws": ce.estimate.entropy_power(x),
        "variance": width**2 / 12,
    }
    yield values(f"uniform, a = {width:g}", sizes)


def _pair(correlation: float, x: Array, noise: Array) -> Iterator[Part]:
    def partner(r: float) -> Array:
        return r * x + math.sqrt(1 - r**2) * noise

    yield Heading("Two measurements")
    yield (
        "Joint and conditional differential entropy obey the same chain rule as before. Mutual information "
        "is a difference of two entropies, in which the unit cancels, so stretching either variable leaves "
        "it alone. And it is still a divergence, so it is never negative. For two bell curves with "
        f"correlation r it is -log(1 - r²)/2. Here r = {correlation:g}, and the estimates come from {ROWS:,} "
        "draws."
    )
    yield Formula(r"h(X, Y) = h(X) + h(Y \,|\, X)")
    yield Formula(r"I(X; Y) = h(Y) - h(Y \,|\, X) \\ = -\dfrac{1}{2} \log (1 - r^2)")
    y, shared = partner(correlation), math.log(1 / (1 - correlation**2)) / 2
    yield Amounts(
        "a correlated pair",
        {
            "h(X, Y), exact": 2 * NORMAL - shared,
            "h(X, Y), from draws": ce.estimate.differential_entropy(np.column_stack([x, y])),
            "h(Y | X), exact": NORMAL - shared,
            "h(Y | X), from draws": ce.estimate.differential_entropy(y, given=x),
            "I(X; Y), exact": shared,
            "I(X; Y), from draws": ce.estimate.mutual_information(x, y),
            "I(X; exp Y), from draws": ce.estimate.mutual_information(x, np.exp(y)),
        },
    )
    r, tried = np.linspace(-0.97, 0.97, 195), np.linspace(-0.95, 0.95, 11)
    estimates = {"from draws": (tried, [ce.estimate.mutual_information(x, partner(each)) for each in tried])}
    exact = {"closed form": -np.log(1 - r**2) / 2}
    panel = Lines("Two bell curves", "correlation r", "mutual information (nats)", r, exact, estimates)
    yield Picture("The estimator sees only the draws, and is not told their correlation.", [panel])
