"""The Reeb graph of the distance along a neighbour graph."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from graphgeom.curves.geometry import group_means, norm, running_total
from graphgeom.curves.schema import Network
from graphgeom.curves.segments.levels import Level
from graphgeom.graphs.partition import connect

BAND = 1.0  # In scales: the width of a band of distance.
MIN_CELLS = 4  # Fewer show no direction.


def level_sets(level: Level, scale: np.ndarray, usable: np.ndarray) -> tuple[Network, np.ndarray]:
    """A vertex for each connected piece of each band of distance from a far cell.

    Only ``usable`` cells count, and only gaps within the ``scale`` of both their cells. Also
    returns an edge at each cell's vertex, or -1.
    """
    n, a, b = len(level.mass), level.sources, level.indices
    reach = np.where(usable, scale, -1).astype(np.float32)
    kept = np.flatnonzero((a < b) & (level.gaps <= np.minimum(reach[a], reach[b])))
    a, b = a[kept], b[kept]
    cost = norm(level.points.take(a, 0) - level.points.take(b, 0)) / (
        BAND * (scale[a] + scale[b]) / 2
    )
    part = connect(n, a, b)
    band = _depths(a, b, cost.clip(1e-9, 0.999), part).astype(np.intp)  # No edge skips a band.
    within = band[a] == band[b]
    piece = connect(n, a[within], b[within])
    between = ~within & (np.bincount(part)[part[a]] >= MIN_CELLS)
    a, b = piece[a[between]], piece[b[between]]
    edges = np.column_stack(np.divmod(np.unique(np.minimum(a, b) * n + np.maximum(a, b)), n))
    edges, piece = _without_stubs(edges, piece)
    network = Network.of(group_means(piece, level.points, level.mass, n), edges)
    return network.compact(), network.edge_at[piece]


def _depths(a: np.ndarray, b: np.ndarray, cost: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Each cell's distance from the one that is farthest from its component's first."""
    n = len(part)
    indptr = running_total(np.bincount(a, minlength=n)).astype(np.int32)
    matrix, firsts = (
        csr_array((cost, b, indptr), shape=(n, n)),
        np.flatnonzero(part == np.arange(n)),
    )
    depth = dijkstra(matrix, directed=False, indices=firsts, min_only=True).astype(np.float32)
    deepest, source = np.zeros(n, np.float32), np.zeros(n, np.intp)
    np.maximum.at(deepest, part, depth)
    far = np.flatnonzero(depth == deepest[part])
    source[part[far]] = far
    return dijkstra(matrix, directed=False, indices=source[firsts], min_only=True)


def _without_stubs(edges: np.ndarray, piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A branch of one piece is where a band began or ended, and joins the piece it hangs from."""
    degrees = np.bincount(edges.ravel(), minlength=len(piece))[edges]
    edges = np.where(degrees[:, :1] < degrees[:, 1:], edges, edges[:, ::-1])
    stub = (degrees == 1).any(axis=1) & (degrees > 2).any(axis=1)
    name = np.arange(len(piece))
    name[edges[stub, 0]] = edges[stub, 1]
    return edges[~stub], name[piece]
