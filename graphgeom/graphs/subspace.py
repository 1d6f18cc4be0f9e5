"""The few directions in which the rows vary by more than noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphgeom._runtime import map_blocks

BLOCK_ROWS = 16_384
BLOCK_VALUES = 2**17  # A block stays in the cache, however wide the rows are.
MAX_DIRECTIONS = 32  # Each node keeps a square matrix of this size.
MAX_FITTED_VALUES = 2_000_000  # Enough of a table to find its principal axes.
MIN_FITTED_ROWS = 2000
WILD = 3.0  # A row this many times farther out than 90% of the rows must not steer the axes.
NEGLIGIBLE = 1e-8  # Of the largest variance: the rounding in a constant or copied column.
NOISE_CEILING = 0.05  # Of the largest variance: no direction above it is taken for noise.
NOISE_MARGIN = 1.5  # Over the top of the Marchenko-Pastur law.
MIN_NOISE_DIRECTIONS = 3  # Fewer directions of equal variance may be a roll's cross-section.


@dataclass(frozen=True)
class Subspace:
    """An origin, and orthonormal ``axes`` as columns with the ``variances`` along them."""

    origin: np.ndarray
    axes: np.ndarray
    variances: np.ndarray

    @classmethod
    def principal(cls, points: np.ndarray) -> Self:
        """The principal axes of all but the wild rows, each pointing to its longer tail."""
        wanted = max(MAX_FITTED_VALUES // points.shape[1], MIN_FITTED_ROWS)
        points = points[:: max(len(points) // wanted, 1)]
        reach = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        tame = points[reach <= (WILD * np.quantile(reach, 0.9, method="lower") or np.inf)]
        origin = tame.mean(axis=0)
        centred = tame - origin
        unit = np.abs(centred).max() or 1.0
        centred /= unit
        if len(centred) >= centred.shape[1]:
            squares, axes = np.linalg.eigh(centred.T @ centred)
            squares, axes = np.maximum(squares[::-1], 0), axes[:, ::-1]
        else:
            _, singular, rows = np.linalg.svd(centred, full_matrices=False)
            squares, axes = singular**2, rows.T
        along = centred @ axes
        signs = np.where(np.einsum("ij,ij,ij->j", along, along, along) < 0, -1.0, 1.0)
        return cls(origin, axes * signs, squares / len(centred) * unit**2)

    @classmethod
    def of_signal(cls, points: np.ndarray) -> Self:
        """The principal axes without the empty ones, and without all but one of pure noise."""
        whole = cls.principal(points)
        count, n_noise = whole.count_axes(points.shape, NEGLIGIBLE, NOISE_CEILING)
        return whole.leading(min(count - max(n_noise - 1, 0), MAX_DIRECTIONS))

    def count_axes(self, shape: tuple[int, ...], floor: float, ceiling: float) -> tuple[int, int]:
        """How many axes of a table of this shape are not empty, and how many of those are noise.

        ``floor`` and ``ceiling`` are shares of the largest variance: an axis below the first is
        empty, and none above the second is noise.
        """
        variances = self.variances[self.variances >= floor * self.variances[0]]
        edge = NOISE_MARGIN * (1 + np.sqrt(len(variances) / max(shape))) ** 2
        n_noise = int(np.sum(variances < min(edge * np.median(variances), ceiling * variances[0])))
        return len(variances), n_noise if n_noise >= MIN_NOISE_DIRECTIONS else 0

    def leading(self, count: int) -> Self:
        return type(self)(self.origin, self.axes[:, :count].copy(), self.variances[:count])

    def reduce(self, points: np.ndarray) -> np.ndarray:
        """The coordinates of ``points`` along the axes."""
        reduced = np.empty((len(points), self.axes.shape[1]))
        map_blocks(
            lambda rows: np.matmul(points[rows] - self.origin, self.axes, out=reduced[rows]),
            len(points),
            max(BLOCK_VALUES // points.shape[1], 1),
        )
        return reduced

    def restore(self, reduced: np.ndarray) -> np.ndarray:
        """The points that have these coordinates."""
        return reduced @ self.axes.T + self.origin

    def shifted(self, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """``points`` after ``steps`` along the axes. What lies across the axes is untouched."""
        moved = steps @ self.axes.T
        moved += points
        return moved
