"""A NumPy-like library that keeps its data in usmarray's arrays and adds two kernels of its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import usmarray as xp  # first, since it loads the library that _kernels is linked to

from . import _kernels

__all__ = ["array", "column_totals", "exp", "impulse", "laplacian", "ndarray", "zeros"]


def _unwrap(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unwrap, value))
    return value.usm_array if isinstance(value, ndarray) else value


def _lift(function: Callable[..., xp.Array]) -> Callable[..., ndarray]:
    """`function`, taking and returning our class in place of usmarray's."""

    def lifted(*args: Any, **kwargs: Any) -> ndarray:
        return ndarray(function(*_unwrap(args), **kwargs))

    return lifted


class ndarray:
    """A view of a usmarray array, with NumPy's methods."""

    def __init__(self, usm_array: xp.Array) -> None:
        self.usm_array = usm_array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.usm_array.shape

    @property
    def dtype(self) -> Any:
        return self.usm_array.dtype

    @property
    def T(self) -> ndarray:
        return ndarray(self.usm_array.T)

    def tolist(self) -> Any:
        return xp.to_numpy(self.usm_array).tolist()

    def __setitem__(self, key: Any, value: Any) -> None:
        self.usm_array[_unwrap(key)] = _unwrap(value)

    def __repr__(self) -> str:
        return f"tinynp.array({self.usm_array})"

    def __dlpack__(self, **options: Any) -> Any:
        return self.usm_array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.usm_array.__dlpack_device__()

    __getitem__ = _lift(xp.Array.__getitem__)
    __add__ = __radd__ = _lift(xp.add)
    __mul__ = __rmul__ = _lift(xp.multiply)
    __sub__ = _lift(xp.subtract)
    __truediv__ = _lift(xp.divide)
    reshape = _lift(lambda x, *shape: xp.reshape(x, shape))
    sum = _lift(xp.sum)
    mean = _lift(xp.mean)


array = _lift(xp.asarray)
zeros = _lift(xp.zeros)
exp = _lift(xp.exp)
column_totals = _lift(_kernels.column_totals)
impulse = _lift(_kernels.impulse)
laplacian = _lift(_kernels.laplacian)
