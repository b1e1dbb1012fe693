"""Each way of sharing r² among the lengthscales, against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gpcore import distances_packed
from gpcore.distances import squared_distances, with_shares

exact = np.vectorize(Fraction, otypes=[object])


@pytest.mark.parametrize("m", [7, 150], ids=["narrow", "wide"])
@pytest.mark.parametrize("apart", [0, 1e9], ids=["one cluster", "two far apart"])
def test_distances_and_shares(m, apart):
    rng, lengthscale = np.random.default_rng(m), np.array([0.5, 2.0, 30.0])
    x, x2 = (1.7e9 + rng.random((n, 3)) + apart * (np.arange(n) % 2)[:, None] for n in (6, m))
    parts = ((exact(x)[:, None] - exact(x2)) / exact(lengthscale)) ** 2
    expected = parts.sum(axis=2).astype(float)
    G = rng.random((6, m)) * np.exp(-expected)
    r2, shares = with_shares(x, x2, lengthscale)
    assert_allclose(r2, expected, rtol=1e-14)
    assert_allclose(squared_distances(x, x2, lengthscale), expected, rtol=1e-14)
    assert_allclose(shares(G), np.tensordot(G, parts.astype(float)), rtol=1e-10)


@pytest.mark.parametrize("m", [7, 150])
def test_wrong_number_of_lengthscales(m):
    with pytest.raises(ValueError, match="3 lengthscales, but the inputs have 2 column"):
        with_shares(np.ones((4, 2)), np.ones((m, 2)), np.ones(3))


@pytest.mark.parametrize("n", [1, 7, 180], ids=["one", "few", "many"])
@pytest.mark.parametrize("apart", [0, 20, 1e9], ids=["one cluster", "two", "two far apart"])
@pytest.mark.parametrize("lengthscale", [np.array([0.5, 2.0, 30.0]), 0.5], ids=["each", "shared"])
def test_packed_distances_and_shares(n, apart, lengthscale):
    rng, (i, j) = np.random.default_rng(n), np.triu_indices(n)
    x = 1.7e9 + rng.random((n, 3)) + apart * (np.arange(n) % 2)[:, None]
    parts = (((exact(x)[i] - exact(x)[j]) / exact(lengthscale)) ** 2).astype(float)
    G = rng.random(len(i)) * np.exp(-parts.sum(axis=1))
    r2, shares = distances_packed.with_shares(x, lengthscale)
    assert_allclose(r2, parts.sum(axis=1), rtol=1e-13)
    assert_allclose(shares(G), G @ parts if np.ndim(lengthscale) else (G @ parts).sum(), rtol=1e-9)


def test_packed_shares_where_products_would_cancel():
    """With little noise, the diagonal of G is huge, though it adds nothing to the sums."""
    rng, (i, j) = np.random.default_rng(0), np.triu_indices(180)
    x, G = rng.random((180, 3)), np.where(i == j, 1e14, 1.0)
    shares = distances_packed.with_shares(x, np.ones(3))[1]
    assert_allclose(shares(G), ((x[i] - x[j]) ** 2).sum(axis=0), rtol=1e-12)
