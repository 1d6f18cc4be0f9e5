import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import graphgeom as gg

POINTS = np.random.default_rng(0).normal(size=(12, 2)).round()
nodes = st.integers(0, 13) | st.just("extra")
EDGE_EDITS = [
    lambda G, u, v: G.remove_edge(u, v),
    lambda G, u, v: G.remove_edges_from([(u, v), (v, u)]),
    lambda G, u, v: G.remove_nodes_from([u, v]),
    lambda G, u, v: G.add_weighted_edges_from([(u, v, 2.5)]),
    lambda G, u, v: G.edges[u, v].clear(),
    lambda G, u, v: nx.set_edge_attributes(G, {(u, v): "blue"}, "colour"),
]


def content(G):
    edges = {frozenset((u, v)): data for u, v, data in G.edges(data=True)}
    return list(G.nodes(data=True)), edges, G.graph


class Twins(RuleBasedStateMachine):
    """The same calls on a lazy graph and on a plain one."""

    def __init__(self):
        super().__init__()
        self.lazy, self.plain = gg.knn_graph(POINTS, 2), nx.Graph(gg.knn_graph(POINTS, 2))

    def both(self, action):
        outcomes = []
        for G in self.lazy, self.plain:
            try:
                outcomes.append(action(G))
            except (KeyError, nx.NetworkXError) as error:
                outcomes.append(type(error))
        assert outcomes[0] == outcomes[1]

    @rule(u=nodes, v=nodes, data=st.sampled_from([{}, {"weight": 0.0}, {"colour": "red"}]))
    def add_edge(self, u, v, data):
        self.both(lambda G: G.add_edge(u, v, **data))

    @rule(u=nodes, v=nodes)
    def remove_edge(self, u, v):
        self.both(lambda G: G.remove_edge(u, v))

    @precondition(lambda self: self.plain.edges)
    @rule(data=st.data(), how=st.sampled_from(EDGE_EDITS))
    def edit_an_existing_edge(self, data, how):
        u, v = data.draw(st.permutations(data.draw(st.sampled_from(list(self.plain.edges)))))
        self.both(lambda G: how(G, u, v))

    @rule(u=nodes)
    def remove_node(self, u):
        self.both(lambda G: G.remove_node(u))

    @rule(u=nodes, data=st.sampled_from([{}, {"pos": (9.0, 9.0)}, {"name": "x"}]))
    def add_node(self, u, data):
        self.both(lambda G: G.add_node(u, **data))

    @rule(u=nodes)
    def edit_weights_in_place(self, u):
        self.both(lambda G: [data.update(weight=7.5) for data in G[u].values()])

    @rule(u=nodes)
    def read(self, u):
        self.both(lambda G: (dict(G[u]), G.nodes[u], len(G), G.number_of_edges()))

    @rule(how=st.sampled_from([copy.deepcopy, lambda G: pickle.loads(pickle.dumps(G))]))
    def clone(self, how):
        self.lazy = how(self.lazy)

    @rule()
    def copy_and_empty_the_original(self):
        original, self.lazy = self.lazy, self.lazy.copy()
        original.clear_edges()
        assert original.number_of_edges() == 0
        original.clear()
        assert len(original) == 0

    @invariant()
    def agree_without_reading_the_lazy_graph(self):
        assert content(gg.to_arrays(self.lazy).to_graph()) == content(self.plain)
        assert content(gg.to_arrays(self.plain).to_graph()) == content(self.plain)
        assert self.lazy.number_of_edges() == self.plain.number_of_edges()
        assert content(self.lazy.copy()) == content(self.plain)


TestTwins = Twins.TestCase
TestTwins.settings = settings(max_examples=60, stateful_step_count=15)


@pytest.mark.parametrize("edit", EDGE_EDITS)
def test_each_edit_works_on_an_unread_graph(edit):
    for u, v in gg.knn_graph(POINTS, 2).edges:
        lazy, plain = gg.knn_graph(POINTS, 2), nx.Graph(gg.knn_graph(POINTS, 2))
        edit(lazy, u, v)
        edit(plain, u, v)
        assert content(gg.to_arrays(lazy).to_graph()) == content(lazy) == content(plain)


def test_reading_one_node_loads_nothing_else():
    G = gg.knn_graph(POINTS, 2)
    assert np.int64(3) in G
    assert -1 not in G
    assert str(G).endswith(str(nx.Graph(gg.knn_graph(POINTS, 2))))
    assert type(next(iter(G[3].values()))["weight"]) is float
    gg.connect_components(G)
    assert G.number_of_edges() == 17
    assert list(G.edits().rows) == [3]


def test_views_and_algorithms_match_a_plain_graph():
    lazy, plain = gg.knn_graph(POINTS, 4), nx.Graph(gg.knn_graph(POINTS, 4))
    assert nx.shortest_path_length(lazy, 0, weight="weight") == nx.shortest_path_length(
        plain, 0, weight="weight"
    )
    view = gg.to_arrays(lazy.subgraph(range(6))).to_graph()
    assert content(view) == content(plain.subgraph(range(6)))
    assert content(nx.relabel_nodes(lazy, str)) == content(nx.relabel_nodes(plain, str))


def test_concurrent_readers_share_each_edge():
    G = gg.knn_graph(np.random.default_rng(0).normal(size=(2000, 2)), 5)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: [G[u] for u in G], range(4)))
    assert all(G[u][v] is G[v][u] for u, v in G.edges)


def test_arrays_cannot_change_the_graph():
    X = POINTS.copy()
    G = gg.knn_graph(X, 2)
    X[:] = 0
    gg.to_arrays(G).matrix().data[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        gg.to_arrays(G).lengths[0] = 1
    assert content(G) == content(gg.knn_graph(POINTS, 2))


def test_an_edge_without_weight_is_as_long_as_it_looks():
    G = nx.Graph([("a", "b")])
    assert gg.to_arrays(G).lengths.tolist() == [1, 1]
    nx.set_node_attributes(G, {"a": [0, 0], "b": np.array([3, 4])}, "pos")
    assert gg.to_arrays(G).lengths.tolist() == [5, 5]


def test_graphs_and_their_views_print_as_plain_ones_do():
    G = gg.knn_graph([[0, 0], [3, 4], [9, 9]], 1)
    plain = nx.Graph(G)
    for view in "adj", "nodes", "edges", "degree":
        for show in str, repr:
            assert show(getattr(G, view)) == show(getattr(plain, view))
    assert str(G) == str(plain)
    assert repr(G) == "<Graph with 3 nodes and 2 edges>"
