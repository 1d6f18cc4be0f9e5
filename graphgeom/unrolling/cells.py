"""A summary of the rows whose size follows the sheet, and the removal of its noise."""

from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._parameters import Seed, Whole, check_parameter, make_rng
from graphgeom._runtime import running
from graphgeom._validation import check_points
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.builders import neighbor_arrays
from graphgeom.graphs.nets import growing_nets
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.graphs.subspace import Subspace
from graphgeom.unrolling.planes import PATCH_NODES, fit_planes, graph_patches, patch_means
from graphgeom.unrolling.scale import Cells, path_dimension, sheet_scale
from graphgeom.unrolling.signal import occupied_space, signal_space

MAX_SAMPLE = 100_000  # The rows among which structure is sought. All rows enter the cells' means.
SOLID_CELLS = 500  # Enough to describe rows that form no sheet.
FORCED_CELLS = 3000  # For a dimension that the user gave, and the rows do not show.
CELLS_ACROSS = 8  # At most, along a patch's radius. Nearer rows, such as replicates, share a cell.
NEIGHBORS = 3  # Times one more than the dimension: enough edges to hold a node rigidly.
MAX_NEIGHBORS = 24


def cell_graph(X: Any, dimension: int | None = None, *, random_state: Seed = 0) -> nx.Graph:
    """Gather the rows in cells that are even in space, and join neighbouring cells.

    Cells of ever smaller size are compared to find the sheet's dimension and the size at which it
    looks flattest. Sparse rows each get a cell of their own, while replicates, a dense clump or a
    million noisy rows share theirs. Directions of pure noise are dropped. Repeated rows count once.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_rows, n_columns)
    dimension : int, optional
        The sheet's dimension; by default estimated.
    random_state : int, Generator or None

    Returns
    -------
    networkx.Graph
        Each node is labelled by one of its rows, and has their mean ``pos`` and their ``count``.
        ``G.graph`` holds the ``dimension``, and its ``clarity``: how many times more sharply a
        patch's variance drops after that many directions than it does in shapeless rows.

    See Also
    --------
    knn_graph : A graph whose nodes are the rows themselves.
    Unroller : All the steps from cells to unrolled rows.

    References
    ----------
    Little, Maggioni and Rosasco, "Multiscale geometric methods for data sets I", 2017.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import make_swiss_roll
    >>> G = gg.cell_graph(make_swiss_roll(5000, noise=0.5, random_state=0)[0])
    >>> G.graph["dimension"], len(G) < 2000
    (2, True)
    """
    check_parameter("dimension", dimension, None, Whole(1))
    points = check_points(X)
    with running():
        rows = _shuffled_distinct_rows(points, make_rng(random_state))
        space = signal_space(points[rows[:MAX_SAMPLE]])
        distinct = space.reduce(points).take(rows, axis=0)
        scale = sheet_scale(distinct[:MAX_SAMPLE], len(rows), dimension)
        if scale:
            seeds = scale.net.seeds[scale.net.radii > scale.radius / CELLS_ACROSS]
        else:
            size = FORCED_CELLS if dimension else SOLID_CELLS
            seeds = next(growing_nets(distinct[:MAX_SAMPLE], [size])).seeds
        homes = nearest_neighbors(distinct[seeds], 1, distinct).indices[:, 0]
        means, counts = Cells.of(distinct, homes)
        dimension = dimension or (scale.dimension if scale else len(space.variances))
        arrays = _joined(means, space, min(PATCH_NODES * (dimension + 1), MAX_NEIGHBORS))
    return replace(
        arrays.with_node_data(count=counts.astype(np.int64)),
        nodes=rows[seeds].tolist(),
        graph_data={
            **arrays.graph_data,
            "dimension": dimension,
            "clarity": float(scale.clarity) if scale else 0.0,
        },
    ).to_graph()


def smooth_sheet(G: nx.Graph, n_neighbors: int | None = None) -> nx.Graph:
    """Move each node onto the sheet that its neighbours form, and join the nodes anew.

    Parameters
    ----------
    G : networkx.Graph
        From `cell_graph`, or any neighbour graph whose nodes have ``pos``.
    n_neighbors : int, optional
        By default three for each of the sheet's dimensions, and three more.

    Returns
    -------
    networkx.Graph
        The same nodes with new ``pos``, each joined to its ``graph["n_neighbors"]`` nearest.

    See Also
    --------
    remove_strays : The step before.
    remove_shortcuts : The step after.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import make_swiss_roll
    >>> cells = gg.cell_graph(make_swiss_roll(2000, noise=0.5, random_state=0)[0])
    >>> G = gg.smooth_sheet(cells)
    >>> G.graph["n_neighbors"], set(G) == set(cells)
    (9, True)
    """
    check_parameter("n_neighbors", n_neighbors, None, Whole(1))
    arrays = to_arrays(G)
    with running():
        dimension = sheet_dimension(arrays, None)
        space = occupied_space(arrays.positions)
        points = space.reduce(arrays.positions)
        if dimension < points.shape[1]:
            points = _onto_planes(points, *graph_patches(arrays, dimension), dimension)
        count = n_neighbors or min(NEIGHBORS * (dimension + 1), MAX_NEIGHBORS)
        joined = _joined(points, space, count)
    return replace(
        joined,
        nodes=arrays.nodes,
        node_data={**arrays.node_data, **joined.node_data},
        graph_data={**arrays.graph_data, **joined.graph_data, "dimension": dimension},
    ).to_graph()


def sheet_dimension(arrays: GraphArrays, dimension: int | None) -> int:
    """The given ``dimension``; failing that the graph's own; failing that an estimate."""
    check_parameter("dimension", dimension, None, Whole(1))
    known = dimension or arrays.graph_data.get("dimension")
    if known:
        return int(known)
    if "pos" in arrays.node_data:
        return int(cell_graph(arrays.positions).graph["dimension"])
    return path_dimension(arrays)


def _shuffled_distinct_rows(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random order that depends on the rows' values alone, not on their order in the table."""
    keys = np.einsum("ij,j->i", points, rng.normal(size=points.shape[1]))
    return rng.permutation(np.unique(keys, return_index=True)[1])


def _joined(points: np.ndarray, space: Subspace, n_neighbors: int) -> GraphArrays:
    neighbors = nearest_neighbors(points, min(int(n_neighbors), len(points) - 1) or 1)
    return neighbor_arrays(space.restore(points), neighbors)


def _onto_planes(
    points: np.ndarray, members: np.ndarray, weights: np.ndarray, dimension: int
) -> np.ndarray:
    """Remove the part of each point's height above its patch that its neighbours do not share."""
    planes = fit_planes(points, members, weights, dimension)
    heights = planes.across(points - planes.means)
    return points + planes.across(patch_means(heights, members, weights)) - heights
