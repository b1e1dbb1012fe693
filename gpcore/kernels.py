"""What every kernel can do. Each formula is in one of the modules named ``kernels_…``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import linalg
from .inputs import as_inputs, check_size
from .linalg import Array
from .parameters import Parametrised
lazy from . import kernels_combined as combined  # sums and products are kernels themselves

STEP = 1e-5  # of central differences, in log space

type Contraction = Callable[[Array], Array]


class Kernel(Parametrised):
    """A covariance function.

    Call ``k(x)`` or ``k(x, x2)`` for a matrix, and combine kernels with ``+`` and ``*``.

    To write your own, list its parameters and define `covariance`. Parameters are positive, and
    `fit` learns them. Declare a whole number as ``int``, and name in ``settings`` anything else
    that must be left alone, such as an offset that may be negative.

    Examples
    --------
    >>> class Cosine(Kernel):
    ...     period: float = 1.0
    ...     sigma_f: float = 1.0
    ...
    ...     def covariance(self, x, x2):
    ...         return self.sigma_f**2 * np.cos(2 * np.pi * (x - x2.T) / self.period)
    >>> Cosine(period=2)([0, 1])
    array([[ 1., -1.],
           [-1.,  1.]])
    >>> (Cosine(period=2) + Cosine(period=3)).parameters["Cosine_2.period"]
    3.0
    """

    __array_ufunc__ = None  # so that a NumPy number times a kernel reaches __rmul__

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        replaces_a_formula = "covariance" in vars(cls) and any(
            "covariance" in vars(base) for base in cls.__mro__[1:] if base is not Kernel
        )
        if replaces_a_formula:  # then the old formula's shortcuts no longer hold
            for name in ("variance", "contract", "linearise", "contract_inputs", "spectrum"):
                if name not in vars(cls):
                    setattr(cls, name, vars(Kernel)[name])

    # What a kernel defines. Inputs arrive checked, with shapes (n, d) and (m, d).

    def covariance(self, x: Array, x2: Array) -> Array:
        """The formula: k between each row of x (n, d) and each row of x2 (m, d), shape (n, m)."""
        raise NotImplementedError(f"{type(self).__name__} must define covariance(self, x, x2).")

    def variance(self, x: Array) -> Array:
        """k between each row of x (n, d) and itself, shape (n,)."""
        variance = np.empty(len(x))
        for rows in linalg.row_blocks(len(x), 1, entries=64):
            variance[rows] = self.covariance(x[rows], x[rows]).diagonal()
        return variance

    def contract(self, weights: Array, x: Array, x2: Array | None = None) -> Array:
        """Σᵢⱼ Wᵢⱼ ∂k(xᵢ, x2ⱼ)/∂log θ for each entry θ of `values`, by central differences.

        This is all that a gradient needs, so no matrix of derivatives is ever stored. `weights`
        has shape (n, m). Without x2 it has shape (n,), and weighs the diagonal k(xᵢ, xᵢ).
        """

        def at(values: Array) -> Array:
            kernel = self.with_values(values)
            return kernel.variance(x) if x2 is None else kernel.covariance(x, x2)

        values = self.values
        steps = np.exp(STEP * np.eye(len(values)))
        changes = [np.vdot(weights, at(values * step) - at(values / step)) for step in steps]
        return np.array(changes) / (2 * STEP)

    def linearise(self, x: Array, x2: Array) -> tuple[Array, Contraction]:
        """`covariance`, and `contract` as a function of the weights, which may share its work."""
        return self._block(x, x2), partial(self.contract, x=x, x2=x2)

    def contract_inputs(self, weights: Array, x: Array, x2: Array) -> Array:
        """Σⱼ Wᵢⱼ ∂k(xᵢ, x2ⱼ)/∂xᵢ, shape (n, d), by central differences."""
        sizes = STEP / 10 * np.ptp(np.vstack([x, x2]), axis=0)
        result = np.empty(x.shape)
        for j, step in enumerate(np.diag(np.where(sizes > 0, sizes, STEP))):
            up, down = x + step, x - step
            change = self.covariance(up, x2) - self.covariance(down, x2)
            result[:, j] = (weights * change).sum(axis=1) / (up - down)[:, j]
        return result

    def spectrum(self, omega: Array) -> Array:
        """The formula behind `spectral_density`, for omega of shape (m, d)."""
        raise ValueError(f"No spectral density is known for {self!r}.")

    # What every kernel then offers.

    def __call__(self, x: ArrayLike, x2: ArrayLike | None = None) -> Array:
        """The matrix of covariances, shape (n, m), between x and x2, or between x and itself."""
        a = as_inputs(x)
        b = a if x2 is None else as_inputs(x2, "x2")
        if len(a) and len(b) and a.shape[1] != b.shape[1]:
            raise ValueError(f"x has {a.shape[1]} column(s) but x2 has {b.shape[1]}.")
        return self.matrix(a, b)

    def diag(self, x: ArrayLike) -> Array:
        """The diagonal of ``k(x)``, shape (n,), without building the matrix."""
        return self.variance(as_inputs(x))

    def matrix(self, x: Array, x2: Array) -> Array:
        """`covariance` as a new array, built a few rows at a time to stay in cache."""
        check_size(len(x), len(x2))
        K = np.empty((len(x), len(x2)))
        with linalg.one_thread():
            if x2 is x and len(x) > linalg.NARROW and self._is_trusted():  # then K is symmetric
                for i, j in linalg.triangle_blocks(len(x)):
                    K[j, i] = (block := self._block(x[i], x[j])).T
                    K[i, j] = block
            elif K.size:
                for rows in linalg.row_blocks(*K.shape):
                    K[rows] = self._block(x[rows], x2)
        return K

    def spectral_density(self, omega: ArrayLike) -> Array:
        """S(ω) = ∫ k(τ) exp(−iω·τ) dτ, shape (m,), for omega of shape (m,) or (m, d).

        ω is in radians per unit of x, so that k(τ) = (2π)⁻ᵈ ∫ S(ω) exp(iω·τ) dω.
        """
        return self.spectrum(as_inputs(omega, "omega"))

    def on(self, columns: ArrayLike) -> Kernel:
        """This kernel, looking only at the columns of x at the given position or positions."""
        return combined.OnColumns(self, tuple(np.atleast_1d(columns).tolist()))

    def warp(self, function: Callable[[Array], ArrayLike]) -> Kernel:
        """The kernel k(g(x), g(x′)). g takes and gives shape (n,) for one column, or (n, d)."""
        return combined.Warped(self, function)

    def __add__(self, other: Kernel | float) -> combined.Sum:
        return combined.Sum.of(self, other)

    def __radd__(self, other: float) -> Kernel:
        return self if other == 0 else combined.Sum.of(other, self)  # sum() starts from 0

    def __mul__(self, other: Kernel | float) -> combined.Product:
        return combined.Product.of(self, other)

    def __rmul__(self, other: float) -> combined.Product:
        return combined.Product.of(other, self)

    def __pow__(self, power: int) -> combined.Product:
        if not isinstance(power, int) or power < 1:
            raise ValueError(f"A kernel's power must be 1, 2, 3, …, but got {power!r}.")
        return combined.Product.of(*[self] * power)

    def _block(self, x: Array, x2: Array) -> Array:
        block = self.covariance(x, x2)
        if np.shape(block) != (len(x), len(x2)):
            raise ValueError(
                f"{type(self).__name__}.covariance was given shapes {x.shape} and {x2.shape}, so "
                f"it must return shape {(len(x), len(x2))}, not {np.shape(block)}."
            )
        return block


def check_kernel(kernel: Any) -> Kernel:
    """Return `kernel`, having checked that it is one."""
    if isinstance(kernel, type):
        raise ValueError(f"Expected a kernel but got a class: write {kernel.__name__}().")
    if not isinstance(kernel, Kernel):
        raise ValueError(f"Expected a kernel, such as SquaredExponential(), but got {kernel!r}.")
    for name in () if kernel.built_in else vars(kernel):
        if name != "settings" and hasattr(Kernel, name):
            raise ValueError(f"Every kernel already has a `{name}`: rename that parameter.")
    return kernel


def check_columns(parameter: float | Array, name: str, x: Array) -> None:
    """Check that a parameter is a single number, or has one entry for each column of x."""
    if isinstance(parameter, np.ndarray) and len(x) and len(parameter) != x.shape[1]:
        raise ValueError(
            f"The kernel has {len(parameter)} {name}, but the inputs have {x.shape[1]} column(s)."
        )
