"""Distances that the user has computed: a dense matrix of all pairs, or a sparse one of some."""

from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import coo_array, issparse

from graphgeom._validation import Matrix, check_points
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.symmetrize import join_pairs

SYMMETRY = 1e-6  # Distances computed from dot products agree to about single precision.


def distance_graph(distances: Any) -> nx.Graph:
    """The graph of a sparse distance matrix, with an edge for each stored entry.

    The matrix need not be symmetric: two rows are joined if either lists the other, and of two
    stored distances the smaller counts. A stored zero is an edge of length zero. The diagonal is
    ignored.

    Parameters
    ----------
    distances : sparse matrix of shape (n_rows, n_rows)
        Such as the result of scikit-learn's ``KNeighborsTransformer``, or Scanpy's
        ``obsp["distances"]``. Its values are lengths, not affinities.

    Returns
    -------
    networkx.Graph
        Node ``i`` is row ``i``, and has no ``pos``. An edge's ``weight`` is its distance.

    See Also
    --------
    knn_graph : With ``metric="precomputed"``, keeps only each row's nearest.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.neighbors import KNeighborsTransformer
    >>> D = KNeighborsTransformer(n_neighbors=1).fit_transform([[0], [0], [4], [7]])
    >>> list(gg.distance_graph(D).edges(data="weight"))
    [(0, 1, 0.0), (2, 3, 3.0)]
    """
    return replace(distance_arrays(distances), graph_data={"metric": "precomputed"}).to_graph()


def distance_arrays(distances: Any, name: str = "distances") -> GraphArrays:
    """The arrays of `distance_graph`."""
    if not issparse(distances):
        raise TypeError(
            f"{name} must be a SciPy sparse matrix of the distances between neighbours, not "
            f"{type(distances).__name__}. From a dense matrix D of all distances, make one with "
            "KNeighborsTransformer(metric='precomputed').fit_transform(D)."
        )
    pairs = coo_array(_square(check_points(distances, name=name, sparse=True), name))
    apart = pairs.row != pairs.col
    return join_pairs(pairs.shape[0], pairs.row[apart], pairs.col[apart], pairs.data[apart])


def symmetric_distances(distances: Matrix) -> Matrix:
    """A checked table as an exactly symmetric matrix of distances, dense or sparse as it came."""
    if issparse(distances):
        return distance_arrays(distances, "X").matrix()
    distances = _square(distances, "X")
    if np.abs(distances - distances.T).max() > SYMMETRY * distances.max():
        raise ValueError(
            "With metric='precomputed', a dense X must be a square, symmetric matrix. Pass the "
            "distances to some neighbours only as a sparse matrix."
        )
    return np.minimum(distances, distances.T)


def _square(distances: Matrix, name: str) -> Matrix:
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(
            f"{name} has shape {distances.shape}, but precomputed distances are a square, "
            "symmetric matrix. For rows of coordinates, choose another metric."
        )
    if distances.min() < 0:
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        raise ValueError(
            f"Negative values in data: row {row}, column {column} of {name} is "
            f"{distances.min():g}. Precomputed distances are lengths, so pass none below 0."
        )
    return distances
