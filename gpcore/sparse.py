"""Regression through m inducing points, in O(nm²) time and a few observations at a time.

With u the function's values at the inducing points, both methods replace K by Q = Kfu Kuu⁻¹ Kuf::

    log N(y | 0, Q + Λ) − penalty      Λ                       penalty
    "vfe"  (Titsias, 2009)             σn²I                    tr(K − Q)/2σn²
    "fitc" (Snelson & Ghahramani)      σn²I + diag(K − Q)      0

Throughout, LLᵀ = Kuu and V = L⁻¹Kuf, so that Q = VᵀV, and B = I + VΛ⁻¹Vᵀ.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import inputs, linalg
from .fit import RESTARTS, FitWarning, Optimum, OutOfReach, fit
from .fit_ranges import noise_range
from .gaussian import Conditioning, Gaussian
from .inputs import Columns
from .kernels import Contraction, Kernel, check_kernel
from .linalg import Array
from .objects import Immutable, read_only, show
from .parameters import unflatten
from .regression import GP, Mean, add_noise, centre

JITTER = 1e-10  # relative to Kuu's diagonal. It is always added, so the bound is smooth to climb.
MOST_KEPT = 250_000  # entries of V


class SparseGP(Immutable):
    """The model of `GP`, approximated through the function's values at m inducing points.

    Parameters
    ----------
    kernel : Kernel
    sigma_n : float
        The standard deviation of the noise, which must be positive.
    inducing : int, or array of shape (m,) or (m, d)
        The inducing points, or how many to spread over the training inputs.
    method : "vfe" or "fitc"
        The variational bound never exceeds the exact log marginal likelihood, and errs towards
        too much noise. FITC is a different model, and errs towards too little.
    mean : float or function
        As for `GP`.

    Examples
    --------
    >>> import gpcore as gp
    >>> x = np.linspace(0, 10, 50_000)
    >>> y = np.sin(x) + 0.3 * np.random.default_rng(0).standard_normal(len(x))
    >>> posterior = gp.SparseGP(gp.SquaredExponential(), sigma_n=0.3, inducing=20).condition(x, y)
    >>> posterior.predict([np.pi / 2]).mean.round(1), posterior.inducing.shape
    (array([1.]), (20, 1))
    """

    def __init__(
        self,
        kernel: Kernel,
        sigma_n: float = 1.0,
        inducing: int | ArrayLike = 50,
        method: str = "vfe",
        mean: Mean = 0.0,
    ) -> None:
        self.kernel = check_kernel(kernel)
        self.sigma_n: float = inputs.as_positive(sigma_n, "A sparse model's sigma_n")
        self.method = inputs.as_choice(method, ("vfe", "fitc"), "method")
        self.mean = inputs.as_mean(mean)
        counted = np.ndim(inducing) == 0
        points, self._columns = inputs.read_inputs([] if counted else inducing, "inducing")
        self.inducing: Any = inputs.as_count(inducing, "inducing") if counted else points
        if not counted and len(points) == 0:
            raise ValueError("inducing must hold at least one point.")

    def predict(self, x_new: ArrayLike) -> Gaussian:
        """The prior over f at x_new, of shape (k,) or (k, d)."""
        return GP(self.kernel, mean=self.mean).predict(x_new)

    def predict_observations(self, x_new: ArrayLike) -> Gaussian:
        """The prior over noisy observations at x_new."""
        return add_noise(self.predict(x_new), self.sigma_n)

    def condition(self, x: ArrayLike, y: ArrayLike) -> SparsePosterior:
        """The posterior given y (n,) at x (n,) or (n, d), with the hyperparameters as they are."""
        return SparsePosterior(self, *inputs.as_data(x, y))

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        fixed: Iterable[str] = (),
        priors: Mapping[str, Any] | None = None,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        restarts: int = RESTARTS,
        quiet: bool = False,
    ) -> SparsePosterior:
        """The posterior with the hyperparameters and inducing points that maximise the objective.

        The arguments are as for `GP.fit`. The restarts leave the inducing points alone, and then
        one last climb moves everything, unless `fixed` names ``"inducing"``. FITC has many optima
        in the inducing points, and rounding error may decide which one is reached.
        """
        x, y, columns = inputs.as_data(x, y)
        fixed = inputs.as_names(fixed, "fixed")
        if "inducing" in {**(priors or {}), **(bounds or {})}:
            raise ValueError("The inducing points take no prior or bounds, but they can be fixed.")
        mean, residual, spread = centre(self.mean, x, y, keep="mean" in fixed)
        start = self._inducing_for(x, columns)
        as_noise = -0.5 * len(y) * (math.log(2 * math.pi * spread**2) + 1) if spread else None

        def model_at(kernel: Kernel, sigma_n: float, inducing: Array = start) -> SparseGP:
            return SparseGP(kernel, sigma_n, inducing, self.method, mean)

        def search_from(model: SparseGP, movable: bool) -> Callable[..., SparsePosterior]:
            spacing = np.ptp(x, axis=0) / len(start) ** (1 / x.shape[1])
            return partial(
                fit,
                model_at,
                lambda model: SparsePosterior(model, x, y, columns, movable),
                model.kernel,
                x,
                residual,
                spread,
                positive={"sigma_n": (model.sigma_n, noise_range(spread))},
                unconstrained={"inducing": (start, spacing)} if movable else {},
                baseline=as_noise,
                fixed=[name for name in fixed if name not in ("mean", "inducing")],
                priors=priors,
                bounds=bounds,
                quiet=quiet,
            )

        if "inducing" in fixed:
            return search_from(self, movable=False)(restarts=restarts)
        if restarts == 0:
            return search_from(self, movable=True)(restarts=0)
        with warnings.catch_warnings(action="ignore", category=FitWarning):
            best = search_from(self, movable=False)(restarts=restarts).model
        try:
            return search_from(best, movable=True)(restarts=0)
        except ValueError as cause:  # as when a point drifts below 0 under a warp by log x
            raise ValueError(
                f'The kernel failed as the inducing points moved: try fixed=["inducing"]. {cause}'
            ) from None

    def _inducing_for(self, x: Array, columns: Columns) -> Array:
        """The inducing points for these training inputs, shape (m, d)."""
        if len(x) == 0:
            raise ValueError("A sparse model needs at least one observation.")
        if isinstance(self.inducing, int):
            return spread_over(x, self.inducing)
        # Plain numbers may stand for dates here, as they do in a posterior's own inducing points.
        found = self._columns
        if not any(found.dated):
            found = found._replace(dated=columns.dated)
        return columns.match(self.inducing, found, "inducing")

    def __repr__(self) -> str:
        return (
            f"SparseGP({self.kernel!r}, sigma_n={show(self.sigma_n)}, "
            f"inducing={show(self.inducing)}, method={self.method!r}, mean={show(self.mean)})"
        )


class Block(NamedTuple):
    """A few observations, and their part of each array that has a column for every one."""

    x: Array
    residual: Array  # y less the mean
    V: Array
    missed: Array  # diag(K − Q), the variance that the inducing points leave unexplained
    Lambda: Array
    contract: Contraction  # from a slope in Kuf to the slope in the kernel's parameters


class SparsePosterior(Immutable):
    """A `SparseGP` conditioned on data. Made by its ``condition`` or ``fit``.

    Attributes
    ----------
    model : SparseGP
        The prior. Its ``kernel``, ``sigma_n`` and ``mean`` are attributes here too.
    x, y : arrays of shape (n, d) and (n,)
    inducing : array of shape (m, d)
        With dates as days.
    log_marginal_likelihood : float
        The variational lower bound, or FITC's own log marginal likelihood.
    jitter : float
        The most that was added to the diagonal of Kuu. It lowers the bound by roughly
        n × jitter/2σn², which shows when there is almost no noise.
    optima, notes : tuple
        After ``fit``, as for `Posterior`. If the inducing points moved, there is one optimum.
    """

    optima: tuple[Optimum, ...] = ()
    notes: tuple[str, ...] = ()

    def __init__(
        self, model: SparseGP, x: Array, y: Array, columns: Columns, movable: bool = True
    ) -> None:
        self.model, self.x, self.y, self._columns, self._movable = model, x, y, columns, movable
        self.kernel, self.sigma_n, self.mean = model.kernel, model.sigma_n, model.mean
        self.inducing = z = model._inducing_for(x, columns)
        self._residual = inputs.residual(model.mean, x, y)

        Kuu = linalg.lifted(self.kernel.matrix(z, z))
        jitter = JITTER * Kuu.diagonal()
        self._L, extra = linalg.cholesky(linalg.add_to_diagonal(Kuu, jitter))
        self.jitter = float(jitter.max()) + extra

        # c = VΛ⁻¹y, and cost is −2 times the objective.
        B, c, cost = np.eye(len(z)), np.zeros(len(z)), len(x) * math.log(2 * math.pi)
        with linalg.threads_for(len(z)):
            # The gradient needs the blocks again. Keeping them takes memory, so only a few are.
            self._kept = list(self._blocks()) if len(x) * len(z) <= MOST_KEPT else []
            for _, r, V, missed, Lambda, _ in self._kept or self._blocks():
                scaled, r = V * Lambda**-0.5, r * Lambda**-0.5
                B += scaled @ scaled.T
                c += scaled @ r
                cost += np.log(Lambda).sum() + r @ r
                if model.method == "vfe":
                    cost += missed.sum() / self.sigma_n**2
            if linalg.EPSILON * B.max() > 1:  # the I in B, which is the prior, has been rounded off
                raise OutOfReach(
                    f"sigma_n = {self.sigma_n:.3g} is too small beside the kernel's variance for a "
                    "sparse model: the prior is lost in rounding error. Raise it, or use GP."
                )
            # The matrix inversion and determinant lemmas (R&W, equations A.9 and A.10).
            self._B, self._given = B, Conditioning(B, c)
        cost += linalg.log_determinant(self._given.L) - float(c @ self._given.alpha)
        self.log_marginal_likelihood = -0.5 * float(cost)

    def _project(self, x: Array) -> Array:
        """V = L⁻¹ k(inducing, x), shape (m, len(x))."""
        return linalg.solve_lower(self._L, self.kernel.matrix(self.inducing, x))

    def _blocks(self) -> Iterator[Block]:
        """The observations, a few at a time."""
        for rows in self._row_blocks(len(self.x)):
            x = self.x[rows]
            Kuf, contract = self.kernel.linearise(self.inducing, x)
            V, prior = linalg.solve_lower(self._L, Kuf), self.kernel.variance(x)
            missed = prior - squares(V)
            if not (missed >= -1e-6 * prior).all():
                raise ValueError(
                    f"{self.kernel!r} is not a valid kernel: it leaves f a negative or undefined "
                    "variance, given its values at the inducing points."
                )
            missed = np.maximum(missed, 0)
            Lambda = self.sigma_n**2 + missed * (self.model.method == "fitc")
            yield Block(x, self._residual[rows], V, missed, Lambda, contract)

    def _row_blocks(self, n: int) -> Iterator[slice]:
        m = len(self.inducing)
        return linalg.row_blocks(n, m, entries=max(2 * linalg.BLOCK, m * m))

    def predict(self, x_new: ArrayLike) -> Gaussian:
        """The approximate posterior over f, without noise, at x_new of shape (k,) or (k, d)."""
        x, k, given = self._columns.read(x_new), self.kernel, self._given

        # L⁻¹u has the posterior N(B⁻¹VΛ⁻¹y, B⁻¹). What u does not explain keeps its prior.
        def var() -> Array:
            var = k.variance(x).copy()
            for rows in self._row_blocks(len(x)):
                V = self._project(x[rows])
                var[rows] += squares(linalg.solve_lower(given.L, V)) - squares(V)
            return var

        def cov() -> Array:
            V = self._project(x)
            return k.matrix(x, x) - linalg.gram(V) + linalg.gram(linalg.solve_lower(given.L, V))

        mean = inputs.mean_at(self.mean, x)
        weights = linalg.solve_lower(self._L, given.alpha, transpose=True)
        with linalg.one_thread():
            for rows in self._row_blocks(len(x)):
                mean[rows] += weights @ k.matrix(self.inducing, x[rows])
        return Gaussian.lazy(mean, var, cov)

    def predict_observations(self, x_new: ArrayLike, sigma_n: ArrayLike | None = None) -> Gaussian:
        """The posterior over new noisy observations, with the model's noise or the given one."""
        return add_noise(self.predict(x_new), self.sigma_n if sigma_n is None else sigma_n)

    def gradient(self) -> dict[str, Any]:
        """The objective's slope in the logarithm of each parameter, by name.

        ``"inducing"``, of shape (m, d), is its slope in the inducing points themselves. It is left
        out after a fit that kept them fixed.
        """
        # The chain rule, backwards: by_X is the objective's slope in X. w is the mean of L⁻¹u.
        k, z, L, w = self.kernel, self.inducing, self._L, self._given.alpha
        noise, identity, vfe = self.sigma_n**2, np.eye(len(z)), self.model.method == "vfe"
        by_kernel, by_inducing = np.zeros(len(k.values)), np.zeros(z.shape)
        with linalg.threads_for(len(z)):
            L_inverse = linalg.solve_lower(L, identity)
            B_inverse = linalg.solve(self._given.L, identity)
            # The slope in log σn and the product by_V Vᵀ are sums over the observations. These
            # parts of them follow from B, and the loop adds the rest.
            by_noise, by_V_V = 0.0, np.outer(w, w) + B_inverse - identity
            if vfe:
                by_noise += len(z) - len(self.x) - float(B_inverse.trace())
                by_V_V += self._B - identity
                shrink = L_inverse.T @ (identity - B_inverse) / noise

            for x, r, V, missed, Lambda, contract in self._kept or self._blocks():
                alpha = (r - w @ V) / Lambda  # (Q + Λ)⁻¹y
                if vfe:
                    by_missed = -0.5 / Lambda
                    by_noise += noise * alpha @ alpha + missed.sum() / noise
                    by_Kuf = shrink @ V + np.outer(w @ L_inverse, alpha)
                else:
                    P = B_inverse @ V / Lambda
                    by_missed = 0.5 * (alpha**2 - (1 - np.einsum("ij,ij->j", V, P)) / Lambda)
                    by_noise += 2 * noise * by_missed.sum()
                    through_missed = V * (-2 * by_missed)
                    by_V_V += through_missed @ V.T
                    by_Kuf = L_inverse.T @ (np.outer(w, alpha) - P + through_missed)
                by_kernel += contract(by_Kuf) + k.contract(by_missed, x)
                if self._movable:
                    by_inducing += k.contract_inputs(by_Kuf, z, x)

            # −½ L⁻ᵀ(by_V Vᵀ)L⁻¹. Multiplying by the inverse here would lose too many digits.
            half = linalg.solve_lower(L, -0.5 * by_V_V, transpose=True)
            by_Kuu = linalg.solve_lower(L, half.T, transpose=True)
            linalg.add_to_diagonal(by_Kuu, JITTER * by_Kuu.diagonal())
            gradient = unflatten(by_kernel + k.contract(by_Kuu, z, z), k.parameters)
            gradient["sigma_n"] = float(by_noise)
            if self._movable:
                gradient["inducing"] = by_inducing + k.contract_inputs(by_Kuu + by_Kuu.T, z, z)
        return gradient

    def __repr__(self) -> str:
        return f"{self.model!r}.condition(<{len(self.y)} observations>)"


def squares(V: Array) -> Array:
    """The diagonal of VᵀV."""
    return np.einsum("ij,ij->j", V, V)


def spread_over(x: Array, m: int) -> Array:
    """m of the rows of x (n, d), or all the distinct ones if there are fewer, spread well apart.

    In one dimension they are evenly spaced in rank. In more, each is the row farthest from those
    before it, with every column scaled to the same range.
    """
    inputs.check_size(min(m, len(x)), min(m, len(x)))
    if x.shape[1] == 1:
        values = np.unique(x)
        last = len(values) - 1
        ranks = np.linspace(0, last, min(m, last + 1)) if m > 1 else [len(values) // 2]
        return read_only(values[np.round(ranks).astype(int), None])
    span = np.ptp(x, axis=0)
    unit = np.ascontiguousarray(((x - x[0]) / np.where(span > 0, span, 1)).T)
    chosen, distance = [0], squares(unit)
    while len(chosen) < m and distance.max() > 0:
        chosen.append(int(np.argmax(distance >= distance.max() * (1 - 1e-6))))  # the first of a tie
        distance = np.minimum(distance, squares(unit - unit[:, chosen[-1:]]))
    return read_only(x[chosen])
