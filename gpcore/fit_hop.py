"""A longer search, for the small problems whose likelihood has many summits of similar height."""

from collections.abc import Callable, Iterator

import numpy as np

from .fit_climb import TIE, Summit, distinct
from .fit_space import Space
from .linalg import Array

CLOSE = 4.0  # nats: a summit this near the highest puts it in doubt
PATIENCE = 5  # fruitless hops in a row for each restart, after which the search ends
FULL_PATIENCE_UP_TO = 100  # points: with more, a hop costs more and is less often needed


def hops(
    height: Callable[[Array], float],
    space: Space,
    summits: list[Summit],
    restarts: int,
    n: int,
    baseline: float | None,
) -> Iterator[Array]:
    """Starts that each redraw part of a high summit, for as long as the highest is in doubt.

    It is in doubt if another summit or pure noise (the `baseline`) comes close to it, or if there
    are few of the n points for each parameter. The caller adds what it finds to `summits`.
    """
    if len(space.unconstrained):  # inducing points make a new summit out of every climb
        return
    if not any(r.sweep for r in space.ranges):  # there is no length to redraw
        return
    patience = int(PATIENCE * restarts * min(1, FULL_PATIENCE_UP_TO / n) ** 2)
    rng, fruitless = np.random.default_rng(0), 0
    for _ in range(4 * patience):
        top, *others = distinct(summits)
        rivals = [summit for summit in others if summit.height > top.height - CLOSE]
        near_noise = baseline is not None and baseline > top.height - CLOSE
        if fruitless == patience or not (rivals or near_noise or n < 4 * space.k):
            return
        rank = min(rng.geometric(0.5) - 1, len(rivals))  # the higher, the more often
        yield max(space.redrawn([top, *rivals][rank].theta, rng), key=height)
        gain = max(summit.height for summit in summits) - top.height
        fruitless = 0 if gain > 10 * TIE else fruitless + 1
