"""Indexing functions."""

from . import _core
from ._core import Array
from ._types import IndexMode, Operand

__all__ = ["extract", "place", "put", "put_along_axis", "take", "take_along_axis"]


def take(x: Array, indices: Array, /, *, axis: int | None = None, mode: IndexMode = "raise") -> Array:
    """The elements of `x` at `indices` along an axis, or of the flattened `x`.

    With mode "raise" an index out of range is an IndexError, which takes a wait for the device. "clip" moves
    it to the nearest end and "wrap" takes it modulo the length; neither waits.
    """
    return _core._take(x, indices, axis, mode)


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1, mode: IndexMode = "raise") -> Array:
    """From each line of `x` along an axis, the elements at that line of `indices`. See `take` for `mode`."""
    return _core._take_along_axis(x, indices, axis, mode)


def put(
    x: Array, indices: Array, values: Operand, /, *, axis: int | None = None, mode: IndexMode = "raise"
) -> None:
    """Write `values` where `take` would read. Of several values for one element, the last is kept."""
    _core._put(x, indices, values, axis, mode)


def put_along_axis(
    x: Array, indices: Array, values: Operand, /, *, axis: int = -1, mode: IndexMode = "raise"
) -> None:
    """Write `values` where `take_along_axis` would read."""
    _core._put_along_axis(x, indices, values, axis, mode)


def extract(condition: Array, x: Array, /) -> Array:
    """The elements of `x` where `condition`, which has as many, is true."""
    return _core._extract(condition, x)


def place(x: Array, mask: Array, values: Operand, /) -> None:
    """Write `values` in order where `mask` is true, starting over if they run out."""
    _core._place(x, mask, values)
