"""Data type functions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._devices import Options
from ._types import DeviceLike, DType, DTypeLike, Operand, Order, QueueLike, UsmType

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]

type DTypeKind = DType | str | tuple[DType | str, ...]

# NumPy's kind codes. bfloat16 has the code of a foreign type, "V".
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "fV",
    "complex floating": "c",
    "numeric": "iufVc",
}


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(function: str, given: Array | DTypeLike) -> DType:
    return given.dtype if isinstance(given, Array) else _core._dtype(given, function)


def astype(
    x: Array,
    dtype: DTypeLike,
    /,
    *,
    copy: bool = True,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
    order: Order = "K",
) -> Array:
    """`x` cast to `dtype`; with `copy` False, `x` itself if nothing would change.

    A float becomes an integer by truncating to 64 bits, saturating and with NaN as 0, and then wrapping.
    A complex array casts only to complex and bool.
    """
    return _core._astype(x, dtype, copy, Options(None, device, usm_type, sycl_queue, order))


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /) -> bool:
    """Whether promotion can turn the first dtype into the second; for an array, on its device."""
    return _core._can_cast_array(from_, to) if isinstance(from_, Array) else _core._can_cast(from_, to)


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """The limits of a floating dtype, or of the parts of a complex one."""
    dtype = _dtype_of("finfo", type)
    if dtype.kind not in "fVc":
        raise ValueError(f"finfo: {dtype} is not a floating dtype; use iinfo for integers")
    limits: Any = __import__("ml_dtypes").finfo(dtype) if dtype.kind == "V" else np.finfo(dtype)
    extremes = limits.eps, limits.max, limits.min, limits.smallest_normal
    eps, largest, smallest, smallest_normal = map(float, extremes)
    return FloatInfo(limits.bits, eps, largest, smallest, smallest_normal, limits.dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of("iinfo", type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: {dtype} is not an integer dtype; use finfo for floating ones")
    limits = np.iinfo(dtype)
    return IntegerInfo(limits.bits, limits.max, limits.min, dtype)


def isdtype(dtype: DType, kind: DTypeKind) -> bool:
    """Whether `dtype` is a given dtype, of a kind such as "integral", or one of a tuple of those."""
    dtype = _core._dtype(dtype, "isdtype")
    if isinstance(kind, tuple):
        return any([isdtype(dtype, each) for each in kind])
    if not isinstance(kind, str):
        return dtype == _core._dtype(kind, "isdtype")
    if kind not in _KINDS:
        raise ValueError(f"isdtype: the kind is {kind!r}; use a dtype or one of {tuple(_KINDS)}")
    return dtype.kind in _KINDS[kind]


def result_type(*arrays_and_dtypes: Operand | DTypeLike) -> DType:
    """The dtype that the arrays, numbers and dtypes promote to."""
    values = (Array, int, float, complex, np.generic)
    operands = [each for each in arrays_and_dtypes if isinstance(each, values)]
    return _core._result_type(operands, [each for each in arrays_and_dtypes if not isinstance(each, values)])
