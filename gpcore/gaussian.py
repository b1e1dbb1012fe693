"""The multivariate Gaussian, and the conditioning formula on which the whole book rests."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from . import linalg
from .inputs import as_array, as_indices, as_positive, as_vector, check_size
from .linalg import Array
from .objects import Immutable, read_only, show


class Conditioning:
    """The conditioning formula, for observed values x₂ and any x₁ jointly Gaussian with them::

        mean of x₁ given x₂ = μ₁ + Σ₁₂ α,      where α = Σ₂₂⁻¹ (x₂ − μ₂)
        covariance          = Σ₁₁ − VᵀV,       where V = L⁻¹ Σ₂₁ and LLᵀ = Σ₂₂

    Parameters
    ----------
    cov : array of shape (n, n), or a function that builds one
        Σ₂₂, the covariance of what was observed.
    residual : array of shape (n,)
        x₂ − μ₂.
    """

    def __init__(self, cov: Array | Callable[[], Array], residual: Array) -> None:
        self.residual = residual
        L, self.jitter = linalg.cholesky(cov)
        self.L = read_only(L)
        self.whitened = linalg.solve_lower(L, residual)
        self.alpha = read_only(linalg.solve_lower(L, self.whitened, transpose=True))

    def is_consistent(self) -> bool:
        """Whether the values could have been observed, or only jitter has made them possible."""
        if self.jitter == 0:
            return True
        missed = self.jitter * np.abs(self.alpha).max()  # how far jitter lets a value slip
        return bool(missed <= 0.01 * np.abs(self.residual).max() + 10 * self.jitter**0.5)

    def mean(self, prior_mean: Array, cross: Array) -> Array:
        """The conditional mean, from μ₁ of shape (m,) and Σ₁₂ of shape (m, n)."""
        return prior_mean + cross @ self.alpha

    def cov(self, prior_cov: Array, cross: Array) -> Array:
        """The conditional covariance, from Σ₁₁ of shape (m, m) and Σ₁₂ of shape (m, n)."""
        explained = linalg.gram(self.whiten(cross))
        return np.subtract(prior_cov, explained, out=explained)

    def var(self, prior_var: Array, cross: Array) -> Array:
        """The diagonal of `cov`, from the diagonal of Σ₁₁."""
        V = self.whiten(cross)
        return prior_var - np.einsum("ij,ij->j", V, V)

    def whiten(self, cross: Array) -> Array:
        """V = L⁻¹Σ₂₁, of shape (n, m), from Σ₁₂."""
        with linalg.threads_for_product((len(self.L) * cross.size) ** (1 / 3)):
            return linalg.solve_lower(self.L, cross.T)


class Gaussian(Immutable):
    """A Gaussian distribution over d numbers.

    Parameters
    ----------
    mean : array of shape (d,)
    cov : array of shape (d, d)
        Symmetric and positive semidefinite. It may be singular.

    Examples
    --------
    >>> joint = Gaussian([0, 0], [[1, 0.85], [0.85, 1]])
    >>> joint.condition([0], [1.6])
    Gaussian(mean=[1.36], cov=[[0.2775]])
    >>> joint.sample(5, rng=0).shape
    (5, 2)
    """

    mean: Array
    _var: Callable[[], Array]
    _cov: Callable[[], Array]
    _quick_factor: Callable[[], Array | None] | None = None

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        self.mean = as_vector(mean, "mean")
        matrix, d = np.atleast_2d(as_array(cov, "cov")), len(self.mean)
        if matrix.shape != (d, d):
            raise ValueError(
                f"mean has {d} component(s), so cov must have shape {(d, d)}, not {np.shape(cov)}."
            )
        if d and np.abs(matrix - matrix.T).max() > 1e-6 * np.abs(matrix).max():
            raise ValueError("cov must be symmetric.")
        matrix = (matrix + matrix.T) / 2
        linalg.cholesky(matrix)  # refuses a matrix that is not positive semidefinite
        self._var, self._cov = matrix.diagonal, matrix.copy

    @classmethod
    def lazy(
        cls,
        mean: Array,
        var: Callable[[], Array],
        cov: Callable[[], Array],
        factor: Callable[[], Array | None] | None = None,
    ) -> Gaussian:
        """A Gaussian whose variances and covariance are computed only when they are asked for.

        Nothing is checked, and `cov` must return a new array. `factor` may offer a quicker way
        to ``linalg.factor(cov)``.
        """
        gaussian = cls.__new__(cls)
        vars(gaussian).update(mean=read_only(mean), _var=var, _cov=cov, _quick_factor=factor)
        return gaussian

    @cached_property
    def var(self) -> Array:
        """The variances, shape (d,). Rounding never makes one negative."""
        return read_only(np.maximum(self._var(), 0.0))

    @cached_property
    def std(self) -> Array:
        """The standard deviations, shape (d,)."""
        return read_only(np.sqrt(self.var))

    @cached_property
    def cov(self) -> Array:
        """The covariance matrix, shape (d, d)."""
        check_size(len(self.mean), len(self.mean))
        cov = self._cov()
        np.fill_diagonal(cov, self.var)
        return read_only(cov)

    def marginal(self, indices: ArrayLike) -> Gaussian:
        """The distribution of the components at `indices`: a sub-block of mean and covariance."""
        keep = as_indices(indices, len(self.mean))
        return Gaussian.lazy(
            self.mean[keep], lambda: self.var[keep], lambda: self.cov[np.ix_(keep, keep)]
        )

    def condition(self, indices: ArrayLike, values: ArrayLike) -> Gaussian:
        """The distribution of the other components, given that those at `indices` are `values`."""
        seen, values = as_indices(indices, len(self.mean)), as_vector(values, "values")
        if len(seen) != len(values):
            raise ValueError(f"There are {len(seen)} indices but {len(values)} values.")
        rest = np.delete(np.arange(len(self.mean)), seen)
        given = Conditioning(self.cov[np.ix_(seen, seen)], values - self.mean[seen])
        if not given.is_consistent():
            raise ValueError(
                "Those values are impossible: the covariance is singular, and ties the observed "
                "components together in a way that the values break."
            )
        cross = self.cov[np.ix_(rest, seen)]
        cov = given.cov(self.cov[np.ix_(rest, rest)], cross)
        return Gaussian.lazy(given.mean(self.mean[rest], cross), cov.diagonal, cov.copy)

    def logpdf(self, x: ArrayLike) -> Any:
        """The log density: a float at one point of shape (d,), an array at points (..., d).

        When d is 1, a sequence of numbers counts as that many points.
        """
        points, d = np.atleast_1d(as_array(x, "x")), len(self.mean)
        if d == 1 and points.shape[-1] != 1:
            points = points[..., None]
        if points.shape[-1] != d:
            raise ValueError(f"x has {points.shape[-1]} component(s), but the Gaussian has {d}.")
        L = linalg.try_cholesky(self.cov)
        if L is None:
            raise ValueError("The covariance is singular, so this Gaussian has no density.")
        z = linalg.solve_lower(L, (points - self.mean).reshape(-1, d).T)
        log_p = -0.5 * ((z**2).sum(axis=0) + linalg.log_determinant(L) + d * math.log(2 * math.pi))
        return float(log_p[0]) if points.ndim == 1 else log_p.reshape(points.shape[:-1])

    def interval(self, probability: float = 0.95) -> tuple[Array, Array]:
        """The lower and upper ends, each of shape (d,), of each component's central interval."""
        if as_positive(probability, "probability") >= 1:
            raise ValueError(f"probability must lie between 0 and 1, but got {probability}.")
        half_width = -ndtri((1 - probability) / 2) * self.std
        return self.mean - half_width, self.mean + half_width

    def sample(self, n: int = 1, rng: int | np.random.Generator | None = None) -> Array:
        """n draws μ + Lz, shape (n, d). `rng` is a seed or a NumPy generator."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise ValueError(f"The number of draws must be a whole number, but got {n!r}.")
        check_size(int(n), len(self.mean))
        L = self._factor
        z = np.random.default_rng(rng).standard_normal((n, len(self.mean)))
        with linalg.threads_for((n * L.size) ** (1 / 3)):
            return self.mean + z[:, : L.shape[1]] @ L.T

    def from_normals(self, z: ArrayLike) -> Array:
        """Turn standard normals z of shape (k, d) into draws μ + zΣ^½ of shape (k, d).

        The square root is the symmetric one, so for fixed z the draws change smoothly with Σ.
        """
        z, d = as_array(z, "z"), len(self.mean)
        if z.shape[-1:] != (d,):
            raise ValueError(f"z must have shape (k, {d}), but has shape {z.shape}.")
        with linalg.threads_for(d):
            return self.mean + z @ self._root

    @cached_property
    def _factor(self) -> Array:
        check_size(len(self.mean), len(self.mean))
        quick = self._quick_factor() if self._quick_factor else None
        return linalg.factor(self.cov) if quick is None else quick

    @cached_property
    def _root(self) -> Array:
        return linalg.symmetric_root(self.cov)

    def __reduce__(self) -> tuple:
        return Gaussian.lazy, (self.mean, self.var.copy, self.cov.copy)

    def __repr__(self) -> str:
        d = len(self.mean)
        cov = show(self.cov) if d <= 6 else f"<array of shape {(d, d)}>"
        return f"Gaussian(mean={show(self.mean)}, cov={cov})"
