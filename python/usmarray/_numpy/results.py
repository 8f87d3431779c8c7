"""NumPy's rules for `out`, `dtype` and numbers, where our kernels have others or none."""

from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Operand


def into(out: Array | None, result: Array) -> Array:
    if out is None:
        return result
    if not isinstance(out, Array):
        raise TypeError(f"out is a {type(out).__name__}; give one of our arrays, and use to_numpy after")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}; give one of shape {result.shape}")
    out[...] = result
    return out


def strong(x: Operand, beside: Operand) -> Any:
    """A number as an array, whose dtype counts in promotion: some of NumPy's functions convert it so."""
    if isinstance(x, int | float | complex | np.generic) and isinstance(beside, Array):
        return xp.asarray(x, device=beside.device, usm_type=beside.usm_type)
    return x


def cast(a: Array, dtype: DTypeLike | None) -> Array:
    return a if dtype is None else xp.astype(a, dtype, copy=False)
