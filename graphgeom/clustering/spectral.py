"""A given number of clusters, by k-means on the eigenvectors of the normalised Laplacian."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import KMeans

from graphgeom.clustering.coarsening import MAX_PIECES, coarsen
from graphgeom.clustering.links import weigh
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.connectivity import shortest_bridges
from graphgeom.graphs.partition import members

PIECES_PER_CLUSTER = 4
MAX_CLUSTERS = 1000
KMEANS_STARTS = 10


def spectral_labels(arrays: GraphArrays, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Label the nodes. Components are never split while there are too many, nor joined if not."""
    components = arrays.components()
    if components.max() + 1 >= n_clusters:
        return _join_components(arrays, components, n_clusters)
    if n_clusters > MAX_CLUSTERS:
        raise ValueError(
            f"n_clusters={n_clusters} needs too many eigenvectors; the limit is {MAX_CLUSTERS}. "
            "Use CURE or scikit-learn's KMeans for so many clusters."
        )
    pieces, links = coarsen(weigh(arrays).links, max(MAX_PIECES, PIECES_PER_CLUSTER * n_clusters))
    return _split_components(links, np.bincount(pieces), n_clusters, rng)[pieces]


def _join_components(arrays: GraphArrays, components: np.ndarray, n_clusters: int) -> np.ndarray:
    """Join the components across the narrowest gaps."""
    n_components = components.max() + 1
    if n_clusters in (1, n_components):
        return components % n_clusters
    if "pos" not in arrays.node_data:
        raise ValueError(
            f"The graph has {n_components} components, and without 'pos' nothing says which to "
            f"join into {n_clusters} clusters. Use more neighbours, or ask for more clusters."
        )
    sources, targets, lengths = shortest_bridges(arrays)
    used = np.argsort(lengths, kind="stable")[: n_components - n_clusters]
    ends = components[sources[used]], components[targets[used]]
    return GraphArrays.from_edges(range(n_components), *ends).components()[components]


def _split_components(
    links: csr_array, sizes: np.ndarray, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Give each component one cluster, and one more for each of the smallest eigenvalues it has."""
    components = members(connected_components(links, directed=False)[1])
    n_spare = n_clusters - len(components)
    spectra = [_spectrum(links[nodes][:, nodes].toarray(), n_spare + 1) for nodes in components]
    values = np.concatenate([values[1:] for values, _ in spectra])
    owners = np.repeat(np.arange(len(spectra)), [len(values) - 1 for values, _ in spectra])
    chosen = owners[np.argsort(values, kind="stable")[:n_spare]]
    counts = 1 + np.bincount(chosen, minlength=len(spectra))
    labels = np.empty(len(sizes), int)
    for nodes, (_, vectors), count, stop in zip(
        components, spectra, counts, np.cumsum(counts), strict=True
    ):
        labels[nodes] = stop - count + _kmeans(vectors[:, :count], sizes[nodes], rng)
    return labels


def _spectrum(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The smallest eigenvalues of ``I - D^-1/2 S D^-1/2``, and their vectors."""
    if len(links) == 1:
        return np.zeros(1), np.ones((1, 1))
    scale = links.sum(axis=1) ** -0.5
    laplacian = np.eye(len(links)) - scale[:, None] * links * scale
    return eigh(laplacian, subset_by_index=(0, min(count, len(links)) - 1))


def _kmeans(vectors: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if vectors.shape[1] == 1:
        return np.zeros(len(vectors), int)
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    model = KMeans(vectors.shape[1], n_init=KMEANS_STARTS, random_state=rng.integers(2**31))
    return model.fit(directions, sample_weight=weights).labels_
