"""What the speed benchmark runs: each use of graphgeom, with its input and its peer."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import dask
import inputs
import measures
import numpy as np
import peers
from inputs import Data, edges_of
from peers import Side
from scipy.spatial import KDTree
from sklearn.manifold import Isomap
from sklearn.neighbors import KNeighborsClassifier

import graphgeom as gg

TABLES = ("array", "frame")
GRAPHS = (*TABLES, "graph", "networkx", "distances")


@dataclass(frozen=True)
class Job:
    """``calls`` maps a method's name to its use on graphgeom's result and on the peer's."""

    make: Callable[[int, int], Data]
    ours: Side
    peer: Side
    calls: dict[str, tuple[Callable, Callable]] = field(default_factory=dict)
    later_peer: str = ""  # What stands in for those calls, if the peer has none.
    forms: tuple[str, ...] = TABLES  # The keys of inputs.FORMS that it takes.
    n_columns: int | None = None  # If its input makes sense in one width only.


def fitted(model):
    return lambda data: model.fit(data.input, **data.options)


def on_edges(measure):
    return lambda model, data: measure(edges_of(model.graph_), data)


def computed(method):
    """So that a lazy result is paid for."""
    return lambda model, X: dask.compute(method(model, X))


def nearest_vertex(vertices, X):
    return KDTree(vertices.reshape(-1, X.shape[1])).query(X, workers=-1)


def curves(name, model, forms=TABLES):
    ours = Side(name, fitted(model), on_edges(measures.curve_error))
    calls = {
        call: (computed(getattr(type(model), call)), nearest_vertex)
        for call in ("transform", "project")
    }
    return Job(inputs.tree, ours, peers.SIMPLEPPT, calls, "KDTree of its vertices", forms)


def projection():
    """Both sides look rows up on the same curves, which are fitted beforehand."""

    def make(n_rows, n_columns):
        data = inputs.tree(n_rows, n_columns)
        return data._replace(truth=gg.PrincipalCurves().fit(data.X))

    def ours(data):
        return computed(gg.PrincipalCurves.project)(data.truth, data.input)[0].distance

    def peer(data):
        return nearest_vertex(np.concatenate(data.truth.curves_), data.X)[0]

    def mean(distances, data):
        return f"mean distance {distances.mean():.4f}"

    sides = Side("project", ours, mean), Side("KDTree of our vertices", peer, mean)
    return Job(make, *sides, forms=(*TABLES, "dask"))


def road_map(name, read, *forms):
    def fit(data):
        return gg.PrincipalCurves(crossings="junction").fit(read(data))

    ours = Side(name, fit, on_edges(measures.road_score))
    return Job(inputs.city, ours, peers.RASTER, forms=(*TABLES, *forms), n_columns=2)


def lineages():
    def fit(data):
        root = data.X[data.y < np.quantile(data.y, 0.02)].mean(axis=0)
        return gg.PrincipalCurves(root=root).fit(data.input, **data.options)

    ours = Side(
        "cells", fit, lambda fit, data: measures.order(fit.transform(data.input)[:, 0], data)
    )
    return Job(inputs.cells, ours, peers.KNEIGHBORS, forms=GRAPHS, n_columns=30)


def unroller(name, model, make=inputs.roll, forms=TABLES):
    def quality(fit, data):
        return measures.residual_variance(fit.transform(data.input), data)

    calls = {"transform": (gg.Unroller.transform, Isomap.transform)}
    return Job(make, Side(name, fitted(model), quality), peers.ISOMAP, calls, forms=forms)


def builder(name, build):
    def quality(G, data):
        return measures.recall(gg.to_arrays(G).matrix(), data)

    return Job(inputs.cloud, Side(name, lambda data: build(data.input), quality), peers.KNEIGHBORS)


def clusterer(name, with_count, make, peer, forms=TABLES):
    def fit(data):
        return fitted(with_count(len(set(data.y))))(data).labels_

    return Job(make, Side(name, fit, measures.rand_index), peer, forms=forms)


def selector(model, peer=peers.CONDENSED, forms=TABLES):
    def fit(data):
        model.fit(data.input, data.y, **data.options)
        return model.prototypes_, model.prototype_labels_

    return Job(
        inputs.classes, Side(type(model).__name__, fit, measures.accuracy), peer, forms=forms
    )


def classifier(name, model, make, metric="euclidean"):
    def score(fit, data):
        return f"{fit.score(*data.truth):.1%}"

    every = KNeighborsClassifier(1, metric=metric, n_jobs=-1)
    ours = Side(name, lambda data: model.fit(data.input, data.y), score)
    peer = Side("kNN on all rows", lambda data: every.fit(data.X, data.y), score)
    calls = {"predict": (gg.PrototypeClassifier.predict, KNeighborsClassifier.predict)}
    return Job(make, ours, peer, calls)


def refiner():
    model = gg.PrototypeClassifier(gg.PrototypeSelector(0.02), refine=True, random_state=0)
    ours = selector(model).ours._replace(name="refined prototypes")
    return Job(inputs.embeddings, ours, peers.CENTROIDS, n_columns=384)


def on_texts(job, **changes):
    return replace(job, make=inputs.texts, forms=("array",), n_columns=inputs.N_WORDS, **changes)


def uncounted(count):
    return gg.SpectralGranulation()


JOBS = {
    job.ours.name: job
    for job in [
        builder("knn_graph", gg.knn_graph),
        builder("knn_graph, approximate", partial(gg.knn_graph, approximate=True)),
        on_texts(
            builder("knn_graph, sparse", partial(gg.knn_graph, metric="cosine")),
            peer=peers.COSINE_KNEIGHBORS,
        ),
        builder("tnn_graph", gg.tnn_graph),
        builder("snn_graph", partial(gg.snn_graph, n_neighbors=10)),
        builder("natural_neighbor_graph", gg.natural_neighbor_graph),
        curves("PrincipalCurves", gg.PrincipalCurves(), (*GRAPHS, "dask")),
        curves(
            "PrincipalCurves, published", gg.PrincipalCurves(method="published", random_state=0)
        ),
        curves("SoftKSegments", gg.SoftKSegments()),
        projection(),
        road_map("city", lambda data: data.input, "geodataframe", "dask"),
        road_map("tracks", lambda data: gg.track_graph(data.input, data.y), "geodataframe"),
        Job(
            inputs.scan,
            Side("tubes", fitted(gg.PrincipalCurves()), on_edges(measures.limb_score)),
            peers.LEVEL_SETS,
            n_columns=3,
        ),
        lineages(),
        clusterer("SpectralGranulation", uncounted, inputs.rings, peers.SPECTRAL),
        clusterer(
            "SpectralGranulation, count",
            partial(gg.SpectralGranulation, random_state=0),
            inputs.rings,
            peers.SPECTRAL,
        ),
        replace(
            clusterer("wide clusters", uncounted, inputs.wide_clusters, peers.LEIDEN, GRAPHS),
            n_columns=100,
        ),
        clusterer("CURE", partial(gg.CURE, random_state=0), inputs.classes, peers.PYCLUSTERING),
        clusterer(
            "CURE, no sampling",
            partial(gg.CURE, sample_size=None),
            inputs.classes,
            peers.PYCLUSTERING,
        ),
        unroller("Unroller", gg.Unroller()),
        unroller("Unroller, published", gg.Unroller(method="published")),
        replace(
            unroller("wide sheet", gg.Unroller(n_components=2), inputs.wide_sheet, GRAPHS),
            calls={},
            n_columns=200,
        ),
        selector(gg.PrototypeSelector(random_state=0), forms=GRAPHS),
        *(selector(m(random_state=0)) for m in (gg.PSCURE, gg.CNN, gg.PSC, gg.BNNT, gg.TwoNMST)),
        selector(gg.TRKNN()),
        selector(gg.ENN(), peers.EDITED),
        classifier("PrototypeClassifier", gg.PrototypeClassifier(random_state=0), inputs.classes),
        on_texts(
            classifier(
                "PrototypeClassifier, sparse",
                gg.PrototypeClassifier(metric="cosine", random_state=0),
                inputs.texts,
                "cosine",
            )
        ),
        refiner(),
    ]
}
