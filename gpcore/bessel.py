"""The Matérn correlation at any order, without the overflow that its textbook form suffers."""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial import Polynomial, chebyshev, polynomial
from scipy.special import kve

from .linalg import BLOCK, Array

FIRST, LAST, PIECES = -20, 7, 16  # the table covers FIRST ≤ log z < LAST, in PIECES to each unit


def matern_correlation(nu: float, z: Array) -> Array:
    """ρ = 2¹⁻ᵛ zᵛ Kᵥ(z)/Γ(ν) for z ≥ 0, which falls from 1 at z = 0."""
    if z.size > BLOCK / 2 and len(z) > 1:  # by halves, to keep the working arrays small
        return np.concatenate([matern_correlation(nu, half) for half in np.array_split(z, 2)])
    if nu >= 20:
        return _high_order(nu, z)
    z = np.minimum(z, 1e3)  # ρ has underflowed by then
    if z.size < 1000:
        return _scaled(nu, z) * np.exp(-z)
    # Kᵥ is slow, so a large array is looked up in a table that is good to rounding error.
    tiny = z < math.exp(FIRST)
    place = (np.log(np.where(tiny, 1, z)) - FIRST) * PIECES
    piece = place.astype(int)
    place -= piece + 0.5
    log_rho = np.zeros(z.shape)
    for coefficients in _table(nu)[::-1]:
        log_rho *= place
        log_rho += coefficients.take(piece)
    rho = np.exp(log_rho - z)
    rho[tiny] = _scaled(nu, z[tiny]) * np.exp(-z[tiny])
    return rho


def _scaled(nu: float, z: Array) -> Array:
    """ρ exp(z), by the formula."""
    with np.errstate(invalid="ignore"):
        scaled = 2 ** (1 - nu) / math.gamma(nu) * z**nu * kve(nu, z)
    return np.where(np.isfinite(scaled), scaled, 1.0)  # Kᵥ overflows only where ρ rounds to 1


@lru_cache(maxsize=64)
def _table(nu: float) -> Array:
    """Coefficients, shape (8, pieces), of a polynomial through log(ρ exp(z)) on each piece."""
    nodes = chebyshev.chebpts1(8) / 2
    log_z = FIRST + (np.arange((LAST - FIRST) * PIECES) + 0.5 + nodes[:, None]) / PIECES
    return np.ascontiguousarray(polynomial.polyfit(nodes, np.log(_scaled(nu, np.exp(log_z))), 7))


def _high_order(nu: float, z: Array) -> Array:
    """Debye's expansion of Kᵥ for large ν, divided by its own limit at z = 0."""
    excess = (z / nu) ** 2
    s = np.sqrt(1 + excess)
    excess /= 1 + s  # now s − 1, without cancellation
    rho = np.exp(nu * (np.log1p(excess / 2) - excess)) / np.sqrt(s)
    del excess
    series = _debye_series(nu)
    return rho * np.polyval(series, np.reciprocal(s, out=s)) / np.polyval(series, 1.0)


@lru_cache(maxsize=64)
def _debye_series(nu: float) -> Array:
    """The coefficients, highest power first, of the expansion's polynomial in 1/s."""
    p, u = Polynomial([0, 1]), [Polynomial([1])]
    for _ in range(11):
        u.append(p**2 * (1 - p**2) * u[-1].deriv() / 2 + ((1 - 5 * p**2) * u[-1]).integ() / 8)
    return sum((term * (-1 / nu) ** k for k, term in enumerate(u)), Polynomial([0])).coef[::-1]
