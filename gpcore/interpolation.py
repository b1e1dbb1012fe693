"""A short cut for predicting at many points along a line.

With a squared exponential, the posterior mean and variance are polynomials to within rounding
error. So they are computed at a few Chebyshev nodes, and the rest is filled in by the barycentric
formula (Berrut & Trefethen, SIAM Review 46, 2004).
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

from .kernels import Kernel
from .kernels_radial import SquaredExponential
from .linalg import EPSILON, Array, diagonal, largest, one_thread, row_blocks, smallest

FEWEST_ENTRIES = 50_000  # of K*: with fewer, the usual way is as quick
MOST_NODES = 1000  # with many more, the weights overflow
AT_ONCE = 150_000  # entries
LEAST_NOISE = 1e-3  # σn/σf: with less, rounding far from the data would spread to points near them


def stand_ins(
    kernel: Kernel, x: Array, n: int, sigma_n: float | Array
) -> tuple[Array, Callable[[Array], Array]]:
    """The points to predict at, given n observations, and what turns values there into values at x.

    Where the short cut does not hold, or would not pay, the points are x itself.
    """
    m, d = x.shape
    if m * n < FEWEST_ENTRIES or d > 1 or type(kernel) is not SquaredExponential:
        return x, np.asarray
    low, high = smallest(x), largest(x)
    centre, reach = low / 2 + high / 2, high / 2 - low / 2
    # At a distance y off the real line, the variance is at most σf² exp(2y²/ℓ²) from the prior's,
    # whatever the data. Bernstein's bound then gives this many nodes for 16 digits.
    lengthscales = reach / smallest(kernel.lengthscale)
    count = min(17 * lengthscales + 20, MOST_NODES)
    pays = count < min(m / 3, 2 * n, MOST_NODES)
    distinct = EPSILON * abs(centre) * count**2 < 0.01 * reach  # even after the nodes are rounded
    if not (pays and distinct and smallest(sigma_n) > LEAST_NOISE * kernel.sigma_f):
        return x, np.asarray
    nodes = centre + reach * chebpts1(int(count))
    return nodes[:, None], _polynomial_at(x[:, 0], nodes)


def _polynomial_at(x: Array, nodes: Array) -> Callable[[Array], Array]:
    """A function from values at the nodes to the polynomial through them, at x."""
    gaps = (nodes[:, None] - nodes) * (4 / (nodes[-1] - nodes[0]))
    diagonal(gaps)[:] = 1.0
    weights = 1 / gaps.prod(axis=0)

    @lru_cache(maxsize=1)  # so that a single block serves for both mean and variance
    def reciprocals(rows: slice) -> Array:
        block = x[rows] - nodes[:, None]
        return np.divide(1.0, block, out=block)

    def fill_in(values: Array) -> Array:
        result = np.empty(len(x))
        with np.errstate(all="ignore"), one_thread():
            for rows in row_blocks(len(x), len(nodes), entries=AT_ONCE):
                block = reciprocals(rows)
                result[rows] = (weights * values).dot(block) / weights.dot(block)
        if (on_a_node := ~np.isfinite(result)).any():
            result[on_a_node] = np.interp(x[on_a_node], nodes, values)
        return result

    return fill_in
