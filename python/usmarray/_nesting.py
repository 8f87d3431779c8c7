"""A look at nested sequences before NumPy converts them, which could take it hours or all the memory."""

import math
import os
from collections.abc import Buffer, Iterator, Sequence
from itertools import chain
from numbers import Number
from typing import Any, TypeGuard

import numpy as np

from ._core import Array, Device, DeviceNotFoundError
from ._interop.foreign import is_foreign_array

_MAX_NDIM = 64
_NUMBERS = (int, float, complex, np.generic)
_FEW_BYTES = 64 << 20
_BYTES_PER_SEQUENCE = 40  # NumPy notes each one that it meets


def is_nested(obj: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(obj, Sequence) and not isinstance(obj, str | Buffer)


def is_array_like(obj: object) -> bool:
    """Whether NumPy converts `obj` by one of its protocols."""
    return any(hasattr(obj, name) for name in ("__array__", "__array_struct__", "__array_interface__"))


def refuse_mask(obj: object) -> None:
    """Raises for a masked array: NumPy's, another library's, or a Dask array of masked chunks."""
    if type(obj) is np.ndarray:
        return
    if isinstance(obj, np.ndarray):
        is_masked = hasattr(obj, "mask")
    elif isinstance(sample := getattr(obj, "_meta", None), np.ndarray):  # of a Dask array's chunks
        is_masked = hasattr(sample, "mask")
    else:
        is_masked = getattr(obj, "__array_interface__", {}).get("mask") is not None
    if is_masked:
        raise TypeError("a masked array would lose its mask; pass its filled() values")


def leaves(obj: object) -> Iterator[object]:
    """The items of nested sequences. Call it only on those that NumPy has converted, which are finite."""
    if is_nested(obj):
        yield from chain.from_iterable(map(leaves, obj))
    else:
        yield obj


def first_array(obj: object, itemsize: int = 1) -> object | None:
    """The first array of a device library within `obj`. Raises if no array can be made of `obj`.

    It goes level by level, and visits a sequence that occurs many times only once.
    """
    first = None
    shape: list[int] = []
    level: Sequence[object] = [obj]
    while True:
        sequences = [item for item in level if is_nested(item)]
        if len(sequences) < len(level):
            arrays = [item for item in level if not is_nested(item) and _is_device_array(item)]
            first = arrays[0] if arrays and first is None else first
        if not sequences:
            return first
        _check_size(shape, sequences[0], itemsize)
        shape.append(len(sequences[0]))
        if (other := next((n for n in map(len, sequences) if n != shape[-1]), None)) is not None:
            raise ValueError(
                f"the sequences are ragged, with lengths {shape[-1]} and {other} along axis "
                f"{len(shape) - 1}; pad them to one length"
            )
        if all(issubclass(kind, _NUMBERS) for kind in set(map(type, chain.from_iterable(sequences)))):
            return first
        level = list({id(item): item for item in chain.from_iterable(sequences)}.values())


def _is_device_array(leaf: object) -> bool:
    """Raises if `leaf` holds no numbers."""
    if isinstance(leaf, Array) or is_foreign_array(leaf):
        return True
    if isinstance(leaf, (Number, *_NUMBERS)):
        return False
    refuse_mask(leaf)
    if is_array_like(leaf):
        refuse_mask(np.asanyarray(leaf))
        return False
    if isinstance(leaf, Buffer) and not isinstance(leaf, bytes):  # which NumPy would read as a string
        return False
    raise TypeError(f"cannot make numbers of a {type(leaf).__name__}; convert it first")


def _check_size(outer: list[int], item: object, itemsize: int) -> None:
    """Raises if the array would not fit in memory, taking its shape from the first item at each level."""
    shape = outer.copy()
    while is_nested(item):
        if len(shape) == _MAX_NDIM:
            raise ValueError(f"the sequences contain themselves, or nest deeper than {_MAX_NDIM}")
        shape.append(len(item))
        item = item[0] if shape[-1] else None
    needed = math.prod(shape[:-1]) * (_BYTES_PER_SEQUENCE + shape[-1] * itemsize)
    if needed > _FEW_BYTES and needed > (limit := _host_bytes()):
        raise MemoryError(
            f"asarray: sequences of shape {tuple(shape)} take {needed} bytes of the host's {limit}; "
            "make the array with a function such as arange or broadcast_to"
        )


def _host_bytes() -> int:
    try:
        return Device("cpu").memory  # which heeds the control group
    except DeviceNotFoundError:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
