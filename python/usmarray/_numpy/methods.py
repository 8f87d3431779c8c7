"""The methods that Array has in common with NumPy's arrays."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Ints, Operand, Order
from . import arithmetic, functions, indexing, reductions, shapes, ufuncs


def astype(
    a: Array,
    dtype: DTypeLike,
    order: Order = "K",
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "unsafe",
    *,
    copy: bool = True,
) -> Array:
    """The array cast to `dtype`; with `copy` False, itself if nothing would change."""
    if casting != "unsafe" and not np.can_cast(a.dtype, dtype, casting):
        raise TypeError(f"astype: {a.dtype} to {np.dtype(dtype)} is not {casting!r}; leave out casting")
    return xp.astype(a, dtype, copy=copy, order=order)


def conj(a: Array) -> Array:
    """The complex conjugate."""
    return xp.conj(a)


def copy(a: Array, order: Order = "C") -> Array:
    """A new array with the same elements."""
    return xp.copy(a, order=order)


def fill(a: Array, value: Operand) -> None:
    """Set every element to `value`."""
    a[...] = value


def flatten(a: Array, order: Literal["C", "F"] = "C") -> Array:
    """A copy of the elements along one axis."""
    return xp.reshape(a, -1, order=order, copy=True)


def reshape(a: Array, /, *shape: Ints, order: Literal["C", "F"] = "C", copy: bool | None = None) -> Array:
    """The array in a new shape, given as a sequence or one extent at a time."""
    return xp.reshape(a, _gathered(shape), order=order, copy=copy)


def sort(a: Array, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
    """Sort in place. Every `kind` is stable."""
    a[...] = xp.sort(a, axis=axis)


def to_numpy(a: Array, copy: bool | None = None) -> NDArray[Any]:
    """A NumPy view of shared or host memory, or a copy of device memory."""
    return xp.to_numpy(a, copy)


def tobytes(a: Array, order: Literal["C", "F", "A"] = "C") -> bytes:
    """The bytes of the elements."""
    return xp.to_numpy(a).tobytes("F" if order == "A" and a.flags.f_contiguous else order)


def tolist(a: Array) -> Any:
    """The elements as nested lists of Python numbers."""
    return xp.to_numpy(a).tolist()


def transpose(a: Array, /, *axes: Ints | None) -> Array:
    """A view with the axes reversed, or in an order given as a sequence or one at a time."""
    return xp.transpose(a, _gathered(axes) if axes else None)


def _gathered(arguments: Sequence[Any]) -> Any:
    is_whole = len(arguments) == 1 and not isinstance(arguments[0], int | np.integer)
    return arguments[0] if is_whole else arguments


class Methods:
    """Type checkers see this as the base of Array."""

    __array_function__ = functions.array_function
    __array_ufunc__ = ufuncs.array_ufunc
    __array_priority__ = 100.0  # Dask picks the library of a product by it

    all = reductions.all
    any = reductions.any
    argmax = reductions.argmax
    argmin = reductions.argmin
    argsort = indexing.argsort
    astype = astype
    clip = arithmetic.clip_method
    conj = conj
    conjugate = conj
    copy = copy
    cumprod = reductions.cumprod
    cumsum = reductions.cumsum
    diagonal = indexing.diagonal
    dot = arithmetic.dot
    fill = fill
    flatten = flatten
    max = reductions.max
    mean = reductions.mean
    min = reductions.min
    nonzero = xp.nonzero
    prod = reductions.prod
    put = indexing.put
    ravel = shapes.ravel
    repeat = indexing.repeat
    reshape = reshape
    round = arithmetic.round
    searchsorted = indexing.searchsorted
    sort = sort
    squeeze = xp.squeeze
    std = reductions.std
    sum = reductions.sum
    swapaxes = xp.swapaxes
    take = indexing.take
    to_numpy = to_numpy
    tobytes = tobytes
    tolist = tolist
    trace = reductions.trace
    transpose = transpose
    var = reductions.var


def install() -> None:
    for name, member in vars(Methods).items():
        if name.startswith("__array") or not name.startswith("_"):
            setattr(Array, name, member)
