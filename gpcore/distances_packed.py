"""What `distances` gives, for x against itself, with each matrix as a packed upper triangle."""

import math
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from . import distances, linalg
from .distances import Shares
from .kernels import check_columns
from .linalg import Array

MOST_POINTS = 512  # beyond that, a whole triangle does not stay in cache
KEEP = 48_000  # the most differences that are kept, over all columns
# Distances from the inputs' centre, in lengthscales. Within NEAR, a matrix product gives r² to
# about 1e-14. Within FAR, scaling the inputs before subtracting them gives r to about 1e-13.
NEAR, FAR = 5.0, 300.0

# Counted from the end, the length of each row and the column of each entry are the same for any n.
_LENGTHS = np.arange(MOST_POINTS, 0, -1)
_COLUMNS = np.triu_indices(MOST_POINTS)[1] - MOST_POINTS


def with_shares(x: Array, lengthscale: float | Array, rough: bool = False) -> tuple[Array, Shares]:
    """r², and a function of G that gives each lengthscale's share of Σᵢⱼ Gᵢⱼ r²ᵢⱼ.

    If it may be `rough`, even the smallest r² can be out by 1e-14, which allows a quicker way.
    """
    n, d = x.shape
    if isinstance(lengthscale, float):
        r2 = _squared_differences(x)[0] if d == 1 else _squared_distances(x)
        r2 *= lengthscale**-2.0
        return r2, partial(distances.only_share, r2)
    check_columns(lengthscale, "lengthscales", x)
    if d * n * n <= 2 * KEEP:
        squares, weights = _squared_differences(x), lengthscale**-2.0
        return weights.dot(squares), partial(distances.shares_by_differences, squares, weights)
    rows = np.empty((1 + d, n))  # ones, and then each column of x, centred and scaled
    rows[0], a = 1.0, np.subtract(x.T, x[:1].T, out=rows[1:])
    a -= a.dot(rows[0])[:, None] / n
    a /= lengthscale[:, None]
    norms = np.vecdot(a, a, axis=0)
    if (reach := math.sqrt(norms[norms.argmax()])) < FAR:
        is_safe = rough and reach < NEAR
        r2 = _by_products(rows, norms) if is_safe else _squared_distances(a.T.copy())
        return r2, partial(_shares_by_products, rows, r2)
    square, shares = distances.with_shares(x, x, lengthscale)
    return linalg.pack(square), partial(_unpacked, shares)


def _squared_differences(x: Array) -> Array:
    """(x − x′)² for each column and each pair, shape (d, n(n + 1)/2)."""
    squares = x.T.repeat(_LENGTHS[-len(x) :], axis=1)
    squares -= x.T.take(_COLUMNS[-squares.shape[1] :], axis=1)
    squares *= squares
    return squares


def _squared_distances(x: Array) -> Array:
    square = np.empty((len(x), len(x)))
    for i, j in linalg.triangle_blocks(len(x)):
        square[i, j] = cdist(x[i], x[j], "sqeuclidean")
    return linalg.pack(square)


def _by_products(rows: Array, norms: Array) -> Array:
    """r² = ‖a‖² + ‖b‖² − 2a·b."""
    others = -rows
    others[0] = norms
    square = linalg.symmetric_product(rows, others)
    linalg.diagonal(square)[:] = 0.0
    r2 = linalg.pack(square)
    return np.abs(r2, out=r2)


def _shares_by_products(rows: Array, r2: Array, G: Array) -> list:
    total, G = np.vdot(G, r2), linalg.unpack(G)
    products, a = linalg.times_triangle(rows, G), rows[1:]
    shares = np.vecdot(a, a * (products[0] + G.dot(rows[0])) - 2 * products[1:]).tolist()
    return shares if distances.add_up(shares, total) else distances.by_columns(a.T, a.T, G).tolist()


def _unpacked(shares: Shares, G: Array) -> list:
    return shares(linalg.unpack(G))
