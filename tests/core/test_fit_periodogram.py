"""A very short or very long period must be found where it is plain, and not guessed from noise."""

import numpy as np
import pytest

import gpcore as gp
from gpcore.fit_periodogram import clear_frequency, strongest_frequencies


def clear(x, y):
    t = (x - x.min()) / np.ptp(x)
    return clear_frequency(t, y, strongest_frequencies(t, y)[1])


@pytest.mark.parametrize(("seed", "unit"), [(3, 1.0), (5, 1e6)])
def test_fit_finds_a_period_shorter_than_the_gaps(seed, unit):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 100, 20)
    y = np.sin(2 * np.pi * x / 2.3) + 0.1 * rng.normal(size=20)
    posterior = gp.GP(gp.Periodic(10 * unit)).fit(unit * x, y, quiet=True)
    assert posterior.kernel.period / unit == pytest.approx(2.3, abs=0.005)


@pytest.mark.parametrize("cycles", [1.1, 1.2, 1.3, 1.6])
@pytest.mark.parametrize("seed", range(2))
def test_fit_finds_the_period_of_less_than_two_clean_cycles(seed, cycles):
    rng, x = np.random.default_rng(seed), np.linspace(0, 37, 40)
    y = np.sin(2 * np.pi * cycles * x / 37 + rng.uniform(0, 7)) + 0.003 * rng.normal(size=40)
    posterior = gp.GP(gp.Periodic()).fit(x, y, quiet=True)
    assert posterior.kernel.period == pytest.approx(37 / cycles, rel=0.01)


@pytest.mark.parametrize("n", [8, 30])
def test_noise_seldom_suggests_one(n):
    rng = np.random.default_rng(n)
    assert sum(clear(rng.random(n), rng.normal(size=n)) is not None for _ in range(200)) <= 4


@pytest.mark.parametrize("extra", [[], [0.37], [0.37, 5.81]])
def test_nearly_even_gaps_suggest_no_alias(extra):
    x = np.append(np.arange(40.0), extra)
    y = np.sin(2 * np.pi * x * 11 / 12)  # at whole numbers, the same as a period of 12
    assert clear(x, y) == pytest.approx(39 / 12, abs=0.125)


def test_a_constant_suggests_none():
    assert clear(np.random.default_rng(0).random(20), np.ones(20)) is None
