"""An axis: a label, a fixed range and its ticks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .labels import number

# Values are held to this many axis lengths beyond either end, far outside the picture.
OVERSHOOT = 3.0

type Ticks = tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class Axis:
    """An axis from `start` (left or bottom) to `end`, which may be the smaller of the two.

    `ticks` lists positions, or maps positions to labels. By default they are round numbers.
    A panel also takes the tuple ``(label, start, end)`` in place of a linear axis.
    """

    label: str
    start: float
    end: float
    log: bool = False
    ticks: Sequence[float] | Mapping[float, str] | None = None

    def __post_init__(self) -> None:
        if self.start == self.end or not math.isfinite(self.end - self.start):
            raise ValueError(f"The axis {self.label!r} needs two different, finite ends.")
        if self.log and min(self.start, self.end) <= 0:
            raise ValueError(f"The axis {self.label!r} is logarithmic, so its ends must exceed 0.")

    def fraction(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far along the axis each value lies: 0 at its start and 1 at its end."""
        start, end = self.start, self.end
        if self.log:
            values, start, end = np.log(np.maximum(values, 1e-300)), math.log(start), math.log(end)
        along = (values - start) / (end - start)
        return np.minimum(np.maximum(along, -OVERSHOOT), 1 + OVERSHOOT)

    def labelled_ticks(self) -> Ticks:
        """(position, label) for each tick."""
        if self.ticks is None:
            return _round_ticks(min(self.start, self.end), max(self.start, self.end), self.log)
        if isinstance(self.ticks, Mapping):
            return tuple((float(at), label) for at, label in self.ticks.items())
        return tuple((float(at), _tick_label(at)) for at in self.ticks)


def _tick_label(value: float) -> str:
    return f"{value:.0f}".replace("-", "−") if 1000 <= abs(value) < 1e4 else number(value)


@lru_cache(maxsize=256)
def _round_ticks(low: float, high: float, log: bool) -> Ticks:
    def inside(values: Iterable[float], low: float, high: float) -> list[float]:
        slack = 1e-9 * (high - low)
        return [float(v) for v in values if low - slack <= v <= high + slack]

    if not log:
        ticks = inside(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high), low, high)
        return tuple((at, _tick_label(at if abs(at) > 1e-9 * (high - low) else 0)) for at in ticks)
    low, high = math.log10(low), math.log10(high)
    if high - low > 3:
        powers = inside(MaxNLocator(6, integer=True).tick_values(low, high), low, high)
        return tuple((10**p, f"10^{{{p:z.0f}}}" if p else "1") for p in powers)
    multiples = np.log10([1, 3] if high - low > 1.7 else [1, 2, 5])
    powers = inside(
        np.add.outer(np.arange(math.floor(low), high + 1), multiples).ravel(), low, high
    )
    return tuple((10**p, _tick_label(10**p)) for p in powers)
