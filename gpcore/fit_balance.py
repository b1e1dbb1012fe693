"""The best amplitude and noise for given lengthscales, in exact regression, without a climb.

Write the covariance as A = c(T + sR), where T is one term of the kernel and R is the rest, noise
included. The best overall scale is c = yᵀ(T + sR)⁻¹y / n, and many ratios s cost little more than
one. So a lengthscale is judged at its best, even if its signal is faint or has hardly any noise.
"""

import math
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from . import linalg
from .fit_climb import Summit
from .fit_ranges import FEW, kernel_ranges
from .fit_space import Space
from .kernels import Kernel
from .kernels_combined import Sum
from .linalg import Array

LOG_RATIOS = np.arange(-20.0, 6.0)  # the values of log s to try, were T as large as R


class Balance(NamedTuple):
    """For a `Space` whose parameters are the kernel's and then σn. y has its mean subtracted."""

    kernel: Kernel
    x: Array
    y: Array
    space: Space
    powers: Array  # for each entry of θ, the power of y's units that it has
    owners: np.ndarray  # for each but σn, the position of the term that holds it

    @classmethod
    def of(cls, kernel: Kernel, x: Array, y: Array, spread: float, space: Space) -> Self | None:
        """None if there are many points, or if the noise or the size of a term is fixed."""
        if len(x) > FEW or not space.free[-1]:
            return None
        free, theta = space.free[:-1], space.neutral()
        doubled = compress(kernel_ranges(kernel, x, None, 2 * spread, free), free)
        ratios = [b.high / a.high for a, b in zip(space.ranges[:-1], doubled, strict=True)]
        powers = np.log2([*ratios, 2])
        before, after = (
            kernel.with_values(space.values(at)[:-1]).variance(x)
            for at in (theta, theta + math.log(2) * powers)
        )
        if not np.allclose(after, 4 * before, rtol=1e-9, atol=0):
            return None
        sizes = [len(term.values) for term in Sum.of(kernel).parts]
        return cls(kernel, x, y, space, powers, np.repeat(np.arange(len(sizes)), sizes)[free])

    def best(self, theta: Array, j: int) -> Summit | None:
        """θ with the best c and s for the term that holds entry j. None if T is 0 or not valid."""
        x, n, values = self.x, len(self.y), self.space.values(theta)
        kernel, sigma_n = self.kernel.with_values(values[:-1]), values[-1]
        others = list(Sum.of(kernel).parts)
        T = others.pop(self.owners[j]).matrix(x, x)
        # Change to the coordinates in which R is I.
        if others:
            R = linalg.add_to_diagonal(Sum(tuple(others)).matrix(x, x), sigma_n**2)
            if (L := linalg.try_cholesky(R, overwrite=True)) is None:
                return None
            T = linalg.solve_lower(L, linalg.solve_lower(L, T).T)
            z, log_det_R = linalg.solve_lower(L, self.y), linalg.log_determinant(L)
        else:
            T /= sigma_n**2
            z, log_det_R = self.y / sigma_n, 2 * n * math.log(sigma_n)
        size = T.trace() / n
        terms = linalg.shifted_terms(T, z, size * np.exp(LOG_RATIOS)) if size > 0 else None
        if terms is None:
            return None
        log_c = np.log(terms[0] / n)
        heights = -0.5 * (n * log_c + terms[1] + log_det_R + n * math.log(2 * math.pi * math.e))
        height, at = _peak(heights)
        log_s = math.log(size) + LOG_RATIOS[0] + at
        in_R = np.append(self.owners != self.owners[j], True)
        move = (np.interp(at, np.arange(len(log_c)), log_c) + log_s * in_R) / 2
        theta = (theta + move * self.powers).clip(self.space.lowest, self.space.highest)
        return Summit(height, theta) if math.isfinite(height) else None


def _peak(heights: Array) -> tuple[float, float]:
    """The top of the parabola through the highest entry and its neighbours, and where it lies."""
    i = int(heights.argmax())
    if not 0 < i < len(heights) - 1:
        return heights[i], i
    left, middle, right = heights[i - 1 : i + 2].tolist()
    offset = (right - left) / (2 * ((middle - left) + (middle - right)))
    return middle + offset * (right - left) / 4, i + offset
