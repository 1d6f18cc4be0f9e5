"""Edges that jump between the layers of a sheet."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from graphgeom._runtime import running
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.unrolling.cells import sheet_dimension
from graphgeom.unrolling.local import (
    edge_labels,
    floored_lengths,
    row_counts,
    spacings,
    twins,
    with_graph_data,
)
from graphgeom.unrolling.nearby import open_short_detours
from graphgeom.unrolling.planes import STEEP, edge_slopes
from graphgeom.unrolling.signal import coordinates

LEVEL = 0.1  # The slope that bending alone gives an honest edge: 18 degrees.
FLUSH = 0.01  # 6 degrees: no edge between two layers lies so flat in both.
MAX_STRETCH = 2.5  # In spacings. A longer edge may lead to a stray, and on to another layer.
SHEER = 3.0  # Times the usual slope. So steep an edge must be short at both ends, as in a crease.
ROUGH = 1.5  # Times the median slope. Among noisy nodes, honest edges are steep too.
SHARED = 0.65  # Of their neighbours. The ends of an edge between two layers share fewer.
TRUSTED_LENGTH = 1.3  # In spacings.

# In spacings: the way round the widest void. Single rows leave wide voids, and full cells none.
CYCLE = 13.0
CYCLE_PER_VOID = 13.0  # Over the number of rows in a node.


def remove_shortcuts(G: nx.Graph, dimension: int | None = None) -> nx.Graph:
    """Remove the edges that leave the sheet.

    Short edges that lie in the tangent planes at both ends are trusted, and long, steep ones are
    removed. Of the rest, an edge stays if it is the best link between two parts, or if the edges
    kept so far lead round it. The steeper the edge, the shorter that detour must be.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have ``pos``.
    dimension : int, optional
        The sheet's dimension; by default ``G.graph["dimension"]``, or else estimated from ``pos``.

    Returns
    -------
    networkx.Graph
        The removed edges are listed in ``graph["shortcuts"]``.

    See Also
    --------
    remove_strays : Remove the nodes that lie off the sheet.
    join_pieces, brace_sheet : Add edges within the sheet.

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> t = np.linspace(3, 15, 200)
    >>> G = gg.knn_graph(np.c_[t * np.cos(t), t * np.sin(t)], 4)
    >>> G.add_edge(20, 125)
    >>> gg.remove_shortcuts(G).graph["shortcuts"]
    ((20, 125),)
    """
    arrays = to_arrays(G)
    with running():
        dimension = sheet_dimension(arrays, dimension)
        keep = _entries_in_sheet(arrays, dimension) if arrays.indices.size else np.zeros(0, bool)
    return with_graph_data(arrays.keep_edges(keep), shortcuts=edge_labels(arrays, ~keep)).to_graph()


def _entries_in_sheet(arrays: GraphArrays, dimension: int) -> np.ndarray:
    lengths, shared = floored_lengths(arrays), _shared_neighbors(arrays)
    slopes = edge_slopes(arrays, coordinates(arrays.positions), dimension)
    slopes = (slopes + slopes[twins(arrays)]) / 2
    steepness = slopes / max(LEVEL, np.median(slopes))
    spacing = spacings(arrays, 2 * dimension)
    denser, sparser = np.sort([spacing[arrays.sources], spacing[arrays.indices]], axis=0)

    reach = np.where(steepness <= SHEER, np.minimum(sparser, MAX_STRETCH * denser), denser)
    plausible = (lengths <= reach) | (slopes <= max(STEEP, ROUGH * np.median(slopes)))
    costs = np.where(plausible, lengths * (1 + slopes / STEEP) / shared, np.inf)
    trusted = (shared > SHARED) & (steepness <= 1) & (lengths <= TRUSTED_LENGTH * denser)
    trusted |= (slopes <= FLUSH) & (lengths <= MAX_STRETCH * denser)
    cycle = CYCLE + CYCLE_PER_VOID / np.median(row_counts(arrays))
    detours = cycle * np.maximum(denser, np.median(spacing)) / (1 + steepness**2)
    return open_short_detours(arrays, trusted | _spanning_entries(arrays, costs), costs, detours)


def _shared_neighbors(arrays: GraphArrays) -> np.ndarray:
    """For each entry, the share of the smaller neighbourhood that both ends have in common."""
    links, sizes = arrays.matrix(np.ones(len(arrays.indices))), arrays.degrees + 1
    common = (links @ links)[arrays.sources, arrays.indices]
    return (common + 2) / np.minimum(sizes[arrays.sources], sizes[arrays.indices])


def _spanning_entries(arrays: GraphArrays, costs: np.ndarray) -> np.ndarray:
    """Mark the cheapest spanning forest of the entries of finite cost."""
    usable = np.isfinite(costs)
    forest = minimum_spanning_tree(arrays.keep_edges(usable).matrix(costs[usable]))
    return csr_array(forest + forest.T)[arrays.sources, arrays.indices] > 0
