"""The gradient of linear and of logistic regression: by SymPy, in matrix form, and by backpropagation."""

from collections.abc import Iterator

import numpy as np
import sympy

import crossentropy as ce
from crossentropy.lessons.parts import Part
from crossentropy.reports.document import Formula, Heading, Lines, Picture, Table


def lesson(seed: int = 0) -> Iterator[Part]:
    yield from _derivation()
    yield from _matrix_form(np.random.default_rng(seed))


def _derivation() -> Iterator[Part]:
    yield (
        "Linear regression guesses m x + b, and is charged half its squared error. Logistic regression "
        "passes m x + b through the sigmoid, and is charged cross-entropy. The two look nothing alike. Yet "
        "when SymPy differentiates each loss, by the bias b and by the slope m, the same two answers come "
        "out."
    )
    x, m, b, z, guess, actual = sympy.symbols("x m b z guess actual", real=True)
    models = {
        "linear": (z, (guess - actual) ** 2 / 2),
        "logistic": (
            1 / (1 + sympy.exp(-z)),
            -actual * sympy.log(guess) - (1 - actual) * sympy.log(1 - guess),
        ),
    }
    rows = []
    for name, (f, loss) in models.items():
        (inverse,) = sympy.solve(f - guess, z)
        slopes = (sympy.diff(loss.subs(guess, f).subs(z, m * x + b), by) for by in (b, m))
        in_terms_of_guess = (
            sympy.simplify(each.subs(b, inverse - m * x)).expand().collect(x) for each in slopes
        )
        rows.append((name, *(sympy.sstr(each, order="rev-lex") for each in in_terms_of_guess)))
    yield Table(["by SymPy", "d/db", "d/dm"], rows)
    yield Formula(
        r"\dfrac{\partial L}{\partial b} = \mathrm{guess} - \mathrm{actual} \quad "
        r"\dfrac{\partial L}{\partial m} = x\, (\mathrm{guess} - \mathrm{actual})"
    )


def _matrix_form(random: np.random.Generator) -> Iterator[Part]:
    yield Heading("All rows at once")
    yield (
        "Stack the rows into a matrix X, with a column of 1s for the bias, and the weights into w. The "
        "gradient of the summed loss is then X'(f(Xw) - y), where f is the identity or the sigmoid. Below, "
        "it is checked on 20 random rows against backpropagation through a network with no hidden layer."
    )
    yield Formula(
        r"\nabla L = X^{\mathsf{T}} (f(Xw) - y) \quad "
        r"f(z) = z \ \ \mathrm{or}\ \ f(z) = \dfrac{1}{1 + e^{-z}}"
    )
    X = np.column_stack([np.ones(20), random.normal(size=20)])
    y, w = random.integers(0, 2, 20), random.normal(size=2)
    models = {
        "linear": (lambda z: z, "identity", "squared_error"),
        "logistic": (lambda z: 1 / (1 + np.exp(-z)), "sigmoid", "cross_entropy"),
    }
    rows: list[tuple[str, float, float]] = []
    panels, z = [], np.linspace(-3, 4, 141)
    for name, (f, output, loss) in models.items():
        net = ce.Network([2, 1], output=output, bias=False, weights=[[w]])
        summed = len(X) * net.gradient(X, y, loss).weights[0][0]
        rows += zip((f"{name}, bias", f"{name}, slope"), X.T @ (f(X @ w) - y), summed, strict=True)
        unit = ce.Network([1, 1], output=output, bias=False, weights=[[[1]]])
        curves = {"loss": [unit.loss([[each]], [1], loss) for each in z], "guess - actual": f(z) - 1}
        panels.append(Lines(f"{name.capitalize()} regression", "m x + b", "value", z, curves))
    yield Table(["gradient", "X'(f(Xw) - y)", "Network.gradient"], rows, digits=8)
    yield Picture(
        "One row whose actual value is 1. In both, guess - actual is the slope of the loss.", panels
    )
