import io
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import gpcore as gp
from benchmarks.regression_optima import compare
from gpcore import fit_progress
from gpcore.fit import fit
from gpcore.fit_ranges import Range
from gpcore.fit_space import Space

pytestmark = pytest.mark.filterwarnings("error")

SE = gp.SquaredExponential
X = np.arange(20.0)
Y = np.sin(X / 3) + 0.1 * np.sin(X**2)
UNITS = [(1, 1), (1e3, 1), (1e-4, 1), (1, 1e3), (1, 1e-4), (1e12, 1e-12)]


@pytest.mark.parametrize("a, b", UNITS)
def test_same_fit_in_any_units(a, b):
    plain, scaled = gp.GP(SE()).fit(X, Y), gp.GP(SE()).fit(a * X, b * Y)
    middle = X[1:] - 0.5
    f = scaled.predict(a * middle)
    assert np.sqrt(np.mean((f.mean / b - np.sin(middle / 3)) ** 2)) == pytest.approx(
        0.028, abs=5e-4
    )
    assert_allclose(f.std / b, plain.predict(middle).std, rtol=1e-3)
    assert scaled.kernel.lengthscale / a == pytest.approx(plain.kernel.lengthscale, rel=1e-3)


class Mine(gp.Kernel):
    width: float = 1.0
    height: float = 1.0

    def covariance(self, x, x2):
        return self.height * np.exp(-0.5 * ((x - x2.T) / self.width) ** 2)


@pytest.mark.parametrize("a, b", UNITS)
def test_a_students_kernel_fits_without_a_gradient(a, b):
    mine, ours = gp.GP(Mine()).fit(a * X, b * Y), gp.GP(SE()).fit(a * X, b * Y)
    assert mine.kernel.width == pytest.approx(ours.kernel.lengthscale, rel=1e-3)
    assert mine.kernel.height == pytest.approx(ours.kernel.sigma_f**2, rel=1e-3, abs=0)


@pytest.mark.parametrize(
    "k",
    [
        gp.Matern(2),
        gp.RationalQuadratic(),
        gp.PoweredExponential(),
        gp.SpectralMixture(),
        gp.Brownian(),
        gp.Linear() + SE(),
        gp.Linear() * SE(),
        gp.Periodic(),
        SE().warp(np.sqrt),
    ],
    ids=repr,
)
def test_every_kernel_reaches_the_same_height_in_other_units(k):
    plain, scaled = (gp.GP(k).fit(a * X, b * Y, quiet=True) for a, b in [(1, 1), (1e5, 1e-5)])
    expected = plain.log_marginal_likelihood + 20 * np.log(1e5)
    assert scaled.log_marginal_likelihood == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_at_least_as_high_as_scikit_learn_with_fifteen_restarts(seed):
    rng, d = np.random.default_rng(seed), 1 + seed % 3
    x = rng.uniform(0, 1, (30, d))
    y = np.sin(x @ rng.uniform(1, 15 / d, d)) + x[:, 0] + 0.2 * rng.standard_normal(30)
    kernel = 1.0 * sk.RBF(np.ones(d)) + sk.WhiteKernel()
    peer = GaussianProcessRegressor(kernel, n_restarts_optimizer=15, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        peer.fit(stats.zscore(x), stats.zscore(y))
    units = 10 ** rng.uniform(-5, 5, d)
    ours = gp.GP(SE(np.ones(d))).fit((x + 100) * units, 1e4 * y, quiet=True)
    standardised = ours.log_marginal_likelihood + 30 * np.log(1e4 * y.std())
    assert standardised > peer.log_marginal_likelihood_value_ - 1e-3


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(1473, id="a lengthscale far below the spacing"),
        pytest.param(1716, id="a short lengthscale in one column of five"),
        pytest.param(1417, id="another column matters"),
        pytest.param(1577, id="a period that the periodogram misses"),
        pytest.param(1253, id="a periodic kernel standing in for a squared exponential"),
        pytest.param(20911, id="one cycle, which a very long period imitates"),
        pytest.param(21281, id="twice the period first found"),
        pytest.param(25285, id="a period that falls between the even stops of a sweep"),
        pytest.param(25709, id="a rational quadratic at its squared exponential limit"),
        pytest.param(20901, id="another pair of columns, among many rivals"),
        pytest.param(21129, id="a faint pattern in what looks like noise"),
        pytest.param(25100, id="a faint pattern with one shared lengthscale"),
        pytest.param(21217, id="a narrow peak just above the least distance"),
        pytest.param(20743, id="a term of a sum in place of the noise"),
        pytest.param(21526, id="a faint second term"),
        pytest.param(40773, id="every lengthscale ten times shorter"),
        pytest.param(40544, id="a sum that does better without one term"),
        pytest.param(21878, id="a distant column that only mimics noise"),
        pytest.param(60542, id="a twin summit with the same columns"),
        pytest.param(81332, id="a column that does better switched off altogether"),
        pytest.param(81539, id="lengthscales thirty times the data's width"),
        pytest.param(81703, id="a periodic kernel's lengthscale between the stops"),
        pytest.param(82291, id="a twin summit with no noise"),
        pytest.param(84819, id="a linear term that explains everything"),
        pytest.param(80650, id="a term of a sum that does best as a constant"),
        pytest.param(87898, id="a faint column that stands in for detail in another"),
        pytest.param(86514, id="a faint column between the sweep's end and switched off"),
        pytest.param(87140, id="two columns that do better in each other's parts"),
    ],
)
def test_finds_summits_that_restarts_alone_miss(seed):
    assert compare(seed).gain > -0.01


@pytest.mark.parametrize(
    ("n", "d", "signal", "fewest", "most"),
    [
        (60, 1, 1, 0, 0),
        (60, 1, 0, 0, 0),
        (60, 2, 1, 4, 8),
        (60, 6, 0, 9, 60),
        (150, 2, 1, 0, 0),
        (700, 1, 0, 0, 0),
    ],
)
def test_searches_on_while_a_small_fit_is_in_doubt(monkeypatch, n, d, signal, fewest, most):
    hops, redrawn, rng = [], Space.redrawn, np.random.default_rng(0)
    monkeypatch.setattr(Space, "redrawn", lambda *given: hops.append(1) or redrawn(*given))
    x = rng.uniform(0, 5, (n, d))
    y = signal * np.sin(x.sum(axis=1)) + 0.1 * rng.standard_normal(n)
    gp.GP(SE(np.ones(d))).fit(x, y, restarts=4, quiet=True)
    assert fewest <= len(hops) <= most


@pytest.mark.parametrize("unit", [1, 86400])
def test_finds_an_unknown_period(unit):
    rng = np.random.default_rng(0)
    t = np.sort(rng.uniform(0, 200, 120))
    y = np.exp(np.sin(2 * np.pi * t / 7.3)) + 0.02 * t + 0.1 * rng.standard_normal(120)
    posterior = gp.GP(SE() + gp.Periodic()).fit(unit * t, y, quiet=True)
    assert posterior.kernel.parts[1].period / unit == pytest.approx(7.3, abs=0.02)


class Wave(gp.Kernel):
    p: float = 1.0
    lengthscale: float = 1.0
    sigma_f: float = 1.0

    def covariance(self, x, x2):
        sine = np.sin(np.pi * (x - x2.T) / self.p)
        return self.sigma_f**2 * np.exp(-2 * sine**2 / self.lengthscale**2)


class Bell(gp.Kernel):
    gamma: float = 1.0
    sigma_f: float = 1.0
    power: int = 2

    def covariance(self, x, x2):
        return self.sigma_f**2 * np.exp(-self.gamma * abs(x - x2.T) ** self.power)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
@pytest.mark.parametrize("mine, ours", [(Wave(), gp.Periodic()), (Bell(), SE())], ids=repr)
def test_a_students_parameters_may_have_any_units(mine, ours, unit):
    t = np.linspace(0, 30, 40)
    y = np.exp(np.sin(2 * np.pi * t / 7.3)) + 0.1 * np.sin(np.arange(40) ** 2)
    expected = gp.GP(ours).fit(t, y).log_marginal_likelihood
    assert gp.GP(mine).fit(unit * t, y).log_marginal_likelihood == pytest.approx(expected, abs=1e-3)


def test_says_where_a_students_kernel_stopped_being_valid():
    class Powered(gp.Kernel):
        q: float = 1.0

        def covariance(self, x, x2):
            return np.exp(-(abs((x - x2.T) / 8) ** self.q))

    with pytest.raises(ValueError, match=r"(?s)not a valid.*tried Powered\(q=.*bounds"):
        gp.GP(Powered()).fit(X, Y)
    assert gp.GP(Powered()).fit(X, Y, bounds={"q": (0, 2)}, quiet=True).kernel.q <= 2


def test_a_periodic_kernel_on_data_that_do_not_repeat():
    periodic, smooth = (gp.GP(k).fit(X, X**2 + Y, quiet=True) for k in (gp.Periodic(), SE()))
    assert periodic.log_marginal_likelihood > smooth.log_marginal_likelihood - 0.5


def test_a_line_far_from_the_origin():
    model = gp.GP(gp.Linear() + gp.Constant())
    expected = np.polyval(np.polyfit(X, X + Y, 1), 30)
    assert_allclose(model.fit(X + 2000, X + Y).predict(2030).mean, expected, atol=0.05)
    with pytest.raises(ValueError, match=r"Linear\(origin="):
        model.fit(X + 1.7e9, X + Y)


def test_says_when_jitter_stands_in_for_noise():
    with pytest.warns(RuntimeWarning, match="acting as noise"):
        gp.GP(gp.Linear()).fit(X, X + Y, fixed=["sigma_n", "mean"])


@pytest.mark.parametrize(
    "options",
    [
        {"fixed": None},
        {"fixed": "nu"},
        {"bounds": {"sigma_n": (0, 1)}},
        {"bounds": {"lengthscale": (1, None)}},
        {"bounds": {"lengthscale": (None, np.inf)}},
    ],
)
def test_options_that_change_nothing(options):
    plain, other = (gp.GP(gp.Matern()).fit(X, Y, **chosen) for chosen in ({}, options))
    assert_allclose(other.kernel.values, plain.kernel.values, rtol=1e-3)


def test_bounds_cannot_make_a_kernel_invalid():
    posterior = gp.GP(gp.PoweredExponential()).fit(X, Y, bounds={"p": (1, 3)}, quiet=True)
    assert posterior.kernel.p == pytest.approx(2)


def test_fixed_parameters_stay_exactly_as_given():
    model = gp.GP(SE(30) + SE(9) * gp.Periodic(period=18.7, sigma_f=2), sigma_n=0.09, mean=0.25)
    fixed = ["period", "sigma_n", "mean", "SquaredExponential_1"]
    posterior = model.fit(X, Y, fixed=fixed, quiet=True)
    before, after = model.kernel.parameters, posterior.kernel.parameters
    assert (posterior.sigma_n, posterior.mean) == (0.09, 0.25)
    assert [name for name in before if before[name] != after[name]] == [
        "SquaredExponential_2.lengthscale",
        "SquaredExponential_2.sigma_f",
        "Periodic.lengthscale",
    ]


def test_the_mean_and_known_noise():
    assert gp.GP(SE()).fit(X, Y + 5).mean == pytest.approx(Y.mean() + 5)
    noise = np.linspace(0.05, 0.1, 20)
    posterior = gp.GP(SE(), noise, mean=np.sqrt).fit(X, Y + np.sqrt(X))
    assert posterior.mean is np.sqrt
    assert_allclose(posterior.sigma_n, noise)
    assert abs(posterior.gradient()["lengthscale"]) < 1e-3


@pytest.mark.parametrize("as_function", [False, True])
def test_a_prior_gives_the_posterior_mode(as_function):
    prior = stats.lognorm(0.1, scale=3)

    def loss(ell):
        posterior = gp.GP(SE(ell), 0.1, Y.mean()).condition(X, Y)
        return -posterior.log_marginal_likelihood - prior.logpdf(ell)

    priors = {"lengthscale": prior.logpdf if as_function else prior}
    posterior = gp.GP(SE(), 0.1).fit(X, Y, fixed=["sigma_f", "sigma_n"], priors=priors)
    mode = optimize.minimize_scalar(loss, bounds=(1, 10)).x
    assert posterior.kernel.lengthscale == pytest.approx(mode, rel=1e-4)
    assert posterior.optima[0].log_prior == pytest.approx(prior.logpdf(mode), abs=1e-3)


@pytest.mark.parametrize(
    "limit", [{"bounds": {"lengthscale": (2, 3)}}, {"priors": {"lengthscale": stats.uniform(2, 1)}}]
)
def test_says_when_it_ends_on_a_bound(limit):
    with pytest.warns(gp.FitWarning, match="lengthscale ended on its upper bound, 3") as caught:
        posterior = gp.GP(SE()).fit(X, Y, **limit)
    assert caught[0].filename == __file__
    assert posterior.notes == (str(caught[0].message),)
    assert posterior.kernel.lengthscale == pytest.approx(3, rel=1e-4)


def test_says_when_everything_is_noise():
    with pytest.warns(gp.FitWarning, match="everything as noise"):
        posterior = gp.GP(SE()).fit(X, (-1) ** X)
    assert_allclose(posterior.predict_observations(3.5).std, 1, rtol=1e-3)
    assert posterior.sigma_n == pytest.approx(1, rel=1e-3)


def test_noise_free_data():
    x = np.linspace(0, 6, 60)
    posterior = gp.GP(SE()).fit(x, np.sin(x), quiet=True)
    assert_allclose(posterior.predict(x[1:] - 0.05).mean, np.sin(x[1:] - 0.05), atol=1e-5)


@pytest.mark.parametrize(
    "y", [np.ones(20), np.full(20, 0.1), np.zeros(20), 0.1 * (X + 1) / (X + 1)]
)
def test_constant_y(y):
    with pytest.warns(gp.FitWarning, match="does not vary"):
        posterior = gp.GP(SE(), 0.1).fit(X, y)
    f = posterior.predict([2.5, 100])
    assert_allclose(f.mean, y[0], atol=1e-15)
    assert_allclose(f.std, gp.GP(SE(), 0.1).condition(X, y).predict([2.5, 100]).std)


def test_keeps_the_optima_and_is_repeatable():
    x = np.linspace(0, 10, 40)
    y = np.sin(x / 2) + 0.3 * np.sin(5 * x) + 0.1 * np.sin(np.arange(40) ** 2)
    posterior = gp.GP(SE()).fit(x, y)
    heights = [optimum.log_marginal_likelihood for optimum in posterior.optima]
    assert len(heights) >= 2 and (np.diff(heights) < 0).all()
    assert heights[0] == pytest.approx(posterior.log_marginal_likelihood)
    for optimum in posterior.optima:
        assert_allclose(list(optimum.model.condition(x, y).gradient().values()), 0, atol=1e-2)
    assert gp.GP(SE()).fit(x, y).kernel.parameters == posterior.kernel.parameters


def test_fits_any_model_with_unconstrained_parameters():
    target = np.array([[-300.0, 50.0]])

    def condition(model):
        miss, log_sigma = (model.z - target) / 100, np.log(model.kernel.sigma_f / 7)
        return SimpleNamespace(
            model=model,
            log_marginal_likelihood=-(miss**2).sum() - log_sigma**2,
            gradient=lambda: {"sigma_f": -2 * log_sigma, "z": -miss / 50},
        )

    def model_at(kernel, z):
        return SimpleNamespace(kernel=kernel, z=z)

    extra = {"z": (np.zeros((1, 2)), 100.0)}
    best = fit(model_at, condition, gp.Constant(), X[:, None], None, 1.0, unconstrained=extra).model
    assert_allclose([best.kernel.sigma_f, *best.z[0]], [7, -300, 50], rtol=1e-4)


@pytest.mark.parametrize(
    "terminal, patience, shown", [(True, 0, True), (False, 0, False), (True, 1e9, False)]
)
def test_progress_only_for_a_slow_fit_that_is_watched(monkeypatch, terminal, patience, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(fit_progress, "PATIENCE", patience)
    gp.GP(SE()).fit(X, Y)
    assert ("Fitting: start 1" in stream.getvalue()) if shown else not stream.getvalue()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"fixed": ["length_scale"]}, "no parameter 'length_scale'.*lengthscale"),
        ({"restarts": -1}, "restarts"),
        ({"bounds": {"sigma_n": (2, 1)}}, r"\(lower, upper\)"),
        ({"priors": {"sigma_n": 0.1}}, "scipy.stats"),
        ({"priors": {"sigma_n": stats.gamma}}, "with its parameters"),
        ({"fixed": {"lengthscale": 3}}, "names only"),
        ({"bounds": [(1, 2)]}, "dictionary"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        gp.GP(SE()).fit(X, Y, **options)


@pytest.mark.parametrize(("d", "fewest", "most"), [(4, 4, 4), (200, 32, 64)])
def test_columns_are_swapped_in_a_bounded_number_of_ways(d, fewest, most):
    widths, reach = np.arange(1.0, d + 1), np.resize([0.1, 100.0], d)
    ranges = [Range(1e-3 * w, 0.1 * w, w, 1e5 * w, sweep=(w,)) for w in widths]
    space = Space({"lengthscale": widths}, np.ones(d, bool), ranges, np.zeros(0))
    swaps = np.exp(list(space.swapped(np.log(reach * widths)))) / widths
    assert fewest <= len(swaps) <= most
    assert (np.count_nonzero(~np.isclose(swaps, reach), axis=1) == 2).all()
    assert np.allclose(np.sort(swaps), np.sort(reach))
