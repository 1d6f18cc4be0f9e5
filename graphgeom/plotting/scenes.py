"""What is drawn, in the coordinates of the data."""

from dataclasses import dataclass, field

import numpy as np

from graphgeom.plotting.colors import GREY, Coloring

PLAIN, BLACK = Coloring(GREY), Coloring((0.0, 0.0, 0.0, 1.0))


@dataclass(frozen=True)
class Scene:
    """The colours of the rows, and the lines, marks and roots over them."""

    row_colors: Coloring = PLAIN
    lines: list[np.ndarray] | np.ndarray = field(default_factory=list)
    line_colors: Coloring = BLACK
    line_width: float = 1.5
    radii: np.ndarray | None = None  # of a tube around each line, as a share of the line's length
    marks: np.ndarray | None = None
    mark_colors: Coloring = BLACK
    mark_size: float | None = 28  # None: as small as a row
    roots: np.ndarray | None = None
    embedded: bool = False  # for want of rows, the coordinates are those of the embedding

    def parts(self) -> list[np.ndarray]:
        """The arrays of points that the scene covers."""
        lines = self.lines if isinstance(self.lines, list) else []  # Straight edges end at marks.
        return lines if self.marks is None else [*lines, self.marks]


def line_lengths(lines: list[np.ndarray] | np.ndarray) -> np.ndarray:
    """The length of each polyline."""
    return np.array([np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines])
