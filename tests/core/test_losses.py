import numpy as np
import pytest
from scipy import special

from crossentropy.core.losses import loss_slope, sigmoid


def run(logits, targets):
    logits = np.array(logits, dtype=float)
    losses, slopes = np.empty(len(logits)), np.empty_like(logits)
    loss_slope(logits, np.array(targets, dtype=float), losses, slopes)
    return losses, slopes


def test_sigmoid_loss_and_slope_match_the_formulas():
    rng = np.random.default_rng(0)
    z, y = rng.normal(0, 20, (200, 1)), rng.random((200, 1))
    losses, slopes = run(z, y)
    np.testing.assert_allclose(losses, (-y * special.log_expit(z) - (1 - y) * special.log_expit(-z))[:, 0])
    np.testing.assert_allclose(slopes, special.expit(z) - y)
    np.testing.assert_allclose([sigmoid(each) for each in z[:, 0]], special.expit(z[:, 0]))


@pytest.mark.parametrize("classes", [2, 5, 70])
def test_softmax_takes_class_numbers_or_distributions(classes):
    rng = np.random.default_rng(classes)
    z, labels = rng.normal(0, 5, (50, classes)), rng.integers(classes, size=50)
    soft = rng.dirichlet(np.ones(classes), 50)
    for targets, y in [(labels[:, None], np.eye(classes)[labels]), (soft, soft)]:
        losses, slopes = run(z, targets)
        np.testing.assert_allclose(losses, -(y * special.log_softmax(z, axis=1)).sum(axis=1), atol=1e-14)
        np.testing.assert_allclose(slopes, special.softmax(z, axis=1) - y, atol=1e-14)


def test_infinite_logits_give_no_nan():
    inf = np.inf
    assert run([[inf], [inf], [-inf], [1e308]], [[1], [0], [0], [1]])[0].tolist() == [0, inf, 0, 0]
    losses, slopes = run([[inf, 0, -inf], [inf, 0, 0], [inf, inf, 0]], [[1, 0, 0], [0, 1, 0], [1, 0, 0]])
    np.testing.assert_allclose(losses, [0, inf, np.log(2)])
    assert np.isfinite(slopes).all()


def test_a_tiny_loss_keeps_its_digits():
    np.testing.assert_allclose(run([[60.0]], [[1]])[0], np.exp(-60))
    np.testing.assert_allclose(run([[60.0, 0, 0]], [[0]])[0], 2 * np.exp(-60))
