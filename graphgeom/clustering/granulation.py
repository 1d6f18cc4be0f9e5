"""Granules: the clusters of a graph."""

import networkx as nx
import numpy as np

from graphgeom._parameters import Seed, Whole, check_parameter, make_rng
from graphgeom._runtime import running
from graphgeom.clustering.counts import check_count
from graphgeom.clustering.links import weigh
from graphgeom.clustering.merging import merge_to_count, natural_clusters
from graphgeom.clustering.spectral import spectral_labels
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.density import density_peaks
from graphgeom.graphs.partition import renumber

COUNTS = ("auto", "inflection", Whole(1))
METHODS = ("auto", "published")
# These measure a squared length, which does not add up along a path.
SQUARED_METRICS = ("sqeuclidean", "cosine", "correlation")


def spectral_granules(
    G: nx.Graph, n_clusters: int | str = "auto", *, method: str = "auto", random_state: Seed = None
) -> np.ndarray:
    """Cluster a graph's nodes.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph, or any other. An edge's ``weight`` is its length and its ``similarity``
        its affinity; both are optional. If no edge has a ``similarity``, it follows from the
        lengths as in `tnn_graph`. Otherwise a missing one counts as 1.
    n_clusters : "auto", "inflection" or int
        "auto" merges small pieces of the graph until the nodes or the edges thin out between any
        two adjacent clusters, and never joins components. "inflection" is `inflection_count`.
    method : "auto" or "published"
        "auto" meets a count by merging or splitting the clusters that it finds without one.
        "published" always takes the labels from k-means on the eigenvectors of the Laplacian,
        whichever rule picks their number.
    random_state : int, RandomState or Generator, optional
        Starts k-means. The defaults draw nothing.

    Returns
    -------
    ndarray
        A label for each node, in the order of ``list(G)``, numbered by first appearance.

    See Also
    --------
    granulation_graph : The graph that `SpectralGranulation` builds from a table.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> gg.spectral_granules(nx.barbell_graph(4, 0)).tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]

    References
    ----------
    Ng, Jordan and Weiss, "On spectral clustering: analysis and an algorithm", 2001.
    """
    check_parameter("n_clusters", n_clusters, *COUNTS)
    check_parameter("method", method, *METHODS)
    arrays, rng = to_arrays(G), make_rng(random_state)
    if not arrays.n_nodes:
        return np.zeros(0, int)
    if (loops := arrays.sources == arrays.indices).any():
        arrays = arrays.keep_edges(~loops)
    if arrays.metric in SQUARED_METRICS:
        arrays = arrays.with_edge_data(weight=np.sqrt(arrays.lengths))
    count = inflection_count(G) if n_clusters == "inflection" else n_clusters
    with running():
        if isinstance(count, str):
            labels = renumber(natural_clusters(arrays, weigh(arrays)))
            if method == "auto":
                return labels
            count = labels.max() + 1
        check_count(int(count), arrays.n_nodes, "nodes")
        cluster = _counted_clusters if method == "auto" else spectral_labels
        return renumber(cluster(arrays, int(count), rng))


def _counted_clusters(arrays: GraphArrays, count: int, rng: np.random.Generator) -> np.ndarray:
    """The clusters that the graph has, merged or split to a given number.

    Components come first, whether or not ``added`` edges span the gaps between them.
    """
    added = arrays.edge_values("added", default=0.0) != 0
    labels = (arrays.keep_edges(~added) if added.any() else arrays).components()
    if labels.max() + 1 == count:
        return labels
    if arrays.components().max() + 1 >= count:
        return spectral_labels(arrays, count, rng)
    weights = weigh(arrays)
    labels = renumber(natural_clusters(arrays, weights))
    if labels.max() + 1 < count:
        parted = arrays.keep_edges(labels[arrays.sources] == labels[arrays.indices])
        labels = parted.components()
        if labels.max() + 1 < count:
            return spectral_labels(parted, count, rng)
    return merge_to_count(weights.affinity, labels, count)


def inflection_count(G: nx.Graph) -> int:
    """The number of clusters by the rule of the multi-granularity principal curves paper.

    Sort the `density_peaks` downwards, and divide each drop by the next. The count is the first
    rank at which that ratio exceeds both its neighbours.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph, such as a `tnn_graph`.

    Returns
    -------
    int
        The count, or 1 if the ratios have no such peak.

    See Also
    --------
    spectral_granules : Finds a more reliable count, and the clusters.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(300, centers=[[0, 0], [9, 0], [4, 8]], random_state=0)
    >>> gg.inflection_count(gg.tnn_graph(X))
    3
    """
    drops = -np.diff(sorted(density_peaks(G).values(), reverse=True))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(np.abs(drops[:-1] / drops[1:]))
    peaks = np.flatnonzero((ratios[1:-1] > ratios[:-2]) & (ratios[1:-1] > ratios[2:]))
    return int(peaks[0]) + 2 if len(peaks) else 1
