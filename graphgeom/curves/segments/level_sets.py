"""The Reeb graph of the distance along a neighbour graph."""

import numpy as np

from graphgeom._runtime import jit
from graphgeom.curves.geometry import group_means
from graphgeom.curves.schema import Network
from graphgeom.curves.segments.levels import Level, squared_distance

MIN_CELLS = 4  # Fewer show no direction.


def level_sets(level: Level, scale: np.ndarray, usable: np.ndarray) -> tuple[Network, np.ndarray]:
    """A vertex for each connected piece of each band of distance from a far cell.

    Bands are a ``scale`` wide. Only ``usable`` cells count, and only gaps within the scale of both
    their cells. Also returns an edge at each cell's vertex, or -1.
    """
    n, reach = len(scale), np.where(usable, scale, -1.0)
    depth, piece, (queue, visited) = (
        np.full(n, np.inf),
        np.zeros(n, np.intp),
        np.empty((2, n), np.intp),
    )
    _measure_depths(level, reach, depth, queue, visited, np.zeros(n, bool))
    edges = np.empty((len(level.indices) // 2 + 1, 2), np.intp)
    n_pieces, n_edges = _find_pieces(
        level, reach, depth, piece, edges, queue, np.zeros(n + 1, np.intp)
    )
    edges, name = _without_stubs(edges[:n_edges], n_pieces)
    network = Network.of(group_means(name[piece], level.points, level.mass, n_pieces), edges)
    return network.compact(), network.edge_at[name[piece]]


def _without_stubs(edges: np.ndarray, n_pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """A branch of one piece is where a band began or ended, and joins the piece it hangs from."""
    degrees = np.bincount(edges.ravel(), minlength=n_pieces)[edges]
    edges = np.where(degrees[:, :1] < degrees[:, 1:], edges, edges[:, ::-1])
    stub = (np.minimum(*degrees.T) == 1) & (np.maximum(*degrees.T) > 2)
    name = np.arange(n_pieces)
    name[edges[stub, 0]] = edges[stub, 1]
    return edges[~stub], name


@jit
def _measure_depths(
    level: Level,
    reach: np.ndarray,
    depth: np.ndarray,
    queue: np.ndarray,
    visited: np.ndarray,
    queued: np.ndarray,
) -> None:
    """Each cell's distance, in bands, from the farthest from its component's first; or -1.

    Steps are of similar length, so a plain queue does as well as Dijkstra's heap.
    """
    for first in range(len(depth)):
        if depth[first] < np.inf:
            continue
        source = first
        for sweep in range(2):
            depth[source], queue[0], visited[0], head, tail, size = 0.0, source, source, 0, 1, 1
            while head < tail:
                cell, head = queue[head % len(queue)], head + 1
                queued[cell] = False
                for entry in range(level.indptr[cell], level.indptr[cell + 1]):
                    other = level.indices[entry]
                    if (
                        level.gaps[entry] > min(reach[cell], reach[other])
                        or depth[other] <= depth[cell]
                    ):
                        continue
                    step = (
                        2
                        * np.sqrt(squared_distance(level.points, cell, other))
                        / (reach[cell] + reach[other])
                    )
                    further = depth[cell] + min(step, 0.999)  # No step skips a band.
                    if further < depth[other] - 1e-9:
                        if depth[other] == np.inf:
                            visited[size], size = other, size + 1
                        depth[other] = further
                        if not queued[other]:
                            queue[tail % len(queue)], queued[other], tail = other, True, tail + 1
            deepest = 0.0
            for cell in visited[: size if size < MIN_CELLS or not sweep else 0]:
                if depth[cell] > deepest + 1e-9:
                    source, deepest = cell, depth[cell]
                depth[cell] = -1.0 if size < MIN_CELLS else np.inf
            if size < MIN_CELLS:
                break


@jit
def _find_pieces(
    level: Level,
    reach: np.ndarray,
    depth: np.ndarray,
    piece: np.ndarray,
    edges: np.ndarray,
    stack: np.ndarray,
    last_met: np.ndarray,
) -> tuple[int, int]:
    """Number the pieces from 1, list those that touch, and return the two counts."""
    n_pieces, n_edges = 1, 0
    for first in range(len(depth)):
        if piece[first] or depth[first] < 0:
            continue
        piece[first], stack[0], size = n_pieces, first, 1
        while size:
            size -= 1
            cell = stack[size]
            for entry in range(level.indptr[cell], level.indptr[cell + 1]):
                other = level.indices[entry]
                if level.gaps[entry] > min(reach[cell], reach[other]):
                    continue
                if not piece[other] and int(depth[other]) == int(depth[cell]):
                    piece[other], stack[size], size = n_pieces, other, size + 1
                elif 0 < piece[other] < n_pieces and last_met[piece[other]] != n_pieces:
                    edges[n_edges, 0], edges[n_edges, 1] = piece[other], n_pieces
                    last_met[piece[other]], n_edges = n_pieces, n_edges + 1
        n_pieces += 1
    return n_pieces, n_edges
