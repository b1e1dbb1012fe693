import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import gpcore as gp
from gpcore import linalg
from gpcore.fit_balance import Balance
from gpcore.fit_options import free_entries
from gpcore.fit_ranges import kernel_ranges, noise_range, redundant
from gpcore.fit_space import Space

pytestmark = pytest.mark.filterwarnings("error")

SE = gp.SquaredExponential
X = np.arange(30.0)[:, None]
Y = 50 * np.sin(X[:, 0] / 3) + 9 * np.sin(X[:, 0] ** 2)


class Bell(gp.Kernel):
    width: float = 4.0
    variance_f: float = 1.0

    def covariance(self, x, x2):
        return self.variance_f * np.exp(-(((x - x2.T) / self.width) ** 2))


def balance_for(kernel, fixed=()):
    given, spread = kernel.parameters | {"sigma_n": 1.0}, Y.std()
    free = free_entries(given, fixed, kernel)
    free[:-1] &= ~redundant(kernel, free[:-1])
    ranges = [*kernel_ranges(kernel, X, Y, spread, free[:-1]), noise_range(spread)]
    return Balance.of(kernel, X, Y, spread, Space(given, free, ranges, np.zeros(0)))


@pytest.mark.parametrize("n", [1, 2, 3, 40])
def test_shifted_terms_match_solving_each_system(n):
    rng = np.random.default_rng(n)
    F, b, shifts = rng.normal(size=(n, 5)), rng.normal(size=n), np.array([1e-3, 1, 50])
    shifted = [F @ F.T + s * np.eye(n) for s in shifts]
    quadratic, log_determinant = linalg.shifted_terms(F @ F.T, b, shifts)
    assert_allclose(quadratic, [b @ np.linalg.solve(A, b) for A in shifted], rtol=1e-9)
    assert_allclose(log_determinant, np.linalg.slogdet(shifted)[1], rtol=1e-9)
    assert linalg.shifted_terms(-F @ F.T, b, shifts) is None


@pytest.mark.parametrize(
    "term, others",
    [
        (SE(4), []),
        (Bell(), []),
        (SE(9) * gp.Periodic(19), []),
        (gp.Matern(1.5, 4), [gp.Linear(0.01), SE(0.7)]),
    ],
    ids=repr,
)
def test_finds_the_best_amplitude_and_noise(term, others):
    kernel = sum(others, term)
    balance = balance_for(kernel)
    T, R = term(X), sum((k(X) for k in others), np.eye(len(X)))

    def depth(logs):
        return -stats.multivariate_normal.logpdf(Y, cov=np.exp(logs[0]) * T + np.exp(logs[1]) * R)

    expected = -optimize.minimize(depth, [7, 4], method="Nelder-Mead").fun
    height, theta = balance.best(balance.space.given_start(), 0)
    *values, sigma_n = balance.space.values(theta)
    there = gp.GP(kernel.with_values(np.array(values)), sigma_n).condition(X, Y)
    assert there.log_marginal_likelihood == pytest.approx(expected, abs=0.01)
    assert height == pytest.approx(expected, abs=0.1)  # read off a parabola, only to rank starts


@pytest.mark.parametrize("fixed", ["sigma_n", "sigma_f", "Matern.sigma_f"])
def test_does_not_apply_if_a_size_is_fixed(fixed):
    assert balance_for(SE() + gp.Matern(), fixed) is None
    assert balance_for(SE() + gp.Matern(), "lengthscale") is not None


@pytest.mark.parametrize(
    "x", [[0, 1], [0, 1e-170, 1, 2, 3], [0.3, 0.1 + 0.2, 1, 2], [0, 0, 0, 1], [5, 5, 5]], ids=str
)
@pytest.mark.parametrize("kernel", [SE(), SE() + gp.Linear(), gp.Linear()], ids=repr)
def test_awkward_inputs_fit_no_worse_than_pure_noise(kernel, x):
    y = np.sin(3.0 * np.arange(len(x)) ** 2)
    as_noise = stats.norm.logpdf(y, y.mean(), y.std()).sum()
    assert gp.GP(kernel).fit(x, y, quiet=True).log_marginal_likelihood > as_noise - 1e-3
