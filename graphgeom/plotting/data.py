"""The user's rows, as a picture needs them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import networkx as nx
import numpy as np
from scipy.sparse import issparse

from graphgeom._frames import column_names, select_columns
from graphgeom._validation import check_points
from graphgeom.curves.summary.tables import coordinates, is_geometry
from graphgeom.graphs.arrays import to_arrays
from graphgeom.plotting.colors import Coloring

MAX_DRAWN = 100_000  # Of more rows or edges, an even selection is drawn.


@dataclass(frozen=True)
class Data:
    """``X`` as it was given, its coordinates and their names, and the user's embedding of it."""

    X: Any
    rows: np.ndarray | None
    names: Sequence
    embedding: np.ndarray | None

    @classmethod
    def read(cls, X: Any, space: Mapping[str, Any], color: Any, embedding: Any) -> Self:
        """The rows in ``space``, which holds the attributes of what is drawn over them.

        Shapes are brought into its ``crs``. Of a frame, its ``columns`` are the coordinates;
        failing that, all but a text ``color``.
        """
        names, columns = None if is_geometry(X) else column_names(X), space.get("columns")
        if columns is None and names and isinstance(color, str) and color in names:
            numeric = np.asarray(X[color]).dtype.kind in "iuf"
            columns = names if numeric else [name for name in names if name != color]
        rows = _coordinates(X, columns, space.get("crs"))
        if embedding is not None:
            embedding = check_points(embedding, name="embedding")
        data = cls(X, rows, (names or ()) if columns is None else columns, embedding)
        if rows is not None and embedding is not None:
            data.for_each_row(embedding, "embedding")
        return data

    @property
    def only_embedded(self) -> bool:
        """Whether the rows have no coordinates but those of the embedding."""
        return self.rows is None and self.embedding is not None

    def has(self, column: str) -> bool:
        """Whether ``X`` has a column of this name."""
        return column in (column_names(self.X) or ())

    def coloring(self, color: Any, others: Sequence[str] = ()) -> Coloring:
        """By a column of ``X``, or by one value for each row. An error also offers ``others``."""
        if not isinstance(color, str):
            title = getattr(color, "name", None) or ""
            return Coloring.of(self.for_each_row(color, "color"), str(title))
        if not self.has(color):
            raise ValueError(
                f"color={color!r} is not valid. Set color to "
                + "".join(f"{other!r}, " for other in others)
                + "the name of a column of X, or one value for each row."
            )
        return Coloring.of(self.X[color], color)

    def for_each_row[Values: Any](self, values: Values, name: str) -> Values:
        """Return ``values``, or raise unless there is one for each row."""
        rows = self.embedding if self.rows is None else self.rows
        if rows is None or len(values) != len(rows):
            raise ValueError(
                f"{name} has {len(values)} rows. Pass the X that has those rows too, or for sparse "
                "rows an embedding of them."
            )
        return values

    def places_of(self, nodes: Sequence[Hashable]) -> np.ndarray:
        """A place for each node: the rows in order, or if there are more, the row that it names."""
        rows = self.embedding if self.rows is None else self.rows
        if rows is not None and len(rows) == len(nodes):
            return rows
        if rows is None or not all(node in range(len(rows)) for node in nodes):
            raise ValueError(
                f"The graph's {len(nodes)} nodes have no place to be drawn at. Give each a 'pos', "
                "or pass an embedding with a row for each."
            )
        return rows[np.array(nodes, np.intp)]


def thinned(values: np.ndarray) -> np.ndarray:
    """At most `MAX_DRAWN` evenly spaced items."""
    return values[:: len(values) // (MAX_DRAWN + 1) + 1]


def _coordinates(X: Any, columns: Sequence[str] | None, crs: str | None) -> np.ndarray | None:
    if X is None or issparse(X):
        return None
    if isinstance(X, nx.Graph):
        arrays = to_arrays(X)
        return arrays.positions if "pos" in arrays.node_data else None
    if is_geometry(X):
        return check_points(coordinates(X, crs))
    return check_points(X if columns is None else select_columns(X, columns))
