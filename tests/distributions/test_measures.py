import math
import tracemalloc

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

import crossentropy as ce

PAIRED = (ce.cross_entropy, ce.kl_divergence, ce.js_divergence)


def exact(p, q):
    """Entropy, cross-entropy and both divergences of the renormalised arguments, to 700 digits."""
    with mpmath.workdps(700):
        p, q = ([mpmath.mpf(float(x)) / mpmath.fsum(map(float, each)) for x in each] for each in (p, q))
        middle = [(a + b) / 2 for a, b in zip(p, q, strict=True)]

        def cross(left, right):
            return -mpmath.fsum(a * mpmath.log(b) for a, b in zip(left, right, strict=True) if a)

        js = cross(middle, middle) - (cross(p, p) + cross(q, q)) / 2
        return [float(each) for each in (cross(p, p), cross(p, q), cross(p, q) - cross(p, p), js)]


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ([0.5, 0.3, 0.2], [0.1, 0.2, 0.7]),
        ([0.33, 0.33, 0.33], [0.5, 0.26, 0.25]),
        ([1.0, 1e-20], [1.0, 1e-25]),
        ([1.0, 1e-300, 0], [1.0, 1e-290, 1e-200]),
        ([1 - 1e-12, 1e-12], [0.99, 2e-12]),
        ([0.5, 0.5], [1.0, 5e-324]),
        ([0.5, 0.5, 5e-324], [0.4, 0.6, 0]),
        *(([0.1, 0.2, 0.7], [0.1 + gap, 0.2 - 3 * gap, 0.7 + gap]) for gap in (1e-2, 1e-5, 1e-9, 1e-15)),
    ],
)
def test_tiny_probabilities_and_nearly_equal_distributions_keep_their_digits(p, q):
    ours = [ce.entropy(p), *(measure(p, q) for measure in PAIRED)]
    assert ours == pytest.approx(exact(p, q), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "shape", [(5,), (3000, 1), (90_000, 7), (40, 127), (40, 128), (3, 5000), (2, 600_001)]
)
def test_every_shape_agrees_with_scipy(shape):
    p, q = ce.normalize(np.random.default_rng(0).random((2, *shape)) ** 3)
    assert np.allclose(ce.entropy(p), stats.entropy(p, axis=-1), rtol=1e-11, atol=0)
    assert np.allclose(ce.kl_divergence(p, q), stats.entropy(p, q, axis=-1), rtol=1e-10, atol=0)
    assert np.allclose(ce.js_divergence(p, q), jensenshannon(p, q, axis=-1) ** 2, rtol=1e-10, atol=0)
    assert np.all(ce.kl_divergence(p, p) == 0)
    assert np.array_equal(ce.entropy(np.ascontiguousarray(p.T), axis=0), ce.entropy(p))


def test_axes_and_broadcasting():
    table = ce.normalize(np.random.default_rng(0).random((2, 3, 4)), axis=1)
    q = [0.2, 0.3, 0.5]
    assert ce.kl_divergence(table, q, axis=1)[1, 2] == ce.kl_divergence(table[1, :, 2], q)
    assert ce.entropy(table / 8, axis=None) == pytest.approx(ce.entropy(table.ravel() / 8))
    assert ce.entropy(table / 4, axis=(1, 2))[1] == pytest.approx(ce.entropy(table[1].ravel() / 4))
    assert ce.entropy(np.empty((0, 3))).shape == (0,)


def test_all_pairs_take_the_memory_of_their_result():
    rows = np.random.default_rng(0).dirichlet(np.ones(200), 400)
    ce.kl_divergence(rows[0], rows[0])
    tracemalloc.start()
    table = ce.kl_divergence(rows[:, None], rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table[399, 7] == pytest.approx(ce.kl_divergence(rows[399], rows[7]))
    assert peak < 400 * 400 * 200 * 8 / 2


def test_zeros():
    assert str(ce.entropy([1, 0, -0.0])) == str(ce.entropy([0.99])) == str(ce.self_information(1)) == "0.0"
    assert ce.cross_entropy([0.5, 0.5], [1, 0]) == ce.kl_divergence([0.5, 0.5], [1, -0.0]) == math.inf
    assert ce.kl_divergence([1, 0, 0], [0.5, 0.5, 0], base=2) == 1
    assert ce.binary_cross_entropy([0, 1, 0.5], [0, 1, 1]).tolist() == [0, 0, math.inf]
    assert ce.binary_entropy(1e-20) == pytest.approx(exact([1, 1e-20], [1, 1])[0], rel=1e-12, abs=0)


def test_labels_are_matched_by_name():
    p = {"a": 0.9, "b": 0.1}
    assert ce.kl_divergence(p, {"b": 0.1, "a": 0.9}) == ce.kl_divergence(p, pd.Series(p)[::-1]) == 0
    assert ce.kl_divergence({"a": 1}, p) == pytest.approx(-math.log(0.9))
    assert ce.kl_divergence(p, {"a": 1}) == math.inf
    assert ce.kl_divergence({1: 0.9, 0: 0.1}, [0.1, 0.9]) == 0
    frame = pd.DataFrame({"b": [0.1, 0.5], "a": [0.9, 0.5]}, index=["u", "v"])
    assert ce.kl_divergence(frame, frame.iloc[::-1, ::-1]).tolist() == [0, 0]
    for rows in (frame, pl.from_pandas(frame), frame.to_dict("list")):
        assert ce.kl_divergence(rows, p) == pytest.approx([0, math.log(5 / 3)])
    assert ce.kl_divergence(frame.T, p, axis=0) == pytest.approx([0, math.log(5 / 3)])
    assert ce.binary_cross_entropy({"a": 1, "b": 0}, {"b": 0.5, "a": 0.25}, base=2) == {"a": 2, "b": 1}


def test_results_keep_their_container():
    assert ce.self_information({"a": 0.25}, base=2) == {"a": 2}
    assert ce.normalize(pd.Series({"a": 3, "b": 1})).to_dict() == {"a": 0.75, "b": 0.25}
    assert ce.normalize(pl.DataFrame({"a": [3], "b": [1]})).row(0) == (0.75, 0.25)
    assert ce.normalize([1e308, 1e308]).tolist() == [0.5, 0.5]
    assert type(ce.binary_entropy(np.float32(0.5))) is type(ce.entropy([1])) is float


@pytest.mark.parametrize("measure", PAIRED)
@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        ([0.5, 0.5], [0.3, 0.3], r"sum of q is 0\.6"),
        ([1.5, -0.5], [1.5, -0.5], r"p holds -0\.5"),
        ([1, 0], [1.5, -0.5], r"q holds -0\.5"),
        ([1, 0], [1, np.nan], "q holds a missing"),
        ([1, None], [1, 0], "p holds a missing"),
        ([[1, 0], [65, 35]], [1, 0], "distribution 1 of p is 100.*percentages"),
        ([], [], "sum of p is 0"),
        ([1, 0], [1], "as many outcomes"),
        (np.eye(2), np.eye(2)[[0, 1, 1]], "broadcast"),
        (0.5, 0.5, "binary_entropy"),
        (["0.5", "0.5"], [1, 0], "real numbers"),
        ([[1], [1, 0]], [1, 0], "one length"),
        ({"a": 1, "b": 0}, [1, 0], "by name"),
        (pd.Series([0.5, 0.5], index=["a", "a"]), {"a": 1}, "more than once"),
    ],
)
def test_bad_pairs_are_named(measure, p, q, message):
    with pytest.raises(ce.InputError, match=message):
        measure(p, q)


@pytest.mark.parametrize(
    ("function", "value", "message"),
    [
        (ce.entropy, [3, 1], "is 4.*normalize"),
        (ce.entropy, [1.1, -0.1], r"-0\.1"),
        (ce.entropy, [1, np.nan], "missing"),
        (ce.entropy, [1, np.inf], "inf"),
        (ce.self_information, 65, "percentages"),
        (ce.binary_entropy, [0.5, np.nan], "missing"),
        (ce.normalize, [0, 0], "all 0"),
        (ce.normalize, [2, -1], "-1"),
    ],
)
def test_bad_values_are_named(function, value, message):
    with pytest.raises(ce.InputError, match=message):
        function(value)


def test_the_weather_forecasters():
    assert ce.binary_cross_entropy(0.65, [0.8, 0.5]) == pytest.approx([0.708346577706171, 0.693147180559945])
    assert ce.binary_cross_entropy(1, [0.8, 0.5]) == pytest.approx([0.22314355131421, 0.693147180559945])
    assert ce.binary_entropy(0.65) == pytest.approx(0.647446639034633, abs=1e-15)
    assert ce.binary_cross_entropy(0.6609640474, 0.8) == pytest.approx(math.log(2), abs=1e-10)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("axis", [-1, 0, None])
def test_columns_of_every_kind_of_table_are_matched_by_name_along_any_axis(table, axis):
    shares = ce.normalize(np.array([[9, 1], [3, 7]]), axis=axis)
    p = {"a": shares[:, 0], "b": shares[:, 1]}
    assert not np.any(ce.kl_divergence(table(p), table(dict(reversed(p.items()))), axis=axis))


def test_a_dicts_values_and_a_generator_are_lists():
    assert ce.normalize({"a": 1, "b": 3}.values()).tolist() == [0.25, 0.75]
    assert ce.entropy((0.5 for _ in "ab"), base=2) == 1


@pytest.mark.parametrize("shape", [(700, 7), (3, 1500), (3, 5000), (2, 300_001)])
def test_careful_divergences_cover_rows_of_any_length(shape):
    p, q = ce.normalize(np.random.default_rng(0).random((2, *shape)))
    assert ce.js_divergence(p, 1.01 * q) == pytest.approx(jensenshannon(p, q, axis=1) ** 2, rel=1e-11)
