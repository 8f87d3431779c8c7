"""NumPy's `out` and `dtype`, for functions whose kernels do not take them."""

import usmarray as xp

from .._core import Array
from .._types import DTypeLike


def into(out: Array | None, result: Array) -> Array:
    if out is None:
        return result
    if not isinstance(out, Array):
        raise TypeError(f"out is a {type(out).__name__}; give one of our arrays, and use to_numpy after")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}; give one of shape {result.shape}")
    out[...] = result
    return out


def cast(a: Array, dtype: DTypeLike | None) -> Array:
    return a if dtype is None else xp.astype(a, dtype, copy=False)
