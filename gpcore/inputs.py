"""The one place where inputs are checked for shape, size and sense.

Dates count as days since 1970-01-01, in UTC if they have a time zone. Rows are numbered from 0.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from .floats import read_floats
from .linalg import Array
from .objects import read_only

MAX_POINTS = 10_000
"""The order of the largest square matrix that will be built (800 MB). Assign to it to raise it."""


class Columns(NamedTuple):
    """What the columns of the training inputs were, so that new inputs are read the same way."""

    dated: tuple[bool, ...]
    names: tuple[str, ...] | None

    def read(self, x: Any, name: str = "x_new") -> Array:
        """Check new inputs against these columns, and return them with shape (m, d)."""
        return self.match(*read_inputs(x, name), name)

    def match(self, x: Array, found: Columns, name: str) -> Array:
        """The same, for inputs that `read_inputs` has already read."""
        d = len(self.dated)
        if len(x) == 0:
            return x.reshape(0, d)
        if d == 0:  # there were no training inputs to disagree with
            return x
        if x.shape[1] != d:
            hint = " Write a single point as [[a, b, ...]]." if x.shape == (d, 1) else ""
            raise ValueError(
                f"{name} has {x.shape[1]} column(s), but the model's inputs have {d}.{hint}"
            )
        dated = found.dated
        if d > 1 and self.names and found.names and self.names != found.names:
            if sorted(self.names) != sorted(found.names):
                raise ValueError(
                    f"{name} has the columns {found.names}, but the model's are {self.names}."
                )
            order = [found.names.index(column) for column in self.names]
            x, dated = read_only(x[:, order]), tuple(dated[j] for j in order)
        if any(new and not old for new, old in zip(dated, self.dated, strict=True)):
            raise ValueError(f"{name} holds dates where the model's inputs were plain numbers.")
        if dated != self.dated:
            raise ValueError(f"{name} holds plain numbers where the model's inputs were dates.")
        return x


def read_inputs(x: Any, name: str = "x") -> tuple[Array, Columns]:
    """Inputs as a read-only array of shape (n, d), with a record of their columns."""
    array, dated = read_floats(x, name)
    if array.ndim > 2 or (array.ndim == 2 and array.shape[1] == 0 and len(array)):
        raise ValueError(f"{name} must have shape (n,) or (n, d), but has shape {array.shape}.")
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    labels = list(getattr(x, "columns", ()))
    named = labels and all(isinstance(label, str) for label in labels)
    flags = (dated or (False,) * array.shape[1]) if len(array) else ()
    return array, Columns(flags, tuple(labels) if named else None)


def as_inputs(x: Any, name: str = "x") -> Array:
    """Inputs as a read-only array of shape (n, d).

    Examples
    --------
    >>> as_inputs([1, 2])
    array([[1.],
           [2.]])
    >>> as_inputs("1970-02-01")
    array([[31.]])
    """
    return read_inputs(x, name)[0]


def as_array(values: Any, name: str) -> Array:
    """A read-only copy of some finite numbers, in the shape they came in."""
    return read_floats(values, name)[0]


def as_vector(values: Any, name: str) -> Array:
    """A number, a sequence or a single column as a read-only array of shape (n,)."""
    array, dated = read_floats(values, name)
    if any(dated):
        raise ValueError(f"{name} holds dates, but must hold numbers.")
    if array.ndim > 2 or (array.ndim == 2 and array.shape[1] != 1):
        raise ValueError(f"{name} must have shape (n,) or (n, 1), but has shape {array.shape}.")
    return array.reshape(-1)


def as_data(x: Any, y: Any) -> tuple[Array, Array, Columns]:
    """Training inputs of shape (n, d), targets of shape (n,), and a record of the columns."""
    (x, columns), y = read_inputs(x), as_vector(y, "y")
    if len(x) != len(y):
        raise ValueError(f"x has {len(x)} row(s) but y has {len(y)}: give one row per observation.")
    return x, y, columns


def as_positive(value: Any, name: str, *, zero: bool = False, many: bool = False) -> Any:
    """A positive float. It may be 0 if `zero`, and an array of shape (k,) if `many`."""
    if type(value) is float and 0 < value < math.inf:
        return value
    array = as_array(value, name)
    if array.ndim and not many:
        raise ValueError(f"{name} must be a single number, but has shape {array.shape}.")
    if np.count_nonzero(bad := array < 0 if zero else array <= 0):
        least = "zero or positive" if zero else "positive"
        raise ValueError(f"{name} must be {least}, but got {array[bad][0]:g}.")
    if array.ndim == 0:
        return float(array)
    return array if array.ndim == 1 else as_vector(array, name)


def as_count(value: Any, name: str) -> int:
    """A whole number, 1 or more."""
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, but got {value!r}.")
    return int(value)


def as_choice(value: Any, choices: Collection[str], name: str) -> str:
    """One of some lower-case words, which may be typed in any case."""
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, but got {value!r}.")
    return value.lower()


def as_names(names: Any, name: str) -> list[str]:
    """A name, several names or None, as a list."""
    if isinstance(names, Mapping):
        raise ValueError(
            f"{name} takes names only, as in {name}={list(names)}. Give the values when making "
            "the kernel or the model."
        )
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def as_indices(indices: Any, size: int, name: str = "indices") -> np.ndarray:
    """Distinct positions among `size` things, from integers or a mask of booleans."""
    array = np.atleast_1d(indices)
    if array.dtype == bool and array.shape == (size,):
        return np.flatnonzero(array)
    if array.ndim > 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be whole numbers, but got {indices!r}.")
    array = array.astype(int)
    if ((array < -size) | (array >= size)).any():
        raise ValueError(f"{name} must lie between 0 and {size - 1}, but got {indices!r}.")
    array %= max(size, 1)
    if len(set(array)) < len(array):
        raise ValueError(f"{name} must not repeat, but got {indices!r}.")
    return array


def call_on_inputs(function: Callable[[Array], Any], x: Array) -> Any:
    """Call a user's function of the inputs, passing shape (n,) if there is just one column."""
    return function(x[:, 0] if x.shape[1] == 1 else x)


def as_mean(mean: Any) -> Any:
    """A model's mean: a float or a function."""
    if callable(mean) or (type(mean) is float and math.isfinite(mean)):
        return mean
    if np.ndim(mean):
        raise ValueError(f"mean must be a number or a function, but has shape {np.shape(mean)}.")
    return float(as_array(mean, "mean"))


def mean_at(mean: float | Callable[[Array], Any], x: Array) -> Array:
    """A mean, which is a number or a function, at inputs of shape (n, d). Shape (n,)."""
    if not callable(mean):
        return np.full(len(x), mean)
    if len(x) == 0:
        return np.zeros(0)
    values = as_vector(call_on_inputs(mean, x), "The mean function's result")
    if len(values) not in (1, len(x)):
        raise ValueError(f"The mean function gave {len(values)} values for {len(x)} inputs.")
    return values + np.zeros(len(x))


def residual(mean: float | Callable[[Array], Any], x: Array, y: Array) -> Array:
    """y − m(x)."""
    return y - (mean_at(mean, x) if callable(mean) else mean)


def as_noise(sigma_n: Any, n: int) -> Any:
    """A noise level for n points: a float, or an array of shape (n,)."""
    sigma_n = as_positive(sigma_n, "sigma_n", zero=True, many=True)
    if type(sigma_n) is not float and len(sigma_n) != n:
        raise ValueError(f"sigma_n has {len(sigma_n)} value(s), but there are {n} point(s).")
    return sigma_n


def observations(x: Array, y: Array, sigma_n: Any) -> tuple[Array, Array, Any]:
    """x, y and sigma_n without noise-free repeats, which either say nothing or are impossible."""
    sigma_n = as_noise(sigma_n, len(x))
    if (type(sigma_n) is float and sigma_n > 0) or len(x) < 2:
        return x, y, sigma_n
    rows = np.flatnonzero(sigma_n * np.ones(len(x)) == 0)
    _, first, group = np.unique(x[rows], axis=0, return_index=True, return_inverse=True)
    original = rows[first[group.reshape(-1)]]
    conflicts = np.abs(y[rows] - y[original]) > 1e-12 * np.abs(y).max()
    if conflicts.any():
        i, j = original[conflicts][0], rows[conflicts][0]
        raise ValueError(
            f"Rows {i} and {j} (counting from 0) have the same x but different y, {y[i]} and "
            f"{y[j]}, which is impossible without noise. Give sigma_n > 0, or remove one."
        )
    keep = np.delete(np.arange(len(x)), rows[rows != original])
    noise = sigma_n if type(sigma_n) is float else read_only(sigma_n[keep])
    return read_only(x[keep]), read_only(y[keep]), noise


def check_size(rows: int, columns: int) -> None:
    """Refuse a matrix with more than ``MAX_POINTS``² entries, before it is allocated."""
    if rows * columns > MAX_POINTS**2:
        raise ValueError(
            f"This needs a {rows:,} × {columns:,} matrix ({8e-9 * rows * columns:,.1f} GB), and "
            f"the limit is {MAX_POINTS:,} × {MAX_POINTS:,}. Use fewer points or a SparseGP, or "
            "raise the limit by assigning to gpcore.inputs.MAX_POINTS."
        )
