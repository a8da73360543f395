"""Samples whose mutual information is known, in closed form or by quadrature."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import integrate, stats


class Task(NamedTuple):
    """draw(generator, rows) gives x, y and perhaps what is given. `peer` is how scikit-learn can run it."""

    name: str
    truth: float
    draw: Callable
    peer: str | None = "regression"


def gaussian(correlation):
    return -0.5 * math.log(1 - correlation**2)


def pair(correlation, left=lambda x: x, right=lambda y: y):
    def draw(rng, rows):
        x, noise = rng.normal(size=(2, rows))
        return left(x), right(correlation * x + math.sqrt(1 - correlation**2) * noise)

    return draw


def rounded(name, correlation, step):
    """A Gaussian pair rounded to a step. The truth is that of the exact table of rounded values."""
    edges = (np.arange(-round(7 / step), round(7 / step)) + 0.5) * step
    x = (edges[:-1, None] + step * (np.arange(50) + 0.5) / 50).ravel()
    given = np.diff(stats.norm.cdf(edges, correlation * x[:, None], math.sqrt(1 - correlation**2)))
    table = (stats.norm.pdf(x)[:, None] * given).reshape(len(edges) - 1, 50, -1).sum(axis=1)
    truth = stats.entropy(table.sum(0)) + stats.entropy(table.sum(1)) - stats.entropy(table.ravel())
    return Task(name, truth, pair(correlation, *[lambda values: np.round(values / step) * step] * 2))


def student(rng, rows):
    return tuple(rng.normal(size=(2, rows)) / np.abs(rng.normal(size=rows)))


def band(rng, rows):
    x = rng.random(rows)
    return x, x + rng.uniform(-0.1, 0.1, rows)


def zero_inflated(rng, rows):
    """Both are 0 in the same 40% of rows, and a log-normal pair in the others."""
    return tuple(pair(0.6, np.exp, np.exp)(rng, rows) * (rng.random(rows) >= 0.4))


def zeros_apart(rng, rows):
    """Each is 0 in half of the rows, independently, and the two are unrelated."""
    return tuple(rng.exponential(size=(2, rows)) * (rng.random((2, rows)) < 0.5))


def steps(rng, rows):
    x = rng.integers(5, size=rows)
    return x + rng.uniform(0, 2, rows), x


def two_classes(step=None):
    def draw(rng, rows):
        label = rng.integers(2, size=rows)
        x = rng.normal(size=rows) + 1.5 * label
        return x if step is None else np.round(x / step) * step, label

    return draw


def _two_class_truth():
    def density(x):
        return (stats.norm.pdf(x) + stats.norm.pdf(x - 1.5)) / 2

    return integrate.quad(lambda x: -density(x) * math.log(density(x)), -10, 12)[0] - stats.norm.entropy()


def with_gaps(rng, rows):
    x, y = pair(0.75)(rng, rows)
    return np.where(rng.random(rows) < 0.3, np.nan, x), y


def vectors(rng, rows):
    values = rng.normal(size=(rows, 6)) + rng.normal(size=(rows, 1))
    return values[:, :3], values[:, 3:]


def confounded(correlation, labels=False):
    def draw(rng, rows):
        z = rng.integers(4, size=rows) if labels else rng.normal(size=rows)
        x, y = pair(correlation)(rng, rows)
        return x + z, y + z, z

    return draw


TASKS = [
    Task("Gaussian, independent", 0.0, pair(0.0)),
    Task("Gaussian 0.3", gaussian(0.3), pair(0.3)),
    Task("Gaussian 0.75", gaussian(0.75), pair(0.75)),
    Task("Gaussian 0.99", gaussian(0.99), pair(0.99)),
    Task("Warped: exp(2x), y cubed", gaussian(0.75), pair(0.75, lambda x: np.exp(2 * x), lambda y: y**3)),
    Task(
        "Warped: Cauchy margins",
        gaussian(0.75),
        pair(0.75, *[lambda x: stats.cauchy.ppf(stats.norm.cdf(x))] * 2),
    ),
    Task("Student t, 1 degree of freedom", 0.224171, student),
    Task("Uniform band", 1.7094379124, band),
    rounded("Independent, rounded to 0.1", 0.0, 0.1),
    rounded("Gaussian 0.6, rounded to 0.1", 0.6, 0.1),
    rounded("Gaussian 0.6, rounded to 0.5", 0.6, 0.5),
    Task("Zero-inflated together", stats.entropy([0.4, 0.6]) + 0.6 * gaussian(0.6), zero_inflated),
    Task("Zero-inflated, independent", 0.0, zeros_apart),
    Task("Five labels, uniform steps", 1.0549201680, steps, "classif"),
    Task("Two labels, Gaussian", _two_class_truth(), two_classes(), "classif"),
    Task("30% missing", 0.7 * gaussian(0.75), with_gaps, None),
    Task("Gaussian, 3 + 3 columns", 0.413339, vectors, None),
    Task("Conditional, independent", 0.0, confounded(0.0), None),
    Task("Conditional, Gaussian 0.6", gaussian(0.6), confounded(0.6), None),
    Task("Conditional on a label", gaussian(0.6), confounded(0.6, labels=True), None),
]
