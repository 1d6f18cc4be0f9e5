"""How likely new rows are under finished curves, and under each of their lineages."""

import numpy as np
from scipy.special import softmax

from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.projection.layout import Layout
from graphgeom.curves.score.profiles import CAP, Section


def log_likelihoods(layout: Layout, points: np.ndarray) -> np.ndarray:
    """The log density of each row: on its nearest curve, or as clutter."""
    network, section, (edge, distance) = (
        layout.network,
        Section.of(points.shape[1]),
        layout.nearest(points),
    )
    width, hollow = widths(layout), layout.on_edges("hollow", 0)
    density = layout.on_edges("density", 1 / (network.lengths.sum() + width[0])) + 1e-300
    caps = CAP * width * (network.degrees[network.edges] == 1).sum(axis=1)
    density /= 1 + density @ caps
    variance = np.maximum(width**2 - hollow**2 / 2, 1e-4 * width**2)
    peak = section.log_peak - section.across / 2 * np.log(variance)
    wall = -np.log(2 * np.pi * (hollow + 1e-300) * np.sqrt(2 * np.pi * variance))
    level = np.log(density) + np.where(hollow > 0, np.minimum(wall, peak), peak)
    fall = section.power * np.log1p(
        (distance - hollow[edge]) ** 2 / (section.freedom * variance[edge])
    )
    clutter = layout.arrays.graph_data.get("log_clutter", -np.inf)
    return np.logaddexp(level[edge] - fall, clutter) - np.log(layout.space.scale or 1).sum()


def lineage_weights(layout: Layout, points: np.ndarray) -> np.ndarray:
    """Each row's share in each route, by its distance from it in local deviations of the noise."""
    network, inward = layout.network, layout.space.inward(points)
    squares = np.array(
        [
            EdgeIndex(network.vertices, edges).locate(inward).distance ** 2
            for edges in np.split(network.edges, network.offsets[1:-1])
        ]
    )
    nearest = np.column_stack([squares[route].min(axis=0) for route in layout.routes()])
    return softmax(-nearest / (2 * widths(layout)[layout.nearest(points)[0], None] ** 2), axis=1)


def widths(layout: Layout) -> np.ndarray:
    """The noise's deviation at each edge: its nodes', or its own, or a hundredth of the curves."""
    width = layout.on_edges("width", np.nan)
    width = np.where(width > 0, width, layout.edge_values("width"))
    known = width[width > 0]
    return np.where(
        width > 0, width, np.median(known) if len(known) else layout.length.sum() / 100 or 1.0
    )
