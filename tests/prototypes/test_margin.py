import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import graphgeom as gg
from graphgeom.prototypes import margin, swaps
from graphgeom.prototypes.weights import softness
from graphgeom.prototypes.widening import widen
from tests.prototypes.cases import checkerboard, labelled, with_labels
from tests.strategies import clouds, grids, seeds


def score(G, kept, majority):
    """The sum that the search raises, from its definition."""
    total, power = 0.0, softness(np.array([w for _, w in G.nodes(data="sample_weight")]))
    for u, own in G.nodes(data="label"):
        lengths = sorted(edge["weight"] ** power for edge in G[u].values())
        horizon = margin.HORIZON * lengths[G.graph["n_neighbors"] - 1] + 1e-20
        sides = [[unseen] * majority for unseen in swaps.UNSEEN]
        for v in kept.intersection(G[u]):
            remoteness = (G[u][v]["weight"] ** power / horizon + swaps.NEAREST) ** swaps.SHARPNESS
            sides[G.nodes[v]["label"] != own].append(remoteness)
        friend, enemy = (sorted(side)[majority - 1] for side in sides)
        total += G.nodes[u]["sample_weight"] * enemy / (friend + enemy)
    return total


@given(
    labelled(clouds(rows=(10, 16)) | grids(rows=(10, 16))),
    st.integers(3, 15),
    st.sampled_from([1, 3, 5]),
    st.sampled_from([0, 1]),
    seeds,
)
def test_no_single_swap_improves_a_settled_search(data, n_listed, n_neighbors, spread, seed):
    X, y = data
    G = with_labels(gg.knn_graph(X, n_listed), y)
    weights = np.random.default_rng(seed).lognormal(0, spread, len(y))
    nx.set_node_attributes(G, dict(enumerate(weights / weights.mean())), "sample_weight")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(margin, "COOLING", 0.0)
        patch.setattr(margin, "wanted_neighbors", lambda *sizes: None)
        kept = set(
            gg.margin_search(G, 6, n_neighbors=n_neighbors, class_weight={}, random_state=seed)
        )
    assert len(kept) == 6 and set(y[list(kept)]) == set(y)
    majority = min(n_neighbors // 2 + 1, 6 // len(set(y)))
    swapped = [kept - {u} | {v} for u in kept for v in set(G) - kept]
    best = max(score(G, rival, majority) for rival in swapped if set(y[list(rival)]) == set(y))
    assert best <= score(G, kept, majority) + 1.01 * swaps.MIN_GAIN


@given(clouds() | grids(), st.integers(1, 4))
def test_widening_joins_nodes_by_their_shortest_paths(X, n_listed):
    G = gg.knn_graph(X, n_listed)
    wide = widen(gg.to_arrays(G), len(X) - 1).to_graph()
    for u, lengths in nx.all_pairs_dijkstra_path_length(G):
        del lengths[u]
        assert {v: edge["weight"] for v, edge in wide[u].items()} == pytest.approx(lengths)


def test_a_graph_of_few_neighbours_serves_a_small_budget():
    (X, y), test = checkerboard(1500, 0, wrong=0.1), checkerboard(2000, 1)
    kept = gg.margin_search(with_labels(gg.knn_graph(X, 10), y), 15, random_state=0)
    assert KNeighborsClassifier(1).fit(X[kept], y[kept]).score(*test) > 0.92


def test_hard_nodes_are_not_abandoned(monkeypatch):
    monkeypatch.setattr(margin, "wanted_neighbors", lambda *sizes: None)
    X, y = np.random.default_rng(0).random((400, 2)), np.arange(400) % 10
    G = with_labels(gg.knn_graph(X, 15), y)
    kept = set(gg.margin_search(G, 40, random_state=0))
    assert np.mean([not kept.isdisjoint(G[node]) for node in G]) > 0.8


def test_a_plain_graph_with_other_node_names_gives_the_same_choice():
    X, y = checkerboard(120, 0)
    G = with_labels(gg.knn_graph(X, 30), y)
    plain = nx.relabel_nodes(nx.Graph(G), "row {}".format)
    kept = gg.margin_search(G, 15, random_state=0)
    assert gg.margin_search(plain, 15, random_state=0) == [f"row {row}" for row in kept]


def test_a_graph_without_edges_still_keeps_each_class():
    G = with_labels(nx.empty_graph(6), list("aaaaab"))
    assert gg.margin_search(G, 2, random_state=0)[1] == 5


def test_a_node_without_a_label_is_named():
    G = with_labels(nx.path_graph("uvw"), np.arange(3))
    del G.nodes["v"]["label"]
    with pytest.raises(ValueError, match="Node 'v' has no 'label'"):
        gg.margin_search(G)
