"""The test for a neck between two adjacent clusters: a border that few edges cross.

Where every node is within a few hops of the border, depth says little, but the edges still thin
out. The nodes of both clusters are ordered by diffusion from one to the other, and the graph is cut
at each place in that order. Within one convex cluster the cuts rise and then fall. At a neck they
dip. The dip that chance can make depends on the graph, and `neck_trust` allows for it.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from graphgeom._runtime import jit
from graphgeom.clustering.spacing import Spacing, obeys_triangle_inequality
from graphgeom.clustering.valleys import Terrain, nodes_near
from graphgeom.graphs.arrays import GraphArrays

# Random rows in fewer dimensions, as in the plane, leave gaps that hardly an edge crosses.
MIN_DIMENSION = 2.5
# Paths this many times longer than a random graph's run along a strand or sheet, however thick.
MAX_STRETCH = 4.5
N_SOURCES = 4  # The nodes from which paths are measured.
# A neck is a dip to this share of its slopes, between clusters that are linked as chance would link
# them. The share falls with this power of any excess in their link, and rises with a lack.
NECK_RATIO, EXCESS_POWER = 0.7, 0.4
# Single nodes make shallower dips than this. Times trust ** 1.5, it lies below the dips that chance
# makes among even random rows, which reach about 0.45 in four dimensions and 0.75 in seven.
MAX_NECK_RATIO = 0.97
DIFFUSION_STEPS = 8  # Enough to cross a community.
LAZINESS = 0.3  # The share that stays at each step; without any, a bipartite graph oscillates.
# Of the larger cluster, this many times the smaller's nodes take part, and at least so many.
SIZE_REACH, MIN_REACH = 4, 1000
UNREACHED = 1e-12  # A node whose lean has moved less has no place in the order.


def neck_trust(arrays: GraphArrays, spacing: Spacing) -> float:
    """How far a thin cut can be believed: from 0 on strands and sheets to 1 in a small world.

    A graph with neither positions nor lengths has no space that could explain a thin cut.
    """
    placed = "pos" in arrays.node_data
    if not placed and (arrays.lengths == arrays.lengths[:1]).all():
        return 1.0
    flatness = MIN_DIMENSION * spacing.inverse_dimension.mean()
    if not (placed or obeys_triangle_inequality(arrays)):
        flatness = 0.0
    if flatness < 1:
        flatness = max(flatness, _stretch(arrays, spacing) / MAX_STRETCH)
    return max(1 - float(flatness) ** 2, 0.0)


def _stretch(arrays: GraphArrays, spacing: Spacing) -> float:
    """The mean hops between nodes, over those in a random graph of the same size and degree."""
    places = (np.arange(N_SOURCES) + 0.5) / N_SOURCES * arrays.n_nodes
    sources = np.argsort(spacing.typical)[places.astype(int)]  # Whatever the nodes' order.
    hops = dijkstra(arrays.matrix(), indices=sources, unweighted=True)
    reached = np.isfinite(hops)
    expected = np.log(reached.sum(axis=1) + 1) / np.log(max(arrays.degrees.mean(), 1) + 1)
    return float(np.mean(hops.mean(axis=1, where=reached) / expected))


def has_neck(
    terrain: Terrain, smaller: np.ndarray, larger: np.ndarray, chance: float, trust: float
) -> bool:
    """Whether a neck parts the clusters with these nodes, which ``chance`` would link so much."""
    other, reach = int(terrain.labels[larger[0]]), max(SIZE_REACH * len(smaller), MIN_REACH)
    inside, link = _links_from(terrain, smaller, other)
    ratio = trust * min(NECK_RATIO * (chance / link) ** EXCESS_POWER, MAX_NECK_RATIO * trust**0.5)
    if link < ratio * inside / len(smaller):  # No slope is lower than the cut around one node.
        return True
    near = larger if len(larger) <= reach else nodes_near(terrain, smaller, other, reach)
    return _dip(terrain, smaller, near) < ratio


def _dip(terrain: Terrain, smaller: np.ndarray, larger: np.ndarray) -> float:
    """The thinnest cut near the border, as a share of the thickest on its lower side."""
    nodes = np.concatenate([smaller, larger])
    graph = _subgraph(terrain, nodes)
    lean = (np.arange(len(nodes) + 1) >= len(smaller)).astype(float)
    spare = np.empty_like(lean)
    for _ in range(DIFFUSION_STEPS):
        _diffuse(*graph, lean, spare)
        lean, spare = spare, lean
    order = np.argsort(lean[:-1])
    _outflows(*graph, lean, spare)
    cuts, lean = np.cumsum(spare[order])[:-1], lean[order]
    cuts[(lean[1:] < UNREACHED) | (lean[:-1] > 1 - UNREACHED)] = 0
    slopes = np.minimum(np.maximum.accumulate(cuts), np.maximum.accumulate(cuts[::-1])[::-1])
    near = np.arange(len(smaller) // 2, len(smaller) + (len(larger) - 1) // 2)
    near = near[cuts[near] > 0]
    return float((cuts[near] / slopes[near]).min(initial=1))


def _subgraph(terrain: Terrain, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The affinities among ``nodes`` in compressed sparse rows, numbered by their place there.

    One further node, whose row is empty, stands for the rest of the last node's cluster.
    """
    size = (terrain.indptr[nodes + 1] - terrain.indptr[nodes]).sum()
    graph = np.zeros(len(nodes) + 2, np.int64), np.empty(size, np.uint32), np.empty(size)
    terrain.scratch[nodes] = np.arange(len(nodes))
    _copy_inner_edges(terrain, nodes, *graph)
    terrain.scratch[nodes] = np.inf
    return graph


@jit
def _links_from(terrain: Terrain, nodes: np.ndarray, other: int) -> tuple[float, float]:
    """The affinity of the edges from a cluster's ``nodes`` to itself, and to ``other``."""
    indptr, indices, _, affinity, labels = terrain[:5]
    inside = link = 0.0
    for node in nodes:
        for entry in range(indptr[node], indptr[node + 1]):
            inside += affinity[entry] * (labels[indices[entry]] == labels[node])
            link += affinity[entry] * (labels[indices[entry]] == other)
    return inside, link


@jit
def _copy_inner_edges(
    terrain: Terrain, nodes: np.ndarray, starts: np.ndarray, targets: np.ndarray, links: np.ndarray
) -> None:
    indptr, indices, _, affinity, labels, places = terrain[:6]
    count = 0
    for i in range(len(nodes)):
        for entry in range(indptr[nodes[i]], indptr[nodes[i] + 1]):
            other = indices[entry]
            if places[other] < np.inf or labels[other] == labels[nodes[-1]]:
                targets[count] = places[other] if places[other] < np.inf else len(nodes)
                links[count] = affinity[entry]
                count += 1
        starts[i + 1] = starts[i + 2] = count


@jit
def _diffuse(
    starts: np.ndarray, targets: np.ndarray, links: np.ndarray, lean: np.ndarray, after: np.ndarray
) -> None:
    for node in range(len(lean)):
        change = weight = 0.0
        for entry in range(starts[node], starts[node + 1]):
            change += links[entry] * (lean[targets[entry]] - lean[node])
            weight += links[entry]
        after[node] = lean[node] + ((1 - LAZINESS) * change / weight if weight else 0.0)


@jit
def _outflows(
    starts: np.ndarray, targets: np.ndarray, links: np.ndarray, lean: np.ndarray, flows: np.ndarray
) -> None:
    """Each node's links to nodes of greater lean, less those to nodes of smaller."""
    for node in range(len(lean)):
        flow = 0.0
        for entry in range(starts[node], starts[node + 1]):
            other = lean[targets[entry]]
            flow += links[entry] * ((other > lean[node]) - (other < lean[node]))
        flows[node] = flow
