"""Simulations with a known truth: do the intervals cover 95%, and do the tests reject 5% of nulls?"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, softmax

import crossentropy as ce

RUNS = 2000


def calibrated(generator, rows, classes=2, offset=0.0):
    """Outcomes drawn from their forecasts."""
    if classes == 2:
        p = expit(offset + 1.5 * generator.normal(size=rows))
        return (generator.random(rows) < p).astype(int), p
    p = softmax(generator.normal(size=(rows, classes)), axis=1)
    return (generator.random((rows, 1)) > p.cumsum(axis=1)[:, :-1]).sum(axis=1), p


def uneven(generator, rows):
    return generator.gamma(2.0, size=rows)


def interval_coverage():
    print("| Interval of the log loss | Covers |\n|---|---|")
    for name, rows, settings, weighted in [
        ("50 rows", 50, {}, False),
        ("1,000 rows", 1000, {}, False),
        ("a 2% event, 1,000 rows", 1000, {"offset": -5.0}, False),
        ("5 classes, 200 rows", 200, {"classes": 5}, False),
        ("relative weights, 200 rows", 200, {}, True),
    ]:
        generator, hits = np.random.default_rng(0), 0
        _, p = calibrated(generator, 4_000_000, **settings)
        truth = np.mean(ce.binary_entropy(p) if p.ndim == 1 else ce.entropy(p))
        for _ in range(RUNS):
            weights = uneven(generator, rows) if weighted else None
            lower, upper = ce.score(*calibrated(generator, rows, **settings), sample_weight=weights).interval
            hits += lower <= truth <= upper
        print(f"| {name} | {hits / RUNS:.1%} |", flush=True)


def equally_good(generator, rows, count, memory):
    """Forecasters who see the true logit through noise of one size, which lingers from row to row."""
    shocks = generator.normal(size=(count + 1, rows + 100))
    truth, *noises = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[:, 100:]
    outcomes = generator.random(rows) < expit(truth)
    return outcomes, {place: expit(truth + noise) for place, noise in enumerate(noises)}


def comparison_size():
    print("\n| Equally good forecasts | Called different |\n|---|---|")
    for name, rows, count, memory, ordered, weighted in [
        ("50 rows", 50, 2, 0.0, False, False),
        ("1,000 rows", 1000, 2, 0.0, False, False),
        ("relative weights, 200 rows", 200, 2, 0.0, False, True),
        ("any pair of 4, 200 rows", 200, 4, 0.0, False, False),
        ("`ordered`, 100 independent rows", 100, 2, 0.0, True, False),
        ("`ordered`, 1,000 independent rows", 1000, 2, 0.0, True, False),
        ("`ordered`, 1,000 rows, errors with autocorrelation 0.98", 1000, 2, 0.98, True, False),
        ("`ordered`, 1,000 rows, errors with autocorrelation 0.9", 1000, 2, 0.9, True, False),
        ("the same rows without `ordered`", 1000, 2, 0.9, False, False),
    ]:
        generator, alarms = np.random.default_rng(0), 0
        for _ in range(RUNS):
            weights = uneven(generator, rows) if weighted else None
            result = ce.compare(*equally_good(generator, rows, count, memory), ordered, sample_weight=weights)
            alarms += any(pair.p_value <= 0.05 for pair in result.pairs)
        print(f"| {name} | {alarms / RUNS:.1%} |", flush=True)


def with_weights(generator, rows):
    return *calibrated(generator, rows), uneven(generator, rows)


def with_draws(generator, rows):
    """Each outcome is the mean of two trials: 0, 0.5 or 1."""
    _, p = calibrated(generator, rows)
    return generator.binomial(2, p) / 2, p, None


def calibration_size():
    print("\n| Calibrated forecasts | Miscalibration | Chance level | Called faulty |\n|---|---|---|---|")
    for name, draw in [
        ("50 rows", lambda generator: (*calibrated(generator, 50), None)),
        ("1,000 rows", lambda generator: (*calibrated(generator, 1000), None)),
        ("50,000 rows", lambda generator: (*calibrated(generator, 50_000), None)),
        ("3 classes, 200 rows", lambda generator: (*calibrated(generator, 200, 3), None)),
        ("10 classes, 200 rows", lambda generator: (*calibrated(generator, 200, 10), None)),
        ("relative weights, 200 rows", lambda generator: with_weights(generator, 200)),
        ("outcomes 0, 0.5 and 1, 200 rows", lambda generator: with_draws(generator, 200)),
    ]:
        generator = np.random.default_rng(0)
        samples = (draw(generator) for _ in range(RUNS))
        scores = (ce.score(y, p, sample_weight=weights) for y, p, weights in samples)
        figures = [
            (own.miscalibration, own.chance_miscalibration, own.calibration_p_value <= 0.05) for own in scores
        ]
        seen, chance, alarms = np.mean(figures, axis=0)
        print(f"| {name} | {seen:.3g} | {chance:.3g} | {alarms:.1%} |", flush=True)


def main():
    interval_coverage()
    comparison_size()
    calibration_size()
