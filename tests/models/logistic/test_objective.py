import numpy as np
import pytest
from scipy.special import expit

from crossentropy.models.encoder import fit_encoder
from crossentropy.models.examples import read_examples
from crossentropy.models.logistic.objective import objective_of


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(9, 1), (30, 3), (513, 4), (1100, 63), (700, 127), (600, 261)])
def test_the_derivatives_equal_those_of_the_dense_design(shape, dtype, order):
    rng = np.random.default_rng(0)
    X, weights = np.array(rng.normal(2, 3, shape), dtype, order=order), rng.integers(1, 4, shape[0])
    y, theta = np.arange(len(X)) % 2, rng.normal(0, 0.1, (shape[1] + 1, 1))
    examples = read_examples(X, y, weights)
    encoder = fit_encoder(examples)
    point, hessian = objective_of(examples, encoder, np.eye(1)).with_hessian(theta)
    design = np.column_stack([np.ones(len(X)), (X - encoder.mean) / encoder.scale])
    p = expit(design @ theta[:, 0])
    np.testing.assert_allclose(point.gradient[:, 0], design.T @ (weights * (p - y)), atol=1e-10)
    np.testing.assert_allclose(hessian, design.T * (weights * p * (1 - p)) @ design, atol=1e-10)
