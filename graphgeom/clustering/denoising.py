"""Dropping the nodes that come before the knee of the sorted densities."""

from typing import Any

import networkx as nx
import numpy as np

from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.density import snn_density

NOISE_SHARE = 0.1  # A larger sparse part is a sparse cluster, not noise.
KNEE_RISE = 2  # Within a cluster, sorted densities rise by far smaller factors.


def drop_sparse_nodes(G: nx.Graph, classes: Any = None) -> nx.Graph:
    """Remove the nodes whose `snn_density` lies before the knee. The rest gain a ``density``.

    The knee is the widest step among the lowest tenth of the sorted densities at which the density
    more than doubles. Without such a step, no node is removed.

    Parameters
    ----------
    G : networkx.Graph
        Usually an `snn_graph`.
    classes : sequence, optional
        A class for each node, in the order of ``list(G)``. A class that would vanish stays whole.

    Returns
    -------
    networkx.Graph
        A new graph of the nodes that are kept, with their labels.

    See Also
    --------
    snn_density : The density that is sorted.
    PSCURE : Denoises in this way before it selects prototypes.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.snn_graph([[x] for x in [*range(19), 100]], 4)
    >>> set(G) - set(gg.drop_sparse_nodes(G))
    {19}
    """
    arrays = to_arrays(G)
    density = np.fromiter(snn_density(G).values(), float, arrays.n_nodes)
    keep = density > _knee(density)
    if classes is not None:
        classes = np.asarray(classes)
        if classes.shape != keep.shape:
            raise ValueError(
                f"classes has shape {classes.shape}. Pass one class for each of {len(keep)} nodes."
            )
        keep |= ~np.isin(classes, classes[keep])
    return arrays.with_node_data(density=density).keep_nodes(keep).to_graph()


def _knee(density: np.ndarray) -> float:
    """The highest density of the noise."""
    lowest = np.sort(density)[: int(NOISE_SHARE * len(density)) + 1]
    rises = np.where(lowest[1:] > KNEE_RISE * lowest[:-1], np.diff(lowest), 0)
    return lowest[rises.argmax()] if rises.any() else -np.inf
