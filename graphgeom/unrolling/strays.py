"""Nodes that lie on no sheet."""

import networkx as nx
import numpy as np

from graphgeom._runtime import running
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.unrolling.cells import sheet_dimension
from graphgeom.unrolling.local import (
    entry_sums,
    floored_lengths,
    row_counts,
    spacings,
    twins,
    with_graph_data,
)
from graphgeom.unrolling.planes import edge_slopes
from graphgeom.unrolling.signal import coordinates

MIN_RISE = 0.08  # The squared sine of 16 degrees, which bending alone may give a node.
RISE_OVER_USUAL = 1.5  # On a rough sheet, every node stands above its neighbours' planes.
REMOTE = 20.0  # A node this many times more isolated than its neighbours is a stray in any plane.


def remove_strays(G: nx.Graph, dimension: int | None = None) -> nx.Graph:
    """Remove the nodes that are both in thin company and off the sheet.

    A node goes if it stands more steeply above its neighbours' tangent planes than its density
    allows: the thinner its surroundings, the less it may stand out. So a sheet may be sampled
    unevenly, and a faint background is removed. Very remote nodes go in any case.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have ``pos``. A node's ``count``, if it has one, is the
        number of rows it stands for.
    dimension : int, optional
        The sheet's dimension; by default ``G.graph["dimension"]``, or else estimated from ``pos``.

    Returns
    -------
    networkx.Graph
        The removed nodes are listed in ``graph["strays"]``, after any that were listed before.

    See Also
    --------
    remove_shortcuts : Remove the edges that leave the sheet.

    Examples
    --------
    >>> import graphgeom as gg
    >>> arc = [[x, x * x / 40] for x in range(20)]
    >>> gg.remove_strays(gg.knn_graph([*arc, [8, 9]], 4), dimension=1).graph["strays"]
    (20,)
    """
    arrays = to_arrays(G)
    with running():
        dimension = sheet_dimension(arrays, dimension)
        stray = np.zeros(arrays.n_nodes, bool)
        if (linked := arrays.degrees > 0).any():
            stray[~linked], stray[linked] = True, _stray_nodes(arrays.keep_nodes(linked), dimension)
    return without_strays(arrays, stray).to_graph()


def without_strays(arrays: GraphArrays, stray: np.ndarray) -> GraphArrays:
    """Remove the nodes marked as ``stray`` and add them to the graph's list."""
    listed = [*arrays.graph_data.get("strays", ())]
    listed += [arrays.nodes[i] for i in np.flatnonzero(stray).tolist()]
    return with_graph_data(arrays.keep_nodes(~stray), strays=tuple(listed))


def _stray_nodes(arrays: GraphArrays, dimension: int) -> np.ndarray:
    spacing, counts = spacings(arrays, 2 * dimension), row_counts(arrays)
    around = entry_sums(arrays, np.log(spacing)[arrays.indices]) / arrays.degrees
    stray = spacing > REMOTE * np.exp(around)
    points = coordinates(arrays.positions)
    if dimension >= points.shape[1]:
        return stray

    def usual(values: np.ndarray) -> float:
        return np.quantile(values, 0.5, weights=np.sqrt(counts), method="inverted_cdf")

    density = counts / (spacing / usual(spacing)) ** (dimension / 2)
    nearness = counts[arrays.indices] * (usual(spacing) / floored_lengths(arrays)) ** 2
    slopes = edge_slopes(arrays, points, dimension)[twins(arrays)]
    rise = entry_sums(arrays, slopes, nearness) / entry_sums(arrays, nearness)
    floor = max(RISE_OVER_USUAL * usual(rise), MIN_RISE)
    return stray | (rise > np.maximum(density / usual(density), floor))
