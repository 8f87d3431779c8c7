"""What `np.name(x)` and the methods run where NumPy's result or arguments differ from our function's."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

import usmarray as xp

from .._conversion import assigned_array
from .._core import Array
from .._io.files import with_suffix
from .._numpy.binary import promoted_kind
from .._numpy.manipulation import size
from .._numpy.rules import as_indices, cast, compared, into, strong
from .._types import DType, DTypeLike, IndexMode, Ints, Operand, Order, Target

# Creation


def asarray(
    a: Any, dtype: DTypeLike | None = None, order: Order | None = None, *, copy: bool | None = None
) -> Array:
    return xp.asarray(a, dtype, copy, order or "K")


# Elementwise


def full_like(a: Array, fill_value: Any, *arguments: Any, **keywords: Any) -> Array:
    """As in an assignment, the value may be NumPy's data."""
    if isinstance(fill_value, np.ndarray):
        fill_value = xp.asarray(fill_value, device=a.device)
    return xp.full_like(a, fill_value, *arguments, **keywords)


def clip(
    a: Operand,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
    out: Array | None = None,
    *,
    min: Operand | None = None,
    max: Operand | None = None,
) -> Array:
    """The elements limited to the bounds that are given, in the dtype that they all promote to."""
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("a bound is given twice; leave out min and max")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    typed = [bound for bound in (low, high) if isinstance(bound, Array | np.generic)]
    x: Any = functools.reduce(strong, typed, a)
    return xp.clip(cast(x, xp.result_type(x, *typed)), low, high, out=out)


@functools.wraps(clip)  # for its signature
def clip_function(a: Array, *args: Any, **kwargs: Any) -> Array:
    """NumPy's function takes both of `a_min` and `a_max` or neither, where its method is lenient."""
    old_names = len(args[:2]) + len(kwargs.keys() & {"a_min", "a_max"})
    if old_names == 1:
        raise TypeError("only one of a_min and a_max is given; pass None for the other")
    if old_names and kwargs.keys() & {"min", "max"}:
        raise ValueError("min or max is given beside a_min and a_max; give one pair of bounds")
    return clip(a, *args, **kwargs)


def floor_divide(a: Operand, b: Operand, /, **output: Any) -> Array:
    """NumPy derives the quotient from the remainder, which shows where an operand is infinite."""
    if promoted_kind(a, b) not in "fV":
        return xp.floor_divide(a, b, **output)
    rest = xp.remainder(a, b)
    divides = xp.astype(b, xp.bool) if isinstance(b, Array) else xp.full_like(rest, b) != 0
    quotient = xp.where(xp.isnan(rest) & divides, xp.nan, xp.floor_divide(a, b))
    return xp.positive(xp.where(xp.isinf(rest), -1, quotient), **output)


def reciprocal(x: Array, /, **output: Any) -> Array:
    if x.dtype.kind in "biu":
        x = cast(x, xp.int8) if x.dtype.kind == "b" else x
        return xp.positive(xp.where(xp.abs(x) == 1, x, 0), **output)
    return xp.reciprocal(x, **output)


def result_type(*operands: Any) -> DType:
    return np.result_type(*(x.dtype if isinstance(x, Array) else x for x in operands))


# Indexing and manipulation


def take(
    a: Array, indices: Any, axis: int | None = None, out: Array | None = None, mode: IndexMode = "raise"
) -> Array:
    """The elements at `indices` along an axis, or of the flattened array."""
    return into(out, xp.take(a, as_indices(indices, a), axis, mode=mode))


def take_along_axis(arr: Array, indices: Any, axis: int | None = -1) -> Array:
    indices = as_indices(indices, arr)
    return xp.take(arr, indices) if axis is None else xp.take_along_axis(arr, indices, axis)


def put(a: Target, ind: Any, v: Any, mode: IndexMode = "raise") -> None:
    """Write at positions of the flattened array. The values start over if they run out."""
    indices = xp.reshape(as_indices(ind, a), -1)
    values = xp.reshape(v if isinstance(v, Array) else assigned_array(v, a), -1)
    if values.size == 0:
        return
    if values.size not in (1, indices.size):
        values = xp.tile(values, -(-indices.size // values.size))[: indices.size]
    xp.put(a, indices, values, mode=mode)


def repeat(a: Array, repeats: Any, axis: int | None = None) -> Array:
    """Each element repeated, along an axis or in the flattened array."""
    return xp.repeat(a, repeats if isinstance(repeats, int) else as_indices(repeats, a), axis)


# Searching


def searchsorted(
    a: Array, v: Operand, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Where each of `v` would go in the sorted array."""
    return xp.searchsorted(a, compared(v, a), side, sorter)


def isin(
    element: Operand, test_elements: Operand, assume_unique: bool = False, invert: bool = False
) -> Array:
    return xp.isin(compared(element, test_elements), compared(test_elements, element), invert=invert)


# Files


def save(file: Any, arr: Array, allow_pickle: bool = True) -> None:
    xp.save(with_suffix(file, ".npy"), arr)


# Statistics


def diff(
    a: Array, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    return xp.diff(a, n, axis, *(None if end is None else strong(end, a) for end in (prepend, append)))


def _dispersion(ours: Callable[..., Array], doc: str) -> Callable[..., Array]:
    """With no degrees of freedom left, NumPy divides by zero, unless it looks for NaNs. We give NaN."""

    def function(
        a: Array,
        axis: Ints | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Operand = True,
        correction: float = 0,
    ) -> Array:
        lost, skips_nans = ddof or correction, ours in (xp.nanstd, xp.nanvar) and a.dtype.kind not in "biu"
        if lost and not skips_nans and lost >= size(a, axis):
            return xp.divide(ours(a, axis, dtype, keepdims=keepdims), 0, out=out)
        return ours(a, axis, dtype, out, ddof, keepdims, where=where, correction=correction)

    function.__name__, function.__doc__ = ours.__name__, doc
    return function


std: Callable[..., Array] = _dispersion(xp.std, "The standard deviation.")
var: Callable[..., Array] = _dispersion(xp.var, "The variance.")
nanstd: Callable[..., Array] = _dispersion(xp.nanstd, "")
nanvar: Callable[..., Array] = _dispersion(xp.nanvar, "")
