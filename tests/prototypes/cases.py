"""Labelled inputs that the tests of the prototype methods share."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from tests.strategies import clouds, grids, seeds


@st.composite
def labelled(draw, points=None):
    """Rows, with or without ties, and up to four classes at random."""
    X = draw(clouds() | grids() if points is None else points)
    return X, np.random.default_rng(draw(seeds)).integers(draw(st.integers(1, 4)), size=len(X))


def with_labels(G, y):
    nx.set_node_attributes(G, dict(zip(G, np.asarray(y).tolist(), strict=True)), "label")
    return G


def checkerboard(n_rows, seed, wrong=0.0):
    """A 3-by-3 board of two classes, with a share of wrong labels."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 3, (n_rows, 2))
    return X, (X.astype(int).sum(axis=1) + (rng.random(n_rows) < wrong)) % 2


def nearest(X, row, among):
    """Of the rows ``among``, the nearest to ``row``; of equally near ones, the lowest."""
    among = np.sort(among)
    return among[cdist(X[[row]], X[among]).argmin()]


def assert_keeps(selector, y, expected):
    """The selector kept the ``expected`` rows, and one of each class that they lack."""
    kept, expected = set(selector.sample_indices_.tolist()), set(expected)
    assert kept >= expected
    assert sorted(y[list(kept - expected)]) == sorted(set(y) - set(y[list(expected)]))


def rays(n_rows, seed):
    """Four classes that differ only in direction, with lengths over several orders of magnitude."""
    rng = np.random.default_rng(seed)
    y = rng.integers(4, size=n_rows)
    angle = rng.normal(0.3 * y, 0.03)
    return rng.lognormal(0, 2, (n_rows, 1)) * np.c_[np.cos(angle), np.sin(angle)], y


def documents(n_rows, seed, n_words=2000):
    """Sparse word counts of three topics. The words are the same for any size of vocabulary."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    topical, common = 60 * y[:, None] + rng.integers(60, size=(n_rows, 6)), (n_rows, 10)
    words = np.c_[topical, rng.integers(300, size=common)]
    counts = np.repeat(rng.integers(1, 20, n_rows), words.shape[1]).astype(float)
    rows = np.repeat(np.arange(n_rows), words.shape[1])
    return csr_array((counts, (rows, words.ravel())), (n_rows, n_words)), y


def overlapping(n_rows, seed, n_columns=2, share=0.5):
    """Two Gaussian classes, two deviations apart. Class 1 has that share of the rows."""
    rng = np.random.default_rng(seed)
    y, X = (rng.random(n_rows) < share).astype(int), rng.normal(size=(n_rows, n_columns))
    X[:, 0] += 2 * y
    return X, y
