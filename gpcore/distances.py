"""The squared scaled distance r² = Σ ((x − x′)/ℓ)², and the part that each lengthscale plays in it.

Inputs are subtracted before they are scaled, so an offset costs no digits.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from .kernels import check_columns
from .linalg import BLOCK, NARROW, Array, row_blocks

type Shares = Callable[[Array], list[float]]


def squared_distances(x: Array, x2: Array, lengthscale: float | Array) -> Array:
    """r², shape (n, m), for one lengthscale or one for each column."""
    if not isinstance(lengthscale, float):
        check_columns(lengthscale, "lengthscales", x)
        return cdist(x, x2, "sqeuclidean", w=lengthscale**-2.0)
    if x.shape[1] == 1:
        r2 = x - x2.T
        r2 *= r2
    else:
        r2 = cdist(x, x2, "sqeuclidean")
    r2 *= lengthscale**-2.0
    return r2


def with_shares(x: Array, x2: Array, lengthscale: float | Array) -> tuple[Array, Shares]:
    """r², and a function of G (n, m) that gives each lengthscale's share of Σᵢⱼ Gᵢⱼ r²ᵢⱼ."""
    if isinstance(lengthscale, float):
        r2 = squared_distances(x, x2, lengthscale)
        return r2, partial(only_share, r2)
    if len(x2) > NARROW or x.size * len(x2) > 2 * BLOCK:  # too many differences to keep
        r2 = squared_distances(x, x2, lengthscale)
        return r2, partial(_shares_by_products, x, x2, lengthscale, r2)
    check_columns(lengthscale, "lengthscales", x)
    squares, weights = _squared_differences(x, x2), lengthscale**-2.0
    r2 = weights.dot(squares).reshape(len(x), len(x2))
    return r2, partial(shares_by_differences, squares, weights)


def _squared_differences(x: Array, x2: Array) -> Array:
    """(x − x′)² for each column and each pair, shape (d, nm)."""
    squares = x.T.copy()[:, :, None] - x2.T.copy()[:, None]
    squares *= squares
    return squares.reshape(len(squares), len(x) * len(x2))


def only_share(r2: Array, G: Array) -> list:
    """The whole sum, where there is one lengthscale."""
    return [np.vdot(G, r2)]


def shares_by_differences(squares: Array, weights: Array, G: Array) -> list:
    """The shares, from each column's squared differences and its 1/ℓ²."""
    return (weights * squares.dot(G.ravel())).tolist()


def _shares_by_products(x: Array, x2: Array, lengthscale: Array, r2: Array, G: Array) -> list:
    # Expanding (a − b)² turns the sums into matrix products, but may cancel digits.
    a, b, ones = x - x[0], x2 - x[0], np.ones(max(G.shape))
    squares = G.dot(ones[: len(b)]).dot(a * a) + ones[: len(a)].dot(G).dot(b * b)
    squares -= 2 * np.vecdot(a, G.dot(b), axis=0)
    if add_up(shares := (squares / lengthscale**2).tolist(), np.vdot(G, r2)):
        return shares
    return (by_columns(x, x2, G) / lengthscale**2).tolist()


def add_up(shares: list[float], total: float) -> bool:
    """Whether shares that were found by matrix products have kept enough digits."""
    return abs(sum(shares) - total) <= 1e-9 * sum(map(abs, shares))


def by_columns(x: Array, x2: Array, G: Array) -> Array:
    """Σᵢⱼ Gᵢⱼ (xᵢ − x2ⱼ)² for each column in turn: slow, but nothing cancels."""
    sums = np.zeros(x.shape[1])
    for rows in row_blocks(*G.shape):
        columns = zip(x[rows].T[:, :, None], x2.T[:, :, None], strict=True)
        sums += [np.vdot(G[rows], _squared_differences(u, v)) for u, v in columns]
    return sums
