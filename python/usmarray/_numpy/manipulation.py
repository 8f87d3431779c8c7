"""Shapes, and joining, splitting and padding."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import usmarray as xp

from .._conversion import host_values
from .._core import Array, _axes
from .._types import DTypeLike, Ints
from .rules import into, joinable

__all__ = [
    "array_split", "atleast_1d", "atleast_2d", "concatenate", "hstack", "ndim", "pad", "ravel", "shape",
    "size", "split", "vstack",
]  # fmt: skip

_MAX_PARTS = 1 << 32  # their views would take a terabyte


def shape(a: Array) -> tuple[int, ...]:
    """The length of each axis."""
    return a.shape


def ndim(a: Array) -> int:
    """The number of axes."""
    return a.ndim


def size(a: Array, axis: Ints | None = None) -> int:
    """The number of elements, in all or along some axes."""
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
    return xp.concat([atleast_2d(a) for a in joinable(tup)])


def hstack(tup: Sequence[Array]) -> Array:
    """The arrays joined along the second axis, or vectors end to end."""
    arrays = [atleast_1d(a) for a in joinable(tup)]
    return xp.concat(arrays, 1 if arrays and arrays[0].ndim > 1 else 0)


def array_split(ary: Array, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """Views between the given indices along an axis, or that many of about equal length."""
    [axis], cuts = _axes([axis], ary.ndim), indices_or_sections
    if isinstance(cuts, Array) and cuts.ndim != 1:
        raise ValueError(f"the indices have shape {cuts.shape}; give a vector, or a number of parts")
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


# Which element of a line of n stands at position i, which may lie outside it.
_SOURCES: dict[str, Callable[[Array, int], Array]] = {
    "edge": lambda i, n: xp.clip(i, 0, n - 1),
    "wrap": lambda i, n: i % n,
    "reflect": lambda i, n: xp.minimum(i % (2 * n - 2), -i % (2 * n - 2)),
    "symmetric": lambda i, n: xp.minimum(i % (2 * n), (-1 - i) % (2 * n)),
}


def pad(
    x: Array,
    /,
    pad_width: Any,
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: Any = 0,
) -> Array:
    """A copy of `x` with elements added before and after it along each axis, as in NumPy.

    `pad_width` and `constant_values` are each a number, a pair, or a pair for each axis.
    """
    if not isinstance(mode, str) or mode not in ("constant", *_SOURCES):
        raise ValueError(f"mode is {mode!r}; use one of {('constant', *_SOURCES)}")
    widths = _pairs("pad_width", host_values(pad_width, object), x.ndim)
    widths = [[int(n) if isinstance(n, np.integer) else n for n in pair] for pair in widths]
    if not all(isinstance(width, int) and width >= 0 for pair in widths for width in pair):
        raise ValueError(f"pad_width is {pad_width!r}; give a number or pairs of integers, none negative")
    if mode == "constant" or x.ndim == 0:
        return _with_constants(x, widths, constant_values)
    for axis, (n, (before, after)) in enumerate(zip(x.shape, widths, strict=True)):
        if n == 0 and before + after > 0:
            raise ValueError(f"axis {axis} is empty, so mode {mode!r} has nothing to repeat; use 'constant'")
        positions = xp.arange(-before, n + after, device=x.device, usm_type=x.usm_type)
        x = xp.take(x, _SOURCES[mode](positions, n), axis, mode="clip")
    return x


def _pairs(name: str, given: Array | NDArray[Any], ndim: int) -> list[Any]:
    try:
        if isinstance(given, Array):
            return list(xp.broadcast_to(given, (ndim, 2)))
        return list(np.broadcast_to(given, (ndim, 2)).tolist())
    except ValueError:
        raise ValueError(f"{name} has shape {given.shape}; give a number, a pair, or {ndim} pairs") from None


def _with_constants(x: Array, widths: list[Any], values: Any) -> Array:
    fills = _pairs(
        "constant_values", values if isinstance(values, Array) else host_values(values, object), x.ndim
    )
    inner = tuple(slice(before, before + n) for n, (before, _) in zip(x.shape, widths, strict=True))
    shape = [n + sum(pair) for n, pair in zip(x.shape, widths, strict=True)]
    result = xp.empty(shape, x.dtype, device=x.device, usm_type=x.usm_type)
    result[inner] = x
    for axis, (span, (first, last)) in enumerate(zip(inner, fills, strict=True)):
        whole = (slice(None),) * axis
        result[*whole, : span.start] = first
        result[*whole, span.stop :] = last
    return result
