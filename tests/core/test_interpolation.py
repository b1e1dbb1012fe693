"""Filling in from Chebyshev nodes must be done where it pays, and change nothing but the time."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import cho_factor, cho_solve

import gpcore as gp
from gpcore import interpolation

SE = gp.SquaredExponential
N, M = 150, 2000


def by_hand(posterior, x_new):
    """Equations 2.23 and 2.24, with no help from gpcore."""
    k, x = posterior.kernel, posterior.x[:, 0]

    def cov(a, b):
        return k.sigma_f**2 * np.exp(-0.5 * (np.subtract.outer(a, b) / k.lengthscale) ** 2)

    cross = cov(x, x_new)
    A = cov(x, x) + np.diag(posterior.sigma_n**2 * np.ones(len(x)))
    weights = cho_solve(cho_factor(A), cross)
    return weights.T @ posterior.y, k.sigma_f**2 - (weights * cross).sum(axis=0)


def points_used(posterior, x_new):
    x_new = np.reshape(x_new, (len(x_new), -1))
    return interpolation.stand_ins(posterior.kernel, x_new, len(posterior.x), posterior.sigma_n)[0]


def wavy(kernel=None, sigma_n=0.2, mean=0.0):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, N)
    return gp.GP(kernel or SE(), sigma_n, mean).condition(x, np.sin(x) + 0.2 * rng.normal(size=N))


@pytest.mark.parametrize("seed", range(24))
def test_any_width_units_offset_and_noise(seed):
    rng = np.random.default_rng(seed)
    width, offset = 10 ** rng.uniform(-1, 1.5), rng.choice([0, 2e3, 1.7e9])
    ell, sigma_f = 10 ** rng.uniform(-6, 6, 2)
    sigma_n = sigma_f * 10 ** rng.uniform(-1, 0.5, N if seed % 2 else None)
    x = ell * (offset + width * rng.uniform(*np.sort(rng.uniform(-0.3, 1.3, 2)), N))
    x_new = ell * (offset + width * rng.uniform(0, 1, M))
    posterior = gp.GP(SE(ell, sigma_f), sigma_n).condition(x, sigma_f * rng.normal(size=N))
    assert len(points_used(posterior, x_new)) < M / 3
    f, (mean, var) = posterior.predict(x_new), by_hand(posterior, x_new)
    assert_allclose(f.mean, mean, rtol=0, atol=1e-10 * sigma_f)
    assert_allclose(f.var, var, rtol=0, atol=1e-13 * sigma_f**2)


def test_a_point_on_a_node():
    posterior, x_new = wavy(), np.linspace(0, 10, M)
    nodes = points_used(posterior, x_new)[:, 0]
    x_new[1 : 1 + len(nodes)] = nodes
    assert_allclose(points_used(posterior, x_new)[:, 0], nodes, rtol=0)
    f = posterior.predict(x_new)
    assert_allclose([f.mean, f.var], by_hand(posterior, x_new), rtol=0, atol=1e-12)


def test_far_from_the_data_the_variance_is_at_most_the_priors():
    posterior, x_new = wavy(SE(1.0, 1.3)), np.linspace(0, 30, M)
    assert len(points_used(posterior, x_new)) < M
    assert posterior.predict(x_new).var.max() == 1.3**2


def test_a_rough_mean_function_is_not_interpolated():
    posterior, x_new = wavy(mean=np.floor), np.linspace(0, 10, M)
    plain = gp.GP(SE(), 0.2).condition(posterior.x, posterior.y - np.floor(posterior.x[:, 0]))
    expected = np.floor(x_new) + by_hand(plain, x_new)[0]
    assert_allclose(posterior.predict(x_new).mean, expected, atol=1e-11)


def test_the_covariance_is_at_the_points_asked_for():
    posterior, x_new = wavy(SE([1.0])), np.linspace(0, 10, 500)
    assert len(points_used(posterior, x_new)) < 500
    f, few = pickle.loads(pickle.dumps(posterior.predict(x_new))), posterior.predict(x_new[::50])
    assert_allclose(f.cov[::50, ::50], few.cov, rtol=0, atol=1e-13)


class Kinked(SE):
    def correlation(self, r2):
        return np.exp(-np.sqrt(r2))


@pytest.mark.parametrize(
    ("kernel", "sigma_n", "x_new"),
    [
        pytest.param(gp.Matern(2.5), 0.2, np.linspace(0, 10, M), id="rough"),
        pytest.param(Kinked(), 0.2, np.linspace(0, 10, M), id="a subclass"),
        pytest.param(SE(0.05), 0.2, np.linspace(0, 10, M), id="short lengthscale"),
        pytest.param(SE(), 1e-5, np.linspace(0, 10, M), id="little noise"),
        pytest.param(SE(), 0.2, np.full(M, 3.0), id="one place"),
        pytest.param(SE(), 0.2, np.linspace(3, 3 + 1e-14, M), id="a few floats wide"),
        pytest.param(SE(), 0.2, np.append(np.linspace(0, 10, M), 1e12), id="an outlier"),
    ],
)
def test_not_where_it_does_not_hold(kernel, sigma_n, x_new):
    assert len(points_used(wavy(kernel, sigma_n), x_new)) == len(x_new)
