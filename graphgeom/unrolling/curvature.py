"""How curved a sheet was, and how much of that is left."""

from itertools import islice
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.spatial.distance import cdist, cosine

from graphgeom._runtime import progress
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.unrolling.local import edge_lengths, pieces
from graphgeom.unrolling.skeleton import Geodesics, Landmark, distances_from, far_apart

N_SOURCES = 6
MIN_KEPT_LENGTH = 0.9  # Projection keeps more of a flat piece's edges, and less of a closed one's.
CHORD_EDGES = 4  # A chord over so many edges skips their zigzag and still follows a bend.


class Curvature(NamedTuple):
    """The share of variance in distances along the sheet that straight distances do not explain."""

    before: float
    after: float


def measure_curvature(G: nx.Graph) -> Curvature:
    """Compare distances along a flattened sheet with straight ones, ``before`` and ``after``.

    Each figure is one minus the squared correlation, over pairs of a far-apart node and any other
    in its component. Flat data score 0 and a Swiss roll about 0.9. The detours that paths make
    within the flat layout are discounted, so that holes and concave borders do not pass for
    curvature. Where nothing was flattened, paths are measured in chords of four edges.

    Parameters
    ----------
    G : networkx.Graph
        From `flatten_sheet`, or any graph whose nodes have ``pos`` and ``flat``.

    Returns
    -------
    Curvature
        A named pair. ``before`` is NaN if the nodes have no ``pos``.

    See Also
    --------
    flatten_sheet : Gives the nodes their ``flat`` coordinates.

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> t = np.linspace(0, 5, 100)
    >>> G = gg.flatten_sheet(gg.knn_graph(np.c_[np.cos(t), np.sin(t)], 2))
    >>> [round(share, 1) for share in gg.measure_curvature(G)]
    [0.3, 0.0]
    """
    arrays = to_arrays(G)
    if "flat" not in arrays.node_data or arrays.node_data["flat"].dtype.kind != "f":
        raise ValueError("Every node needs 'flat' coordinates. Pass the result of flatten_sheet.")
    placed = "pos" in arrays.node_data
    tables = [_distances(arrays.keep_nodes(nodes)) for nodes in pieces(arrays)]
    along, before, after = np.concatenate(tables, axis=1)
    return Curvature(_unexplained(along, before) if placed else np.nan, _unexplained(along, after))


def distortion(piece: GraphArrays, geodesics: Geodesics, flat: np.ndarray) -> float:
    """The share of variance in a connected graph's distances that the layout ``flat`` misses.

    Paths bend round holes, so they may be compared with paths in the layout instead of straight
    lines. A folded or squashed layout would pass that test, so it adds the layout's `overlap` and
    the squared error in its edges' lengths.
    """
    distances, landmarks = (part[:: -(-len(part) // N_SOURCES)] for part in geodesics)
    straight = _unexplained(distances, cdist(flat[landmarks], flat))
    local = overlap(piece, flat) + cosine(piece.lengths, edge_lengths(piece, flat))
    if not local < straight:
        return straight
    return min(straight, local + _unexplained(distances, _paths(piece, flat, landmarks)))


def overlap(piece: GraphArrays, flat: np.ndarray) -> float:
    """The share of nodes that lie on another part: the node nearest to each is not a neighbour."""
    nearest = nearest_neighbors(flat, 1).indices[:, 0]
    return float(1 - np.sum(piece.indices == nearest[piece.sources]) / piece.n_nodes)


def _paths(piece: GraphArrays, flat: np.ndarray, sources: np.ndarray) -> np.ndarray:
    return distances_from(piece.with_edge_data(weight=edge_lengths(piece, flat)), sources)


def _distances(piece: GraphArrays) -> np.ndarray:
    """Rows of distances: along the sheet, straight before, and straight after."""
    flat = piece.node_data["flat"]
    points = piece.node_data.get("pos", flat)
    landmarks = list(progress(islice(far_apart(piece), N_SOURCES), "curvature", N_SOURCES))
    sources = np.array([landmark.node for landmark in landmarks])
    along = np.array([landmark.distances for landmark in landmarks])
    before, after = cdist(points[sources], points), cdist(flat[sources], flat)
    rigid = piece.node_data.get("rigid", np.zeros(1, bool)).any()
    if (
        rigid
        and edge_lengths(piece, flat).sum() < MIN_KEPT_LENGTH * edge_lengths(piece, points).sum()
    ):
        along = np.array([_chord_lengths(points, landmark) for landmark in landmarks])
    elif rigid or flat.shape[1] < points.shape[1] or "rigid" in piece.node_data:
        paths = _paths(piece, flat, sources)
        along = along * np.divide(after, paths, out=np.ones_like(after), where=paths > 0)
    return np.array([along, before, before if rigid else after]).reshape(3, -1)


def _chord_lengths(points: np.ndarray, landmark: Landmark) -> np.ndarray:
    """The length of each node's path to the landmark, measured in chords of several edges."""
    steps = np.where(landmark.steps < 0, landmark.node, landmark.steps)
    ahead = np.arange(len(steps))
    for _ in range(CHORD_EDGES):
        ahead = steps[ahead]
    lengths = np.linalg.norm(points - points[ahead], axis=1)
    while (ahead != landmark.node).any():  # Each round doubles the part of the path summed.
        lengths, ahead = lengths + lengths[ahead], ahead[ahead]
    return lengths


def _unexplained(wanted: np.ndarray, got: np.ndarray) -> float:
    if not (np.ptp(wanted) and np.ptp(got)):
        return 0.0
    return float(
        max(1 - np.corrcoef(wanted.ravel() / wanted.max(), got.ravel() / got.max())[0, 1] ** 2, 0)
    )
