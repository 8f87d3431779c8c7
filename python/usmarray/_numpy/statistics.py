"""Running totals and ranges."""

from collections.abc import Callable

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Ints
from .rules import into

__all__ = ["cumprod", "cumsum", "ptp"]


def _scan(
    running: Callable[..., Array], x: Array, axis: int | None, dtype: DTypeLike | None, out: Array | None
) -> Array:
    """Without `dtype`, the precision is at least that of `out`."""
    if dtype is None and isinstance(out, Array):
        dtype = xp.result_type(x, out)
    return into(out, running(xp.reshape(x, -1) if axis is None else x, axis=axis, dtype=dtype))


def cumsum(
    x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """NumPy's form of `cumulative_sum`: without an axis it runs over the flattened `x`."""
    return _scan(xp.cumulative_sum, x, axis, dtype, out)


def cumprod(
    x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """NumPy's form of `cumulative_prod`: without an axis it runs over the flattened `x`."""
    return _scan(xp.cumulative_prod, x, axis, dtype, out)


def ptp(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    return xp.subtract(xp.max(a, axis, keepdims=keepdims), xp.min(a, axis, keepdims=keepdims), out=out)
