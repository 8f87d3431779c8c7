"""Finding indices, and converting between flat ones and those for each axis."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import Ints
from .rules import as_indices, cast

__all__ = ["argwhere", "flatnonzero", "ravel_multi_index", "unravel_index"]


def flatnonzero(a: Array) -> Array:
    """The positions in the flattened `a` of the elements that are not zero."""
    return xp.nonzero(xp.reshape(a, -1))[0]


def argwhere(a: Array) -> Array:
    """A row of indices for each element that is not zero."""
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
    """For each axis of `shape`, the indices that flat ones in C order stand for."""
    shape = _extents(shape)
    indices = _in_range(indices, math.prod(shape))
    return tuple(indices // math.prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape))


def ravel_multi_index(multi_index: Sequence[Array], dims: Ints) -> Array:
    """The inverse of `unravel_index`."""
    dims = _extents(dims)
    if len(multi_index) != len(dims):
        raise ValueError(f"there are {len(multi_index)} arrays of indices; give one for each of {dims}")
    first = next((indices for indices in multi_index if isinstance(indices, Array)), None)
    flat = xp.zeros((), xp.int64) if first is None else xp.zeros_like(first, xp.int64)
    for indices, length in zip(multi_index, dims, strict=True):
        flat = flat * length + _in_range(as_indices(indices, flat), length)
    return flat
