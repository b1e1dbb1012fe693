"""The same regression problems, put to gpcore and to each of its peers."""

from collections.abc import Callable
from typing import Any

import george
import GPy
import jax
import jax.numpy as jnp
import numpy as np
import tinygp
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import gpcore as gp

jax.config.update("jax_enable_x64", True)

SIGMA_F, SIGMA_N = 1.3, 0.2
PEERS = ["scikit-learn", "GPy", "george", "tinygp"]
type Calls = dict[str, Callable[[], Any]]


def data(n: int, d: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, noisy targets and one lengthscale for each column."""
    rng = np.random.default_rng(n + d)
    x = rng.uniform(0, 10, (n, d))
    y = np.sin(x / np.arange(1, d + 1) / d**0.5).sum(axis=1) + SIGMA_N * rng.standard_normal(n)
    return x, y, np.linspace(1, 2, d) * d**0.5


def ours(kernel: gp.Kernel, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The likelihood and then its gradient, through the public API."""
    posterior = gp.GP(kernel, sigma_n=SIGMA_N).condition(x, y)
    return np.hstack([posterior.log_marginal_likelihood, *posterior.gradient().values()])


def sklearn_likelihood(kernel: Any, x: np.ndarray, y: np.ndarray) -> Callable[[], np.ndarray]:
    """The call that scikit-learn's own optimiser makes, with σf² and σn² as its last parameters."""
    kernel = kernel * sk.ConstantKernel(SIGMA_F**2) + sk.WhiteKernel(SIGMA_N**2)
    model = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y)
    theta = kernel.theta
    units = np.append(np.ones(len(theta) - 1), [2, 2])
    return lambda: units * np.hstack(model.log_marginal_likelihood(theta, True, clone_kernel=False))


def gpy_model(x: np.ndarray, y: np.ndarray, ell: np.ndarray) -> Any:
    kernel = GPy.kern.RBF(len(ell), SIGMA_F**2, ell, ARD=len(ell) > 1)
    return GPy.models.GPRegression(x, y[:, None], kernel, noise_var=SIGMA_N**2)


def george_model(ell: np.ndarray) -> Any:
    kernel = SIGMA_F**2 * george.kernels.ExpSquaredKernel(ell**2, ndim=len(ell))
    return george.GP(kernel, white_noise=np.log(SIGMA_N**2), fit_white_noise=True)


def tinygp_model(theta: Any, x: Any) -> Any:
    """θ holds the logarithms of the lengthscales, σf and σn."""
    kernel = tinygp.transforms.Linear(jnp.exp(-theta[:-2]), tinygp.kernels.ExpSquared())
    return tinygp.GaussianProcess(jnp.exp(2 * theta[-2]) * kernel, x, diag=jnp.exp(2 * theta[-1]))


def likelihood_calls(n: int, d: int) -> Calls:
    """Each library's likelihood, and its gradient in log ℓ, log σf and log σn."""
    x, y, ell = data(n, d)
    gpy, geo = gpy_model(x, y, ell), george_model(ell)
    tiny = jax.jit(
        jax.value_and_grad(lambda theta, x, y: tinygp_model(theta, x).log_probability(y))
    )
    on_device = [jnp.asarray(a) for a in (np.log([*ell, SIGMA_F, SIGMA_N]), x, y)]
    tiny = tiny.lower(*on_device).compile()

    def with_gpy() -> np.ndarray:
        gpy.kern.lengthscale[:] = np.nextafter(gpy.kern.lengthscale.values, np.inf)  # recomputes
        by_variance, *by_length, by_noise = gpy.gradient * gpy.param_array
        return np.hstack([gpy.log_likelihood(), by_length, 2 * by_variance, 2 * by_noise])

    def with_george() -> np.ndarray:
        geo.compute(x)
        by_noise, by_variance, *by_length = 2 * geo.grad_log_likelihood(y)
        return np.hstack([geo.log_likelihood(y), by_length, by_variance, by_noise])

    lengthscale = ell if d > 1 else float(ell[0])
    return {
        "gpcore": lambda: ours(gp.SquaredExponential(lengthscale, SIGMA_F), x, y),
        "scikit-learn": sklearn_likelihood(sk.RBF(lengthscale), x, y),
        "GPy": with_gpy,
        "george": with_george,
        "tinygp": lambda: np.hstack(jax.device_get(tiny(*on_device))),
    }


def prediction_calls(n: int, m: int, draws: int, d: int = 1) -> Calls:
    """Condition on n points, then give the mean and variance of f at m points, or draw from f."""
    x, y, ell = data(n, d)
    x_new = data(m, d)[0] if d > 1 else np.linspace(0, 10, m)[:, None]
    lengthscale = ell if d > 1 else float(ell[0])
    theta = np.log([*ell, SIGMA_F, SIGMA_N])

    def with_gpcore() -> Any:
        model = gp.GP(gp.SquaredExponential(lengthscale, SIGMA_F), SIGMA_N)
        f = model.condition(x, y).predict(x_new)
        return f.sample(draws, rng=0) if draws else (f.mean, f.var)

    def with_sklearn() -> Any:
        kernel = SIGMA_F**2 * sk.RBF(lengthscale)
        model = GaussianProcessRegressor(kernel, alpha=SIGMA_N**2, optimizer=None).fit(x, y)
        if draws:
            return model.sample_y(x_new, draws)
        mean, std = model.predict(x_new, return_std=True)
        return mean, std**2

    def with_gpy() -> Any:
        model = gpy_model(x, y, ell)
        if draws:
            return model.posterior_samples_f(x_new, size=draws)
        return np.hstack(model.predict_noiseless(x_new)).T

    def with_george() -> Any:
        model = george_model(ell)
        model.compute(x)
        if draws:
            return model.sample_conditional(y, x_new, draws)
        return model.predict(y, x_new, return_var=True)

    @jax.jit
    def with_tinygp(theta: Any, x: Any, y: Any, x_new: Any) -> Any:
        f = tinygp_model(theta, x).condition(y, x_new).gp
        return f.sample(jax.random.key(0), (draws,)) if draws else (f.mean, f.variance)

    return {
        "gpcore": with_gpcore,
        "scikit-learn": with_sklearn,
        "GPy": with_gpy,
        "george": with_george,
        "tinygp": lambda: jax.device_get(with_tinygp(theta, x, y, x_new)),
    }
