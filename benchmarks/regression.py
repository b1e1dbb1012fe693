"""Time exact regression beside scikit-learn, GPy, george and tinygp, and print Markdown tables.

    pip install -e ".[bench]"
    python -m benchmarks.regression [likelihood] [kernels] [prediction] [fit] [memory] [optima]

Answers are compared first, and again at every size that is timed. A disagreement stops the run.
"""

import argparse
import os
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk
from threadpoolctl import threadpool_limits

import gpcore as gp

from .regression_optima import NAMES, compare
from .regression_peers import (
    PEERS,
    SIGMA_F,
    SIGMA_N,
    Calls,
    data,
    likelihood_calls,
    ours,
    prediction_calls,
    sklearn_likelihood,
)
from .timing import best_times, milliseconds, print_table

type Rows = Iterator[list[object]]
TIE = 0.01  # nats: optima closer than this count as equal
SE = gp.SquaredExponential
CO2_KERNEL = (
    SE(67, 66)
    + SE(90, 2.4) * gp.Periodic(1, 1.3)
    + gp.RationalQuadratic(0.78, 1.2, 0.66)
    + SE(1.6 / 12, 0.18)
)


def check_agreement(answers: dict[str, Any]) -> None:
    """Stop unless every library gave gpcore's answer."""
    for name in PEERS:
        np.testing.assert_allclose(answers[name], answers["gpcore"], 1e-4, 1e-4, err_msg=name)


def run(calls: Calls, rounds: int = 3) -> tuple[dict[str, float], dict[str, Any]]:
    """Each call's best time, and its answer."""
    answers: dict[str, Any] = {}

    def record(name: str) -> None:
        answers[name] = calls[name]()

    return best_times({name: partial(record, name) for name in calls}, rounds), answers


def ratio(slower: float, quicker: float) -> str:
    return f"{slower / quicker:.1f}×"


def likelihood() -> None:
    def rows() -> Rows:
        for n in (25, 50, 100, 150, 200, 256, 500, 750, 1000, 2000, 4000):
            for d in (1, 2, 3, 8) if n < 2000 else (1, 8):
                calls = likelihood_calls(n, d)
                A = (SE()(data(n, d)[0]) + SIGMA_N**2 * np.eye(n)).T
                calls["floor"] = lambda A=A: lapack.dpotri(lapack.dpotrf(A, 1, 0)[0], 1, True)
                t, answers = run(calls, rounds=20 if n < 1000 else 5)
                check_agreement(answers)
                yield [
                    n,
                    d,
                    *(milliseconds(t[name]) for name in ["gpcore", *PEERS]),
                    ratio(min(t[name] for name in PEERS), t["gpcore"]),
                    ratio(t["scikit-learn"], t["gpcore"]),
                    f"{t['gpcore'] / t['floor']:.2f}",
                ]

    header = ["n", "d", "gpcore", *PEERS, "Lead on fastest", "Lead on scikit-learn", "Over floor"]
    print_table("Likelihood with gradient, squared exponential (ms)", header, rows())


def kernels() -> None:
    x, y, _ = data(500, 1)
    pairs = {  # scikit-learn orders each kernel's parameters by name
        "Matérn 1/2": (gp.Matern(0.5, 1, SIGMA_F), sk.Matern(1.0, nu=0.5)),
        "Matérn 3/2": (gp.Matern(1.5, 1, SIGMA_F), sk.Matern(1.0, nu=1.5)),
        "Matérn 5/2": (gp.Matern(2.5, 1, SIGMA_F), sk.Matern(1.0, nu=2.5)),
        "Matérn, ν = 2": (gp.Matern(2, 1, SIGMA_F), sk.Matern(1.0, nu=2.0)),
        "Matérn, ν = 0.8": (gp.Matern(0.8, 1, SIGMA_F), sk.Matern(1.0, nu=0.8)),
        "Rational quadratic": (gp.RationalQuadratic(2, 1, SIGMA_F), sk.RationalQuadratic(1.0, 2.0)),
        "Periodic": (gp.Periodic(6, 1, SIGMA_F), sk.ExpSineSquared(1.0, 6.0)),
        "Linear": (gp.Linear(SIGMA_F), sk.DotProduct(0.0, "fixed")),
        "SE, very short ℓ": (SE(0.05, SIGMA_F), sk.RBF(0.05)),
    }

    def rows() -> Rows:
        for name, (kernel, peer) in pairs.items():
            theirs = sklearn_likelihood(peer, x, y)
            calls = {"gpcore": lambda k=kernel: ours(k, x, y), "scikit-learn": theirs}
            # For a general ν, scikit-learn's gradient is a rough finite difference.
            rough = 0.05 if "ν" in name else 1e-6
            np.testing.assert_allclose(np.sort(theirs()), np.sort(ours(kernel, x, y)), rtol=rough)
            t = best_times(calls)
            yield [name, *map(milliseconds, t.values()), ratio(t["scikit-learn"], t["gpcore"])]

    header = ["Kernel", "gpcore", "scikit-learn", "Lead"]
    print_table("Likelihood with gradient, other kernels, n = 500 (ms)", header, rows())


def prediction() -> None:
    def rows() -> Rows:
        sizes = [(20, 160), (200, 1000), (1000, 4000)]
        for draws, d, (n, m) in [*product([0], [1, 3], sizes), *product([5], [1, 3], sizes[:2])]:
            t, answers = run(prediction_calls(n, m, draws, d), rounds=5)
            if draws:  # draws differ, but none may have failed
                assert all(np.isfinite(answer).all() for answer in answers.values())
            else:
                check_agreement(answers)
            task = f"{draws} draws" if draws else "Mean and variance"
            lead = ratio(min(t[name] for name in PEERS), t["gpcore"])
            yield [task, n, d, m, *map(milliseconds, t.values()), lead]

    header = ["Task", "n", "d", "New points", "gpcore", *PEERS, "Lead on fastest"]
    print_table("Conditioning, then predicting or sampling (ms)", header, rows())


def fit_row(name: str, mine: Callable[[], float], theirs: Callable[[], float]) -> list[object]:
    t, reached = run({"gpcore": mine, "peer": theirs}, rounds=2)
    assert reached["gpcore"] > reached["peer"] - TIE, f"{name}: a lower optimum, {reached}"
    optima = (f"{value:.3f}" for value in reached.values())
    return [name, *map(milliseconds, t.values()), ratio(t["peer"], t["gpcore"]), *optima]


def fit() -> None:
    def standard(n: int, d: int, restarts: int) -> list[object]:
        x, y, _ = data(n, d)
        x, y = (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
        ell = np.ones(d) if d > 1 else 1.0
        model = gp.GP(SE(ell), sigma_n=0.3)
        kernel = 1.0 * sk.RBF(ell) + sk.WhiteKernel(0.3**2)
        peer = GaussianProcessRegressor(kernel, n_restarts_optimizer=restarts, random_state=0)
        return fit_row(
            f"SE, n = {n}, d = {d}, {restarts} restarts",
            lambda: model.fit(x, y, restarts=restarts).log_marginal_likelihood,
            lambda: peer.fit(x, y).log_marginal_likelihood_value_,
        )

    def mauna_loa() -> list[object]:
        table = gp.datasets.co2_monthly()
        t, y = table["t"].to_numpy(), (table["co2"] - table["co2"].mean()).to_numpy()
        peer = GaussianProcessRegressor(
            66**2 * sk.RBF(67.0)
            + 2.4**2 * sk.RBF(90.0) * sk.ExpSineSquared(1.3, 1.0, periodicity_bounds="fixed")
            + 0.66**2 * sk.RationalQuadratic(1.2, 0.78)
            + 0.18**2 * sk.RBF(1.6 / 12)
            + sk.WhiteKernel(0.19**2)
        )
        model = gp.GP(CO2_KERNEL, sigma_n=0.19)
        return fit_row(
            f"CO₂ kernel, n = {len(y)}, 0 restarts",
            lambda: model.fit(t, y, fixed=["period"], restarts=0).log_marginal_likelihood,
            lambda: peer.fit(t[:, None], y).log_marginal_likelihood_value_,
        )

    def rows() -> Rows:
        for n, d in [(25, 1), (200, 1), (200, 4), (500, 1)]:
            yield from (standard(n, d, restarts) for restarts in (0, 8))
        yield mauna_loa()

    header = ["Problem", "gpcore", "scikit-learn", "Lead", "gpcore's LML", "scikit-learn's LML"]
    print_table("A whole fit, from the same start and with as many restarts (ms)", header, rows())


def memory() -> None:
    def peak(call: Callable[[], object]) -> int:
        tracemalloc.start()
        call()
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    n = 1000
    x, y, ell = data(n, 8)
    kernel, x_new = SE(ell), data(200_000, 8)[0]
    posterior = gp.GP(kernel, SIGMA_N).condition(x, y)
    tasks = {
        "scikit-learn: likelihood with gradient": sklearn_likelihood(sk.RBF(ell), x, y),
        "gpcore: likelihood with gradient": lambda: ours(kernel, x, y),
        "gpcore: the same, CO₂ kernel on one column": lambda: ours(CO2_KERNEL, x[:, 0], y),
        "gpcore: a whole fit": lambda: gp.GP(kernel, SIGMA_N).fit(x, y, restarts=0),
        "gpcore: variances at 200,000 points": lambda: posterior.predict(x_new).var,
    }
    sizes = {name: peak(task) for name, task in tasks.items()}
    rows = [[name, f"{size / 1e6:.0f}", f"{size / 8 / n**2:.1f}"] for name, size in sizes.items()]
    print_table("Peak memory, n = 1,000 with 8 lengthscales", ["Task", "MB", "n × n arrays"], rows)


def optima() -> None:
    def trial(seed: int) -> tuple[str, list[float]]:
        """On a miss, also count how many of scikit-learn's next 8 seeds do better than gpcore."""
        name, gain, seconds, peer_seconds = compare(seed)
        others = range(1, 9) if gain < -TIE else ()
        repeats = sum(compare(seed, other).gain < -TIE for other in others)
        return name, [gain, repeats, seconds, peer_seconds]

    with threadpool_limits(1):
        trials = [trial(seed) for seed in range(70_000, 71_000)]

    def row(name: str) -> list[object]:
        chosen = [numbers for kernel, numbers in trials if name in (kernel, "All")]
        gain, repeats, seconds, peer_seconds = np.transpose(chosen)
        counts = [len(gain), np.sum(gain > TIE), np.sum(gain < -TIE), np.sum(repeats >= 4)]
        return [name, *counts, f"{max(0, -gain.min()):.2f}", ratio(sum(peer_seconds), sum(seconds))]

    header = ["Kernel", "Sets", "Higher", "Lower", "Lower for most seeds", "Worst", "Lead"]
    title = "The default fit's optimum, beside scikit-learn's with 15 restarts (nats)"
    print_table(title, header, map(row, [*NAMES, "All"]))


if __name__ == "__main__":
    usual = (likelihood, kernels, prediction, fit, memory)
    tables = {table.__name__: table for table in (*usual, optima)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="which tables; by default, all but optima")
    chosen = parser.parse_args().tables or [table.__name__ for table in usual]
    if unknown := set(chosen) - set(tables):
        parser.error(f"there is no table {unknown.pop()!r}: choose from {', '.join(tables)}")
    warnings.simplefilter("ignore")
    packages = ", ".join(f"{name} {version(name)}" for name in ["numpy", "scipy", *PEERS, "jax"])
    print(f"{os.cpu_count()} cores; {packages}.")
    for calls in [*(likelihood_calls(200, d) for d in (1, 3, 8)), prediction_calls(200, 100, 0)]:
        check_agreement({name: call() for name, call in calls.items()})
    print("All five libraries agree on likelihoods, gradients, means and variances.")
    for name in chosen:
        tables[name]()
