"""Reductions, with NumPy's positional arguments."""

import math
from collections.abc import Callable
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Ints
from .indexing import diagonal
from .results import cast_for_average, scan


def all(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether every element is true."""
    return xp.all(a, axis=axis, keepdims=keepdims, out=out)


def any(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether some element is true."""
    return xp.any(a, axis=axis, keepdims=keepdims, out=out)


def max(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element."""
    return xp.max(a, axis=axis, keepdims=keepdims, out=out)


def min(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The smallest element."""
    return xp.min(a, axis=axis, keepdims=keepdims, out=out)


def argmax(a: Array, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the largest element."""
    return xp.argmax(a, axis=axis, keepdims=keepdims, out=out)


def argmin(a: Array, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the smallest element."""
    return xp.argmin(a, axis=axis, keepdims=keepdims, out=out)


def sum(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum."""
    return xp.sum(a, axis=axis, dtype=dtype, keepdims=keepdims, out=out)


def prod(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The product."""
    return xp.prod(a, axis=axis, dtype=dtype, keepdims=keepdims, out=out)


def mean(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The arithmetic mean."""
    return xp.mean(a, axis=axis, dtype=dtype, keepdims=keepdims, out=out)


def _dispersion(ours: Callable[..., Array], a: Array, axis: Ints | None, **options: Any) -> Array:
    """With no degrees of freedom left, NumPy divides by zero, where the standard gives NaN."""
    if lost := options["ddof"] or options["correction"]:
        axes = normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
        if lost >= math.prod(a.shape[i] for i in axes):
            return xp.divide(ours(a, axis=axis, keepdims=options["keepdims"]), 0, out=options["out"])
    return ours(a, axis=axis, **options)


def std(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    """The standard deviation."""
    return _dispersion(
        xp.std, cast_for_average(a, dtype), axis, correction=correction, ddof=ddof, keepdims=keepdims, out=out
    )


def var(
    a: Array,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    """The variance."""
    return _dispersion(
        xp.var, cast_for_average(a, dtype), axis, correction=correction, ddof=ddof, keepdims=keepdims, out=out
    )


def cumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """Running sums."""
    return scan(xp.cumsum, a, axis, dtype, out)


def cumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """Running products."""
    return scan(xp.cumprod, a, axis, dtype, out)


def median(a: Array, axis: Ints | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    return xp.median(a, axis=axis, keepdims=keepdims, out=out)


def count_nonzero(a: Array, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    return xp.count_nonzero(a, axis=axis, keepdims=keepdims)


def ptp(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return xp.subtract(max(a, axis, keepdims=keepdims), min(a, axis, keepdims=keepdims), out=out)


def trace(
    a: Array,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The sum along a diagonal."""
    return sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


amax, amin = max, min
bincount, cumulative_prod, cumulative_sum = xp.bincount, xp.cumulative_prod, xp.cumulative_sum
