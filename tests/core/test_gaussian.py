import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.linalg import sqrtm
from threadpoolctl import threadpool_info, threadpool_limits

import gpcore as gp
from gpcore import linalg


def random_gaussian(d, rank, seed=0):
    rng = np.random.default_rng(seed)
    F = rng.standard_normal((d, rank))
    return gp.Gaussian(rng.standard_normal(d), F @ F.T)


def test_worked_example():
    rest = gp.Gaussian([0, 0], [[1, 0.85], [0.85, 1]]).condition([0], [1.6])
    assert_allclose([rest.mean[0], rest.var[0]], [1.36, 0.2775])


@pytest.mark.parametrize("seed", range(5))
def test_joint_density_is_marginal_times_conditional(seed):
    joint = random_gaussian(5, 8, seed)
    v = joint.sample(1, rng=seed)[0]
    expected = stats.multivariate_normal(joint.mean, joint.cov).logpdf(v)
    assert joint.logpdf(v) == pytest.approx(expected)
    seen, rest = [3, 0], [1, 2, 4]
    product = joint.marginal(seen).logpdf(v[seen]) + joint.condition(seen, v[seen]).logpdf(v[rest])
    assert product == pytest.approx(expected)


def test_one_dimension():
    g = gp.Gaussian(1, 4)
    assert_allclose(g.logpdf([0, 1, 5]), stats.norm(1, 2).logpdf([0, 1, 5]))
    assert_allclose(np.ravel(g.interval(0.9)), stats.norm(1, 2).interval(0.9))


def test_conditioning_on_nothing_everything_and_a_copy():
    joint = gp.Gaussian([0, 0, 0], [[1, 1, 0.5], [1, 1, 0.5], [0.5, 0.5, 1]])
    assert_array_equal(joint.condition([], []).cov, joint.cov)
    assert joint.condition([0, 1, 2], [1, 1, 0]).sample(2).shape == (2, 0)
    rest = joint.condition([0, 1], [2, 2])
    assert_allclose([rest.mean[0], rest.var[0]], [1, 0.75])


def test_conditioning_on_impossible_values_is_refused():
    joint = gp.Gaussian([0, 0, 0], [[1, 1, 0.5], [1, 1, 0.5], [0.5, 0.5, 1]])
    with pytest.raises(ValueError, match="impossible"):
        joint.condition([0, 1], [2, 3])


@pytest.mark.parametrize("rank", [0, 1, 4, 9])
def test_draws_have_the_right_moments(rank):
    g = random_gaussian(6, rank)
    draws = g.sample(40_000, rng=1)
    assert_allclose(draws.mean(axis=0), g.mean, atol=0.06)
    assert_allclose(np.cov(draws.T), g.cov, atol=0.03 * rank + 1e-12)
    assert np.linalg.matrix_rank(draws[:50] - g.mean, tol=1e-9) == min(rank, 6)
    root = g.from_normals(np.eye(6)) - g.mean
    assert_allclose(root, root.T, atol=1e-12)
    assert_allclose(root @ root, g.cov, atol=1e-12)


def test_from_normals_uses_the_symmetric_root():
    g, z = random_gaussian(4, 9), np.arange(8.0).reshape(2, 4)
    assert_allclose(g.from_normals(z), g.mean + z @ sqrtm(g.cov))


def test_seeded_draws_do_not_depend_on_rounding():
    K = gp.SquaredExponential()(np.linspace(-5, 5, 101))
    noise = 1e-16 * np.random.default_rng(0).standard_normal(K.shape)
    a, b = (gp.Gaussian(np.zeros(101), cov).sample(3, rng=0) for cov in (K, K + noise + noise.T))
    assert_allclose(a, b, atol=1e-4)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: gp.Gaussian([0, 0], [[1]]), r"shape \(2, 2\)"),
        (lambda: gp.Gaussian([0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: gp.Gaussian([0, 0], [[1, 2], [2, 1]]), "eigenvalue -1"),
        (lambda: random_gaussian(3, 3).condition([0, 0], [1, 1]), "repeat"),
        (lambda: random_gaussian(3, 3).condition([3], [1]), "between 0 and 2"),
        (lambda: random_gaussian(3, 3).condition([0, 1], [1]), "2 indices but 1"),
        (lambda: random_gaussian(3, 3).marginal([0.5]), "whole numbers"),
        (lambda: random_gaussian(3, 1).logpdf([0, 0, 0]), "no density"),
        (lambda: random_gaussian(3, 3).interval(95), "between 0 and 1"),
        (lambda: random_gaussian(3, 3).sample(2.5), "whole number"),
        (lambda: random_gaussian(3, 3).sample(10**10), "the limit is"),
        (lambda: random_gaussian(3, 3).from_normals(np.ones((3, 2))), r"\(k, 3\)"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("n", [1, 64, 65, 301])
def test_inverse_triangle(n):
    A = random_gaussian(n, 2 * n).cov
    assert_allclose(
        linalg.inverse_triangle(linalg.cholesky(A)[0]), np.triu(np.linalg.inv(A)), atol=1e-13
    )


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_one_thread_nests_and_restores():
    with threadpool_limits(2):
        before = counts()
        with pytest.raises(KeyError), linalg.one_thread():
            with linalg.one_thread():
                pass
            assert counts() == {1}
            raise KeyError
        assert counts() == before


@pytest.mark.parametrize("allowed", [1, 2])
def test_a_product_borrows_a_second_thread_only_if_the_user_allows_one(allowed):
    with threadpool_limits(allowed):
        before = counts()
        with linalg.one_thread():
            with pytest.raises(KeyError), linalg.threads_for_product(500):
                assert counts() == before
                raise KeyError
            assert counts() == {1}
        assert counts() == before


@pytest.mark.parametrize("n", [599, 600, 777, 1000])
def test_each_way_of_inverting_a_large_matrix(n):
    A = np.cov(np.random.default_rng(n).normal(size=(n, 2 * n)))
    with threadpool_limits(2):
        inverse = linalg.inverse_triangle(linalg.cholesky(A)[0])
    assert_allclose(inverse, np.triu(np.linalg.inv(A)), atol=1e-11)


def test_one_thread_restores_when_another_python_thread_leaves_last():
    entered, may_leave = threading.Event(), threading.Event()

    def work():
        with linalg.one_thread():
            entered.set()
            may_leave.wait()

    with threadpool_limits(2):
        before, worker = counts(), threading.Thread(target=work)
        with linalg.one_thread():
            worker.start()
            entered.wait()
        may_leave.set()
        worker.join()
        assert counts() == before


def test_import_is_light():
    code = "import sys, gpcore; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gpcore" in loaded
    assert not {"matplotlib", "pandas", "ipywidgets", "anywidget", "IPython"} & set(loaded)


@pytest.mark.parametrize("n", [127, 128, 200, 256, 321])
def test_a_large_factor_is_zero_above_its_diagonal(n):
    A = np.cov(np.random.default_rng(n).normal(size=(n, 2 * n)))
    L, _ = linalg.cholesky(A)
    assert not np.triu(L, 1).any()
    assert_allclose(L, np.linalg.cholesky(A), atol=1e-12)
