"""__array_ufunc__: a NumPy ufunc runs our kernel or is refused."""

from collections.abc import Callable
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._errors import blamed_on
from .._types import DType, DTypeLike, Ints, Operand
from .results import cast, check_kind, scan, strong, unsupported, widened


def _passing_over_nans(choose: Callable[..., Array]) -> Callable[..., Array]:
    def ufunc(a: Operand, b: Operand, /, **output: Any) -> Array:
        chosen = choose(a, b)  # NaN if either is
        chosen = xp.where(xp.isnan(chosen), a, chosen)
        return xp.where(xp.isnan(chosen), b, chosen, **output)

    return ufunc


def _floating(x: Array) -> Array:
    return cast(x, xp.result_type(x, xp.float16)) if x.dtype.kind in "biu" else x


def _scaling(factor: float) -> Callable[..., Array]:
    def ufunc(x: Array, /, **output: Any) -> Array:
        x = _floating(x)
        if x.itemsize == 2:
            return xp.positive(cast(widened(x) * factor, x.dtype), **output)
        return xp.multiply(x, factor, **output)

    return ufunc


def _floor_divide(a: Operand, b: Operand, /, **output: Any) -> Array:
    """NumPy derives the quotient from the remainder, which shows where an operand is infinite."""
    if _promoted_kind(a, b) not in "fV":
        return xp.floor_divide(a, b, **output)
    rest = xp.remainder(a, b)
    divides = xp.astype(b, xp.bool) if isinstance(b, Array) else xp.full_like(rest, b) != 0
    quotient = xp.where(xp.isnan(rest) & divides, xp.nan, xp.floor_divide(a, b))
    return xp.where(xp.isinf(rest), -1, quotient, **output)


def _power(a: Operand, b: Operand, /, **output: Any) -> Array:
    has_integer_powers = isinstance(b, Array) and b.dtype.kind == "i" and _promoted_kind(a, b) == "i"
    if has_integer_powers and xp.any(xp.less(b, 0)):
        raise ValueError("integers have no negative powers; cast to a floating dtype first")
    return xp.pow(a, b, **output)


def _promoted_kind(*operands: Operand) -> str:
    numbers = [x for x in operands if isinstance(x, Array | int | float | complex | np.generic)]
    return xp.result_type(*numbers, xp.bool).kind


def _reciprocal(x: Array, /, **output: Any) -> Array:
    if x.dtype.kind in "biu":
        x = cast(x, xp.int8) if x.dtype.kind == "b" else x
        return xp.where(xp.abs(x) == 1, x, 0, **output)
    return xp.reciprocal(x, **output)


type _Table = dict[np.ufunc, Callable[..., Array]]

UFUNCS: _Table = {
    # NumPy knows its ufuncs by the standard's names too.
    **{vars(np)[name]: ours for name, ours in vars(xp).items() if isinstance(vars(np).get(name), np.ufunc)},
    np.floor_divide: _floor_divide,
    np.power: _power,
    np.reciprocal: _reciprocal,
    np.rint: lambda x, **output: xp.round(_floating(x), **output),
    np.fabs: lambda x, **output: xp.copysign(_floating(x), 1, **output),
    np.fmax: _passing_over_nans(xp.maximum),
    np.fmin: _passing_over_nans(xp.minimum),
    np.deg2rad: _scaling(xp.pi / 180),
    np.radians: _scaling(xp.pi / 180),
    np.rad2deg: _scaling(180 / xp.pi),
    np.degrees: _scaling(180 / xp.pi),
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
    if "out" not in options and result.dtype != dtype:
        raise TypeError(f"the result is {result.dtype}, and cannot be {np.dtype(dtype)}; use astype after")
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


_METHODS: dict[str, tuple[Callable[..., Array], _Table]] = {
    "__call__": (_call, UFUNCS),
    "outer": (_outer, UFUNCS),
    "reduce": (_reduce, _REDUCTIONS),
    "accumulate": (scan, _SCANS),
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
        [options["out"]] = outputs
    # NumPy hands over some of its scalars as arrays.
    operands = [x[()] if type(x) is np.ndarray and x.ndim == 0 else x for x in inputs]
    with blamed_on(name):
        if unknown := options.keys() - {"axis", "dtype", "keepdims", "order", "out"}:
            raise unsupported(f"the keyword {min(unknown)!r}")
        return apply(table[ufunc], *operands, **options)
