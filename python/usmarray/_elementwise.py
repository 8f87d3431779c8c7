"""The elementwise functions that have no row in the compiled table."""

from . import _core
from ._core import Array
from ._types import Operand, Order

__all__ = ["clip", "imag", "real"]


def clip(
    x: Array,
    /,
    min: Operand | None = None,
    max: Operand | None = None,
    *,
    out: Array | None = None,
    order: Order = "K",
) -> Array:
    """`x` limited to the bounds that are given. It keeps its dtype unless a bound is of a later kind."""
    return _core._clip(x, min, max, (out, order))


def imag(x: Array, /) -> Array:
    """A view of the imaginary part of `x`; for a real array, read-only zeros."""
    return _core._imag(x)


def real(x: Array, /) -> Array:
    """A view of the real part of `x`."""
    return _core._real(x)
