"""Order statistics. Each sorts whole lines."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import usmarray as xp

from .._conversion import host_values
from .._core import Array
from .._types import Ints
from .results import cast, into, widened


def _sorted_lines(a: Array, axis: Ints | None, keepdims: bool) -> tuple[Array, Array]:
    """For each result a line of floats along the last axis, with NaNs last, and how many are not NaN."""
    axes = normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
    kept = [i for i in range(a.ndim) if i not in axes]
    shape = [1 if i in axes else length for i, length in enumerate(a.shape) if keepdims or i in kept]
    lines = xp.reshape(xp.permute_dims(a, [*kept, *axes]), (*shape, math.prod(a.shape[i] for i in axes)))
    lines = cast(xp.sort(lines), xp.result_type(a, 1.0))
    if lines.shape[-1] == 0:
        lines = xp.full((*shape, 1), xp.nan, lines.dtype, device=a.device, usm_type=a.usm_type)
    return lines, xp.count_nonzero(~xp.isnan(lines), axis=-1, keepdims=True)


def nanmedian(
    a: Array, axis: Ints | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    lines, count = _sorted_lines(a, axis, keepdims)
    middle = xp.take_along_axis(lines, xp.concat([(count - 1) // 2, count // 2], axis=-1), mode="clip")
    low, high = xp.unstack(middle, axis=-1)
    return into(out, xp.where(low == high, low, xp.mean(middle, axis=-1)))  # the sum of equals may overflow


def _interpolated(lines: Array, positions: Array) -> Array:
    """Each is reached from the nearer neighbour, so that the results never fall as the positions rise."""
    below = xp.floor(positions)
    low, high = (
        widened(xp.take_along_axis(lines, cast(index, xp.int64), mode="clip"))
        for index in (below, xp.ceil(positions))
    )
    part, gap = cast(positions - below, low.dtype), high - low
    between = xp.where(part < 0.5, low + gap * part, high - gap * (1 - part))
    return cast(xp.where(low == high, low, between), lines.dtype)


def _quantiles(whole: int, *, skips_nans: bool) -> Callable[..., Array]:
    """The function whose `q` runs from 0 to `whole`."""

    def function(
        a: Array,
        q: Any,
        axis: Ints | None = None,
        out: Array | None = None,
        *,
        method: str = "linear",
        keepdims: bool = False,
    ) -> Array:
        if method != "linear":
            raise TypeError(f"usmarray has no kernel for the method {method!r}; use 'linear'")
        if not isinstance(a, Array):
            raise TypeError(f"expected an array, but got a {type(a).__name__}; convert it with asarray")
        if a.dtype.kind == "c":
            raise TypeError(f"{a.dtype} has no quantiles; take its real part or magnitude")
        asked = host_values(q, "quantile")
        if not np.all((asked >= 0) & (asked <= whole)):
            raise ValueError(f"q is {asked.tolist()}; keep it from 0 to {whole}")
        fractions = xp.asarray((asked.reshape(-1) / whole).tolist(), device=a.device, usm_type=a.usm_type)
        lines, count = _sorted_lines(a, axis, keepdims)
        values = _interpolated(lines, (count - 1) * fractions)
        if not skips_nans:
            values = xp.where(count < lines.shape[-1], xp.nan, values)
        return into(out, xp.reshape(xp.moveaxis(values, -1, 0), asked.shape + lines.shape[:-1]))

    return function


quantile, nanquantile = _quantiles(1, skips_nans=False), _quantiles(1, skips_nans=True)
percentile, nanpercentile = _quantiles(100, skips_nans=False), _quantiles(100, skips_nans=True)
