"""Principal curves, and the graph functions that they are made from."""

from graphgeom.curves.base import Path
from graphgeom.curves.estimators import PrincipalCurves
from graphgeom.curves.linking.junctions import resolve_junctions
from graphgeom.curves.linking.search import (
    link_free_ends,
    prune_branches,
    refine_network,
    score_curves,
)
from graphgeom.curves.linking.topology import force_topology
from graphgeom.curves.linking.touching import fit_segments, link_segments
from graphgeom.curves.projection.layout import Projection
from graphgeom.curves.published.hamiltonian import hamiltonian_path
from graphgeom.curves.published.pruning import prune_false_edges, prune_overlapping_segments
from graphgeom.curves.segments.graph import segment_graph
from graphgeom.curves.smoothing.curves import smooth_curves
from graphgeom.curves.soft_k_segments import SoftKSegments
from graphgeom.curves.summary.graph import summary_graph
from graphgeom.curves.summary.tracks import track_graph

__all__ = [
    "Path",
    "PrincipalCurves",
    "Projection",
    "SoftKSegments",
    "fit_segments",
    "force_topology",
    "hamiltonian_path",
    "link_free_ends",
    "link_segments",
    "prune_branches",
    "prune_false_edges",
    "prune_overlapping_segments",
    "refine_network",
    "resolve_junctions",
    "score_curves",
    "segment_graph",
    "smooth_curves",
    "summary_graph",
    "track_graph",
]
