"""Cholesky factors, triangular solves and square roots: every LAPACK call in the package.

A factor ``L`` is lower triangular with ``L @ L.T == A``, as in Rasmussen & Williams, appendix A.4.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, eigh, lapack, svd

from .threads import SHARED_FROM, THREADED_FROM
from .threads import one_thread as one_thread
from .threads import threads_for as threads_for
from .threads import threads_for_product as threads_for_product

type Array = NDArray[np.float64]

EPSILON = float(np.finfo(float).eps)
JITTERS = (1e-12, 1e-11, 1e-10, 1e-9, 1e-8)  # relative to the mean of the diagonal
FLOOR = 1e-100  # relative to the least variance: see `lifted`
BLOCK = 16_000  # the number of entries worked on at once: few enough to stay in cache
NARROW = 110  # columns: a matrix this narrow is not worth cutting into strips
_BELOW, _IDENTITY = np.tri(64, k=-1, dtype=bool), np.eye(64, order="F")

# Until it has freed a large block, glibc hands each matrix's memory back to the system, and the
# next matrix pays to get it again: a third of a fit's time. These 32 MB are never touched.
np.empty(4_000_000)


def row_blocks(rows: int, columns: int, entries: int = BLOCK) -> Iterator[slice]:
    """Cut the rows of a matrix into slices that each hold about `entries` entries."""
    step = max(1, entries // max(1, columns))
    return (slice(start, start + step) for start in range(0, rows, step))


def triangle_blocks(n: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of strips that cover the upper triangle of an n × n matrix."""
    start = 0
    while start < n:
        width = n - start
        stop = n if width <= NARROW else start + min(max(16, BLOCK // width), 64)
        yield slice(start, stop), slice(start, n)
        start = stop


def smallest(values: float | Array) -> float:
    """The least of some numbers, a few microseconds sooner than ``min`` gives it."""
    return values if isinstance(values, float) else values.item(values.argmin())


def largest(values: Array) -> float:
    """The greatest, in the same way."""
    return values.item(values.argmax())


def pack(A: Array) -> Array:
    """The upper triangle of a square array, row after row, in one flat array."""
    return lapack.dtrttp(A.T, "L")[0]


def unpack(packed: Array) -> Array:
    """Undo `pack`, leaving zeros below the diagonal."""
    return lapack.dtpttr(math.isqrt(2 * len(packed)), packed, "L")[0].T


def _clear_below(A: Array) -> None:
    """Set to zero what lies below the diagonal of a square array, in strips."""
    for rows in row_blocks(len(A), 1, entries=len(_BELOW)):
        A[rows, : rows.start] = 0.0
        corner = A[rows, rows]
        np.copyto(corner, 0.0, where=_BELOW[: len(corner), : len(corner)])


def lifted(K: Array, out: Array | None = None) -> Array:
    """Covariances, each raised by far less than the rounding error in the variances.

    Factors made from covariances near 0 decay into subnormal numbers, on which some processors
    are ten times slower. K may be a strip of rows that starts on the diagonal.
    """
    return np.add(K, FLOOR * smallest(np.diagonal(K)) if len(K) else 0.0, out=out)


def try_cholesky(A: Array, *, overwrite: bool = False, zeros_below: bool = False) -> Array | None:
    """The factor L of A, or None if A is not positive definite by more than rounding error.

    Only the upper triangle of A is read. Knowing that there are `zeros_below` it saves time.
    """
    n = len(A)
    if n == 0:
        return np.zeros((0, 0))
    rounding = A.diagonal() * (n * EPSILON)
    # SciPy's way of clearing the other triangle jumps about in memory, and at n = 256 takes longer
    # than factorising. It is quick only for small n that do not line up with the cache.
    clean = not zeros_below and n < 192 and n != 128
    with threads_for(n):  # LAPACK stores by columns, so A.T reaches it without a copy
        L, failed = lapack.dpotrf(A.T, lower=True, clean=clean, overwrite_a=overwrite)
    if not (clean or zeros_below):
        _clear_below(L.T)
    return L if not failed and np.count_nonzero(L.diagonal() ** 2 > rounding) == n else None


def cholesky(matrix: Array | Callable[[], Array]) -> tuple[Array, float]:
    """Factorise a covariance matrix, adding jitter only if it is needed.

    Parameters
    ----------
    matrix : array of shape (n, n), or a function that builds one
        Only the upper triangle is read. A function must leave zeros below it, and its result is
        overwritten, which saves a copy.

    Returns
    -------
    L : array of shape (n, n)
        Lower triangular, with ``L @ L.T == matrix + jitter * I``.
    jitter : float
        Zero, or between 1e-12 and 1e-8 times the mean of the diagonal.

    Raises
    ------
    ValueError
        If the matrix has a negative eigenvalue too large to be rounding error.

    Examples
    --------
    >>> cholesky(np.array([[4.0, 2.0], [2.0, 2.0]]))
    (array([[2., 0.],
           [1., 1.]]), 0.0)
    >>> cholesky(np.ones((2, 2)))[1]
    1e-12
    """
    build = matrix if callable(matrix) else matrix.copy
    if (L := try_cholesky(build(), overwrite=True, zeros_below=build is matrix)) is not None:
        return L, 0.0
    for relative in JITTERS:
        A = build()
        jitter = relative * (float(np.abs(A.diagonal()).mean()) or 1.0)
        add_to_diagonal(A, jitter)
        if (L := try_cholesky(A, overwrite=True)) is not None:
            return L, jitter
    A = build()
    if not np.isfinite(A).all():
        raise ValueError("The covariance matrix holds NaN or infinity: check the kernel's formula.")
    with threads_for(len(A)):
        smallest = eigh(A, lower=False, eigvals_only=True, subset_by_index=[0, 0])[0]
    raise ValueError(
        f"The covariance matrix is not positive semidefinite: it has the eigenvalue "
        f"{smallest:.4g}, which is too negative to be rounding error. The kernel or matrix is not "
        "a valid covariance, and jitter cannot mend that."
    )


def diagonal(A: Array) -> Array:
    """The diagonal of a square array, as a view that can be written to."""
    return A.ravel("K")[:: len(A) + 1] if A.flags.forc else np.einsum("ii->i", A)


def add_to_diagonal(A: Array, values: float | Array) -> Array:
    """Add to the diagonal of A in place, and return A."""
    entries = diagonal(A)
    entries += values
    return A


def solve_lower(L: Array, b: Array, *, transpose: bool = False) -> Array:
    """L⁻¹b by forward substitution, or L⁻ᵀb by back substitution. b has shape (n,) or (n, m)."""
    if b.size == 0:
        return np.zeros(b.shape)
    if b.ndim == 1:
        return blas.dtrsv(L, b, lower=True, trans=transpose)
    with threads_for((len(L) * b.size) ** (1 / 3)):  # the transposed system is the quicker to solve
        return blas.dtrsm(1.0, L, b.T, side=1, lower=True, trans_a=not transpose).T


def solve(L: Array, b: Array) -> Array:
    """A⁻¹b = L⁻ᵀL⁻¹b, from the factor L of A. b has shape (n,) or (n, m)."""
    return solve_lower(L, solve_lower(L, b), transpose=True)


def log_determinant(L: Array) -> float:
    """log |A| = 2 Σ log Lᵢᵢ, from the factor L of A."""
    return 2 * float(np.add.reduce(np.log(L.diagonal())))


def inverse_triangle(L: Array) -> Array:
    """The upper triangle of A⁻¹, with zeros below it, from the factor L of A.

    The likelihood's gradient needs these entries themselves. To solve a system, use `solve`.
    """
    if len(L) == 0:
        return np.zeros((0, 0))
    with threads_for(len(L)):
        if not 2 * SHARED_FROM <= len(L) < THREADED_FROM:
            return _triangle_gram(_invert_lower(L)).T  # L⁻ᵀL⁻¹
        top, corner, bottom = _inverse_blocks(L)  # the same, in steps that two threads can share
        top = _triangle_gram(top)
        with threads_for_product(len(corner)):
            top = blas.dsyrk(1.0, corner, 1.0, top, trans=True, lower=True, overwrite_c=True)
            corner = blas.dtrmm(1.0, bottom, corner, lower=True, trans_a=True, overwrite_b=True)
        return _from_blocks(top, corner, _triangle_gram(bottom)).T


def inverse_diagonal(L: Array) -> Array:
    """The diagonal of A⁻¹, from the factor L of A, in half the time of `inverse_triangle`."""
    if len(L) == 0:
        return np.zeros(0)
    with threads_for(len(L)):
        inverse = _invert_lower(L)
    return np.einsum("ij,ij->j", inverse, inverse)


def _invert_lower(L: Array) -> Array:
    """L⁻¹."""
    if (n := len(L)) <= len(_IDENTITY):
        return blas.dtrsm(1.0, L, _IDENTITY[:n, :n], side=1, lower=True, trans_a=True).T
    if n >= THREADED_FROM:  # on one thread, LAPACK's own way is the slower
        return lapack.dtrtri(L, lower=True)[0]
    return _from_blocks(*_inverse_blocks(L))


def _inverse_blocks(L: Array) -> tuple[Array, Array, Array]:
    """The top left, bottom left and bottom right quarters of L⁻¹."""
    h = len(L) // 16 * 8
    top, bottom = _invert_lower(L[:h, :h]), _invert_lower(L[h:, h:])
    with threads_for_product(len(bottom)):
        corner = blas.dtrmm(1.0, top, L[h:, :h], side=1, lower=True)
        return top, blas.dtrmm(-1.0, bottom, corner, lower=True, overwrite_b=True), bottom


def _from_blocks(top: Array, corner: Array, bottom: Array) -> Array:
    h, n = len(top), len(top) + len(bottom)
    X = np.empty((n, n), order="F")
    X[:h, :h], X[h:, :h], X[:h, h:], X[h:, h:] = top, corner, 0.0, bottom
    return X


def _triangle_gram(X: Array) -> Array:
    """The lower triangle of XᵀX, written over the lower triangular X."""
    return lapack.dlauum(X, lower=True, overwrite_c=True)[0]


def times_triangle(B: Array, triangle: Array) -> Array:
    """B (m, n) times an upper triangle (n, n)."""
    return blas.dtrmm(1.0, triangle.T, B, side=1, lower=True, trans_a=True)


def subtract_outer(triangle: Array, v: Array) -> Array:
    """Subtract vvᵀ from an upper triangle, overwriting it and leaving the zeros below."""
    if len(v) == 0:
        return triangle
    return blas.dsyr(-1.0, v, lower=True, a=triangle.T, overwrite_a=True).T


def minus_gram_triangle(V: Array) -> Array:
    """The upper triangle of −VᵀV, with zeros below it."""
    with threads_for((V.shape[1] * V.size) ** (1 / 3)):
        return blas.dsyrk(-1.0, V.T, lower=True).T


def gram(V: Array) -> Array:
    """VᵀV, exactly symmetric."""
    with threads_for((V.shape[1] * V.size) ** (1 / 3)):
        return V.T @ V


def factor(cov: Array) -> Array:
    """A matrix F of shape (d, rank) with FFᵀ = cov, which may be singular. No jitter is added."""
    if (L := try_cholesky(lifted(cov), overwrite=True)) is not None:
        return L
    scale = tilt(len(cov))
    tilted = cov * scale
    tilted *= scale[:, None]
    return pivoted_factor(tilted) / scale[:, None]


def tilt(n: int) -> Array:
    """Weights that settle ties between pivots, so that a seed gives one draw on every machine."""
    return 1 + np.arange(n) * (1e-3 / max(1, n - 1))


def pivoted_factor(A: Array, negligible: float = -1.0, *, zeros_below: bool = False) -> Array:
    """F of shape (n, rank) with FFᵀ = A, from the upper triangle of A, which is overwritten.

    Each step takes the largest remaining variance, until that is `negligible`. By default, that
    means no larger than rounding error. Knowing that there are `zeros_below` saves time.
    """
    with threads_for(len(A)):
        L, pivots, rank, _ = lapack.dpstrf(A.T, negligible, lower=True, overwrite_a=True)
    if not zeros_below:
        _clear_below(L[:rank, :rank].T)
    return L.T[:rank].take(pivots.argsort(), axis=1).T


def symmetric_root(cov: Array) -> Array:
    """The symmetric matrix S with SS = cov, which may be singular."""
    with threads_for(len(cov)):
        F = factor(cov)
        if F.size == 0:
            return np.zeros(cov.shape)
        if 2 * F.shape[1] < len(cov):  # at low rank the thin factor is quicker to decompose
            vectors, roots, _ = svd(F, full_matrices=False, check_finite=False)
        else:
            values, vectors = eigh(cov, driver="evd", check_finite=False)
            roots = np.sqrt(np.maximum(values, 0))
        return (vectors * roots) @ vectors.T


def shifted_terms(A: Array, b: Array, shifts: Array) -> tuple[Array, Array] | None:
    """bᵀ(A + sI)⁻¹b and log |A + sI| for each shift s, or None if one is not positive definite.

    One rotation makes A tridiagonal and turns b onto the last axis. Each s then takes O(n) steps.
    """
    n, count = len(b), len(shifts)
    bordered = np.zeros((n + 1, n + 1), order="F")
    bordered[:n, :n], bordered[:n, n] = A, b
    _, on, beside, _, _ = lapack.dsytrd(bordered, overwrite_a=True)
    links = np.zeros((count, n))  # the shifted matrices are laid end to end, with zeros between
    links[:, :-1] = beside[:-1]
    pivots, _, failed = lapack.dpttrf((on[:n] + shifts[:, None]).ravel(), links.ravel()[:-1])
    pivots = pivots.reshape(count, n)
    return None if failed else (b.dot(b) / pivots[:, -1], np.log(pivots).sum(axis=1))
