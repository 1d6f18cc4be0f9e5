"""Graphs of separate straight segments."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from graphgeom.curves.geometry import norm
from graphgeom.curves.space import Space
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.columns import Columns


def segment_graph(segments: Any, *, width: Any = 0.0, mass: Any = 1.0) -> nx.Graph:
    """A graph in which segment ``i`` joins the nodes ``2 * i`` and ``2 * i + 1``.

    Parameters
    ----------
    segments : array-like of shape (n_segments, 2, n_columns)
        The two ends of each segment.
    width, mass : float or array-like of shape (n_segments,)
        The standard deviation of the noise around each segment, and its number of rows.

    Returns
    -------
    networkx.Graph
        Edges have ``kind="segment"``, ``width``, ``mass``, and their length as ``weight``.

    See Also
    --------
    fit_segments : Finds segments in data.
    link_segments, hamiltonian_path : Join them up.

    Examples
    --------
    >>> import graphgeom as gg
    >>> gg.segment_graph([[(0, 0), (3, 4)]], width=0.1)[0][1]
    {'kind': 'segment', 'weight': 5.0, 'width': 0.1, 'mass': 1.0}
    """
    ends = np.array(segments, float)
    if ends.ndim != 3 or ends.shape[1] != 2 or not np.isfinite(ends).all():
        raise ValueError(
            "segments must hold finite numbers in the shape (n_segments, 2, n_columns)."
        )
    width, mass = (np.broadcast_to(v, len(ends)).astype(float) for v in (width, mass))
    return separate_segments(ends.reshape(-1, ends.shape[2]), width, mass, {}, {})


def separate_segments(
    ends: np.ndarray, width: np.ndarray, mass: np.ndarray, nodes: Columns, graph_data: Mapping
) -> nx.Graph:
    """`segment_graph` of checked arrays, with further attributes."""
    space, first = Space.of(graph_data), np.arange(0, len(ends), 2)
    inward = space.inward(ends)
    edges = {
        "kind": np.full(len(first), "segment", object),
        "weight": space.distance(norm(inward[1::2] - inward[::2])),
        "width": width,
        "mass": mass,
    }
    nodes = {"pos": ends, **nodes}
    return GraphArrays.from_edges(
        range(len(ends)), first, first + 1, edges, nodes, graph_data
    ).to_graph()
