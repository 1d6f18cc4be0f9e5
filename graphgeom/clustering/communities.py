"""Small communities of a graph, by the Louvain method (Blondel et al., 2008)."""

import numpy as np
from scipy.sparse import csr_array

from graphgeom._runtime import jit
from graphgeom.clustering.coarsening import contract, kernel_form

# A larger graph is judged as if it had this many nodes. Otherwise its communities would grow with
# it, and swallow small clusters.
MAX_NODES = 5000
MAX_SWEEPS = 30  # Nearly all nodes have settled long before.
MIN_GAIN = 1e-9  # Of a node's degree: far above rounding error, which must move no node.


def louvain(affinity: csr_array, resolution: float) -> np.ndarray:
    """Label the nodes for high modularity. Nodes and whole communities move by turns."""
    price = resolution * max(affinity.shape[0] / MAX_NODES, 1) / (affinity.data.sum() or 1.0)
    labels = move_nodes(affinity, np.arange(affinity.shape[0]), price)
    while True:
        groups = move_nodes(contract(affinity, labels), np.arange(labels.max() + 1), price)
        if groups.max() == labels.max():
            return labels
        labels = move_nodes(affinity, groups[labels], price)


def move_nodes(links: csr_array, labels: np.ndarray, price: float = 0.0) -> np.ndarray:
    """Move each node to the group that it links to most, less ``price`` times both their volumes.

    Nodes move in order of degree, so their numbering matters only in ties. Emptied groups vanish.
    """
    labels, degrees = labels.astype(np.int64), links.sum(axis=1)
    scratch = np.ones(len(labels), bool), np.zeros(len(labels)), np.empty_like(labels)
    order, volumes = np.argsort(-degrees, kind="stable"), np.bincount(labels, degrees)
    _sweep(*kernel_form(links), degrees, order, price, labels, volumes, *scratch)
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


@jit
def _sweep(
    indptr: np.ndarray,
    indices: np.ndarray,
    links: np.ndarray,
    degrees: np.ndarray,
    order: np.ndarray,
    price: float,
    labels: np.ndarray,
    volumes: np.ndarray,
    unsettled: np.ndarray,
    pull: np.ndarray,
    met: np.ndarray,
) -> None:
    """Update ``labels`` and ``volumes``. A node is visited again only after a neighbour moves."""
    for _ in range(MAX_SWEEPS):
        for node in order:
            if not unsettled[node]:
                continue
            unsettled[node], n_met, home, cost = False, 0, labels[node], price * degrees[node]
            for entry in range(indptr[node], indptr[node + 1]):
                if indices[entry] != node:
                    met[n_met] = group = labels[indices[entry]]
                    n_met += pull[group] == 0
                    pull[group] += links[entry]
            volumes[home] -= degrees[node]
            best, most = home, pull[home] - cost * volumes[home] + MIN_GAIN * degrees[node]
            for i in range(n_met):
                gain, pull[met[i]] = pull[met[i]] - cost * volumes[met[i]], 0.0
                if gain > most:
                    best, most = met[i], gain
            labels[node] = best
            volumes[best] += degrees[node]
            if best != home:
                for entry in range(indptr[node], indptr[node + 1]):
                    unsettled[indices[entry]] |= labels[indices[entry]] != best
