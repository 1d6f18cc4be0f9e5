"""The coordinates in which curves are fitted: flat, free of noise axes, and of unit size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphgeom.curves.geometry import dot, norm, unit
from graphgeom.curves.space import METRES_PER_DEGREE, Space
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.graphs.sphere import to_lonlat, to_sphere
from graphgeom.graphs.subspace import MAX_DIRECTIONS, Subspace

EMPTY = 1e-13  # Of the largest variance: an axis with less holds only rounding error.
NOISE_CEILING = 0.25  # Of the largest variance: several equal axes above it may be branches.
BULK = 0.9  # The share of the rows that gives the cloud its size.
COMPANY = 4  # A far row with this many near it is part of something.
MANY_LEVELS = 8  # Fewer distinct values, all equally common, may be parallel lines.


@dataclass(frozen=True)
class Frame:
    """The principal axes of the signal, in units of the first one's standard deviation.

    Places on the Earth are first mapped stereographically, which keeps their noise round.
    """

    space: Space
    compass: np.ndarray | None  # as rows: the map's two axes, and the direction of its centre
    subspace: Subspace
    unit: float

    @classmethod
    def of(cls, space: Space, points: np.ndarray) -> Self:
        compass = _compass(space, points) if space.on_earth else None
        whole = Subspace.principal(_flat(space, compass, points))
        count, n_noise = whole.count_axes(points.shape, EMPTY, NOISE_CEILING)
        signal = whole.leading(min(max(count - n_noise, min(count, 2)), MAX_DIRECTIONS))
        if signal.axes.shape[1] < 2:  # A curve needs a direction across it, if only an empty one.
            signal = Subspace(signal.origin, np.pad(signal.axes, ((0, 0), (0, 1))), whole.variances)
        return cls(space, compass, signal, float(np.sqrt(whole.variances[0])) or 1.0)

    @property
    def n_columns(self) -> int:
        return len(self.subspace.origin)

    def lower(self, points: np.ndarray) -> np.ndarray:
        """The user's points in this frame."""
        return self.subspace.reduce(_flat(self.space, self.compass, points)) / self.unit

    def lift(self, reduced: np.ndarray) -> np.ndarray:
        """The inverse of `lower`."""
        return self._round(self.subspace.restore(reduced * self.unit))

    def shifted(self, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The user's points after ``steps`` in this frame. What it leaves out stays as it is."""
        flat = _flat(self.space, self.compass, points)
        return self._round(self.subspace.shifted(flat, steps * self.unit))

    def residuals(self, points: np.ndarray) -> np.ndarray:
        """Each point's squared distance from the frame's axes."""
        if self.subspace.axes.shape[1] >= points.shape[1]:
            return np.zeros(len(points))
        offsets = (_flat(self.space, self.compass, points) - self.subspace.origin) / self.unit
        along = offsets @ self.subspace.axes
        return np.maximum(dot(offsets, offsets) - dot(along, along), 0)

    def stretch(self, reduced: np.ndarray) -> np.ndarray:
        """The user's length for a unit of this frame, at each of these places."""
        if self.compass is None:
            return np.full(len(reduced), self.unit)
        plane = self.subspace.restore(reduced * self.unit)[:, :2] / (2 * self.space.radius)
        return self.unit / (1 + dot(plane, plane))

    def rounding(self, points: np.ndarray) -> float:
        """The largest step to which a column of these distinct rows is rounded, or 0."""
        steps = np.zeros(points.shape[1])
        ordered = np.sort(points, axis=0)
        for j in np.flatnonzero(2 * (ordered[1:] == ordered[:-1]).sum(axis=0) > len(points)):
            levels, counts = np.unique(ordered[:, j], return_counts=True)
            if len(levels) >= MANY_LEVELS or (len(levels) > 2 and 4 * counts.min() < counts.max()):
                steps[j] = np.median(np.diff(levels))
        if not steps.any():
            return 0.0
        rounded = np.argsort(-steps)[: min(np.count_nonzero(steps), MAX_DIRECTIONS)]
        moved = points[:1].repeat(len(rounded), 0)
        moved[np.arange(len(rounded)), rounded] -= np.copysign(steps, points[0])[rounded]
        return float(norm(self.lower(moved) - self.lower(points[:1])).max())

    def _round(self, flat: np.ndarray) -> np.ndarray:
        if self.compass is None:
            return self.space.outward(flat)
        plane = flat[:, :2] / (2 * self.space.radius)
        lonlat = to_lonlat(np.column_stack([2 * plane, 1 - dot(plane, plane)]) @ self.compass)
        return self.space.from_lonlat(np.hstack([lonlat, flat[:, 2:] * _metres(self.space)]))


def is_tame(points: np.ndarray) -> np.ndarray:
    """False for the rare rows that are farther from their neighbours than the cloud is large."""
    bulk = points
    for _ in range(2):
        radius = norm(points - bulk.mean(axis=0))
        size = np.partition(radius, rank := int(BULK * (len(points) - 1)))[rank]
        bulk = points[radius <= size]
    far, tame = np.flatnonzero(radius > 3 * size), np.ones(len(points), bool)
    if len(far) and len(bulk) > COMPANY:
        found = nearest_neighbors(points, COMPANY, points[far], query_groups=far)
        tame[far] = found.distances[:, -1] < 2 * size
    return tame


def _compass(space: Space, points: np.ndarray) -> np.ndarray:
    """Axes for a map whose far pole is, of a few places, the farthest from the points."""
    directions = to_sphere(space.to_lonlat(points)[:, :2])
    axes = np.linalg.eigh(directions.T @ directions)[1].T
    centres = np.vstack([unit(directions.mean(axis=0) + 1e-300), axes, -axes])
    centre = centres[(directions @ centres.T).min(axis=0).round(9).argmax()]
    return np.vstack([np.linalg.svd(centre[None])[2][1:], centre])


def _flat(space: Space, compass: np.ndarray | None, points: np.ndarray) -> np.ndarray:
    if compass is None:
        return space.inward(points)
    lonlat = space.to_lonlat(points)
    turned = to_sphere(lonlat[:, :2]) @ compass.T
    plane = 2 * space.radius * turned[:, :2] / np.maximum(1 + turned[:, 2:], 1e-12)
    return np.hstack([plane, lonlat[:, 2:] / _metres(space)])


def _metres(space: Space) -> float:
    return 1.0 if space.crs else METRES_PER_DEGREE
