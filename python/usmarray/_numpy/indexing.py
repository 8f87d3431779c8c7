"""Selecting, searching and sorting. As in a subscript, indices may be given as host data."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import usmarray as xp

from .. import _core
from .._conversion import assigned_array, index_array
from .._core import Array
from .._types import IndexMode, Ints, Operand
from .results import cast, compared, into


def _indices(given: Any, a: Array, function: str) -> Array:
    return given if isinstance(given, Array) else index_array(given, a, function)


def take(
    a: Array, indices: Any, axis: int | None = None, out: Array | None = None, mode: IndexMode = "raise"
) -> Array:
    """The elements at `indices` along an axis, or of the flattened array."""
    return into(out, xp.take(a, _indices(indices, a, "take"), axis=axis, mode=mode))


def take_along_axis(arr: Array, indices: Any, axis: int | None = -1) -> Array:
    indices = _indices(indices, arr, "take_along_axis")
    return xp.take(arr, indices) if axis is None else xp.take_along_axis(arr, indices, axis=axis)


def put(a: Array, ind: Any, v: Any, mode: IndexMode = "raise") -> None:
    """Write at positions of the flattened array. The values start over if they run out."""
    indices = xp.reshape(_indices(ind, a, "put"), -1)
    values = xp.reshape(v if isinstance(v, Array) else assigned_array(v, a), -1)
    if values.size == 0:
        return
    if values.size not in (1, indices.size):
        values = xp.tile(values, -(-indices.size // values.size))[: indices.size]
    xp.put(a, indices, values, mode=mode)


def repeat(a: Array, repeats: Any, axis: int | None = None) -> Array:
    """Each element repeated, along an axis or in the flattened array."""
    return xp.repeat(a, repeats if isinstance(repeats, int) else _indices(repeats, a, "repeat"), axis=axis)


def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of a diagonal, as the last axis."""
    return _core._diagonal(a, offset, axis1, axis2)


def flatnonzero(a: Array) -> Array:
    return xp.nonzero(xp.reshape(a, -1))[0]


def argwhere(a: Array) -> Array:
    return xp.stack(xp.nonzero(a), axis=1)


def _extents(shape: Any) -> tuple[int, ...]:
    extents = tuple(map(operator.index, shape if np.ndim(shape) else [shape]))
    if math.prod(extents) >= 2**63:
        raise ValueError(f"the shape {extents} is too large; use one that 64-bit indices can count")
    return extents


def _in_range(indices: Array, length: int) -> Array:
    if indices.dtype.kind not in "biu":
        raise TypeError(f"the indices are {indices.dtype}; cast them to an integer dtype")
    if xp.any((indices < 0) | (indices >= length)):
        raise ValueError(f"an index is out of range; keep them from 0 to {length - 1}")
    return cast(indices, xp.int64)


def unravel_index(indices: Array, shape: Ints) -> tuple[Array, ...]:
    shape = _extents(shape)
    indices = _in_range(indices, math.prod(shape))
    return tuple(indices // math.prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape))


def ravel_multi_index(multi_index: Sequence[Array], dims: Ints) -> Array:
    dims, flat = _extents(dims), xp.zeros((), dtype=xp.int64)
    if len(multi_index) != len(dims):
        raise ValueError(f"there are {len(multi_index)} arrays of indices; give one for each of {dims}")
    for indices, length in zip(multi_index, dims, strict=True):
        flat = flat * length + _in_range(_indices(indices, flat, "ravel_multi_index"), length)
    return flat


def searchsorted(
    a: Array, v: Operand, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Where each of `v` would go in the sorted array."""
    return xp.searchsorted(a, compared(v, a), side=side, sorter=sorter)


def sort(a: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Array:
    return xp.sort(xp.reshape(a, -1)) if axis is None else xp.sort(a, axis=axis)


def argsort(a: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Array:
    """The indices that sort the array. Every `kind` is stable."""
    return xp.argsort(xp.reshape(a, -1)) if axis is None else xp.argsort(a, axis=axis)


def isin(
    element: Operand, test_elements: Operand, assume_unique: bool = False, invert: bool = False
) -> Array:
    return xp.isin(compared(element, test_elements), compared(test_elements, element), invert=invert)


def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Array | tuple[Array, ...]:
    wanted = (True, return_index, return_inverse, return_counts)
    parts = list(xp.unique_all(ar)) if any(wanted[1:]) else [xp.unique_values(ar)]
    if equal_nan and ar.dtype.kind not in "biu":
        nans = xp.isnan(parts[0])
        kept = xp.cumsum(nans) <= 1  # NaNs are last, and the first stands for them all
        parts[0] = parts[0][kept]
        if any(wanted[1:]):
            counts = xp.where(nans, xp.count_nonzero(nans), parts[3])
            parts[1:] = parts[1][kept], xp.minimum(parts[2], xp.count_nonzero(~nans)), counts[kept]
    return tuple(itertools.compress(parts, wanted)) if any(wanted[1:]) else parts[0]


extract, nonzero, place, where = xp.extract, xp.nonzero, xp.place, xp.where
unique_all, unique_counts = xp.unique_all, xp.unique_counts
unique_inverse, unique_values = xp.unique_inverse, xp.unique_values
