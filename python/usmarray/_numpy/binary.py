"""NumPy's functions of two operands that are a few steps of ours. They become ufuncs."""

from collections.abc import Callable

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Operand, Order
from .rules import as_arrays, cast, delivered, into, smallest_inexact, widened, within_kind


def _with_keywords(steps: Callable[[Operand, Operand], Array]) -> Callable[..., Array]:
    def function(
        x1: Operand,
        x2: Operand,
        /,
        out: Array | None = None,
        *,
        dtype: DTypeLike | None = None,
        where: Operand = True,
        order: Order = "K",
    ) -> Array:
        if not isinstance(x1, Array) and not isinstance(x2, Array):
            [x1] = as_arrays([x1])
        return delivered(steps(within_kind(x1, dtype), within_kind(x2, dtype)), out, where, order)

    function.__name__, function.__qualname__, function.__doc__ = steps.__name__, steps.__name__, steps.__doc__
    return function


def promoted_kind(*operands: Operand) -> str:
    return xp.result_type(
        *(x for x in operands if isinstance(x, Array | int | float | complex | np.generic)), xp.bool
    ).kind


@_with_keywords
def power(x1: Operand, x2: Operand) -> Array:
    """`pow`, but an integer to a negative power is a ValueError, for which signed integer exponents take a
    wait.
    """
    if isinstance(x2, Array) and x2.dtype.kind == "i" and promoted_kind(x1, x2) == "i" and xp.any(x2 < 0):
        raise ValueError("integers have no negative powers; cast to a floating dtype first")
    return xp.pow(x1, x2)


@_with_keywords
def float_power(x1: Operand, x2: Operand) -> Array:
    """`pow` in the device's widest floating dtype."""
    base, exponent = as_arrays([x1, x2])
    return xp.pow(cast(base, xp.result_type(base, exponent, xp.float64)), exponent)


@_with_keywords
def ldexp(x1: Operand, x2: Operand) -> Array:
    """``x1 * 2**x2`` for integers `x2`, rounded once."""
    x, exponents = as_arrays([x1, x2])
    if exponents.dtype.kind not in "biu":
        raise TypeError(f"the exponents are {exponents.dtype}; cast them to an integer dtype")
    x = smallest_inexact(x)
    fraction, own = xp.frexp(widened(x))
    limits = xp.finfo(fraction)
    total = xp.clip(
        cast(xp.clip(exponents, -9999, 9999), xp.int64) + own, 2 * limits.minexp, 2 * limits.maxexp - 2
    )

    def power_of_two(exponent: Array) -> Array:
        return cast((exponent + limits.maxexp - 1) << limits.nmant, f"i{fraction.itemsize}").view(
            fraction.dtype
        )

    # The first product is exact wherever the result is not zero.
    return cast(fraction * power_of_two(total - total // 2) * power_of_two(total // 2), x.dtype)


def divmod(
    x1: Operand, x2: Operand, /, out: tuple[Array | None, Array | None] = (None, None)
) -> tuple[Array, Array]:
    """`floor_divide` and `remainder`."""
    quotient, rest = xp.floor_divide(x1, x2), xp.remainder(x1, x2)
    return into(out[0], quotient), into(out[1], rest)
