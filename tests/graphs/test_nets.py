import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from graphgeom.graphs.nets import growing_nets
from tests.strategies import clouds, grids


@given(clouds(rows=(2, 300)) | grids())
def test_each_seed_is_the_farthest_row_and_each_row_knows_its_nearest(X):
    for size, net in zip((3, 40), growing_nets(X, (3, 40)), strict=True):
        assert len(net.seeds) == min(size, len(np.unique(X, axis=0)))
        distances = cdist(X[net.seeds], X)
        assert_allclose(net.radii[1:], np.minimum.accumulate(distances).max(axis=1)[:-1])
        assert_allclose(net.radii[1:], np.minimum.accumulate(distances)[:, net.seeds].diagonal(1))
        assert_allclose(distances[net.homes, np.arange(len(X))], distances.min(axis=0))
