"""A kernel's parameters: by name for people, and as one flat array for the optimiser."""

import annotationlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from .inputs import as_positive
from .linalg import Array
from .objects import read_only, show


@dataclass_transform(frozen_default=True, eq_default=False)
class Parametrised:
    """Makes each subclass a frozen dataclass, whose fields are positive parameters."""

    settings: ClassVar[tuple[str, ...]] = ()  # attributes that are not learnt
    vectors: ClassVar[tuple[str, ...] | None] = None  # parameters that may be sequences; None: all
    built_in: ClassVar[bool]  # whether the formula is this package's

    def __init_subclass__(cls) -> None:
        cls.built_in = cls.__module__.startswith(f"{__package__}.")
        if isinstance(cls.settings, str):  # ("degree") without its comma
            cls.settings = (cls.settings,)
        if "__init__" in vars(cls):
            return
        types = annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
        for name, value in vars(cls).items():
            if isinstance(value, float) and name not in types and name not in cls.settings:
                raise ValueError(f"To make {name} a parameter, write `{name}: float = {value}`.")
        cls.settings = (*cls.settings, *(name for name in types if types[name] in (int, "int")))
        dataclasses.dataclass(cls, frozen=True, eq=False, repr=False)

    def __post_init__(self) -> None:
        for name in self._names():
            many = self.vectors is None or name in self.vectors
            zero = name in ("sigma_f", "frequency")
            vars(self)[name] = as_positive(vars(self)[name], name, zero=zero, many=many)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={show(value)}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters by name. In a sum or product the names are like ``Periodic.period``."""
        return {name: vars(self)[name] for name in self._names()}

    @property
    def values(self) -> Array:
        """Every entry of `parameters`, in one flat array."""
        return flatten(self.parameters)

    def with_parameters(self, **changes: ArrayLike) -> Self:
        """A copy with some parameters changed.

        For a name with a dot in it, write ``k.with_parameters(**{"Periodic.period": 2})``.
        """
        parameters = self.parameters
        for pattern, value in changes.items():
            parameters.update(dict.fromkeys(matching(pattern, parameters), value))
        kernel = self._rebuild(iter(parameters.values()))
        for leaf in kernel.leaves():
            leaf.__post_init__()
        return kernel

    def with_values(self, values: Array) -> Self:
        """A copy with `values` replaced. They are not checked."""
        return self._rebuild(iter(unflatten(values, self.parameters).values()))

    def leaves(self) -> list[Self]:
        """The simple kernels from which this one is built, from left to right."""
        return [self]

    def _is_trusted(self) -> bool:
        """Whether every formula in it is this package's, and so known to be valid."""
        return all(leaf.built_in for leaf in self.leaves())

    def _names(self) -> list[str]:
        names = [name for name in vars(self) if name not in self.settings]
        if self.vectors is not None:
            return names
        # In a user's kernel, text, switches and functions are settings without being listed.
        return [name for name in names if np.asarray(vars(self)[name]).dtype.kind in "fiu"]

    def _rebuild(self, values: Iterator[Any]) -> Self:
        kernel = object.__new__(type(self))
        vars(kernel).update(vars(self), **{name: next(values) for name in self._names()})
        return kernel


def flatten(parameters: Mapping[str, Any]) -> Array:
    """Every entry of some named numbers and arrays, in one flat array."""
    return np.concatenate([np.zeros(0), *parameters.values()], axis=None, dtype=float)


def unflatten(values: Array, like: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `flatten`, giving the names and shapes of `like`."""
    parameters: dict[str, Any] = {}
    start = 0
    for name, old in like.items():
        if isinstance(old, float) or np.ndim(old) == 0:
            parameters[name] = float(values[start])
            start += 1
        else:
            old = np.asarray(old)
            parameters[name] = read_only(values[start : start + old.size].reshape(old.shape).copy())
            start += old.size
    return parameters


def positions(pattern: str, parameters: Mapping[str, Any]) -> np.ndarray:
    """Where the parameters that `pattern` picks out lie, once they are flattened."""
    names = np.repeat(list(parameters), [np.size(value) for value in parameters.values()])
    return np.flatnonzero(np.isin(names, matching(pattern, parameters)))


def matching(pattern: str, parameters: Mapping[str, Any]) -> list[str]:
    """The names that `pattern` picks out: ``Periodic.period``, ``period`` or ``Periodic``."""
    names = [name for name in parameters if pattern == name or pattern in name.split(".")]
    if not names:
        raise ValueError(f"There is no parameter {pattern!r}. Choose from {list(parameters)}.")
    return names
