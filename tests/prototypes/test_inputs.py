"""Metrics, sparse rows, graphs and precomputed distances."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array, issparse, vstack
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer

import graphgeom as gg
from tests.prototypes.cases import checkerboard, documents, rays, with_labels


def classifier(retention=12, **options):
    return gg.PrototypeClassifier(gg.PrototypeSelector(retention), random_state=0, **options)


@pytest.mark.parametrize(
    "model",
    [
        classifier(metric="cosine"),
        classifier(metric="cosine", refine=True),
        gg.PrototypeClassifier(gg.PrototypeSelector("auto", metric="cosine"), random_state=0),
        gg.PrototypeClassifier(gg.CNN(), metric="cosine", random_state=0),
    ],
)
def test_under_cosine_only_directions_matter(model):
    X, y = rays(200, 0)
    assert model.fit(X, y).score(*rays(500, 1)) > 0.98 and len(model.prototypes_) < 20


@pytest.mark.parametrize("metric", ["manhattan", "correlation", "canberra"])
def test_the_vote_is_scikit_learns_under_the_same_metric(metric):
    X, new = np.random.default_rng(0).normal(size=(2, 150, 5))
    model = classifier(metric=metric).fit(X, X[:, 0] > X[:, 1])
    peer = KNeighborsClassifier(1, metric=metric).fit(model.prototypes_, model.prototype_labels_)
    assert model.graphs_["neighbors"].graph["metric"] == metric
    assert np.array_equal(model.predict(new), peer.predict(new))


@pytest.mark.parametrize("options", [{"refine": True}, {"selector": gg.ENN()}])
def test_a_metric_that_a_step_cannot_follow_is_refused(options):
    with pytest.raises(ValueError, match="cannot work under metric='manhattan'"):
        gg.PrototypeClassifier(metric="manhattan", **options).fit(*checkerboard(50, 0))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_rows_give_what_dense_ones_do(metric):
    X = np.random.default_rng(0).normal(size=(200, 6)).clip(-0.5) + 0.5
    y = X[:, 0] > X[:, 1]
    dense, sparse = (classifier(metric=metric, refine=True).fit(T, y) for T in (X, csr_array(X)))
    assert np.allclose(sparse.prototypes_.toarray(), dense.prototypes_)
    for model, table in (sparse, X), (dense, csr_array(X)):
        assert np.allclose(model.predict_proba(table), dense.predict_proba(X))


def test_texts_stay_sparse_and_refining_helps():
    (X, y), test = documents(400, 0, 10**5), documents(400, 1, 10**5)
    selected = classifier(15, metric="cosine").fit(X, y).score(*test)
    tracemalloc.start()
    model = classifier(15, metric="cosine", refine=True).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 15 * 10**5  # Less than the prototypes alone would take if dense.
    assert model.prototypes_.nnz <= 15 * 8 * 16 and model.score(*test) > max(selected, 0.95)
    assert issparse(gg.PrototypeSelector().fit_resample(X.tocoo(), y)[0])


def test_an_empty_text_is_never_kept_and_has_even_chances():
    X, y = documents(100, 0)
    X, y = vstack([X, csr_array((5, X.shape[1]))]), np.r_[y, 0, 0, 0, 0, 0]
    model = classifier(0.5, metric="cosine", refine=True).fit(X, y)
    assert model.selector_.sample_indices_.max() < 100
    assert np.allclose(model.predict_proba(X)[100:], 1 / 3)


METHODS = [
    (gg.PrototypeSelector(0.1, random_state=0), lambda X: gg.knn_graph(X, 80)),
    (gg.ENN(), lambda X: gg.knn_graph(X, 3)),
    (gg.BNNT(random_state=0), lambda X: gg.knn_graph(X, 10)),
    (gg.PSCURE(random_state=0), gg.snn_graph),
    (gg.PSCURE(random_state=0), lambda X: gg.knn_graph(X, 15)),
    (gg.TwoNMST(random_state=0), lambda X: gg.knn_graph(X, 149)),
    (gg.CNN(random_state=0), gg.knn_graph),
]


@pytest.mark.parametrize(("method", "build"), METHODS)
def test_a_graph_with_any_node_names_gives_results_in_its_order(method, build):
    X, y = checkerboard(150, 0)
    G = nx.relabel_nodes(with_labels(build(X), y), lambda row: f"row {150 - row}")
    expected = clone(method).fit(build(X), y).prototypes_
    for labels in y, None, dict(reversed(list(G.nodes(data="label")))):
        assert np.array_equal(clone(method).fit(G, labels).prototypes_, expected)
    if not isinstance(method, gg.TwoNMST):  # Its own graph is built after its filter.
        assert np.array_equal(clone(method).fit(X, y).prototypes_, expected)


@pytest.mark.parametrize("method", [gg.PrototypeSelector(8, random_state=0), gg.ENN()])
def test_edges_alone_are_enough_and_the_kept_nodes_come_back_as_a_graph(method):
    X, y = rays(200, 0)
    D = KNeighborsTransformer(n_neighbors=120, metric="cosine").fit_transform(X)
    G = nx.relabel_nodes(with_labels(gg.distance_graph(D), y), str)
    kept, labels = method.fit_resample(G)
    rows = method.sample_indices_
    assert list(kept) == list(map(str, rows)) and np.array_equal(labels, y[rows])
    assert method.prototypes_ is None
    assert KNeighborsClassifier(1, metric="cosine").fit(X[rows], labels).score(X, y) == 1
    assert np.array_equal(method.fit_resample(X, y, distances=D)[0], X[rows])


def test_the_classifier_votes_by_the_metric_of_its_graph_or_refuses_it():
    X, y = rays(200, 0)
    assert classifier().fit(gg.knn_graph(X, 90, metric="cosine"), y).score(*rays(500, 1)) > 0.98
    D = KNeighborsTransformer(n_neighbors=90, metric="cosine").fit_transform(X)
    for table in X, csr_array(X):
        assert classifier(metric="cosine").fit(table, y, distances=D).score(X, y) > 0.98
        with pytest.raises(ValueError, match="not euclidean distances"):
            classifier().fit(table, y, distances=D)


@pytest.mark.parametrize("method", [gg.CNN(), gg.PrototypeSelector("auto"), classifier()])
def test_missing_coordinates_are_named_where_they_are_needed(method):
    with pytest.raises(ValueError, match="nodes have no 'pos'"):
        method.fit(nx.path_graph(10), np.arange(10) % 2)


def test_distances_are_never_ignored():
    X, y = checkerboard(30, 0)
    D = KNeighborsTransformer().fit_transform(X)
    for model in gg.CNN(), gg.PrototypeClassifier(gg.CNN()):
        with pytest.raises(ValueError, match="cannot use distances"):
            model.fit(X, y, distances=D)
