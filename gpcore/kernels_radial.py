"""Kernels that depend only on the scaled distance r = ‖(x − x′)/ℓ‖."""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaln, k0, kv

from .bessel import matern_correlation
from .distances import Shares, squared_distances, with_shares
from .inputs import as_positive
from .kernels import Contraction, Kernel, check_columns
from .linalg import Array, smallest


class Radial(Kernel):
    """k = σf² ρ(r²). A subclass gives the correlation ρ and its slope.

    A sequence of lengthscales gives each column its own: automatic relevance determination.
    """

    vectors = ("lengthscale",)

    def correlation(self, r2: Array) -> Array:
        """ρ at the squared scaled distances r2."""
        raise NotImplementedError

    def slope(self, r2: Array, K: Array) -> Array:
        """−2 dk/dr², given k, so that ∂k/∂log ℓ = slope × r². Any finite value will do at r = 0."""
        raise NotImplementedError

    def shape_derivatives(self, r2: Array, K: Array) -> list[Array]:
        """∂k/∂log θ, given k, for each parameter that comes before the lengthscale."""
        return []

    def unit_spectrum(self, w2: Array, d: int) -> Array:
        """The spectral density in d dimensions at ‖ω‖² = w2, when ℓ = σf = 1."""
        raise ValueError(f"No spectral density is known for {self!r}.")

    def covariance(self: Any, x: Array, x2: Array) -> Array:
        return self._at(squared_distances(x, x2, self.lengthscale))

    def variance(self: Any, x: Array) -> Array:
        check_columns(self.lengthscale, "lengthscales", x)
        return np.full(len(x), self.sigma_f**2)

    def contract(self: Any, weights: Array, x: Array, x2: Array | None = None) -> Array:
        if x2 is None:
            return np.append(np.zeros(len(self.values) - 1), 2 * self.sigma_f**2 * weights.sum())
        return self.linearise(x, x2)[1](weights)

    def linearise(self: Any, x: Array, x2: Array) -> tuple[Array, Contraction]:
        return self._linearise(*with_shares(x, x2, self.lengthscale))

    def contract_inputs(self: Any, weights: Array, x: Array, x2: Array) -> Array:
        r2 = squared_distances(x, x2, self.lengthscale)
        G = weights * self.slope(r2, self._at(r2))
        pull = G @ (x2 - x[0]) - G.sum(axis=1)[:, None] * (x - x[0])
        return pull / self.lengthscale**2

    def spectrum(self: Any, omega: Array) -> Array:
        check_columns(self.lengthscale, "lengthscales", omega)
        d = omega.shape[1]
        volume = np.prod(self.lengthscale * np.ones(d))
        w2 = ((omega * self.lengthscale) ** 2).sum(axis=1)
        return self.sigma_f**2 * volume * self.unit_spectrum(w2, d)

    def _is_smooth(self) -> bool:
        """Whether the slope is of order k, even at r = 0."""
        return False

    def _at(self: Any, r2: Array) -> Array:
        K = self.correlation(r2)
        K *= self.sigma_f**2
        return K

    def _linearise(
        self, r2: Array, shares: Shares, overwrite: bool = False
    ) -> tuple[Array, Contraction]:
        """`linearise` for distances in any layout. The contraction may `overwrite` its weights."""
        K = self._at(r2)
        return K, partial(self._contract, r2, K, shares, overwrite)

    def _contract(self, r2: Array, K: Array, shares: Shares, overwrite: bool, W: Array) -> Array:
        by_shape = [np.vdot(W, change) for change in self.shape_derivatives(r2, K)]
        by_amplitude = 2 * np.vdot(W, K)
        G = np.multiply(W, self.slope(r2, K), out=W if overwrite else None)
        return np.array([*by_shape, *shares(G), by_amplitude])


class SquaredExponential(Radial):
    """k = σf² exp(−r²/2), with r = ‖x − x′‖/ℓ. Its functions are infinitely smooth.

    Parameters
    ----------
    lengthscale : float, or one for each column
    sigma_f : float
        The standard deviation of the function's values.

    Examples
    --------
    >>> SquaredExponential(lengthscale=1.0, sigma_f=1.0)([0], [0, 1, 2]).round(4)
    array([[1.    , 0.6065, 0.1353]])
    """

    lengthscale: Any = 1.0
    sigma_f: float = 1.0

    def correlation(self, r2: Array) -> Array:
        return exp(-0.5 * r2)

    def slope(self, r2: Array, K: Array) -> Array:
        return K

    def unit_spectrum(self, w2: Array, d: int) -> Array:
        return (2 * math.pi) ** (d / 2) * np.exp(-0.5 * w2)

    def _is_smooth(self) -> bool:
        return True


class Matern(Radial):
    """k = σf² 2¹⁻ᵛ zᵛ Kᵥ(z)/Γ(ν), with z = √(2ν) ‖x − x′‖/ℓ.

    Its functions have ⌈ν⌉ − 1 mean-square derivatives. ν = ½ is the Ornstein–Uhlenbeck kernel.

    Parameters
    ----------
    nu : float
        Any positive order; 0.5, 1.5 and 2.5 have quick closed forms. `fit` leaves it as given.
    lengthscale : float, or one for each column
    sigma_f : float

    Examples
    --------
    >>> Matern(nu=0.5)([0], [0, 1]).round(4)
    array([[1.    , 0.3679]])
    """

    nu: float = 1.5
    lengthscale: Any = 1.0
    sigma_f: float = 1.0
    settings = ("nu",)

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["nu"] = as_positive(self.nu, "nu")

    def correlation(self, r2: Array) -> Array:
        z = self._z(r2)
        if self.nu not in (0.5, 1.5, 2.5):
            return matern_correlation(self.nu, z)
        rho = exp(-z)  # times 1, 1 + z or 1 + z + z²/3
        if self.nu > 1:
            z += 1
            rho *= z if self.nu == 1.5 else np.add(z, 5 / 3 * r2, out=z)
        return rho

    def slope(self, r2: Array, K: Array) -> Array:
        nu, z = self.nu, self._z(r2)
        if nu in (1.5, 2.5):  # 3k/(1 + z), or 5k/(3 + z²/(1 + z))
            z += 1
            if nu == 2.5:
                np.divide(r2, z, out=z)
                z += 3 / 5
            else:
                z *= 1 / 3
            return np.divide(K, z, out=z)
        if nu > 1:
            return self.sigma_f**2 * nu / (nu - 1) * matern_correlation(nu - 1, z)
        z[z == 0] = 1.0  # the slope is unbounded there, but is only ever multiplied by 0
        if nu == 0.5:
            return np.divide(K, z, out=z)
        if nu == 1:
            return self.sigma_f**2 * 2 * k0(z)
        scale = nu * 2 ** (2 - 2 * nu) * math.gamma(1 - nu) / math.gamma(nu)
        slope = matern_correlation(1 - nu, z)
        slope *= np.power(z, 2 * nu - 2, out=z)
        return np.multiply(slope, self.sigma_f**2 * scale, out=slope)

    def unit_spectrum(self, w2: Array, d: int) -> Array:
        nu = self.nu
        log_shape = gammaln(nu + d / 2) - gammaln(nu) - (nu + d / 2) * np.log1p(w2 / (2 * nu))
        return (2 * math.pi / nu) ** (d / 2) * np.exp(log_shape)

    def _is_smooth(self) -> bool:
        return self.nu >= 1.5

    def _z(self, r2: Array) -> Array:
        z2 = 2 * self.nu * r2
        return np.sqrt(z2, out=z2)


class RationalQuadratic(Radial):
    """k = σf² (1 + r²/2α)^(−α), with r = ‖x − x′‖/ℓ: a mixture of squared exponentials.

    Parameters
    ----------
    alpha : float
        Small α mixes a wide range of lengthscales; as α grows only ℓ is left.
    lengthscale : float, or one for each column
    sigma_f : float

    Examples
    --------
    >>> RationalQuadratic(alpha=0.5)([0], [0, 1]).round(4)
    array([[1.    , 0.7071]])
    """

    alpha: float = 1.0
    lengthscale: Any = 1.0
    sigma_f: float = 1.0

    def correlation(self, r2: Array) -> Array:
        return np.exp(-self.alpha * np.log1p(r2 * (0.5 / self.alpha)))

    def slope(self, r2: Array, K: Array) -> Array:
        return K / (1 + r2 * (0.5 / self.alpha))

    def shape_derivatives(self, r2: Array, K: Array) -> list[Array]:
        u = r2 * (0.5 / self.alpha)
        change = 1 + u  # becomes α k (u/(1 + u) − log(1 + u))
        np.divide(u, change, out=change)
        change -= np.log1p(u, out=u)
        change *= K
        return [np.multiply(change, self.alpha, out=change)]

    def unit_spectrum(self, w2: Array, d: int) -> Array:
        alpha, nu, z = self.alpha, self.alpha - d / 2, np.sqrt(2 * self.alpha * w2)
        scale = (2 * math.pi * alpha) ** (d / 2)
        if nu > 0:
            return scale * np.exp(gammaln(nu) - gammaln(alpha)) * matern_correlation(nu, z)
        with np.errstate(divide="ignore"):  # k decays too slowly to integrate, so S(0) = ∞
            return scale / math.gamma(alpha) * 2 ** (1 - nu) * z**nu * kv(nu, z)


class PoweredExponential(Radial):
    """k = σf² exp(−rᵖ), with r = ‖x − x′‖/ℓ.

    There is no ½ in the exponent, so p = 2 is a squared exponential with lengthscale ℓ/√2.

    Parameters
    ----------
    p : float
        In (0, 2]. No other power gives a valid kernel.
    lengthscale : float, or one for each column
    sigma_f : float

    Examples
    --------
    >>> PoweredExponential(p=1.5)([0], [0, 1, 2]).round(4)
    array([[1.    , 0.3679, 0.0591]])
    """

    p: float = 1.0
    lengthscale: Any = 1.0
    sigma_f: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.p > 2:
            raise ValueError(
                f"p must be at most 2, but got {self.p}: beyond 2, exp(−|r|^p) is not positive "
                "semidefinite, so it is not a valid kernel."
            )

    def correlation(self, r2: Array) -> Array:
        return exp(-(r2 ** (self.p / 2)))

    def slope(self, r2: Array, K: Array) -> Array:
        slope = np.where(r2 > 0, r2, 1) ** (self.p / 2 - 1)
        slope *= self.p * K
        return slope

    def shape_derivatives(self, r2: Array, K: Array) -> list[Array]:
        log_power = self.p / 2 * np.log(np.where(r2 > 0, r2, 1))
        change = np.exp(log_power)  # becomes −k rᵖ log rᵖ
        change *= log_power
        change *= K
        return [np.negative(change, out=change)]

    def unit_spectrum(self, w2: Array, d: int) -> Array:
        if self.p == 1:
            return Matern(nu=0.5).unit_spectrum(w2, d)
        if self.p == 2:
            return math.pi ** (d / 2) * np.exp(-w2 / 4)
        return super().unit_spectrum(w2, d)


def exp(exponent: Array) -> Array:
    """np.exp, which may overwrite its argument, skipping the slow results below 1e-304."""
    if exponent.size < 4000 or smallest(exponent) > -700:
        return np.exp(exponent, out=exponent)
    visible = ~(exponent <= -700)  # so that a NaN is passed on
    if np.count_nonzero(visible) < visible.size / 2:
        where, result = np.flatnonzero(visible), np.zeros(exponent.shape)
        result.ravel()[where] = np.exp(exponent.take(where))
        return result
    return np.exp(exponent.clip(-700, None, out=exponent), out=exponent) * visible
