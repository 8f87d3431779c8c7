"""New arrays in the image of another."""

import operator
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Ints, Operand, Order
from .results import check_kind


def empty_like(
    prototype: Array,
    /,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: Ints | None = None,
) -> Array:
    if shape is None:
        return xp.empty_like(prototype, dtype, order=order)
    dtype = prototype.dtype if dtype is None else dtype
    return xp.empty(
        shape, dtype, order="F" if order == "F" else "C", device=prototype.device, usm_type=prototype.usm_type
    )


def full_like(a: Array, fill_value: Operand, *args: Any, **kwargs: Any) -> Array:
    result = empty_like(a, *args, **kwargs)
    result[...] = fill_value
    return result


def zeros_like(a: Array, *args: Any, **kwargs: Any) -> Array:
    return full_like(a, 0, *args, **kwargs)


def ones_like(a: Array, *args: Any, **kwargs: Any) -> Array:
    return full_like(a, 1, *args, **kwargs)


def copy(a: Array, order: Order = "K") -> Array:
    return xp.copy(a, order=order)


def copyto(dst: Array, src: Operand) -> None:
    if not isinstance(dst, Array):
        raise TypeError(f"the destination is a {type(dst).__name__}; copy to the host with to_numpy")
    is_weak = type(src) in (int, float, complex)
    source = (
        xp.result_type(dst, src) if is_weak else (src if isinstance(src, Array) else np.asarray(src)).dtype
    )
    check_kind(source, dst.dtype)
    dst[...] = src


astype = xp.astype

# NumPy sends the rest here for `like=x`. The dispatcher makes the place of `x` the default.


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    ndmin: int = 0,
) -> Array:
    x = xp.asarray(object, dtype, copy, order)
    missing = operator.index(ndmin) - x.ndim
    return xp.expand_dims(x, range(missing)) if missing > 0 else x


def asarray(
    a: Any, dtype: DTypeLike | None = None, order: Order | None = None, *, copy: bool | None = None
) -> Array:
    return xp.asarray(a, dtype, copy, order or "K")


asanyarray = asarray
arange, empty, full, ones, zeros = xp.arange, xp.empty, xp.full, xp.ones, xp.zeros
