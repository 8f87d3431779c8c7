"""Shapes, and joining and splitting."""

import operator
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Literal

from numpy.lib.array_utils import normalize_axis_index

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Ints
from .results import cast, check_kind, into


def shape(a: Array) -> tuple[int, ...]:
    return a.shape


def ndim(a: Array) -> int:
    return a.ndim


def size(a: Array, axis: int | None = None) -> int:
    return a.size if axis is None else a.shape[normalize_axis_index(axis, a.ndim)]


def reshape(a: Array, /, shape: Ints, order: Literal["C", "F"] = "C", *, copy: bool | None = None) -> Array:
    return xp.reshape(a, shape, order=order, copy=copy)


def ravel(a: Array, order: Literal["C", "F"] = "C") -> Array:
    """The elements along one axis: a view if they are contiguous in that order, and else a copy."""
    copy = not (a.flags.f_contiguous if order == "F" else a.flags.c_contiguous)
    return xp.reshape(a, -1, order=order, copy=copy)


def moveaxis(a: Array, source: Ints, destination: Ints) -> Array:
    return xp.moveaxis(a, source, destination)


def flip(m: Array, axis: Ints | None = None) -> Array:
    return xp.flip(m, axis=axis)


def roll(a: Array, shift: Ints, axis: Ints | None = None) -> Array:
    return xp.roll(a, shift, axis=axis)


def tile(a: Array, /, reps: Ints) -> Array:
    return xp.tile(a, reps)


def tril(m: Array, k: int = 0) -> Array:
    return xp.tril(m, k=k)


def triu(m: Array, k: int = 0) -> Array:
    return xp.triu(m, k=k)


def _with_axes(a: Array, count: int) -> Array:
    return xp.expand_dims(a, range(count - getattr(a, "ndim", count)))


def atleast_1d(a: Array, /) -> Array:
    return _with_axes(a, 1)


def atleast_2d(a: Array, /) -> Array:
    return _with_axes(a, 2)


def _parts(arrays: Sequence[Array], dtype: DTypeLike | None) -> list[Array]:
    for a in arrays:
        if dtype is not None and isinstance(a, Array):
            check_kind(a.dtype, dtype)
    return [cast(a, dtype) for a in arrays]


def concatenate(
    arrays: Sequence[Array],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    return into(out, xp.concat(_parts(arrays, dtype), axis=axis))


def stack(
    arrays: Sequence[Array], axis: int = 0, out: Array | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    return into(out, xp.stack(_parts(arrays, dtype), axis=axis))


def vstack(tup: Sequence[Array]) -> Array:
    return xp.concat([atleast_2d(a) for a in tup])


def hstack(tup: Sequence[Array]) -> Array:
    arrays = [atleast_1d(a) for a in tup]
    return xp.concat(arrays, axis=0 if arrays[0].ndim == 1 else 1)


def array_split(ary: Array, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    axis, cuts = normalize_axis_index(axis, ary.ndim), indices_or_sections
    if not isinstance(cuts, Iterable):
        cuts = operator.index(cuts)
        if cuts < 1:
            raise ValueError(f"cannot make {cuts} parts; ask for at least one")
        length, longer = divmod(ary.shape[axis], cuts)
        cuts = list(accumulate(length + (i < longer) for i in range(cuts - 1)))
    return [ary[*[slice(None)] * axis, start:stop] for start, stop in pairwise([0, *cuts, None])]


def split(ary: Array, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    parts = array_split(ary, indices_or_sections, axis)
    if not isinstance(indices_or_sections, Iterable) and ary.shape[axis] % len(parts):
        raise ValueError(f"{ary.shape[axis]} elements do not make {len(parts)} equal parts; use array_split")
    return parts


broadcast_arrays, broadcast_to, expand_dims = xp.broadcast_arrays, xp.broadcast_to, xp.expand_dims
matrix_transpose, meshgrid, pad = xp.matrix_transpose, xp.meshgrid, xp.pad
squeeze, swapaxes, transpose, unstack = xp.squeeze, xp.swapaxes, xp.transpose, xp.unstack
