"""The scikit-learn transformer."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self, cast

import networkx as nx
import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from graphgeom._chunks import is_lazy
from graphgeom._estimator import GraphEstimator, GraphSteps
from graphgeom._parameters import Seed, Whole
from graphgeom._runtime import running
from graphgeom._validation import check_points
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.connectivity import connect_components
from graphgeom.graphs.subspace import Subspace
from graphgeom.unrolling.atlas import Atlas
from graphgeom.unrolling.cells import cell_graph, sheet_dimension, smooth_sheet
from graphgeom.unrolling.curvature import measure_curvature
from graphgeom.unrolling.flattening import flatten_sheet, side_by_side
from graphgeom.unrolling.gaps import brace_sheet, join_pieces
from graphgeom.unrolling.published import Stretch, connecting_graph
from graphgeom.unrolling.scale import VISIBLE
from graphgeom.unrolling.shortcuts import remove_shortcuts
from graphgeom.unrolling.signal import leading_space, occupied_space
from graphgeom.unrolling.skeleton import N_LANDMARKS, geodesic_skeleton, landmark_skeleton
from graphgeom.unrolling.strays import remove_strays

LANDMARKS_PER_DIRECTION = 4
CURVED = 0.01  # Flat data and Gaussian clouds have less curvature, and a sphere has 0.03.


class Unroller(OneToOneFeatureMixin, TransformerMixin, GraphEstimator):
    """Flatten data that lie on a curved sheet, in the data's own columns and units.

    Distances along the sheet become straight distances. A direction in which the sheet does not
    bend, such as a roll's axis, stays as it is, and each row keeps its offset from the sheet. Data
    that are flat already, or lie on no sheet, come back unchanged.

    Parameters
    ----------
    n_components : int, optional
        Return this many principal coordinates of the unrolled rows, instead of the input's
        columns. The first ``dimension_`` are the flat coordinates.
    method : {"auto", "published"}
        "published" straightens one skeleton by moving every row along one direction.
    dimension : "auto" or int
        The number of directions to flatten along, for ``method="auto"``.
    n_neighbors : "auto" or int
        The neighbour count of the stage "neighbors".
    graph_steps : dict, optional
        For a stage's name, a function from graph to graph. The stages are "cells", "inliers",
        "neighbors", "sheet" and "skeleton"; the published method has "neighbors" and "skeleton".
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars on long steps.
    random_state : int, Generator or None

    Attributes
    ----------
    unrolled_ : bool
        Whether a sheet was found and flattened.
    dimension_ : int
        The sheet's dimension; without a sheet, the number of directions in which the rows vary.
    n_neighbors_ : int
    curvature_ : Curvature
        How curved the data were (``before``) and are (``after``); see `measure_curvature`.
    strays_ : ndarray of int
        The rows that lie off the sheet. They are transformed like any other.
    graphs_ : dict of networkx.Graph
        Each stage's graph, and under "flat" the sheet with each node's ``flat`` coordinates.

    See Also
    --------
    cell_graph, remove_shortcuts, flatten_sheet : The main steps, as functions of graphs.
    PrincipalCurves : For rows along curves that branch or cross.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import make_swiss_roll
    >>> X, _ = make_swiss_roll(1500, noise=0.1, random_state=0)
    >>> model = gg.Unroller(random_state=0).fit(X)
    >>> model.dimension_, model.curvature_.before > 0.5, model.curvature_.after < 0.001
    (2, True, True)
    >>> float(abs(model.inverse_transform(model.transform(X)) - X).max()) < 0.05
    True
    """

    _allowed: ClassVar[dict[str, tuple]] = {
        "n_components": (None, Whole(1)),
        "method": ("auto", "published"),
        "dimension": ("auto", Whole(1)),
        "n_neighbors": ("auto", Whole(1)),
    }

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: str = "auto",
        dimension: int | str = "auto",
        n_neighbors: int | str = "auto",
        graph_steps: GraphSteps = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.dimension = dimension
        self.n_neighbors = n_neighbors
        self.graph_steps = graph_steps
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @property
    def _stages(self) -> tuple[str, ...]:  # type: ignore[override]
        if self.method == "published":
            return "neighbors", "skeleton"
        return "cells", "inliers", "neighbors", "sheet", "skeleton"

    def fit(self, X: Any, y: Any = None, *, distances: Any = None) -> Self:
        """Find the sheet that the rows lie on.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_columns), or networkx.Graph
            A graph is taken as the stage "neighbors", and its nodes' ``pos`` as the rows.
        y : ignored
        distances : sparse matrix of shape (n_rows, n_rows), optional
            The distances from each row to its neighbours, as `KNeighborsTransformer` makes them.

        Returns
        -------
        Unroller
        """
        self._fit(X, distances)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, distances: Any = None) -> np.ndarray:
        """Fit, and unroll the same rows. The parameters are those of `fit`.

        Returns
        -------
        ndarray
            A row for each row or node. For a graph without ``pos``, the nodes' flat coordinates.
        """
        unrolled = self._fit(X, distances)
        return _reduced(self._components_, unrolled)

    def transform(self, X: Any) -> Any:
        """Unroll each row, whatever the other rows are.

        Parameters
        ----------
        X : array-like, DataFrame or Dask collection with the columns that `fit` saw

        Returns
        -------
        ndarray or Dask collection
            In the input's columns, or in ``n_components`` columns. A Dask collection stays lazy.
        """
        return self._map_rows(partial(_transform, self._motion(), self._components_), X)

    def inverse_transform(self, X: Any) -> Any:
        """Roll rows back. From the flat coordinates alone, they land on the sheet.

        Parameters
        ----------
        X : array-like or DataFrame with the columns that `transform` returns

        Returns
        -------
        ndarray of shape (n_rows, n_features_in_)
        """
        motion, components = self._motion(), self._components_
        if components is None and (is_lazy(X) or hasattr(X, "columns")):
            return self._map_rows(motion.inverse_transform, X)
        points, width = check_points(X), len(self.get_feature_names_out())
        if points.shape[1] != width:
            raise ValueError(
                f"X has {points.shape[1]} columns, but transform returns {width}. "
                "Pass rows like those it returns."
            )
        with running(self.n_jobs, self.verbose):
            return motion.inverse_transform(components.restore(points) if components else points)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The input's names, or with ``n_components``, "unroller0", "unroller1" and so on."""
        check_is_fitted(self)
        if self._components_ is None:
            return super().get_feature_names_out(input_features)
        if self._map_ is not None:
            super().get_feature_names_out(input_features)  # Checks them.
        return np.array([f"unroller{i}" for i in range(len(self._components_.variances))], object)

    def _motion(self) -> Atlas | Stretch:
        check_is_fitted(self)
        if self._map_ is None:
            raise ValueError(
                "The fitted graph has no 'pos', so there are no columns to map from or to. "
                "Use fit_transform for its nodes' flat coordinates."
            )
        return self._map_

    def _fit(self, X: Any, distances: Any) -> np.ndarray:
        with self._fitting():
            points, graph = self._data(X, distances=distances)
            self._map_: Atlas | Stretch | None = None
            self._components_: Subspace | None = None
            if points is None:
                return self._fit_bare(cast(nx.Graph, graph))
            self._check_sizes(*points.shape)
            fit = self._fit_published if self.method == "published" else self._fit_auto
            unrolled, stray = fit(points, graph)
            self.strays_ = np.flatnonzero(stray)
            if self.n_components:
                enough = stray.any() and (~stray).sum() >= self.n_components
                self._components_ = self._principal_axes(unrolled[~stray] if enough else unrolled)
            return unrolled

    def _principal_axes(self, unrolled: np.ndarray) -> Subspace:
        count = cast(int, self.n_components)
        if not self.unrolled_ and self.curvature_.before > CURVED and count < unrolled.shape[1]:
            warnings.warn(
                f"The rows are curved (curvature_.before is {self.curvature_.before:.2f}) but form "
                "no sheet that can be flattened, so the result holds their principal components. "
                f"Set dimension={count} to lay them out all the same.",
                stacklevel=2,
            )
        if not (isinstance(self._map_, Atlas) and self.unrolled_ and count <= self.dimension_):
            return leading_space(unrolled, count).leading(count)
        space = self._map_.space  # The flat coordinates lie within it.
        inner = Subspace.principal(space.reduce(unrolled)).leading(count)
        return Subspace(space.restore(inner.origin), space.axes @ inner.axes, inner.variances)

    def _check_sizes(self, n_rows: int, n_columns: int) -> None:
        for name, value in ("n_components", self.n_components), ("dimension", self.dimension):
            if (_given(value) or 0) > min(n_rows, n_columns):
                raise ValueError(
                    f"{name}={value} is too many for {n_rows} rows with n_features={n_columns}. "
                    f"Set {name} to at most {min(n_rows, n_columns)}."
                )

    def _fit_auto(
        self, points: np.ndarray, graph: nx.Graph | None
    ) -> tuple[np.ndarray, np.ndarray]:
        dimension = _given(self.dimension)
        first = (
            cell_graph(points, dimension, random_state=self.random_state)
            if graph is None
            else graph
        )
        space = occupied_space(to_arrays(first).positions, dimension or 1)
        stage = partial(self._stage_within, space)
        if graph is None:
            cells = stage("cells", _within(space, first))
            inliers = stage("inliers", remove_strays(cells))
            neighbors = stage("neighbors", smooth_sheet(inliers, _given(self.n_neighbors)))
            sheet = stage("sheet", brace_sheet(join_pieces(remove_shortcuts(neighbors))))
        else:
            neighbors = _within(space, self._given_neighbors(graph))
            sheet = stage("sheet", remove_shortcuts(neighbors))
        flat = self._flattened(sheet, stage)
        self.n_neighbors_ = neighbors.graph["n_neighbors"]
        self._map_ = atlas = Atlas.of(to_arrays(flat), space)
        if not (self.unrolled_ or dimension or flat.graph.get("clarity", VISIBLE) >= VISIBLE):
            self.dimension_ = len(space.variances)
        return atlas.transform_and_strays(points)

    def _fit_bare(self, graph: nx.Graph) -> np.ndarray:
        """Lay out a graph without positions."""
        if self.method == "published":
            raise ValueError(
                "The published method moves rows, and the graph's nodes have no 'pos'. "
                "Give them one, or use method='auto'."
            )
        neighbors = self._given_neighbors(graph, self.n_components)
        self.n_neighbors_ = neighbors.graph["n_neighbors"]
        flat = to_arrays(self._flattened(self._sheet_stage("sheet", neighbors), self._sheet_stage))
        layout = np.full((len(graph), self.dimension_), np.nan)  # A step may remove nodes.
        layout[flat.rows] = side_by_side(flat)
        self.strays_ = np.flatnonzero(np.isnan(layout[:, 0]))
        count = self.n_components or self.dimension_
        self._components_ = Subspace(
            np.zeros(self.dimension_), np.eye(self.dimension_, count), np.ones(count)
        )
        return layout

    def _given_neighbors(self, graph: nx.Graph, dimension: int | None = None) -> nx.Graph:
        """The user's graph as the stage "neighbors", with the attributes that later steps need."""
        if skipped := {"cells", "inliers"}.intersection(self.graph_steps or ()):
            raise ValueError(
                f"A given graph starts at the stage 'neighbors', so the step for {min(skipped)!r} "
                "cannot run. Remove it from graph_steps."
            )
        arrays = to_arrays(graph)
        graph.graph["dimension"] = sheet_dimension(arrays, _given(self.dimension) or dimension)
        graph.graph.setdefault("n_neighbors", max(int(arrays.degrees.min()), 1))
        return self._sheet_stage("neighbors", graph)

    def _flattened(self, sheet: nx.Graph, stage: Callable[[str, nx.Graph], nx.Graph]) -> nx.Graph:
        self.dimension_ = sheet.graph["dimension"]
        n_landmarks = max(N_LANDMARKS, LANDMARKS_PER_DIRECTION * self.dimension_)
        skeleton = stage("skeleton", landmark_skeleton(sheet, n_landmarks))
        flat = stage(
            "flat", flatten_sheet(sheet, skeleton=skeleton, force=self.dimension != "auto")
        )
        self.curvature_ = measure_curvature(flat)
        self.unrolled_: bool = not to_arrays(flat).node_data["rigid"].all()
        return flat

    def _stage_within(self, space: Subspace, stage: str, graph: nx.Graph) -> nx.Graph:
        """`_sheet_stage` for a graph along the axes of ``space``, shown in the input's columns.

        The steps would otherwise each look for those axes anew, which in wide tables is slow.
        """
        arrays = to_arrays(graph)
        shown = self._sheet_stage(
            stage, arrays.with_node_data(pos=space.restore(arrays.positions)).to_graph()
        )
        return _within(space, shown) if stage in (self.graph_steps or ()) else graph

    def _sheet_stage(self, stage: str, graph: nx.Graph) -> nx.Graph:
        """`_stage`, restoring the graph's attributes if a step built a new graph without them."""
        attributes = dict(graph.graph)
        graph = self._stage(stage, graph)
        graph.graph = attributes | graph.graph
        return graph

    def _fit_published(
        self, points: np.ndarray, graph: nx.Graph | None
    ) -> tuple[np.ndarray, np.ndarray]:
        if graph is None:
            graph = connecting_graph(points, _given(self.n_neighbors))
        graph.graph.setdefault("n_neighbors", max(int(to_arrays(graph).degrees.min()), 1))
        self.dimension_, self.n_neighbors_ = 1, graph.graph["n_neighbors"]
        graph = self._sheet_stage("neighbors", connect_components(graph))
        if self.graph_steps:  # A step may have cut the graph apart.
            graph = connect_components(graph)
        skeleton = self._stage("skeleton", geodesic_skeleton(graph, random_state=self.random_state))
        sheet = to_arrays(graph)
        self._map_ = stretch = Stretch.of(sheet, skeleton)
        self.graphs_["flat"] = sheet.with_node_data(flat=stretch.moved_nodes()).to_graph()
        self.curvature_, self.unrolled_ = (
            measure_curvature(self.graphs_["flat"]),
            stretch.length > 0,
        )
        return stretch.transform(points), ~np.isin(np.arange(len(points)), sheet.rows)


def _within(space: Subspace, graph: nx.Graph) -> nx.Graph:
    """``graph`` with each ``pos`` along the axes of ``space``, and its lengths as they were."""
    arrays = to_arrays(graph)
    arrays = arrays.with_edge_data(weight=arrays.lengths)
    return arrays.with_node_data(pos=space.reduce(arrays.positions)).to_graph()


def _given(value: Any) -> int | None:
    return None if value is None or isinstance(value, str) else int(value)


def _transform(
    motion: Atlas | Stretch, components: Subspace | None, points: np.ndarray
) -> np.ndarray:
    return _reduced(components, motion.transform(points))


def _reduced(components: Subspace | None, unrolled: np.ndarray) -> np.ndarray:
    return unrolled if components is None else components.reduce(unrolled)
