"""How many rows a ``retention`` allows."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from graphgeom._parameters import Number, Whole, check_parameter

# An integer is a count of rows, any other number a share of them.
AMOUNTS = (Whole(1), Number(0, 1, above=True))


def total_budget(retention: float, n_rows: int, n_classes: int) -> int:
    """The rows that a count or a share allows. A share allows at least one for each class."""
    if not isinstance(retention, Integral):
        # 0.29 is stored as a little less, and must still give 29 of 100 rows.
        rounding = np.finfo(type(retention) if isinstance(retention, np.floating) else float).eps
        return max(min(int((float(retention) + float(rounding)) * n_rows), n_rows), n_classes)
    if int(retention) < n_classes:
        raise ValueError(
            f"retention={retention} is a count of rows, too few to keep one of each of the "
            f"{n_classes} classes. Raise it, or pass a share such as 0.1 or 1.0."
        )
    return min(int(retention), n_rows)


def class_budgets(
    retention: Mapping[Any, float], classes: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """The rows allowed to each class by a dict of counts or shares."""
    budgets = []
    for name, size in zip(classes.tolist(), np.bincount(labels).tolist(), strict=True):
        if name not in retention:
            raise ValueError(
                f"retention has no entry for class {name!r}. Give each class a count or a share."
            )
        check_parameter(f"retention[{name!r}]", retention[name], *AMOUNTS)
        budgets.append(total_budget(retention[name], size, 1))
    return np.array(budgets)
