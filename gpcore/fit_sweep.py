"""A look for summits that the restarts missed, varying one length or period at a time."""

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from .fit_balance import Balance
from .fit_climb import TIE, Summit, distinct
from .fit_space import Space
from .linalg import Array

ROUNDS = 3  # at most
CLIMBS = 3  # in each round, at most
MARGIN = 10.0  # a start that is further than this below the best summit is not worth a climb


def further_starts(
    height: Callable[[Array], float],
    space: Space,
    highest: Callable[[], Summit],
    balance: Balance | None,
) -> Iterator[Array]:
    """The highest peaks along lines through the `highest` summit so far, and a neutral point.

    The first lines find another period, or another column that matters. The second find a
    function with a very short lengthscale, which passes through what had looked like noise.
    If some columns barely matter, lines are also swept with those switched off.
    Whenever the climbs from these starts reach a higher summit, its lines are swept in turn.
    With a `balance`, each point on a line is first given its best amplitude and noise.
    """

    @cache  # every line through a centre passes the centre itself
    def as_it_is(*theta: float) -> Summit:
        return Summit(height(np.array(theta)), np.array(theta))

    def rated(theta: Array, j: int) -> Summit:
        return (balance.best(theta, j) if balance else None) or as_it_is(*theta.tolist())

    def peaks_through(theta: Array) -> Iterator[Summit]:
        for j, line in space.lines(theta, balance is not None):
            yield from _peaks([rated(point, j) for point in line])
        if balance:  # a term that has no length, such as Linear, has only its size to vary
            lengthless = ~np.isin(balance.owners, balance.owners[space.lengths])
            yield from (rated(theta, j) for j in np.flatnonzero(lengthless).tolist())

    def is_top_again(peak: Summit) -> bool:
        """A balanced height is interpolated, so at the same lengths it may fall a little short."""
        same_lengths = np.array_equal(peak.theta[space.lengths], top.theta[space.lengths])
        return peak.height < top.height + TIE and (same_lengths or peak.height > top.height - TIE)

    top = highest()
    centres = [top.theta, space.neutral()]
    if balance and balance.owners.any():  # a term of a sum may take the place of the noise
        centres.append(np.append(top.theta[:-1], top.theta[-1] - math.log(10)))
    elif balance and space.k == 3:  # just a length, σf and σn: the two lines would be the same
        centres.pop()
    simpler = space.without_faint_columns(top.theta)
    if balance and (simpler != top.theta).any() and height(simpler) < top.height - 0.1:
        centres.append(simpler)  # a faint column may be standing in for detail in another
    for _ in range(ROUNDS):
        peaks = distinct([peak for centre in centres for peak in peaks_through(centre)])
        rivals = [peak for peak in peaks if not is_top_again(peak)]
        yield from (peak.theta for peak in rivals[:CLIMBS] if peak.height > top.height - MARGIN)
        if highest().height < top.height + TIE:
            return
        top = highest()
        centres = [top.theta]


def _peaks(line: list[Summit]) -> Iterator[Summit]:
    """The points of a line that are higher than their neighbours."""
    heights = [-math.inf, *(point.height for point in line), -math.inf]
    for i, point in enumerate(line, start=1):
        if heights[i - 1] < heights[i] >= heights[i + 1]:
            yield point
