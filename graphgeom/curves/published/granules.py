"""The neighbour graph of a sample, and the groups of rows that come from it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import networkx as nx
import numpy as np

from graphgeom.curves.space import Space
from graphgeom.curves.summary.sample import Table
from graphgeom.graphs import tnn_graph, to_arrays
from graphgeom.graphs.partition import members

MIN_GRANULE = 4  # Fewer rows get no curve of their own.


def row_graph(table: Table, space: Space, n_neighbors: int) -> nx.Graph:
    """The TNN graph of rows, as users see it: its nodes are their rows, where they are."""
    table = table.take(table.rows.argsort())
    arrays = to_arrays(tnn_graph(space.inward(table.points), n_neighbors))
    return replace(
        arrays.with_node_data(pos=table.points, mass=table.weights),
        nodes=table.rows.tolist(),
        graph_data={**arrays.graph_data, **space.graph_data},
    ).to_graph()


def large_granules(labels: np.ndarray) -> list[np.ndarray]:
    """The rows of each granule that is large enough; if none is, all labelled rows as one."""
    large = [rows for rows in members(labels + 1)[1:] if len(rows) >= MIN_GRANULE]
    return large or [np.flatnonzero(labels >= 0)]


def join_granules(graphs: Iterable[nx.Graph]) -> nx.Graph:
    """One graph, in which each node records the number of the graph it came from as ``granule``."""
    graphs = list(graphs)
    for granule, G in enumerate(graphs):
        nx.set_node_attributes(G, granule, "granule")
    return nx.disjoint_union_all(graphs)


def split_granules(G: nx.Graph) -> list[nx.Graph]:
    """The inverse of `join_granules`. A connected part goes with its first node's granule."""
    granules: dict[int, list] = defaultdict(list)
    for nodes in nx.connected_components(G):
        granules[G.nodes[min(nodes)].get("granule", 0)] += nodes
    return (
        [nx.Graph(G.subgraph(nodes)) for nodes in granules.values()] if len(granules) > 1 else [G]
    )
