"""Climbing from one start to the nearest summit, by L-BFGS-B."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from .fit_space import Space
from .linalg import Array

TIE = 1e-3  # summits whose heights are closer than this count as one


class Summit(NamedTuple):
    """Where a climb ended, and the value of the objective there."""

    height: float
    theta: Array


def climb(
    objective: Callable[[Array], tuple[float, Array]],
    start: Array,
    space: Space,
    known: list[Summit],
    to_beat: float = -math.inf,
) -> float:
    """Go uphill on an objective that gives its value and gradient, and return the height reached.

    A new summit is added to those `known`. The climb is given up if it nears one of them, or if it
    is rising too slowly to reach the height `to_beat`.
    """
    first_height, first_slope = objective(start)
    if not (math.isfinite(first_height) and np.isfinite(first_slope).all()):
        return -math.inf
    # L-BFGS-B's first step is the gradient itself, so scale the objective to make that step short.
    scale = max(1.0, float(np.linalg.norm(first_slope * space.step)))
    best, best_slope, heights = Summit(first_height, start), first_slope, [first_height]
    places = np.array([summit.theta for summit in known])

    def downhill(u: Array) -> tuple[float, Array]:
        """What is minimised. u is the distance from the start, counted in `space.step`."""
        nonlocal best, best_slope
        if not np.count_nonzero(u):
            return -first_height / scale, -first_slope * space.step / scale
        theta = np.minimum(np.maximum(start + u * space.step, space.lowest), space.highest)
        unmoved = not np.count_nonzero(np.abs(theta - best.theta) >= 1e-7 * space.step)
        if unmoved and np.abs(best_slope * space.step).max() < 1e-3:
            raise StopIteration  # anything more to be gained would be lost in rounding
        height, slope = objective(theta)
        if not math.isfinite(height):  # report a height below the start's, so that it backs away
            return (abs(first_height) + 1 - first_height) / scale, np.zeros(len(u))
        if height > best.height:
            best, best_slope = Summit(height, theta), slope
        return -height / scale, -slope * space.step / scale

    def is_known() -> bool:
        if not known:
            return False
        near = np.logical_and.reduce(np.abs(places - best.theta) < 0.1 * space.step, axis=1)
        return any(best.height <= known[i].height + 1e-6 for i in near.nonzero()[0])

    def is_levelling_with_known() -> bool:
        """On a plateau, such as where σn → 0, one summit is reached at many different θ."""
        tied = any(0 < height - best.height < TIE / 10 for height, _ in known)
        return tied and float(np.abs(best_slope * space.step).max()) < TIE

    def is_hopeless() -> bool:
        """Whether 50 more steps, at the pace of the last 5, would still fall short."""
        return len(heights) > 5 and best.height + 10 * (best.height - heights[-6]) < to_beat

    def after_step(_: Array) -> None:
        heights.append(best.height)
        stalled = len(heights) > 3 and heights[-1] - heights[-4] < 1e-6
        if stalled or is_hopeless() or is_known() or is_levelling_with_known():
            raise StopIteration

    limits = np.transpose((np.array([space.lowest, space.highest]) - start) / space.step)
    with suppress(StopIteration):
        fmin_l_bfgs_b(
            downhill,
            np.zeros(len(start)),
            bounds=limits.tolist(),
            m=30,
            factr=0,
            pgtol=1e-5 / scale,
            maxiter=1000,
            callback=after_step,
        )
    if not (is_known() or is_hopeless()):
        known.append(best)
    return best.height


def distinct(summits: list[Summit]) -> list[Summit]:
    """The summits of different heights, highest first. Of two that tie, the earlier is kept."""
    kept: list[Summit] = []
    for new in summits:
        if not any(-TIE < new.height - old.height < TIE / 10 for old in kept):
            kept = [old for old in kept if abs(new.height - old.height) > TIE] + [new]
    return sorted(kept, key=lambda summit: -summit.height)
