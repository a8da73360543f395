"""Mutual information and ranking, beside scikit-learn and ennemi at their quickest setting (3 neighbours)."""

import time
from functools import partial

import ennemi
import numpy as np
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.metrics import mutual_info_score

import crossentropy as ce
from benchmarks.harness import best_time, race, show
from benchmarks.known_truth import confounded, pair


def near(ours, theirs, tolerance=0.05):
    return abs(ours - float(np.ravel(theirs)[0])) < tolerance


def once(job):
    """The time of one run, for peers that take seconds."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def discrete(rows=10_000_000, levels=10, target=40):
    rng = np.random.default_rng(0)
    x = rng.integers(levels, size=rows)
    y = np.where(rng.random(rows) < 0.5, x, rng.integers(levels, size=rows))
    race(
        f"Discrete mutual information, {rows:,} rows, {levels:,} levels",
        partial(ce.estimate.mutual_information, x, y),
        {"scikit-learn": partial(mutual_info_score, x, y)},
        target,
        near if rows > 100 * levels**2 else lambda ours, theirs: True,  # In a sparse table theirs is biased.
    )


def continuous(rows, target):
    x, y = pair(0.6)(np.random.default_rng(0), rows)
    name, ours = (
        f"Continuous mutual information, {rows:,} rows",
        partial(ce.estimate.mutual_information, x, y),
    )
    peers = {
        "scikit-learn": partial(mutual_info_regression, x[:, None], y),
        "ennemi": partial(ennemi.estimate_mi, y, x),
    }
    if rows < 1_000_000:
        race(name, ours, peers, target, near)
    else:
        show(name, best_time(ours)[0], {peer: once(job) for peer, job in peers.items()}, target)


def against_a_label(rows=100_000):
    rng = np.random.default_rng(0)
    label = rng.integers(3, size=rows)
    x = rng.normal(size=rows) + label
    peers = {"scikit-learn": partial(mutual_info_classif, x[:, None], label)}
    ours = partial(ce.estimate.mutual_information, x, label)
    race(f"A number against a label, {rows:,} rows", ours, peers, agree=near)


def conditional(rows=20_000):
    x, y, z = confounded(0.6)(np.random.default_rng(0), rows)
    peers = {"ennemi": partial(ennemi.estimate_mi, y, x, cond=z)}
    ours = partial(ce.estimate.mutual_information, x, y, z)
    race(f"Conditional mutual information, {rows:,} rows", ours, peers, agree=near)


def ranking(rows=100_000, columns=50, target=30):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X[:, :5].sum(axis=1) + rng.logistic(size=rows) > 0
    peer = min(once(partial(mutual_info_classif, X, y, n_jobs=jobs)) for jobs in (-1, None))
    ours = best_time(partial(ce.rank_features, X, y))[0]
    show(f"Ranking, {rows:,} x {columns:,}", ours, {"scikit-learn": peer}, target)


def main():
    discrete()
    discrete(1_000_000, 10_000, 1)
    discrete(100, 3, 1)
    for rows, target in ((1000, 3), (100_000, 8), (1_000_000, 12)):
        continuous(rows, target)
    against_a_label()
    conditional()
    ranking()
    ranking(200, 5, 1)
    ranking(200, 2000, 1)
