"""One suite over every kernel, then each formula against an independent source."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from sklearn.gaussian_process import kernels as sk

import gpcore as gp
from gpcore.kernels_radial import exp

SE = gp.SquaredExponential


class Cauchy(gp.Kernel):
    width: float = 1.0
    variance_f: float = 1.0

    def covariance(self, x, x2):
        return self.variance_f / (1 + ((x[:, None] - x2) ** 2).sum(axis=2) / self.width**2)


class Polynomial(gp.Kernel):
    settings = ("degree",)

    def __init__(self, degree, offset):
        self.degree, self.offset = degree, offset

    def covariance(self, x, x2):
        return (self.offset + x @ x2.T / 10) ** self.degree


class Doubled(SE):
    def covariance(self, x, x2):
        return 2 * super().covariance(x, x2)


def ard(d):
    return np.linspace(0.7, 1.9, d)


KERNELS = {
    "se": lambda d: SE(0.8, 1.3),
    "se-ard": lambda d: SE(ard(d), 1.3),
    **{f"matern-{nu}": lambda d, nu=nu: gp.Matern(nu, 0.8, 1.3) for nu in (0.3, 1, 2, 3.7, 60)},
    **{f"matern-{nu}-ard": lambda d, nu=nu: gp.Matern(nu, ard(d), 1.3) for nu in (0.5, 1.5, 2.5)},
    "rq": lambda d: gp.RationalQuadratic(0.6, ard(d), 1.3),
    "powered": lambda d: gp.PoweredExponential(1.4, ard(d), 1.3),
    "periodic": lambda d: gp.Periodic(1.7, 0.9, 1.3),
    "periodic-ard": lambda d: gp.Periodic(ard(d), ard(d)[::-1], 1.3),
    "mixture": lambda d: gp.SpectralMixture([0.3, 1.1], [2, 0.7], [1, 0.5]),
    "linear": lambda d: gp.Linear(0.7, origin=0.2),
    "constant": lambda d: gp.Constant(0.7),
    "brownian": lambda d: gp.Brownian(0.7),
    "sum": lambda d: SE(ard(d)) + gp.Linear() + 0.5,
    "product": lambda d: 2 * (SE(2) + gp.Matern()) * gp.Periodic(1.3),
    "power": lambda d: (1 + gp.Linear(0.3)) ** 2,
    "warp": lambda d: SE(0.5).warp(np.tanh),
    "columns": lambda d: SE().on(0) * gp.Matern().on([-1]) + SE(2),
    "student": lambda d: Cauchy(0.7, 2),
    "student-init": lambda d: Polynomial(2, 1),
    "student-subclass": lambda d: Doubled(0.7),
    "student-product": lambda d: Cauchy() * SE(),
}


@pytest.fixture(params=KERNELS)
def make(request):
    return KERNELS[request.param]


def points(n, d, seed=0):
    return np.random.default_rng(seed).uniform(-2, 2, (n, d))


def differences(function, values, h=1e-6):
    steps = np.exp(h * np.eye(len(values)))
    return np.array([function(values * s) - function(values / s) for s in steps]) / (2 * h)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 5])
def test_matrix_is_a_covariance(make, d):
    k, x = make(d), points(40, d)
    K = k(x)
    assert_allclose(K, K.T, atol=1e-13)
    assert np.linalg.eigvalsh(K)[0] > -1e-12 * np.trace(K)
    assert_allclose(k.diag(x), K.diagonal(), rtol=1e-13)
    assert_allclose(k(x[:7], x[5:]), K[:7, 5:], atol=1e-13)
    assert k(x[:0], x).shape == (0, 40)


@pytest.mark.parametrize("n, d", [(12, 1), (12, 3), (150, 2)])
def test_likelihood_gradient(make, n, d):
    k, x = make(d), points(n, d)
    x[1] = x[0]
    y = np.sin(x).sum(axis=1)

    def likelihood(v):
        return gp.GP(k.with_values(v[:-1]), v[-1]).condition(x, y).log_marginal_likelihood

    gradient = gp.GP(k, 0.4).condition(x, y).gradient()
    assert list(gradient) == [*k.parameters, "sigma_n"]
    expected = differences(likelihood, np.append(k.values, 0.4))
    assert_allclose(np.hstack(list(gradient.values())), expected, rtol=1e-5, atol=2e-6)


@pytest.mark.parametrize("d", [1, 3])
def test_contractions(make, d):
    k, x, x2, W = make(d), points(6, d), points(9, d, seed=1), points(6, 9, seed=2)
    cross = differences(lambda v: (W * k.with_values(v)(x, x2)).sum(), k.values)
    assert_allclose(k.contract(W, x, x2), cross, rtol=1e-6, atol=1e-7)
    diagonal = differences(lambda v: W[:, 0] @ k.with_values(v).diag(x), k.values)
    assert_allclose(k.contract(W[:, 0], x), diagonal, rtol=1e-6, atol=1e-7)
    moved = [(W * (k(x + h, x2) - k(x - h, x2))).sum(axis=1) / 2e-6 for h in 1e-6 * np.eye(d)]
    assert_allclose(k.contract_inputs(W, x, x2), np.transpose(moved), rtol=1e-5, atol=1e-6)


def test_posterior_survives_pickling(make):
    x = points(8, 2)
    posterior = gp.GP(make(2), 0.3).condition(x, x[:, 0])
    copy, f = pickle.loads(pickle.dumps((posterior, posterior.predict(x))))
    assert_allclose(copy.predict(x).cov, f.cov, atol=1e-12)


@pytest.mark.parametrize("name", [name for name in KERNELS if name != "warp"])
def test_repr_is_the_call(name):
    k, x = KERNELS[name](2), points(5, 2)
    assert_allclose(eval(repr(k), vars(gp) | globals())(x), k(x), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "ours, theirs, d",
    [
        (SE([0.5, 2]), sk.RBF([0.5, 2]), 2),
        *[(gp.Matern(nu, 0.7), sk.Matern(0.7, nu=nu), 3) for nu in (0.5, 0.8, 1.5, 2.5, 4)],
        (gp.RationalQuadratic(0.6, 0.7), sk.RationalQuadratic(0.7, 0.6), 2),
        (gp.Periodic(1.3, 0.7), sk.ExpSineSquared(0.7, 1.3), 1),
        (gp.Linear() + gp.Constant(2), sk.DotProduct(2), 3),
        (gp.PoweredExponential(2, 2**0.5), sk.RBF(1), 2),
        (gp.PoweredExponential(1, 2), sk.Matern(2, nu=0.5), 2),
        (3 * SE(1) * SE(2) + SE(0.01), 3 * sk.RBF(1) * sk.RBF(2) + sk.RBF(0.01), 2),
    ],
)
def test_agrees_with_scikit_learn(ours, theirs, d):
    x = points(200, d)
    assert_allclose(ours(x), theirs(x), atol=1e-9)


def test_closed_forms():
    t = np.array([-2.0, -1, 0, 1, 3])
    tau = t[:, None] - t
    mixture = 4 * np.exp(-(tau**2) / 18) * np.cos(0.6 * np.pi * tau) + np.exp(-(tau**2) / 2)
    assert_allclose(gp.SpectralMixture([0.3, 0], [3, 1], [2, 1])(t), mixture, atol=1e-14)
    assert_allclose(gp.Brownian()(t), (abs(t[:, None]) + abs(t) - abs(tau)) / 2)
    assert_allclose(SE().warp(np.square)(t), SE()(t**2))
    assert_allclose(SE().on(1)(np.c_[t**3, t]), SE()(t))


@pytest.mark.parametrize("nu", [0.05, 0.7, 1, 2, 7.3, 19.9, 20, 100, 1000])
@pytest.mark.parametrize("copies", [1, 200], ids=["formula", "table"])
def test_matern_against_mpmath(nu, copies):
    r = np.array([1e-30, 1e-9, 1e-5, 0.013, 0.5, 1, 2.7, 9])
    with mpmath.workdps(50):
        v = mpmath.mpf(nu)
        z = [mpmath.sqrt(2 * v) * distance for distance in r]
        exact = [float(2 ** (1 - v) / mpmath.gamma(v) * s**v * mpmath.besselk(v, s)) for s in z]
    assert_allclose(gp.Matern(nu)([0], np.tile(r, copies))[0, : len(r)], exact, rtol=1e-12)
    assert_array_equal(gp.Matern(nu)([0], [0, 1e9] * 4 * copies)[0, :2], [1, 0])


@pytest.mark.parametrize(
    "k",
    [
        SE(0.7, 1.3),
        gp.Matern(0.5, 0.7, 1.3),
        gp.Matern(3.2, 0.7),
        gp.RationalQuadratic(2, 0.7),
        gp.RationalQuadratic(0.4, 0.7),
        gp.PoweredExponential(1, 0.7),
        gp.PoweredExponential(2, 0.7),
        gp.SpectralMixture([0.2, 0.5], [1, 2], [1, 0.5]),
        3 * SE() + gp.Matern(),
    ],
    ids=repr,
)
def test_spectral_density_is_the_fourier_transform(k):
    for omega in (0.4, 2.5):
        transform = 2 * quad(lambda t: k(0, t)[0, 0], 0, np.inf, weight="cos", wvar=omega)[0]
        assert k.spectral_density(omega)[0] == pytest.approx(transform, rel=1e-6)


@pytest.mark.parametrize("k", [SE([1, 2]), gp.Matern(2.5, [1, 2]), gp.RationalQuadratic(5, [1, 2])])
def test_spectral_density_in_two_dimensions(k):
    grid = np.arange(-25, 25, 0.1)
    tau, omega = np.stack(np.meshgrid(grid, grid), axis=-1).reshape(-1, 2), np.array([0.8, 0.3])
    transform = k(tau, [[0, 0]])[:, 0] @ np.cos(tau @ omega) * 0.01
    assert k.spectral_density([omega])[0] == pytest.approx(transform, rel=1e-5)


def test_lengthscale_gradient_with_distant_clusters():
    x = points(20, 2)
    far = np.vstack([x, x + 2.0**30])
    far[:20] = far[20:] - 2.0**30
    model, y = gp.GP(SE([0.7, 1.5]), 0.2), np.sin(x[:, 0])
    one, both = model.condition(far[:20], y), model.condition(far, np.tile(y, 2))
    assert_allclose(both.gradient()["lengthscale"], 2 * one.gradient()["lengthscale"], rtol=1e-9)


def test_names_and_parts():
    k = SE(67) + SE(90) * gp.Periodic()
    assert list(k.parameters)[2:5] == [
        "SquaredExponential_2.lengthscale",
        "SquaredExponential_2.sigma_f",
        "Periodic.period",
    ]
    assert k.with_parameters(period=3).parts[1].parts[1].period == 3
    assert k.parts[1].parts[1].period == 1


def test_a_parameter_without_its_type_is_refused():
    with pytest.raises(ValueError, match="width: float = 2.0"):

        class Mine(gp.Kernel):
            width = 2.0


def test_a_parameter_may_not_hide_a_method():
    class Mine(gp.Kernel):
        variance: float = 2.0

    with pytest.raises(ValueError, match="already has a `variance`"):
        gp.GP(Mine())


def test_kernels_are_immutable():
    lengths = np.ones(2)
    k = SE(lengths)
    lengths += 1
    assert_array_equal(k.lengthscale, 1)
    with pytest.raises(AttributeError):
        k.sigma_f = 2
    with pytest.raises(ValueError, match="read-only"):
        k.lengthscale[0] = 2


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: SE(0), "lengthscale must be positive"),
        (lambda: SE([1, -2]), "positive, but got -2"),
        (lambda: SE(np.nan), "lengthscale must be a finite"),
        (lambda: SE(None), "lengthscale must be a finite"),
        (lambda: SE(sigma_f=[1, 2]), "sigma_f must be a single"),
        (lambda: SE([1, 2])([0, 1]), "2 lengthscales.* 1 column"),
        (lambda: SE()([[0, 1]], [0]), "2 column.* 1"),
        (lambda: SE().on(2)([[0, 1]]), "between 0 and 1"),
        (lambda: SE().warp(lambda x: x[:1])([0, 1]), "2 row.* into 1"),
        (lambda: SE().warp(lambda x: x / x.max())([1, 2]), "each row on its own"),
        (lambda: SE().warp(lambda x: (x - x.mean()) / x.std())([1, 2]), "each row on its own"),
        (lambda: SE().with_parameters(lengthscale=-1), "must be positive"),
        (lambda: SE().with_parameters(period=1), "no parameter 'period'"),
        (lambda: -1 * SE(), "zero or positive"),
        (lambda: SE() + SE, r"write SquaredExponential\(\)"),
        (lambda: gp.Matern(nu=0), "nu must be positive"),
        (lambda: gp.PoweredExponential(p=2.1), "not a valid kernel"),
        (lambda: gp.SpectralMixture([1, 2], [1, 2, 3]), "each component"),
        (lambda: gp.Periodic().spectral_density(1), "lines"),
        (lambda: gp.Linear().spectral_density(1), "No spectral density"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("lowest", [-600, -900, -1e5], ids=["none tiny", "a few tiny", "most tiny"])
@pytest.mark.parametrize("order", "CF")
def test_skipping_tiny_exponentials_changes_nothing_else(lowest, order):
    exponent = np.random.default_rng(0).uniform(lowest, 0, (70, 80))
    exponent[1, 2] = np.nan
    assert_allclose(exp(exponent.copy(order)), np.exp(exponent), rtol=1e-15, atol=1e-304)
