"""Two short cuts, for covariance matrices that have low rank to within rounding error.

With a smooth kernel and many points in one or two dimensions, K = FFᵀ, where F has only r ≪ n
columns. Where that does not hold, the short cuts return None and the usual way is taken.
"""

import math
from collections.abc import Callable

import numpy as np

from . import linalg
from .gaussian import Conditioning
from .kernels import Kernel
from .kernels_radial import SquaredExponential
from .linalg import Array, largest, smallest
from .threads import THREADED_FROM
from .triangle import Triangle

# With fewer points than these, the usual way is as quick. The rank grows with the dimension.
FEWEST_FOR_INVERSE, FEWEST_FOR_TRIAL, FEWEST_FOR_FACTOR = 130, {1: 220, 2: 400}, 400
ROUNDING = 1e-14  # the variance that F may leave out, as a share of the largest
HARMLESS = 1e-6  # the most that all of it may add up to, as a share of the least noise variance


def inverse_triangle(K: Triangle, noise: float | Array) -> Array | None:
    """The upper triangle of (K + D)⁻¹, where D = diag(noise), in O(n²r) steps instead of O(n³)."""
    if (n := len(K.x)) < FEWEST_FOR_INVERSE:
        return None
    if not _is_promising(K.kernel, K.x, 4 if n < THREADED_FROM else 7):  # threads aid the usual way
        return None
    negligible = ROUNDING * largest(K.kernel.variance(K.x))
    if n * negligible >= HARMLESS * smallest(noise):
        return None
    F = linalg.pivoted_factor(K.build(), negligible, zeros_below=True)
    if not 0 < F.shape[1] < n / 3:
        return None
    # Woodbury's identity (Rasmussen & Williams, equation A.9):
    # (D + FFᵀ)⁻¹ = D⁻¹ − VᵀV, where V = L⁻¹FᵀD⁻¹ and LLᵀ = I + FᵀD⁻¹F.
    with linalg.one_thread():
        scaled = F.T / noise
        inner = linalg.add_to_diagonal(scaled.dot(F), 1.0)
        if (L := linalg.try_cholesky(inner, overwrite=True)) is None:
            return None
        V = linalg.solve_lower(L, scaled)
    return linalg.add_to_diagonal(linalg.minus_gram_triangle(V), 1 / noise)


def posterior_factor(
    kernel: Kernel, x: Array, given: Conditioning, cross: Callable[[], Array]
) -> Array | None:
    """`linalg.factor` of the posterior covariance at x, building only the r columns it needs."""
    if len(x) < FEWEST_FOR_FACTOR or not _is_promising(kernel, x, 4):
        return None
    m, prior = len(x), kernel.variance(x)
    V = given.whiten(cross())
    left, tilt = prior - np.einsum("ij,ij->j", V, V), linalg.tilt(m) ** 2
    negligible = linalg.EPSILON * max(m * left.max(), 4 * prior.max())
    rows = np.empty((m // 4, m))  # of Fᵀ
    with linalg.one_thread():
        for r in range(len(rows)):
            i = (left * tilt).argmax()  # the point with the most variance left to account for
            if left[i] <= negligible:
                return rows[:r].T.copy()
            column = kernel.covariance(x[i : i + 1], x)[0] - V[:, i] @ V
            rows[r] = (column - rows[:r, i] @ rows[:r]) / math.sqrt(left[i])
            left -= rows[r] ** 2
            left[i] = 0.0
    return None


def _is_promising(kernel: Kernel, x: Array, parts: int) -> bool:
    """Whether K's rank seems below n/parts, by a rule of thumb or a trial on some of the points."""
    n, d = x.shape
    if d == 1 and type(kernel) is SquaredExponential:
        width = (largest(x) - smallest(x)) / kernel.lengthscale
        if 2.5 * width + 8 < n / parts:  # the rank on an interval that many lengthscales wide
            return True
    if n < FEWEST_FOR_TRIAL.get(d, math.inf) or not kernel._is_trusted():
        return False
    sample = x[:: max(parts + 1, n // 400)]
    K = kernel.covariance(sample, sample)
    return linalg.pivoted_factor(K, ROUNDING * K.diagonal().max()).shape[1] < 0.9 * len(sample)
