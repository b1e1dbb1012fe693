"""Exact regression: Rasmussen & Williams's Algorithm 2.1, with A = K + σn²I."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import inputs, interpolation, linalg, low_rank
from .fit import RESTARTS, Optimum, fit
from .fit_ranges import noise_range
from .gaussian import Conditioning, Gaussian
from .inputs import Columns
from .kernels import Kernel, check_kernel
from .kernels_combined import component
from .linalg import Array
from .objects import Immutable, show
from .parameters import unflatten
from .triangle import Triangle, triangle

BATCH = 2**22  # the most entries of K* that a prediction holds at once

type Mean = float | Callable[[Array], ArrayLike]


class Terms(NamedTuple):
    """The three terms that add up to the log marginal likelihood, with r = y − m(x)."""

    data_fit: float  # −½ rᵀA⁻¹r
    complexity: float  # −½ log |A|
    constant: float  # −(n/2) log 2π


class GP(Immutable):
    """The model y = f(x) + ε, where f is a Gaussian process and ε is independent Gaussian noise.

    Parameters
    ----------
    kernel : Kernel
        The covariance of f.
    sigma_n : float, or array of shape (n,)
        The standard deviation of the noise: one for all observations, or one for each.
    mean : float or function
        The mean of f. A function is given x with shape (n,) if it has one column and (n, d)
        otherwise, with dates as days, and returns shape (n,).

    Examples
    --------
    >>> import gpcore as gp
    >>> model = gp.GP(gp.SquaredExponential(), sigma_n=0.1**0.5)
    >>> f = model.condition([-1, 1], [0.5, -0.3]).predict([0])
    >>> f.mean.round(4), f.var.round(4)
    (array([0.0982]), array([0.4044]))
    """

    kernel: Kernel
    sigma_n: Any
    mean: Mean

    def __init__(self, kernel: Kernel, sigma_n: ArrayLike = 0.0, mean: Mean = 0.0) -> None:
        vars(self).update(
            kernel=check_kernel(kernel),
            sigma_n=inputs.as_positive(sigma_n, "sigma_n", zero=True, many=True),
            mean=inputs.as_mean(mean),
        )

    def predict(self, x_new: ArrayLike) -> Gaussian:
        """The prior over f at x_new, of shape (m,) or (m, d)."""
        return GP(self.kernel, mean=self.mean).condition([], []).predict(x_new)

    def predict_observations(self, x_new: ArrayLike, sigma_n: ArrayLike | None = None) -> Gaussian:
        """The prior over noisy observations at x_new, with the model's noise or the given one."""
        return add_noise(self.predict(x_new), self.sigma_n if sigma_n is None else sigma_n)

    def condition(self, x: ArrayLike, y: ArrayLike) -> Posterior:
        """The posterior given y (n,) at x (n,) or (n, d), with the hyperparameters as they are."""
        posterior = Posterior(self, *inputs.as_data(x, y))
        posterior._warn_if_impossible()
        return posterior

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        fixed: Iterable[str] = (),
        priors: Mapping[str, Any] | None = None,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        restarts: int = RESTARTS,
        quiet: bool = False,
    ) -> Posterior:
        """The posterior with the hyperparameters that maximise the marginal likelihood.

        A constant mean becomes the mean of y. A mean function, and noise given point by point,
        stay as they are. The data may be in any units, and the result is repeatable.

        Parameters
        ----------
        x, y : arrays of shape (n,) or (n, d), and (n,)
        fixed : names
            What to leave as given: ``"sigma_n"``, ``"mean"``, or names from
            ``kernel.parameters``. In a sum or product, ``"period"`` means every period and
            ``"Periodic"`` all of that kernel's parameters.
        priors : {name: prior}
            A ``scipy.stats`` distribution, or a function giving the log density, over the
            parameter itself (not its logarithm). Its log density is added to what is maximised.
        bounds : {name: (lower, upper)}
            These replace the wide bounds that are taken from the data's scale. An end that is
            None, 0 or infinite is left as it was.
        restarts : int
            How many starts to try besides the given values. A sweep of each lengthscale and period
            follows, and more starts if the data are few and the best optimum is in doubt. With 0,
            the fit only climbs from the given values.
        quiet : bool
            Show no progress and raise no `FitWarning`. The posterior's ``notes`` are still kept.

        Examples
        --------
        >>> import gpcore as gp
        >>> x = np.arange(20)
        >>> y = np.sin(x / 3) + 0.1 * np.sin(x**2)
        >>> posterior = gp.GP(gp.SquaredExponential()).fit(1000 * x, y)
        >>> round(posterior.kernel.lengthscale, -2), round(posterior.sigma_n, 2)
        (6600.0, 0.07)
        """
        x, y, columns = inputs.as_data(x, y)
        inputs.check_size(len(x), len(x))
        fixed = inputs.as_names(fixed, "fixed")
        mean, residual, spread = centre(self.mean, x, y, keep="mean" in fixed)
        one_noise = isinstance(self.sigma_n, float)
        handled = ["mean"] if one_noise else ["mean", "sigma_n"]
        as_noise = -0.5 * len(y) * (math.log(2 * math.pi * spread**2) + 1) if spread else None
        posterior = fit(
            lambda kernel, sigma_n=self.sigma_n: GP(kernel, sigma_n, mean),
            lambda model: Posterior(model, x, y, columns),
            self.kernel,
            x,
            residual,
            spread,
            positive={"sigma_n": (self.sigma_n, noise_range(spread))} if one_noise else {},
            baseline=as_noise,
            exact=one_noise,
            fixed=[name for name in fixed if name not in handled],
            priors=priors,
            bounds=bounds,
            restarts=restarts,
            quiet=quiet,
        )
        if not quiet:
            posterior._warn_if_impossible()
        return posterior

    def __repr__(self) -> str:
        return f"GP({self.kernel!r}, sigma_n={show(self.sigma_n)}, mean={show(self.mean)})"


class Posterior(Immutable):
    """A `GP` conditioned on data. Made by `GP.condition` or `GP.fit`.

    Attributes
    ----------
    model : GP
        The prior. Its ``kernel``, ``sigma_n`` and ``mean`` are attributes here too.
    x, y : arrays of shape (n, d) and (n,)
        The data, less any noise-free repeats.
    L : array of shape (n, n)
        The Cholesky factor of A = K + σn²I.
    alpha : array of shape (n,)
        A⁻¹(y − m(x)), the weight of each observation's kernel in the posterior mean.
    jitter : float
        What had to be added to the diagonal of A to factorise it. Usually 0.
    optima : tuple of Optimum
        After `fit`, the distinct optima that it found, best first.
    notes : tuple of str
        After `fit`, any reasons to doubt the result.
    """

    model: GP
    kernel: Kernel
    sigma_n: Any
    mean: Mean
    x: Array
    y: Array
    L: Array
    alpha: Array
    jitter: float
    optima: tuple[Optimum, ...] = ()
    notes: tuple[str, ...] = ()
    _given: Conditioning
    _K: Triangle
    _columns: Columns

    def __init__(self, model: GP, x: Array, y: Array, columns: Columns) -> None:
        inputs.check_size(len(x), len(x))
        x, y, sigma_n = inputs.observations(x, y, model.sigma_n)
        residual = inputs.residual(model.mean, x, y)
        with linalg.threads_for(len(x)):
            K = triangle(model.kernel, x, sigma_n)
            given = Conditioning(lambda: linalg.add_to_diagonal(K.build(), sigma_n**2), residual)
        vars(self).update(
            model=model, kernel=model.kernel, sigma_n=sigma_n, mean=model.mean, x=x, y=y,
            L=given.L, alpha=given.alpha, jitter=given.jitter, _given=given, _K=K, _columns=columns,
        )  # fmt: skip

    def predict(self, x_new: ArrayLike, part: int | Kernel | None = None) -> Gaussian:
        """The posterior over the function f, without noise.

        Parameters
        ----------
        x_new : array of shape (m,) or (m, d)
        part : int or Kernel, optional
            If the kernel is a sum, predict only one additive component: give its position in
            ``kernel.parts``, or one of those parts, or a sum of them. The mean is left out.
        """
        x = self.x if x_new is self.x else self._columns.read(x_new)
        k, mean = (self.kernel, self.mean) if part is None else (component(self.kernel, part), 0.0)
        given, n = self._given, len(self.x)
        points, fill_in = interpolation.stand_ins(k, x, n, self.sigma_n)  # usually x itself
        batches = list(linalg.row_blocks(len(points), n, entries=BATCH))

        def K_star(rows: slice) -> Array:
            return k.matrix(self.x, points[rows]).T if kept is None else kept

        def whole_K_star() -> Array:
            return K_star(slice(None)) if points is x else k.matrix(self.x, x).T

        def var() -> Array:  # k** − k*ᵀA⁻¹k*, equation 2.26
            prior = k.variance(points)
            var = np.empty(len(points))
            for rows in batches:
                var[rows] = given.var(prior[rows], K_star(rows))
            if not (var >= -1e-8 * prior).all():  # raise if the kernel is to blame, not rounding
                suspects = np.vstack([self.x.reshape(n, x.shape[1]), points[np.argmin(var)]])
                linalg.cholesky(k.matrix(suspects, suspects))
            return var if points is x else np.minimum(fill_in(var), prior[0])

        def cov() -> Array:  # K** − K*ᵀA⁻¹K*, equation 2.24
            prior = k.matrix(x, x)
            if not k._is_trusted():
                linalg.cholesky(prior)  # raises if a user's own kernel is not valid
            return given.cov(prior, whole_K_star())

        def thin_factor() -> Array | None:
            return low_rank.posterior_factor(k, x, given, whole_K_star)

        shift = np.zeros(len(points))
        with linalg.one_thread():
            kept = k.matrix(self.x, points).T if len(batches) <= 1 else None  # if it is small
            for rows in batches:
                shift[rows] = given.mean(shift[rows], K_star(rows))
        mu = inputs.mean_at(mean, x) + fill_in(shift)  # m(x*) + k*ᵀα, equation 2.25
        if not np.isfinite(mu).all():
            raise ValueError("The kernel gave NaN or infinity at x_new: check its formula.")
        return Gaussian.lazy(mu, var, cov, thin_factor)

    def predict_observations(self, x_new: ArrayLike, sigma_n: ArrayLike | None = None) -> Gaussian:
        """The posterior over new noisy observations y = f + ε at x_new, of shape (m,) or (m, d).

        If the model has a noise level for each point, give the new points' noise as `sigma_n`.
        """
        if sigma_n is None and np.ndim(self.sigma_n):
            raise ValueError(
                "The model has a sigma_n for each training point, so it cannot know the noise at "
                "new ones. Call predict_observations(x_new, sigma_n=...)."
            )
        return add_noise(self.predict(x_new), self.sigma_n if sigma_n is None else sigma_n)

    @property
    def terms(self) -> Terms:
        """The log marginal likelihood's ``data_fit``, ``complexity`` and ``constant`` terms."""
        z = self._given.whitened
        data_fit, complexity = -0.5 * float(z.dot(z)), -0.5 * linalg.log_determinant(self.L)
        return Terms(data_fit, complexity, -0.5 * len(z) * math.log(2 * math.pi))

    @property
    def log_marginal_likelihood(self) -> float:
        """log p(y | x), in the units of y (Rasmussen & Williams, equation 2.30)."""
        return sum(self.terms)

    def gradient(self) -> dict[str, Any]:
        """∂LML/∂log θ = ½ tr((ααᵀ − A⁻¹) ∂A/∂log θ) for each parameter θ, by name.

        This is Rasmussen & Williams's equation 5.9. A parameter that is an array, such as one
        lengthscale per column, gets an array.
        """
        noise = self.sigma_n**2
        with linalg.threads_for(len(self.x)):
            if (W := low_rank.inverse_triangle(self._K, noise + self.jitter)) is None:
                W = linalg.inverse_triangle(self.L)
            W = linalg.subtract_outer(W, self.alpha)  # the upper triangle of A⁻¹ − ααᵀ
            diagonal = linalg.diagonal(W)
            by_noise = -noise * diagonal  # since ∂A/∂log σn = 2σn²I
            diagonal *= 0.5  # each entry off the diagonal stands for two, which cancels the ½
            W = self._K.arrange(W)
            del diagonal  # or it would keep the square array alive
            gradient = unflatten(-self._K.trace(W), self.kernel.parameters)
        gradient["sigma_n"] = float(np.add.reduce(by_noise)) if type(noise) is float else by_noise
        return gradient

    def leave_one_out(self) -> Gaussian:
        """For each observation, its prediction from all the others, noise included.

        The n predictions (Rasmussen & Williams, equation 5.12) are returned as independent
        components, so ``logpdf(y)`` is the leave-one-out log predictive probability.

        Examples
        --------
        >>> import gpcore as gp
        >>> model = gp.GP(gp.SquaredExponential(), sigma_n=0.1)
        >>> model.condition([0, 1, 2], [0, 1, 0.5]).leave_one_out().mean[2].round(4)
        np.float64(0.8134)
        >>> model.condition([0, 1], [0, 1]).predict([2]).mean[0].round(4)
        np.float64(0.8134)
        """
        var = 1 / linalg.inverse_diagonal(self.L)
        return Gaussian.lazy(self.y - self.alpha * var, var.copy, lambda: np.diag(var))

    def _warn_if_impossible(self) -> None:
        if not self._given.is_consistent():
            warnings.warn(
                "No function that this kernel allows passes through the data, to within rounding, "
                f"so a jitter of {self.jitter:.0e} is acting as noise. Give a larger sigma_n.",
                RuntimeWarning,
                stacklevel=3,
            )

    def __repr__(self) -> str:
        return f"{self.model!r}.condition(<{len(self.y)} observations>)"


def centre(mean: Mean, x: Array, y: Array, *, keep: bool) -> tuple[Mean, Array, float]:
    """The mean that a fit uses, y less that mean, and the root mean square of what is left.

    A constant mean becomes y's unless `keep`. A spread that is only rounding counts as 0.
    """
    if len(y) == 0:
        return mean, y, 0.0
    if not callable(mean) and not keep:
        mean = float(y[0] + np.mean(y - y[0]))  # exact when y is constant
    residual = inputs.residual(mean, x, y)
    spread = math.sqrt(np.mean(residual**2))
    return mean, residual, spread if spread > 4 * linalg.EPSILON * np.abs(y).max() else 0.0


def add_noise(f: Gaussian, sigma_n: ArrayLike) -> Gaussian:
    """The distribution of f + ε, where ε is independent with standard deviation sigma_n."""
    noise = inputs.as_noise(sigma_n, len(f.mean)) ** 2
    return Gaussian.lazy(
        f.mean, lambda: f.var + noise, lambda: linalg.add_to_diagonal(f.cov.copy(), noise)
    )
