"""Questions about dtypes."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._types import DType, DTypeLike

__all__ = ["finfo", "iinfo", "isdtype", "issubdtype", "promote_types"]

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
    tiny: float
    smallest_subnormal: float
    epsneg: float
    resolution: float
    precision: int
    nmant: int
    nexp: int
    iexp: int
    maxexp: int
    minexp: int
    machep: int
    negep: int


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
    convert: Any = {float: float, int: int, DType: np.dtype}
    return FloatInfo(*(convert[field.type](getattr(limits, field.name)) for field in fields(FloatInfo)))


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


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether the first dtype is the second, or belongs to an abstract type such as `floating`."""
    is_bfloat16 = isinstance(arg1, np.dtype) and arg1.name == "bfloat16"
    return np.issubdtype(arg1, arg2) or (
        is_bfloat16 and any(arg2 is each for each in (np.floating, np.inexact, np.number))
    )


def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> DType:
    """The dtype that two dtypes promote to."""
    return _core.result_type(_core._dtype(type1), _core._dtype(type2))
