import itertools
import pickle

import numpy as np
import pytest
from scipy.special import expit, softmax, xlogy

import crossentropy as ce

FUNCTIONS = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "softmax": lambda z: softmax(z, axis=1),
    "identity": lambda z: z,
}
COMBINATIONS = [
    each
    for each in itertools.product(
        ["sigmoid", "tanh", "relu"], ["sigmoid", "softmax", "identity"], ["cross_entropy", "squared_error"]
    )
    if each[1:] != ("identity", "cross_entropy")
]


def plain_outputs(net, X, activation, output):
    for layer, weights in enumerate(net.weights):
        X = X @ weights.T + (net.biases[layer] if net.biases else 0)
        X = FUNCTIONS[output if layer == len(net.weights) - 1 else activation](X)
    return X


def plain_loss(p, Y, output, loss):
    if loss == "squared_error":
        return ((p - Y) ** 2).sum() / 2 / len(Y)
    return -(xlogy(Y, p) + (xlogy(1 - Y, 1 - p) if output == "sigmoid" else 0)).sum() / len(Y)


def example(sizes, activation, output, rows, **settings):
    random = np.random.default_rng(1)
    net = ce.Network(sizes, activation, output, **settings)
    if net.biases:
        net.biases = [random.normal(size=size) for size in sizes[1:]]
    Y = random.dirichlet(np.ones(sizes[-1] + (output != "softmax")), rows)[:, : sizes[-1]]
    return net, random.normal(size=(rows, sizes[0])), Y


@pytest.mark.parametrize(("activation", "output", "loss"), COMBINATIONS)
@pytest.mark.parametrize(
    ("sizes", "bias", "rows"), [([3, 4, 1, 3], True, 300), ([1, 2], True, 1), ([2, 5, 2], False, 7)]
)
def test_gradients_match_finite_differences(activation, output, loss, sizes, bias, rows):
    net, X, Y = example(sizes, activation, output, rows, bias=bias)

    def value():
        return plain_loss(plain_outputs(net, X, activation, output), Y, output, loss)

    found = net.gradient(X, Y, loss=loss)
    assert found.loss == net.loss(X, Y, loss) == pytest.approx(value(), rel=1e-12)
    np.testing.assert_allclose(net.predict(X), plain_outputs(net, X, activation, output), atol=1e-13)
    pairs = zip(net.weights + (net.biases or []), found.weights + (found.biases or []), strict=True)
    for array, derivatives in pairs:
        for place in np.ndindex(array.shape):
            array[place] += 1e-6
            above = value()
            array[place] -= 2e-6
            assert derivatives[place] == pytest.approx((above - value()) / 2e-6, abs=1e-7)
            array[place] += 1e-6


def test_a_single_sigmoid_output_follows_the_matrix_formula():
    net, X, Y = example([4, 1], "relu", "sigmoid", 50)
    np.testing.assert_allclose(net.gradient(X, Y).weights[0], (net.predict(X) - Y).T @ X / 50)


def test_float32_agrees_with_float64():
    double, X, Y = example([5, 9, 3], "tanh", "softmax", 40)
    single = ce.Network(
        [5, 9, 3], "tanh", "softmax", weights=double.weights, biases=double.biases, dtype="float32"
    )
    for net in (single, double):
        net.train(X, Y, epochs=5, batch_size=8)
    assert single.predict(X).dtype == single.weights[0].dtype == np.float32
    np.testing.assert_allclose(single.predict(X), double.predict(X), atol=1e-5)


def test_a_trace_holds_the_factors_of_the_gradient():
    net, X, Y = example([3, 4, 2], "sigmoid", "sigmoid", 5)
    trace = net.trace(X, Y, loss="squared_error")
    np.testing.assert_allclose(trace.activations[-1], net.predict(X))
    for layer, expected in enumerate(net.gradient(X, Y, loss="squared_error").weights):
        np.testing.assert_allclose(trace.sensitivities[layer].T @ trace.activations[layer] / 5, expected)


def test_cross_entropy_does_not_saturate():
    net = ce.Network([1, 1], weights=[[[3.0]]])
    signals = [
        net.trace([1], [0], loss).sensitivities[0].item() for loss in ("squared_error", "cross_entropy")
    ]
    assert signals == pytest.approx([0.0430341172, 0.9525741268], abs=1e-10)
    assert net.loss([1e300], [0]) == 3e300


def test_class_numbers_stand_for_one_hot_rows():
    net, X, _ = example([2, 3], "relu", "softmax", 4)
    assert net.loss(X, [2, 0, 1, 1]) == net.loss(X, np.eye(3)[[2, 0, 1, 1]])


def test_prediction_is_the_same_on_any_number_of_threads(monkeypatch):
    net, X, _ = example([20, 300, 300, 1], "relu", "sigmoid", 1001)
    results = []
    for threads in "13":
        monkeypatch.setenv("CROSSENTROPY_THREADS", threads)
        results.append(net.predict(X))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], plain_outputs(net, X, "relu", "sigmoid"))
    assert net.predict(X[:0]).shape == (0, 1)


def test_given_weights_are_copied_and_pickles_keep_them():
    given = np.ones((1, 2))
    net = ce.Network([2, 1], weights=[given])
    net.train([[1, 2]], [0], epochs=3)
    assert (given == 1).all()
    assert pickle.loads(pickle.dumps(net)).predict([1, 2]) == net.predict([1, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ce.Network([3]), "2 layers or more"),
        (lambda: ce.Network([3, 0]), "whole number of 1 or more"),
        (lambda: ce.Network([10**6, 10**6]), "at most"),
        (lambda: ce.Network([3, 1], activation="gelu"), "one of 'sigmoid'"),
        (lambda: ce.Network([3, 1], output="softmax"), "always 1"),
        (lambda: ce.Network([3, 1], dtype="int8"), "float32"),
        (lambda: ce.Network([3, 2], weights=[np.ones((3, 2))]), r"\(2, 3\), \(outputs, inputs\)"),
        (lambda: ce.Network([1, 1], bias=False, biases=[[1]]), "no biases"),
        (lambda: ce.Network([2, 1]).predict([[1, 2, 3]]), "2 inputs"),
        (lambda: ce.Network([2, 1]).predict([[1, np.nan]]), r"nan at \(0, 1\)"),
        (lambda: ce.Network([1, 1], dtype="float32").predict([1e60]), "finite float32"),
        (lambda: ce.Network([1, 1]).predict(["a"]), "real numbers"),
        (lambda: ce.Network([1, 1]).train([1, 2], [0]), "2 rows, but Y has 1"),
        (lambda: ce.Network([1, 1]).train([], []), "no rows"),
        (lambda: ce.Network([1, 1]).train([1], [-1]), "from 0 to 1"),
        (lambda: ce.Network([1, 1]).train([1], [1], optimizer="sgd"), "optimizer must be"),
        (lambda: ce.Network([1, 1]).train([1], [1], batch_size=0), "batch_size"),
        (lambda: ce.Network([999, 1]).train([0] * 999, [1], epochs=10**7, keep_weights=True), "at most"),
        (lambda: ce.Network([1, 2], output="softmax").train([1], [2]), "from 0 to 1, not 2"),
        (lambda: ce.Network([1, 2], output="softmax").train([1], [[0.3, 0.3]]), "0.6"),
        (lambda: ce.Network([1, 1], output="identity").loss([1], [1], "cross_entropy"), "squared_error"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ce.InputError, match=message):
        call()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_prediction_does_not_depend_on_the_rows_around_it(dtype):
    net, X, _ = example([51, 131, 64, 1, 37, 3], "relu", "identity", 101, dtype=dtype)
    together = net.predict(X)
    np.testing.assert_array_equal(together, np.vstack([net.predict(row) for row in X]))
    np.testing.assert_allclose(together, plain_outputs(net, X, "relu", "identity"), atol=1e-4)
