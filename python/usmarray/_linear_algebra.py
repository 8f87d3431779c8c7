"""The linear algebra of the standard's main namespace."""

from collections.abc import Sequence

from . import _core
from ._core import Array
from ._types import Ints

__all__ = ["matmul", "matrix_transpose", "tensordot", "vecdot"]


def matmul(x1: Array, x2: Array, /, *, out: Array | None = None) -> Array:
    """The matrix product. Leading axes broadcast, and a vector acts as one row or one column."""
    return _core._matmul(x1, x2, out)


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    return _core._matrix_transpose(x)


def tensordot(x1: Array, x2: Array, /, *, axes: int | Sequence[Ints] = 2) -> Array:
    """Sums of products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes."""
    if not isinstance(axes, Sequence):
        return _core._tensordot(x1, x2, axes)
    if len(axes) != 2:
        raise ValueError(f"tensordot: axes is {axes!r}; give a number, or the axes of each array as a pair")
    return _core._tensordot_over(x1, x2, axes[0], axes[1])


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The sum of ``conj(x1) * x2`` along an axis."""
    return _core._vecdot(x1, x2, axis)
