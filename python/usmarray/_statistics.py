"""Statistical functions."""

from . import _core
from ._core import Array
from ._errors import blamed_on
from ._manipulation import reshape
from ._types import DTypeLike, Ints

__all__ = [
    "bincount",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "logsumexp",
    "max",
    "mean",
    "median",
    "min",
    "prod",
    "std",
    "sum",
    "var",
]


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """For each integer from 0 on, how often it occurs in `x`, or the sum of its weights."""
    return _core._bincount(x, weights, minlength)


def cumprod(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """NumPy's form of `cumulative_prod`: without an axis it runs over the flattened `x`."""
    with blamed_on("cumprod"):
        return cumulative_prod(reshape(x, -1) if axis is None else x, axis=axis, dtype=dtype)


def cumsum(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """NumPy's form of `cumulative_sum`: without an axis it runs over the flattened `x`."""
    with blamed_on("cumsum"):
        return cumulative_sum(reshape(x, -1) if axis is None else x, axis=axis, dtype=dtype)


def cumulative_prod(
    x: Array, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """Running products along an axis; with `include_initial` they start with 1."""
    return _core._cumulative_prod(x, axis, dtype, include_initial)


def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """Running sums along an axis; with `include_initial` they start with 0."""
    return _core._cumulative_sum(x, axis, dtype, include_initial)


def logsumexp(
    x: Array,
    /,
    *,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """``log(sum(exp(x)))``, without overflow on the way."""
    return _core._logsumexp(x, axis, (dtype, keepdims, out))


def max(x: Array, /, *, axis: Ints | None = None, keepdims: bool = False, out: Array | None = None) -> Array:
    """The largest element; NaN if there is one."""
    return _core._max(x, axis, (None, keepdims, out))


def mean(
    x: Array,
    /,
    *,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """The arithmetic mean."""
    return _core._mean(x, axis, (dtype, keepdims, out))


def median(
    x: Array, /, *, axis: Ints | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """The middle element, or the mean of the middle two; NaN if there is one."""
    return _core._median(x, axis, (None, keepdims, out))


def min(x: Array, /, *, axis: Ints | None = None, keepdims: bool = False, out: Array | None = None) -> Array:
    """The smallest element; NaN if there is one."""
    return _core._min(x, axis, (None, keepdims, out))


def prod(
    x: Array,
    /,
    *,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """The product. Integers are multiplied in 64 bits unless `dtype` is given."""
    return _core._prod(x, axis, (dtype, keepdims, out))


def std(
    x: Array,
    /,
    *,
    axis: Ints | None = None,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """The standard deviation: the square root of `var`."""
    return _core._std(x, axis, _either("std", correction, ddof), (None, keepdims, out))


def sum(
    x: Array,
    /,
    *,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """The sum. Integers are added in 64 bits unless `dtype` is given, and floats in blocks and pairs."""
    return _core._sum(x, axis, (dtype, keepdims, out))


def var(
    x: Array,
    /,
    *,
    axis: Ints | None = None,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """The variance. Its divisor is the number of elements less `correction`, which NumPy calls `ddof`."""
    return _core._var(x, axis, _either("var", correction, ddof), (None, keepdims, out))


def _either(function: str, correction: float, ddof: float) -> float:
    if correction and ddof:
        raise ValueError(f"{function}: correction ({correction}) and ddof ({ddof}) mean the same; give one")
    return ddof or correction
