import itertools

import numpy as np
import pytest
from scipy.special import expit

import crossentropy as ce

XOR_INPUTS = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1.0]])
SIX_X, SIX_Y = np.array([5.0, 15, 25, 35, 45, 55]), np.array([0, 0, 1, 1, 1, 1])


def plain_xor(w1, w2, labels, loss):
    errors = []
    for _ in range(500):
        for x, y in zip(XOR_INPUTS, labels, strict=True):
            hidden = expit(w1 @ x)
            p = expit(w2 @ hidden)
            outer = (p - y) * (p * (1 - p) if loss == "squared_error" else 1)
            inner = outer @ w2 * hidden * (1 - hidden)
            w1, w2 = w1 - 0.9 * np.outer(inner, x), w2 - 0.9 * np.outer(outer, hidden)
        errors.append(np.mean((expit(w2 @ expit(w1 @ XOR_INPUTS.T)) - labels) ** 2))
    return w1, w2, errors


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("labels", [[0, 0, 1, 1], [0, 1, 1, 0]])
def test_500_epochs_match_plain_numpy(loss, labels):
    random = np.random.default_rng(0)
    start = random.uniform(-1, 1, (4, 3)), random.uniform(-1, 1, (1, 4))
    net = ce.Network([3, 4, 1], activation="sigmoid", bias=False, weights=start)
    history = net.train(
        XOR_INPUTS, labels, loss, ce.SGD(0.9), 500, batch_size=1, shuffle=False, remeasure=True
    )
    found = (*net.weights, history.mean_squared_error)
    for ours, expected in zip(found, plain_xor(*start, labels, loss), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-9)


def six_points(order, **settings):
    net = ce.Network([1, 1], weights=[[[1.0]]], biases=[[1.0]])
    optimizer = ce.BoldDriver(ce.AdaGrad(1e-4), watch="squared_error")
    return net, net.train(SIX_X[order], SIX_Y[order], optimizer=optimizer, batch_size=None, **settings)


def test_the_bold_driver_reaches_the_known_step_100():
    _, history = six_points(slice(None), epochs=120, keep_weights=True)
    assert history.weights[0][99].item() == pytest.approx(0.0615909722, abs=1e-9)
    assert history.biases[0][99].item() == pytest.approx(-0.0643501925, abs=1e-9)
    assert history.rate[:2] == pytest.approx([1e-4, 1.1e-4])


def test_every_order_of_separable_rows_ends_finite_and_right():
    for order in itertools.permutations(range(6)):
        net, history = six_points(list(order), epochs=10_000)
        assert (net.predict(SIX_X)[:, 0].round() == SIX_Y).all()
        assert net.predict([10]) < 0.01
        assert history.rate.max() <= 10


def test_a_tie_leaves_the_rate_alone():
    net = ce.Network([1, 1], bias=False)
    assert (net.train([0], [1], optimizer=ce.BoldDriver(ce.SGD(0.5)), epochs=5).rate == 0.5).all()


def rows(count=50):
    X = np.random.default_rng(2).normal(size=(count, 3))
    return X, X[:, 0] * X[:, 1] > 0


@pytest.mark.parametrize(
    "optimizer", [ce.SGD(0.1, momentum=0.8), ce.AdaGrad(0.1), ce.AdamW(0.01, weight_decay=0.2)]
)
def test_optimisers_follow_their_formulas(optimizer):
    X, y = rows()
    net = ce.Network([3, 1], bias=False)
    w, m, v = net.weights[0][0].copy(), 0, 0
    for step, start in enumerate([0, 20, 40] * 4, 1):
        x = X[start : start + 20]
        g = (expit(x @ w) - y[start : start + 20]) @ x / len(x)
        if isinstance(optimizer, ce.SGD):
            m = 0.8 * m + g
            w -= 0.1 * m
        elif isinstance(optimizer, ce.AdaGrad):
            v += g**2
            w -= 0.1 * g / (np.sqrt(v) + 1e-10)
        else:
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            w -= 0.01 * (m / (1 - 0.9**step) / (np.sqrt(v / (1 - 0.999**step)) + 1e-8) + 0.2 * w)
    net.train(X, y, optimizer=optimizer, epochs=4, batch_size=20, shuffle=False)
    np.testing.assert_allclose(net.weights[0][0], w, rtol=1e-12)


@pytest.mark.parametrize("optimizer", [ce.AdamW(0.01), ce.BoldDriver(ce.SGD(0.1, momentum=0.5))])
def test_a_second_call_carries_on(optimizer):
    once, twice = ce.Network([3, 5, 1]), ce.Network([3, 5, 1])
    once.train(*rows(), optimizer=optimizer, epochs=6, batch_size=8)
    for _ in range(2):
        twice.train(*rows(), optimizer=optimizer, epochs=3, batch_size=8)
    np.testing.assert_array_equal(once.weights[0], twice.weights[0])


def test_a_shuffled_epoch_meets_each_row_once_in_an_order_that_the_seed_sets():
    net = ce.Network([3, 5, 1])
    history = net.train(*rows(), optimizer=ce.SGD(0), epochs=3, batch_size=7)
    assert history.loss == pytest.approx([net.loss(*rows())] * 3, rel=1e-12)
    nets = [ce.Network([3, 5, 1], weights=net.weights, seed=seed) for seed in (1, 1, 2)]
    first, again, other = (each.train(*rows(), batch_size=7).loss[-1] for each in nets)
    assert first == again != other


@pytest.mark.parametrize("epochs", [12, 1000])
def test_divergence_names_the_remedy_and_spares_the_weights(epochs):
    net = ce.Network([1, 1], output="identity", weights=[[[1.0]]])
    with pytest.raises(ce.InputError, match=r"diverged in epoch \d+.*Lower the rate"):
        net.train(SIX_X, SIX_Y, optimizer=ce.SGD(0.1), epochs=epochs)
    assert net.weights[0] == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: ce.SGD(-1),
        lambda: ce.SGD(0.1, momentum=1),
        lambda: ce.AdaGrad(np.nan),
        lambda: ce.AdamW(epsilon=0),
        lambda: ce.BoldDriver(ce.BoldDriver(ce.SGD())),
        lambda: ce.BoldDriver(ce.SGD(), watch="accuracy"),
    ],
)
def test_bad_settings_are_refused(call):
    with pytest.raises(ce.InputError):
        call()


@pytest.mark.parametrize("optimizer", [ce.AdaGrad(epsilon=1e-60), ce.AdamW(epsilon=1e-60)])
def test_a_tiny_epsilon_is_safe_for_a_weight_without_gradient(optimizer):
    history = ce.Network([1, 1], dtype="float32").train([0.0], [1], optimizer=optimizer, epochs=3)
    assert history.loss[-1] < history.loss[0]
