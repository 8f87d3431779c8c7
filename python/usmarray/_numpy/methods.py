"""The methods of Array that are not compiled. Most are the public function of their name."""

import inspect
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import usmarray as xp

from .. import _conversion, _inspection, _pickling, _printing
from .._core import Array, _Method
from .._errors import named
from .._types import DTypeLike, Ints, Operand, Order
from . import functions, ufuncs, variants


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

    __array__ = _conversion.as_ndarray
    __array_namespace__ = _inspection.__array_namespace__
    __format__ = _printing.array_format
    __reduce__ = _pickling.reduce
    __repr__ = _printing.array_repr
    __str__ = _printing.array_str
    __array_function__ = functions.array_function
    __array_ufunc__ = ufuncs.array_ufunc
    __array_priority__ = 100.0  # Dask picks the library of a product by it

    all = xp.all
    any = xp.any
    argmax = xp.argmax
    argmin = xp.argmin
    argsort = xp.argsort
    astype = astype
    clip = variants.clip
    conj = xp.conj
    conjugate = xp.conj
    copy = copy
    cumprod = xp.cumprod
    cumsum = xp.cumsum
    diagonal = xp.diagonal
    dot = xp.dot
    fill = fill
    flatten = flatten
    max = xp.max
    mean = xp.mean
    min = xp.min
    nonzero = xp.nonzero
    prod = xp.prod
    put = variants.put
    ravel = xp.ravel
    repeat = variants.repeat
    reshape = reshape
    round = xp.around
    searchsorted = variants.searchsorted
    sort = sort
    squeeze = xp.squeeze
    std = variants.std
    sum = xp.sum
    swapaxes = xp.swapaxes
    take = variants.take
    to_numpy = xp.to_numpy
    tobytes = tobytes
    tolist = tolist
    trace = xp.trace
    transpose = transpose
    var = variants.var


def install() -> None:
    for name, member in vars(Methods).items():
        if inspect.isbuiltin(member):
            setattr(Array, name, _Method(member))
        elif not name.startswith("_") and member is not getattr(xp, name, None):
            method = named(inspect.unwrap(member), name)
            method.__module__, method.__qualname__ = "usmarray", f"Array.{name}"  # for pickle
            setattr(Array, name, method)
        elif callable(member) or name == "__array_priority__":
            setattr(Array, name, member)
