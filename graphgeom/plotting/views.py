"""Maps from the coordinates of the data to the two or three of a picture."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from graphgeom.graphs.search import nearest_neighbors
from graphgeom.graphs.subspace import Subspace

N_ANCHORS = 25  # A point is placed in an embedding among this many of its nearest rows.
SMOOTHING = 1 / 30  # Of a curve's vertices: enough to hide the scatter of those rows.
MAX_LATITUDE = 85.0  # Nearer to a pole, a degree of longitude shrinks to nothing.


class View(NamedTuple):
    """How points are placed, the names of the picture's axes, and the ratio of their units."""

    place: Callable[[np.ndarray], np.ndarray]
    names: Sequence = ()
    aspect: float | None = 1.0  # None where lengths in the picture are not those of the data
    jittery: bool = False
    is_map: bool = False

    def place_lines(self, lines: list[np.ndarray] | np.ndarray) -> list[np.ndarray]:
        """Place polylines, and smooth any jitter of that out of them."""
        cuts = np.cumsum([len(line) for line in lines])[:-1]
        placed = np.split(self.place(np.concatenate(lines)), cuts)
        return list(map(_smoothed, placed)) if self.jittery else placed


def plain_view(extent: np.ndarray, n_axes: int, names: Sequence) -> View:
    """The columns themselves or, of more than the picture has, the principal axes of ``extent``."""
    if extent.shape[1] <= n_axes:
        return View(partial(padded, n_axes=n_axes), names)
    space = Subspace.principal(extent).leading(n_axes)
    return View(
        lambda points: padded(space.reduce(points), n_axes),
        [f"principal axis {i + 1}" for i in range(n_axes)],
    )


def map_view(extent: np.ndarray, n_axes: int, names: Sequence, lonlat: list[int]) -> View:
    """The columns ``lonlat``, longitude and latitude, in one piece also across the antimeridian."""
    longitudes, latitudes = extent[:, lonlat].T
    west = np.degrees(np.angle(np.exp(1j * np.radians(longitudes)).sum())) - 180

    def place(points: np.ndarray) -> np.ndarray:
        across, up = points[:, lonlat].T
        return padded(np.column_stack([(across - west) % 360 + west, up]), n_axes)

    middle = min(abs(latitudes.min() + latitudes.max()) / 2, MAX_LATITUDE)
    labels = [names[j] for j in lonlat] if len(names) else ["longitude", "latitude"]
    return View(place, labels, aspect=1 / np.cos(np.radians(middle)), is_map=True)


def embedded_view(rows: np.ndarray, embedding: np.ndarray, n_axes: int) -> View:
    """A row goes to its place in ``embedding``, and any other point among its nearest rows."""
    anchors = padded(embedding, n_axes)

    def place(points: np.ndarray) -> np.ndarray:
        distinct, inverse = np.unique(points, axis=0, return_inverse=True)
        distances, nearest = nearest_neighbors(rows, min(N_ANCHORS, len(rows)), distinct)
        among = np.median(anchors[nearest], axis=1)
        return np.where(distances[:, :1] == 0, anchors[nearest[:, 0]], among)[inverse]

    return View(place, aspect=None, jittery=True)


def padded(points: np.ndarray, n_axes: int) -> np.ndarray:
    """The first ``n_axes`` columns, with zeros for any that are lacking."""
    return np.pad(points[:, :n_axes], ((0, 0), (0, max(n_axes - points.shape[1], 0))))


def _smoothed(line: np.ndarray) -> np.ndarray:
    if len(line) <= 2:
        return line
    inner = gaussian_filter1d(line, SMOOTHING * len(line), axis=0, mode="nearest")[1:-1]
    return np.concatenate([line[:1], inner, line[-1:]])
