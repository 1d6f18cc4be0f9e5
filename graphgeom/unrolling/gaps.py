"""Edges that the sheet should have had."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from graphgeom._runtime import running
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.search import Neighbors, nearest_neighbors
from graphgeom.unrolling.cells import sheet_dimension
from graphgeom.unrolling.local import row_counts, spacings
from graphgeom.unrolling.nearby import open_short_detours
from graphgeom.unrolling.planes import STEEP, tangent_planes
from graphgeom.unrolling.signal import coordinates
from graphgeom.unrolling.strays import without_strays

MAX_GAP = 40.0  # In spacings, over the squared dimension: chance leaves wide gaps only in curves.
MIN_GAP = 4.0
BRACE_DETOUR = 2.0  # Times a brace's length: the way round a semicircular void is shorter.
GAP_SPREAD = 1.5  # Edges up to this many times the shortest share a bridge, to make it rigid.
GAP_NEIGHBORS = 6
CRUMB_SHARE = 0.01  # A piece with fewer of the rows is not flattened on its own.
CRUMB_NODES_PER_DIRECTION = 3
BRACING_REACH = 2  # Times the mean degree: the nearest nodes that may get a brace.


def join_pieces(G: nx.Graph, dimension: int | None = None) -> nx.Graph:
    """Join the pieces that continue one another across a narrow gap, and drop the crumbs left.

    Unlike `connect_components`, this adds only edges that lie in the sheet at both ends, so
    separate layers stay separate.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph without shortcuts, whose nodes have ``pos``.
    dimension : int, optional
        The sheet's dimension; by default ``G.graph["dimension"]``, or else estimated.

    Returns
    -------
    networkx.Graph
        New edges have ``added=True``. Pieces with under 1% of the rows join ``graph["strays"]``.

    See Also
    --------
    connect_components : Join all components, whatever lies between them.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> dashes = [[x, y] for y in (0, 4) for x in range(30) if not 13 < x < 17]
    >>> G = gg.knn_graph(dashes, 2)
    >>> [nx.number_connected_components(H) for H in (G, gg.join_pieces(G, dimension=1))]
    [4, 2]
    """
    arrays = to_arrays(G)
    if not arrays.components().any():
        return arrays.to_graph()
    with running():
        dimension = sheet_dimension(arrays, dimension)
        points = coordinates(arrays.positions)
        if arrays.indices.size:
            arrays = _with_bridges(arrays, points, dimension)
    labels = arrays.components()
    rows, nodes = np.bincount(labels, row_counts(arrays)), np.bincount(labels)
    crumb = (rows < CRUMB_SHARE * rows.sum()) | (nodes <= CRUMB_NODES_PER_DIRECTION * dimension)
    crumb[rows.argmax()] = False
    return without_strays(arrays, crumb[labels]).to_graph()


def brace_sheet(G: nx.Graph, dimension: int | None = None) -> nx.Graph:
    """Stiffen a sparse sheet with edges that span its voids.

    Random sampling leaves voids, and a layout can swing about the narrow necks between them. A
    brace lies in the tangent planes at both its ends and has a detour of under twice its length, so
    unlike a higher neighbour count it makes no shortcut. Curves need none.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph without shortcuts, whose nodes have ``pos``.
    dimension : int, optional
        The sheet's dimension; by default ``G.graph["dimension"]``, or else estimated.

    Returns
    -------
    networkx.Graph
        New edges have ``added=True``.

    See Also
    --------
    join_pieces : Add edges between components.

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> G = gg.knn_graph(np.random.default_rng(0).random((200, 2)), 6)
    >>> gg.brace_sheet(G, dimension=2).number_of_edges() > G.number_of_edges()
    True
    """
    arrays = to_arrays(G)
    with running():
        dimension = sheet_dimension(arrays, dimension)
        if dimension > 1 and arrays.indices.size:
            arrays = _with_braces(arrays, coordinates(arrays.positions), dimension)
    return arrays.to_graph()


def _with_braces(arrays: GraphArrays, points: np.ndarray, dimension: int) -> GraphArrays:
    count = int(BRACING_REACH * arrays.degrees.mean())
    pairs, lengths = _distinct_pairs(nearest_neighbors(points, count))
    links = arrays.matrix(np.ones(len(arrays.indices)))
    new = links[tuple(pairs.T)] == 0
    new[new] = _lie_in_sheet(arrays, points, pairs[new], dimension)
    braced = _with_edges(arrays, pairs[new], lengths[new])
    old, limits = links[braced.sources, braced.indices] > 0, BRACE_DETOUR * braced.lengths
    return braced.keep_edges(open_short_detours(braced, old, braced.lengths, limits))


def _lie_in_sheet(
    arrays: GraphArrays, points: np.ndarray, pairs: np.ndarray, dimension: int
) -> np.ndarray:
    """Whether an edge between each of ``pairs`` would lie in the tangent planes at its ends."""
    planes = tangent_planes(arrays, points, dimension)
    vectors = points[pairs[:, 1]] - points[pairs[:, 0]]
    return np.mean([planes.slopes(vectors, end) for end in pairs.T], axis=0) <= STEEP


def _with_bridges(arrays: GraphArrays, points: np.ndarray, dimension: int) -> GraphArrays:
    labels, spacing = arrays.components(), spacings(arrays, 2 * dimension)
    pairs, lengths = _distinct_pairs(nearest_neighbors(points, GAP_NEIGHBORS, groups=labels))
    usual = np.median(spacing)  # Thin ends allow a wider gap, but two outliers make no bridge.
    denser = np.sqrt(usual * np.maximum(spacing[pairs].min(axis=1), usual))
    narrow = lengths < max(MAX_GAP / dimension**2, MIN_GAP) * denser
    aligned = _lie_in_sheet(arrays, points, pairs, dimension)
    usable = np.flatnonzero(narrow & aligned & spacing[pairs].all(axis=1))
    chosen = usable[_best_bridges(np.sort(labels[pairs[usable]], axis=1), lengths[usable])]
    return _with_edges(arrays, pairs[chosen], lengths[chosen])


def _best_bridges(ends: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Mark the edges that span the narrowest gaps which join the pieces named in ``ends``."""
    if not len(ends):
        return np.zeros(0, bool)
    gaps, gap_of = np.unique(ends.astype(np.int32), axis=0, return_inverse=True)
    widths = np.full(len(gaps), np.inf)
    np.minimum.at(widths, gap_of, lengths)
    forest = minimum_spanning_tree(csr_array((widths, tuple(gaps.T)), (gaps.max() + 1,) * 2))
    crossed = csr_array(forest + forest.T)[gaps[:, 0], gaps[:, 1]] > 0
    return crossed[gap_of] & (lengths <= GAP_SPREAD * widths[gap_of])


def _with_edges(arrays: GraphArrays, pairs: np.ndarray, lengths: np.ndarray) -> GraphArrays:
    marked = arrays.with_edge_data(added=arrays.edge_values("added", default=0.0) != 0)
    columns = {"weight": lengths, "added": np.ones(len(lengths), bool)}
    return marked.add_edges(pairs[:, 0], pairs[:, 1], columns)


def _distinct_pairs(neighbors: Neighbors) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a node and one of its ``neighbors`` once, and the distance between them."""
    found = neighbors.indices >= 0
    pairs = np.sort(np.c_[np.nonzero(found)[0], neighbors.indices[found]], axis=1)
    first = np.unique(pairs[:, 0] * len(found) + pairs[:, 1], return_index=True)[1]
    return pairs[first], neighbors.distances[found][first]
