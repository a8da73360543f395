"""Estimates against known truths, and how often the tests reject a true null."""

import numpy as np
from scipy import stats
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import crossentropy as ce
from benchmarks.known_truth import TASKS, confounded, pair, zeros_apart

PEERS = {"regression": mutual_info_regression, "classif": mutual_info_classif}


def rms(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def samples(draw, rows, repeats):
    """Seeded samples, from a different stream for each size."""
    return (draw(np.random.default_rng([rows, seed]), rows) for seed in range(repeats))


def known_truths(rows=2000, repeats=30):
    print(f"\n| {rows:,} rows | Truth | Bias | RMS error | scikit-learn's |\n|---|---|---|---|---|")
    ours, theirs = [], []
    for task in TASKS:
        drawn = list(samples(task.draw, rows, repeats))
        errors = [ce.estimate.mutual_information(*each) - task.truth for each in drawn]
        peer = "cannot run"
        if task.peer:
            found = [PEERS[task.peer](x[:, None], y, random_state=0)[0] - task.truth for x, y in drawn]
            ours, theirs, peer = ours + errors, theirs + found, f"{rms(found):.3f}"
        print(f"| {task.name} | {task.truth:.3f} | {np.mean(errors):+.3f} | {rms(errors):.3f} | {peer} |")
    print(f"| All that both can run | | | {rms(ours):.4f} | {rms(theirs):.4f} |")
    print(f"\nRatio: {rms(ours) / rms(theirs):.2f}")


def noisy_copy(levels, kept):
    """y is x in a share `kept` of the rows and random in the others; both have unordered levels."""

    def draw(rng, rows):
        x, other = rng.integers(levels, size=(2, rows))
        return x, rng.permutation(levels)[np.where(rng.random(rows) < kept, x, other)]

    return draw, np.log(levels) - stats.entropy((1 - kept) / levels + kept * (np.arange(levels) == 0))


def discrete(rows=2000, repeats=30):
    methods = ("auto", "plugin", "miller-madow", "chao-wang-jost")
    print(f"\n| Levels, {rows:,} rows | Copied | Truth | {' | '.join(methods)} |\n{'|---' * 7}|")
    for levels in (4, 100, 500):
        for kept in (0.0, 0.1, 0.5, 1.0):
            draw, truth = noisy_copy(levels, kept)
            drawn = [(x.astype(str), y.astype(str)) for x, y in samples(draw, rows, repeats)]
            means = [np.mean([ce.estimate.mutual_information(*s, method=m) for s in drawn]) for m in methods]
            print(f"| {levels} | {kept:.0%} | {truth:.3f} | {' | '.join(f'{mean:.3f}' for mean in means)} |")


def labels(*levels):
    return lambda rng, rows: tuple(rng.integers(size, size=rows) for size in levels)


def shared_label(rng, rows):
    z = rng.integers(10, size=rows)
    return (z + rng.integers(3, size=rows)) % 5, (z + rng.integers(3, size=rows)) % 5, z


def two_conditions(rng, rows):
    z = rng.normal(size=(rows, 2))
    return z.sum(axis=1) + rng.normal(size=rows), z.sum(axis=1) + rng.normal(size=rows), z


NULLS = {
    "3 x 4 table": (labels(3, 4), 300),
    "30 x 30 table, sparse": (labels(30, 30), 300),
    "300 x 300 table, sparse": (labels(300, 300), 30_000),
    "Labels, given a label": (shared_label, 300),
    "Gaussian": (pair(0.0), 300),
    "Rounded to 0.1": (pair(0.0, *[lambda values: values.round(1)] * 2), 300),
    "Zero-inflated": (zeros_apart, 300),
    "Number against a label": (lambda rng, rows: (rng.normal(size=rows), rng.integers(3, size=rows)), 300),
    "Numbers, given a label": (confounded(0.0, labels=True), 200),
    "Numbers, given a number": (confounded(0.0), 200),
    "Numbers, given two numbers": (two_conditions, 200),
}


def null_rejections(repeats=400):
    """A permutation test gets 19 shuffles, the fewest that can reject at 5%."""
    print(f"\n| True null, {repeats} samples | Rows | Test | Rejected at 5% |\n|---|---|---|---|")
    for name, (draw, rows) in NULLS.items():
        first = ce.estimate.independence_test(*next(samples(draw, rows, 1)))
        shuffles = 19 if first.permutations else None
        tests = [
            ce.estimate.independence_test(*each, permutations=shuffles)
            for each in samples(draw, rows, repeats)
        ]
        print(f"| {name} | {rows:,} | {tests[0].test} | {np.mean([t.p_value <= 0.05 for t in tests]):.1%} |")


def false_findings(rows=1000, repeats=400):
    """The share of tables of pure noise in which the ranking finds anything."""
    print(f"\n| Target of 20 unrelated columns, {repeats} samples | Any p-value under 5% |\n|---|---|")
    targets = {
        "Two even classes": lambda rng: rng.integers(2, size=rows),
        "A 2% event": lambda rng: rng.random(rows) < 0.02,
        "A quantity": lambda rng: rng.exponential(size=rows),
    }
    for name, target in targets.items():
        found = [
            ce.rank_features(X, target(rng))["p_value"].min() for X, rng in samples(noise, rows, repeats)
        ]
        print(f"| {name} | {np.mean(np.less(found, 0.05)):.1%} |")


def noise(rng, rows):
    columns = [
        *rng.normal(size=(8, rows)),
        *rng.poisson(1.0, (4, rows)),
        *np.where(rng.random((4, rows)) < 0.5, np.nan, rng.random((4, rows))),
        *(rng.integers(levels, size=rows).astype(str) for levels in (2, 5, 40, 300)),
    ]
    return {f"c{place}": column for place, column in enumerate(columns)}, rng


def main():
    for rows in (500, 2000, 10_000):
        known_truths(rows)
    discrete()
    null_rejections()
    false_findings()
