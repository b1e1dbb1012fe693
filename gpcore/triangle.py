"""The matrix K = k(x, x) and the traces in its gradient, at half the cost: K is symmetric."""

import numpy as np

from . import distances_packed, linalg
from .kernels import Contraction, Kernel
from .kernels_radial import Radial
from .linalg import Array

KEEP_WORK_UP_TO = 1000  # points: beyond that the work is redone when needed, to save memory

type Triangle = Packed | Strips


def triangle(kernel: Kernel, x: Array, sigma_n: float | Array) -> Triangle:
    """The upper triangle of K for the inputs x, held in whichever way is quicker."""
    if (
        isinstance(kernel, Radial)
        and kernel.built_in
        and 0 < len(x) <= distances_packed.MOST_POINTS
    ):
        return Packed(kernel, x, sigma_n if isinstance(sigma_n, float) else sigma_n.min())
    return Strips(kernel, x)


class Packed:
    """The triangle as one flat array, for a formula that takes each distance on its own.

    It is small, so the caller should hold BLAS to one thread.
    """

    def __init__(self, kernel: Radial, x: Array, sigma_n: float) -> None:
        self.kernel, self.x = kernel, x
        self.entries, self.contract = kernel.linearise_packed(x, sigma_n)

    def build(self) -> Array:
        """A new n × n array, with K in its upper triangle and zeros below."""
        return linalg.unpack(self.entries)

    def arrange(self, W: Array) -> Array:
        """An n × n array that is zero below its diagonal, in the form that `trace` takes."""
        return linalg.pack(W)

    def trace(self, W: Array) -> Array:
        """Σᵢⱼ Wᵢⱼ ∂Kᵢⱼ/∂log θ for each θ in turn. W may be overwritten."""
        return self.contract(W)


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
                K[i, j] = self.kept[s][0] if self.kept else kernel._block(x[i], x[j])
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
