"""Where `fit` looks for each parameter. Ranges follow the data's scale, so units do not matter."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from .fit_periodogram import clear_frequency, strongest_frequencies
from .kernels import Kernel
from .kernels_combined import Constant, Product, Sum, Transformed
from .kernels_nonstationary import Linear
from .kernels_periodic import Periodic
from .kernels_radial import PoweredExponential, RationalQuadratic
from .linalg import Array
from .objects import show
from .parameters import flatten, unflatten

FEW = 100  # points: up to here, a more thorough search is cheap and more often needed


class Range(NamedTuple):
    """The search for one positive number: starts in [low, high], bounds [lowest, highest]."""

    lowest: float
    low: float
    high: float
    highest: float
    guesses: tuple[float, ...] = ()  # if there are any, starts are taken from these instead
    step: float = 1.0  # a change in its logarithm that counts as large
    capped: bool = False  # whether the kernel is invalid beyond `highest`
    sweep: tuple[float, ...] = ()  # values to try in turn, once the restarts are done
    neutral: float | None = None  # its value while another is swept; `high` if None
    likely: float | None = None  # a value that the data point to, which earns a climb of its own

    def power(self, q: float) -> Range:
        """The range of this number raised to the power q."""
        lowest, low, high, highest = sorted(end**q for end in self[:4])
        guesses, sweep = (tuple(v**q for v in values) for values in (self.guesses, self.sweep))
        neutral, likely = (value and value**q for value in (self.neutral, self.likely))
        powered = Range(lowest, low, high, highest, guesses, self.step)
        return powered._replace(sweep=sweep, neutral=neutral, likely=likely)


UNITLESS = {
    (PoweredExponential, "p"): Range(0.01, 1.0, 2.0, 2.0, capped=True),
    (RationalQuadratic, "alpha"): Range(
        1e-5, 0.3, 5.0, 1e6, sweep=(0.01, 0.1, 1.0, 10.0, 1e4), neutral=1e4
    ),
    (Periodic, "lengthscale"): Range(
        1e-3, 0.05, 3.0, 1e5, sweep=tuple(np.geomspace(3e-3, 100, 19)), neutral=1.0
    ),
}


def noise_range(spread: float) -> Range:
    """The range of σn for targets whose standard deviation is `spread`."""
    return Range(1e-6 * spread, 0.01 * spread, 0.7 * spread, 1e3 * spread, neutral=0.1 * spread)


def kernel_ranges(
    kernel: Kernel, x: Array, y: Array | None, spread: float, free: np.ndarray
) -> list[Range]:
    """A range for each entry of ``kernel.values``, for a function of size `spread` on inputs x.

    `free` marks the entries being learnt. y, if given, suggests periods for those.
    """
    if isinstance(kernel, Transformed):
        return kernel_ranges(kernel.kernel, kernel.transform(x), y, spread, free)
    if not isinstance(kernel, Sum | Product):
        return [
            r
            for name, learnt in unflatten(free, kernel.parameters).items()
            for r in _ranges(kernel, name, x, y if np.any(learnt) else None, spread)
        ]

    masks = _split(kernel, free)
    spreads = [spread] * len(masks)
    if isinstance(kernel, Product):  # one factor carries the units of y, and the rest have size 1
        scalable = [_scalable(k, x, mask) for k, mask in zip(kernel.parts, masks, strict=True)]
        rigid = [_size(k, x) for k, can in zip(kernel.parts, scalable, strict=True) if not can]
        spreads = [1.0] * len(masks)
        spreads[int(np.argmax(scalable))] = spread / (math.prod(rigid) or 1.0)
    ranges = []
    for part, size, mask in zip(kernel.parts, spreads, masks, strict=True):
        found = kernel_ranges(part, x, y, size, mask)
        if isinstance(kernel, Sum) and isinstance(part, Linear | Constant):
            found = [_allow_for_intercept(found[0], kernel, x)]
        ranges += found
    return ranges


def redundant(kernel: Kernel, free: np.ndarray) -> np.ndarray:
    """Marks each free σf that only multiplies an earlier one, so that it need not be learnt."""
    if isinstance(kernel, Transformed):
        return redundant(kernel.kernel, free)
    if not isinstance(kernel, Sum | Product):
        return np.zeros(len(free), dtype=bool)
    marks, seen = [], False
    for part, mask in zip(kernel.parts, _split(kernel, free), strict=True):
        marks.append(redundant(part, mask))
        if isinstance(kernel, Product) and len(part.leaves()) == 1:
            is_amplitude = {
                k: np.full(np.shape(v), k == "sigma_f") for k, v in part.parameters.items()
            }
            amplitude = (flatten(is_amplitude) > 0) & mask
            if seen and amplitude.sum() == 1 and np.size(part.parameters["sigma_f"]) == 1:
                marks[-1] = amplitude & (part.values > 0)
            seen |= bool(amplitude.any())
    return np.concatenate(marks)


def _split(kernel: Sum | Product, free: np.ndarray) -> list[np.ndarray]:
    return np.split(free, np.cumsum([len(part.values) for part in kernel.parts])[:-1])


def _allow_for_intercept(r: Range, kernel: Sum, x: Array) -> Range:
    """A line far from its origin needs a slope and an intercept that are huge and nearly cancel."""
    lines = [part for part in kernel.parts if isinstance(part, Linear)]
    if not lines or not any(isinstance(part, Constant) for part in kernel.parts):
        return r
    distance, width = (np.linalg.norm(v) for v in (lines[0].shifted(x).mean(axis=0), x.std(axis=0)))
    if not 0 < 3 * width < distance:
        return r
    if distance > 1e5 * width:
        raise ValueError(
            "x lies so far from the Linear kernel's origin that rounding hides the slope. Move the "
            f"origin into the data, as in Linear(origin={show(x[0])})."
        )
    far = r.high / 3 * float(distance / width)
    return r._replace(high=far, highest=1e4 * far, guesses=(r.high / 3, far / 10, far))


def _ranges(kernel: Kernel, name: str, x: Array, y: Array | None, spread: float) -> list[Range]:
    """The ranges of one parameter of a simple kernel: an amplitude, a pure number or a length."""
    given = np.ravel(kernel.parameters[name]).astype(float)
    if name not in ("sigma_f", "frequency") and (given <= 0).any():
        raise ValueError(f"{name} must be positive to be learnt: otherwise list it in `settings`.")
    for (kind, parameter), r in UNITLESS.items():
        if isinstance(kernel, kind) and name == parameter:
            return [r] * len(given)
    if (name == "sigma_f" or not kernel.built_in) and (a := _amplitude(kernel, name, x, spread)):
        return [a] * len(given)

    q = (-1 if name == "frequency" else 1) if kernel.built_in else _power_of_x(kernel, name, x)
    per_column = len(given) == x.shape[1] > 1 and "frequency" not in kernel.parameters
    ranges = []
    for j, value in enumerate(given):
        columns = x[:, [j]] if per_column else x
        lengths = _lengths(columns, x.shape[1])
        if q is None:  # allow for no units, for those of x, and for their inverse
            ends = np.array([value / 10, value * 10, lengths.low, lengths.high, 1 / lengths.high])
            ranges.append(Range(ends.min() / 1e8, ends.min(), ends.max(), ends.max() * 1e8))
        elif q == 0:
            ranges.append(Range(1e-5 * value, min(value, 0.3), max(value, 3.0), 1e5 * value))
        elif name in ("p", "period", "f", "frequency"):
            period = value ** (1 / q) if value else lengths.high
            ranges.append(_periods(columns, y, period, lengths).power(q))
        else:
            ranges.append(lengths.power(q))
    return ranges


def _amplitude(kernel: Kernel, name: str, x: Array, spread: float) -> Range | None:
    """The range of a parameter that scales the kernel, as σf or σf² does. None for any other."""
    ones = np.ones(np.shape(kernel.parameters[name]))
    one, two = (
        _size(kernel.with_values(flatten(kernel.parameters | {name: c * ones})), x) for c in (1, 2)
    )
    if not (one > 0 and two > 0) or (power := round(math.log2(two / one), 6)) not in (0.5, 1.0):
        return None if name != "sigma_f" else Range(1e-6, 1.0, 1.0, 1e6)
    lowest, low, high, highest = np.array([1e-6, 0.1, 3.0, 1e4]) * spread / one
    return Range(lowest, low, high, highest, neutral=spread / one).power(1 / power)


def _power_of_x(kernel: Kernel, name: str, x: Array) -> float | None:
    """The q for which a parameter of a user's kernel has the units of x to the power q, if any.

    Stretching x by c, and each parameter by its own c^q, must leave the kernel unchanged.
    """
    points = np.random.default_rng(0).uniform(0.1, 1.3, (8, x.shape[1]))

    def at(stretch: Array) -> Array:
        return kernel.with_values(stretch[1:]).covariance(*[stretch[0] * points] * 2).ravel()

    steps = np.exp(1e-4 * np.eye(1 + len(kernel.values)))
    by_x, *by_parameter = changes = np.array([at(step) - at(1 / step) for step in steps])
    if not np.isfinite(changes).all():
        return None
    q = np.linalg.lstsq(np.transpose(by_parameter), -by_x)[0].round(2)
    if np.abs(q @ by_parameter + by_x).max() > 1e-4 * np.abs(by_x).max():
        return None
    return float(np.mean(unflatten(q, kernel.parameters)[name]))


def _lengths(x: Array, d: int) -> Range:
    """From the spacing of points that fill d dimensions, to the extent of the columns x."""
    span = float(np.linalg.norm(np.ptp(x, axis=0)))
    if span == 0:
        return Range(1e-5, 1.0, 1.0, 1e5)
    gaps = np.concatenate([np.diff(np.unique(column)) for column in x.T])
    gaps = gaps[gaps > 1e-30 * span]  # any less is a repeat, and could make 1/ℓ² overflow
    if d == 1:
        low = max(float(np.quantile(gaps, 0.1)), float(np.median(gaps)) / 4)
    else:
        low = float(np.linalg.norm(x.std(axis=0))) * len(x) ** (-1 / d)
    closest, high, far = min(float(gaps.min()), low), span * (1 if d == 1 else 2), 10 * span
    if len(x) <= FEW:  # at a fifth of the least distance, the points are as good as unrelated
        sweep = np.geomspace(max(closest, pdist(np.unique(x, axis=0)).min()) / 5, far, 24)
    else:
        sweep = np.geomspace(closest / 10, far, 12)
    return Range(closest / 100, low, high, 1e5 * span, sweep=tuple(sweep), neutral=far)


def _periods(x: Array, y: Array | None, given: float, lengths: Range) -> Range:
    """The likelihood has a narrow peak at a good period, so guess from y's periodogram."""
    span = lengths.high
    search = lengths._replace(low=min(2 * lengths.low, span))
    if y is None or x.shape[1] > 1 or len(np.unique(x)) < 6:
        return search
    t = (x[:, 0] - x.min()) / np.ptp(x)
    peaks, nyquist = strongest_frequencies(t, y)
    best = np.ptp(x) / peaks
    if cycles := clear_frequency(t, y, nyquist):
        search = search._replace(likely=span / cycles, step=min(1.0, 1 / cycles))
    if len(best) == 0:
        return search
    guesses = [best[0], *best, 2 * best[0], 3 * best[0]]  # the strongest peak may be a harmonic
    guesses.append(2 * span)  # or the data may not repeat at all
    if search.low <= given <= span:
        guesses.append(given)
    few, many = np.geomspace(0.5, min(12, nyquist), 64), np.linspace(0.5, nyquist, 96)
    sweep, step = tuple(span / np.union1d(few, many)), min(search.step, best[0] / span)
    return search._replace(guesses=tuple(guesses), step=step, sweep=sweep)


def _size(kernel: Kernel, x: Array) -> float:
    """The typical standard deviation of the kernel's functions on x."""
    return math.sqrt(abs(kernel.variance(x[:: 1 + len(x) // 64]).mean()))


def _scalable(kernel: Kernel, x: Array, free: np.ndarray) -> bool:
    """Whether the free parameters can change the size of the kernel's functions."""
    values = np.where(free, 1.0, kernel.values)
    sizes = [_size(kernel.with_values(values * factor), x) for factor in (1, 1 + free)]
    return not math.isclose(*sizes)
