"""Searching functions."""

from typing import Literal, overload

from . import _core
from ._core import Array
from ._types import Ints, Operand, Order

__all__ = ["argmax", "argmin", "count_nonzero", "nonzero", "searchsorted", "where"]


def argmax(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """The first position of the largest element or of a NaN, along an axis or in the flattened `x`."""
    return _core._argmax(x, axis, (None, keepdims, out))


def argmin(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """The first position of the smallest element or of a NaN, along an axis or in the flattened `x`."""
    return _core._argmin(x, axis, (None, keepdims, out))


def count_nonzero(
    x: Array, /, *, axis: Ints | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """The number of elements that are not zero."""
    return _core._count_nonzero(x, axis, (None, keepdims, out))


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, in C order."""
    return tuple(_core._nonzero(x))


def searchsorted(
    x1: Array, x2: Operand, /, *, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Where each of `x2` would go in the sorted `x1`, or in ``x1[sorter]``: left or right of its equals."""
    return _core._searchsorted(x1, x2, side, sorter)


@overload
def where(condition: Array, /) -> tuple[Array, ...]: ...
@overload
def where(
    condition: Array, x1: Operand, x2: Operand, /, *, out: Array | None = None, order: Order = "K"
) -> Array: ...
def where(
    condition: Array,
    x1: Operand | None = None,
    x2: Operand | None = None,
    /,
    *,
    out: Array | None = None,
    order: Order = "K",
) -> Array | tuple[Array, ...]:
    """`x1` where `condition` is true, and `x2` elsewhere. Without the two it is `nonzero`, as in NumPy."""
    if x1 is None and x2 is None and out is None:
        return nonzero(condition)
    return _core._where(condition, x1, x2, (out, order))
