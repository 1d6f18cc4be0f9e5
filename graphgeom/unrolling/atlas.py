"""The map between the data's space and the flattened sheet: a blend of rigid motions.

Each node of the sheet has a *frame*, a rotation whose first columns are the directions of the flat
coordinates at that node and whose other columns leave the sheet.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from graphgeom._runtime import jit, map_blocks
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.graphs.subspace import BLOCK_ROWS, NEGLIGIBLE, Subspace
from graphgeom.unrolling.local import (
    edge_lengths,
    edge_vectors,
    floored_lengths,
    nearest_rotation,
    outer_sums,
    pieces,
    row_counts,
    spacings,
)

BLEND_WIDTH = 0.5  # In spacings. A node's weight all but vanishes past its neighbours.
MAX_FALL = 5.0  # A weight that has fallen by this power of e is zero, as most neighbours' are.
PIECE_MARGIN = 2.0  # In spacings: rows reach a little past the outermost nodes.
TURN_BLOCK = 64  # Frames that fit in the cache.
MAX_INVERSE_ROUNDS = 40
INVERSE_TOLERANCE = 1e-9  # Of the blend's width.
STRAY_OFFSET = 7.0  # In median offsets: 4.7 standard deviations of normal noise.
STRAY_REACH = 4.0  # In blend widths from the nearest node.


class Charts(NamedTuple):
    """Node ``i`` moves from ``centres[i]`` to ``targets[i]`` and turns its frame onto the axes."""

    indptr: np.ndarray
    indices: np.ndarray
    centres: np.ndarray
    frames: np.ndarray
    targets: np.ndarray
    widths: np.ndarray


@dataclass(frozen=True)
class Atlas:
    """Moves rows within ``space``. The columns of ``pose`` are where the frames' columns go."""

    space: Subspace
    charts: Charts
    pose: np.ndarray
    origin: np.ndarray
    dimension: int
    moves: bool

    @classmethod
    def of(cls, sheet: GraphArrays, space: Subspace) -> Self:
        """Build from a graph that `flatten_sheet` returned, whose ``pos`` lie along ``space``."""
        centres, counts, rigid = sheet.positions, row_counts(sheet), sheet.node_data["rigid"]
        spans = edge_lengths(sheet, centres)  # A user's own edges may be in other units.
        flat = sheet.node_data["flat"] * (spans.sum() / (sheet.lengths.sum() or 1.0))
        sheet = sheet.with_node_data(flat=flat).with_edge_data(weight=spans)
        dimension = min(flat.shape[1], centres.shape[1])
        frames = np.tile(np.eye(centres.shape[1]), (1 if rigid.all() else len(centres), 1, 1))
        targets, pose, origin = centres.copy(), frames[0].copy(), np.zeros(centres.shape[1])
        charts = Charts(
            sheet.indptr, sheet.indices, centres, frames, targets, _widths(sheet, dimension)
        )
        if not rigid.all():
            origin = np.average(centres, axis=0, weights=counts)
            pose = _lay_out_pieces(sheet, charts, origin)
        return cls(space, charts, pose, origin, dimension, not rigid.all())

    def transform(self, points: np.ndarray) -> np.ndarray:
        if not self.moves:
            return points.copy()
        reduced = self.space.reduce(points)
        return self._posed(points, reduced, self._forward(reduced, self._homes(reduced)[1]))

    def transform_and_strays(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unrolled rows, and a mask of those far past the border or far off the sheet."""
        reduced = self.space.reduce(points)
        distances, homes = self._homes(reduced)
        widths = self.charts.widths[homes]
        stray = distances > STRAY_REACH * widths
        if not self.moves:
            return points.copy(), stray
        placed = self._forward(reduced, homes)
        offsets = np.linalg.norm((placed - self.charts.targets[homes])[:, self.dimension :], axis=1)
        usual = STRAY_OFFSET * np.median(offsets)
        stray = (stray & (distances > usual)) | (offsets > np.maximum(usual, widths / 2))
        return self._posed(points, reduced, placed), stray

    def inverse_transform(self, points: np.ndarray) -> np.ndarray:
        """Undo the nearest node's motion, then correct each row for as long as that helps."""
        if not self.moves:
            return points.copy()
        reduced, charts = self.space.reduce(points), self.charts
        wanted = (reduced - self.origin) @ self.pose
        homes = nearest_neighbors(charts.targets, 1, wanted).indices[:, 0]
        best = charts.centres[homes] + _turned(charts, homes, wanted - charts.targets[homes])
        active, trial, errors = np.arange(len(best)), best.copy(), np.full(len(best), np.inf)
        for _ in range(MAX_INVERSE_ROUNDS):
            misses = wanted[active] - self._forward(trial, self._homes(trial)[1])
            sizes = np.linalg.norm(misses, axis=1)
            better = sizes < errors[active]
            best[active[better]], errors[active[better]] = trial[better], sizes[better]
            going = better & (sizes > INVERSE_TOLERANCE * charts.widths[homes[active]])
            if not going.any():
                break
            active = active[going]
            trial = trial[going] + _turned(charts, homes[active], misses[going])
        return self.space.shifted(points, best - reduced)

    def _posed(self, points: np.ndarray, reduced: np.ndarray, placed: np.ndarray) -> np.ndarray:
        return self.space.shifted(points, placed @ self.pose.T + self.origin - reduced)

    def _homes(self, reduced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's distance from its nearest node, and that node."""
        distances, homes = nearest_neighbors(self.charts.centres, 1, reduced)
        return distances[:, 0], homes[:, 0]

    def _forward(self, reduced: np.ndarray, homes: np.ndarray) -> np.ndarray:
        """Each row's coordinates in the frames."""
        placed, most = np.zeros_like(reduced), np.diff(self.charts.indptr).max() + 1

        def blend(rows: slice) -> None:
            scratch = np.empty(most, np.int32), np.empty(most), np.empty(reduced.shape[1])
            _blend(self.charts, reduced[rows], homes[rows].copy(), placed[rows], *scratch)

        map_blocks(blend, len(reduced), BLOCK_ROWS, "unrolling")
        return placed


def _turned(charts: Charts, nodes: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each vector, given in its node's frame, in the coordinates of the space."""
    rows = [np.einsum("ij,ij->i", row[nodes], vectors) for row in np.moveaxis(charts.frames, 1, 0)]
    return np.stack(rows, axis=1)


def _widths(sheet: GraphArrays, dimension: int) -> np.ndarray:
    spacing = spacings(sheet, 2 * (dimension + 1))
    return BLEND_WIDTH * np.where(spacing > 0, spacing, spacing.max() or 1.0)


def _lay_out_pieces(sheet: GraphArrays, charts: Charts, origin: np.ndarray) -> np.ndarray:
    """Fill in the frames and targets, with all pieces in the largest bent one's plane.

    Returns that piece's mean frame. A direction in which the sheet does not bend is the same in
    every frame, so the mean keeps it: a roll's axis stays where it was.
    """
    flat, rigid, counts = sheet.node_data["flat"], sheet.node_data["rigid"], row_counts(sheet)
    dimension = flat.shape[1]
    masks = sorted(pieces(sheet), key=lambda nodes: (rigid[nodes].any(), -counts[nodes].sum()))
    for nodes in masks:
        if not rigid[nodes].any():
            piece = sheet.keep_nodes(nodes)
            charts.frames[nodes] = _frames(piece, charts.centres[nodes], flat[nodes])

    def mean(values: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        return np.tensordot(nodes * counts / counts[nodes].sum(), values, axes=1)

    pose = _pose(mean(charts.frames, masks[0]), dimension)
    for nodes in masks:
        middle = mean(charts.centres, nodes)
        if rigid[nodes].any():
            turn, targets = pose, (charts.centres[nodes] - middle) @ pose
        else:
            turn = _turn_towards(mean(charts.frames, nodes).T @ pose, dimension)
            targets = (flat[nodes] - mean(flat, nodes)) @ turn[:dimension]
        targets[:, :dimension] += (middle - origin) @ pose[:, :dimension]
        charts.targets[nodes] = targets
        for block in np.array_split(np.flatnonzero(nodes), nodes.sum() // TURN_BLOCK + 1):
            charts.frames[block] = charts.frames[block] @ turn
    _slide_apart(charts, masks, dimension)
    charts.targets[:, 0] -= np.average(charts.targets[:, 0], weights=counts)
    return pose


def _pose(mean: np.ndarray, dimension: int) -> np.ndarray:
    """The rotation nearest the mean frame, turned so that its first column is the most bent."""
    pose = nearest_rotation(mean)
    pose[:, :dimension] = pose[:, :dimension] @ np.linalg.svd(mean[:, :dimension])[2][::-1].T
    return pose


def _turn_towards(overlaps: np.ndarray, dimension: int) -> np.ndarray:
    """The rotation nearest ``overlaps`` that keeps the flat coordinates apart from the offsets."""
    turn = np.zeros_like(overlaps)
    for part in (slice(dimension), slice(dimension, None)):
        turn[part, part] = nearest_rotation(overlaps[part, part])
    return turn


def _slide_apart(charts: Charts, masks: list[np.ndarray], dimension: int) -> None:
    """Push each piece along the first flat direction until its box is clear of those before it."""
    boxes: list[tuple[np.ndarray, np.ndarray]] = []
    for nodes in sorted(masks, key=lambda nodes: charts.targets[nodes, 0].mean()):
        flat = charts.targets[nodes, :dimension]
        margin = PIECE_MARGIN * np.median(charts.widths[nodes]) / BLEND_WIDTH
        low, high = flat.min(axis=0) - margin, flat.max(axis=0) + margin
        in_line = [end[0] for start, end in boxes if np.all((start < high)[1:] & (low < end)[1:])]
        push = max([low[0], *in_line]) - low[0]
        charts.targets[nodes, 0] += push
        low[0], high[0] = low[0] + push, high[0] + push
        boxes.append((low, high))


def _frames(piece: GraphArrays, centres: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Tangents that best take the flat edges to the real ones, and normals carried along them."""
    real, laid = edge_vectors(piece, centres), edge_vectors(piece, flat)
    tangents = nearest_rotation(outer_sums(piece, real, laid, floored_lengths(piece) ** -1.0))
    root = int(np.square(flat - flat.mean(axis=0)).sum(axis=1).argmin())
    order, parents = breadth_first_order(piece.matrix(floored_lengths(piece)), root)
    frames = np.empty((len(centres), centres.shape[1], centres.shape[1]))
    frames[root] = np.c_[tangents[root], np.linalg.svd(tangents[root])[0][:, flat.shape[1] :]]
    _carry_frames(frames, tangents, order[1:], parents, *np.empty((2, centres.shape[1])))
    return frames


@jit
def _carry_frames(
    frames: np.ndarray,
    tangents: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
    mirror: np.ndarray,
    along: np.ndarray,
) -> None:
    """Turn each parent's frame as little as takes its tangents to the child's, one at a time."""
    size = len(mirror)
    for node in order:
        frame = frames[node]
        for i in range(size):
            for j in range(size):
                frame[i, j] = frames[parents[node], i, j]
        for axis in range(tangents.shape[2]):
            for halfway in (1.0, 0.0):  # Two reflections make the rotation.
                for i in range(size):
                    mirror[i] = tangents[node, i, axis] + halfway * frame[i, axis]
                _reflect(frame, mirror, along)


@jit
def _reflect(frame: np.ndarray, mirror: np.ndarray, along: np.ndarray) -> None:
    along[:], square = 0.0, 0.0
    for i in range(len(mirror)):
        square += mirror[i] * mirror[i]
        for j in range(len(mirror)):
            along[j] += mirror[i] * frame[i, j]
    for i in range(len(mirror) if square > NEGLIGIBLE else 0):
        factor = 2 * mirror[i] / square
        for j in range(len(mirror)):
            frame[i, j] -= factor * along[j]


@jit(fastmath={"reassoc", "contract"})
def _blend(
    charts: Charts,
    points: np.ndarray,
    homes: np.ndarray,
    placed: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    middle: np.ndarray,
) -> None:
    """Average the motions of each row's nearest node and of that node's neighbours.

    Each motion starts halfway between its own centre and the mean centre. On a circular arc this
    cancels the height that a tangent gains over the sheet.
    """
    indptr, indices, centres, frames, targets, widths = charts
    size = points.shape[1]
    for row in range(len(points)):
        home, total, least, used = homes[row], 0.0, 0.0, 0
        count = indptr[home + 1] - indptr[home] + 1
        middle[:] = 0.0
        for k in range(count):
            node, square = indices[indptr[home] + k - 1] if k else home, 0.0
            for i in range(size):
                square += (points[row, i] - centres[node, i]) * (points[row, i] - centres[node, i])
            least = least if k else square
            fall = max(square - least, 0.0) / (widths[node] * widths[node])
            if fall < MAX_FALL:
                nodes[used], weights[used] = node, np.exp(-fall) - np.exp(-MAX_FALL)
                total += weights[used]
                for i in range(size):
                    middle[i] += weights[used] * centres[node, i]
                used += 1
        for k in range(used):
            node, share = nodes[k], weights[k] / total
            for i in range(size):
                arm = share * (points[row, i] - (centres[node, i] + middle[i] / total) / 2)
                placed[row, i] += share * targets[node, i]
                for j in range(size):
                    placed[row, j] += arm * frames[node, i, j]
