"""Telling two classes apart: a latent function f, squashed by a link into a probability."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import inputs, linalg
from .ep import expectation_propagation
from .fit import RESTARTS, Optimum, OutOfReach, fit
from .gaussian import Gaussian
from .inputs import Columns
from .kernels import Kernel, check_kernel
from .labels import as_labels
from .laplace import laplace, mode_shift
from .linalg import Array
from .links import LINKS
from .objects import Immutable
from .parameters import unflatten
from .regression import GP, Posterior

METHODS = {"laplace": laplace, "ep": expectation_propagation}
LATENT_SPREAD = 3.0  # the size of f around which `fit` starts: Φ(3) is near certainty


class GPClassifier(Immutable):
    """The model p(second class | x) = σ(f(x)), where f is a Gaussian process with mean 0.

    Parameters
    ----------
    kernel : Kernel
        The covariance of f.
    link : "probit" or "logit"
        σ. Under the probit link the label is the sign of f plus noise of standard deviation 1.
        For noise σn instead, divide the kernel's ``sigma_f`` by σn.
    method : "laplace" or "ep"
        How the posterior is approximated by a Gaussian. Laplace's method is quicker, and
        expectation propagation is more accurate. Each works with either link.

    Examples
    --------
    >>> import gpcore as gp
    >>> model = gp.GPClassifier(gp.SquaredExponential(lengthscale=3, sigma_f=5), method="ep")
    >>> posterior = model.condition(range(8), [0, 0, 0, 1, 0, 1, 1, 1])
    >>> round(posterior.log_marginal_likelihood, 4)
    -6.496
    >>> posterior.probability([3.5, 100]).round(4)
    array([0.5, 0.5])
    """

    def __init__(self, kernel: Kernel, link: str = "probit", method: str = "laplace") -> None:
        self.kernel = check_kernel(kernel)
        self.link = inputs.as_choice(link, LINKS, "link")
        self.method = inputs.as_choice(method, METHODS, "method")

    def predict(self, x_new: ArrayLike) -> Gaussian:
        """The prior over the latent f at x_new, of shape (m,) or (m, d)."""
        return GP(self.kernel).predict(x_new)

    def condition(self, x: ArrayLike, y: ArrayLike) -> ClassifierPosterior:
        """The posterior given labels y (n,) at x (n,) or (n, d), with the kernel as it is.

        The labels may be 0 and 1, ±1, booleans or two strings.
        """
        signs, classes = as_labels(y)
        return ClassifierPosterior(self, *inputs.as_data(x, signs), classes)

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
    ) -> ClassifierPosterior:
        """The posterior with the kernel that maximises the approximate marginal likelihood.

        x and y are as for `condition`, and the other arguments as for `GP.fit`. If the classes do
        not overlap, EP's evidence levels off as σf grows, and σf ends wherever it is flat enough.
        """
        signs, classes = as_labels(y)
        x, signs, columns = inputs.as_data(x, signs)
        inputs.check_size(len(x), len(x))
        return fit(
            lambda kernel: GPClassifier(kernel, self.link, self.method),
            lambda model: ClassifierPosterior(model, x, signs, columns, classes),
            self.kernel,
            x,
            signs - signs.mean(),
            LATENT_SPREAD,
            baseline=len(x) * math.log(0.5),
            fixed=fixed,
            priors=priors,
            bounds=bounds,
            restarts=restarts,
            quiet=quiet,
        )

    def __repr__(self) -> str:
        return f"GPClassifier({self.kernel!r}, link={self.link!r}, method={self.method!r})"


class ClassifierPosterior(Immutable):
    """A `GPClassifier` conditioned on data. Made by its ``condition`` or ``fit``.

    Attributes
    ----------
    model : GPClassifier
        The prior. Its ``kernel`` is an attribute here too.
    classes : tuple
        The two labels, sorted. A positive f favours the second.
    x, y : arrays of shape (n, d) and (n,)
        The data, with the labels as ±1.
    log_marginal_likelihood : float
        The method's approximation to log p(y | x).
    iterations : int
        How many Newton steps or EP sweeps were needed.
    optima, notes : tuple
        After ``fit``, as for `Posterior`.
    """

    optima: tuple[Optimum, ...] = ()
    notes: tuple[str, ...] = ()

    def __init__(
        self, model: GPClassifier, x: Array, y: Array, columns: Columns, classes: tuple[Any, Any]
    ) -> None:
        self.model, self.kernel, self.x, self.y, self.classes = model, model.kernel, x, y, classes
        self._columns, self._link, self._K = columns, LINKS[model.link], model.kernel.matrix(x, x)
        if not self.kernel._is_trusted():
            linalg.cholesky(self._K)  # raises if a user's own kernel is not valid
        try:
            with linalg.threads_for(len(x)):
                result = METHODS[model.method](self._K, y, self._link)
        except FloatingPointError as cause:
            raise OutOfReach(
                f"{cause} The prior's standard deviation reaches {math.sqrt(self._K.max()):.3g}, "
                "and f needs only tens: lower sigma_f, or move the kernel's origin to the data."
            ) from None
        self._sites, self.log_marginal_likelihood, self.iterations = result

    @cached_property
    def _regression(self) -> Posterior:
        sites = self._sites
        return GP(self.kernel, sigma_n=sites.tau**-0.5).condition(self.x, sites.targets)

    def predict(self, x_new: ArrayLike) -> Gaussian:
        """The approximate posterior over the latent f at x_new, of shape (m,) or (m, d).

        It is regression on the sites (Rasmussen & Williams, Algorithms 3.2 and 3.6).
        """
        return self._regression.predict(self._columns.read(x_new))

    def probability(self, x_new: ArrayLike, label: Any = None) -> Array:
        """E[σ(f)], the probability of ``classes[1]`` at x_new (m,) or (m, d). Shape (m,).

        Give `label` to choose the class. A tiny probability keeps its digits that way, where
        subtracting the other class's from 1 would lose them.
        """
        if label is not None and label not in self.classes:
            raise ValueError(f"label must be one of {self.classes}, but got {label!r}.")
        f, sign = self.predict(x_new), -1 if label == self.classes[0] else 1
        probability = np.empty(len(f.mean))
        for rows in linalg.row_blocks(len(probability), 16):
            probability[rows] = self._link.average(sign * f.mean[rows], f.var[rows])
        return probability

    def gradient(self) -> dict[str, Any]:
        """∂LML/∂log θ for each of the kernel's parameters θ, by name.

        It is ½ tr((ααᵀ − A⁻¹) ∂K), as in regression (Rasmussen & Williams, Algorithm 5.2).
        Laplace's method adds a term, because its mode moves (Algorithm 5.1).
        """
        x, sites, n = self.x, self._sites, len(self.x)
        with linalg.threads_for(n):
            triangle, u = linalg.inverse_triangle(sites.L), sites.alpha / 2
            if self.model.method == "laplace":
                u += mode_shift(self._K, self.y, self._link, sites, triangle.diagonal())
        # ∂K is symmetric, so one triangle of A⁻¹ with its diagonal halved stands for ½A⁻¹.
        linalg.add_to_diagonal(triangle, -triangle.diagonal() / 2)
        with linalg.one_thread():
            total = sum(
                self.kernel.contract(u[rows, None] * sites.alpha - triangle[rows], x[rows], x)
                for rows in linalg.row_blocks(n, n)
            )
        return unflatten(np.asarray(total), self.kernel.parameters)

    def __repr__(self) -> str:
        return f"{self.model!r}.condition(<{len(self.y)} observations>)"
