"""Shortest paths between far-apart nodes."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple, Self

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import dijkstra

from graphgeom._parameters import Seed, Whole, check_parameter, make_rng
from graphgeom._runtime import progress
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.columns import take_rows
from graphgeom.unrolling.local import pieces

N_LANDMARKS = 16


class Landmark(NamedTuple):
    """A node, every node's distance from it, and every node's next step towards it."""

    node: int
    distances: np.ndarray
    steps: np.ndarray


class Geodesics(NamedTuple):
    """A row of shortest ``distances`` to all nodes of a connected graph, for each landmark."""

    distances: np.ndarray
    landmarks: np.ndarray

    @classmethod
    def of(cls, arrays: GraphArrays, landmarks: np.ndarray) -> Self:
        """From these ``landmarks``; if there are under two, from far-apart nodes."""
        if len(landmarks) < 2:
            landmarks = np.array([mark.node for mark in islice(far_apart(arrays), N_LANDMARKS)])
        return cls(distances_from(arrays, landmarks), landmarks)


def geodesic_skeleton(G: nx.Graph, *, random_state: Seed = 0) -> nx.Graph:
    """Find one of the longest shortest paths, by two runs of Dijkstra's algorithm.

    The path starts at the node farthest from a random node, and ends at the node farthest from
    its start.

    Parameters
    ----------
    G : networkx.Graph
        A connected graph; see `connect_components`.
    random_state : int, Generator or None

    Returns
    -------
    networkx.Graph
        A path graph whose nodes come in order along the path and keep their attributes.

    See Also
    --------
    landmark_skeleton : Many such paths, for a sheet of any dimension.

    Examples
    --------
    >>> import graphgeom as gg
    >>> skeleton = gg.geodesic_skeleton(gg.knn_graph([[0], [1], [3], [7]], 1))
    >>> sorted(skeleton), skeleton.size(weight="weight")
    ([0, 1, 2, 3], 7.0)
    """
    arrays = to_arrays(G)
    if not arrays.n_nodes or arrays.components().any():
        raise ValueError(
            "A skeleton needs a connected graph. Pass connect_components(G), or one component."
        )
    start = next(far_apart(arrays, _random_node(arrays, make_rng(random_state))))
    return nx.Graph(_union(arrays, [_path(start, int(start.distances.argmax()))[::-1]]))


def landmark_skeleton(G: nx.Graph, n_landmarks: int = N_LANDMARKS) -> nx.Graph:
    """Spread landmarks over each component, and join each to the landmark farthest from it.

    Parameters
    ----------
    G : networkx.Graph
    n_landmarks : int
        In each component. Every landmark is the node farthest from those before it.

    Returns
    -------
    networkx.Graph
        The union of the shortest paths. Their ends have ``landmark=True``.

    See Also
    --------
    flatten_sheet : Lays a graph out by its distances from the landmarks.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> skeleton = gg.landmark_skeleton(nx.path_graph(9), 3)
    >>> sorted(node for node, marked in skeleton.nodes(data="landmark") if marked)
    [0, 4, 8]
    """
    check_parameter("n_landmarks", n_landmarks, Whole(2))
    arrays = to_arrays(G)
    marked, paths = np.zeros(arrays.n_nodes, bool), []
    for piece in pieces(arrays):
        numbers = np.flatnonzero(piece)
        landmarks = list(islice(far_apart(arrays.keep_nodes(piece)), n_landmarks))
        nodes = np.array([landmark.node for landmark in landmarks])
        marked[numbers[nodes]] = True
        for landmark in landmarks:
            paths.append(numbers[_path(landmark, nodes[landmark.distances[nodes].argmax()])])
    return _union(arrays.with_node_data(landmark=marked), paths)


def far_apart(arrays: GraphArrays, origin: int = 0) -> Iterator[Landmark]:
    """In a connected graph: the node farthest from ``origin``, then from all those so far."""
    matrix = arrays.matrix()
    node, nearest = int(dijkstra(matrix, indices=origin).argmax()), np.full(arrays.n_nodes, np.inf)
    while nearest[node] > 0:
        landmark = Landmark(node, *dijkstra(matrix, indices=node, return_predecessors=True))
        yield landmark
        nearest = np.minimum(nearest, landmark.distances)
        node = int(nearest.argmax())


def distances_from(arrays: GraphArrays, nodes: np.ndarray) -> np.ndarray:
    """A row of shortest distances for each of ``nodes``."""
    matrix = arrays.matrix()
    return np.array([dijkstra(matrix, indices=node) for node in progress(nodes, "geodesics")])


def _random_node(arrays: GraphArrays, rng: np.random.Generator) -> int:
    """Drawn by position where there is one, so that the order of the nodes does not matter."""
    rank = int(rng.integers(arrays.n_nodes))
    if "pos" not in arrays.node_data:
        return rank
    keys = arrays.positions @ rng.normal(size=arrays.positions.shape[1])
    return int(np.argpartition(keys, rank)[rank])


def _path(landmark: Landmark, node: int) -> np.ndarray:
    """The nodes from ``node`` to the landmark."""
    path = [node]
    while path[-1] != landmark.node:
        path.append(landmark.steps[path[-1]])
    return np.array(path)


def _union(arrays: GraphArrays, paths: list[np.ndarray]) -> nx.Graph:
    numbers = np.array(list(dict.fromkeys(np.concatenate(paths).tolist())))
    place = np.zeros(arrays.n_nodes, np.intp)
    place[numbers] = np.arange(len(numbers))
    edges = {(min(step), max(step)) for path in paths for step in pairwise(path.tolist())}
    sources, targets = np.array(sorted(edges), np.intp).reshape(-1, 2).T
    lengths = arrays.matrix()[sources, targets] if edges else np.zeros(0)
    nodes = [arrays.nodes[number] for number in numbers.tolist()]
    skeleton = GraphArrays.from_edges(
        nodes,
        place[sources],
        place[targets],
        {"weight": lengths},
        take_rows(arrays.node_data, numbers),
    )
    return skeleton.to_graph()
