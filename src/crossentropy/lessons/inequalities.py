"""From convexity, through Jensen's, the log-sum and Gibbs' inequalities, to what divergence is and is not."""

from collections.abc import Iterator

import numpy as np
import sympy

import crossentropy as ce
from crossentropy.lessons.parts import Amounts, Part, values
from crossentropy.reports.document import Formula, Heading, Lines, Picture, Table


def lesson(seed: int = 0) -> Iterator[Part]:
    yield from _convexity()
    yield from _jensen()
    yield from _log_sum()
    yield from _logarithm()
    yield from _gibbs(np.random.default_rng(seed))
    yield from _no_distance()


def _convexity() -> Iterator[Part]:
    yield (
        "A function is convex if it curves like a bowl: the chord between any two of its points lies on or "
        "above it. For a smooth function, that is the same as a second derivative that is never negative. "
        "The two that matter here are x log x and -log x, for x above 0."
    )
    yield Formula(r"f(\lambda a + (1 - \lambda) b) \\ \leq \lambda f(a) + (1 - \lambda) f(b)")
    x, ends, grid = sympy.Symbol("x", positive=True), np.array([0.2, 2.0]), np.linspace(0.2, 2.0, 200)
    rows, panels = [], []
    for name, formula in {"x log x": x * sympy.log(x), "-log x": -sympy.log(x)}.items():
        f = sympy.lambdify(x, formula, "numpy")
        rows.append((name, str(sympy.diff(formula, x, 2)), f(ends.mean()), f(ends).mean()))
        curves = {name: f(grid), "a chord": np.interp(grid, ends, f(ends))}
        panels.append(Lines("", "x", "f(x)", grid, curves, {"": (ends, f(ends))}))
    yield Table(["function", "second derivative", "curve at 1.1", "chord from 0.2 to 2, at 1.1"], rows)
    yield Picture("Both curves stay below their chords.", panels)


def _jensen() -> Iterator[Part]:
    yield Heading("Jensen's inequality")
    yield (
        "A chord averages two points. The same holds for any weighted average of any number of them: a "
        "convex function of the mean is at most the mean of the function."
    )
    yield Formula(r"f(\mathrm{E}[X]) \leq \mathrm{E}[f(X)]")
    p = np.arange(1, 7) / 6
    sides = {"-log of the mean": ce.self_information(p.mean()), "mean of -log": ce.self_information(p).mean()}
    yield Amounts("for 1/6, 2/6, ..., 6/6", sides)


def _log_sum() -> Iterator[Part]:
    yield Heading("The log-sum inequality")
    yield (
        "Apply Jensen's inequality to x log x, and you get a rule for any two lists of positive numbers: "
        "lumping their terms together can only hide how they differ."
    )
    yield Formula(
        r"\sum_i\, a_i\, \log \dfrac{a_i}{b_i} \\ "
        r"\ \geq \left( \sum_i\, a_i \right)\, \log \dfrac{\sum_i\, a_i}{\sum_i\, b_i}"
    )
    a, b = np.array([1, 2, 5]), np.array([3, 1, 2])
    lumped = a.sum() * np.log(a.sum() / b.sum())
    gap = a.sum() * ce.kl_divergence(ce.normalize(a), ce.normalize(b))
    sides = {"term by term": a @ np.log(a / b), "lumped": lumped, "the gap: 8 times a divergence": gap}
    yield values("a = 1, 2, 5 and b = 3, 1, 2", sides)


def _logarithm() -> Iterator[Part]:
    yield Heading("Two bounds on the logarithm")
    yield "For x above 0, ln x lies between 1 - 1/x and x - 1. All three meet at x = 1, and nowhere else."
    yield Formula(r"1 - \dfrac{1}{x} \leq\, \ln x \leq x - 1")
    yield Table(
        ["x", "1 - 1/x", "ln x", "x - 1"], [(f"{x:g}", 1 - 1 / x, np.log(x), x - 1) for x in (0.5, 1.0, 2.0)]
    )
    x = np.linspace(0.3, 3, 200)
    curves = {"ln x": np.log(x), "x - 1": x - 1, "1 - 1/x": 1 - 1 / x}
    yield Picture(
        "The line x - 1 is the tangent at 1, and the logarithm curves away below it. Put 1/x for x to get "
        "the other bound.",
        [Lines("", "x", "value", x, curves, {"": (1, 0)})],
    )


def _gibbs(random: np.random.Generator) -> Iterator[Part]:
    yield Heading("Gibbs' inequality")
    yield (
        "Put x = p/q into ln x ≥ 1 - 1/x, weigh by p and add up. The left side becomes the divergence, and "
        "the right side the sum of p - q, which is 1 - 1. So a divergence is never negative, and a "
        "cross-entropy is never below the entropy. By the log-sum inequality, divergence is also jointly "
        "convex: mixing two pairs of distributions never raises it above its average."
    )
    yield Formula(r"D(p \,\Vert\, q) = \sum_i\, p_i\, \ln \dfrac{p_i}{q_i} \\ \geq \sum_i\, (p_i - q_i) = 0")
    p, q, r, s = random.dirichlet(np.ones(4), (4, 10_000))
    average = (ce.kl_divergence(p, q) + ce.kl_divergence(r, s)) / 2
    mixed = ce.kl_divergence((p + r) / 2, (q + s) / 2)
    margins = {
        "divergence": ce.kl_divergence(p, q),
        "cross-entropy - entropy": ce.cross_entropy(p, q) - ce.entropy(p),
        "average divergence - divergence of the mixtures": average - mixed,
    }
    yield Amounts("least in 10,000 random trials", {name: each.min() for name, each in margins.items()})


def _no_distance() -> Iterator[Part]:
    yield Heading("Divergence is not a distance")
    yield (
        "A distance is the same both ways, and no detour can shorten it. Divergence fails both tests. Take "
        "three coins that show heads with probability 0.1, 0.5 and 0.9: going by way of the fair one halves "
        "the trip."
    )

    def divergence(p: float, q: float) -> float:
        return ce.kl_divergence([p, 1 - p], [q, 1 - q])

    yield Amounts(
        "divergence",
        {
            "0.1 to 0.5": divergence(0.1, 0.5),
            "0.5 to 0.1": divergence(0.5, 0.1),
            "0.1 to 0.9, direct": divergence(0.1, 0.9),
            "0.1 to 0.9, by way of 0.5": divergence(0.1, 0.5) + divergence(0.5, 0.9),
        },
    )
