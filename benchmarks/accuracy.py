"""Held-out loss and fitting time of the default `MLPClassifier`, beside CatBoost with its defaults."""

import time
import warnings
from statistics import geometric_mean

import pandas as pd

import crossentropy as ce
from benchmarks.harness import duration
from benchmarks.real_tables import DOZEN, TEN, load


def timed(model, split):
    """The held-out loss, and the seconds that the fit took."""
    start = time.perf_counter()
    model.fit(split.X, split.y)
    seconds = time.perf_counter() - start
    return split.loss(model), seconds


def ours(split):
    return timed(ce.MLPClassifier(), split)


def catboost(split):
    from catboost import CatBoostClassifier

    text = [name for name, column in split.X.items() if not pd.api.types.is_numeric_dtype(column)]
    X, held_X = (each.fillna(dict.fromkeys(text, "missing")) for each in (split.X, split.held_X))
    model = CatBoostClassifier(cat_features=text, verbose=0, allow_writing_files=False)
    return timed(model, split._replace(X=X, held_X=held_X))


def study(tables, target):
    """Print a row for each table, then the geometric means of the ratios."""
    print("\n| Table | Rows | Loss | CatBoost's | Ratio | Time | CatBoost's |\n|" + "---|" * 7)
    ratios, speedups = [], []
    for table in tables:
        split = load(table)
        (loss, seconds), (their_loss, their_seconds) = ours(split), catboost(split)
        ratios.append(loss / their_loss)
        speedups.append(their_seconds / seconds)
        losses = f"{loss:.4f} | {their_loss:.4f} | {ratios[-1]:.3f}"
        times = f"{duration(seconds)} | {duration(their_seconds)}"
        print(f"| {table.name} | {len(split.y):,} | {losses} | {times} |", flush=True)
    print(f"\nLoss over CatBoost's: {geometric_mean(ratios):.3f} (target: at most {target:.2f}).")
    print(f"Speed over CatBoost's: {geometric_mean(speedups):.1f}x (target: 5x).")


def main():
    warnings.simplefilter("ignore", ce.Remark)
    ours(load(TEN[0]))  # Compiles, or loads the compiled code.
    study(TEN, 1.0)
    study(DOZEN, 0.97)
