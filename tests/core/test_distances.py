"""Each way of sharing r² among the lengthscales, against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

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
