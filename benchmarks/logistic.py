"""The dense logistic fit beside its peers, at an equal objective."""

import time
import tracemalloc
import warnings

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

import crossentropy as ce
from benchmarks.harness import best_time, race


def problem(rows, columns, classes=2, correlated=False, seed=0):
    """Normal columns, or ones with common factors, offsets and units from 0.01 to 100; softmax labels."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    if correlated:
        X = 0.5 * X + 0.87 * rng.standard_normal((rows, 5))[:, np.arange(columns) % 5]
    logits = X @ rng.standard_normal((columns, classes)) / np.sqrt(columns)
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    if correlated:
        X += rng.normal(0, 3, columns)
        X *= 10 ** rng.uniform(-2, 2, columns)
    return X, y


def objective(model, X, y, alpha=0.0, l1_ratio=0.0):
    """The summed loss, and the penalty on the model's coefficients as they stand."""
    w = np.atleast_2d(model.coef_)
    logits = X @ w.T + model.intercept_
    logits = np.hstack([np.zeros_like(logits), logits]) if len(w) == 1 else logits
    loss = -log_softmax(logits, axis=1)[np.arange(len(y)), y].sum()
    return loss + alpha * (l1_ratio * np.abs(w).sum() + (1 - l1_ratio) * np.square(w).sum() / 2)


def race_fits(name, X, y, alpha, peers, target, l1_ratio=0.0, our_X=None):
    """peers[name](tol) makes an estimator. Each gets the loosest tolerance that is within 1e-8 of ours.

    The columns must be standardised unless alpha is 0, so that the penalties agree.
    """

    def ours():
        return ce.LogisticRegression(alpha, l1_ratio).fit(X if our_X is None else our_X, y)

    least, jobs = objective(ours(), X, y, alpha, l1_ratio), {}
    patience = max(best_time(ours)[0] * 15, 0.1)
    for peer, make in peers.items():
        for tol in 10.0 ** np.arange(-2, -11, -1):
            start = time.perf_counter()
            reached = objective(make(tol).fit(X, y), X, y, alpha, l1_ratio) <= least * (1 + 1e-8)
            if reached:
                jobs[peer] = lambda make=make, tol=tol: make(tol).fit(X, y)
            # Its first fit may include compiling.
            if reached or (jobs and tol < 1e-2 and time.perf_counter() - start > patience):
                break
        if not reached:
            print(f"({name}: {peer} had not reached the optimum at tolerance {tol:g}, and was dropped)")
    race(
        name,
        ours,
        jobs,
        target,
        lambda _, theirs: least <= objective(theirs, X, y, alpha, l1_ratio) * (1 + 1e-8),
    )


def solvers(alpha, *names, estimator=LogisticRegression):
    """scikit-learn's solvers as peers."""
    C = 1 / alpha if alpha else np.inf
    return {
        name: lambda tol, name=name: estimator(C=C, solver=name, tol=tol, max_iter=1000) for name in names
    }


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def independent():
    X, y = problem(1_000_000, 50)
    X = standardised(X)
    for alpha, name in (1.0, "1M x 50, independent"), (0.0, "the same, with standard errors"):
        peers = solvers(alpha, "lbfgs")
        try:
            from sklearnex.linear_model import LogisticRegression as Intel

            peers["intelex"] = solvers(alpha or 1e-9, "lbfgs", estimator=Intel)["lbfgs"]
        except ImportError:
            pass
        race_fits(name, X, y, alpha, peers, 4)


def correlated():
    """Unscaled columns leave no common penalty, so that fit has none, and ours gives standard errors too."""
    for name, shape, target in ("1M x 50", (1_000_000, 50), 6), ("100k x 500", (100_000, 500), 5):
        X, y = problem(*shape, correlated=True)
        race_fits(f"{name}, correlated", standardised(X), y, 1.0, solvers(1.0, "newton-cholesky"), target)
        peers = solvers(0.0, "newton-cholesky")
        race_fits("the same, unscaled, with standard errors", X, y, 0.0, peers, target)


def small():
    X, y = problem(1000, 10, correlated=True)
    race_fits("1,000 x 10", standardised(X), y, 1.0, solvers(1.0, "newton-cholesky", "lbfgs", "liblinear"), 2)


def softmax():
    X, y = problem(200_000, 50, classes=10)
    race_fits(
        "Softmax, 200k x 50, 10 classes", standardised(X), y, 1.0, solvers(1.0, "lbfgs", "newton-cg"), 4
    )


def summary():
    import statsmodels.api as sm

    X, y = problem(1_000_000, 50, correlated=True)
    with_ones = sm.add_constant(X)
    race(
        "Summary of 1M x 50",
        lambda: ce.LogisticRegression(alpha=0).fit(X, y).summary()["std_error"].to_numpy(),
        {"statsmodels": lambda: sm.Logit(y, with_ones).fit(disp=0).bse},
        10,
        lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-6, atol=0),
    )


def memory():
    X, y = problem(1_000_000, 50)
    for name, array in (
        ("float64", X),
        ("column-major", np.asfortranarray(X)),
        ("float32", X.astype(np.float32)),
    ):
        ce.LogisticRegression().fit(array, y)
        tracemalloc.start()
        ce.LogisticRegression().fit(array, y)
        share = tracemalloc.get_traced_memory()[1] / array.nbytes
        tracemalloc.stop()
        print(f"Fitting 1M x 50, {name}, allocates {share:.0%} of the array's size (target: 25% at most)")


def main():
    warnings.simplefilter("ignore")
    for job in independent, correlated, small, softmax, summary, memory:
        job()
