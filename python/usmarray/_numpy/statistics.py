"""Ranges and quantiles. The quantiles sort whole lines."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

import usmarray as xp

from .._conversion import host_values
from .._core import Array, _axes
from .._types import Ints
from .rules import cast, into, widened

__all__ = ["nanmedian", "nanpercentile", "nanquantile", "percentile", "ptp", "quantile"]


def ptp(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    return xp.subtract(xp.max(a, axis, keepdims=keepdims), xp.min(a, axis, keepdims=keepdims), out=out)


def _sorted_lines(a: Array, axis: Ints | None, keepdims: bool) -> tuple[Array, Array]:
    """The reduced axes merged into a last one and sorted as floats, and how many in each line are not NaN."""
    axes = _axes(axis, a.ndim)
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
    """`median` of the elements that are not NaN."""
    lines, count = _sorted_lines(a, axis, keepdims)
    middle = xp.take_along_axis(lines, xp.concat([(count - 1) // 2, count // 2], axis=-1), mode="clip")
    low, high = xp.unstack(middle, axis=-1)
    return into(out, xp.where(low == high, low, xp.mean(middle, axis=-1)))  # the sum of equals may overflow


def _interpolated(lines: Array, positions: Array) -> Array:
    """Interpolates from the nearer neighbour, which keeps the results monotonic in the positions."""
    below = xp.floor(positions)
    low, high = (
        widened(xp.take_along_axis(lines, cast(index, xp.int64), mode="clip"))
        for index in (below, xp.ceil(positions))
    )
    part, gap = cast(positions - below, low.dtype), high - low
    between = xp.where(part < 0.5, low + gap * part, high - gap * (1 - part))
    return cast(xp.where(low == high, low, between), lines.dtype)


def _quantiles(name: str, whole: int, *, skips_nans: bool) -> Callable[..., Array]:
    def function(
        a: Array,
        q: Any,
        axis: Ints | None = None,
        out: Array | None = None,
        *,
        method: Literal["linear"] = "linear",
        keepdims: bool = False,
    ) -> Array:
        if method != "linear":
            raise TypeError(f"usmarray has no kernel for the method {method!r}; use 'linear'")
        if a.dtype.kind == "c":
            raise TypeError(f"{a.dtype} has no quantiles; take its real part or magnitude")
        asked = host_values(q)
        if asked.dtype.kind in "cSU" or not np.all((asked >= 0) & (asked <= whole)):
            raise ValueError(f"q is {asked.tolist()}; keep it from 0 to {whole}")
        fractions = xp.asarray((asked.reshape(-1) / whole).tolist(), device=a.device, usm_type=a.usm_type)
        lines, count = _sorted_lines(a, axis, keepdims)
        values = _interpolated(lines, (count - 1) * fractions)
        if not skips_nans:
            values = xp.where(count < lines.shape[-1], xp.nan, values)
        return into(out, xp.reshape(xp.moveaxis(values, -1, 0), asked.shape + lines.shape[:-1]))

    function.__name__ = function.__qualname__ = name
    elements = "elements that are not NaN" if skips_nans else "elements"
    function.__doc__ = f"The linearly interpolated quantiles of the {elements}, for `q` from 0 to {whole}."
    return function


quantile = _quantiles("quantile", 1, skips_nans=False)
percentile = _quantiles("percentile", 100, skips_nans=False)
nanquantile = _quantiles("nanquantile", 1, skips_nans=True)
nanpercentile = _quantiles("nanpercentile", 100, skips_nans=True)
