"""What `distances` gives, for x against itself, with each matrix as a packed upper triangle."""

import math
from functools import cache, partial

import numpy as np
from scipy.spatial.distance import cdist

from . import distances, linalg
from .distances import Shares
from .kernels import check_columns
from .linalg import Array

MOST_POINTS = 512  # beyond that, a whole triangle does not stay in cache
KEEP = 36_000  # the most differences that are kept, over all columns
# Distances from the inputs' centre, in lengthscales. Within NEAR, a matrix product gives r² to
# about 1e-14. Within FAR, scaling the inputs before subtracting them gives r to about 1e-13.
NEAR, FAR = 5.0, 300.0


class Centred:
    """Inputs a, centred and scaled, so that r² = ‖a‖² + ‖b‖² − 2a·b comes from matrix products."""

    def __init__(self, x: Array, lengthscale: Array) -> None:
        check_columns(lengthscale, "lengthscales", x)
        self.rows = rows = np.empty((x.shape[1] + 2, len(x)))
        norms, a, ones = rows[0], rows[1:-1], rows[-1]
        a[:], ones[:] = x.T, 1.0
        a -= a.dot(ones)[:, None] / len(x)
        a /= lengthscale[:, None]
        self.a, self.squares = a, np.square(rows[1:])
        np.add.reduce(self.squares[:-1], out=norms)
        self.reach = math.sqrt(linalg.largest(norms))

    def distances(self, times: float = 1.0) -> Array:
        """A multiple of r², packed. Rounding may give the smallest entries the wrong sign."""
        others = -2 * times * self.rows
        others[0], others[-1] = times, times * self.rows[0]
        square = self.rows.T.dot(others)
        linalg.diagonal(square)[:] = 0.0
        return linalg.pack(square)

    def sums(self, G: Array) -> Array:
        """The shares of Σᵢⱼ Gᵢⱼ r²ᵢⱼ and then 2 Σᵢⱼ Gᵢⱼ, for a square G with zeros below."""
        rows = self.rows[1:]
        products = linalg.times_triangle(rows, G)
        sums = self.squares.dot(products[-1] + G.dot(rows[-1]))
        sums[:-1] -= 2 * np.vecdot(self.a, products[:-1])
        return sums

    def shares(self, G: Array) -> list:
        """The shares alone, for a packed G."""
        return self.sums(linalg.unpack(G)).tolist()[:-1]


def with_shares(
    x: Array, lengthscale: float | Array, centred: Centred | None = None
) -> tuple[Array, Shares]:
    """r², and a function of G that gives each lengthscale's share of Σᵢⱼ Gᵢⱼ r²ᵢⱼ.

    Even the smallest distances keep their digits. `centred` saves time, if it is at hand.
    """
    if isinstance(lengthscale, float):
        r2 = _squared_differences(x)[0] if x.shape[1] == 1 else _squared_distances(x)
        r2 *= lengthscale**-2.0
        return r2, partial(distances.only_share, r2)
    if x.size * len(x) <= 2 * KEEP:
        check_columns(lengthscale, "lengthscales", x)
        squares, weights = _squared_differences(x), lengthscale**-2.0
        return weights.dot(squares), partial(distances.shares_by_differences, squares, weights)
    if (centred := centred or Centred(x, lengthscale)).reach < FAR:
        r2 = _squared_distances(centred.a.T.copy())
    else:
        r2 = linalg.pack(distances.squared_distances(x, x, lengthscale))
    return r2, partial(_checked, centred, x, lengthscale, r2)


@cache
def _layout() -> tuple[np.ndarray, np.ndarray]:
    """Each row's length and each entry's column. Counted from the end, they serve for any n."""
    return np.arange(MOST_POINTS, 0, -1), np.triu_indices(MOST_POINTS)[1] - MOST_POINTS


def _squared_differences(x: Array) -> Array:
    """(x − x′)² for each column and each pair, shape (d, n(n + 1)/2)."""
    lengths, columns = _layout()
    squares = x.T.repeat(lengths[-len(x) :], axis=1)
    squares -= x.T.take(columns[-squares.shape[1] :], axis=1)
    squares *= squares
    return squares


def _squared_distances(x: Array) -> Array:
    square = np.empty((len(x), len(x)))
    for i, j in linalg.triangle_blocks(len(x)):
        square[i, j] = cdist(x[i], x[j], "sqeuclidean")
    return linalg.pack(square)


def _checked(centred: Centred, x: Array, lengthscale: Array, r2: Array, G: Array) -> list:
    if distances.add_up(shares := centred.shares(G), np.vdot(G, r2)):
        return shares
    return (distances.by_columns(x, x, linalg.unpack(G)) / lengthscale**2).tolist()
