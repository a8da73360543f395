"""Seeded classification problems that several test files use."""

import numpy as np
import polars as pl

# The plain fit of these eight rows has the end probabilities 0.111126 and 0.888874.
EIGHT_X = np.arange(1.0, 9.0)[:, None]
EIGHT_Y = np.array([0, 0, 1, 0, 1, 0, 1, 1])


def numeric(rows, columns, classes=2, seed=0):
    """Correlated, standardised columns, of which the first five matter."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    logits = X[:, :5] @ rng.normal(size=(min(columns, 5), classes))
    return X, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def loans(rows=400, classes=("bad", "good"), seed=0, gaps=True):
    """A raw table of numbers and text, with blanks in both."""
    rng = np.random.default_rng(seed)
    income, age = rng.lognormal(10, 0.5, rows), rng.integers(20, 70, rows)
    home, region = rng.integers(3, size=rows), rng.integers(6, size=rows)
    signal = np.log(income) - 10 + (age - 45) / 20 + (home == 1) - 0.3
    logits = signal[:, None] * np.arange(len(classes)) + rng.gumbel(size=(rows, len(classes)))
    frame = pl.DataFrame(
        {
            "income": income,
            "age": age,
            "home": np.array(["other", "owner", "renter"])[home],
            "region": [f"r{each}" for each in region],
        }
    )
    if gaps:
        blanks = {name: pl.Series(rng.random(rows) < 0.1) for name in ("income", "home")}
        frame = frame.with_columns(pl.when(~blank).then(pl.col(name)) for name, blank in blanks.items())
    return frame, np.array(classes)[logits.argmax(axis=1)]
