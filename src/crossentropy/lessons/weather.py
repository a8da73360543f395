"""Cross-entropy = entropy + divergence, from two forecasts of sunshine."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy

import crossentropy as ce
from crossentropy.lessons.parts import Amounts, Part, values
from crossentropy.reports.document import Formula, Heading, Lines, Picture, Table


def lesson(forecasts: Sequence[float] = (0.8, 0.5), truth: float = 0.65) -> Iterator[Part]:
    if len(forecasts) != 2 or not all(0 <= p <= 1 for p in (*forecasts, truth)):
        raise ce.InputError("The lesson takes two forecasts and a truth, each from 0 to 1, such as 0.8.")
    people = dict(zip(("the first", "the second"), forecasts, strict=True))
    yield (
        f"Two people forecast tomorrow's weather. The first gives sunshine {100 * forecasts[0]:g}%, and the "
        f"second {100 * forecasts[1]:g}%. Who is closer? Charge each for their surprise at what happens: "
        "-log of the probability that they gave it. The average charge, when p is the truth and q the guess, "
        "is the cross-entropy."
    )
    yield Formula(r"H(p, q) = -p\, \log q - (1 - p)\, \log (1 - q)")
    for p, situation in {truth: f"a true chance of {100 * truth:g}%", 1.0: "certain sunshine"}.items():
        losses = {name: ce.binary_cross_entropy(p, q) for name, q in people.items()}
        winner = "neither" if np.isclose(*losses.values()) else min(losses, key=losses.__getitem__)
        yield f"Against {situation}, {winner} is closer."
        yield Amounts(f"cross-entropy against {100 * p:g}%", losses, digits=10)
    yield from _tipping_point(people)
    yield from _split(people, truth)
    yield from _gradient()


def _tipping_point(people: dict[str, float]) -> Iterator[Part]:
    first, second = people.values()
    if first == second or {first, second} & {0, 1}:
        return
    on_rain, on_sun = ce.binary_cross_entropy([0, 1], first) - ce.binary_cross_entropy([0, 1], second)
    flip, p = on_rain / (on_rain - on_sun), np.linspace(0, 1, 101)
    yield "Each person's loss is a straight line in the true chance, so the winner changes at just one point."
    yield values("where the lines cross", {"true chance of sunshine": flip}, digits=10)
    curves = {name: ce.binary_cross_entropy(p, q) for name, q in people.items()}
    tie = {"a tie": (flip, ce.binary_cross_entropy(flip, first))}
    panel = Lines("Who is closer?", "true chance of sunshine", "cross-entropy (nats)", p, curves, tie)
    yield Picture(
        "The lower line wins. A bold forecast pays only when the truth is far enough on its side.", [panel]
    )


def _split(people: dict[str, float], truth: float) -> Iterator[Part]:
    yield Heading("Cross-entropy = entropy + divergence")
    yield (
        "Part of the charge is nobody's fault: even someone who knows the true chance is surprised by the "
        "weather. That part is the entropy. The rest, the divergence, is the price of guessing wrong. It is "
        "0 only when the guess equals the truth, so honesty is the best policy."
    )
    yield Formula(r"H(p, q) = H(p) + D(p \,\Vert\, q)")
    entropy = ce.binary_entropy(truth)
    prices = {
        f"divergence of {name}": ce.kl_divergence([truth, 1 - truth], [q, 1 - q])
        for name, q in people.items()
    }
    yield Amounts(f"against {100 * truth:g}%", {"entropy of the weather": entropy, **prices}, digits=10)
    q, guesses = np.linspace(0.02, 0.98, 193), list(people.values())
    curves = {
        "cross-entropy": ce.binary_cross_entropy(truth, q),
        "divergence": ce.kl_divergence([truth, 1 - truth], np.column_stack([q, 1 - q])),
    }
    points = {
        "the two guesses": (guesses, ce.binary_cross_entropy(truth, guesses)),
        "the truth": (truth, entropy),
    }
    panel = Lines("Every possible guess", "guessed chance of sunshine", "loss (nats)", q, curves, points)
    yield Picture("The curves differ only by the entropy, and both are least at the truth.", [panel])


def _gradient() -> Iterator[Part]:
    yield (
        "The entropy does not depend on the guess, so cross-entropy and divergence have the same gradient. A "
        "learner that lowers one lowers the other. SymPy agrees."
    )
    p, q = sympy.symbols("p q", positive=True)
    losses = {
        "cross-entropy": -p * sympy.log(q) - (1 - p) * sympy.log(1 - q),
        "divergence": p * sympy.log(p / q) + (1 - p) * sympy.log((1 - p) / (1 - q)),
    }
    slopes = {name: sympy.factor(sympy.diff(loss, q)) for name, loss in losses.items()}
    rows = [(name, str(slope), f"q = {sympy.solve(slope, q)[0]}") for name, slope in slopes.items()]
    yield Table(["by SymPy", "slope along q", "which is 0 at"], rows)
