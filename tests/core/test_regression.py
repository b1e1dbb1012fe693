import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import gpcore as gp

SE = gp.SquaredExponential
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def data(n, d=2, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, (n, d))
    return x, np.sin(x).sum(axis=1) + 0.1 * rng.standard_normal(n)


def assert_same(f, g, atol=1e-9):
    assert_allclose(f.mean, g.mean, atol=atol)
    assert_allclose(f.cov, g.cov, atol=atol)


def test_two_points_by_hand():
    posterior = gp.GP(SE(), 0.1**0.5).condition([-1, 1], [0.5, -0.3])
    f = posterior.predict(0)
    found = [*posterior.alpha, *f.mean, *f.var]
    assert_allclose(found, [0.4956, -0.3337, 0.0982, 0.4044], atol=5e-5)
    assert posterior.jitter == 0


@pytest.mark.parametrize("n", [1, 30, 300, 1100])
def test_agrees_with_scikit_learn(n):
    (x, y), x_new = data(n), data(20, seed=1)[0]
    kernel = sk.RBF([0.8, 1.5]) * sk.ConstantKernel(1.3**2) + sk.WhiteKernel(0.2**2)
    peer = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y)
    posterior = gp.GP(SE([0.8, 1.5], 1.3), 0.2).condition(x, y)
    mean, cov = peer.predict(x_new, return_cov=True)
    assert_same(posterior.predict_observations(x_new), gp.Gaussian(mean, cov))
    value, gradient = peer.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    assert posterior.log_marginal_likelihood == pytest.approx(value)
    ours = np.hstack(list(posterior.gradient().values()))
    assert_allclose(ours, gradient * [1, 1, 2, 2], rtol=1e-7, atol=1e-12)


def test_terms_with_a_mean_function_and_noise_for_each_point():
    (x, y), noise = data(12, 1), np.linspace(0.1, 0.5, 12)
    posterior = gp.GP(SE(), noise, mean=lambda x: 2 * x + 1).condition(x, y)
    A, r = SE()(x) + np.diag(noise**2), y - 2 * x[:, 0] - 1
    terms = [-r @ np.linalg.solve(A, r) / 2, -np.log(np.linalg.det(A)) / 2, -6 * np.log(2 * np.pi)]
    assert_allclose(posterior.terms, terms)
    expected = stats.multivariate_normal(cov=A).logpdf(r)
    assert posterior.log_marginal_likelihood == pytest.approx(expected)
    by_noise = noise**2 * (np.linalg.solve(A, r) ** 2 - np.linalg.inv(A).diagonal())
    assert_allclose(posterior.gradient()["sigma_n"], by_noise)
    assert_same(posterior.predict_observations([50], sigma_n=2), gp.Gaussian(101, 5))
    with pytest.raises(ValueError, match="sigma_n="):
        posterior.predict_observations(x)


def test_leave_one_out_matches_leaving_one_out():
    (x, y), model = data(10), gp.GP(gp.Matern(), 0.3, mean=1)
    loo = model.condition(x, y).leave_one_out()
    for i in range(10):
        rest = model.condition(np.delete(x, i, axis=0), np.delete(y, i))
        assert_same(loo.marginal(i), rest.predict_observations(x[[i]]))


@pytest.mark.parametrize("empty", [[], np.zeros((0, 2))])
def test_no_observations_give_the_prior(empty):
    model, x = gp.GP(SE([1, 2]), 0.1, mean=3), data(5)[0]
    posterior = model.condition(empty, [])
    assert_same(posterior.predict(x), gp.Gaussian([3] * 5, model.kernel(x)))
    assert_same(posterior.predict_observations(x), model.predict_observations(x))
    assert posterior.log_marginal_likelihood == 0
    assert_array_equal(posterior.gradient()["lengthscale"], [0, 0])
    assert model.condition(x, x[:, 0]).predict([]).cov.shape == (0, 0)


def test_additive_components():
    (x, y), x_new = data(15, 1), np.linspace(-3, 3, 7)
    trend, season = SE(3), gp.Periodic(2)
    posterior = gp.GP(trend + season, 0.2, mean=1).condition(x, y)
    parts = [posterior.predict(x_new, part=i) for i in (0, 1)]
    assert_allclose(1 + parts[0].mean + parts[1].mean, posterior.predict(x_new).mean)
    cross, A = season(x_new, x), trend(x) + season(x) + 0.04 * np.eye(15)
    assert_allclose(parts[1].cov, season(x_new) - cross @ np.linalg.solve(A, cross.T))
    assert_same(posterior.predict(x_new, part=season), parts[1])
    with pytest.raises(ValueError, match="posterior.kernel.parts"):
        posterior.predict(x_new, part=SE(7))


def test_brownian_bridge():
    t = np.linspace(0, 1, 9)
    for x, y in [([1], [0]), ([0, 1], [0, 0])]:
        bridge = gp.GP(gp.Brownian()).condition(x, y).predict(t)
        assert_allclose(bridge.cov, np.minimum.outer(t, t) - np.outer(t, t), atol=1e-11)


@quick
@given(st.integers(0, 999), st.floats(-1e4, 1e4), st.floats(-6, 6), st.floats(-6, 6))
def test_shifting_rescaling_and_permuting(seed, shift, log_a, log_b):
    (x, y), x_new, a, b = data(15, seed=seed), data(4)[0], 10**log_a, 10**log_b
    order = np.random.default_rng(seed).permutation(15)

    def model(a, b, mean):
        return gp.GP(gp.Matern(2.5, [a, 2 * a], b) * gp.Periodic(3 * a), 0.2 * b, mean)

    plain = model(1, 1, 0).condition(x, y)
    moved = model(a, b, b * shift).condition(a * (x + shift)[order], b * (y + shift)[order])
    f = moved.predict(a * (x_new + shift))
    assert_same(gp.Gaussian(f.mean / b - shift, f.cov / b**2), plain.predict(x_new), atol=1e-8)
    expected = plain.log_marginal_likelihood - 15 * np.log(b)
    assert moved.log_marginal_likelihood == pytest.approx(expected, abs=1e-7)


@quick
@given(st.integers(0, 999), st.integers(0, 10))
def test_conditioning_in_two_steps_or_one(seed, split):
    (x, y), x_new, model = data(10, seed=seed), data(3, seed=1000)[0], gp.GP(SE(), 0.3)
    first = model.condition(x[:split], y[:split])
    joint = first.predict_observations(np.vstack([x[split:], x_new]))
    second = joint.condition(range(10 - split), y[split:])
    assert_same(second, model.condition(x, y).predict_observations(x_new))


@pytest.mark.parametrize("sigma_f", [1e-6, 1, 1e6])
def test_jitter_is_relative_and_reported(sigma_f):
    x = np.linspace(0, 1, 100)
    posterior = gp.GP(SE(1, sigma_f)).condition(x, sigma_f * np.sin(x))
    assert posterior.jitter == pytest.approx(1e-12 * sigma_f**2, rel=1e-9, abs=0)
    assert_allclose(posterior.predict(0.503).mean / sigma_f, np.sin(0.503), atol=1e-6)


class Quartic(gp.Kernel):
    def covariance(self, x, x2):
        return np.exp(-((x - x2.T) ** 4))


def test_an_invalid_kernel_is_refused():
    x = np.linspace(0, 3, 12)
    with pytest.raises(ValueError, match="-0.4876.*not a valid"):
        gp.GP(Quartic()).condition(x, x)
    with pytest.raises(ValueError, match="not a valid"):
        gp.GP(Quartic()).predict(x).sample()
    hidden_by_noise = gp.GP(Quartic(), sigma_n=0.7).condition(x, x)
    with pytest.raises(ValueError, match="not a valid"):
        hidden_by_noise.predict(x).interval()


@pytest.mark.parametrize(
    "formula, message",
    [
        (lambda x, x2: np.exp(x - x2.T), "differs from"),
        (lambda x, x2: np.exp(-((x - x2) ** 2)), r"must return shape \(3, 3\)"),
        (lambda x, x2: np.where(x == x2.T, np.nan, 1), "NaN"),
    ],
)
def test_slips_in_a_students_kernel(formula, message):
    class Mine(gp.Kernel):
        def covariance(self, x, x2):
            return formula(x, x2)

    with pytest.raises(ValueError, match=message):
        gp.GP(Mine() + SE(), 0.1).condition([0, 1, 2], [0, 1, 2])


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("n", "d", "ell"), [(200, 2, 2), (200, 8, 1e-4), (600, 1, 5), (600, 2, 2), (600, 30, 5)]
)
def test_gradient_needs_at_most_five_matrices(n, d, ell):
    (x, y), model = data(n, d), gp.GP(SE(np.full(d, ell)), 0.1)
    assert peak_bytes(lambda: model.condition(x, y).gradient()) < 5 * 8 * n**2


@pytest.mark.parametrize(("n", "d"), [(200, 2), (200, 8), (500, 2)])
@pytest.mark.parametrize(
    ("kind", "shape"),
    [(gp.Matern, 2.5), (gp.Matern, 2), (gp.RationalQuadratic, 2), (gp.PoweredExponential, 1.5)],
)
def test_other_kernels_need_at_most_five_matrices(kind, shape, n, d):
    (x, y), model = data(n, d), gp.GP(kind(shape, np.full(d, 2)), 0.1)
    assert peak_bytes(lambda: model.condition(x, y).gradient()) < 5 * 8 * n**2


@pytest.mark.parametrize(("d", "ell"), [(2, 2), (2, 0.1), (40, 9)])
@pytest.mark.parametrize("nu", [0.8, 2, 30])
def test_a_matern_of_any_order_needs_at_most_five_matrices(nu, d, ell):
    (x, y), model = data(200, d), gp.GP(gp.Matern(nu, np.full(d, ell)), 0.1)
    model.condition(x, y).gradient()  # fills the tables that every later call shares
    assert peak_bytes(lambda: model.condition(x, y).gradient()) < 5 * 8 * 200**2


def test_many_variances_in_bounded_memory_without_interpolation():
    posterior = gp.GP(gp.Matern(), 0.1).condition(*data(100, 1))
    assert peak_bytes(lambda: posterior.predict(np.linspace(-3, 3, 200_000)).var) < 80e6


def test_many_variances_in_bounded_memory():
    posterior, x_new = gp.GP(SE(), 0.1).condition(*data(100, 1)), np.linspace(-3, 3, 200_000)
    assert peak_bytes(lambda: posterior.predict_observations(x_new).var) < 80e6
    f = posterior.predict(x_new)
    assert_allclose(f.var[::20_000], posterior.predict(x_new[::20_000]).var)
    with pytest.raises(ValueError, match="200,000 × 200,000"):
        f.sample()


def test_size_limit_can_be_raised(monkeypatch):
    model, big = gp.GP(SE(), 0.1), np.arange(10**6)
    for method in (model.condition, model.fit):
        with pytest.raises(ValueError, match="limit is 10,000.*MAX_POINTS"):
            method(big, big)
    monkeypatch.setattr(gp.inputs, "MAX_POINTS", 5)
    with pytest.raises(ValueError, match="limit is 5"):
        model.condition(*data(6))
    monkeypatch.setattr(gp.inputs, "MAX_POINTS", 6)
    assert len(model.condition(*data(6)).alpha) == 6


def test_models_are_immutable():
    posterior = gp.GP(SE(), 0.1).condition(*data(4))
    f = posterior.predict(posterior.x)
    for thing, name in [(posterior.model, "sigma_n"), (posterior, "kernel"), (f, "cov")]:
        with pytest.raises(AttributeError):
            setattr(thing, name, 1)
    for array in (posterior.x, posterior.y, posterior.alpha, posterior.L, f.mean, f.var, f.cov):
        assert not array.flags.writeable
