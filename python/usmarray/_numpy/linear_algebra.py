"""Products and traces."""

import usmarray as xp

from .._core import Array
from .._types import DTypeLike
from .rules import into

__all__ = ["cross", "inner", "kron", "matvec", "outer", "trace", "vdot", "vecmat"]


def inner(a: Array, b: Array, /) -> Array:
    """Sums of products over the last axis of both arrays."""
    return a * b if a.ndim == 0 or b.ndim == 0 else xp.tensordot(a, b, (-1, -1))


def vdot(a: Array, b: Array, /) -> Array:
    """The sum of ``conj(a) * b`` for the flattened arrays."""
    return xp.vecdot(xp.reshape(a, -1), xp.reshape(b, -1))


def _check_ranks(matrix: Array, vector: Array) -> None:
    if matrix.ndim < 2 or vector.ndim < 1:
        raise ValueError(
            f"the matrices have shape {matrix.shape} and the vectors {vector.shape}; "
            "give at least two axes, and one"
        )


def matvec(x1: Array, x2: Array, /, out: Array | None = None) -> Array:
    """Each matrix of a stack times a vector of another."""
    _check_ranks(x1, x2)
    return into(out, xp.matmul(x1, x2[..., None])[..., 0])


def vecmat(x1: Array, x2: Array, /, out: Array | None = None) -> Array:
    """The conjugate of each vector of a stack times a matrix of another."""
    _check_ranks(x2, x1)
    return into(out, xp.vecdot(x1[..., None], x2, axis=-2))


def outer(a: Array, b: Array, out: Array | None = None) -> Array:
    """The matrix of each element of `a` times each element of `b`."""
    return xp.multiply(xp.reshape(a, (-1, 1)), xp.reshape(b, -1), out)


def kron(a: Array, b: Array) -> Array:
    """The Kronecker product: a block ``a[i] * b`` for each element of `a`."""
    ndim = max(a.ndim, b.ndim)
    a, b = (xp.array(x, copy=None, ndmin=ndim) for x in (a, b))
    blocks = xp.multiply(
        xp.expand_dims(a, range(1, 2 * ndim, 2)), xp.expand_dims(b, range(0, 2 * ndim, 2)), order="C"
    )
    return xp.reshape(blocks, [m * n for m, n in zip(a.shape, b.shape, strict=True)])


def cross(
    a: Array, b: Array, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross product of vectors of three elements.

    Those of two lie in a plane, and two of them give only the third element.
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    vectors = xp.moveaxis(a, axisa, -1), xp.moveaxis(b, axisb, -1)
    spatial = (xp.pad(x, [*[(0, 0)] * (x.ndim - 1), (0, 1)]) if x.shape[-1] == 2 else x for x in vectors)
    product = xp.linalg.cross(*spatial)
    return (
        xp.copy(product[..., 2])
        if all(x.shape[-1] == 2 for x in vectors)
        else xp.moveaxis(product, -1, axisc)
    )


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
