"""The default logistic fit of real tables beside LogisticRegressionCV: held-out loss, and time."""

import time
import warnings

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from skrub import TableVectorizer, tabular_pipeline

import crossentropy as ce
from benchmarks.harness import duration
from benchmarks.real_tables import TEN, load


def peer():
    return LogisticRegressionCV(scoring="neg_log_loss")


CONTENDERS = {
    "ours": ce.LogisticRegression,
    "standardised": lambda: make_pipeline(
        TableVectorizer(), SimpleImputer(strategy="median", add_indicator=True), StandardScaler(), peer()
    ),
    # This pipeline also squashes each column's tails, so its model is not linear in the columns.
    "skrub": lambda: tabular_pipeline(peer()),
}


def fitted(make, split):
    """The held-out loss, with everyone's probabilities kept above 0 as ours are, and the time of the fit."""
    start = time.perf_counter()
    model = make().fit(split.X, split.y)
    seconds = time.perf_counter() - start
    chances = model.predict_proba(split.held_X)[split.held_y[:, None] == model.classes_]
    return -np.log(np.maximum(chances, np.finfo(float).tiny)).mean(), seconds


def main():
    warnings.simplefilter("ignore")
    splits, results = [load(table) for table in TEN], []
    for make in CONTENDERS.values():
        fitted(make, splits[0])
    print("| Table |", " | ".join(CONTENDERS), "|")
    for table, split in zip(TEN, splits, strict=True):
        results.append([fitted(make, split) for make in CONTENDERS.values()])
        cells = (f"{loss:.4f} in {duration(seconds)}" for loss, seconds in results[-1])
        print(f"| {table.name} |", " | ".join(cells), "|", flush=True)
    ours, *others = np.exp(np.log(results).mean(axis=0))
    for name, (loss, seconds) in zip([*CONTENDERS][1:], ours / others, strict=True):
        print(f"Against {name}: {loss:.4f} of its loss (target 1), {1 / seconds:.0f}x its speed (target 10x)")
