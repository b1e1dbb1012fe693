"""The two likelihoods of a label y = ±1. Each is p(y | f) = σ(z), with z = yf and σ an S-curve."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, expit, log_expit, log_ndtr, ndtr

from .linalg import Array


class LogCurve(NamedTuple):
    """The logarithm of a probability, with its slope and minus its second derivative."""

    value: Array
    slope: Array
    curvature: Array


class Probit:
    """σ = Φ, the Gaussian distribution function: y is the sign of f plus noise of variance 1."""

    def log_likelihood(self, z: Array) -> LogCurve:
        """log σ(z) and its derivatives (Rasmussen & Williams, equation 3.16)."""
        ratio = math.sqrt(2 / math.pi) / erfcx(-z / math.sqrt(2))  # φ(z)/Φ(z), without 0/0
        return LogCurve(log_ndtr(z), ratio, (ratio * (ratio + z)).clip(0, 1))

    def log_curvature_slope(self, z: Array) -> Array:
        """d log W/dz, where W is the curvature."""
        ratio = self.log_likelihood(z).slope
        return 1 / (ratio + z) - 2 * ratio - z

    def average(self, mean: Array, var: Array) -> Array:
        """E[σ(z)] for a Gaussian z (equation 3.82)."""
        return ndtr(mean / np.sqrt(1 + var))

    def log_average(self, mean: Array, var: Array) -> LogCurve:
        """The logarithm of `average`, with its derivatives in the mean."""
        scale = np.sqrt(1 + var)
        value, slope, curvature = self.log_likelihood(mean / scale)
        return LogCurve(value, slope / scale, curvature / scale**2)


class Logit:
    """σ(z) = 1/(1 + e⁻ᶻ), the logistic function.

    Its Gaussian average has no closed form. But logistic noise is Gaussian noise whose standard
    deviation is 2ψ, where ψ has Kolmogorov's distribution (Andrews and Mallows, 1974). So the
    average is a mixture of probit averages, which the trapezium rule sums to about 12 digits.
    """

    def __init__(self) -> None:
        psi, k = np.geomspace(0.19, 4.6, 30), np.arange(1, 40)[:, None]
        density = psi * ((-1) ** (k + 1) * k**2 * np.exp(-2 * (k * psi) ** 2)).sum(axis=0)
        weights = psi * np.abs(density)  # the nodes are evenly spaced in log ψ
        self.noise_variances, self.weights = 4 * psi[:, None] ** 2, weights / weights.sum()

    def log_likelihood(self, z: Array) -> LogCurve:
        """log σ(z) and its derivatives (Rasmussen & Williams, equation 3.15)."""
        slope = expit(-z)
        return LogCurve(log_expit(z), slope, slope * expit(z))

    def log_curvature_slope(self, z: Array) -> Array:
        """d log W/dz, where W is the curvature."""
        return -np.tanh(z / 2)

    def average(self, mean: Array, var: Array) -> Array:
        """E[σ(z)] for a Gaussian z, accurate relative to its size."""
        _, log_factor, mean = self._reflect(mean, var)
        mixture = self.weights @ ndtr(mean / np.sqrt(var + self.noise_variances))
        return np.minimum(np.exp(log_factor) * mixture, 1.0)

    def log_average(self, mean: Array, var: Array) -> LogCurve:
        """The logarithm of `average`, with its derivatives in the mean."""
        far, log_factor, mean = self._reflect(mean, var)
        parts = Probit().log_average(mean, var + self.noise_variances - 1)
        largest = parts.value.max(axis=0)
        shares = self.weights[:, None] * np.exp(parts.value - largest)
        total = shares.sum(axis=0)
        slope = (shares * parts.slope).sum(axis=0) / total
        curvature = (shares * (parts.curvature - (parts.slope - slope) ** 2)).sum(axis=0) / total
        value = log_factor + largest + np.log(total)
        return LogCurve(value, np.where(far, 1 - slope, slope), np.maximum(curvature, 0))

    def _reflect(self, mean: Array, var: Array) -> tuple[np.ndarray, Array, Array]:
        """Leave the far tail: as σ(z) = eᶻσ(−z), the average at μ is exp(μ + v/2) × that at −μ − v.

        Returns which means were moved, the logarithm of the factor, and the new means.
        """
        far = mean < -var / 2
        return far, np.where(far, mean + var / 2, 0.0), np.where(far, -mean - var, mean)


type Link = Probit | Logit
LINKS: dict[str, Link] = {"probit": Probit(), "logit": Logit()}
