"""The space that `fit` searches, and the points in it from which the search starts."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .fit_ranges import Range
from .linalg import Array
from .parameters import flatten

CANDIDATES = 8  # each restart begins from the best of this many trial points
SWAPS = 64  # pairs of columns, at most: their number grows as the square of the dimension
MULTIPLES = (1 / 3, 1 / 2, 2, 3, 30)  # of a period that has been found, also worth a try
FURTHER = (3, 10, 30, 1e4)  # times a length: with a huge amplitude, it matters far beyond the data


class Space:
    """Maps named parameters to and from θ, the vector of free numbers that L-BFGS moves.

    A positive parameter's entry in θ is its logarithm. An unconstrained one's is its distance from
    where it began, in units of its scale.
    """

    def __init__(self, given: dict[str, Any], free: np.ndarray, ranges: list[Range], scale: Array):
        self.names, self.given, self.free = list(given), flatten(given), free
        labels = [
            f"{name}[{i}]" if np.ndim(value) else name
            for name, value in given.items()
            for i in range(np.size(value))
        ]
        self.labels = [label for label, learnt in zip(labels, free, strict=True) if learnt]
        self.stems = [label.split("[")[0] for label in self.labels]  # without the index
        self.ranges = [r for r, learnt in zip(ranges, free, strict=False) if learnt]
        self.lengths = [j for j, r in enumerate(self.ranges) if r.sweep]  # and periods, and RQ's α
        self.scale = scale[free[len(ranges) :]]
        self.k = len(self.ranges)  # the positive parameters come first
        where = np.flatnonzero(free)
        self.positive, self.unconstrained = where[: self.k], where[self.k :]
        ends = np.log([r[:4] for r in self.ranges]).reshape(-1, 4).T
        unbounded = np.outer([-np.inf, 0, 0, np.inf], np.ones(len(self.scale)))
        self.lowest, self.low, self.high, self.highest = np.hstack([ends, unbounded])
        self.step = np.array([r.step for r in self.ranges] + [1.0] * len(self.scale))

    def values(self, theta: Array) -> Array:
        """Every parameter at θ, fixed or free, in one flat array."""
        values, k = self.given.copy(), self.k
        values[self.positive] = np.exp(theta[:k])
        values[self.unconstrained] += theta[k:] * self.scale
        return values

    def gradient(self, named: Mapping[str, Any]) -> Array:
        """A posterior's gradient, with respect to θ."""
        gradient = flatten({name: named[name] for name in self.names})[self.free]
        gradient[self.k :] *= self.scale
        return gradient

    def given_start(self) -> Array:
        """θ for the parameters as given. A zero, which has no logarithm, starts mid-range."""
        theta, values = (self.low + self.high) / 2, self.given[self.positive]
        np.log(values, out=theta[: self.k], where=values > 0)
        return theta.clip(self.lowest, self.highest)

    def trial_points(self, restarts: int) -> Array:
        """Points spread over the plausible ranges, shape (restarts, CANDIDATES, len(θ))."""
        rng, p = np.random.default_rng(0), len(self.low)
        u = rng.random((restarts, CANDIDATES, p))
        # Each restart keeps to its own slice of every lengthscale's range, and with several
        # lengths of the noise's, so that the best candidates cannot all fall into one broad basin.
        slices: dict[str, np.ndarray] = {}
        for j, label in enumerate(self.labels[: self.k]):
            if "lengthscale" in label or (label == "sigma_n" and len(self.lengths) > 1):
                order = slices.setdefault(self.stems[j], rng.permutation(restarts))
                if "[" in label:
                    order = np.where(order % 2, order, rng.permutation(restarts))
                u[..., j] = (order[:, None] + u[..., j]) / restarts
        points = self.low + u * (self.high - self.low)
        for j, r in enumerate(self.ranges):
            if r.guesses:
                points[..., j] = np.log(rng.choice(r.guesses, size=u.shape[:2]))
        return points.clip(self.lowest, self.highest)

    def neutral(self) -> Array:
        """θ for a function of the data's size that barely varies, seen with little noise."""
        theta = np.zeros(len(self.low))
        theta[: self.k] = np.log([r.neutral or r.high for r in self.ranges])
        return theta.clip(self.lowest, self.highest)

    def likely(self) -> Iterator[Array]:
        """θ for a smooth function with much noise, and a period that the data point to."""
        for j, r in enumerate(self.ranges):
            if r.likely:
                theta = self.high.copy()
                theta[j] = math.log(r.likely)
                yield theta.clip(self.lowest, self.highest)

    def without_faint_columns(self, theta: Array) -> Array:
        """θ with each column switched off whose lengthscale is well beyond its width."""
        faint = self._faint_columns(theta)
        theta = theta.copy()
        theta[faint] = self.highest[faint]
        return theta

    def swapped(self, theta: Array) -> Iterator[Array]:
        """θ with a faint column and one that matters much more, each in the other's part."""
        relative = theta - self.high
        pairs = [
            [i, j]
            for j, i in product(self._faint_columns(theta), self.lengths)
            if self.stems[i] == self.stems[j] and relative[j] - relative[i] > 1.5
        ]
        for pair in pairs[:: 1 + len(pairs) // SWAPS]:
            point = theta.copy()
            point[pair] = self.high[pair] + relative[pair[::-1]]
            yield point.clip(self.lowest, self.highest)

    def _faint_columns(self, theta: Array) -> list[int]:
        return [j for j in self.lengths if "[" in self.labels[j] and theta[j] > self.high[j]]

    def lines(self, theta: Array, balanced: bool) -> Iterator[tuple[int, Array]]:
        """Each length's or period's index, and points along the line through θ where it varies.

        Lengths far beyond the data's width are worth a stop only if the amplitude is `balanced`.
        """
        factors = np.log(FURTHER if balanced else FURTHER[-1:])
        for j in self.lengths:
            stops = np.log(self.ranges[j].sweep)
            further = np.add.outer([theta[j], min(theta[j], stops.max())], factors)
            stops = np.append(stops, further[further > stops.max()])
            yield j, self._line(theta, j, stops)
            # Period × lengthscale sets a periodic kernel's smoothness, so try keeping that fixed.
            partner = self.labels[j].replace("period", "lengthscale")
            if partner != self.labels[j] and partner in self.labels:
                line = self._line(theta, j, [*stops, *theta[j] + np.log(MULTIPLES)])
                line[:, self.labels.index(partner)] += theta[j] - line[:, j]
                yield j, line.clip(self.lowest, self.highest)
            # With a lengthscale for each column, the shortest also takes the others along with it.
            family = [i for i in self.lengths if self.stems[i] == self.stems[j]]
            if len(family) > 1 and j == min(family, key=lambda i: theta[i] - self.low[i]):
                line = self._line(theta, j, stops)
                line[:, family] = theta[family] + (line[:, [j]] - theta[j])
                yield j, line.clip(self.lowest, self.highest)

    def _line(self, theta: Array, j: int, stops: ArrayLike) -> Array:
        stops = np.unique(np.append(stops, theta[j]).clip(self.lowest[j], self.highest[j]))
        line = np.tile(theta, (len(stops), 1))
        line[:, j] = stops
        return line

    def redrawn(self, theta: Array, rng: np.random.Generator) -> Array:
        """Trial points with most of θ's lengths drawn afresh, and neutral amplitudes and noise."""
        points = np.tile(self.neutral(), (CANDIDATES, 1))
        amplitudes = [j for j, label in enumerate(self.labels) if "sigma_f" in label]
        if len(amplitudes) > 1 and rng.random() < 1 / 3:  # see what the others do without one term
            points[:, rng.choice(amplitudes)] -= 5
        for j in self.lengths:
            r = self.ranges[j]
            stops, u = np.log(sorted(r.sweep)), rng.random(CANDIDATES)
            if rng.random() < 0.2:  # keep it, but off any plateau
                points[:, j] = theta[j].clip(stops[0], stops[-1])
            elif r.guesses or rng.random() < 0.4:
                points[:, j] = np.quantile(stops, u)
            else:
                points[:, j] = self.low[j] + u * (self.high[j] - self.low[j])
        return points.clip(self.lowest, self.highest)

    def nudged(self, theta: Array, rng: np.random.Generator) -> Array:
        """θ with each length moved by about two large steps, and a modest or a tiny σn."""
        point, lengths = theta.copy(), self.lengths
        point[lengths] += rng.normal(scale=2 * self.step[lengths])
        if self.labels[-1] == "sigma_n":
            point[-1] = self.neutral()[-1] - rng.choice([0, 5])
        return point.clip(self.lowest, self.highest)

    def on_bounds(self, theta: Array) -> list[str]:
        """A sentence for each parameter that θ puts on a bound."""
        return [
            f"{label} ended on its {side} bound, {math.exp(bound):.3g}."
            for side, bounds in (("lower", self.lowest), ("upper", self.highest))
            for label, value, bound in zip(self.labels, theta, bounds, strict=True)
            if abs(value - bound) < 1e-3
        ]
