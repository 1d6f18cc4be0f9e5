"""The dimension of a sheet, and the size of the cells at which it looks flattest.

A patch of small cells sees only noise, and one of large cells sees curvature or the next layer. In
between, the patch's variances drop sharply after as many directions as the sheet has dimensions.
The cells are even in space, so replicates, clumps and scan lines do not change what a patch sees.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.nets import Net, growing_nets
from graphgeom.graphs.search import Neighbors, nearest_neighbors
from graphgeom.graphs.symmetrize import symmetrize
from graphgeom.unrolling.layouts import landmark_layout
from graphgeom.unrolling.planes import fit_planes

N_PROBES = 64
PATCH_CELLS = {8: range(1, 2), 16: range(2, 4), 32: range(4, 8)}  # For these dimensions.
MAX_DIMENSION = 7
PATH_PATCH_NODES = 150  # Paths zigzag, so their patches must be several edges wide.
PATH_NOISE = 0.02  # Of the largest variance: what the zigzag adds in any direction.
FULL_CELL_ROWS = 4  # Such cells tile a sheet without voids,
MAX_PATCH_RADIUS = 7.0  # so a patch of more cell radii than this spans separate clusters.
MIN_SURFACE_CELLS = 80  # Fewer full cells of clusters may lie on a surface by chance.
MAX_PATCH_SHARE = 0.35  # Of the cells. A larger patch is no longer local.

# Clarity is the drop in variance, over the drop that shapeless rows show. Blobs stay below 1.3.
VISIBLE = 1.9
CLEAR = 15.0  # Beyond this, a clearer patch gives no better tangents.
NEAR_PEAK = 0.4  # Short of the peak, where patches begin to touch the next layer.
MIN_GUESS_CELLS = 200  # Among fewer, a faint drop is as likely to be chance.
AMPLE_CELLS = 1200  # Clear cells may grow until there are only so many,
AMPLE_PER_ROOT_ROW = 5  # or this times the root of the row count.
MAX_OVER_AMPLE = 4  # Tightly wound sheets may take this many times more.

BENT = 3.0  # A sheet is bent if its variance off one plane is this many times a patch's.
MIN_MAIN_SHARE = 0.3  # Of the rows. Scan lines have fewer each, and together make a surface.
CURVE_ASPECT = 30.0  # A band this many times longer than wide is a curve, whatever fills it.
BELL_KURTOSIS = 2.4  # Across a band, noise gives about 3 and an evenly filled ribbon 1.8.
BAND_ROWS = 48
MEDIAN_SQUARE = 0.455  # Of a standard normal variable.


class Cells(NamedTuple):
    """The mean and the number of the rows in each cell."""

    means: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, homes: np.ndarray) -> Self:
        """Gather each row in the cell numbered in ``homes``."""
        counts = np.bincount(homes)
        adding = csr_array((np.ones(len(homes)), homes, np.arange(len(homes) + 1))).T
        return cls(adding @ points / counts[:, None], counts)


class Scale(NamedTuple):
    """How clearly patches of ``cells``, with this ``radius``, look flat in one ``dimension``."""

    dimension: int
    net: Net
    cells: Cells
    radius: float
    clarity: float
    bent: bool


def sheet_scale(points: np.ndarray, n_rows: int, dimension: int | None) -> Scale | None:
    """The finest scale at which the rows form a bent sheet; failing that, the likeliest.

    ``points`` are distinct, shuffled, in principal coordinates, and a sample of ``n_rows`` rows.
    The result is None if they fill their space or are too few to tell.
    """
    ample = max(AMPLE_CELLS, AMPLE_PER_ROOT_ROW * np.sqrt(n_rows))
    limit = min(len(points), int(MAX_OVER_AMPLE * ample))
    ladder = [s for s in _ladder(points, limit, ample) if dimension in (None, s.dimension)][::-1]
    if not (seen := [scale for scale in ladder if scale.clarity >= VISIBLE]):
        fewest = min(MIN_GUESS_CELLS, limit)
        ladder = [s for s in ladder if len(s.net.seeds) >= fewest and s.clarity > 1]
        seen = sorted(ladder, key=lambda scale: -scale.clarity)[:1]
    best = [_best_scale(ladder, d, ample) for d in dict.fromkeys(s.dimension for s in seen)]
    if dimension:
        return next(iter(best), None)
    bent = [s for s in best if s.bent and (s.dimension > 1 or _is_curve(points, s))]
    if len(bent) > 1 and bent[1].dimension > bent[0].dimension and _falls_apart(bent[0]):
        return bent[1]
    return next(iter(bent or [scale for scale in best if not scale.bent]), None)


def path_dimension(arrays: GraphArrays) -> int:
    """The dimension of a graph without positions, by classical scaling of patches of nodes."""
    matrix, drops = arrays.matrix(), np.zeros(MAX_DIMENSION)
    size = min(PATH_PATCH_NODES, arrays.n_nodes)
    for probe in np.linspace(0, arrays.n_nodes - 1, N_PROBES // 4).astype(int):
        reach = dijkstra(matrix, indices=probe)
        patch = np.argsort(reach, kind="stable")[: min(size, np.isfinite(reach).sum())]
        layout = landmark_layout(
            dijkstra(matrix[patch][:, patch]), np.arange(len(patch)), MAX_DIMENSION + 1
        )
        variances = layout.var(axis=0)
        drops -= np.diff(np.log(variances + PATH_NOISE * (variances[0] or 1.0)))
    return int(drops.argmax()) + 1


def _ladder(points: np.ndarray, limit: int, ample: float) -> Iterator[Scale]:
    """Each dimension's clarity at ever twice as many cells, until more can add nothing."""
    sizes = [limit >> halvings for halvings in reversed(range(limit.bit_length()))]
    fewest = min(PATCH_CELLS) / MAX_PATCH_SHARE
    last: dict[int, float] = {}
    for net in growing_nets(points, (size for size in sizes if size >= fewest)):
        scales = list(_rung(net, Cells.of(points, net.homes)))
        yield from scales
        for d, clarity in ((s.dimension, s.clarity) for s in scales if s.bent and s.dimension > 1):
            settled = last.get(d, 0) >= VISIBLE and (
                clarity >= CLEAR or VISIBLE <= clarity < last[d]
            )
            if settled and 2 * len(net.seeds) > ample:
                return
        last = {scale.dimension: scale.clarity for scale in scales}


def _rung(net: Net, cells: Cells) -> Iterator[Scale]:
    """Each dimension's clarity at one size of cell, up to the first that is visible."""
    sizes = [size for size in PATCH_CELLS if size <= MAX_PATCH_SHARE * len(cells.means)]
    shares = np.cumsum(np.cbrt(cells.counts))  # Neither a clump nor a background takes over.
    probes = np.searchsorted(shares, (np.arange(N_PROBES) + 0.5) * shares[-1] / N_PROBES)
    nearest = nearest_neighbors(cells.means, max(sizes, default=0), cells.means[probes])
    for size in sizes:
        for scale in _scales(net, cells, nearest, size):
            yield scale
            if scale.clarity >= VISIBLE:
                return


def _scales(net: Net, cells: Cells, nearest: Neighbors, size: int) -> Iterator[Scale]:
    dimensions = [d for d in PATCH_CELLS[size] if d < cells.means.shape[1]]
    if not dimensions:
        return
    counts = cells.counts[nearest.indices[:, :size]]
    weights = np.minimum(counts, counts[:, :1])
    variances = fit_planes(cells.means, nearest.indices[:, :size], weights, 0).variances
    radius = float(np.median(nearest.distances[:, size - 1]))
    few = size > min(PATCH_CELLS) and len(cells.means) < MIN_SURFACE_CELLS
    if cells.counts.mean() >= FULL_CELL_ROWS and (few or radius > MAX_PATCH_RADIUS * net.radii[-1]):
        return
    for d in dimensions:
        by_chance = np.exp(2 / np.sqrt(size - d - 2))  # Fits simulated balls.
        clarity = np.median(variances[:, d - 1] / variances[:, d]) / by_chance
        spread = np.median(cells.means[nearest.indices[:, 0], d] ** 2) / MEDIAN_SQUARE
        yield Scale(d, net, cells, radius, clarity, spread > BENT * np.median(variances[:, d]))


def _best_scale(ladder: list[Scale], dimension: int, ample: float) -> Scale:
    """The smallest cells that are clear enough, or larger ones if that saves needless nodes."""
    scales = [scale for scale in ladder if scale.dimension == dimension]
    clarity = np.array([scale.clarity for scale in scales] + [0, 0])
    peak = int(np.argmax(clarity >= min(VISIBLE, clarity.max())))
    while clarity[peak + 1] > clarity[peak]:
        peak += 1
    enough = min(max(NEAR_PEAK * clarity[peak], VISIBLE), clarity[peak], CLEAR)
    best = int(np.argmax(clarity >= enough))
    while len(scales[best].cells.means) > ample and clarity[best + 1] >= enough > 0:
        if clarity[best + 2] < VISIBLE:  # Patches of the next size all but touch another layer.
            break
        best += 1
    return scales[best]


def _falls_apart(scale: Scale) -> bool:
    """Whether steps no longer than a patch's radius connect only a small share of the rows."""
    arrays = symmetrize(nearest_neighbors(scale.cells.means, min(PATCH_CELLS)))
    sizes = np.bincount(
        arrays.keep_edges(arrays.lengths <= scale.radius).components(), scale.cells.counts
    )
    return bool(sizes.max() < MIN_MAIN_SHARE * sizes.sum())


def _is_curve(points: np.ndarray, scale: Scale) -> bool:
    """Whether a band is a noisy curve, to be straightened, rather than a flat ribbon."""
    n_patches = len(scale.cells.means) / min(PATCH_CELLS)
    sample = points[: int(BAND_ROWS * n_patches)]
    size = int(len(sample) / n_patches)
    members = nearest_neighbors(sample, size, sample[: 2 * N_PROBES]).indices
    planes = fit_planes(sample, members, np.ones(members.shape), 2)
    across = np.matvec(sample[members] - planes.means[:, None], planes.axes[:, :, 1])
    kurtosis = np.median(np.mean(np.square(across**2 / planes.variances[:, 1:2]), axis=1))
    length, width = 2 * scale.radius * n_patches, np.sqrt(12 * np.median(planes.variances[:, 1]))
    return bool(length >= CURVE_ASPECT * width or kurtosis >= BELL_KURTOSIS)
