"""Kernels for functions that repeat, exactly or roughly."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .kernels import Contraction, Kernel, check_columns
from .kernels_radial import exp
from .linalg import Array
from .objects import read_only


class Periodic(Kernel):
    """k = σf² exp(−2 sin²(π(x − x′)/p)/ℓ²).

    With several columns the exponent is summed over them. Putting the Euclidean distance into the
    sine instead would not give a valid kernel.

    Parameters
    ----------
    period : float, or one for each column
    lengthscale : float, or one for each column
        Has no units: near r = 0 this is a squared exponential with lengthscale ℓp/2π.
    sigma_f : float

    Examples
    --------
    >>> Periodic(period=2)([0], [0, 1, 2]).round(4)
    array([[1.    , 0.1353, 1.    ]])
    """

    period: Any = 1.0
    lengthscale: Any = 1.0
    sigma_f: float = 1.0
    vectors = ("period", "lengthscale")

    def covariance(self, x: Array, x2: Array) -> Array:
        return Periodic.linearise(self, x, x2)[0]  # a subclass's `linearise` may call this

    def variance(self, x: Array) -> Array:
        return np.full(len(x), self.sigma_f**2)

    def contract(self, weights: Array, x: Array, x2: Array | None = None) -> Array:
        if x2 is None:
            return np.append(np.zeros(len(self.values) - 1), 2 * self.sigma_f**2 * weights.sum())
        return self.linearise(x, x2)[1](weights)

    def linearise(self, x: Array, x2: Array) -> tuple[Array, Contraction]:
        # A squared exponential on a circle: a chord's squared length is 4 sin²(π(x − x′)/p).
        a, b = self._on_circle(x), self._on_circle(x2)
        K = cdist(a, b, "sqeuclidean")
        K *= -0.5
        K = exp(K)
        K *= self.sigma_f**2
        return K, partial(self._contract, x, x2, a, b, K)

    def spectrum(self, omega: Array) -> Array:
        raise ValueError(
            "A periodic kernel has no spectral density: its spectrum is made of lines."
        )

    def _contract(self, x: Array, x2: Array, a: Array, b: Array, K: Array, weights: Array) -> Array:
        G, d = weights * K, x.shape[1]
        by_period, by_length = np.empty(d), np.empty(d)
        for j in range(d):
            u, v = a[:, j::d], b[:, j::d]  # column j's cosine and sine, over ℓ
            sine = (u[:, ::-1] * [1, -1]) @ v.T  # sin(2π(x − x′)/p)/ℓ²
            sine *= np.subtract.outer(x[:, j], x2[:, j])
            by_period[j] = np.vdot(G, sine)
            by_length[j] = np.vdot(G, cdist(u, v, "sqeuclidean"))
        by_period *= 2 * np.pi / self.period
        by_parameter = [
            by_period if np.ndim(self.period) else by_period.sum(),
            by_length if np.ndim(self.lengthscale) else by_length.sum(),
            2 * G.sum(),
        ]
        return np.concatenate(by_parameter, axis=None)

    def _on_circle(self, x: Array) -> Array:
        check_columns(self.period, "periods", x)
        check_columns(self.lengthscale, "lengthscales", x)
        angle = angles(x, self.period)
        return np.concatenate([f(angle) / self.lengthscale for f in (np.cos, np.sin)], axis=1)


class SpectralMixture(Kernel):
    """k = Σ σf² exp(−τ²/2ℓ²) cos(2πfτ), summed over components, with τ = x − x′.

    Each component puts a Gaussian peak in the spectrum at ω = ±2πf, with standard deviation 1/ℓ.
    With several columns, each component is a product over them.

    Parameters
    ----------
    frequency : float, or one for each component
        f, in cycles per unit of x. It may be 0.
    lengthscale : float, or one for each component
    sigma_f : float, or one for each component

    Examples
    --------
    >>> SpectralMixture(frequency=[0.5, 1], lengthscale=10, sigma_f=[2, 1])([0], [0, 1]).round(3)
    array([[ 5.   , -2.985]])
    """

    frequency: Any = 1.0
    lengthscale: Any = 1.0
    sigma_f: Any = 1.0
    vectors = ("frequency", "lengthscale", "sigma_f")

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = {name: np.size(value) for name, value in self.parameters.items()}
        count = max(sizes.values())
        if not count or set(sizes.values()) - {1, count}:
            raise ValueError(f"Give one value for each component, but the counts are {sizes}.")
        for name, value in self.parameters.items():
            vars(self)[name] = read_only(value * np.ones(count))

    def covariance(self, x: Array, x2: Array) -> Array:
        tau2, K = cdist(x, x2, "sqeuclidean"), np.zeros((len(x), len(x2)))
        for f, ell, sigma_f in self._components():
            cosines = [wave(u, v, f) for u, v in zip(x.T, x2.T, strict=True)]
            K += math.prod(cosines, start=sigma_f**2 * np.exp(-0.5 / ell**2 * tau2))
        return K

    def variance(self, x: Array) -> Array:
        return np.full(len(x), np.sum(self.sigma_f**2))

    def contract(self, weights: Array, x: Array, x2: Array | None = None) -> Array:
        if x2 is None:
            return np.append(np.zeros(2 * len(self.sigma_f)), 2 * self.sigma_f**2 * weights.sum())
        tau2, pairs = cdist(x, x2, "sqeuclidean"), list(zip(x.T, x2.T, strict=True))
        result = np.zeros((3, len(self.sigma_f)))
        for q, (f, ell, sigma_f) in enumerate(self._components()):
            envelope = sigma_f**2 * weights * np.exp(-0.5 / ell**2 * tau2)
            cosines = [wave(u, v, f) for u, v in pairs]
            for j, (u, v) in enumerate(pairs):
                others = math.prod(cosines[:j] + cosines[j + 1 :], start=envelope)
                change = wave(u, v, f, phase=np.pi / 2) * np.subtract.outer(u, v)
                result[0, q] += 2 * np.pi * f * np.vdot(others, change)
            G = math.prod(cosines, start=envelope)
            result[1:, q] = np.vdot(G, tau2) / ell**2, 2 * G.sum()
        return result.ravel()

    def spectrum(self, omega: Array) -> Array:
        S = np.zeros(len(omega))
        for f, ell, sigma_f in self._components():
            peaks = sum(np.exp(-0.5 * (ell * (omega + 2 * np.pi * c)) ** 2) for c in (-f, f))
            S += sigma_f**2 * np.prod(math.sqrt(np.pi / 2) * ell * peaks, axis=1)
        return S

    def _components(self) -> Iterator[tuple[float, float, float]]:
        return zip(self.frequency, self.lengthscale, self.sigma_f, strict=True)


def angles(x: Array, period: float | Array) -> Array:
    """2πx/p with whole turns removed first, which is exact, so that large x costs no digits."""
    return 2 * np.pi / period * np.fmod(x, period)


def wave(u: Array, v: Array, frequency: float, phase: float = 0.0) -> Array:
    """cos(2πf(uᵢ − vⱼ) + phase), shape (n, m), from n + m sines and cosines rather than nm."""
    period = 1 / frequency if frequency else math.inf
    a, b = angles(u, period) + phase, angles(v, period)
    return np.outer(np.cos(a), np.cos(b)) + np.outer(np.sin(a), np.sin(b))
