"""Utility functions."""

from . import _core
from ._core import Array
from ._types import Ints, Operand

__all__ = ["all", "allclose", "any", "diff"]


def all(x: Array, /, *, axis: Ints | None = None, keepdims: bool = False, out: Array | None = None) -> Array:
    """Whether every element is true."""
    return _core._all(x, axis, (None, keepdims, out))


def allclose(
    a: Operand, b: Operand, /, *, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether ``abs(a - b) <= atol + rtol * abs(b)`` everywhere. It waits for the answer."""
    return _core._allclose(a, b, rtol, atol, equal_nan)


def any(x: Array, /, *, axis: Ints | None = None, keepdims: bool = False, out: Array | None = None) -> Array:
    """Whether some element is true."""
    return _core._any(x, axis, (None, keepdims, out))


def diff(
    x: Array, /, n: int = 1, *, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    """The `n`-th difference of neighbours along an axis, after `prepend` and `append` are joined to `x`."""
    return _core._diff(x, axis, n, prepend, append)
