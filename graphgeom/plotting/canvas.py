"""Drawing a scene with Matplotlib, which importing this module needs."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.patches import Patch
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from mpl_toolkits.mplot3d.proj3d import proj_transform

from graphgeom.plotting.colors import GRADIENT, Coloring
from graphgeom.plotting.data import thinned
from graphgeom.plotting.scenes import Scene, line_lengths
from graphgeom.plotting.views import View

LEGEND_ROWS = 20  # As many as fit beside a figure of the default height.
N_LONGITUDES = 3  # Steps between the ticks across a map.
N_TICKS = 6  # On the longest side of a 3-D box.
POINTS_PER_INCH = 72


def draw_rows(ax: Any, points: np.ndarray, colors: Coloring) -> None:
    """Rows, already in the picture's coordinates, underneath all else."""
    rgba = thinned(np.broadcast_to(colors.rgba, (len(points), 4)))
    _scatter(ax, thinned(points), s=_dot_size(points), c=rgba, alpha=0.6, linewidths=0, zorder=1)


def draw_scene(ax: Any, scene: Scene, view: View) -> None:
    """A scene's lines, marks and roots, and the axes' names and proportions."""
    if ax.name == "3d":
        ax.computed_zorder = False
    if len(scene.lines):
        _draw_lines(ax, scene, view)
    if scene.marks is not None:
        _draw_marks(ax, view.place(thinned(scene.marks)), scene)
    if scene.roots is not None and len(scene.roots):
        style = {"markersize": 13, "markerfacecolor": "white", "color": "black", "zorder": 4}
        ax.plot(*view.place(scene.roots).T, "*", label="root", **style)
    for axis, name in zip("xyz" if ax.name == "3d" else "xy", view.names, strict=False):
        ax.set(**{f"{axis}label": _literal(name)})
    if view.aspect and ax.name == "3d":
        ax.set_aspect("equal", adjustable="box")
        _thin_ticks(ax)
    elif view.aspect:
        ax.set_aspect(view.aspect, adjustable="datalim")
    if view.is_map:  # Degrees are read whole, and so many digits need room.
        ax.ticklabel_format(useOffset=False)
        ax.locator_params("x", nbins=N_LONGITUDES)


def draw_keys(ax: Any, scene: Scene) -> None:
    """One legend for the scene's categories, and a colour bar for each of its gradients."""
    colorings = scene.row_colors, scene.mark_colors, scene.line_colors
    if listed := [coloring for coloring in colorings if coloring.categories]:
        _draw_legend(ax, listed)
    for coloring in colorings:
        if coloring.limits:
            gradient = ScalarMappable(Normalize(*coloring.limits), GRADIENT)
            bar = ax.figure.colorbar(gradient, ax=ax, label=_literal(coloring.title), shrink=0.8)
            if coloring.dates:
                bar.locator = locator = AutoDateLocator()
                bar.formatter = ConciseDateFormatter(locator)


def _thin_ticks(ax: Any) -> None:
    """Fewer ticks on the shorter sides of a 3-D box, where their labels would overlap."""
    sides = ax.get_box_aspect()
    for axis, side in zip("xyz", sides, strict=True):
        ax.locator_params(axis, nbins=max(round(N_TICKS * side / sides.max()), 2))


def _draw_legend(ax: Any, colorings: list[Coloring]) -> None:
    several = len(colorings) > 1
    entries = [
        (Patch(color=color), _literal(f"{coloring.title}: {label}" if several else label))
        for coloring in colorings
        for label, color in (coloring.categories or {}).items()
    ]
    ax.legend(
        *zip(*entries, strict=True),
        title=None if several else _literal(colorings[0].title),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=-(-len(entries) // LEGEND_ROWS),
        frameon=False,
        fontsize="small",
    )


def _draw_lines(ax: Any, scene: Scene, view: View) -> None:
    lines, colors = view.place_lines(scene.lines), scene.line_colors.rgba
    kind = Line3DCollection if ax.name == "3d" else LineCollection
    _add(ax, kind(lines, colors=colors, linewidths=scene.line_width, zorder=2))
    if scene.radii is not None and not view.jittery:  # An embedding has no true lengths.
        # On a map, lengths are in the units of the vertical axis: degrees of arc.
        true = [line[:, :2] / (view.aspect, 1) for line in lines] if view.is_map else scene.lines
        _draw_tubes(ax, lines, 2 * scene.radii * line_lengths(true), colors)
    ax.autoscale_view()


def _draw_tubes(ax: Any, lines: list[np.ndarray], diameters: np.ndarray, colors: Any) -> None:
    kind = _Tubes3D if ax.name == "3d" else _Tubes
    tubes = kind(lines, colors=colors, linewidths=diameters, alpha=0.3, zorder=1.5)
    tubes.diameters = diameters
    _add(ax, tubes)
    if ax.name != "3d":
        vertices, margin = np.concatenate(lines), diameters.max() / 2
        ax.update_datalim([vertices.min(axis=0) - margin, vertices.max(axis=0) + margin])


def _add(ax: Any, lines: LineCollection) -> None:
    (ax.add_collection3d if ax.name == "3d" else ax.add_collection)(lines)


def _draw_marks(ax: Any, points: np.ndarray, scene: Scene) -> None:
    rgba = np.atleast_2d(scene.mark_colors.rgba)
    # Nodes of one colour say little, and must not hide the edges.
    size = scene.mark_size or _dot_size(points) / (1 if len(rgba) > 1 else 4)
    outline = 0.7 if scene.mark_size else 0
    _scatter(ax, points, s=size, c=thinned(rgba), edgecolors="black", linewidths=outline, zorder=3)


def _scatter(ax: Any, points: np.ndarray, **style: Any) -> None:
    """Without shading by depth, under which colours would not match their key."""
    ax.scatter(*points.T, **style, **({"depthshade": False} if ax.name == "3d" else {}))


def _dot_size(points: np.ndarray) -> float:
    return float(np.clip(350 / np.sqrt(len(points)), 1, 20))


def _literal(text: Any) -> str:
    """With dollar signs escaped, which Matplotlib would read as mathematics."""
    return str(text).replace("$", r"\$")


class _Tubes(LineCollection):
    """Lines whose ``diameters`` are in the units of the data, at any size and zoom."""

    diameters: np.ndarray

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        self.set_linewidth(self.diameters * _pixels_per_unit(ax) * POINTS_PER_INCH / ax.figure.dpi)
        super().draw(renderer)


class _Tubes3D(_Tubes, Line3DCollection):
    pass


def _pixels_per_unit(ax: Any) -> float:
    """At the middle of the picture, in the direction that is least foreshortened."""
    limits = np.reshape(ax.get_w_lims() if ax.name == "3d" else ax.axis(), (-1, 2))
    step = np.ptp(limits, axis=1).min() / 100
    probes = limits.mean(axis=1) + step * np.eye(len(limits) + 1, len(limits), k=-1)
    if ax.name == "3d":
        probes = np.column_stack(proj_transform(*probes.T, ax.get_proj())[:2])
    pixels = ax.transData.transform(probes)
    return float(np.linalg.norm(pixels[1:] - pixels[0], 2) / step)
