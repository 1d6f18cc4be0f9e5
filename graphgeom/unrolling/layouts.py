"""Two first guesses at a connected graph's flat layout, and the refinement of either."""

import numpy as np
from scipy.sparse import bsr_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import cg, splu
from scipy.spatial.distance import cdist

from graphgeom._runtime import jit, progress
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.subspace import NEGLIGIBLE
from graphgeom.unrolling.local import edge_lengths, edge_vectors, entry_sums, floored_lengths, twins
from graphgeom.unrolling.nearby import Search, explore, forget

STRESS_ROUNDS = 20
NEAR = 0.15  # Of the longest distance. Shorter paths are too rough to deserve more weight.

ANCHORS_PER_DIRECTION = 20  # Placed nodes that fix a new one: about three hops' worth.
MAX_ANCHOR_SHARE = 0.25  # Of the nodes. More would reach round a ring.
PLACEMENT_ROUNDS = 8
GROWTH_BLOCK = 2048

RELAXATION_ROUNDS = 5
SETTLED = 0.05  # In median edge lengths: a round that moves the nodes less is the last.
TOLERATED_STRAIN = 0.15  # An edge that is further from its length pulls no harder.
DAMPING = 0.3  # Times an edge's strain: its resistance to turning within one round.
MIN_STRAIN = 1e-4
MAX_DIRECT_DIMENSION = 2  # In more, a sparse factorisation fills in.
MAX_SOLVER_STEPS = 100


def landmark_layout(distances: np.ndarray, landmarks: np.ndarray, dimension: int) -> np.ndarray:
    """Classical scaling of the landmarks, and every node by its ``distances`` from them.

    With two landmarks this is the law of cosines along one skeleton.
    """
    unit = distances.max() or 1.0
    squares = (distances / unit) ** 2
    means = squares[:, landmarks].mean(axis=1)
    products = (means + means[:, None] - means.mean() - squares[:, landmarks]) / 2
    spreads, axes = (part[..., ::-1][..., :dimension] for part in np.linalg.eigh(products))
    usable = spreads > NEGLIGIBLE
    layout = np.zeros((distances.shape[1], dimension))
    layout[:, : usable.sum()] = (means - squares.T) @ axes[:, usable] / np.sqrt(spreads[usable])
    return layout * unit / 2


def grown_layout(arrays: GraphArrays, root: int, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    """Place the nodes outwards from ``root``, each by its distances from placed nodes nearby.

    No distance is long enough to bend round a hole. Where two fronts meet, their edges are left
    out; the second result marks the entries that were used.
    """
    lengths, most = floored_lengths(arrays), int(MAX_ANCHOR_SHARE * arrays.n_nodes)
    n_anchors = max(min(ANCHORS_PER_DIRECTION * dimension, most), 2 * (dimension + 1))
    matrix = arrays.matrix(lengths)
    distances, parents = dijkstra(matrix, indices=root, return_predecessors=True)
    order = np.argsort(distances, kind="stable")
    core, layout = order[:n_anchors], np.zeros((arrays.n_nodes, dimension))
    layout[core] = landmark_layout(dijkstra(matrix[core][:, core]), np.arange(len(core)), dimension)

    in_core = np.isin(np.arange(arrays.n_nodes), core)
    opened = np.where(in_core[arrays.sources] & in_core[arrays.indices], lengths, np.inf)
    search, twin = Search.over(arrays, opened), twins(arrays)
    scratch = np.empty((dimension + 2, dimension + 1))
    for start in progress(range(n_anchors, len(order), GROWTH_BLOCK), "flattening"):
        nodes = order[start : start + GROWTH_BLOCK]
        _grow(search, twin, lengths, nodes, parents, n_anchors, layout, scratch)
    return layout, np.isfinite(opened)


def majorized(layout: np.ndarray, distances: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Lower the relative error of the ``distances`` from the landmarks, by stress majorisation."""
    unit = distances.max() or 1.0
    weights = np.where(distances > 0, np.maximum(distances / unit, NEAR) ** -2, NEGLIGIBLE)
    weights /= weights.sum(axis=0)
    for _ in range(STRESS_ROUNDS):
        pushes = (
            weights * distances / np.maximum(cdist(layout[landmarks], layout), NEGLIGIBLE * unit)
        )
        layout = (weights - pushes).T @ layout[landmarks] + pushes.sum(axis=0)[:, None] * layout
    return layout


def relaxed(arrays: GraphArrays, layout: np.ndarray) -> np.ndarray:
    """Bring every edge close to its length, by damped Gauss-Newton steps."""
    unit = np.median(floored_lengths(arrays))
    lengths, layout = arrays.lengths / unit, layout / unit
    for _ in progress(range(RELAXATION_ROUNDS), "relaxing"):
        step = _gauss_newton_step(arrays, lengths, layout)
        layout = layout + step
        if np.mean(np.square(step - step.mean(axis=0))) < SETTLED**2:
            break
    return layout * unit


def _gauss_newton_step(arrays: GraphArrays, lengths: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """Each edge is a spring that resists stretching, and turning as far as it is strained."""
    identity = np.eye(layout.shape[1])
    spans = np.maximum(edge_lengths(arrays, layout), MIN_STRAIN)
    directions = edge_vectors(arrays, layout) / spans[:, None]
    strain = np.maximum(np.abs(spans - lengths) / np.maximum(lengths, 1), MIN_STRAIN)
    weights = 1 / np.hypot(1, strain / TOLERATED_STRAIN)
    springs = np.einsum("e,ei,ej->eij", weights, directions, directions)
    springs += np.multiply.outer(DAMPING * weights * strain, identity)
    forces = entry_sums(arrays, directions, weights * (spans - lengths)).ravel()

    own = entry_sums(arrays, springs) + NEGLIGIBLE * identity
    starts = arrays.indptr[:-1]
    blocks = np.insert(-springs, starts, own, axis=0)
    columns = np.insert(arrays.indices, starts, np.arange(len(starts)))
    system = bsr_array((blocks, columns, arrays.indptr + np.arange(len(starts) + 1))).tocsr()
    if layout.shape[1] > MAX_DIRECT_DIMENSION:
        return cg(system, forces, maxiter=MAX_SOLVER_STEPS)[0].reshape(layout.shape)
    factors = splu(system.T, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return factors.solve(forces).reshape(layout.shape)


@jit
def _grow(
    search: Search,
    twin: np.ndarray,
    lengths: np.ndarray,
    nodes: np.ndarray,
    parents: np.ndarray,
    n_anchors: int,
    layout: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for node in nodes:
        _, touched = explore(search, np.int64(parents[node]), np.inf, 2 * n_anchors)
        for entry in range(search.indptr[node], search.indptr[node + 1]):
            if search.distances[search.indices[entry]] < np.inf:  # On the parent's front.
                search.lengths[entry] = search.lengths[twin[entry]] = lengths[entry]
        forget(search, touched)
        found, touched = explore(search, node, np.inf, n_anchors)
        anchors = search.reached[1:found]
        _trilaterate(layout, node, anchors, search.distances, scratch)
        for _ in range(PLACEMENT_ROUNDS):
            _majorize(layout, node, anchors, search.distances, scratch[0])
        forget(search, touched)


@jit
def _trilaterate(
    layout: np.ndarray, node: int, anchors: np.ndarray, distances: np.ndarray, scratch: np.ndarray
) -> None:
    """Place ``node`` by linear least squares on its squared distances from the anchors."""
    size = layout.shape[1]
    scratch[:] = 0.0
    system, centre, row = scratch[:size], scratch[size], scratch[size + 1]
    for anchor in anchors:
        centre[size] += 1 / distances[anchor]
        for i in range(size):
            centre[i] += layout[anchor, i] / distances[anchor]
    for anchor in anchors:
        row[size] = -distances[anchor] * distances[anchor] / 2
        for i in range(size):
            row[i] = layout[anchor, i] - centre[i] / centre[size]
            row[size] += row[i] * row[i] / 2
        for i in range(size):
            system[i, i] += NEGLIGIBLE * distances[anchor]
            for j in range(size + 1):
                system[i, j] += row[i] * row[j] / distances[anchor]
    for i in range(size):  # Gauss-Jordan elimination; LAPACK takes seconds to compile.
        for k in range(size):
            factor = system[k, i] / system[i, i] if k != i else 0.0
            for j in range(size + 1):
                system[k, j] -= factor * system[i, j]
    for i in range(size):
        layout[node, i] = centre[i] / centre[size] + system[i, size] / system[i, i]


@jit
def _majorize(
    layout: np.ndarray, node: int, anchors: np.ndarray, distances: np.ndarray, sums: np.ndarray
) -> None:
    """Move ``node`` to the mean of the places where each anchor would have it."""
    size, total = layout.shape[1], 0.0
    sums[:] = 0.0
    for anchor in anchors:
        square, weight = 0.0, 1 / (distances[anchor] * distances[anchor])
        for i in range(size):
            square += (layout[node, i] - layout[anchor, i]) * (layout[node, i] - layout[anchor, i])
        ratio = distances[anchor] / np.sqrt(square) if square > 0 else 0.0
        for i in range(size):
            sums[i] += weight * (layout[anchor, i] + ratio * (layout[node, i] - layout[anchor, i]))
        total += weight
    for i in range(size):
        layout[node, i] = sums[i] / total
