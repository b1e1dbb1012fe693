"""Random problems, on which a default `fit` is compared with scikit-learn's best of 16 starts."""

import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import zscore
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import gpcore as gp

SE = gp.SquaredExponential


class Outcome(NamedTuple):
    """How one problem went."""

    kernel: str
    gain: float  # gpcore's log marginal likelihood less scikit-learn's, in the same units
    seconds: float
    peer_seconds: float


def random_data(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Standardised x and y: one of five layouts, nine functions and four levels of noise."""
    d, n = rng.choice([1, 1, 1, 2, 3, 5, 8]), rng.choice([8, 15, 25, 40, 60, 90])
    layout = rng.integers(5)
    x = [
        rng.uniform(0, 1, (n, d)),
        rng.normal(0, 0.3, (n, d)),
        rng.lognormal(0, 1, (n, d)) / 5,
        rng.integers(0, 4, (n, 1)) / 3 + rng.normal(0, 0.02, (n, d)),  # clusters
        np.round(rng.uniform(0, 1, (n, d)) * 12) / 12,  # a grid, with repeats
    ][layout]
    weights = rng.normal(size=d) * (rng.random(d) < 0.6)
    weights[0] = 1
    t, shape = x @ weights, rng.integers(9)
    f = [
        np.sin(rng.uniform(2, 30) * t),
        np.sin(3 * t) + 0.3 * np.sin(40 * t),
        np.sign(t - np.median(t)),
        t,
        np.abs(t - t.mean()),
        np.exp(2 * t / np.ptp(t)),
        0 * t,
        np.sin(20 * t**2),
        np.sin(5 * x[:, 0]) * np.cos(4 * x[:, -1]),
    ][shape]
    sigma_n = (f.std() or 1) * rng.choice([0.003, 0.05, 0.2, 0.6])
    noise = rng.standard_t(3, n) if rng.random() < 0.25 else rng.normal(size=n)
    return zscore(x), zscore(f + sigma_n * noise)


def kernel_pairs(ell: Any) -> dict[str, tuple[gp.Kernel, Any]]:
    """Each kernel in gpcore and in scikit-learn. The last two are used with one column only."""
    return {
        "SE": (SE(ell), 1.0 * sk.RBF(ell)),
        "Matérn 3/2": (gp.Matern(1.5, ell), 1.0 * sk.Matern(ell, nu=1.5)),
        "Matérn 5/2": (gp.Matern(2.5, ell), 1.0 * sk.Matern(ell, nu=2.5)),
        "Matérn 1/2": (gp.Matern(0.5, ell), 1.0 * sk.Matern(ell, nu=0.5)),
        "Rational quadratic": (gp.RationalQuadratic(), 1.0 * sk.RationalQuadratic()),
        "SE + linear": (SE(ell) + gp.Linear(), 1.0 * sk.RBF(ell) + 1.0 * sk.DotProduct(0, "fixed")),
        "Periodic": (gp.Periodic(), 1.0 * sk.ExpSineSquared()),
        "SE + SE": (SE() + SE(), 1.0 * sk.RBF() + 1.0 * sk.RBF()),
    }


NAMES = list(kernel_pairs(1.0))


def compare(seed: int, peer_seed: int = 0) -> Outcome:
    """Give scikit-learn standardised data, and gpcore the same data in random units."""
    rng = np.random.default_rng(seed)
    x, y = random_data(rng)
    n, d = x.shape
    name = str(rng.choice(["SE", *(NAMES if d == 1 else NAMES[:-2])]))
    per_column = d > 1 and name != "Rational quadratic" and rng.random() < 0.75
    kernel, theirs = kernel_pairs(np.ones(d) if per_column else 1.0)[name]
    x_unit, y_unit = 10 ** rng.uniform(-6, 6, d if per_column else 1), 10 ** rng.uniform(-6, 6)
    # A linear kernel is a different model if x is shifted, or its columns are scaled unequally.
    raw_x = x * x_unit[0] if name == "SE + linear" else (x + 50) * x_unit
    peer = GaussianProcessRegressor(
        theirs + sk.WhiteKernel(), n_restarts_optimizer=15, random_state=peer_seed
    )

    start = time.perf_counter()
    posterior = gp.GP(kernel).fit(raw_x, (y + 7) * y_unit, quiet=True)
    middle = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):  # it warns of every parameter on a bound
        to_beat = peer.fit(x, y).log_marginal_likelihood_value_
    if name == "Rational quadratic":
        # At large α, scikit-learn's (1 + r²/2α)^(−α) loses digits, which can add nats that are not
        # there. So its parameters are scored again, by a formula that keeps them.
        variance, alpha, ell, noise = np.exp(peer.kernel_.theta)
        model = gp.GP(gp.RationalQuadratic(alpha, ell, variance**0.5), (noise + peer.alpha) ** 0.5)
        to_beat = model.condition(x, y).log_marginal_likelihood
    gain = posterior.log_marginal_likelihood + n * np.log(y_unit) - to_beat
    return Outcome(name, gain, middle - start, time.perf_counter() - middle)
