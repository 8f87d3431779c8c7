"""Functions that pass over NaNs. A line of nothing else gives NaN, or the identity, without a warning."""

from collections.abc import Callable

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DType, DTypeLike, Ints, Operand, Order
from .rules import cast, into, widened
from .variants import std, var

__all__ = [
    "fmax", "fmin", "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin",
    "nanprod", "nanstd", "nansum", "nanvar",
]  # fmt: skip


def _cast_for_average(a: Array, dtype: DTypeLike | None) -> Array:
    if dtype is not None and np.dtype(dtype).kind in "biu":
        raise TypeError(f"cannot compute in {np.dtype(dtype)}; use a floating dtype")
    return cast(a, dtype)


def _is_inexact(a: Array) -> bool:
    return xp.isdtype(a.dtype, ("real floating", "complex floating"))


def _filled(a: Array, value: complex) -> Array:
    return xp.where(xp.isnan(a), value, a) if _is_inexact(a) else a


def _with_losers(a: Array, infinity: float) -> Array:
    return _filled(a, complex(infinity, infinity) if a.dtype.kind == "c" else infinity)


def _result_dtype(natural: DType, dtype: DTypeLike | None, out: Array | None) -> DTypeLike:
    """As for the reductions that keep NaNs, a wider `out` widens it."""
    if dtype is not None:
        return dtype
    return out.dtype if isinstance(out, Array) and xp.can_cast(natural, out.dtype) else natural


def _average(terms: Array, missing: Array, axis: Ints | None, keepdims: bool, ddof: float = 0) -> Array:
    total = xp.sum(xp.where(missing, 0, terms), axis=axis, keepdims=keepdims)
    divisor = cast(xp.count_nonzero(~missing, axis=axis, keepdims=keepdims), total.real.dtype) - float(ddof)
    return xp.where(divisor > 0, total / divisor, xp.nan)


def _variance(a: Array, axis: Ints | None, dtype: DTypeLike | None, ddof: float, keepdims: bool) -> Array:
    """In at least single precision, which can count the elements and hold their squares."""
    wide, missing = widened(_cast_for_average(a, dtype)), xp.isnan(a)
    squares = xp.square(xp.abs(wide - _average(wide, missing, axis, keepdims=True)))
    return _average(squares, missing, axis, keepdims, ddof)


def _extreme(
    reduce: Callable[..., Array], loser: float, a: Array, axis: Ints | None, keepdims: bool
) -> Array:
    best = reduce(_with_losers(a, loser), axis=axis, keepdims=keepdims)
    return (
        xp.where(xp.all(xp.isnan(a), axis=axis, keepdims=keepdims), xp.nan, best) if _is_inexact(a) else best
    )


def _position(find: Callable[..., Array], loser: float, a: Array, axis: int | None, keepdims: bool) -> Array:
    if _is_inexact(a) and a.size and xp.any(xp.all(xp.isnan(a), axis=axis)):
        raise ValueError("a line holds only NaNs, so it has no such position; fill or drop it first")
    return find(_with_losers(a, loser), axis=axis, keepdims=keepdims)


def nansum(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """`sum`, with NaNs as 0."""
    return xp.sum(_filled(a, 0), axis=axis, dtype=dtype, keepdims=keepdims, out=out)


def nanprod(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """`prod`, with NaNs as 1."""
    return xp.prod(_filled(a, 1), axis=axis, dtype=dtype, keepdims=keepdims, out=out)


def nancumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumsum`, with NaNs as 0."""
    return xp.cumsum(_filled(a, 0), axis, dtype, out)


def nancumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumprod`, with NaNs as 1."""
    return xp.cumprod(_filled(a, 1), axis, dtype, out)


def nanmax(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """`max` of the elements that are not NaN."""
    return into(out, _extreme(xp.max, -xp.inf, a, axis, keepdims))


def nanmin(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """`min` of the elements that are not NaN."""
    return into(out, _extreme(xp.min, xp.inf, a, axis, keepdims))


def nanargmax(
    a: Array, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmax` of the elements that are not NaN."""
    return into(out, _position(xp.argmax, -xp.inf, a, axis, keepdims))


def nanargmin(
    a: Array, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmin` of the elements that are not NaN."""
    return into(out, _position(xp.argmin, xp.inf, a, axis, keepdims))


def nanmean(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """`mean` of the elements that are not NaN."""
    if not _is_inexact(a):
        return xp.mean(a, axis=axis, dtype=dtype, keepdims=keepdims, out=out)
    dtype = _result_dtype(a.dtype, dtype, out)
    mean = _average(widened(_cast_for_average(a, dtype)), xp.isnan(a), axis, keepdims)
    return into(out, cast(mean, dtype))


def nanvar(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """`var` of the elements that are not NaN."""
    if not _is_inexact(a):
        return var(a, axis, dtype, out, ddof, keepdims)
    variance = _variance(a, axis, dtype, ddof, keepdims)
    return into(out, cast(variance, _result_dtype(a.real.dtype, dtype, out)))


def nanstd(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """`std` of the elements that are not NaN."""
    if not _is_inexact(a):
        return std(a, axis, dtype, out, ddof, keepdims)
    deviation = xp.sqrt(_variance(a, axis, dtype, ddof, keepdims))
    return into(out, cast(deviation, _result_dtype(a.real.dtype, dtype, out)))


def _unless_nan(chosen: Array, x1: Operand, x2: Operand, out: Array | None, order: Order) -> Array:
    chosen = xp.where(xp.isnan(chosen), x1, chosen)
    return xp.where(xp.isnan(chosen), x2, chosen, out=out, order=order)


def fmax(x1: Operand, x2: Operand, /, *, out: Array | None = None, order: Order = "K") -> Array:
    """The larger of x1 and x2; NaN only if both are."""
    return _unless_nan(xp.maximum(x1, x2), x1, x2, out, order)


def fmin(x1: Operand, x2: Operand, /, *, out: Array | None = None, order: Order = "K") -> Array:
    """The smaller of x1 and x2; NaN only if both are."""
    return _unless_nan(xp.minimum(x1, x2), x1, x2, out, order)
