"""Self-information, entropy, and the four properties that make entropy a measure of uncertainty."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy

import crossentropy as ce
from crossentropy.core.jit import Array
from crossentropy.lessons.parts import Amounts, Part, values
from crossentropy.reports.document import Formula, Heading, Lines, Picture


def lesson(counts: Sequence[float] = (4, 2, 1, 1)) -> Iterator[Part]:
    p = ce.normalize(np.array(counts, float))
    yield from _surprise()
    yield Heading("Entropy is the average surprise")
    yield (
        "Weigh the surprise of each outcome by how often it comes, and add up. The result is the entropy H: "
        "how uncertain you are before you look. Counts will do as well as probabilities, once they are "
        "divided by their total."
    )
    yield Formula(r"H(p) = -\sum_i\, p_i\, \log p_i \quad p_i = \dfrac{n_i}{n_1 + \cdots + n_k}")
    yield Amounts(
        "entropy of",
        {
            "probabilities 1/2, 1/4, 1/8, 1/8": ce.entropy([1 / 2, 1 / 4, 1 / 8, 1 / 8]),
            f"counts {', '.join(f'{count:g}' for count in counts)}": ce.entropy(p),
            "a fair coin": ce.binary_entropy(0.5),
            "a coin that shows heads 9 times in 10": ce.binary_entropy(0.9),
        },
    )
    yield from _at_zero()
    yield from _properties(p)
    yield from _greatest(p)


def _surprise() -> Iterator[Part]:
    yield (
        "A certain event is no surprise, and a rare one is a great surprise. Two independent events should "
        "surprise as much as both added up. Only a logarithm does all that: the surprise, or "
        "self-information, of an event of probability p is -log p. The natural logarithm measures it in "
        "nats, and base 2 in bits. One bit is the surprise of a fair coin's toss."
    )
    yield Formula(r"i(x) = -\log p(x)")
    events = {"a certainty": 1, "heads": 1 / 2, "heads three times": 1 / 8, "one in a million": 1e-6}
    yield Amounts("surprise of", ce.self_information(events))


def _at_zero() -> Iterator[Part]:
    yield (
        "An impossible outcome would be infinitely surprising, but it never comes. Which wins? SymPy takes "
        "the limit, and finds that such an outcome adds nothing. So 0 log 0 counts as 0."
    )
    x = sympy.Symbol("x", positive=True)
    yield values("by SymPy", {"limit of x log x as x falls to 0": str(sympy.limit(x * sympy.log(x), x, 0))})
    p = np.linspace(0.0002, 0.9998, 600)
    surprise, coin = ce.self_information(p), ce.binary_entropy(p)
    shares = {"heads, -p log p": p * surprise, "tails": (1 - p) * ce.self_information(1 - p)}
    panels = [
        Lines("One outcome", "probability p", "surprise (nats)", p, {"-log p": surprise}),
        Lines("A coin", "probability p of heads", "entropy (nats)", p, {"binary entropy": coin, **shares}),
    ]
    yield Picture(
        "Surprise grows without bound as heads get rarer, yet their share of the entropy falls to 0. The two "
        "shares add up to the binary entropy, which is greatest for a fair coin.",
        panels,
    )


def _properties(p: Array) -> Iterator[Part]:
    yield Heading("How entropy behaves")
    yield (
        "It is never negative, because no surprise is. It is symmetric: the order of the outcomes does not "
        "matter. And it is concave: a mixture of two distributions is at least as uncertain as they are on "
        "average. Here p comes from the counts, and q is p reversed."
    )
    yield Formula(
        r"H(p) \geq 0 \quad H(\lambda p + (1 - \lambda) q) \\ \geq \lambda H(p) + (1 - \lambda) H(q)"
    )
    q = p[::-1]
    entropies = {"a certainty": [1, 0], "p": p, "q": q, "their even mixture": (p + q) / 2}
    yield Amounts("entropy of", {name: ce.entropy(each) for name, each in entropies.items()})


def _greatest(p: Array) -> Iterator[Part]:
    yield Heading("Equal chances are the most uncertain")
    yield (
        "Among k outcomes, entropy is greatest for the uniform distribution u, where it is log k. One proof "
        "uses Gibbs' inequality, from the lesson on inequalities: what H(p) lacks of log k is the divergence "
        "of p from u, a measure of how they differ that is never negative."
    )
    yield Formula(r"\log k - H(p) \\ = \sum_i\, p_i\, \log \dfrac{p_i}{1/k} \\ = D(p \,\Vert\, u) \geq 0")
    uniform = ce.normalize(np.ones(len(p)))
    gibbs = {"H(u) = log k": ce.entropy(uniform), "H(u) - H(p)": ce.entropy(uniform) - ce.entropy(p)}
    yield Amounts(f"with k = {len(p)}", gibbs | {"divergence of p from u": ce.kl_divergence(p, uniform)})
    yield (
        "Another uses a Lagrange multiplier m to hold the sum at 1. Entropy is concave, so its top is where "
        "the slope along every probability is 0. That gives the same p for each outcome, so each is 1/k."
    )
    yield Formula(
        r"\dfrac{\partial}{\partial p_i} \left[ H(p) + m \left( \sum_j\, p_j - 1 \right) \right] = 0"
    )
    share, m = sympy.Symbol("p", positive=True), sympy.Symbol("m", real=True)
    slope = sympy.diff(-share * sympy.log(share) + m * share, share)
    (top,) = sympy.solve(slope, share)
    (multiplier,) = sympy.solve(len(p) * top - 1, m)
    steps = {
        "slope along p": slope,
        "which is 0 at p": top,
        "and with a sum of 1, p": top.subs(m, multiplier),
    }
    yield values("by SymPy", {name: str(sympy.simplify(step)) for name, step in steps.items()})
