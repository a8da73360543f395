import numpy as np
import pandas as pd
import pytest
from scipy.special import rel_entr

import crossentropy as ce


@pytest.mark.parametrize(
    ("matrix", "bits", "best"),
    [
        ([[0.9, 0.1], [0.1, 0.9]], 0.5310044064, [0.5, 0.5]),
        ([[0.7, 0.3, 0], [0, 0.3, 0.7]], 0.7, [0.5, 0.5]),
        ([[1, 0], [0.5, 0.5]], 0.3219280949, [0.6, 0.4]),
        ([[1, 0], [0, 1], [1e-5, 1 - 1e-5]], 1, [0.5, 0.5, 0]),
        ([[1, 0, 0], [1, 0, 0], [0, 0, 1]], 1, [0.25, 0.25, 0.5]),
        ([[0.2, 0.8]] * 3, 0, [1 / 3] * 3),
        ([[1]], 0, [1]),
        ([[0.5, 0.5], [0.5 + 3e-8, 0.5 - 3e-8], [0.5 + 1e-7, 0.5 - 1e-7]], 0, [0.5, 0, 0.5]),
    ],
)
def test_known_channels(matrix, bits, best):
    result = ce.channel_capacity(matrix, base=2)
    assert (result.capacity, result.upper_bound) == pytest.approx((bits, bits), abs=1e-10)
    assert result.input == pytest.approx(best, abs=1e-6)


def awkward_channels():
    generator = np.random.default_rng(0)
    for rows, outputs in [(3, 40), (30, 30), (60, 4), (2000, 12)]:
        plain = generator.dirichlet(np.ones(outputs), rows)
        yield plain
        yield generator.dirichlet(np.full(outputs, 0.005), rows)
        yield plain[0] + 1e-4 * plain
        yield plain[generator.integers(3, size=rows)] * (1 + 1e-11 * plain)
        yield np.exp(-80 * np.subtract.outer(np.linspace(0, 1, rows), np.linspace(0, 1, outputs)) ** 2)


@pytest.mark.parametrize("matrix", [*map(ce.normalize, awkward_channels())])
def test_the_bounds_are_true_and_meet(matrix):
    result = ce.channel_capacity(matrix)
    divergences = rel_entr(matrix, np.maximum(result.input @ matrix, 5e-324)).sum(axis=1)
    assert (result.capacity, result.upper_bound) == pytest.approx(
        (result.input @ divergences, divergences.max()), abs=1e-13
    )
    assert 0 <= result.upper_bound - result.capacity < 5e-10
    assert result.input.min() >= 0


def test_a_frame_keeps_its_labels():
    result = ce.channel_capacity(pd.DataFrame(np.eye(2), index=["a", "b"], columns=["x", "y"]))
    assert (result.input_labels, result.output_labels) == (["a", "b"], ["x", "y"])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([0.5, 0.5], "a matrix"),
        ([[]], "a matrix"),
        ([[1, 0], [0.3, 0.3]], r"row 1 of the channel is 0\.6"),
        ([[1, 0.5], [0, 0.5]], "transpose"),
        (np.broadcast_to(1.0, (5001, 5001)), "5,000"),
    ],
)
def test_bad_input_is_named(matrix, message):
    with pytest.raises(ce.InputError, match=message):
        ce.channel_capacity(matrix)
