"""Joining, splitting, inserting and deleting."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import ArrayLike, Casting, DTypeLike, Ints
from .rules import along, as_arrays, as_indices, beside, cast, one_axis

__all__ = [
    "append", "array_split", "block", "column_stack", "delete", "dsplit", "dstack", "hsplit",
    "hstack", "insert", "split", "vsplit", "vstack",
]  # fmt: skip

_MAX_PARTS = 1 << 32  # their views would take a terabyte


def vstack(
    tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along the first axis, with vectors as rows."""
    return xp.concatenate([xp.atleast_2d(a) for a in as_arrays(tup)], dtype=dtype, casting=casting)


def hstack(
    tup: Sequence[ArrayLike] | Array, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along the second axis, or vectors end to end."""
    arrays = [xp.atleast_1d(a) for a in as_arrays(tup)]
    return xp.concatenate(arrays, 1 if arrays and arrays[0].ndim > 1 else 0, dtype=dtype, casting=casting)


def array_split(ary: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Views between the given indices along an axis, or that many of about equal length."""
    axis, cuts = one_axis(axis, ary), indices_or_sections
    if isinstance(cuts, Array) and cuts.ndim > 1:
        raise ValueError(f"the indices have shape {cuts.shape}; give a vector, or a number of parts")
    if not np.iterable(cuts):
        cuts = int(cuts)
        if not 1 <= cuts <= _MAX_PARTS:
            raise ValueError(f"cannot make {cuts} parts; ask for 1 to {_MAX_PARTS}")
        length, longer = divmod(ary.shape[axis], cuts)
        cuts = list(accumulate(length + (i < longer) for i in range(cuts - 1)))
    return [ary[along(axis, slice(start, stop))] for start, stop in pairwise([0, *cuts, None])]


def split(ary: Array, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """`array_split`, but a number of parts has to divide the length."""
    parts = array_split(ary, indices_or_sections, axis)
    if not np.iterable(indices_or_sections) and ary.shape[axis] % len(parts):
        raise ValueError(f"{ary.shape[axis]} elements do not make {len(parts)} equal parts; use array_split")
    return parts


def _split_along(ary: Array, indices_or_sections: Ints, axis: int, least_ndim: int) -> list[Array]:
    if ary.ndim < least_ndim:
        raise ValueError(f"the shape is {ary.shape}; give an array of at least {least_ndim} dimensions")
    return split(ary, indices_or_sections, axis)


def hsplit(ary: Array, indices_or_sections: Ints) -> list[Array]:
    """`split` along the second axis, or along a vector."""
    return _split_along(ary, indices_or_sections, 1 if ary.ndim > 1 else 0, 1)


def vsplit(ary: Array, indices_or_sections: Ints) -> list[Array]:
    """`split` along the first axis."""
    return _split_along(ary, indices_or_sections, 0, 2)


def dsplit(ary: Array, indices_or_sections: Ints) -> list[Array]:
    """`split` along the third axis."""
    return _split_along(ary, indices_or_sections, 2, 3)


def dstack(tup: Sequence[ArrayLike] | Array) -> Array:
    """The arrays joined along the third axis."""
    return xp.concat([xp.atleast_3d(a) for a in as_arrays(tup)], 2)


def column_stack(tup: Sequence[ArrayLike] | Array) -> Array:
    """The arrays joined along the second axis, with vectors as columns."""
    return xp.concat([a if a.ndim > 1 else xp.reshape(a, (-1, 1)) for a in as_arrays(tup)], 1)


def block(arrays: Any) -> Array:
    """An array of nested lists of blocks.

    The innermost lists are joined along the last axis, the next along the one before.
    """

    def leaves(item: Any, depth: int) -> list[tuple[Any, int]]:
        if isinstance(item, tuple):
            raise TypeError("the blocks are in a tuple; arrange them in lists")
        if isinstance(item, list) and (not item or depth == 64):
            raise ValueError("a list of blocks is empty or holds itself; give each at least one block")
        return (
            [leaf for part in item for leaf in leaves(part, depth + 1)]
            if isinstance(item, list)
            else [(item, depth)]
        )

    given, depths = zip(*leaves(arrays, 0), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"the blocks are nested to depths {sorted(set(depths))}; put all at the same")
    blocks = as_arrays(given)
    ndim, remaining = max(depths[0], *(a.ndim for a in blocks)), iter(blocks)

    def join(item: Any, depth: int) -> Array:
        if depth == 0:
            return xp.array(next(remaining), copy=depths[0] == 0 or None, ndmin=ndim)
        return xp.concat([join(part, depth - 1) for part in item], -depth)

    return join(arrays, depths[0])


def append(arr: Array, values: Array, axis: int | None = None) -> Array:
    """The two arrays joined along an axis, or flattened and joined."""
    return xp.concat([arr, values], axis)


def _places(obj: Any, a: Array, length: int) -> Array:
    """The indices that a slice, a mask or indices stand for."""
    if isinstance(obj, slice):
        return xp.arange(*obj.indices(length), **beside(a))
    places = as_indices(obj, a)
    return xp.flatnonzero(places) if places.dtype == xp.bool else places


def delete(arr: Array, obj: Any, axis: int | None = None) -> Array:
    """A copy without the parts that a slice, a mask or indices name, along an axis or once flattened."""
    a, axis = (xp.reshape(arr, -1), 0) if axis is None else (arr, one_axis(axis, arr))
    length = a.shape[axis]
    if isinstance(obj, int | np.integer) and not isinstance(obj, bool) and -length <= obj < length:
        obj = slice(obj, int(obj) + 1 or None)
    if isinstance(obj, slice) and (gap := range(length)[obj]) and gap.step == 1:
        return xp.concat([a[along(axis, slice(gap.start))], a[along(axis, slice(gap.stop, None))]], axis)
    is_kept = xp.ones_like(a, xp.bool, shape=length)
    key = obj if isinstance(obj, slice) else as_indices(obj, a)
    if isinstance(key, Array) and key.dtype == xp.bool and key.shape != is_kept.shape:
        raise ValueError(f"the mask has shape {key.shape}; give a vector of {is_kept.size}")
    is_kept[key] = False
    return a[along(axis, is_kept)]


def insert(arr: Array, obj: Any, values: Any, axis: int | None = None) -> Array:
    """A copy with `values` before the given indices, along an axis or in the flattened array."""
    a, axis = (xp.reshape(arr, -1), 0) if axis is None else (arr, one_axis(axis, arr))
    length, values = a.shape[axis], xp.asarray(values, a.dtype, **beside(a))
    places = _places(obj, a, length)
    if places.ndim > 1:
        raise ValueError(f"the indices have shape {places.shape}; give a number or a vector")
    if xp.any((places < -length) | (places > length)):
        raise IndexError(f"an index is out of range; keep them from {-length} to {length}")
    if places.size == 1:  # several values may go to one place
        values = xp.array(values, copy=None, ndmin=a.ndim)
        values = xp.moveaxis(values, 0, axis) if places.ndim == 0 else values
        middle = xp.empty_like(a, shape=(*a.shape[:axis], values.shape[axis], *a.shape[axis + 1 :]))
        middle[...] = values
        before, after = split(a, [places.item()], axis)
        return xp.concat([before, middle, after], axis)
    places = cast(places, xp.int64) + (places < 0) * length
    places += xp.argsort(xp.argsort(places))
    result = xp.empty_like(a, shape=(*a.shape[:axis], length + places.size, *a.shape[axis + 1 :]))
    is_old = xp.ones_like(a, xp.bool, shape=result.shape[axis])
    is_old[places] = False
    result[along(axis, places)] = values
    result[along(axis, is_old)] = a
    return result
