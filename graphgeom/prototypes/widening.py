"""Longer lists of neighbours for a graph that has too few, by distance along its edges."""

import heapq
from dataclasses import replace

import numpy as np

from graphgeom._runtime import jit, map_blocks
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.symmetrize import join_pairs

BLOCK_NODES = 4096  # The work between two chances to hear Ctrl-C.


def widen(arrays: GraphArrays, n_neighbors: int) -> GraphArrays:
    """Join each node to the ``n_neighbors`` that its shortest paths reach first."""
    shape = (arrays.n_nodes, n_neighbors)
    graph = arrays.indptr, arrays.indices, arrays.lengths
    lengths, targets = np.empty(shape), np.full(shape, -1, np.int32)

    def search(block: slice) -> None:
        scratch = np.full(arrays.n_nodes, -1, np.int32), np.empty(arrays.n_nodes)
        _nearest_by_path(graph, block.start, *scratch, lengths[block], targets[block])

    map_blocks(search, arrays.n_nodes, BLOCK_NODES, "paths")
    found = targets >= 0
    wide = join_pairs(arrays.n_nodes, np.nonzero(found)[0], targets[found], lengths[found])
    graph_data = {"n_neighbors": n_neighbors}
    return replace(wide, nodes=arrays.nodes, node_data=arrays.node_data, graph_data=graph_data)


@jit
def _nearest_by_path(
    graph: tuple,
    first: int,
    seen_from: np.ndarray,
    shortest: np.ndarray,
    lengths: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Dijkstra's search from each node of a block, cut off when the node's list is full."""
    indptr, indices, steps = graph
    for row in range(len(targets)):
        source, count = first + row, 0
        heap: list[tuple] = [(0.0, source)]
        seen_from[source], shortest[source] = source, 0.0
        while heap and count < targets.shape[1]:
            length, node = heapq.heappop(heap)
            if length > shortest[node]:
                continue
            if node != source:
                lengths[row, count], targets[row, count] = length, node
                count += 1
            for entry in range(indptr[node], indptr[node + 1]):
                other, onward = indices[entry], length + steps[entry]
                if seen_from[other] != source or onward < shortest[other]:
                    seen_from[other], shortest[other] = source, onward
                    heapq.heappush(heap, (onward, np.int64(other)))
