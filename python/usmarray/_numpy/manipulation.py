"""Shapes, and joining and splitting."""

import math
import operator
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Literal

import usmarray as xp

from .._core import Array, _axes
from .._types import DTypeLike, Ints
from .rules import into, joinable

__all__ = [
    "array_split", "atleast_1d", "atleast_2d", "concatenate", "hstack", "ndim", "ravel", "shape", "size",
    "split", "vstack",
]  # fmt: skip

_MAX_PARTS = 1 << 32  # their views would take a terabyte


def shape(a: Array) -> tuple[int, ...]:
    """The length of each axis."""
    return a.shape


def ndim(a: Array) -> int:
    """The number of axes."""
    return a.ndim


def size(a: Array, axis: int | None = None) -> int:
    """The number of elements, in all or along an axis."""
    return math.prod(a.shape[i] for i in _axes(axis, a.ndim))


def ravel(a: Array, order: Literal["C", "F"] = "C") -> Array:
    """The elements along one axis: a view if they are contiguous in that order, and else a copy."""
    return xp.reshape(a, -1, order, copy=not (a.flags.f_contiguous if order == "F" else a.flags.c_contiguous))


def atleast_1d(a: Array, /) -> Array:
    """A view with at least one axis."""
    return xp.expand_dims(a, range(1 - a.ndim))


def atleast_2d(a: Array, /) -> Array:
    """A view with leading axes added until there are two."""
    return xp.expand_dims(a, range(2 - a.ndim))


def concatenate(
    arrays: Sequence[Array],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """NumPy's form of `concat`, with `out` and `dtype`."""
    return into(out, xp.concat(joinable(arrays, dtype), axis))


def vstack(tup: Sequence[Array]) -> Array:
    """The arrays joined along the first axis, with vectors as rows."""
    return xp.concat([xp.atleast_2d(a) for a in tup])


def hstack(tup: Sequence[Array]) -> Array:
    """The arrays joined along the second axis, or vectors end to end."""
    arrays = [xp.atleast_1d(a) for a in tup]
    return xp.concat(arrays, 1 if arrays and arrays[0].ndim > 1 else 0)


def array_split(ary: Array, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """Views between the given indices along an axis, or that many of about equal length."""
    [axis], cuts = _axes([axis], ary.ndim), indices_or_sections
    if not isinstance(cuts, Iterable):
        cuts = operator.index(cuts)
        if not 1 <= cuts <= _MAX_PARTS:
            raise ValueError(f"cannot make {cuts} parts; ask for 1 to {_MAX_PARTS}")
        length, longer = divmod(ary.shape[axis], cuts)
        cuts = list(accumulate(length + (i < longer) for i in range(cuts - 1)))
    return [ary[*[slice(None)] * axis, start:stop] for start, stop in pairwise([0, *cuts, None])]


def split(ary: Array, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """`array_split`, but a number of parts has to divide the length."""
    parts = array_split(ary, indices_or_sections, axis)
    if not isinstance(indices_or_sections, Iterable) and ary.shape[axis] % len(parts):
        raise ValueError(f"{ary.shape[axis]} elements do not make {len(parts)} equal parts; use array_split")
    return parts
