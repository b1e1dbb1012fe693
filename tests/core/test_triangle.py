"""Every size at which the likelihood changes its way of working must give the same numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import gpcore as gp
from gpcore.triangle import Square, triangle

PAIRS = {
    "one column": (1, gp.SquaredExponential(0.8), sk.RBF(0.8)),
    "one lengthscale": (3, gp.Matern(0.5, 2.0), sk.Matern(2.0, nu=0.5)),
    "two lengthscales": (2, gp.SquaredExponential([1, 2]), sk.RBF([1, 2])),
    "four lengthscales": (4, gp.Matern(2.5, [1, 2, 3, 40]), sk.Matern([1, 2, 3, 40], nu=2.5)),
}


@pytest.mark.parametrize("n", [1, 2, 64, 65, 110, 111, 128, 189, 190, 219, 220, 512, 513])
@pytest.mark.parametrize("in_a_sum", [False, True], ids=["alone", "in a sum"])
@pytest.mark.parametrize("name", PAIRS)
def test_likelihood_and_gradient_beside_scikit_learn(name, in_a_sum, n):
    (d, kernel, peer), rng = PAIRS[name], np.random.default_rng(n)
    x, y = rng.uniform(0, 10, (n, d)), rng.standard_normal(n)
    x[-1] = x[0]
    peer = peer * sk.ConstantKernel()
    if in_a_sum:
        kernel, peer = kernel + 0.5, peer + sk.ConstantKernel(0.5)
    model = GaussianProcessRegressor(peer + sk.WhiteKernel(0.09), alpha=0, optimizer=None).fit(x, y)
    value, expected = model.log_marginal_likelihood(model.kernel_.theta, eval_gradient=True)
    expected[-2 - in_a_sum :] *= 2  # its last parameters are variances

    posterior = gp.GP(kernel, 0.3).condition(x, y)
    assert_allclose(posterior.log_marginal_likelihood, value, rtol=1e-10)
    assert_allclose(posterior.L, model.L_, atol=1e-10)
    for _ in range(2):  # the first call must not spoil the work that is kept
        assert_allclose(np.hstack(list(posterior.gradient().values())), expected, 1e-8, 1e-8)


@pytest.mark.parametrize("width", [1, 4, 50, 1e6], ids="{:g} lengthscales wide".format)
@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5, np.inf])
def test_near_repeats_keep_their_digits(nu, width):
    rng, lengthscale = np.random.default_rng(0), np.array([1.0, 2.0, 3.0, 4.0])
    x = 1e3 + width * lengthscale * rng.random((200, 4))
    x[100:] = x[:100] + np.append(0, np.logspace(-12, 0, 99))[:, None]
    kernel = gp.Matern(nu, lengthscale) if nu < np.inf else gp.SquaredExponential(lengthscale)
    r = np.linalg.norm((x[:, None] - x) / lengthscale, axis=2)
    expected = sk.Matern(nu=nu)([[0]], r.reshape(-1, 1)).reshape(r.shape)
    assert_allclose(triangle(kernel, x, 0.1).build(), np.triu(expected), rtol=0, atol=2e-14)


@pytest.mark.parametrize("sigma_n", [0.0, 1e-5, np.append(1e-5, np.ones(199))])
def test_with_little_noise_near_repeats_are_right_to_rounding(sigma_n):
    x = 5 * np.random.default_rng(0).random((200, 3))
    x[100:] = x[:100] + 1e-9
    K = triangle(gp.SquaredExponential([1, 1, 1]), x, sigma_n).build()
    assert_allclose(K.diagonal(100), 1, rtol=0, atol=1e-16)


@pytest.mark.parametrize("sigma_f", [0.0, 1e-80, 1.3, 1e80])
@pytest.mark.parametrize("sigma_n", [0.01, np.linspace(0.01, 1, 150)], ids=["even", "uneven"])
def test_one_matrix_product_gives_what_strips_give(sigma_n, sigma_f):
    rng, unit = np.random.default_rng(0), sigma_f or 1.0
    x, y = 1.7e9 + 4 * rng.random((150, 3)), unit * rng.standard_normal(150)
    x[75:] = x[:75]
    kernel = gp.SquaredExponential([1, 2, 1e4], sigma_f)
    quick, usual = (
        gp.GP(k, unit * sigma_n).condition(x, y) for k in (kernel, kernel.on([0, 1, 2]))
    )
    assert isinstance(quick._K, Square)
    assert_allclose(quick.log_marginal_likelihood, usual.log_marginal_likelihood, rtol=1e-9)
    for name, slope in usual.gradient().items():
        assert_allclose(quick.gradient()[name], slope, rtol=1e-6)


def test_one_matrix_product_on_too_many_points_to_pack():
    rng = np.random.default_rng(0)
    x, y, kernel = rng.random((600, 3)), rng.standard_normal(600), gp.SquaredExponential([1, 1, 2])
    quick, usual = (gp.GP(k, 0.1).condition(x, y) for k in (kernel, kernel.on([0, 1, 2])))
    assert isinstance(quick._K, Square)
    for name, slope in usual.gradient().items():
        assert_allclose(quick.gradient()[name], slope, rtol=1e-7)


def test_gradient_keeps_its_digits_on_sorted_inputs_with_little_noise():
    """Here some quicker ways to invert by blocks are out by more than the gradient itself."""
    x, sigma_n = np.linspace(0, 10, 150), 1e-4
    posterior = gp.GP(gp.SquaredExponential(1.5), sigma_n).condition(x, np.sin(x / 2))
    gradient = posterior.gradient()
    # Scaling σf and σn together scales A, so their slopes add up to yᵀA⁻¹y − n.
    expected = -2 * posterior.terms.data_fit - len(x)
    assert_allclose(gradient["sigma_f"] + gradient["sigma_n"], expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("n", [111, 300])
def test_a_matrix_mirrored_from_one_triangle(n):
    x = np.random.default_rng(n).uniform(0, 10, (n, 2))
    kernel = gp.Matern(1.5, [1, 3]) + gp.Linear().on(0)
    expected = sk.Matern([1, 3], nu=1.5)(x) + np.outer(x[:, 0], x[:, 0])
    assert_allclose(kernel(x), expected, rtol=1e-13)


@pytest.mark.parametrize("n", [200, 600])
@pytest.mark.parametrize("sigma_f", [1e-9, 1.0, 1e9])
def test_a_short_lengthscale_leaves_no_subnormal_numbers_in_the_factor(n, sigma_f):
    x, kernel = np.random.default_rng(n).uniform(0, 10, n), gp.Matern(1.5, 0.01, sigma_f)
    L = gp.GP(kernel, 0.2 * sigma_f).condition(x, sigma_f * x).L
    plain = np.linalg.cholesky(kernel(x) + (0.2 * sigma_f) ** 2 * np.eye(n))
    assert_allclose(L, plain, rtol=0, atol=1e-13 * sigma_f)

    def subnormals(A):
        return np.count_nonzero((A != 0) & (np.abs(A) < np.finfo(float).smallest_normal))

    assert subnormals(plain) > 0
    assert subnormals(L) == 0
