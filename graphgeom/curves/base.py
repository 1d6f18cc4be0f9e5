"""What a fitted model of curves can do, however the curves were found."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import networkx as nx
import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from graphgeom._chunks import is_lazy
from graphgeom._estimator import GraphEstimator
from graphgeom.curves.geometry import norm
from graphgeom.curves.projection import export, likelihood
from graphgeom.curves.projection.layout import Layout, Projection
from graphgeom.curves.projection.rooting import place_roots
from graphgeom.curves.routes import follow_tracks
from graphgeom.curves.summary.tables import coordinates, is_geometry
from graphgeom.curves.summary.tracks import Tracks
from graphgeom.graphs.arrays import to_arrays


class Path(NamedTuple):
    """The way from a root to a leaf.

    Attributes
    ----------
    curves : list of int
        Indices in ``curves_``, from the root outwards.
    vertices : ndarray
        Those curves as one polyline.
    rows : ndarray of int
        The rows on them, in order of position. Clutter is left out.

    See Also
    --------
    PrincipalCurves.paths : Returns a list of them.

    Examples
    --------
    >>> import graphgeom as gg
    >>> line = gg.PrincipalCurves.from_graph(gg.segment_graph([[(0, 0), (4, 0)]]), root=(0, 0))
    >>> line.paths([[3, 0], [1, 0]])[0].rows.tolist()
    [1, 0]
    """

    curves: list[int]
    vertices: np.ndarray
    rows: np.ndarray


class CurveModel(TransformerMixin, GraphEstimator):
    """Base of the estimators whose result is a graph of curves."""

    n_features_in_: int
    _crs: str | None = None

    @classmethod
    def from_graph(cls, G: nx.Graph, *, root: Any = None) -> Self:
        """A fitted model whose curves are those of a saved, edited or hand-made graph.

        Parameters
        ----------
        G : networkx.Graph
            Its nodes need ``pos``. Positions start at nodes with ``root=True``, and rows farther
            from a node than its ``reach`` are clutter.
        root : array-like, optional
            A point, or one for each of some components, to use instead of the marked roots.

        Returns
        -------
        PrincipalCurves

        See Also
        --------
        read_graphml, smooth_curves : Give such graphs.

        Examples
        --------
        >>> import graphgeom as gg, networkx as nx
        >>> G = nx.path_graph(3)
        >>> nx.set_node_attributes(G, {0: (0, 0), 1: (4, 0), 2: (4, 3)}, "pos")
        >>> gg.PrincipalCurves.from_graph(G, root=(0, 0)).transform([[5, 2]]).round(2).tolist()
        [[6.0, 1.0]]
        """
        model = cls()
        model.graphs_, model._crs = {}, G.graph.get("crs")
        model.n_features_in_ = to_arrays(G).positions.shape[1]
        if "columns" in G.graph:
            model.feature_names_in_ = np.array(G.graph["columns"], object)
        roots = model._places(root, "root")
        model._adopt(G if roots is None else place_roots(G, roots, trim=False))
        return model

    @cached_property
    def network_(self) -> nx.MultiGraph:
        """Ends and junctions, with one edge for each of ``curves_``."""
        return export.junction_graph(self._fitted)

    def fit_predict(self, X: Any, y: None = None, **arguments: Any) -> Any:
        """Fit, and return ``labels_``."""
        return self.fit(X, **arguments).labels_

    def predict(self, X: Any) -> Any:
        """The connected component that each row belongs to, or -1 for clutter."""
        return self._map_rows(self._fitted.labels, X)

    def transform(self, X: Any) -> Any:
        """Two columns: each row's position along the curves, and its distance from them."""
        return self._map_rows(partial(self._fitted.table, with_points=False), X)

    def project(self, X: Any) -> Projection:
        """The curve, position, distance and nearest point of each row, clutter included."""
        table = self._map_rows(partial(self._fitted.table, with_points=True), X)
        return Projection(table[:, 2].astype(np.intp), table[:, 0], table[:, 1], table[:, 3:])

    def score_samples(self, X: Any) -> Any:
        """The log likelihood of each row, on its nearest curve or as clutter."""
        return self._map_rows(partial(likelihood.log_likelihoods, self._fitted), X)

    def score(self, X: Any, y: None = None) -> float:
        """The rows' mean log likelihood. It has no penalty, so compare models on held-out rows."""
        return float(self.score_samples(X).mean())

    def points_at(self, position: Any, curve: Any = 0) -> np.ndarray:
        """The points at these positions on a curve, or on one curve each: `project`'s inverse."""
        layout = self._fitted
        position, curve = np.broadcast_arrays(np.asarray(position, float), curve)
        if curve.dtype.kind not in "iu" or ((curve < 0) | (curve >= len(self.curves_))).any():
            raise ValueError(
                f"curve must be an index in curves_, from 0 to {len(self.curves_) - 1}."
            )
        points = layout.points_at(curve.ravel().astype(np.intp), position.ravel())
        return points.reshape(*position.shape, self.n_features_in_)

    def paths(self, X: Any) -> list[Path]:
        """Each way from a root to a leaf, with the rows of ``X`` that lie on it."""
        layout, points = self._fitted, self._points(X, reset=False)
        table = layout.table(points, with_points=True)
        rows = np.argsort(table[:, 0], kind="stable")
        rows = rows[layout.labels(points)[rows] >= 0]
        return [
            Path(
                route,
                np.concatenate([self.curves_[c][min(i, 1) :] for i, c in enumerate(route)]),
                rows[np.isin(table[rows, 2], route)],
            )
            for route in layout.routes()
        ]

    def lineage_weights(self, X: Any) -> Any:
        """Each row's share in each of `paths`. Shares sum to 1, and are equal before a fork."""
        return self._map_rows(partial(likelihood.lineage_weights, self._fitted), X)

    def to_table(self) -> Any:
        """A pandas DataFrame of each vertex's curve, component, position and coordinates."""
        layout, unnamed = self._fitted, [f"x{j}" for j in range(self.n_features_in_)]
        return export.curve_table(layout, getattr(self, "feature_names_in_", unnamed))

    def to_geojson(self) -> dict[str, Any]:
        """A GeoJSON FeatureCollection of the curves, ready for `json.dump`."""
        return export.curve_features(self._fitted)

    def to_geodataframe(self) -> Any:
        """The edges of ``network_`` as lines, in the CRS of the input. Needs the ``geo`` extra."""
        return export.curve_frame(self._fitted)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # Checks the input's.
        return np.array(["position", "distance"], object)

    @property
    def _fitted(self) -> Layout:
        check_is_fitted(self)
        return self._layout

    def _fitted_columns(self, X: Any) -> Any:
        return coordinates(X, self._crs) if is_geometry(X) else super()._fitted_columns(X)

    def _places(self, value: Any, name: str) -> np.ndarray | None:
        if is_geometry(value):
            value = coordinates(value, self._crs)
        return super()._places(list(value.coords) if hasattr(value, "geom_type") else value, name)

    def _adopt(self, G: nx.Graph, tracks: Tracks | None = None) -> None:
        """Take ``G`` as the result, with true lengths, marked roots and any traffic."""
        layout = Layout(G)
        arrays, network = layout.arrays, layout.network
        sources, targets = arrays.sources, arrays.indices
        lengths = layout.space.distance(norm(network.vertices[sources] - network.vertices[targets]))
        arrays = arrays.with_edge_data(weight=lengths)
        if tracks is not None:
            passes = follow_tracks(
                network, network.at_vertices(likelihood.widths(layout)), tracks
            ).passes
            # Each edge records its traffic by the order of its nodes, which a file keeps.
            edge = np.lexsort(np.sort(network.edges).T[::-1])[
                np.unique(np.sort([sources, targets], axis=0).T, axis=0, return_inverse=True)[1]
            ]
            entry = 2 * network.strand[edge] + (network.edges[edge, 0] > network.edges[edge, 1])
            arrays = arrays.with_edge_data(ascending=passes[entry], descending=passes[entry ^ 1])
        named = (
            {"columns": tuple(self.feature_names_in_)} if hasattr(self, "feature_names_in_") else {}
        )
        layout.arrays = replace(
            arrays.with_node_data(root=np.isin(np.arange(arrays.n_nodes), layout.roots)),
            graph_data={**arrays.graph_data, **layout.space.graph_data, **named},
        )
        self._layout, self.graph_, self.curves_ = layout, layout.arrays.to_graph(), layout.curves

    def _label(self, X: Any) -> None:
        self.labels_ = self.predict(X) if is_lazy(X) else self._layout.labels(X)
