"""Elementwise functions, and questions about elements."""

import operator
from collections.abc import Callable
from typing import Literal

import numpy as np

import usmarray as xp

from .._core import Array, _angle, _pack_bits, _round
from .._types import Casting, DTypeLike, Operand, Order
from .rules import (
    beside,
    cast,
    cast_by_rule,
    choice,
    compared,
    delivered,
    inexact,
    into,
    real_only,
    smallest_inexact,
    widened,
)

__all__ = [
    "angle", "around", "array_equal", "array_equiv", "deg2rad", "fabs", "fix", "i0",
    "iscomplex", "iscomplexobj", "isneginf", "isposinf", "isreal", "isrealobj", "nan_to_num", "packbits",
    "proj", "rad2deg", "rint", "round", "spacing", "unpackbits",
]  # fmt: skip


def round(x: Array, /, decimals: int = 0, out: Array | None = None, *, order: Order = "K") -> Array:
    """`x` rounded to the nearest integer, or to so many decimals, ties to even."""
    return _round(x, out, order=order) if decimals == 0 else around(x, decimals, out)


def angle(z: Array, deg: bool = False, *, out: Array | None = None, order: Order = "K") -> Array:
    """The angle of `z` in the complex plane, between -pi and pi; or in degrees."""
    return rad2deg(_angle(z), out=out, order=order) if deg else _angle(z, out, order=order)


def around(a: Array, decimals: int = 0, out: Array | None = None) -> Array:
    """The elements rounded to so many decimals, ties to even."""
    decimals, is_whole = operator.index(decimals), xp.isdtype(a.dtype, ("bool", "integral"))
    if decimals == 0 or (decimals > 0 and is_whole):
        return _round(a, out=out)
    if abs(decimals) > 308:
        raise ValueError(f"decimals is {decimals}; keep it from -308 to 308")
    if a.dtype.kind == "c":  # by parts, since an infinity or NaN in one would spread to the other
        result = xp.empty_like(a)
        around(a.real, decimals, result.real)
        around(a.imag, decimals, result.imag)
        return into(out, result)
    if a.dtype.kind in "iu":
        return into(out, _nearest_multiple(a, 10**-decimals))
    with xp.fusing(exclusive=True):
        return into(out, _scaled_round(a, decimals))


def _scaled_round(a: Array, decimals: int) -> Array:
    scale, wide = 10.0 ** abs(decimals), widened(a)
    if decimals < 0:
        return cast(_round(wide / scale) * scale, a.dtype)
    scaled = wide * scale  # what overflows here has no such decimals
    return cast(xp.where(xp.isfinite(scaled), _round(scaled) / scale, wide), a.dtype)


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
    highest, lowest = limits.max if posinf is None else posinf, limits.min if neginf is None else neginf
    for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
        with xp.fusing(exclusive=True):
            xp.where(
                xp.isnan(part),
                nan,
                xp.where(part == xp.inf, highest, xp.where(part == -xp.inf, lowest, part)),
                out=part,
            )
    return result


def _with_keywords(steps: Callable[[Array], Array]) -> Callable[..., Array]:
    def function(
        x: Array,
        /,
        out: Array | None = None,
        *,
        dtype: DTypeLike | None = None,
        where: Operand = True,
        casting: Casting = "same_kind",
        order: Order = "K",
    ) -> Array:
        return delivered(steps(cast_by_rule(x, dtype, casting)), out, dtype, where, casting, order)

    function.__name__, function.__qualname__, function.__doc__ = steps.__name__, steps.__name__, steps.__doc__
    return function


@_with_keywords
def rint(x: Array) -> Array:
    """`round` with a floating result."""
    return _round(smallest_inexact(x))


@_with_keywords
def fabs(x: Array) -> Array:
    """`abs` of real numbers, with a floating result."""
    return xp.copysign(smallest_inexact(x), 1)


def _scaled(x: Array, factor: float) -> Array:
    def steps() -> Array:  # what it no longer holds is never stored
        floats = smallest_inexact(real_only(x))
        return cast(widened(floats) * factor, floats.dtype)

    with xp.fusing(exclusive=True):
        return steps()


@_with_keywords
def deg2rad(x: Array) -> Array:
    """Degrees as radians."""
    return _scaled(x, xp.pi / 180)


@_with_keywords
def rad2deg(x: Array) -> Array:
    """Radians as degrees."""
    return _scaled(x, 180 / xp.pi)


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


def array_equiv(a1: Array, a2: Array) -> bool:
    """Whether the shapes broadcast and all elements are equal. It waits for the answer."""
    if any(m != n and 1 not in (m, n) for m, n in zip(a1.shape[::-1], a2.shape[::-1], strict=False)):
        return False
    return bool(xp.all(a1 == a2))


def iscomplex(x: Array) -> Array:
    """Where the imaginary part is not zero."""
    return x.imag != 0 if x.dtype.kind == "c" else xp.zeros_like(x, xp.bool)


def isreal(x: Array) -> Array:
    """Where the imaginary part is zero."""
    return x.imag == 0 if x.dtype.kind == "c" else xp.ones_like(x, xp.bool)


def isposinf(x: Array, out: Array | None = None) -> Array:
    """Where `x` is positive infinity."""
    return xp.logical_and(xp.isinf(x), ~xp.signbit(x), out)


def isneginf(x: Array, out: Array | None = None) -> Array:
    """Where `x` is negative infinity."""
    return xp.logical_and(xp.isinf(x), xp.signbit(x), out)


def fix(x: Array, out: Array | None = None) -> Array:
    """NumPy's other name for `trunc`."""
    return xp.trunc(x, out)


@_with_keywords
def spacing(x: Array) -> Array:
    """The distance from `x` to the next floating-point number away from zero."""
    x = smallest_inexact(x)
    step = xp.full_like(x, xp.inf)
    if x.dtype != xp.float16:  # for which NumPy always steps up
        xp.where(x < 0, -xp.inf, step, out=step)
    xp.subtract(xp.nextafter(x, step, step), x, step)
    return xp.where(xp.isinf(x), xp.nan, step, out=step)


def proj(x: Array, /, *, out: Array | None = None) -> Array:
    """The projection on the Riemann sphere: `x`, but one infinity for all, which keeps the sign of the
    imaginary part.
    """
    result = xp.astype(x, xp.result_type(x, xp.complex64))
    is_infinite = xp.isinf(result)
    result.real = xp.where(is_infinite, xp.inf, result.real)
    result.imag = xp.where(is_infinite, xp.copysign(0, result.imag), result.imag)
    return into(out, result)


def i0(x: Array) -> Array:
    """The modified Bessel function of the first kind and order 0."""
    return xp.special.i0(inexact(real_only(x)))


def _is_little(bitorder: str) -> bool:
    return choice("bitorder", bitorder, ("big", "little")) == "little"


def packbits(a: Array, /, axis: int | None = None, bitorder: Literal["big", "little"] = "big") -> Array:
    """Each eight truth values along an axis, or of the flattened `a`, as one uint8."""
    if a.dtype.kind not in "biu":
        raise TypeError(f"not defined for {a.dtype}; give integers or bool")
    lines = xp.reshape(a, -1) if axis is None else xp.moveaxis(xp.atleast_1d(a), axis, -1)
    return xp.moveaxis(_pack_bits(lines, _is_little(bitorder)), -1, axis or 0)


def unpackbits(
    a: Array, /, axis: int | None = None, count: int | None = None, bitorder: Literal["big", "little"] = "big"
) -> Array:
    """The inverse of `packbits`.

    A `count` cuts or pads the result; a negative one cuts so many from its end.
    """
    if a.dtype != xp.uint8:
        raise TypeError(f"not defined for {a.dtype}; cast to uint8 first")
    lines = xp.reshape(a, -1) if axis is None else xp.moveaxis(xp.atleast_1d(a), axis, -1)
    length = lines.shape[-1] * 8
    places = xp.arange(8, dtype=xp.uint8, **beside(a))
    places = places if _is_little(bitorder) else 7 - places
    table = xp.arange(256, dtype=xp.uint8, **beside(a))[:, None] >> places & 1
    bits = xp.take(table.view(xp.uint64)[:, 0], lines, mode="clip").view(xp.uint8)
    if count is not None and count < -length:
        raise ValueError(f"count is {count}, but there are only {length} bits to cut")
    if count is not None and count > length:
        bits = xp.pad(bits, [*[(0, 0)] * (bits.ndim - 1), (0, count - length)])
    return xp.moveaxis(bits[..., :count], -1, axis or 0)
