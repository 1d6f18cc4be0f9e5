"""Neighbour graphs, their array form, and the algorithms that every method shares."""

from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.builders import knn_graph, natural_neighbor_graph, snn_graph, tnn_graph
from graphgeom.graphs.connectivity import connect_components
from graphgeom.graphs.density import density_peaks, snn_density
from graphgeom.graphs.files import read_graphml, write_graphml
from graphgeom.graphs.precomputed import distance_graph

__all__ = [
    "GraphArrays",
    "connect_components",
    "density_peaks",
    "distance_graph",
    "knn_graph",
    "natural_neighbor_graph",
    "read_graphml",
    "snn_density",
    "snn_graph",
    "tnn_graph",
    "to_arrays",
    "write_graphml",
]
