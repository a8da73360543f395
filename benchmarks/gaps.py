"""The jobs at which a peer is known to be as fast as we are, or faster."""

import numpy as np
import pandas as pd
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression

import crossentropy as ce
from benchmarks.harness import race
from benchmarks.logistic import problem


def logits(rows, classes):
    import torch

    rng = np.random.default_rng(0)
    z, y = rng.standard_normal((rows, classes), np.float32), rng.integers(classes, size=rows)
    tensors = torch.from_numpy(z), torch.from_numpy(y)
    race(
        f"Log loss from float32 logits, {rows:,} x {classes:,}",
        lambda: ce.log_loss(y, z, logits=True),
        {"PyTorch": lambda: torch.nn.functional.cross_entropy(*tensors).item()},
        agree=np.isclose,
    )


def prediction():
    X, y = problem(3000, 200)
    ours, theirs = ce.LogisticRegression().fit(X, y), LogisticRegression().fit(X, y)
    peers = {"scikit-learn": lambda: theirs.predict_proba(X)}
    race("`predict_proba`, 3,000 x 200", lambda: ours.predict_proba(X), peers)


def full_joint():
    p = np.random.default_rng(0).dirichlet(np.ones(10**6)).reshape(1000, 1000)
    race(
        "Mutual information of a full `Joint`, 1,000 x 1,000",
        lambda: ce.Joint(p).mutual_information("X", "Y"),
        {"SciPy": lambda: entropy(p.sum(axis=0)) + entropy(p.sum(axis=1)) - entropy(p.ravel())},
        agree=np.isclose,
    )


def strings():
    words = pd.Series(np.random.default_rng(0).integers(50, size=10**6)).astype(str)
    peers = {"`value_counts` and SciPy": lambda: entropy(words.value_counts())}
    race("Entropy of 1M pandas strings", lambda: ce.estimate.entropy(words), peers, agree=np.isclose)


def main():
    logits(256, 10)
    logits(256, 1000)
    logits(4000, 1000)
    prediction()
    full_joint()
    strings()
