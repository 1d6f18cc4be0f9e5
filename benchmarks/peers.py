"""What graphgeom is timed against. A peer always gets plain arrays, its fastest input."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from baselines import density_raster, level_sets
from inputs import N_NEIGHBORS, Data
from measures import (
    accuracy,
    curve_error,
    limb_score,
    rand_index,
    recall,
    residual_variance,
    road_score,
)
from scipy.sparse import triu
from scipy.spatial import KDTree
from sklearn.cluster import SpectralClustering
from sklearn.manifold import Isomap
from sklearn.neighbors import kneighbors_graph
lazy import elpigraph
lazy import igraph
lazy import prototypes
lazy import simpleppt
lazy from imblearn import under_sampling
lazy from pyclustering.cluster.cure import cure


class Side(NamedTuple):
    name: str
    fit: Callable[[Data], Any]
    quality: Callable[[Any, Data], str] = lambda result, data: ""
    max_rows: float = np.inf


def elpigraph_tree(data):
    [found] = elpigraph.computeElasticPrincipalTree(data.X, 50, verbose=False)
    return found["NodePositions"][found["Edges"][0]]


def simpleppt_tree(data):
    X = data.X
    centre, size = X.mean(axis=0), np.sqrt(X.var(axis=0).sum())
    found = simpleppt.ppt((X - centre) / size, Nodes=100, sigma=0.003, seed=0, progress=False)
    return centre + size * found.F.T[np.argwhere(np.triu(found.B))]


def pyclustering_cure(data):
    model, labels = cure(data.X.tolist(), len(set(data.y))), np.zeros(len(data.y))
    for label, rows in enumerate(model.process().get_clusters()):
        labels[rows] = label
    return labels


def imbalanced(name, data, **options):
    """Without n_jobs, which only slows these: their search is threaded already."""
    return getattr(under_sampling, name)(sampling_strategy="all", **options).fit_resample(
        data.X, data.y
    )


def scipy_neighbors(data):
    return KDTree(data.X).query(data.X, 10, workers=-1)


def sklearn_graph(data):
    return kneighbors_graph(data.X, 10, mode="distance", n_jobs=-1)


def sklearn_cosine_graph(data):
    return kneighbors_graph(data.X, 10, mode="distance", metric="cosine", n_jobs=-1)


def spectral(data):
    options = {"affinity": "nearest_neighbors", "n_jobs": -1, "random_state": 0}
    return SpectralClustering(len(set(data.y)), **options).fit_predict(data.X)


def isomap(data):
    model = Isomap(n_neighbors=12, n_components=data.truth.shape[1], n_jobs=-1)
    if data.distances is None:
        return model.fit(data.X)
    return model.set_params(metric="precomputed").fit(data.distances)


def leiden(data):
    """On the user's graph, or else on scikit-learn's."""
    matrix = data.distances
    if matrix is None:
        matrix = kneighbors_graph(data.X, N_NEIGHBORS, n_jobs=-1)
    G = igraph.Graph(matrix.shape[0], np.column_stack(triu(matrix + matrix.T).nonzero()))
    return G.community_leiden("modularity").membership


ELPIGRAPH = Side("ElPiGraph", elpigraph_tree, curve_error, 3000)
SIMPLEPPT = Side("SimplePPT", simpleppt_tree, curve_error, 100_000)
KD_TREE = Side("SciPy KDTree", scipy_neighbors)
KNEIGHBORS = Side("kneighbors_graph", sklearn_graph, recall)
SPECTRAL = Side("SpectralClustering", spectral, rand_index, 100_000)
ISOMAP = Side(
    "Isomap", isomap, lambda model, data: residual_variance(model.embedding_, data), 10_000
)
PYCLUSTERING = Side("pyclustering", pyclustering_cure, rand_index, 20_000)
CONDENSED = Side(
    "imblearn CNN",
    partial(imbalanced, "CondensedNearestNeighbour", random_state=0),
    accuracy,
    20_000,
)
EDITED = Side(
    "imblearn ENN", partial(imbalanced, "EditedNearestNeighbours", kind_sel="mode"), accuracy
)
COSINE_KNEIGHBORS = Side("kneighbors_graph", sklearn_cosine_graph, recall)
LEIDEN = Side("kNN graph and Leiden", leiden, rand_index)
RASTER = Side("density raster", density_raster, road_score)
LEVEL_SETS = Side("level sets", level_sets, limb_score)
CENTROIDS = Side(
    "KMeans in each class", lambda data: prototypes.centroids(data.X, data.y), accuracy
)
