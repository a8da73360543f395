"""Sparse, wide and lasso fits beside scikit-learn, glum and skglm, at an equal objective."""

import time
import tracemalloc
import warnings

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import crossentropy as ce
from benchmarks.logistic import problem, race_fits, solvers, standardised


def text(rows, words, length=50, seed=0):
    """Counts of words with frequencies by Zipf's law, scaled to unit variance; 2% of the words matter."""
    rng = np.random.default_rng(seed)
    frequencies = 1 / (np.arange(words) + 20)
    drawn = rng.choice(words, rows * length, p=frequencies / frequencies.sum()).astype(np.int32)
    X = sparse.csr_matrix((np.ones(len(drawn)), drawn, np.arange(rows + 1) * length), (rows, words))
    X.sum_duplicates()
    logits = X @ (rng.normal(0, 2, words) * (rng.random(words) < 0.02))
    y = (logits - logits.mean() + rng.logistic(size=rows) > 0).astype(int)
    return StandardScaler(with_mean=False).fit_transform(X[:, X.getnnz(axis=0) > 0]), y


def levels(rows, sizes, seed=0):
    """Text columns with the given numbers of levels, each level with an effect of its own."""
    rng = np.random.default_rng(seed)
    codes = [(rng.random(rows) ** 2 * size).astype(int) for size in sizes]
    logits = sum(rng.normal(0, 0.7, size)[each] for size, each in zip(sizes, codes, strict=True))
    frame = pl.DataFrame({f"c{place}": each for place, each in enumerate(codes)}).cast(pl.String)
    return frame, (logits + rng.logistic(size=rows) > 0).astype(int)


def others(rows, alpha, l1_ratio):
    """glum and skglm, which average the loss, and liblinear with an intercept that is all but free."""
    from glum import GeneralizedLinearRegressor
    from skglm import GeneralizedLinearEstimator, datafits, penalties
    from skglm.solvers import ProxNewton

    return {
        "liblinear": lambda tol: LogisticRegression(
            C=1 / alpha, l1_ratio=l1_ratio, solver="liblinear", tol=tol, intercept_scaling=100, max_iter=1000
        ),
        "glum": lambda tol: GeneralizedLinearRegressor(
            family="binomial", alpha=alpha / rows, l1_ratio=l1_ratio, gradient_tol=tol
        ),
        "skglm": lambda tol: GeneralizedLinearEstimator(
            datafits.Logistic(),
            penalties.L1_plus_L2(alpha / rows, l1_ratio),
            ProxNewton(tol=tol, max_iter=100),
        ),
    }


def sparse_ridge():
    """glum would form a matrix of columns by columns, and skglm's working set would be every column."""
    X, y = text(100_000, 30_000)
    peers = solvers(1000.0, "lbfgs", "newton-cg") | {"liblinear": others(len(y), 1000.0, 0)["liblinear"]}
    race_fits("Sparse ridge, 100k x 30k", X, y, 1000.0, peers, 2)


def sparse_lasso():
    X, y = text(100_000, 30_000)
    peers = others(len(y), 300.0, 1.0)
    del peers["glum"]
    race_fits("Sparse lasso, 100k x 30k", X, y, 300.0, peers, 2, l1_ratio=1.0)


def dense_lasso():
    for rows, columns, alpha in (100_000, 100, 300.0), (1000, 5000, 30.0):
        X, y = problem(rows, columns, correlated=True)
        name = f"Dense lasso, {rows:,} x {columns:,}"
        race_fits(name, standardised(X), y, alpha, others(rows, alpha, 1.0), 2, l1_ratio=1.0)


def many_levels():
    """We start from the text; the peers are given the one-hot matrix for nothing."""
    frame, y = levels(300_000, [50_000, 1000, 50, 5])
    peers = solvers(2.0, "newton-cg", "lbfgs") | {"liblinear": others(len(y), 2.0, 0)["liblinear"]}
    race_fits("300k rows, 51k levels", OneHotEncoder().fit_transform(frame), y, 2.0, peers, 2, our_X=frame)


def automatic():
    """The time and memory of the default fit, whose penalty is chosen automatically."""
    cases = {
        "200,000 x 100,000 sparse": lambda: text(200_000, 100_000),
        "a column of 50,000 levels": lambda: levels(300_000, [50_000, 5]),
        "100 x 20,000": lambda: problem(100, 20_000, correlated=True),
        "50,000 x 50, 200 classes": lambda: problem(50_000, 50, classes=200, correlated=True),
    }
    for name, make in cases.items():
        X, y = make()
        start = time.perf_counter()
        ce.LogisticRegression().fit(X, y)
        seconds = time.perf_counter() - start
        tracemalloc.start()
        ce.LogisticRegression().fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"Default fit of {name}: {seconds:.2g} s, {peak / 1e6:.0f} MB besides the input")


def main():
    warnings.simplefilter("ignore")
    for job in sparse_ridge, sparse_lasso, dense_lasso, many_levels, automatic:
        job()
