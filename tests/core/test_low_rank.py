"""The short cuts must be taken where K has low rank, and change nothing but the time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gpcore as gp
from gpcore import linalg, low_rank

SE = gp.SquaredExponential
N = 400
SMOOTH = [
    pytest.param(SE(1.0, 1.3), 1, id="squared exponential"),
    pytest.param(SE([20.0, 30.0]), 2, id="two columns"),
    pytest.param(gp.Periodic(3.0, 1.5), 1, id="periodic"),
    pytest.param(gp.Linear() + gp.RationalQuadratic(2.0, 4.0), 1, id="a sum"),
]


def data(d):
    rng = np.random.default_rng(d)
    x = rng.uniform(0, 10, (N, d))
    return x, np.sin(x[:, 0]) + 0.2 * rng.standard_normal(N)


def forbid(monkeypatch, name):
    monkeypatch.setattr(linalg, name, lambda *_: pytest.fail(f"{name} is the slow way"))


def gradient_by_hand(kernel, sigma_n, x, y):
    """Equation 5.9 with NumPy's inverse, and K's derivatives by five-point differences."""
    inverse = np.linalg.inv(kernel(x) + np.diag(sigma_n**2 * np.ones(N)))
    W = np.outer(inverse @ y, inverse @ y) - inverse

    def change(step):
        up, down = (kernel.with_values(kernel.values * np.exp(s))(x) for s in (step, -step))
        return np.vdot(W, up - down) / 2

    steps = 1e-4 * np.eye(len(kernel.values))
    by_kernel = [(8 * change(step) - change(2 * step)) / 12e-4 for step in steps]
    by_noise = sigma_n**2 * W.diagonal()
    return np.hstack([by_kernel, by_noise if np.ndim(sigma_n) else by_noise.sum()])


@pytest.mark.parametrize("sigma_n", [0.2, np.linspace(0.1, 1, N)], ids=["even", "uneven"])
@pytest.mark.parametrize(("kernel", "d"), SMOOTH)
def test_gradient_by_woodbury(monkeypatch, kernel, d, sigma_n):
    forbid(monkeypatch, "inverse_triangle")
    x, y = data(d)
    gradient = gp.GP(kernel, sigma_n).condition(x, y).gradient()
    expected = gradient_by_hand(kernel, sigma_n, x, y)
    assert_allclose(np.hstack(list(gradient.values())), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("n", [135, 160, 199, 200])
def test_woodbury_on_the_fewest_points(n):
    x, y = data(1)
    posterior = gp.GP(SE(), 0.2).condition(x[:n], y[:n])
    expected = np.triu(np.linalg.inv(SE()(x[:n]) + 0.04 * np.eye(n)))
    assert_allclose(low_rank.inverse_triangle(posterior._K, 0.04), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("kernel", "sigma_n"),
    [
        pytest.param(gp.Matern(2.5), 0.2, id="rough"),
        pytest.param(SE(0.05), 0.2, id="short lengthscale"),
        pytest.param(SE(1.0, 0.0), 0.2, id="no signal"),
        pytest.param(SE(), 1e-4, id="noise so low that rounding in K matters"),
        pytest.param(SE(), np.append(0, np.ones(N - 1)), id="one exact observation"),
    ],
)
def test_no_woodbury_where_it_does_not_hold(kernel, sigma_n):
    posterior = gp.GP(kernel, sigma_n).condition(*data(1))
    assert low_rank.inverse_triangle(posterior._K, sigma_n**2) is None


@pytest.mark.parametrize("n", [0, 5, N])
@pytest.mark.parametrize(("kernel", "d"), SMOOTH)
def test_a_seed_gives_the_same_draws_either_way(monkeypatch, kernel, d, n):
    x, y = data(d)
    f = gp.GP(kernel, 0.2).condition(x[:n], y[:n]).predict(1.1 * x)
    usual = gp.Gaussian(f.mean, f.cov).sample(3, rng=0)
    forbid(monkeypatch, "factor")
    assert_allclose(f.sample(3, rng=0), usual, atol=1e-4)
    assert_allclose(f._factor @ f._factor.T, f.cov, atol=1e-11)


def test_rough_draws_keep_their_full_rank():
    f = gp.GP(gp.Matern(0.5)).predict(np.linspace(0, 10, N))
    assert_allclose(f._factor, np.linalg.cholesky(f.cov), atol=1e-12)


def test_draws_where_the_trial_misleads():
    x = np.linspace(0, 100, N)
    x[::5] = 0  # all that the trial sees
    f = gp.GP(SE(0.5), 0.2).predict(x)
    assert_allclose(f._factor @ f._factor.T, f.cov, atol=1e-11)
