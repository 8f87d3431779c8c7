"""NumPy's functions of two operands that are a few steps of ours. They become ufuncs."""

from collections.abc import Callable

import numpy as np

import usmarray as xp

from .._core import Array, _ldexp
from .._types import Casting, DTypeLike, Operand, Order
from .rules import as_arrays, cast, cast_by_rule, delivered, inexact_dtype, into, widened


def _with_keywords(steps: Callable[[Operand, Operand], Array], casts_x2: bool = True) -> Callable[..., Array]:
    def function(
        x1: Operand,
        x2: Operand,
        /,
        out: Array | None = None,
        *,
        dtype: DTypeLike | None = None,
        where: Operand = True,
        casting: Casting = "same_kind",
        order: Order = "K",
    ) -> Array:
        if not isinstance(x1, Array) and not isinstance(x2, Array):
            [x1] = as_arrays([x1])
        result = steps(
            cast_by_rule(x1, dtype, casting), cast_by_rule(x2, dtype if casts_x2 else None, casting)
        )
        return delivered(result, out, dtype, where, casting, order)

    function.__name__, function.__qualname__, function.__doc__ = steps.__name__, steps.__name__, steps.__doc__
    return function


def _with_keywords_for_x1(steps: Callable[[Operand, Operand], Array]) -> Callable[..., Array]:
    return _with_keywords(steps, casts_x2=False)


def promoted_kind(*operands: Operand) -> str:
    return xp.result_type(
        *(x for x in operands if isinstance(x, Array | int | float | complex | np.generic)), xp.bool
    ).kind


@_with_keywords
def power(x1: Operand, x2: Operand) -> Array:
    """`pow`, but an integer to a negative power is a ValueError, for which signed integer exponents take a
    wait.
    """
    may_be_negative = isinstance(x2, Array) and x2.dtype.kind == "i" and x2.size > 0
    if may_be_negative and promoted_kind(x1, x2) == "i" and int(xp.min(x2)) < 0:
        raise ValueError("integers have no negative powers; cast to a floating dtype first")
    return xp.pow(x1, x2)


@_with_keywords
def float_power(x1: Operand, x2: Operand) -> Array:
    """`pow` in the device's widest floating dtype."""
    base, exponent = as_arrays([x1, x2])
    return xp.pow(cast(base, xp.result_type(base, exponent, xp.float64)), exponent)


@_with_keywords_for_x1
def ldexp(x1: Operand, x2: Operand) -> Array:
    """``x1 * 2**x2`` for integers `x2`, rounded once."""
    x, exponents = as_arrays([x1, x2])
    if exponents.dtype.kind not in "biu":
        raise TypeError(f"the exponents are {exponents.dtype}; cast them to an integer dtype")
    dtype = inexact_dtype(x)
    if xp.can_cast(exponents, dtype):
        return _ldexp(x, exponents)
    wide = widened(cast(x, dtype))  # a half type cannot hold all its exponents
    return cast(_ldexp(wide, cast(exponents, wide.dtype)), dtype)


def divmod(
    x1: Operand, x2: Operand, /, out: tuple[Array | None, Array | None] = (None, None)
) -> tuple[Array, Array]:
    """`floor_divide` and `remainder`."""
    quotient, rest = xp.floor_divide(x1, x2), xp.remainder(x1, x2)
    return into(out[0], quotient), into(out[1], rest)
