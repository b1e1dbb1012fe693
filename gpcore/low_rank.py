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
from .linalg import Array
from .triangle import Triangle

# With fewer points than these, the usual way is as quick. The rank grows with the dimension.
FEWEST_FOR_INVERSE, FEWEST_FOR_FACTOR = {1: 160, 2: 400}, 400
ROUNDING = 1e-14  # the variance that F may leave out, as a share of the largest
HARMLESS = 1e-6  # the most that all of it may add up to, as a share of the least noise variance


def inverse_triangle(K: Triangle, noise: float | Array) -> Array | None:
    """The upper triangle of (K + D)⁻¹, where D = diag(noise), in O(n²r) steps instead of O(n³)."""
    n, d = K.x.shape
    if n < FEWEST_FOR_INVERSE.get(d, math.inf) or not _is_promising(K.kernel, K.x):
        return None
    negligible = ROUNDING * K.kernel.variance(K.x).max()
    if n * negligible >= HARMLESS * (noise if isinstance(noise, float) else noise.min()):
        return None
    F = linalg.pivoted_factor(K.build(), negligible)
    if not 0 < F.shape[1] < n / 3:
        return None
    # Woodbury's identity (Rasmussen & Williams, equation A.9):
    # (D + FFᵀ)⁻¹ = D⁻¹ − VᵀV, where V = L⁻¹FᵀD⁻¹ and LLᵀ = I + FᵀD⁻¹F.
    with linalg.one_thread():
        scaled = F.T / noise
        L, _ = linalg.cholesky(linalg.add_to_diagonal(scaled @ F, 1.0))
        V = linalg.solve_lower(L, scaled)
    return linalg.add_to_diagonal(linalg.gram_triangle(V, -1.0), 1 / noise)


def posterior_factor(
    kernel: Kernel, x: Array, given: Conditioning, cross: Callable[[], Array]
) -> Array | None:
    """`linalg.factor` of the posterior covariance at x, building only the r columns it needs."""
    if len(x) < FEWEST_FOR_FACTOR or not _is_promising(kernel, x):
        return None
    m, prior = len(x), kernel.variance(x)
    V = linalg.solve_lower(given.L, cross().T)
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


def _is_promising(kernel: Kernel, x: Array) -> bool:
    """A cheap trial: whether K is already singular on a quarter of the points, or fewer."""
    if x.shape[1] > 2 or not kernel._is_trusted():
        return False
    sample = x[:: 4 if len(x) < 200 else max(5, len(x) // 400)]
    K = kernel.covariance(sample, sample)
    return linalg.pivoted_rank(K, ROUNDING * K.diagonal().max()) < 0.9 * len(sample)
