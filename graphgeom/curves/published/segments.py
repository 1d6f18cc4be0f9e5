"""Reading and editing the small graphs of the published method."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from graphgeom._validation import check_points


class Segments(NamedTuple):
    """A graph's segments as arrays."""

    edges: list[tuple[Hashable, Hashable]]
    starts: np.ndarray
    stops: np.ndarray
    width: np.ndarray
    mass: np.ndarray

    @property
    def length(self) -> np.ndarray:
        return np.linalg.norm(self.stops - self.starts, axis=1)


def join(G: nx.Graph, u: Hashable, v: Hashable, kind: str = "link", **data: float) -> None:
    """Add an edge that is as long as it looks."""
    G.add_edge(u, v, kind=kind, weight=math.dist(G.nodes[u]["pos"], G.nodes[v]["pos"]), **data)


def positions(G: nx.Graph, nodes: Iterable[Hashable]) -> np.ndarray:
    try:
        points = np.array([G.nodes[node]["pos"] for node in nodes], float)
    except KeyError:
        raise ValueError("A node has no 'pos'. Give each node its coordinates as 'pos'.") from None
    return points[:, None] if points.ndim == 1 else points


def check_rows(G: nx.Graph, X: Any) -> np.ndarray:
    """``X`` as points in the space of ``G``'s nodes."""
    points, n_columns = check_points(X), positions(G, islice(G, 1)).shape[-1]
    if points.shape[1] != n_columns:
        raise ValueError(f"X has {points.shape[1]} columns. Pass the {n_columns} that 'pos' has.")
    return points


def read_segments(G: nx.Graph) -> Segments:
    """Every edge that is not a link. One without ``width`` or ``mass`` is taken to be typical."""
    edges = [(u, v) for u, v, kind in G.edges(data="kind") if kind != "link"]
    if not edges:
        raise ValueError("The graph has no segment. Keep at least one edge that is not a link.")
    starts, stops = (positions(G, nodes) for nodes in zip(*edges, strict=True))
    width, mass = ([G.edges[edge].get(name) for edge in edges] for name in ("width", "mass"))
    return Segments(
        edges,
        starts,
        stops,
        typical(width, 1e-6 * np.linalg.norm(stops - starts, axis=1).max()),
        typical(mass, 1.0),
    )


def typical(values: Sequence[float | None], otherwise: float) -> np.ndarray:
    """``values``, with the median of the positive ones for any that is not."""
    array = np.array(values, float)
    usable = array > 0
    if usable.all():
        return array
    return np.where(usable, array, np.median(array[usable]) if usable.any() else otherwise)


def tidied(G: nx.Graph) -> nx.Graph:
    """A user's graph with integer labels, true lengths, and no loose nodes or self-loops."""
    tidy = nx.convert_node_labels_to_integers(G)
    tidy.remove_edges_from(list(nx.selfloop_edges(tidy)))
    tidy.remove_nodes_from(list(nx.isolates(tidy)))
    for u, v, kind in tidy.edges(data="kind", default="segment"):
        join(tidy, u, v, kind)
    return tidy


def moved(G: nx.Graph, move: Callable[[np.ndarray], np.ndarray]) -> nx.Graph:
    """A copy of ``G`` with each ``pos`` moved."""
    result = nx.Graph(G)
    for node, position in zip(G, move(positions(G, G)).tolist(), strict=True):
        result.nodes[node]["pos"] = tuple(position)
    return result
