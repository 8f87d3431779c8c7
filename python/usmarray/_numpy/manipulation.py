"""Shapes and views."""

import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

import usmarray as xp

from .._core import Array, _axes
from .._types import ArrayLike, Ints, Order
from .rules import as_arrays, cast, choice, one_axis

__all__ = [
    "apply_along_axis", "atleast_1d", "atleast_2d", "atleast_3d", "fliplr", "flipud", "may_share_memory",
    "ndim", "ravel", "resize", "rollaxis", "rot90", "shape", "shares_memory", "size", "trim_zeros",
]  # fmt: skip


def shape(a: Any) -> tuple[int, ...]:
    """The length of each axis."""
    return (
        a.shape
        if isinstance(a, Array | np.ndarray | np.generic)
        else xp.asarray(a).shape
        if isinstance(a, Sequence)
        else ()
    )


def ndim(a: Any) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: Any, axis: Ints | None = None) -> int:
    """The number of elements, in all or along some axes."""
    lengths = shape(a)
    return math.prod(lengths[i] for i in _axes(axis, len(lengths)))


def in_order(a: Array, order: Order) -> Array:
    """A view whose elements in C order are those of `a` in that order."""
    if choice("order", order, ("C", "F", "A", "K")) == "K":
        return xp.permute_dims(a, sorted(range(a.ndim), key=lambda axis: -abs(a.strides[axis])))
    return a.T if order == "F" or (order == "A" and a.flags.f_contiguous) else a


def ravel(a: Array, order: Order = "C") -> Array:
    """The elements along one axis: a view if they are contiguous in that order, and else a copy."""
    a = in_order(a, order)
    return xp.reshape(a, -1, copy=not a.flags.c_contiguous)


def _each(arys: Sequence[ArrayLike], new_axes: Callable[[int], Sequence[int]]) -> Any:
    views = tuple(xp.expand_dims(a, new_axes(a.ndim)) for a in as_arrays(arys))
    return views[0] if len(views) == 1 else views


def atleast_1d(*arys: ArrayLike) -> Any:
    """A view with at least one axis; for several arrays, a tuple of those."""
    return _each(arys, lambda ndim: range(1 - ndim))


def atleast_2d(*arys: ArrayLike) -> Any:
    """A view with leading axes added until there are two."""
    return _each(arys, lambda ndim: range(2 - ndim))


def atleast_3d(*arys: ArrayLike) -> Any:
    """A view with three axes or more. A vector runs along the second, and a matrix along the first two."""
    return _each(arys, lambda ndim: [(0, 1, 2), (0, 2), (2,), ()][min(ndim, 3)])


def fliplr(m: Array) -> Array:
    """A view with the second axis reversed."""
    return xp.flip(m, 1)


def flipud(m: Array) -> Array:
    """A view with the first axis reversed."""
    return xp.flip(m, 0)


def rot90(m: Array, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view turned `k` quarter turns, from the first of two axes towards the second."""
    if len(axes) != 2:
        raise ValueError(f"axes is {axes}; give two")
    first, second = _axes(axes, m.ndim)
    view = m[...]
    for _ in range(k % 4):
        view = xp.swapaxes(xp.flip(view, second), first, second)
    return view


def rollaxis(a: Array, axis: int, start: int = 0) -> Array:
    """A view with `axis` moved to before the one that is now at `start`."""
    axis, start = one_axis(axis, a), start + a.ndim if start < 0 else start
    [start] = _axes([start if start >= 0 else start - a.ndim - 1], a.ndim + 1)
    return xp.moveaxis(a, axis, start - (axis < start))


def resize(a: Array, new_shape: Ints) -> Array:
    """A new array that repeats or cuts the flattened `a`, or is zeros if that is empty."""
    new_shape = xp.broadcast_shapes(new_shape)
    count = math.prod(new_shape)
    if a.size == 0:
        return xp.zeros_like(a, shape=new_shape)
    return xp.reshape(xp.tile(xp.reshape(a, -1)[:count], -(-count // a.size))[:count], new_shape)


def trim_zeros(filt: Array, trim: Literal["fb", "f", "b"] = "fb", axis: Ints | None = None) -> Array:
    """A view without the zeros at the front and the back, along some axes or all."""
    ends, key = choice("trim", str(trim).lower(), ("fb", "bf", "f", "b")), [slice(None)] * filt.ndim
    for each in _axes(axis, filt.ndim):
        used = xp.flatnonzero(xp.any(filt, [i for i in range(filt.ndim) if i != each]))
        key[each] = (
            slice(int(used[0]) if "f" in ends else 0, int(used[-1]) + 1 if "b" in ends else None)
            if used.size
            else slice(0)
        )
    return filt[*key, ...]


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Array, *arguments: Any, **keywords: Any
) -> Array:
    """The results of a call for each line along an axis, with their axes in its place."""
    axis = one_axis(axis, arr)
    lines = xp.moveaxis(arr, axis, -1)
    if 0 in lines.shape[:-1]:
        raise ValueError(
            f"shape {arr.shape} has no lines along axis {axis}, so the result's shape is unknown"
        )
    results = as_arrays(
        [func1d(lines[index], *arguments, **keywords) for index in np.ndindex(lines.shape[:-1])], arr
    )
    stacked = xp.reshape(cast(xp.stack(results), results[0].dtype), lines.shape[:-1] + results[0].shape)
    return xp.moveaxis(stacked, range(arr.ndim - 1, stacked.ndim), range(axis, axis + results[0].ndim))


def _outline(x: Any) -> Any:
    """A NumPy array with the addresses of `x`, for the functions that read no element."""
    if not isinstance(x, Array):
        return x
    strides = tuple(stride * x.itemsize for stride in x.strides)
    interface = {
        "version": 3,
        "data": (x.data_ptr, True),
        "shape": x.shape,
        "strides": strides,
        "typestr": f"|V{x.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface)) if x.size else ()


def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Whether the address ranges of two arrays, ours or NumPy's, meet."""
    return np.may_share_memory(_outline(a), _outline(b))


def shares_memory(a: Any, b: Any, /, max_work: int = -1) -> bool:
    """Whether two arrays, ours or NumPy's, have a byte in common."""
    return np.shares_memory(_outline(a), _outline(b), max_work)
