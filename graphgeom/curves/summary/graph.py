"""The neighbour graph from which automatic curves start."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._chunks import is_lazy
from graphgeom._runtime import map_blocks, running
from graphgeom._validation import check_points
from graphgeom.curves.geometry import norm
from graphgeom.curves.space import Space
from graphgeom.curves.summary.cells import cell_moments, merge_rows, place_order
from graphgeom.curves.summary.frame import Frame, is_tame
from graphgeom.curves.summary.rows import Rows
from graphgeom.curves.summary.sample import Table
from graphgeom.curves.summary.tables import read_table, read_table_like
from graphgeom.curves.summary.tracks import Tracks
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.builders import neighbor_arrays, tnn_graph
from graphgeom.graphs.connectivity import shortest_bridges
from graphgeom.graphs.search import nearest_neighbors

N_NEIGHBORS = 8  # Enough that the graph of a noisy strand has no holes.
THINNING, N_FAR = 4, 5  # Every fourth node also has five neighbours among those, and so on.


def summary_graph(
    X: Any, *, sample_weight: Any = None, metric: str = "euclidean", like: nx.Graph | None = None
) -> nx.Graph:
    """Summarise rows as a graph in which each node has neighbours at every scale.

    Up to 32,768 distinct rows are a node each. Of more, those that lie closer together than their
    noise is wide are merged into cells, so the nodes' number follows the length of the curves.

    Parameters
    ----------
    X : array-like, DataFrame, GeoDataFrame, Dask collection, or a graph from `track_graph`
    sample_weight : array-like of shape (n_rows,), optional
    metric : {"euclidean", "lonlat"}
    like : networkx.Graph, optional
        Fitted curves, whose metric, scale and columns to use instead.

    Returns
    -------
    networkx.Graph
        A node is labelled by one of its rows. It has ``pos``, its rows' ``count`` and their weight
        as ``mass``. A cell also has ``scatter``, its rows' mean squared distance from ``pos``.

    See Also
    --------
    fit_segments : The next step.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.summary_graph(gg.datasets.make_curves("wave", 100_000, random_state=0).X)
    >>> len(G) < 10_000, int(sum(count for _, count in G.nodes(data="count")))
    (True, 100000)
    """
    with running():
        if isinstance(X, nx.Graph):
            arrays = to_arrays(X)
            rows, graph_data = Tracks.of(arrays).rows(sample_weight), arrays.graph_data
        else:
            X, graph_data = read_table(X, metric) if like is None else read_table_like(X, like)
            rows = Rows(X if is_lazy(X) else check_points(X, min_rows=2), sample_weight)
        return summarize(rows, graph_data)


def summarize(rows: Rows, graph_data: Mapping[str, Any]) -> nx.Graph:
    """`summary_graph` of checked rows."""
    space = Space.of(graph_data)
    table = rows.sample.take(is_tame(space.inward(rows.sample.points)))
    frame, more, graph_data = Frame.of(space, table.points), {}, dict(graph_data)
    if rows.is_sampled:
        rounding = frame.rounding(table.points)
        merge = partial(_cells, frame, table.typical_weight, rounding)
        tables, scatters = zip(*rows.map_tiles(merge, frame.lower), strict=True)
        table, more = Table.joined(tables), {"scatter": np.concatenate(scatters)}
        graph_data["rounding"] = rounding * frame.unit
    points = frame.lower(table.points)
    order = place_order(points)
    table, arrays = table.take(order), _neighbors(points[order], plain=rows.is_sampled)
    if space.on_earth or points.shape[1] < table.points.shape[1]:
        lengths = space.distance(_spans(arrays, space.inward(table.points)))
    else:
        lengths = arrays.lengths * frame.unit
    nodes = {"pos": table.points, "mass": table.weights, "count": table.counts}
    return replace(
        arrays.with_edge_data(weight=lengths),
        nodes=range(len(order)) if is_lazy(rows.X) else table.rows.tolist(),
        node_data=nodes | {name: column[order] for name, column in more.items()},
        graph_data=graph_data,
    ).to_graph()


def _cells(frame: Frame, typical: float, rounding: float, table: Table) -> tuple[Table, np.ndarray]:
    """A tile's cells, and their scatter."""
    points, table = frame.lower(table.points), table._replace(weights=table.evidence(typical))
    labels = merge_rows(points, table.weights, rounding)
    means, scatter = cell_moments(labels, points, table.weights)
    first = np.empty(len(means), np.intp)
    first[labels] = np.arange(len(labels))
    cells = table.grouped(first, labels)
    cells = cells._replace(points=frame.shifted(cells.points, means - points[first]))
    return cells, scatter * frame.unit**2


def _neighbors(points: np.ndarray, *, plain: bool) -> GraphArrays:
    """A connected graph of near neighbours, and of those among ever fewer of the points."""
    if len(points) == 1:
        return GraphArrays(range(1), np.zeros(2), np.zeros(0), {"weight": np.zeros(0)})
    if plain:
        arrays = neighbor_arrays(points, nearest_neighbors(points, N_NEIGHBORS), exact=True)
    else:
        arrays = to_arrays(tnn_graph(points, N_NEIGHBORS))
    reach = arrays.lengths[arrays.indptr[:-1] + arrays.graph_data["n_neighbors"] - 1]
    pairs, nodes = [np.zeros(0, np.intp)], np.arange(0, len(points), THINNING)
    while len(nodes) > 1:
        distances, found = nearest_neighbors(points[nodes], min(N_FAR, len(nodes) - 1))
        u, v = np.broadcast_arrays(nodes[:, None], nodes[found])
        new = distances > np.maximum(reach[u], reach[v])
        pairs.append(np.minimum(u, v)[new] * len(points) + np.maximum(u, v)[new])
        nodes = nodes[::THINNING]
    arrays = _with_edges(arrays, *np.divmod(np.unique(np.concatenate(pairs)), len(points)))
    return _with_edges(arrays, *shortest_bridges(arrays)[:2])


def _with_edges(arrays: GraphArrays, u: np.ndarray, v: np.ndarray) -> GraphArrays:
    if not len(u):
        return arrays
    columns = dict.fromkeys(arrays.edge_data, np.zeros(len(u)))
    return arrays.add_edges(
        u, v, columns | {"weight": norm(arrays.positions[u] - arrays.positions[v])}
    )


def _spans(arrays: GraphArrays, points: np.ndarray) -> np.ndarray:
    u, v = arrays.sources, arrays.indices
    size = 2**18 // points.shape[1] + 1
    parts = map_blocks(lambda b: norm(points.take(u[b], 0) - points.take(v[b], 0)), len(u), size)
    return np.concatenate([np.zeros(0), *parts])
