"""A longer search, for the small problems whose likelihood has many summits of similar height."""

from collections.abc import Callable, Iterator

import numpy as np

from .fit_climb import TIE, Summit, distinct
from .fit_ranges import FEW
from .fit_space import Space
from .linalg import Array

CLOSE = 4.0  # nats: a summit this near the highest puts it in doubt
HOPS_FOR_ONE, HOPS_FOR_SEVERAL = 5, 15  # lengths: at most, for each restart, up to FEW points


def hops(
    height: Callable[[Array], float],
    space: Space,
    summits: list[Summit],
    ends: list[float],
    restarts: int,
    n: int,
    baseline: float | None,
) -> Iterator[Array]:
    """Starts that each change part of a high summit, for as long as the highest is in doubt.

    It is in doubt if another summit or pure noise (the `baseline`) comes close to it, or if there
    are few of the n points for each parameter. Lengths are drawn afresh until as many climbs as
    there are `restarts` have reached it, and then only nudged, to find a summit just beside it.
    Last, columns swap parts, in case one that is faint would do better than one that matters.
    The caller adds to `summits`, and to `ends` the height at which each climb ended.
    """
    if len(space.unconstrained):  # inducing points make a new summit out of every climb
        return
    several = len(space.lengths) > 1  # then every restart may have slid into one broad basin
    at_least = restarts if several and n <= FEW else 0
    at_most = restarts * (HOPS_FOR_SEVERAL if several else HOPS_FOR_ONE) * min(1, FEW / n) ** 2
    rng = np.random.default_rng(0)

    def standings() -> tuple[Summit, list[Summit], bool]:
        """The highest summit, its rivals, and whether it is in doubt."""
        top, *others = distinct(summits)
        rivals = [summit for summit in others if summit.height > top.height - CLOSE]
        near_noise = baseline is not None and baseline > top.height - CLOSE
        return top, rivals, bool(rivals) or near_noise or n < 4 * space.k

    for hop in range(int(at_most)):
        top, rivals, in_doubt = standings()
        confirmed = sum(end > top.height - 10 * TIE for end in ends) >= restarts
        if hop >= at_least and (confirmed or not in_doubt):
            break
        rank = min(rng.geometric(0.5) - 1, len(rivals))  # the higher, the more often
        yield max(space.redrawn([top, *rivals][rank].theta, rng), key=height)
    for _hop in range(at_least):
        top, _, in_doubt = standings()
        if not in_doubt:
            return
        yield space.nudged(top.theta, rng)
    top, rivals, _ = standings()
    if at_least and rivals:
        swaps = [point for summit in [top, *rivals[:2]] for point in space.swapped(summit.theta)]
        yield from sorted(swaps, key=height, reverse=True)[:at_least]
