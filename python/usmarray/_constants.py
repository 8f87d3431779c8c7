"""The constants, and the names of the dtypes."""

import builtins as _builtins
import importlib.util as _importlib_util
import math as _math
import typing as _typing

import numpy as _np

from ._conversion import asarray as _asarray
from ._core import Array as _Array

e = _math.e
euler_gamma = float(_np.euler_gamma)
inf = _math.inf
nan = _math.nan
newaxis = None
pi = _math.pi


class _DTypeName:
    """It has the attributes of NumPy's dtype and equals it, and casts when it is called, as NumPy's scalar
    type does.
    """

    def __init__(self, dtype: _typing.Any) -> None:
        self.dtype = self.__numpy_dtype__ = _np.dtype(dtype)

    def __call__(self, value: _typing.Any = 0, /, *imaginary_part: float) -> _typing.Any:
        """A NumPy scalar for a number, which suits any device, and else an array."""
        is_data = isinstance(value, _Array | _np.ndarray | list | tuple | range)
        return _asarray(value, self.dtype) if is_data else self.dtype.type(value, *imaginary_part)

    def __getattr__(self, name: str) -> _typing.Any:
        return getattr(self.dtype, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for isinstance
        return type(self.dtype)

    def __instancecheck__(self, value: object) -> _builtins.bool:
        return isinstance(value, self.dtype.type)

    def __eq__(self, other: object) -> _builtins.bool:
        return _builtins.bool(self.dtype == other)

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __reduce_ex__(self, _: _typing.SupportsIndex) -> tuple[_typing.Any, ...]:
        return _np.dtype, (self.dtype,)

    def __repr__(self) -> str:
        return repr(self.dtype)

    def __str__(self) -> str:
        return str(self.dtype)


def _name(dtype: _typing.Any) -> _typing.Any:
    return _DTypeName(dtype)


bool = bool_ = _name(_np.bool_)
int8 = _name(_np.int8)
int16 = _name(_np.int16)
int32 = intc = _name(_np.int32)
int64 = int_ = intp = _name(_np.int64)
uint8 = _name(_np.uint8)
uint16 = _name(_np.uint16)
uint32 = _name(_np.uint32)
uint64 = uint = uintp = _name(_np.uint64)
float16 = half = _name(_np.float16)
float32 = single = _name(_np.float32)
float64 = double = _name(_np.float64)
complex64 = csingle = _name(_np.complex64)
complex128 = cdouble = _name(_np.complex128)

if _importlib_util.find_spec("ml_dtypes"):
    import ml_dtypes as _ml_dtypes

    bfloat16 = _name(_ml_dtypes.bfloat16)
