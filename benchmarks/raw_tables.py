"""The default logistic fit of real tables, beside skrub's pipeline with LogisticRegressionCV: loss and time."""

import time
import warnings

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from skrub import tabular_pipeline

import crossentropy as ce
from benchmarks.harness import duration
from benchmarks.real_tables import TEN, load


def fitted(make, split):
    """The held-out loss, and the time of the second of two fits."""
    for _ in range(2):
        start = time.perf_counter()
        model = make().fit(split.X, split.y)
        seconds = time.perf_counter() - start
    return split.loss(model), seconds


def main(tables=TEN):
    warnings.simplefilter("ignore")
    ratios = []
    print("| Table | Our loss | Peer's loss | Our time | Peer's time |")
    for table in tables:
        split = load(table)
        ours = fitted(ce.LogisticRegression, split)
        theirs = fitted(lambda: tabular_pipeline(LogisticRegressionCV(scoring="neg_log_loss")), split)
        ratios.append(np.divide(ours, theirs))
        print(
            f"| {table.name} | {ours[0]:.4f} | {theirs[0]:.4f} | {duration(ours[1])} | {duration(theirs[1])} |"
        )
    loss, seconds = np.exp(np.log(ratios).mean(axis=0))
    print(
        f"Geometric means: {loss:.4f} of the peer's loss (target 1), {1 / seconds:.0f}x its speed (target 10x)"
    )
