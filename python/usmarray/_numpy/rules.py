"""NumPy's rules for `out`, `dtype` and numbers, where our kernels have others or none."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import usmarray as xp

from .. import _core
from .._conversion import index_array
from .._core import Array
from .._types import DType, DTypeLike, Operand


def unsupported(what: str) -> TypeError:
    return TypeError(f"usmarray's version does not take {what}; do without, or call it on to_numpy(x)")


def check_kind(source: DType, target: DTypeLike) -> None:
    if not _core._casts_within_kind(source, target):
        raise TypeError(
            f"going from {source} to {np.dtype(target)} changes the kind of number; use astype first"
        )


def into(out: Array | None, result: Array) -> Array:
    """`result`, or `out` once it holds `result`."""
    return result if out is None else _core._into(out, result)


def as_indices(given: Any, a: Array) -> Array:
    """As in a subscript of `a`, indices may be host data."""
    return given if isinstance(given, Array) else index_array(given, a)


def strong(x: Operand, beside: Operand) -> Any:
    """A number as an array, whose dtype counts in promotion: some of NumPy's functions convert it so."""
    if isinstance(x, int | float | complex | np.generic) and isinstance(beside, Array):
        number = x.item() if type(x) is np.float64 or type(x) is np.complex128 else x  # for any device
        return xp.asarray(number, device=beside.device, usm_type=beside.usm_type)
    return x


def compared(x: Operand, beside: Operand) -> Any:
    """`strong`, for an operand that is only compared. Integers compare exactly with integers as they are."""
    is_exact = isinstance(x, int) and isinstance(beside, Array) and beside.dtype.kind in "biu"
    if is_exact:
        return x
    return strong(float(x) if isinstance(x, int) and not -(2**63) <= x < 2**64 else x, beside)


def widened(a: Array) -> Array:
    """Half types in single precision, for a result of several steps that is then rounded once."""
    return cast(a, xp.float32) if a.itemsize == 2 and a.dtype.kind in "fV" else a


def joinable(arrays: Sequence[Array], dtype: DTypeLike | None = None) -> list[Array]:
    """The parts of a concatenation, cast within their kind to `dtype` if it is given."""
    # Unlike iteration, `unstack` refuses an array with more rows than the host could hold.
    arrays = xp.unstack(arrays) if isinstance(arrays, Array) else list(map(_core._array, arrays))
    if dtype is not None:
        for a in arrays:
            check_kind(a.dtype, dtype)
    return [cast(a, dtype) for a in arrays]


def cast(a: Array, dtype: DTypeLike | None) -> Array:
    return a if dtype is None else xp.astype(a, dtype, copy=False)
