"""Manipulation functions."""

from collections.abc import Sequence
from typing import Literal

from . import _core
from ._core import Array
from ._errors import blamed_on
from ._types import Ints

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "expand_dims",
    "flip",
    "moveaxis",
    "permute_dims",
    "repeat",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "swapaxes",
    "tile",
    "transpose",
    "unstack",
]


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Read-only views of the arrays in the shape that they broadcast to."""
    return tuple(_core._broadcast_arrays(arrays))


def broadcast_shapes(*shapes: Ints) -> tuple[int, ...]:
    """The shape that all the shapes broadcast to."""
    return tuple(_core._broadcast_shapes(shapes))


def broadcast_to(x: Array, /, shape: Ints) -> Array:
    """A read-only view of `x` stretched to `shape`."""
    return _core._broadcast_to(x, shape)


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """The arrays joined along an axis; with None, flattened and joined."""
    return _core._concat(arrays, axis)


def expand_dims(x: Array, /, axis: Ints = 0) -> Array:
    """A view with new axes of length 1 at the given positions of the result."""
    return _core._expand_dims(x, axis)


def flip(x: Array, /, *, axis: Ints | None = None) -> Array:
    """A view with the order of the elements reversed along some axes, or all."""
    return _core._flip(x, axis)


def moveaxis(x: Array, source: Ints, destination: Ints, /) -> Array:
    """A view with some axes at new positions and the others in their old order."""
    return _core._moveaxis(x, source, destination)


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """A view whose axis i is axis ``axes[i]`` of `x`."""
    return _core._permute_dims(x, axes)


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Each element repeated a number of times, along an axis or in the flattened `x`."""
    return _core._repeat(x, repeats, axis)


def reshape(x: Array, /, shape: Ints, *, copy: bool | None = None, order: Literal["C", "F"] = "C") -> Array:
    """`x` in a new shape, of which one extent may be -1: a view if the strides allow one, else a copy."""
    return _core._reshape(x, shape, copy, order)


def roll(x: Array, /, shift: Ints, *, axis: Ints | None = None) -> Array:
    """A copy with the elements shifted around some axes, or around the flattened `x`."""
    return _core._roll(x, shift, axis)


def squeeze(x: Array, /, axis: Ints | None = None) -> Array:
    """A view without some axes of length 1, or without all of them."""
    return _core._squeeze(x, axis)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Arrays of one shape joined along a new axis."""
    return _core._stack(arrays, axis)


def swapaxes(x: Array, /, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    return _core._swapaxes(x, axis1, axis2)


def tile(x: Array, repetitions: Ints, /) -> Array:
    """The whole of `x` repeated along each axis."""
    return _core._tile(x, repetitions)


def transpose(x: Array, /, axes: Sequence[int] | None = None) -> Array:
    """NumPy's form of `permute_dims`: without `axes` it reverses them."""
    with blamed_on("transpose"):
        return permute_dims(x, range(getattr(x, "ndim", 0))[::-1] if axes is None else axes)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along an axis; for a vector, copies of its elements."""
    return tuple(_core._unstack(x, axis))
