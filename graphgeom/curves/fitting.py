"""Reading what ``fit`` is given: rows of any kind, a neighbour graph, or tracks."""

from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._chunks import is_lazy, whole_rows
from graphgeom._validation import check_weights
from graphgeom.curves.base import CurveModel
from graphgeom.curves.published.segments import moved, tidied
from graphgeom.curves.space import Space
from graphgeom.curves.summary.frame import is_tame
from graphgeom.curves.summary.rows import Rows
from graphgeom.curves.summary.sample import Table
from graphgeom.curves.summary.tables import read_table
from graphgeom.curves.summary.tracks import Tracks, has_tracks
from graphgeom.graphs.arrays import to_arrays

RESERVED = (
    "mass",
    "count",
    "scatter",
)  # What a summary's nodes carry; a user's may mean otherwise.


@dataclass(frozen=True)
class Data:
    """The checked input of a fit."""

    X: Any  # the user's rows, as an array or in Dask chunks
    rows: Rows
    graph_data: dict[str, Any]
    graph: nx.Graph | None = None  # the user's neighbour graph
    track_graph: nx.Graph | None = None

    @property
    def space(self) -> Space:
        return Space.of(self.graph_data)

    @property
    def tracks(self) -> Tracks | None:
        return None if self.track_graph is None else Tracks.of(to_arrays(self.track_graph))

    @property
    def sample(self) -> Table:
        """The sample of the rows, without wild ones."""
        return self.rows.sample.take(is_tame(self.space.inward(self.rows.sample.points)))

    def means(self, groups: Any, name: str) -> np.ndarray:
        """The mean of each group of rows, which is a mask or their numbers."""
        if is_lazy(self.X):
            raise TypeError(f"{name} needs X in memory. Pass X.compute(), or give a root instead.")
        means = [
            self.space.inward(self.X[_selected(rows, len(self.X), name)]).mean(axis=0)
            for rows in groups
        ]
        if not means:
            raise ValueError(f"{name} is empty. Pass a list of groups of rows, or leave it out.")
        return self.space.outward(np.array(means))


def _selected(rows: Any, n_rows: int, name: str) -> np.ndarray:
    index = np.atleast_1d(np.asarray(rows))
    if index.dtype == object and all(isinstance(value, bool | np.bool_) for value in index):
        index = index.astype(bool)
    if index.dtype == bool and index.shape == (n_rows,):
        index = index.nonzero()[0]
    if not index.size:
        raise ValueError(f"{name} selects no row. Check its mask or numbers.")
    if (
        index.dtype.kind not in "iu"
        or index.ndim != 1
        or not -n_rows <= index.min() <= index.max() < n_rows
    ):
        raise ValueError(
            f"Rows in {name} must be given as a mask of {n_rows} booleans or as numbers from 0 to "
            f"{n_rows - 1}; ends is a list of such groups."
        )
    return index


class FittedCurves(CurveModel):
    """Base of the estimators that find curves in rows."""

    def _read(
        self,
        X: Any,
        sample_weight: Any,
        distances: Any = None,
        metric: str = "euclidean",
        *,
        standardize: bool = False,
    ) -> Data:
        if isinstance(X, nx.Graph):
            own = Space.of(X.graph)
            graph_data = (
                own if own.on_earth else Space.named(metric, X.graph.get("columns"))
            ).graph_data
        else:
            X, graph_data = read_table(X, metric)
        graph, self._crs = None, graph_data.get("crs")
        if is_lazy(X) and distances is None:
            self._check_columns(whole_rows(X), reset=True)
        else:
            X, graph = self._data(X, distances=distances)
            if X is None:
                raise ValueError(
                    "The graph's nodes have no 'pos'. Give each its coordinates as 'pos'."
                )
            if Space.of(graph_data).on_earth:
                Space.of(graph_data).inward(X)  # An error should name the user's row.
        if hasattr(self, "feature_names_in_"):
            graph_data["columns"] = tuple(self.feature_names_in_)
        data = Data(X, Rows(X, sample_weight), graph_data)
        if standardize:
            data = replace(data, graph_data=graph_data | _standardizing(data).graph_data)
        return data if graph is None else _with_graph(data, graph, sample_weight)

    def _curve_stage(self, stage: str, G: nx.Graph) -> nx.Graph:
        """A stage whose nodes are no rows. The step's result stays in the space of ``G``."""
        if stage not in (self.graph_steps or {}):
            return self._stage(stage, G)
        edited = self._stage(stage, G.copy(), new_nodes=True).copy()
        if not any(kind != "link" for *_, kind in edited.edges(data="kind")):
            raise ValueError(f"The step for stage {stage!r} left no segment. Keep at least one.")
        edited.graph.update(G.graph)
        self.graphs_[stage] = edited
        return edited

    def _stage_in(self, space: Space, stage: str, G: nx.Graph) -> nx.Graph:
        """Show a stage's graph in the user's coordinates, and go on in Euclidean ones."""
        shown = moved(G, space.outward)
        shown.graph |= space.graph_data
        shown = self._curve_stage(stage, shown)
        if stage not in (self.graph_steps or {}):
            return G
        inward = tidied(moved(shown, space.inward))
        inward.graph.clear()
        return inward


def _standardizing(data: Data) -> Space:
    if data.space.on_earth:
        raise ValueError(
            "standardize=True would distort places on the Earth. Use only one of them."
        )
    # Wild rows would set the scales, so a first scaling only serves to find them.
    sample = data.rows.sample
    tame = sample.take(
        is_tame(Space.standardizing(sample.points, sample.weights).inward(sample.points))
    )
    return Space.standardizing(tame.points, tame.weights)


def _with_graph(data: Data, graph: nx.Graph, sample_weight: Any) -> Data:
    arrays = to_arrays(graph)
    tracked, arrays = has_tracks(arrays), replace(arrays, graph_data=data.graph_data)
    if tracked:
        return replace(
            data, rows=Tracks.of(arrays).rows(sample_weight), track_graph=arrays.to_graph()
        )
    nodes = {name: column for name, column in arrays.node_data.items() if name not in RESERVED}
    nodes["mass"] = check_weights(sample_weight, arrays.n_nodes)
    return replace(data, graph=replace(arrays, node_data=nodes).to_graph())
