"""What Laplace's method and EP share: each swaps every label's likelihood for a Gaussian *site*."""

import numpy as np

from . import linalg
from .linalg import Array

LEAST_PRECISION = 1e-60  # stands in for 0, so that every site has a finite variance
MOST_ROUNDING = 1e-3


class Sites:
    """The prior N(0, K) times the sites exp(νᵢfᵢ − ½τᵢfᵢ²), which is a Gaussian with mean Kα.

    This is regression on the targets ν/τ with noise variances 1/τ, so A = K + diag(1/τ) = LLᵀ.
    Rasmussen & Williams factorise B = I + S^½KS^½, with S = diag(τ). That is only A with its rows
    and columns rescaled, which makes a Cholesky factor no more and no less accurate.

    Parameters
    ----------
    K : array of shape (n, n)
    tau, nu : arrays of shape (n,)

    Attributes
    ----------
    rounding : float
        Roughly the error in f that comes from adding the sites' variances to a much larger K.
    """

    def __init__(self, K: Array, tau: Array, nu: Array) -> None:
        self.tau = np.maximum(tau, LEAST_PRECISION)
        self.targets = nu / self.tau
        self.rounding = linalg.EPSILON * float(self.tau.dot(K.diagonal()))
        A = linalg.add_to_diagonal(linalg.lifted(K), 1 / self.tau)
        L = linalg.try_cholesky(A, overwrite=True)
        if L is None or self.rounding > MOST_ROUNDING:
            raise FloatingPointError("K is so large that the sites are lost in its rounding error.")
        self.L, self.alpha = L, linalg.solve(L, self.targets)

    def log_determinant(self) -> float:
        """log |B|."""
        return float(np.log(self.L.diagonal() ** 2 * self.tau).sum())

    def marginal_variances(self, K: Array) -> Array:
        """The variance of each fᵢ, shape (n,)."""
        share = 1 - linalg.inverse_diagonal(self.L) / self.tau  # the site's, of fᵢ's precision
        var = share / self.tau
        weak = share < 1e-6  # the subtraction left few digits, so predict these as for new points
        V = linalg.solve_lower(self.L, K[weak].T)
        var[weak] = K.diagonal()[weak] - np.einsum("ij,ij->j", V, V)
        return np.maximum(var, 0)
