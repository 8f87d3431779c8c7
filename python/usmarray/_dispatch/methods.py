"""The methods of Array that are not compiled. Most are the public function of their name."""

import inspect
from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np

import usmarray as xp

from .. import _conversion, _inspection, _pickling, _printing
from .._core import Array, _as_strided, _Method
from .._errors import named
from .._numpy.manipulation import in_order
from .._types import ArrayLike, DTypeLike, Ints, Operand, Order
from . import functions, ufuncs, variants
from .flat import Flat


def copy(a: Array, order: Order = "C") -> Array:
    """A new array with the same elements."""
    return xp.copy(a, order=order)


def fill(a: Array, value: Operand) -> None:
    """Set every element to `value`."""
    a[...] = value


def flatten(a: Array, order: Order = "C") -> Array:
    """A copy of the elements along one axis."""
    return xp.reshape(in_order(a, order), -1, copy=True)


def compress(a: Array, condition: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The parts along an axis, or the elements of the flattened array, for which a vector is true."""
    return xp.compress(condition, a, axis, out)


def partition(a: Array, kth: Ints, axis: int = -1, kind: str = "introselect") -> None:
    """Partition in place."""
    a[...] = xp.partition(a, kth, axis)


def setflags(a: Array, write: bool | None = None) -> None:
    """Make the array read-only, or take that back. Its earlier views stay as they are."""
    if write is not None:
        a.flags.writeable = bool(write)


def view(a: Array, dtype: DTypeLike | None = None) -> Array:
    """The same memory, as another dtype if one is given.

    A dtype of another size changes the length of the last axis.
    """
    dtype = a.dtype if dtype is None or dtype is Array else dtype
    size = xp.empty_like(a, dtype, shape=0).itemsize
    if size == a.itemsize:
        return _as_strided(a, a.shape, a.strides, 0, dtype)
    steps = [
        stride * a.itemsize if length > 1 else 0
        for length, stride in zip(a.shape[:-1], a.strides, strict=False)
    ]
    is_dense = a.ndim > 0 and (a.strides[-1] == 1 or a.shape[-1] == 1 or a.size == 0)
    if not is_dense or any(count % size for count in (a.shape[-1] * a.itemsize, *steps)):
        raise ValueError(
            f"{a.dtype} of shape {a.shape} and strides {a.strides} has no view as {np.dtype(dtype)}; "
            f"the last axis must be contiguous, and its bytes a multiple of {size}"
        )
    return _as_strided(
        a, (*a.shape[:-1], a.shape[-1] * a.itemsize // size), (*(step // size for step in steps), 1), 0, dtype
    )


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


reshape = Array.reshape  # where pickle looks for a compiled method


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

    def __divmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return xp.floor_divide(cast(Array, self), other), xp.remainder(cast(Array, self), other)

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return xp.floor_divide(other, cast(Array, self)), xp.remainder(other, cast(Array, self))

    def __round__(self, ndigits: int | None = None, /) -> Any:
        """As for NumPy's scalars, a 0-dimensional array rounds to an int unless there are `ndigits`."""
        rounded = xp.round(cast(Array, self), ndigits or 0)
        return int(rounded) if ndigits is None and rounded.ndim == 0 else rounded

    @property
    def flat(self) -> Flat:
        """The elements in C order, to read and to write."""
        return Flat(cast(Array, self))

    @flat.setter
    def flat(self, values: Any) -> None:
        self.flat[...] = values

    all = xp.all
    any = xp.any
    argmax = xp.argmax
    argmin = xp.argmin
    argpartition = xp.argpartition
    argsort = xp.argsort
    choose = xp.choose
    clip = variants.clip
    compress = compress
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
    partition = partition
    prod = xp.prod
    put = variants.put
    ravel = xp.ravel
    repeat = variants.repeat
    round = xp.around
    searchsorted = variants.searchsorted
    setflags = setflags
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
    view = view


def install() -> None:
    for name, member in vars(Methods).items():
        if inspect.isbuiltin(member):
            setattr(Array, name, _Method(member))
        elif isinstance(member, property):
            setattr(Array, name, member)
        elif not name.startswith("_") and member is not getattr(xp, name, None):
            method = named(inspect.unwrap(member), name)
            method.__module__, method.__qualname__ = "usmarray", f"Array.{name}"  # for pickle
            setattr(Array, name, method)
        elif callable(member) or name == "__array_priority__":
            setattr(Array, name, member)
