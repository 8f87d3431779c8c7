"""Takes nested containers apart into their leaves, and puts them together again."""

import dataclasses
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, NamedTuple


class Branch(NamedTuple):
    kind: Any
    keys: tuple[Hashable, ...] | None  # of a dict or a dataclass
    key_types: tuple[type, ...]  # 1 == 1.0
    children: tuple["Structure", ...]


type Structure = Branch | None  # None is a leaf


def flatten(tree: Any, leaves: list[Any]) -> Structure:
    """Appends what is within tuples, lists, dicts and dataclasses to `leaves`."""
    kind = type(tree)
    if kind is tuple or kind is list or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return Branch(kind, None, (), tuple([flatten(item, leaves) for item in tree]))
    if kind is dict:
        items = tree
    elif hasattr(kind, "__dataclass_fields__"):
        # A cached property is left to be computed again, so that reading one changes nothing.
        items = {
            name: getattr(tree, name)
            for name in (*(field.name for field in dataclasses.fields(tree)), *getattr(tree, "__dict__", ()))
            if not isinstance(getattr(kind, name, None), cached_property) and hasattr(tree, name)
        }
    else:
        leaves.append(tree)
        return None
    return Branch(
        kind, tuple(items), tuple(map(type, items)), tuple([flatten(item, leaves) for item in items.values()])
    )


def unflatten(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, _, children = structure
    items = [unflatten(child, leaves) for child in children]
    if keys is None:
        return getattr(kind, "_make", kind)(items)
    if kind is dict:
        return dict(zip(keys, items, strict=True))
    instance = object.__new__(kind)  # __post_init__ has had its turn
    for name, item in zip(keys, items, strict=True):
        object.__setattr__(instance, str(name), item)
    return instance
