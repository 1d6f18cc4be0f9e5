"""Granulation, CURE, scattered representatives and denoising."""

from graphgeom.clustering.cure import CURE
from graphgeom.clustering.denoising import drop_sparse_nodes
from graphgeom.clustering.estimator import SpectralGranulation
from graphgeom.clustering.granulation import inflection_count, spectral_granules
from graphgeom.clustering.merge_tree import cure_tree, cut_merge_tree
from graphgeom.clustering.neighbors import granulation_graph
from graphgeom.clustering.representatives import max_min_representatives

__all__ = [
    "CURE",
    "SpectralGranulation",
    "cure_tree",
    "cut_merge_tree",
    "drop_sparse_nodes",
    "granulation_graph",
    "inflection_count",
    "max_min_representatives",
    "spectral_granules",
]
