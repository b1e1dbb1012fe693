"""Maximising a marginal likelihood by L-BFGS in log space, from several starts.

Nothing here knows which model it is fitting. Exact and sparse regression and classification all
call `fit`.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from . import linalg
from .fit_balance import Balance
from .fit_climb import Summit, climb, distinct
from .fit_hop import hops
from .fit_options import Prior, free_entries, limited
from .fit_progress import Progress
from .fit_ranges import Range, kernel_ranges, redundant
from .fit_space import Space
from .fit_sweep import further_starts
from .kernels import Kernel
from .linalg import Array
from .parameters import flatten, unflatten

RESTARTS = 8


class FitWarning(UserWarning):
    """A reason to doubt a fit. The same words are kept in the posterior's ``notes``."""


class OutOfReach(ValueError):
    """A posterior cannot be computed at these parameters. `fit` looks elsewhere."""


class Optimum(NamedTuple):
    """A local optimum. ``optimum.model.condition(x, y)`` gives its posterior."""

    log_marginal_likelihood: float
    log_prior: float
    parameters: dict[str, Any]
    model: Any


def fit(
    model_at: Callable[..., Any],
    condition: Callable[[Any], Any],
    kernel: Kernel,
    x: Array,
    y: Array | None,
    spread: float,
    *,
    positive: Mapping[str, tuple[float, Range]] | None = None,
    unconstrained: Mapping[str, tuple[Array, Array]] | None = None,
    baseline: float | None = None,
    exact: bool = False,
    fixed: Iterable[str] = (),
    priors: Mapping[str, Any] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    restarts: int = RESTARTS,
    quiet: bool = False,
) -> Any:
    """The posterior at the best parameters found, with its ``optima`` and ``notes`` set.

    Parameters
    ----------
    model_at : function
        ``model_at(kernel, **others)`` makes a model, where `others` are the parameters named in
        `positive` and `unconstrained`.
    condition : function
        ``condition(model)`` makes a posterior, with ``log_marginal_likelihood`` and ``gradient()``.
        The gradient is by name: in the logarithm of a positive parameter, and in the value of an
        unconstrained one.
    kernel : Kernel
        With its parameters as given, which are the first start.
    x, y : arrays of shape (n, d) and (n,)
        Used only to choose starts and bounds. y, less its mean, suggests periods, and may be None.
    spread : float
        The typical size of the latent function. If it is 0 there is nothing to learn from.
    positive : {name: (value, Range)}
        The model's own positive parameters, such as ``sigma_n``.
    unconstrained : {name: (value, scale)}
        Arrays such as inducing points, each with the size of a large move. Every restart begins
        from the given value.
    baseline : float, optional
        The log likelihood of the data as pure noise. A fit that does no better says so.
    exact : bool
        Whether this is exact regression with one ``sigma_n``, so that `Balance` applies.
    fixed, priors, bounds, restarts, quiet
        As for `GP.fit`.
    """
    if not isinstance(restarts, int | np.integer) or restarts < 0:
        raise ValueError(f"restarts must be a whole number, 0 or more, but got {restarts!r}.")
    positive, unconstrained = positive or {}, unconstrained or {}
    others = {name: value for name, (value, _) in {**positive, **unconstrained}.items()}
    given, size = kernel.parameters | others, len(kernel.values)

    def model_with(values: Array) -> Any:
        return model_at(kernel.with_values(values[:size]), **unflatten(values[size:], others))

    free = free_entries(given, fixed, kernel)
    if not priors and not bounds:
        free[:size] &= ~redundant(kernel, free[:size])
    if spread == 0 or not free.any():
        posterior = condition(model := model_with(flatten(given)))
        optimum = Optimum(posterior.log_marginal_likelihood, 0.0, given, model)
        notes = ["y does not vary about its mean, so the parameters were left as given."]
        return _report(posterior, [optimum], notes if free.any() else [], quiet)

    prior = Prior(priors, given, free)
    ranges = kernel_ranges(kernel, x, y, spread, free[:size]) + [r for _, r in positive.values()]
    ranges = limited(ranges, given, prior, bounds)
    scales = {name: scale * np.ones(np.shape(v)) for name, (v, scale) in unconstrained.items()}
    space = Space(given, free, ranges, flatten(scales))

    def posterior_at(theta: Array) -> Any:
        model = model_with(space.values(theta))
        try:
            return condition(model)
        except OutOfReach:
            return None
        except ValueError as error:
            error.add_note(
                f"This happened when fit tried {model.kernel!r}. If the kernel is not valid at "
                "those values, rule them out with `bounds` or `fixed`."
            )
            raise

    def height(theta: Array) -> float:
        if (posterior := posterior_at(theta)) is None:
            return -math.inf
        value = posterior.log_marginal_likelihood + prior(theta)[0]
        return value if math.isfinite(value) else -math.inf

    def height_and_slope(theta: Array) -> tuple[float, Array]:
        if (posterior := posterior_at(theta)) is None:
            return -math.inf, np.zeros(len(theta))
        log_prior, prior_slope = prior(theta)
        value = posterior.log_marginal_likelihood + log_prior
        progress.update(value)
        return value, space.gradient(posterior.gradient()) + prior_slope

    def climb_from(start: Array, to_beat: float = -math.inf) -> None:
        ends.append(climb(height_and_slope, start, space, summits, to_beat))

    def highest() -> Summit:
        return max(summits, key=lambda summit: summit.height)

    summits: list[Summit] = []
    ends: list[float] = []  # the height at which each climb ended
    groups = [space.given_start()[None], *space.trial_points(restarts if space.k else 0)]
    with closing(Progress(len(groups), quiet)) as progress, linalg.threads_for(len(x)):
        for progress.start, group in enumerate(groups, start=1):
            climb_from(max(group, key=height) if len(group) > 1 else group[0])
        if restarts and summits:
            for start in space.likely():
                climb_from(start)
            balance = None
            if exact and y is not None and not (priors or bounds):
                balance = Balance.of(kernel, x, y, spread, space)
            for start in further_starts(height, space, highest, balance):
                climb_from(start)
            if len(space.lengths) > (1 if balance else 0):  # a balanced sweep settles one length
                for start in hops(height, space, summits, ends, restarts, len(x), baseline):
                    climb_from(start, to_beat=highest().height)
    if not summits:
        raise ValueError("The likelihood was not finite at any start: check the kernel and priors.")

    def optimum_at(summit: Summit) -> Optimum:
        log_prior, values = prior(summit.theta)[0], space.values(summit.theta)
        parameters = unflatten(values, given)
        return Optimum(summit.height - log_prior, log_prior, parameters, model_with(values))

    top = highest()
    all_noise = baseline is not None and abs(top.height - prior(top.theta)[0] - baseline) < 0.5
    if all_noise:  # a tiny lengthscale mimics noise, so let the model's own noise win a tie
        summits.sort(key=lambda summit: optimum_at(summit).model.kernel.variance(x).mean())
    summits = distinct(summits)
    optima = [optimum_at(summit) for summit in summits]
    notes = space.on_bounds(summits[0].theta)
    if all_noise:
        notes = ["The fit explains everything as noise: this kernel finds no pattern in the data."]
    return _report(condition(optima[0].model), optima, notes, quiet)


def _report(posterior: Any, optima: list[Optimum], notes: list[str], quiet: bool) -> Any:
    vars(posterior).update(optima=tuple(optima), notes=tuple(notes))
    for note in () if quiet else notes:
        warnings.warn(note, FitWarning, stacklevel=4)
    return posterior
