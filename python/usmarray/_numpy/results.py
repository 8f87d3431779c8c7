"""NumPy's rules for `out`, `dtype` and numbers, where our kernels have others or none."""

from collections.abc import Callable
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DType, DTypeLike, Operand


def unsupported(what: str) -> TypeError:
    return TypeError(f"usmarray's version does not take {what}; do without, or call it on to_numpy(x)")


def check_kind(source: DType, target: DTypeLike) -> None:
    """NumPy's rule "same_kind", which its `can_cast` gets wrong for bfloat16."""
    before, after = ("buifc".find(dtype.kind.replace("V", "f")) for dtype in (source, np.dtype(target)))
    if before > after >= 0:
        raise TypeError(
            f"going from {source} to {np.dtype(target)} changes the kind of number; use astype first"
        )


def into(out: Array | None, result: Array) -> Array:
    if out is None:
        return result
    if not isinstance(out, Array):
        raise TypeError(f"out is a {type(out).__name__}; give one of our arrays, and use to_numpy after")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}; give one of shape {result.shape}")
    check_kind(result.dtype, out.dtype)
    out[...] = result
    return out


def scan(
    running: Callable[..., Array],
    a: Array,
    axis: int | None = 0,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Without `dtype`, the precision is at least that of `out`."""
    if dtype is None and isinstance(out, Array):
        dtype = xp.result_type(a, out)
    return into(out, running(a, axis, dtype))


def strong(x: Operand, beside: Operand) -> Any:
    """A number as an array, whose dtype counts in promotion: some of NumPy's functions convert it so."""
    if isinstance(x, int | float | complex | np.generic) and isinstance(beside, Array):
        number = x.item() if type(x) is np.float64 or type(x) is np.complex128 else x  # for any device
        return xp.asarray(number, device=beside.device, usm_type=beside.usm_type)
    return x


def compared(x: Operand, beside: Operand) -> Any:
    """`strong`, for an operand that is only compared. Our integers compare exactly at any size already."""
    is_exact = isinstance(x, int) and isinstance(beside, Array) and beside.dtype.kind in "biu"
    if is_exact:
        return x
    return strong(float(x) if isinstance(x, int) and not -(2**63) <= x < 2**64 else x, beside)


def widened(a: Array) -> Array:
    """Half types in single precision, for a result of several steps that is then rounded once."""
    return cast(a, xp.float32) if a.itemsize == 2 and a.dtype.kind in "fV" else a


def cast(a: Array, dtype: DTypeLike | None) -> Array:
    return a if dtype is None else xp.astype(a, dtype, copy=False)


def cast_for_average(a: Array, dtype: DTypeLike | None) -> Array:
    if dtype is not None and np.dtype(dtype).kind in "biu":
        raise TypeError(f"cannot compute in {np.dtype(dtype)}; use a floating dtype")
    return cast(a, dtype)
