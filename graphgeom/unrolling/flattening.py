"""Flat coordinates for the nodes of a sheet."""

from itertools import compress
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import dijkstra

from graphgeom._parameters import FLAG, check_parameter
from graphgeom._runtime import running
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.unrolling.cells import sheet_dimension
from graphgeom.unrolling.curvature import distortion, overlap
from graphgeom.unrolling.layouts import grown_layout, landmark_layout, majorized, relaxed
from graphgeom.unrolling.local import edge_labels, edge_lengths, pieces, twins, with_graph_data
from graphgeom.unrolling.signal import coordinates
from graphgeom.unrolling.skeleton import Geodesics

EXACT = 1e-5  # A layout that distorts less needs no rival.
HOLE_GAP = 0.3  # Of the way round. Fronts that land closer went round a hole, not a tube.
CUT_COST = 5.0  # A cut must reduce the distortion this many times. A dome stays whole.
SEAM_BLOCK = 64
PIECE_GAP = 2.0  # Times the longest edge, so that no row's neighbours lie in another component.

# A piece is a sheet if its layout distorts it clearly less than a projection does.
MIN_GAIN = 1.3  # A dome gains 1.7, and a sheet that can be unbent gains far more.
OVERLAP_COST = 1.6  # A table's layout gains by piling nodes up, but less than this times the pile.
MAX_DISTORTION = 0.12  # Noisy real sheets reach 0.05. A sphere has 0.4, and so have clusters.
MIN_DISTORTION = 3e-4  # Any layout has so much noise.
MIN_NODES = 16  # Fewer cells of a blob may lie along a curve by chance.
MIN_NODES_ACROSS = 5  # With fewer along each direction, any graph can be laid out.


class _Layout(NamedTuple):
    """A piece's flat coordinates, the entries that they respect, and their `distortion`."""

    flat: np.ndarray
    kept: np.ndarray
    distortion: float


def flatten_sheet(
    G: nx.Graph,
    dimension: int | None = None,
    *,
    skeleton: nx.Graph | None = None,
    force: bool = False,
) -> nx.Graph:
    """Give each node flat coordinates that keep the lengths of the edges.

    Two layouts are made of each component, and the less distorted is kept. One comes from the
    distances to the skeleton's landmarks, which average out noise. The other grows outwards by
    short distances alone, which holes and concave borders do not lengthen; it cuts a tube or a ring
    where its two fronts meet. A component is a sheet if its layout keeps the distances along the
    graph clearly better than its principal components do.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph without shortcuts. If its nodes have no ``pos``, it is always laid out.
    dimension : int, optional
        The sheet's dimension; by default ``G.graph["dimension"]``, or else estimated.
    skeleton : networkx.Graph, optional
        Its landmarks are the nodes with ``landmark=True`` and its free ends. By default, and in a
        component where it has under two, they are spread as in `landmark_skeleton`.
    force : bool
        Flatten a component even if that gains nothing, or if the layout puts parts of it on top
        of each other, as any layout of a sphere does.

    Returns
    -------
    networkx.Graph
        Nodes have ``flat``, with an origin and axes of its own in each component, and ``rigid``,
        which is true in a component that is flat already or cannot be flattened. There, ``flat``
        holds principal components. Cut edges are removed and listed in ``graph["cuts"]``.

    See Also
    --------
    measure_curvature : How much the layout gained.
    Unroller : Moves rows, new ones too, by such a layout.

    References
    ----------
    de Silva and Tenenbaum, "Global versus local methods in nonlinear dimensionality reduction",
    2002, for the landmarks.

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> t = np.linspace(0, 5, 100)
    >>> flat = gg.flatten_sheet(gg.knn_graph(np.c_[np.cos(t), np.sin(t)], 2)).nodes(data="flat")
    >>> round(abs(flat[99][0] - flat[0][0]), 2)
    5.0
    """
    check_parameter("force", force, *FLAG)
    arrays = to_arrays(G)
    with running():
        dimension = sheet_dimension(arrays, dimension)
        marked = _landmark_mask(arrays, skeleton)
        points = coordinates(arrays.positions) if "pos" in arrays.node_data else None
        flat, rigid = np.zeros((arrays.n_nodes, dimension)), np.zeros(arrays.n_nodes, bool)
        kept = np.ones(len(arrays.indices), bool)
        for nodes in pieces(arrays):
            piece, landmarks = arrays.keep_nodes(nodes), np.flatnonzero(marked[nodes])
            layout = _layout(
                piece, None if points is None else points[nodes], landmarks, dimension, force
            )
            if layout:
                flat[nodes], kept[nodes[arrays.sources]] = layout.flat, layout.kept
            elif points is not None:
                flat[nodes], rigid[nodes] = _projection(points[nodes], dimension), True
    flattened = arrays.with_node_data(flat=flat, rigid=rigid).keep_edges(kept)
    return with_graph_data(flattened, cuts=edge_labels(arrays, ~kept)).to_graph()


def side_by_side(sheet: GraphArrays) -> np.ndarray:
    """The nodes' flat coordinates, with the components in a row along the first of them."""
    flat, end = sheet.node_data["flat"].copy(), 0.0
    for nodes in pieces(sheet):
        flat[nodes] = _projection(flat[nodes], flat.shape[1])
        flat[nodes, 0] += end - flat[nodes, 0].min()
        end = flat[nodes, 0].max() + PIECE_GAP * sheet.lengths.max(initial=0.0)
    return flat - flat.mean(axis=0)


def _landmark_mask(arrays: GraphArrays, skeleton: nx.Graph | None) -> np.ndarray:
    """Mark the nodes that are landmarks of ``skeleton``."""
    if skeleton is None:
        return np.zeros(arrays.n_nodes, bool)
    paths = to_arrays(skeleton)
    marked = np.equal(paths.node_data.get("landmark", False), True) | (paths.degrees == 1)
    landmarks = set(compress(paths.nodes, marked))
    return np.array([node in landmarks for node in arrays.nodes], bool)


def _layout(
    piece: GraphArrays,
    points: np.ndarray | None,
    landmarks: np.ndarray,
    dimension: int,
    force: bool,
) -> _Layout | None:
    """The best layout, if it keeps the distances far better than principal components do."""
    if points is None:
        return (
            _best_layout(piece, Geodesics.of(piece, landmarks), dimension)
            if piece.n_nodes > 1
            else None
        )
    fewest = dimension + 2 if force else max(MIN_NODES, MIN_NODES_ACROSS**dimension)
    if piece.n_nodes < fewest or coordinates(points).shape[1] <= dimension:
        return None
    geodesics = Geodesics.of(piece, landmarks)
    projected = distortion(piece, geodesics, _projection(points, dimension))
    by_chance = max(piece.n_nodes ** (-2 / dimension), MIN_DISTORTION)  # One node's part of a side.
    if projected < by_chance and not force:
        return None
    layout = _best_layout(piece, geodesics, dimension)
    price = MIN_GAIN * layout.distortion + OVERLAP_COST * overlap(piece, layout.flat) + by_chance
    return layout if force or (projected > price and layout.distortion < MAX_DISTORTION) else None


def _projection(points: np.ndarray, dimension: int) -> np.ndarray:
    """The leading principal components, with zeros for any that ``points`` lack."""
    centred = points - points.mean(axis=0)
    leading = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :dimension]
    return np.pad(leading, ((0, 0), (0, dimension - leading.shape[1])))


def _best_layout(piece: GraphArrays, geodesics: Geodesics, dimension: int) -> _Layout:
    """The less distorted of a layout from long distances and one from short distances."""
    flat = majorized(landmark_layout(*geodesics, dimension), *geodesics)
    scaled = _Layout(flat, np.ones(len(piece.indices), bool), distortion(piece, geodesics, flat))
    if scaled.distortion < EXACT and not overlap(piece, flat):
        return scaled
    flat, kept = grown_layout(piece, int(geodesics.distances.max(axis=0).argmin()), dimension)
    kept |= _seams_round_holes(piece, flat, kept)
    opened, cut = piece.keep_edges(kept), not kept.all()
    flat = relaxed(opened, flat)
    geodesics = Geodesics.of(opened, geodesics.landmarks) if cut else geodesics
    grown = _Layout(flat, kept, distortion(opened, geodesics, flat))
    return grown if grown.distortion * (CUT_COST if cut else 1) < scaled.distortion else scaled


def _seams_round_holes(piece: GraphArrays, flat: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Mark the cut entries whose ends landed together, compared with the way round the cut."""
    cut = np.flatnonzero(~kept & (piece.sources < piece.indices))
    gaps = edge_lengths(piece, flat) - piece.lengths
    cut = cut[np.argsort(gaps[cut], kind="stable")]  # A small gap needs only a short search.
    matrix, mended = piece.keep_edges(kept).matrix(), np.zeros(len(kept), bool)
    for start in range(0, len(cut), SEAM_BLOCK):
        entries = cut[start : start + SEAM_BLOCK]
        sources, source_of = np.unique(piece.sources[entries], return_inverse=True)
        limit = max(gaps[entries[-1]], 0) / HOLE_GAP
        detours = dijkstra(matrix, indices=sources, limit=limit)[source_of, piece.indices[entries]]
        mended[entries] = gaps[entries] < HOLE_GAP * detours
    return mended | mended[twins(piece)] if cut.size else mended
