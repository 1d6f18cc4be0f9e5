"""Class labels as numbers that do not depend on the classes' names."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from graphgeom._chunks import is_lazy
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.columns import is_present
from graphgeom.graphs.partition import members


def encode_labels(y: Any, n_rows: int, name: str = "y") -> tuple[np.ndarray, np.ndarray]:
    """Check ``y``. Return its classes in order of first appearance, and each row's place in them.

    Whatever is computed from these numbers, tied votes included, is blind to the classes' names.
    """
    values = _label_column(y, n_rows, name)
    names = values.tolist()
    numbers = {label: number for number, label in enumerate(dict.fromkeys(names))}
    labels = np.fromiter(map(numbers.__getitem__, names), np.int32, n_rows)
    first_rows = np.searchsorted(np.maximum.accumulate(labels), np.arange(len(numbers)))
    for label, row in zip(numbers, first_rows, strict=True):
        _check_class(label, f"Row {row} of {name}", values[0])
    return values[first_rows], labels


def node_labels(arrays: GraphArrays) -> tuple[np.ndarray, np.ndarray]:
    """`encode_labels` of each node's ``label``."""
    present = is_present(arrays.node_data, "label", arrays.n_nodes)
    if not (arrays.n_nodes and present.all()):
        node = (
            f"Node {arrays.nodes[int(present.argmin())]!r}" if arrays.n_nodes else "The empty graph"
        )
        raise ValueError(f"{node} has no 'label'. Give each node its class as 'label'.")
    return encode_labels(arrays.node_data["label"], arrays.n_nodes)


def match_labels(names: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The place of each of ``names`` in ``classes``, or -1."""
    places = {name: place for place, name in enumerate(classes.tolist())}
    return np.array([places.get(name, -1) for name in names.tolist()], np.int32)


def name_nodes(arrays: GraphArrays, numbers: np.ndarray) -> list:
    """The nodes at the given places."""
    return [arrays.nodes[number] for number in numbers.tolist()]


def stratified_order(labels: np.ndarray, quotas: Any, rng: np.random.Generator) -> np.ndarray:
    """The rows shuffled: first ``quotas`` of each class, then the rest in even proportions."""
    shuffled = rng.permutation(len(labels))
    labels, sizes = labels[shuffled], np.bincount(labels)
    ranks = np.empty(len(labels))
    for rows in members(labels):
        ranks[rows] = np.arange(len(rows))
    quotas = np.broadcast_to(quotas, sizes.shape)[labels]
    turns = np.where(ranks < quotas, ranks - len(labels), ranks / sizes[labels])
    return shuffled[np.argsort(turns, kind="stable")]


def _label_column(y: Any, n_rows: int, name: str) -> np.ndarray:
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None. "
            "Pass each row's class."
        )
    if is_lazy(y):
        raise TypeError("This call needs y in memory. Pass y.compute(), or a sample.")
    values = np.asarray(y)
    if values.dtype.kind in "US" and isinstance(y, list | tuple):
        # NumPy would turn a NaN among words into the word "nan".
        objects = np.array(y, object)
        values = values if (objects == values).all() else objects
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} has shape {values.shape}. Pass one label for each of {n_rows} rows."
        )
    return column_or_1d(values, warn=True) if values.ndim == 2 else values


def _check_class(name: Any, row: str, first: Any) -> None:
    if name is None or (not isinstance(name, str) and str(name) in ("nan", "<NA>", "NaT")):
        raise ValueError(f"{row} is missing (NaN). Drop such rows, or label them.")
    if isinstance(name, Real) and not float(name).is_integer():
        raise ValueError(
            f"Unknown label type: continuous. {row} holds {name}. "
            "Pass classes, as whole numbers or words."
        )
    if isinstance(name, str) != isinstance(first, str):
        raise ValueError(
            f"{row} holds {name!r}, but row 0 holds {first!r}. "
            "Make the labels all words or all numbers."
        )
