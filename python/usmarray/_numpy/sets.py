"""Sorting by several keys, and NumPy's set functions."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import usmarray as xp

from .._core import Array
from .._types import ArrayLike
from .rules import as_arrays, beside

__all__ = ["intersect1d", "lexsort", "setdiff1d", "setxor1d", "union1d", "unique"]


def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The unique values or parts along an axis, and the parts of `unique_all` that are asked for.

    By default all NaNs are one.
    """
    wanted = (True, return_index, return_inverse, return_counts)
    if axis is not None and ar.ndim != 1:
        chosen = tuple(itertools.compress(_unique_parts(ar, axis), wanted))
        return chosen if any(wanted[1:]) else chosen[0]
    parts: list[Any]
    if return_index or return_inverse:
        parts = list(xp.unique_all(ar))
    else:  # the elements need no positions, which makes their sort much quicker
        values, counts = xp.unique_counts(ar) if return_counts else (xp.unique_values(ar), None)
        parts = [values, None, None, counts]
    nans = int(xp.count_nonzero(xp.isnan(parts[0]))) if equal_nan and ar.dtype.kind not in "biu" else 0
    if nans > 1:
        kept = len(parts[0]) - nans + 1  # NaNs are last, and the first stands for them all
        for which in itertools.compress(range(4), wanted):
            parts[which] = xp.minimum(parts[2], kept - 1) if which == 2 else parts[which][:kept].copy()
        if return_counts:
            parts[3][-1] = nans
    return tuple(itertools.compress(parts, wanted)) if any(wanted[1:]) else parts[0]


def _unique_parts(ar: Array, axis: int) -> tuple[Array, ...]:
    parts = xp.moveaxis(ar, axis, 0)
    rows = xp.reshape(parts, (len(parts), math.prod(parts.shape[1:])))
    order = lexsort(rows.T[::-1]) if rows.shape[1] else xp.arange(len(rows), **beside(ar))
    rows = xp.take(rows, order, 0, mode="clip")
    is_first = xp.ones_like(order, xp.bool)
    is_first[1:] = xp.any(rows[1:] != rows[:-1], 1)
    inverse = xp.empty_like(order)
    inverse[order] = xp.cumsum(is_first) - 1
    firsts = order[is_first]
    return (
        xp.take(ar, firsts, axis, mode="clip"),
        firsts,
        inverse,
        xp.diff(xp.flatnonzero(is_first), append=len(rows)),
    )


def lexsort(keys: Sequence[ArrayLike] | Array, axis: int = -1) -> Array:
    """The indices that sort by the last key, and among its equals by the one before."""
    arrays = as_arrays(keys)
    if not arrays:
        raise TypeError("there are no keys; give at least one")
    if len({key.shape for key in arrays}) > 1:
        raise ValueError(f"the keys have shapes {[key.shape for key in arrays]}; give them the same")
    if arrays[0].ndim == 0:
        return xp.zeros_like(arrays[0], xp.int64)
    order = xp.argsort(arrays[0], axis)
    for key in arrays[1:]:
        order = xp.take_along_axis(
            order, xp.argsort(xp.take_along_axis(key, order, axis, mode="clip"), axis), axis, mode="clip"
        )
    return order


def _distinct(ar: Array, assume_unique: bool) -> Array:
    values: Array = xp.reshape(ar, -1) if assume_unique else unique(ar)
    return values


def intersect1d(ar1: Array, ar2: Array, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The sorted values that are in both arrays; with `return_indices`, also where they first are in each."""
    if not return_indices:
        first = unique(ar1)
        return xp.astype(first[xp.isin(first, ar2)], xp.result_type(ar1, ar2), copy=False)
    (first, places1), (second, places2) = (unique(ar, True) for ar in (ar1, ar2))
    is_common = xp.isin(first, second)
    common = xp.astype(first[is_common], xp.result_type(ar1, ar2), copy=False)
    return common, places1[is_common], places2[xp.searchsorted(second, common)]


def union1d(ar1: Array, ar2: Array) -> Array:
    """The sorted values that are in either array."""
    return _distinct(xp.concat([ar1, ar2], None), False)


def setdiff1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """The values of the first array that are not in the second; sorted, unless they are promised to be
    unique.
    """
    values = _distinct(ar1, assume_unique)
    return values[xp.isin(values, ar2, invert=True)]


def setxor1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """The sorted values that are in just one of the arrays."""
    return xp.sort(xp.concat([setdiff1d(ar1, ar2, assume_unique), setdiff1d(ar2, ar1, assume_unique)]))
