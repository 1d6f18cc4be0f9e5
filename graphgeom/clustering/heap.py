"""A binary min-heap in two arrays. Under Numba, `heapq` is slow to compile and to run."""

import numpy as np

from graphgeom._runtime import jit


@jit
def push(keys: np.ndarray, items: np.ndarray, size: int, key: float, item: int) -> int:
    """Add an item to a heap of this size, and return the new size."""
    place = size
    while place:
        parent = (place - 1) // 2
        if keys[parent] <= key:
            break
        keys[place], items[place] = keys[parent], items[parent]
        place = parent
    keys[place], items[place] = key, item
    return size + 1


@jit
def pop(keys: np.ndarray, items: np.ndarray, size: int) -> int:
    """Remove the first item from a heap of this size, and return the new size."""
    size, place = size - 1, 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += keys[child + 1] < keys[child]
        if keys[size] <= keys[child]:
            break
        keys[place], items[place] = keys[child], items[child]
        place = child
    keys[place], items[place] = keys[size], items[size]
    return size
