"""Dask collections, on threads and on a cluster of this machine's own processes."""

import os
import signal
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker
from numpy.testing import assert_allclose, assert_array_equal

import graphgeom as gg
from graphgeom.curves import cloud
from graphgeom.curves.summary import rows
from tests.curves.measures import topology

SAMPLE = gg.datasets.make_curves("tree", 100_000, noise=0.03, random_state=0)
X = SAMPLE.X


@pytest.fixture(scope="module")
def expected():
    return gg.PrincipalCurves().fit(X)


def assert_same_curves(model, expected):
    assert_allclose(np.concatenate(model.curves_), np.concatenate(expected.curves_), atol=1e-6)


def never(*args, **kwargs):
    raise AssertionError("A lazy call computed something.")


def test_the_split_does_not_matter(expected):
    ordered = X[X[:, 0].argsort()]
    frame = dd.from_pandas(pd.DataFrame(np.r_[ordered, np.full((50_000, 2), 9.0)]), npartitions=12)
    for chunked in da.from_array(X, (7000, 1)), da.from_array(ordered, 9000), frame[frame[0] < 9]:
        assert_same_curves(gg.PrincipalCurves().fit(chunked), expected)
    assert topology(expected.graph_) == topology(SAMPLE.graph)
    forks = [pos for node, pos in SAMPLE.graph.nodes(data="pos") if SAMPLE.graph.degree[node] > 2]
    vertices, truth = np.concatenate(expected.curves_), gg.PrincipalCurves.from_graph(SAMPLE.graph)
    assert np.median(truth.project(vertices).distance) < 0.03 * 0.03
    assert expected.project(forks).distance.max() < 0.03


def test_weights_follow_their_chunks():
    weights = (X[:5000, 0] > 0).astype(float)
    model = gg.PrincipalCurves().fit(da.from_array(X[:5000], 700), sample_weight=weights)
    assert_same_curves(model, gg.PrincipalCurves().fit(X[:5000][weights > 0]))


def test_results_stay_lazy(expected):
    frame = pd.DataFrame(X[:3000], columns=["x", "y"])
    unroller, labels = gg.Unroller().fit(frame), np.where(frame.x > 0, "right", "left")
    classifier = gg.PrototypeClassifier().fit(frame, labels)
    chunked = dd.from_pandas(frame, npartitions=3)
    with dask.config.set(scheduler=never):
        projection = expected.project(da.from_array(X, 30_000))
        lazy = unroller.transform(chunked), classifier.predict(chunked)
    for found, wanted in zip(dask.compute(*projection), expected.project(X), strict=True):
        assert_array_equal(found, wanted)
    assert_allclose(lazy[0].compute(), unroller.transform(frame))
    assert_array_equal(lazy[1].compute(), classifier.predict(frame))
    assert_array_equal(classifier.predict(chunked[["y", "x"]]).compute(), classifier.predict(frame))


def test_a_bad_chunk_is_named():
    chunked = dd.from_pandas(
        pd.DataFrame({"x": [1.0, 2, 3, 4], "y": [1, 2, 3, np.nan]}), npartitions=2
    )
    with pytest.raises(ValueError, match="column 'y' of a chunk of X is missing"):
        gg.PrincipalCurves().fit(chunked)
    with pytest.raises(TypeError, match=r"X\.compute\(\)"):
        gg.knn_graph(chunked)


def read_and_die_once(block, marker, block_id=None):
    """Stands for reading a chunk. The first worker to read the sixth is killed."""
    if block_id[0] == 5 and not marker.exists():
        marker.write_text(get_worker().address)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(30)
    return block


def test_a_cluster_outlives_a_killed_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "TILE_ROWS", 30_000)
    monkeypatch.setattr(cloud, "REGION_CELLS", 3000)
    expected = gg.PrincipalCurves().fit(X)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        chunked = da.from_array(X, 10_000).map_blocks(
            read_and_die_once, tmp_path / "killed", meta=X[:0]
        )
        model = gg.PrincipalCurves().fit(chunked)
        assert (tmp_path / "killed").read_text() not in client.nthreads()
        assert_same_curves(model, expected)
        assert_array_equal(model.labels_.compute(), expected.labels_)
