"""Tracks: rows that were recorded one after another."""

from dataclasses import dataclass
from typing import Any, Self

import networkx as nx
import numpy as np

from graphgeom._validation import check_points, check_weights
from graphgeom.curves.geometry import angle, norm, unit
from graphgeom.curves.space import Space
from graphgeom.curves.summary.rows import Rows
from graphgeom.curves.summary.tables import read_table
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.search import nearest_neighbors

STRAIGHT = 0.7  # In radians. A track that turns more at a fix may have turned anywhere near it.
JUMP = 4  # A step this many times as long as the longer one beside it is no evidence of a way.
CROWD, AROUND = 64, 4  # With so many fixes within so many steps, the points say enough.
FILLED = 0.7  # In fixes: the weight of a row that is filled in.
SHARES = np.array([0.25, 0.5, 0.75])[:, None, None]  # Where along a step rows are filled in.


def track_graph(X: Any, tracks: Any, *, times: Any = None, metric: str = "euclidean") -> nx.Graph:
    """Join the consecutive fixes of each track, for `PrincipalCurves.fit`.

    Parameters
    ----------
    X : array-like, DataFrame or GeoDataFrame of shape (n_rows, n_columns)
        The fixes, in any order if there are ``times``.
    tracks : array-like of shape (n_rows,)
        Each fix's track, as a number or a name.
    times : array-like of shape (n_rows,), optional
        Numbers or datetimes. Without them, a track's fixes are in the order of their rows.
    metric : {"euclidean", "lonlat"}

    Returns
    -------
    networkx.Graph
        Node ``i`` is row ``i``. Edges have ``kind="track"``, and as ``first`` the earlier node.

    See Also
    --------
    PrincipalCurves : Makes a map of the tracks.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.track_graph([[0, 0], [9, 9], [3, 4]], ["a", "b", "a"], times=[7, 0, 5])
    >>> list(G.edges(data=True))
    [(0, 2, {'kind': 'track', 'first': 2, 'weight': 5.0})]
    """
    X, graph_data = read_table(X, metric)
    points, space = check_points(X), Space.of(graph_data)
    track = _ranks(tracks, len(points), "tracks")
    if times is not None and isinstance(next(iter(times), None), str):
        raise ValueError("times holds text. Convert it first, as with pandas.to_datetime.")
    time = np.arange(len(points)) if times is None else _ranks(times, len(points), "times")
    order = np.lexsort((time, track))
    same = track[order[1:]] == track[order[:-1]]
    first, second, inward = order[:-1][same], order[1:][same], space.inward(points)
    edge_data = {
        "kind": np.full(len(first), "track", object),
        "first": first,
        "weight": space.distance(norm(inward[second] - inward[first])),
    }
    nodes, graph_data = {"pos": points.copy()}, graph_data | {"tracks": True}
    return GraphArrays.from_edges(
        range(len(points)), first, second, edge_data, nodes, graph_data
    ).to_graph()


def _ranks(values: Any, n_rows: int, name: str) -> np.ndarray:
    column = np.asarray(values)
    if column.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {column.shape}. Pass one value for each of {n_rows} rows."
        )
    if column.dtype == object:
        missing = np.array([str(value) in ("None", "nan", "NaT", "<NA>") for value in column])
    else:
        missing = column != column
    if missing.any():
        raise ValueError(f"{name} is missing in row {missing.argmax()}. Drop such rows.")
    try:
        return np.unique(column, return_inverse=True)[1]
    except TypeError:
        raise ValueError(f"{name} mixes text and numbers. Convert it to one of them.") from None


def has_tracks(arrays: GraphArrays) -> bool:
    """Whether the graph is from `track_graph`, or has edges like those."""
    kinds = arrays.edge_data.get("kind", np.zeros(0, object))
    return bool(arrays.graph_data.get("tracks") or (kinds == "track").any())


@dataclass(frozen=True)
class Tracks:
    """Fixes, and the steps from one to the next."""

    points: np.ndarray
    space: Space
    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of(cls, arrays: GraphArrays) -> Self:
        """An edge that does not say which of its nodes came first runs in their order."""
        u, v = arrays.sources, arrays.indices
        first = arrays.edge_values("first", default=np.nan)
        forward = np.where(np.isnan(first), u < v, first == arrays.rows[u])
        return cls(arrays.positions.copy(), Space.of(arrays.graph_data), u[forward], v[forward])

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """The step before each step and the one after it; or at a track's end, itself."""
        own = np.arange(len(self.starts))
        into, out_of = np.full((2, len(self.points)), -1)
        into[self.stops], out_of[self.starts] = own, own
        before, after = into[self.starts], out_of[self.stops]
        return np.where(before < 0, own, before), np.where(after < 0, own, after)

    def rows(self, sample_weight: Any) -> Rows:
        """The fixes, and further rows along each step that shows which way its track went.

        That is a step in line with those before and after it, in a place with few other fixes.
        """
        points, weights = (
            self.space.inward(self.points),
            check_weights(sample_weight, len(self.points)),
        )
        steps, (before, after) = points[self.stops] - points[self.starts], self.neighbours()
        lengths, headings = norm(steps), unit(steps)
        turn = np.maximum(angle(steps, steps[before]), angle(steps, steps[after]))
        beside = np.maximum(lengths[before], lengths[after])
        sure = (turn < STRAIGHT) & (lengths < JUMP * beside) & (lengths > 0) & (before != after)
        middles = points[self.starts[sure]] + steps[sure] / 2
        sure[sure] = (
            nearest_neighbors(points, CROWD, middles).distances[:, -1] > AROUND * lengths[sure]
        )
        # A parabola through the step's ends, which bends as the steps beside it do.
        bow = (headings[before] - headings[after]) * lengths[:, None] / 4
        filled = points[self.starts[sure]] + SHARES * (steps[sure] + (1 - SHARES) * bow[sure])
        weight = np.minimum(weights[self.starts], weights[self.stops])[sure] * FILLED
        filled = self.space.outward(filled.reshape(-1, points.shape[1]))
        return Rows(
            np.vstack([self.points, filled]),
            np.append(weights, [weight] * len(SHARES)),
            len(points),
        )
