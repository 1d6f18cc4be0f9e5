"""Attribute values as GraphML holds them.

GraphML has booleans, numbers and text, of one type for each attribute. All else is JSON text.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

type Encoder = Callable[[Any], Any]

ITEMS = "graphgeom_items"  # JSON's keys are text, so any other dict is {ITEMS: [[key, value]]}.


def encoders(rows: Iterable[dict]) -> dict[str, Encoder]:
    """For each attribute, the one GraphML type that holds all its values, or else `to_json`."""
    kinds = defaultdict(set)
    for row in rows:
        for name, value in row.items():
            kinds[name].add(_kind(value))
    for name in kinds:
        if not is_plain_text(name):
            raise TypeError(
                f"The attribute name {name!r} cannot be saved. Rename it to plain text."
            )
    return {
        name: next(iter(kind)) if len(kind) == 1 else float if kind == {int, float} else to_json
        for name, kind in kinds.items()
    }


def json_names(encoders: dict[str, Encoder]) -> tuple[str, ...]:
    """The attributes that are written as JSON."""
    return tuple(name for name, encoder in encoders.items() if encoder is to_json)


def encode(data: dict, encoders: dict[str, Encoder]) -> dict:
    """The attributes of a node or edge, in GraphML's types."""
    return {name: encoders[name](value) for name, value in data.items()}


def decode(data: dict, names: Collection[str], owner: Any) -> dict:
    """The attributes of the node or edge ``owner``, with those in ``names`` read as JSON."""
    decoded = dict(data)
    for name in data.keys() & names:
        try:
            decoded[name] = from_json(data[name])
        except TypeError, ValueError:
            raise ValueError(
                f"The {name!r} of {owner!r} cannot be read: {data[name]!r:.80}. "
                "Write it as JSON, like [1, 2]."
            ) from None
    return decoded


def to_json(value: Any) -> str:
    """JSON text for nested sequences, arrays and dicts."""
    return json.dumps(_to_lists(value))


def from_json(text: str) -> Any:
    """The inverse of `to_json`, with tuples for sequences."""
    return _to_tuples(json.loads(text))


def is_plain_text(value: Any) -> bool:
    """XML cannot hold control characters, and readers drop empty text."""
    return isinstance(value, str) and value.isprintable() and bool(value.strip())


def _kind(value: Any) -> Encoder:
    if is_plain_text(value):
        return str
    kind = type(value.item() if isinstance(value, np.number | np.bool) else value)
    return kind if kind in (bool, int, float) else to_json


def _to_lists(value: Any) -> Any:
    match value:
        case None | int() | float() | str():
            return value
        case list() | tuple():
            return list(map(_to_lists, value))
        case np.ndarray() | np.generic() if value.dtype.kind in "biufUO":
            return _to_lists(value.tolist())
        case Mapping() if all(isinstance(key, str) and key != ITEMS for key in value):
            return {key: _to_lists(item) for key, item in value.items()}
        case Mapping():
            return {ITEMS: _to_lists(list(value.items()))}
    raise TypeError(f"{value!r} cannot be saved. Turn it into numbers or text, or remove it.")


def _to_tuples(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_to_tuples, value))
    if not isinstance(value, dict):
        return value
    if ITEMS in value:
        return dict(_to_tuples(value[ITEMS]))
    return {key: _to_tuples(item) for key, item in value.items()}
