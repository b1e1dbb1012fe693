"""The matrix K = k(x, x) and the traces in its gradient, at half the cost: K is symmetric."""

import numpy as np

from . import linalg
from .distances import Shares
from .distances_packed import MOST_POINTS, NEAR, Centred, with_shares
from .kernels import Contraction, Kernel
from .kernels_radial import Radial, SquaredExponential
from .linalg import Array, smallest
from .threads import THREADED_FROM

PRODUCTS_FROM = 64_000  # dn²: beyond that, distances come more quickly from a matrix product
KEEP_WORK_UP_TO = 1000  # points: beyond that the work is redone when needed, to save memory

type Triangle = Packed | Square | Strips


def triangle(kernel: Kernel, x: Array, sigma_n: float | Array) -> Triangle:
    """The upper triangle of K for the inputs x, held in whichever way is quickest.

    The caller limits BLAS with ``linalg.threads_for(len(x))``, here and when using the result.
    """
    most = THREADED_FROM - 1 if isinstance(kernel, SquaredExponential) else MOST_POINTS
    if not (isinstance(kernel, Radial) and kernel.built_in and 0 < len(x) <= most):
        return Strips(kernel, x)
    lengthscale, sigma_f = vars(kernel)["lengthscale"], vars(kernel)["sigma_f"]
    is_quicker = not isinstance(lengthscale, float) and x.size * len(x) > PRODUCTS_FROM
    # With a smooth kernel and enough noise, an error of 1e-14 in r² is harmless.
    by_products = is_quicker and kernel._is_smooth() and smallest(sigma_n) > 1e-3 * sigma_f
    centred = Centred(x, lengthscale) if by_products else None
    if centred and centred.reach < NEAR:
        if isinstance(kernel, SquaredExponential):
            return Square(kernel, x, centred)
        return Packed(kernel, x, np.abs(centred.distances()), centred.shares)
    if len(x) > MOST_POINTS:
        return Strips(kernel, x)
    return Packed(kernel, x, *with_shares(x, lengthscale, centred))


class Packed:
    """The triangle as one flat array, for a formula that takes each distance on its own."""

    def __init__(self, kernel: Radial, x: Array, r2: Array, shares: Shares) -> None:
        self.kernel, self.x = kernel, x
        self.entries, self.contract = kernel._linearise(r2, shares, overwrite=True)

    def build(self) -> Array:
        """A new n × n array, with K in its upper triangle and zeros below."""
        return linalg.unpack(self.entries + linalg.FLOOR * self.entries.item(0))  # as in `lifted`

    def arrange(self, W: Array) -> Array:
        """An n × n array that is zero below its diagonal, in the form that `trace` takes."""
        return linalg.pack(W)

    def trace(self, W: Array) -> Array:
        """Σᵢⱼ Wᵢⱼ ∂Kᵢⱼ/∂log θ for each θ in turn. W may be overwritten."""
        return self.contract(W)


class Square:
    """The same for a squared exponential, which is its own slope, so that nothing else is kept."""

    def __init__(self, kernel: SquaredExponential, x: Array, centred: Centred) -> None:
        self.kernel, self.x, self.centred = kernel, x, centred
        exponent = centred.distances(times=-0.5)
        self.correlations = linalg.unpack(np.exp(exponent, out=exponent))

    def build(self) -> Array:
        return self.kernel.sigma_f**2 * self.correlations

    def arrange(self, W: Array) -> Array:
        return W

    def trace(self, W: Array) -> Array:
        W *= self.correlations
        return self.kernel.sigma_f**2 * self.centred.sums(W)


class Strips:
    """The same for any kernel and any number of points, in strips that stay in cache."""

    def __init__(self, kernel: Kernel, x: Array) -> None:
        self.kernel, self.x, self.strips = kernel, x, list(linalg.triangle_blocks(len(x)))
        self.kept: list[tuple[Array, Contraction]] = []

    def build(self) -> Array:
        kernel, x, n = self.kernel, self.x, len(self.x)
        K = np.zeros((n, n))
        with linalg.one_thread():
            if n <= KEEP_WORK_UP_TO and not self.kept:
                self.kept = [kernel.linearise(x[i], x[j]) for i, j in self.strips]
            for s, (i, j) in enumerate(self.strips):
                block = self.kept[s][0] if self.kept else kernel._block(x[i], x[j])
                linalg.lifted(block, out=K[i, j])
        if n > 1 and not kernel._is_trusted():
            corner = K[:8, :8]  # this lies within the first strip, so both halves were computed
            if np.abs(corner - corner.T).max() > 1e-6 * np.abs(corner).max():
                raise ValueError(
                    f"{kernel!r} is not a valid kernel: k(x, x′) differs from k(x′, x)."
                )
        for i, _ in self.strips:
            K[i, i] = linalg.unpack(linalg.pack(K[i, i]))
        return K

    def arrange(self, W: Array) -> Array:
        return W

    def trace(self, W: Array) -> Array:
        kernel, x, terms = self.kernel, self.x, []
        with linalg.one_thread():
            for s, (i, j) in enumerate(self.strips):
                w = np.ascontiguousarray(W[i, j])
                terms.append(self.kept[s][1](w) if self.kept else kernel.contract(w, x[i], x[j]))
        return sum(terms[1:], terms[0]) if terms else np.zeros(len(kernel.values))
