"""From values to colours, and the legend or colour bar that explains them."""

import datetime
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
lazy import matplotlib as mpl
lazy from matplotlib.dates import date2num

from graphgeom.graphs.columns import ABSENT

GREY = (0.75, 0.75, 0.75, 1.0)  # For clutter and missing values.
GRADIENT = "viridis"
N_COLORS = 38  # Beyond the palette's size colours repeat, so a legend would mislead.


@dataclass(frozen=True)
class Coloring:
    """A colour for each item or for all, with ``categories`` or the ``limits`` of a gradient."""

    rgba: Any
    title: str = ""
    categories: dict[str, Any] | None = None
    limits: tuple[float, float] | None = None
    dates: bool = False

    @classmethod
    def of(
        cls, values: Any, title: str = "", *, labels: bool = False, limits: tuple[float, ...] = ()
    ) -> Self:
        """A gradient for quantities and times, and distinct colours for anything else.

        Integers in a range that the palette can hold are taken for ``labels``, of which -1 is grey.
        A gradient of numbers reaches at least to ``limits``.
        """
        if getattr(getattr(values, "dtype", None), "name", "") == "category":  # From pandas.
            return cls._of_labels(np.asarray(values, object), title, list(values.dtype.categories))
        values = np.asarray(values)
        if values.ndim != 1:
            raise ValueError(
                f"The values of {title or 'color'!r} have shape {values.shape}. "
                "Colour by one number or label for each item."
            )
        present = _is_present(values)
        known = np.array(values[present].tolist()) if values.dtype == object else values[present]
        if labels or not known.size or known.ndim > 1:
            return cls._of_labels(values, title)
        if known.dtype.kind == "M" or isinstance(known[0], datetime.date):
            return replace(cls._of_numbers(date2num(known), present, title), dates=True)
        if known.dtype.kind == "m":
            return cls._of_numbers(known / np.timedelta64(1, "s"), present, f"{title} (s)")
        if known.dtype.kind == "f" or (known.dtype.kind in "iu" and np.ptp(known) >= N_COLORS):
            return cls._of_numbers(known.astype(float), present, title, limits)
        return cls._of_labels(values, title)

    @classmethod
    def _of_numbers(
        cls, known: np.ndarray, present: np.ndarray, title: str, limits: tuple[float, ...] = ()
    ) -> Self:
        finite = np.r_[known[np.isfinite(known)], limits]
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
        if low == high:  # The one value stands in the middle of the bar.
            low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
        rgba = np.tile(GREY, (len(present), 1))
        rgba[present] = mpl.colormaps[GRADIENT](((known - low) / (high - low)).clip(0, 1))
        return cls(rgba, title, limits=(low, high))

    @classmethod
    def _of_labels(cls, values: np.ndarray, title: str, order: list | None = None) -> Self:
        items = values.tolist()
        found = set(values[_is_present(values)].tolist())
        order = [label for label in order or sorted(found, key=_rank) if label in found]
        has_clutter = order[:1] == [-1] and order != [-1, 1]  # -1 and 1 are two classes.
        named, palette = order[has_clutter:], _palette()
        colors = dict.fromkeys(order, GREY) | {
            label: palette[i % len(palette)] for i, label in enumerate(named)
        }
        number = {label: i for i, label in enumerate(colors)}
        rgba = np.array([*colors.values(), GREY])[[number.get(item, -1) for item in items]]
        categories = {str(label): color for label, color in colors.items()}
        return cls(rgba, title, categories if len(named) <= N_COLORS else None)

    def greyed(self, where: np.ndarray) -> Self:
        """With grey for the items marked in ``where``."""
        return replace(self, rgba=np.where(where[:, None], GREY, self.rgba))

    def without_key(self) -> Self:
        """The same colours, for which no legend or colour bar is drawn."""
        return type(self)(self.rgba)


def _is_present(values: np.ndarray) -> np.ndarray:
    if values.dtype != object:
        return values == values
    return np.fromiter((not _is_missing(value) for value in values), bool, len(values))


def _is_missing(value: Any) -> bool:
    """``None``, NaN, NaT, pandas's NA, or an attribute that a node or edge lacks."""
    return value is None or value is ABSENT or str(value) == "<NA>" or bool(np.any(value != value))


def _rank(label: Any) -> tuple:
    return (0, label) if isinstance(label, Real) else (1, str(label))


def _palette() -> np.ndarray:
    """Matplotlib's qualitative colours, without their greys."""
    paired = np.delete(mpl.colormaps["tab20"](np.arange(20)), [14, 15], axis=0)
    further = mpl.colormaps["tab20b"](np.arange(20))
    return np.concatenate([paired[::2], paired[1::2], further])
