"""__array_ufunc__: a NumPy ufunc runs our kernel or is refused."""

from collections.abc import Callable
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array, _call_as
from .._types import DType, DTypeLike, Ints
from . import variants
from .rules import cast, check_kind, strong, unsupported

type _Table = dict[np.ufunc, Callable[..., Any]]

# NumPy knows its ufuncs by the standard's names too.
_SAME = """
    abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor cbrt ceil conj copysign cos cosh deg2rad divide equal exp exp2 expm1 fabs
    floor fmax fmin greater greater_equal hypot isfinite isinf isnan less less_equal log log10 log1p log2
    logaddexp logical_and logical_not logical_or logical_xor matmul maximum minimum multiply negative
    nextafter not_equal positive rad2deg remainder rint sign signbit sin sinh sqrt square subtract tan tanh
    trunc vecdot
"""
UFUNCS: _Table = {
    **{getattr(np, name): getattr(xp, name) for name in _SAME.split()},
    np.frexp: xp.frexp,
    np.modf: xp.modf,
    np.degrees: xp.rad2deg,
    np.floor_divide: variants.floor_divide,
    np.power: variants.power,
    np.radians: xp.deg2rad,
    np.reciprocal: variants.reciprocal,
}
_REDUCTIONS: _Table = {
    np.add: xp.sum,
    np.multiply: xp.prod,
    np.maximum: xp.max,
    np.minimum: xp.min,
    np.logical_and: xp.all,
    np.logical_or: xp.any,
}
_SCANS: _Table = {np.add: xp.cumsum, np.multiply: xp.cumprod}


def _operand(x: Any, dtype: DType) -> Any:
    if not isinstance(x, Array | np.generic):
        return x
    check_kind(x.dtype, dtype)
    return x.astype(dtype, copy=False)


def _call(ours: Callable[..., Array], *inputs: Any, dtype: DTypeLike | None = None, **options: Any) -> Array:
    """As in NumPy, `dtype` is that of the computation, unless the function's result is always bool."""
    if dtype is None:
        return ours(*inputs, **options)
    if np.dtype(dtype) != np.bool_:
        inputs = tuple(_operand(x, np.dtype(dtype)) for x in inputs)
    result = ours(*inputs, **options)
    actual = (result[0] if isinstance(result, tuple) else result).dtype
    if "out" not in options and actual != dtype:
        raise TypeError(f"the result is {actual}, and cannot be {np.dtype(dtype)}; use astype after")
    return result


def _outer(ours: Callable[..., Array], a: Array, b: Array, **options: Any) -> Array:
    return _call(ours, xp.expand_dims(strong(a, b), range(-np.ndim(b), 0)), strong(b, a), **options)


def _reduce(
    ours: Callable[..., Array],
    a: Array,
    axis: Ints | None = 0,
    dtype: DTypeLike | None = None,
    **options: Any,
) -> Array:
    if ours in (xp.sum, xp.prod):
        return ours(a, axis=axis, dtype=dtype, **options)
    return ours(cast(a, dtype), axis=axis, **options)


def _accumulate(ours: Callable[..., Array], a: Array, axis: int = 0, **options: Any) -> Array:
    return ours(a, axis, **options)


_METHODS: dict[str, tuple[Callable[..., Array], _Table]] = {
    "__call__": (_call, UFUNCS),
    "outer": (_outer, UFUNCS),
    "reduce": (_reduce, _REDUCTIONS),
    "accumulate": (_accumulate, _SCANS),
}


def array_ufunc(_x: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    outputs = options.pop("out", ())
    if any(hasattr(x, "__array_ufunc__") and not isinstance(x, Array | np.ndarray) for x in inputs + outputs):
        return NotImplemented  # a library that wraps ours, such as xarray, goes first
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    apply, table = _METHODS.get(method, (_call, {}))
    if ufunc not in table:
        raise TypeError(f"{name}: usmarray has no kernel for this ufunc; call it on to_numpy(x)")
    if outputs:
        options["out"] = outputs if ufunc.nout > 1 else outputs[0]
    # NumPy hands over some of its scalars as arrays.
    operands = [x[()] if type(x) is np.ndarray and x.ndim == 0 else x for x in inputs]
    if unknown := options.keys() - {"axis", "dtype", "keepdims", "order", "out"}:
        raise TypeError(f"{name}: {unsupported(f'the keyword {min(unknown)!r}')}")
    return _call_as(name, apply, (table[ufunc], *operands), options)
