"""Products and traces."""

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Operand
from .rules import into, strong

__all__ = ["dot", "outer", "trace"]


def dot(a: Operand, b: Operand, out: Array | None = None) -> Array:
    """Sums of products over the last axis of the first array and the last but one of the second."""
    x1, x2 = strong(a, b), strong(b, a)
    if np.ndim(x1) == 0 or np.ndim(x2) == 0:
        return xp.multiply(x1, x2, out=out)
    return into(out, xp.tensordot(x1, x2, (-1, max(np.ndim(x2) - 2, 0))))


def outer(a: Operand, b: Operand, out: Array | None = None) -> Array:
    """The matrix of each element of `a` times each element of `b`."""
    return xp.multiply(xp.reshape(strong(a, b), (-1, 1)), xp.reshape(strong(b, a), -1), out=out)


def trace(
    a: Array,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The sum along a diagonal."""
    return xp.sum(xp.diagonal(a, offset, axis1, axis2), -1, dtype, out)
