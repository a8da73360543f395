"""Whole commands, start-up included, beside a pandas and scikit-learn script that does the same job."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import duration, show

COMMAND = [str(Path(sys.executable).with_name("crossentropy"))]

# Like the command, it scores held-out rows, refits on all rows and saves. Unlike it, it chooses no penalty.
SCRIPT = """
import pickle, sys
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

X = pd.read_csv(sys.argv[1])
y = X.pop("status")
numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
model = make_pipeline(
    make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    ),
    LogisticRegression(),
)
folds = 5 if len(X) < 10_000 else StratifiedShuffleSplit(1, test_size=0.1, random_state=0)
print(cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss").mean())
with open(sys.argv[2], "wb") as file:
    pickle.dump(model.fit(X, y), file)
"""


def loans(rows, seed=0):
    """Fifteen columns of numbers, three of them with blanks, five of text, and a label."""
    rng = np.random.default_rng(seed)
    numbers, codes = (
        rng.normal(size=(15, rows)),
        [rng.integers(size, size=rows) for size in (2, 3, 5, 12, 50)],
    )
    logits = rng.normal(0, 0.3, 15) @ numbers + sum(rng.normal(0, 0.3, 50)[each] for each in codes)
    numbers[:3][rng.random((3, rows)) < 0.05] = np.nan
    columns = {f"number{place}": (each * 100).round(2) for place, each in enumerate(numbers)}
    columns |= {
        f"text{place}": "level " + pl.Series(each).cast(pl.String) for place, each in enumerate(codes)
    }
    status = np.where(logits + rng.logistic(size=rows) > 0, "repaid", "default")
    return pl.DataFrame(columns | {"status": status}, nan_to_null=True)


def run(command, repeats=3, **environment):
    """The shortest time of some runs, and the peak resident bytes, read by a parent of its own."""
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )
    arguments, results = [sys.executable, "-c", watcher, *map(str, command)], []
    for _ in range(repeats):
        results.append(
            [*map(float, subprocess.check_output(arguments, env=os.environ | environment).split())]
        )
    return min(results)


def fits(folder):
    peaks = []
    for rows, target in (1000, 1.5), (1_000_000, 5):
        frame, table = loans(rows), folder / "loans.csv"
        frame.write_csv(table)
        ours, peak = run(
            [*COMMAND, "fit", table, "--target", "status", "--model", "logistic", "-o", folder / "m"]
        )
        theirs, _ = run([sys.executable, "-c", SCRIPT, table, folder / "p"], repeats=2)
        show(f"`fit --model logistic`, {rows:,} rows", ours, {"the script": theirs}, target)
        peaks.append(peak)
    size = frame.estimated_size()
    print(
        f"Its peak memory is {peaks[1] / 1e6:.0f} MB, {peaks[1] / size:.1f} times the table's "
        f"{size / 1e6:.0f} MB (target: under 3); {peaks[0] / 1e6:.0f} MB of that it needs for any table."
    )


def start_up(folder):
    print(f"--help: {duration(run([*COMMAND, '--help'])[0])} (target: 300 ms)")
    first, later = (run([*COMMAND, "demo"], 1, NUMBA_CACHE_DIR=str(folder / "cache"))[0] for _ in range(2))
    print(
        f"demo: {duration(later)}; its first run compiles for {duration(first - later)} more (target: 20 s)"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        fits(Path(folder))
        start_up(Path(folder))
