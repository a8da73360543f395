"""Exact measures and channel capacity beside SciPy and dit."""

import numpy as np
from scipy import stats
from scipy.spatial.distance import jensenshannon

import crossentropy as ce
from benchmarks.harness import race


def close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-4, atol=0)


def pair(*shape):
    return ce.normalize(np.random.default_rng(0).random((2, *shape)))


def measures(name, p, q, target):
    race(
        f"Entropy, {name}", lambda: ce.entropy(p), {"SciPy": lambda: stats.entropy(p, axis=-1)}, target, close
    )
    peers = {"SciPy": lambda: stats.entropy(p, q, axis=-1)}
    race(f"Divergence, {name}", lambda: ce.kl_divergence(p, q), peers, target, close)


def plain_measures():
    measures("10M values", *pair(10_000_000), 15)
    measures("10 values", *pair(10), 5)
    measures("500,000 x 7", *pair(500_000, 7), 4)


def other_inputs():
    p, q = pair(10_000_000)
    measures("10M float32 values", p.astype(np.float32), q.astype(np.float32), 1)
    near = ce.normalize(p * (1 + 1e4 * (q - p)))
    peers = {"SciPy": lambda: stats.entropy(p, near)}
    race("Divergence, 10M nearly equal values", lambda: ce.kl_divergence(p, near), peers, 1, close)
    left, right = pair(500_000, 7)
    measures("500,000 x 7, column-major", np.asfortranarray(left), np.asfortranarray(right), 1)
    peers = {"SciPy": lambda: jensenshannon(left, right, axis=-1) ** 2}
    race("Jensen-Shannon divergence, 500,000 x 7", lambda: ce.js_divergence(left, right), peers, 1, close)


def capacity():
    from dit.algorithms import channel_capacity

    channel = np.random.default_rng(0).dirichlet(np.ones(256), 256)
    race(
        "Channel capacity, 256 x 256",
        lambda: ce.channel_capacity(channel, base=2).capacity,
        {"dit": lambda: channel_capacity(channel)[0]},
        5,
        lambda ours, theirs: theirs - 1e-9 <= ours < theirs + 1e-2,
    )


def main():
    plain_measures()
    other_inputs()
    capacity()
