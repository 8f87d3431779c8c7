"""Elementwise functions that are not ufuncs in NumPy, and products."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DType, Ints, Operand
from .results import cast, compared, into, strong, widened


def clip(a: Array, *args: Any, **kwargs: Any) -> Array:
    """NumPy's function takes both of `a_min` and `a_max` or neither, where its method is lenient."""
    old_names = len(args[:2]) + len(kwargs.keys() & {"a_min", "a_max"})
    if old_names == 1:
        raise TypeError("only one of a_min and a_max is given; pass None for the other")
    if old_names and kwargs.keys() & {"min", "max"}:
        raise ValueError("min or max is given beside a_min and a_max; give one pair of bounds")
    return clip_method(a, *args, **kwargs)


def clip_method(
    a: Array,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
    out: Array | None = None,
    *,
    min: Operand | None = None,
    max: Operand | None = None,
) -> Array:
    """The elements limited to the bounds that are given, in the dtype that they all promote to."""
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("clip: a bound is given twice; leave out min and max")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    typed = [bound for bound in (low, high) if isinstance(bound, Array | np.generic)]
    for bound in typed:
        a = strong(a, bound)
    return xp.clip(cast(a, xp.result_type(a, *typed)) if isinstance(a, Array) else a, low, high, out=out)


def round(a: Array, decimals: int = 0, out: Array | None = None) -> Array:
    """The elements rounded to so many decimals, ties to even."""
    decimals, is_whole = operator.index(decimals), xp.isdtype(a.dtype, ("bool", "integral"))
    if decimals == 0 or (decimals > 0 and is_whole):
        return xp.round(a, out=out)
    if abs(decimals) > 308:
        raise ValueError(f"round: decimals is {decimals}; keep it from -308 to 308")
    if a.dtype.kind == "c":  # by parts, since an infinity or NaN in one would spread to the other
        result = xp.empty_like(a)
        round(a.real, decimals, result.real)
        round(a.imag, decimals, result.imag)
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
    result = xp.copy(x) if copy else x
    if xp.isdtype(x.dtype, ("bool", "integral")):
        return result
    limits = xp.finfo(x)
    for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
        infinities = xp.where(part > 0, limits.max if posinf is None else posinf, part)
        infinities = xp.where(part < 0, limits.min if neginf is None else neginf, infinities)
        xp.where(xp.isnan(part), nan, xp.where(xp.isinf(part), infinities, part), out=part)
    return result


def isclose(a: Operand, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    for x in a, b:
        if not isinstance(x, Array | int | float | complex | np.generic):
            raise TypeError(f"expected an array or a number, but got a {type(x).__name__}; use asarray")
    dtype = xp.result_type(a, b, 1.0)  # integers would wrap around
    a, b = (widened(cast(x, dtype) if isinstance(x, Array) else xp.full((), x, dtype)) for x in (a, b))
    close = ((xp.abs(a - b) <= atol + rtol * xp.abs(b)) & xp.isfinite(b)) | (a == b)
    return close | (xp.isnan(a) & xp.isnan(b)) if equal_nan else close


def allclose(a: Operand, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    return xp.allclose(a, b, rtol=rtol, atol=atol, equal_nan=equal_nan)


def array_equal(a1: Array, a2: Array, equal_nan: bool = False) -> bool:
    if np.shape(a1) != np.shape(a2):
        return False
    same = xp.equal(compared(a1, a2), compared(a2, a1))
    return bool(xp.all(same | ((a1 != a1) & (a2 != a2)) if equal_nan else same))


def diff(
    a: Array, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    prepend, append = (None if end is None else strong(end, a) for end in (prepend, append))
    return xp.diff(a, n, axis=axis, prepend=prepend, append=append)


def angle(z: Array, deg: bool = False) -> Array:
    return xp.angle(z) * (180 / xp.pi) if deg else xp.angle(z)


def dot(a: Array, b: Array, out: Array | None = None) -> Array:
    """Sums of products over the last axis of the first array and the last but one of the second."""
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return xp.multiply(strong(a, b), strong(b, a), out=out)
    return into(out, xp.tensordot(a, b, axes=(-1, max(np.ndim(b) - 2, 0))))


def outer(a: Array, b: Array, out: Array | None = None) -> Array:
    return xp.multiply(xp.reshape(strong(a, b), (-1, 1)), xp.reshape(strong(b, a), -1), out=out)


def tensordot(a: Array, b: Array, axes: int | Sequence[Ints] = 2) -> Array:
    return xp.tensordot(a, b, axes=axes)


def iscomplexobj(x: Array) -> bool:
    return x.dtype.kind == "c"


def isrealobj(x: Array) -> bool:
    return x.dtype.kind != "c"


def result_type(*operands: Any) -> DType:
    return np.result_type(*(x.dtype if isinstance(x, Array) else x for x in operands))


around, imag, real = round, xp.imag, xp.real
