"""The estimator for principal curves: the automatic method and the published one."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np

from graphgeom._chunks import is_lazy, map_tasks
from graphgeom._estimator import GraphSteps
from graphgeom._parameters import FLAG, POSITIVE, Number, Seed, Whole
from graphgeom._runtime import progress
from graphgeom.clustering import spectral_granules
from graphgeom.curves.cloud import Cloud
from graphgeom.curves.fitting import Data, FittedCurves
from graphgeom.curves.linking.junctions import resolve_junctions
from graphgeom.curves.linking.lineages import Lineages
from graphgeom.curves.linking.search import refine_network
from graphgeom.curves.linking.topology import force_topology
from graphgeom.curves.linking.touching import fit_segments, link_segments
from graphgeom.curves.projection.rooting import place_roots
from graphgeom.curves.published.granules import (
    join_granules,
    large_granules,
    row_graph,
    split_granules,
)
from graphgeom.curves.published.hamiltonian import MAX_PIECES, hamiltonian_path
from graphgeom.curves.published.ksegments import soft_segments
from graphgeom.curves.published.pruning import prune_false_edges, prune_overlapping_segments
from graphgeom.curves.schema import node_values
from graphgeom.curves.segments.graph import segment_graph
from graphgeom.curves.smoothing.curves import SMOOTHNESS, smooth_curves
from graphgeom.curves.summary.graph import summarize
from graphgeom.graphs.arrays import to_arrays

OWN_PARAMETERS = {
    "auto": ("topology", "crossings", "smoothness", "resolution", "end_points"),
    "published": (
        "n_granules",
        "n_neighbors",
        "max_segments",
        "noise",
        "angle_penalty",
        "link_threshold",
        "overlap_tolerance",
    ),
}


class PrincipalCurves(FittedCurves):
    """Smooth curves through the middle of a point cloud, with their number and shape found too.

    Parameters
    ----------
    method : {"auto", "published"}
        "auto" finds the network with the best `score_curves`, and smooths it. "published" is
        TNNSC_SK, which draws open polylines through each spectral granule. A parameter of the one
        is refused under the other.
    root : array-like, optional
        Positions start at the nearest point of the curves. With one root, "auto" joins all curves
        into one network; with a list of several, each is for a component of its own. By default
        positions start at the end that is farthest from the middle of the rows.
    metric : {"euclidean", "lonlat"}
        With "lonlat", the columns are longitude, latitude and perhaps altitude in metres, in that
        order unless their names say otherwise. Lengths are degrees of arc. For a GeoDataFrame the
        CRS decides instead, and lengths are metres.
    standardize : bool
        Divide each column by its standard deviation while fitting. Curves are returned in the
        user's units; lengths are in standard deviations.
    topology : {"auto", "path", "loop", "tree"}
        For "auto": exactly one of that kind, even across gaps.
    crossings : {"pass", "junction"}
        For "auto": whether strands that cross stay separate, or meet as roads do.
    end_points : array-like of shape (2, n_columns), optional
        For "auto": draw one path from exactly the first point to exactly the second.
    smoothness : float
        For "auto": above 1 for stiffer curves than the data call for; try 10 and 0.1.
    resolution : float or "auto"
        For "auto": strands closer than this length are one.
    n_granules, n_neighbors : optional
        For "published": see ``n_clusters`` and ``n_neighbors`` in `SpectralGranulation`.
    max_segments, noise, angle_penalty : optional
        For "published": see `SoftKSegments`.
    link_threshold, overlap_tolerance : float
        For "published": see `prune_false_edges` and `prune_overlapping_segments`.
    graph_steps : dict, optional
        Functions for the stages "neighbors", "segments" and "links".
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars.
    random_state : int, optional
        For spectral granulation. The default method draws no random numbers.

    Attributes
    ----------
    graph_ : networkx.Graph
        The curves, vertex by vertex. Nodes have ``pos``.
    curves_ : list of ndarray
        The vertices of each curve between ends and junctions, in order of position. A loop repeats
        its first vertex.
    network_ : networkx.MultiGraph
        Ends and junctions, with an edge for each curve. It has the curve's index as ``curve``, its
        length as ``weight``, its ``vertices`` and the node where they start as ``first``; the
        ``count`` of its rows and their root mean square distance as ``width``; and ``confidence``,
        from 0 to 1. After tracks, ``forward`` and ``backward`` count their passes.
    labels_ : ndarray
        Each row's connected component, the longest being 0, or -1 for clutter.
    graphs_ : dict
        The graph of each stage.

    See Also
    --------
    summary_graph, fit_segments, link_segments, refine_network, resolve_junctions, force_topology,
    smooth_curves : The steps of the automatic method.
    track_graph : For rows that were recorded along trips.
    SoftKSegments : One polyline through everything.

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> angle = np.linspace(0, 2 * np.pi, 500)
    >>> X = np.c_[np.cos(angle), np.sin(angle)] + np.random.default_rng(0).normal(0, 0.05, (500, 2))
    >>> model = gg.PrincipalCurves().fit(X)
    >>> len(model.curves_), round(model.graph_.size("weight"), 1)
    (1, 6.3)
    """

    _stages = ("neighbors", "segments", "links")
    _allowed: ClassVar[dict[str, tuple]] = {
        "method": ("auto", "published"),
        "n_granules": ("auto", "inflection", Whole(1)),
        "topology": ("auto", "path", "loop", "tree"),
        "crossings": ("pass", "junction"),
        "smoothness": (SMOOTHNESS,),
        "resolution": ("auto", POSITIVE),
        "metric": ("euclidean", "lonlat"),
        "standardize": FLAG,
        "n_neighbors": (Whole(1),),
        "max_segments": (None, Whole(1, MAX_PIECES)),
        "noise": (None, POSITIVE),
        "angle_penalty": (None, Number()),
        "link_threshold": (Number(),),
        "overlap_tolerance": (Number(),),
    }

    def __init__(
        self,
        *,
        method: str = "auto",
        n_granules: int | str = "auto",
        topology: str = "auto",
        crossings: str = "pass",
        root: Any = None,
        end_points: Any = None,
        smoothness: float = 1.0,
        resolution: float | str = "auto",
        metric: str = "euclidean",
        standardize: bool = False,
        n_neighbors: int = 8,
        max_segments: int | None = None,
        noise: float | None = None,
        angle_penalty: float | None = None,
        link_threshold: float = 0.3,
        overlap_tolerance: float = 3.0,
        graph_steps: GraphSteps = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.method = method
        self.n_granules = n_granules
        self.topology = topology
        self.crossings = crossings
        self.root = root
        self.end_points = end_points
        self.smoothness = smoothness
        self.resolution = resolution
        self.metric = metric
        self.standardize = standardize
        self.n_neighbors = n_neighbors
        self.max_segments = max_segments
        self.noise = noise
        self.angle_penalty = angle_penalty
        self.link_threshold = link_threshold
        self.overlap_tolerance = overlap_tolerance
        self.graph_steps = graph_steps
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: None = None,
        sample_weight: Any = None,
        *,
        distances: Any = None,
        start: Any = None,
        ends: Any = None,
    ) -> Self:
        """Find the curves.

        Parameters
        ----------
        X : array-like, DataFrame, GeoDataFrame, Dask collection or networkx.Graph
            Rows; their neighbour graph, whose nodes have ``pos``; or a `track_graph`.
        y : None
        sample_weight : array-like of shape (n_rows,), optional
        distances : sparse matrix of shape (n_rows, n_rows), optional
            The neighbour graph of the rows, as ``KNeighborsTransformer`` makes it.
        start : array-like, optional
            The first rows, as a mask or as row numbers. Their mean is the root.
        ends : list of array-like, optional
            Groups of last rows, each of which gets a leaf.

        Returns
        -------
        PrincipalCurves
        """
        with self._fitting():
            self._check_combination(start, ends)
            data = self._read(
                X, sample_weight, distances, self.metric, standardize=self.standardize
            )
            end_points = self._places(self.end_points, "end_points")
            roots = (
                self._places(self.root, "root") if start is None else data.means([start], "start")
            )
            if len(data.rows.sample.rows) == 1:
                G = segment_graph(data.rows.sample.points[[[0, 0]]])
                G.graph.update(data.graph_data)
            elif self.method == "published":
                G = self._fit_published(data)
            else:
                leaves = None if ends is None else data.means(ends, "ends")
                G = self._fit_auto(data, roots, end_points, leaves)
            if roots is None and end_points is not None:
                roots = end_points[:1]
            if roots is not None:
                G = place_roots(G, roots, trim=True)
            self._adopt(G, data.tracks)
            self._label(data.X)
        return self

    def _fit_auto(
        self,
        data: Data,
        roots: np.ndarray | None,
        end_points: np.ndarray | None,
        leaves: np.ndarray | None,
    ) -> nx.Graph:
        root = roots[0] if roots is not None and len(roots) == 1 else None
        topology = self._topology(root)
        neighbors = self._stage("neighbors", data.graph or summarize(data.rows, data.graph_data))
        # Every step takes the graph itself too; this only saves their reading it again.
        cloud = Cloud.of(neighbors, resolution=self.resolution)
        cloud = replace(cloud, map_regions=map_tasks) if is_lazy(data.X) else cloud
        G = self._curve_stage("segments", fit_segments(cloud))
        G = refine_network(link_segments(G), cloud)
        cross = self.crossings == "pass" and topology not in ("tree", "connected")
        G = resolve_junctions(G, cross=cross, tracks=data.track_graph)
        G = force_topology(G, cloud, topology, end_points=end_points, leaves=leaves)
        if root is not None and end_points is None and topology != "loop":
            lineages = Lineages.if_better(
                G,
                cloud,
                neighbors,
                root,
                own_edges=data.graph is not None or "neighbors" in (self.graph_steps or {}),
                forks=topology != "path",
                smoothness=self.smoothness,
            )
            if lineages is not None:
                return lineages.curves(self._curve_stage("links", lineages.links(leaves)))
        links = self._curve_stage("links", G)
        if "links" in (self.graph_steps or {}) and (
            kept := cloud.still_served(G, links, neighbors)
        ):
            cloud = Cloud.of(kept, resolution=self.resolution)
        return smooth_curves(links, cloud, smoothness=self.smoothness)

    def _fit_published(self, data: Data) -> nx.Graph:
        space = data.space
        G = self._stage("neighbors", data.graph or row_graph(data.sample, space, self.n_neighbors))
        labels = spectral_granules(
            G, self.n_granules, method="published", random_state=self.random_state
        )
        points, weights = space.inward(to_arrays(G).positions), node_values(to_arrays(G), "mass", 1)
        labels = np.where(weights > 0, labels, -1)
        segments = join_granules(
            soft_segments(
                points[granule],
                weights[granule],
                max_segments=self.max_segments,
                noise=self.noise,
                angle_penalty=self.angle_penalty,
            )
            for granule in progress(large_granules(labels), "granules")
        )
        segments = self._stage_in(space, "segments", segments)
        segments = prune_overlapping_segments(segments, tolerance=self.overlap_tolerance)
        links = nx.union_all(
            hamiltonian_path(granule, angle_penalty=self.angle_penalty)
            for granule in split_granules(segments)
        )
        links = prune_false_edges(
            links,
            points[labels >= 0],
            threshold=self.link_threshold,
            sample_weight=weights[labels >= 0],
        )
        self._stage_in(space, "links", nx.convert_node_labels_to_integers(links))
        return self.graphs_["links"]

    def _topology(self, root: np.ndarray | None) -> str:
        if self.end_points is not None and self.topology == "auto":
            return "path"
        return "connected" if self.topology == "auto" and root is not None else self.topology

    def _check_combination(self, start: Any, ends: Any) -> None:
        other = "auto" if self.method == "published" else "published"
        defaults = PrincipalCurves()
        for name in OWN_PARAMETERS[other]:
            if not np.array_equal(getattr(self, name), getattr(defaults, name)):
                raise ValueError(
                    f"{name} has no effect under method={self.method!r}. "
                    f"Leave it out, or use method={other!r}."
                )
        if start is not None and self.root is not None:
            raise ValueError(
                "start and root both say where positions begin. Give only one of them."
            )
        if ends is not None and (
            self.method == "published"
            or self.topology in ("path", "loop")
            or self.end_points is not None
        ):
            raise ValueError(
                "ends are the leaves of a branching network. Use method='auto' with the topology "
                "'auto' or 'tree', or for a path give end_points instead."
            )
