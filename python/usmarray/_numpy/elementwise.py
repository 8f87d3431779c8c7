"""Elementwise functions, and questions about elements."""

import operator

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import Operand, Order
from .rules import cast, compared, into, widened

__all__ = [
    "around", "array_equal", "deg2rad", "fabs", "iscomplexobj", "isrealobj", "nan_to_num", "rad2deg", "rint",
]  # fmt: skip


def around(a: Array, decimals: int = 0, out: Array | None = None) -> Array:
    """The elements rounded to so many decimals, ties to even."""
    decimals, is_whole = operator.index(decimals), xp.isdtype(a.dtype, ("bool", "integral"))
    if decimals == 0 or (decimals > 0 and is_whole):
        return xp.round(a, out=out)
    if abs(decimals) > 308:
        raise ValueError(f"decimals is {decimals}; keep it from -308 to 308")
    if a.dtype.kind == "c":  # by parts, since an infinity or NaN in one would spread to the other
        result = xp.empty_like(a)
        around(a.real, decimals, result.real)
        around(a.imag, decimals, result.imag)
        return into(out, result)
    if a.dtype.kind in "iu":
        return into(out, _nearest_multiple(a, 10**-decimals))
    scale, wide = 10.0 ** abs(decimals), widened(a)
    if decimals < 0:
        return into(out, cast(xp.round(wide / scale) * scale, a.dtype))
    scaled = wide * scale  # what overflows here has no such decimals
    return into(out, cast(xp.where(xp.isfinite(scaled), xp.round(scaled) / scale, wide), a.dtype))


def _nearest_multiple(a: Array, unit: int) -> Array:
    """In integers, since a device may have no float that holds them."""
    wide = cast(a, xp.uint64 if a.dtype.kind == "u" else xp.int64)
    if unit > xp.iinfo(wide.dtype).max:
        return xp.zeros_like(a)
    units, rest = wide // unit, wide % unit
    return cast((units + (rest + (units & 1) > unit // 2)) * unit, a.dtype)


def nan_to_num(
    x: Array, copy: bool = True, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    """`x` with numbers for its NaNs and infinities: by default 0 and the limits of the dtype."""
    result = xp.copy(x) if copy else x
    if xp.isdtype(x.dtype, ("bool", "integral")):
        return result
    limits = xp.finfo(x)
    for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
        infinities = xp.where(part > 0, limits.max if posinf is None else posinf, part)
        infinities = xp.where(part < 0, limits.min if neginf is None else neginf, infinities)
        xp.where(xp.isnan(part), nan, xp.where(xp.isinf(part), infinities, part), out=part)
    return result


def _floating(x: Array) -> Array:
    return cast(x, xp.result_type(x, xp.float16)) if x.dtype.kind in "biu" else x


def rint(x: Array, /, *, out: Array | None = None, order: Order = "K") -> Array:
    """`round` with a floating result."""
    return xp.round(_floating(x), out=out, order=order)


def fabs(x: Array, /, *, out: Array | None = None, order: Order = "K") -> Array:
    """`abs` of real numbers, with a floating result."""
    return xp.copysign(_floating(x), 1, out=out, order=order)


def _scaled(x: Array, factor: float, out: Array | None, order: Order) -> Array:
    x = _floating(x)
    if x.itemsize == 2:
        return xp.positive(cast(widened(x) * factor, x.dtype), out=out, order=order)
    return xp.multiply(x, factor, out=out, order=order)


def deg2rad(x: Array, /, *, out: Array | None = None, order: Order = "K") -> Array:
    """Degrees as radians."""
    return _scaled(x, xp.pi / 180, out, order)


def rad2deg(x: Array, /, *, out: Array | None = None, order: Order = "K") -> Array:
    """Radians as degrees."""
    return _scaled(x, 180 / xp.pi, out, order)


def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal. It waits for the answer."""
    if np.shape(a1) != np.shape(a2):
        return False
    same = xp.equal(compared(a1, a2), compared(a2, a1))
    return bool(xp.all(same | ((a1 != a1) & (a2 != a2)) if equal_nan else same))


def iscomplexobj(x: Array) -> bool:
    """Whether the dtype is complex."""
    return x.dtype.kind == "c"


def isrealobj(x: Array) -> bool:
    """Whether the dtype is not complex."""
    return x.dtype.kind != "c"
