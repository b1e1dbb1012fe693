"""New kernels from old (Rasmussen & Williams, section 4.2.4): sums, products and warps."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .inputs import as_indices, as_inputs, as_positive, call_on_inputs
from .kernels import Contraction, Kernel, check_kernel
from .linalg import NARROW, Array
from .objects import show


class Combination(Kernel):
    """A kernel made from others, which are its ``parts``."""

    parts: tuple[Kernel, ...]

    @classmethod
    def of(cls, *operands: Any) -> Self:
        """Combine kernels and numbers. A number c stands for the constant kernel k = c."""
        parts: list[Kernel] = []
        for operand in operands:
            if isinstance(operand, Real):
                operand = Constant(math.sqrt(as_positive(operand, "A constant kernel", zero=True)))
            parts += operand.parts if isinstance(operand, cls) else [check_kernel(operand)]
        return cls(tuple(parts))

    def __post_init__(self) -> None:
        vars(self)["parts"] = tuple(self.parts)

    def leaves(self) -> list[Any]:
        return [leaf for part in self.parts for leaf in part.leaves()]

    @property
    def parameters(self) -> dict[str, Any]:
        leaves = self.leaves()
        total, seen = Counter(type(leaf).__name__ for leaf in leaves), Counter[str]()
        parameters = {}
        for leaf in leaves:
            kind = type(leaf).__name__
            seen[kind] += 1
            label = f"{kind}_{seen[kind]}" if total[kind] > 1 else kind
            parameters.update({f"{label}.{name}": v for name, v in leaf.parameters.items()})
        return parameters

    def _rebuild(self, values: Iterator[Any]) -> Self:
        return type(self)(tuple(part._rebuild(values) for part in self.parts))


class Sum(Combination):
    """k₁ + k₂ + …, the covariance of a sum of independent functions. Its terms are ``parts``."""

    def covariance(self, x: Array, x2: Array) -> Array:
        return sum((part._block(x, x2) for part in self.parts[1:]), self.parts[0]._block(x, x2))

    def variance(self, x: Array) -> Array:
        return np.sum([part.variance(x) for part in self.parts], axis=0)

    def contract(self, weights: Array, x: Array, x2: Array | None = None) -> Array:
        return np.concatenate([part.contract(weights, x, x2) for part in self.parts])

    def linearise(self, x: Array, x2: Array) -> tuple[Array, Contraction]:
        if max(len(x), len(x2)) > NARROW:  # every term's work would be too much to keep
            return super().linearise(x, x2)
        terms, contractions = zip(*(part.linearise(x, x2) for part in self.parts), strict=True)
        return sum(terms[1:], terms[0]), partial(_side_by_side, contractions)

    def contract_inputs(self, weights: Array, x: Array, x2: Array) -> Array:
        return np.sum([part.contract_inputs(weights, x, x2) for part in self.parts], axis=0)

    def spectrum(self, omega: Array) -> Array:
        return np.sum([part.spectrum(omega) for part in self.parts], axis=0)

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.parts))


class Product(Combination):
    """k₁ × k₂ × …, which is large only where every factor is. Its factors are ``parts``."""

    def covariance(self, x: Array, x2: Array) -> Array:
        first, *rest = (part._block(x, x2) for part in self.parts)
        return math.prod(rest, start=first)

    def variance(self, x: Array) -> Array:
        return np.prod([part.variance(x) for part in self.parts], axis=0)

    def contract(self, weights: Array, x: Array, x2: Array | None = None) -> Array:
        if x2 is None:
            pairs = [(k.variance(x), partial(k.contract, x=x)) for k in self.parts]
            factors, contractions = zip(*pairs, strict=True)
        else:
            factors, contractions = zip(*(k.linearise(x, x2) for k in self.parts), strict=True)
        return np.concatenate([c(w) for c, w in product_rule(contractions, factors, weights)])

    def contract_inputs(self, weights: Array, x: Array, x2: Array) -> Array:
        factors = [k.covariance(x, x2) for k in self.parts]
        terms = [k.contract_inputs(w, x, x2) for k, w in product_rule(self.parts, factors, weights)]
        return np.sum(terms, axis=0)

    def spectrum(self, omega: Array) -> Array:
        varying = [part for part in self.parts if not isinstance(part, Constant)]
        if len(varying) != 1:
            return super().spectrum(omega)
        scale = math.prod(part.sigma_f**2 for part in self.parts if isinstance(part, Constant))
        return scale * varying[0].spectrum(omega)

    def __repr__(self) -> str:
        return " * ".join(f"({k!r})" if isinstance(k, Sum) else repr(k) for k in self.parts)


class Transformed(Kernel):
    """A kernel applied to transformed inputs: k(g(x), g(x′))."""

    kernel: Kernel

    def transform(self, x: Array) -> Array:
        """g(x), of shape (n, d′), for x of shape (n, d)."""
        raise NotImplementedError

    def covariance(self, x: Array, x2: Array) -> Array:
        return self.kernel._block(self.transform(x), self.transform(x2))

    def variance(self, x: Array) -> Array:
        return self.kernel.variance(self.transform(x))

    def contract(self, weights: Array, x: Array, x2: Array | None = None) -> Array:
        g2 = None if x2 is None else self.transform(x2)
        return self.kernel.contract(weights, self.transform(x), g2)

    def __post_init__(self) -> None:
        check_kernel(self.kernel)

    def leaves(self) -> list[Any]:
        return self.kernel.leaves()

    @property
    def parameters(self) -> dict[str, Any]:
        return self.kernel.parameters

    def _rebuild(self, values: Iterator[Any]) -> Self:
        return dataclasses.replace(self, kernel=self.kernel._rebuild(values))

    def _inner(self) -> str:
        return f"({self.kernel!r})" if isinstance(self.kernel, Combination) else repr(self.kernel)


class Warped(Transformed):
    """What `Kernel.warp` returns. The function must treat each row on its own."""

    function: Callable[[Array], ArrayLike]

    def transform(self, x: Array) -> Array:
        warped = as_inputs(call_on_inputs(self.function, x), "The warp's result")
        if len(warped) != len(x):
            raise ValueError(f"The warp turned {len(x)} row(s) into {len(warped)}.")
        for i in (0, len(x) - 1) if len(x) > 1 else ():
            with np.errstate(all="ignore"):
                alone = np.ravel(call_on_inputs(self.function, x[i : i + 1]))
            if not np.abs(alone - warped[i]).max() <= 1e-6 * np.abs(warped).max():
                raise ValueError(
                    "The warp must treat each row on its own. Work out anything like x.max() or "
                    "x.mean() beforehand, from the training inputs."
                )
        return warped

    def __repr__(self) -> str:
        return f"{self._inner()}.warp({show(self.function)})"


class OnColumns(Transformed):
    """What `Kernel.on` returns."""

    columns: tuple[int, ...]

    def transform(self, x: Array) -> Array:
        return x[:, as_indices(list(self.columns), x.shape[1], "The kernel's columns")]

    def __repr__(self) -> str:
        return f"{self._inner()}.on({list(self.columns)})"


class Constant(Kernel):
    """k(x, x′) = σf²: an unknown level, with standard deviation σf.

    Examples
    --------
    >>> Constant(sigma_f=2)([0, 5])
    array([[4., 4.],
           [4., 4.]])
    """

    sigma_f: float = 1.0
    vectors = ()

    def covariance(self, x: Array, x2: Array) -> Array:
        return np.full((len(x), len(x2)), self.sigma_f**2)

    def variance(self, x: Array) -> Array:
        return np.full(len(x), self.sigma_f**2)

    def contract(self, weights: Array, x: Array, x2: Array | None = None) -> Array:
        return np.array([2 * self.sigma_f**2 * weights.sum()])


def component(kernel: Kernel, part: int | Kernel) -> Kernel:
    """Some of the terms of a sum, chosen by position or given as a kernel."""
    terms = Sum.of(kernel).parts
    if isinstance(part, Kernel):
        chosen = Sum.of(part).parts
    else:
        chosen = tuple(terms[i] for i in as_indices(part, len(terms), "part"))
    if not chosen or any(term not in terms for term in chosen):
        raise ValueError("part must be taken from posterior.kernel.parts, or be its position.")
    return Sum(chosen)


def _side_by_side(contractions: Sequence[Contraction], weights: Array) -> Array:
    return np.concatenate([contract(weights) for contract in contractions])


def product_rule(items: Sequence, factors: Sequence[Array], weights: Array) -> Iterator[tuple]:
    """Each item, with the weights multiplied by every factor but that item's own."""
    for i, item in enumerate(items):
        yield item, math.prod([*factors[:i], *factors[i + 1 :]], start=weights)
