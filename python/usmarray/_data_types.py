"""Questions about dtypes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._types import DType, DTypeLike

__all__ = ["finfo", "iinfo", "isdtype"]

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


def _dtype_of(given: Array | DTypeLike) -> DType:
    return given.dtype if isinstance(given, Array) else _core._dtype(given)


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """The limits of a floating dtype, or of the parts of a complex one."""
    dtype = _dtype_of(type)
    if dtype.kind not in "fVc":
        raise ValueError(f"{dtype} is not a floating dtype; use iinfo for integers")
    limits: Any = __import__("ml_dtypes").finfo(dtype) if dtype.kind == "V" else np.finfo(dtype)
    extremes = limits.eps, limits.max, limits.min, limits.smallest_normal
    eps, largest, smallest, smallest_normal = map(float, extremes)
    return FloatInfo(limits.bits, eps, largest, smallest, smallest_normal, limits.dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"{dtype} is not an integer dtype; use finfo for floating ones")
    limits = np.iinfo(dtype)
    return IntegerInfo(limits.bits, limits.max, limits.min, dtype)


def isdtype(dtype: DType, kind: DTypeKind) -> bool:
    """Whether `dtype` is a given dtype, of a kind such as "integral", or one of a tuple of those."""
    dtype = _core._dtype(dtype)
    if isinstance(kind, tuple):
        return any([isdtype(dtype, each) for each in kind])
    if not isinstance(kind, str):
        return dtype == _core._dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"the kind is {kind!r}; use a dtype or one of {tuple(_KINDS)}")
    return dtype.kind in _KINDS[kind]
