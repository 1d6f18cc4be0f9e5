"""Between the user's coordinates and the Euclidean space in which lengths are measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

from graphgeom._runtime import require
from graphgeom.graphs.sphere import to_lonlat, to_sphere

SPHERE_RADIUS = 180 / np.pi  # On this sphere, lengths are degrees of arc.
METRES_PER_DEGREE = 111_195.08  # On a sphere of the Earth's mean radius.
EQUATOR_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999014e-3  # WGS 84.
LONGITUDE, LATITUDE = ("lon", "lng", "long", "longitude"), ("lat", "latitude")


@dataclass(frozen=True)
class Space:
    """What the user's columns mean. A graph records the fields among its own attributes."""

    metric: str = "euclidean"
    scale: tuple[float, ...] | None = None  # divides the columns
    crs: str | None = None  # makes lengths metres on the Earth
    lonlat_columns: tuple[int, ...] | None = (
        None  # longitude, latitude and altitude, if not in turn
    )

    @classmethod
    def of(cls, graph_data: Mapping[str, Any]) -> Self:
        scale, order = (graph_data.get(name) for name in ("scale", "lonlat_columns"))
        return cls(
            "lonlat" if graph_data.get("metric") == "lonlat" else "euclidean",
            None if scale is None else tuple(scale),
            None if graph_data.get("crs") is None else str(graph_data["crs"]),
            None if order is None else tuple(order),
        )

    @classmethod
    def named(cls, metric: str, columns: Sequence[Any] | None) -> Self:
        """Under "lonlat", columns whose names say which they are go by their names."""
        if metric != "lonlat" or columns is None:
            return cls(metric)
        words = [_words(str(name)) for name in columns]
        lon, lat = ([j for j, w in enumerate(words) if w & {*n}] for n in (LONGITUDE, LATITUDE))
        if len(lon) > 1 or len(lat) > 1 or (lon and lon == lat):
            raise ValueError(
                f"The columns {list(columns)} do not name one longitude and one latitude. "
                "Pass only those, and perhaps an altitude."
            )
        others = [j for j in range(len(words)) if j not in lon + lat]
        order = [(known or others or [0]).pop(0) for known in (lon, lat)] + others
        return cls(metric, lonlat_columns=None if order == sorted(order) else tuple(order))

    @classmethod
    def standardizing(cls, points: np.ndarray, weights: np.ndarray) -> Self:
        offsets = points - points[0]
        offsets -= np.average(offsets, axis=0, weights=weights)
        scale = np.sqrt(np.average(offsets**2, axis=0, weights=weights))
        return cls(scale=tuple(np.where(scale > 0, scale, 1.0).tolist()))

    @property
    def graph_data(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def on_earth(self) -> bool:
        return self.metric == "lonlat" or self.crs is not None

    @property
    def radius(self) -> float:
        """The Earth's, in the unit of lengths."""
        return SPHERE_RADIUS * (METRES_PER_DEGREE if self.crs else 1)

    def to_lonlat(self, points: np.ndarray) -> np.ndarray:
        """Longitude, latitude and perhaps altitude."""
        if points.shape[1] not in (2, 3):
            raise ValueError(
                f"metric='lonlat' needs 2 or 3 columns, not {points.shape[1]}. "
                "Pass longitude, latitude and perhaps altitude in metres, and nothing else."
            )
        if self.crs:
            return _reprojected(points, self.crs, "EPSG:4326")
        return points[:, self.lonlat_columns] if self.lonlat_columns else points

    def from_lonlat(self, lonlat: np.ndarray) -> np.ndarray:
        if self.crs:
            return _reprojected(lonlat, "EPSG:4326", self.crs)
        return lonlat[:, np.argsort(self.lonlat_columns)] if self.lonlat_columns else lonlat

    def inward(self, points: np.ndarray) -> np.ndarray:
        """Euclidean coordinates. On the Earth they are those of its surface, and then altitude."""
        if not self.on_earth:
            return points / self.scale if self.scale else points
        lonlat = self.to_lonlat(points)
        normal = to_sphere(lonlat[:, :2])
        if not self.crs:
            return np.hstack([SPHERE_RADIUS * normal, lonlat[:, 2:] / METRES_PER_DEGREE])
        normal *= EQUATOR_RADIUS / np.sqrt(1 - ECCENTRICITY_SQUARED * normal[:, 2:] ** 2)
        return np.hstack([normal * (1, 1, 1 - ECCENTRICITY_SQUARED), lonlat[:, 2:]])

    def outward(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `inward`."""
        if not self.on_earth:
            return points * self.scale if self.scale else points
        normal = points[:, :3] / (1, 1, 1 - ECCENTRICITY_SQUARED * bool(self.crs))
        altitude = points[:, 3:] * (1 if self.crs else METRES_PER_DEGREE)
        return self.from_lonlat(np.hstack([to_lonlat(normal), altitude]))

    def distance(self, straight: Any) -> Any:
        """The user's distance for a straight one between `inward` coordinates."""
        if self.on_earth:
            return 2 * self.radius * np.arcsin(np.minimum(straight / (2 * self.radius), 1))
        return straight


def _words(name: str) -> set[str]:
    """The words of a name such as "pickup_lat" or "decimalLatitude"."""
    spaced = "".join(
        " " * (c.isupper() and last.islower()) + (c if c.isalpha() else " ")
        for last, c in zip(" " + name, name, strict=False)
    )
    return set(spaced.lower().split())


@cache
def _transformer(source: str, target: str) -> Any:
    return require("pyproj", "geo").Transformer.from_crs(source, target, always_xy=True)


def _reprojected(points: np.ndarray, source: str, target: str) -> np.ndarray:
    x, y = _transformer(source, target).transform(points[:, 0], points[:, 1])
    if not np.isfinite([x, y]).all():
        row = np.isfinite([x, y]).all(axis=0).argmin()
        raise ValueError(f"The point {points[row]} lies outside its CRS. Check the CRS.")
    return np.column_stack([x, y, points[:, 2:]])
