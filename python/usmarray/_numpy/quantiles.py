"""Quantiles, by each of NumPy's methods."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import usmarray as xp

from .._conversion import host_values
from .._core import Array, _axes, _order_statistics
from .._types import Ints
from .rules import beside, cast, choice, inexact, into, widened

__all__ = ["nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

# Where the quantile q of n sorted elements lies among them, after Hyndman and Fan (1996).
type _Position = Callable[[Array, Array], Array]


def _continuous(alpha: float, beta: float) -> _Position:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


_BETWEEN_ELEMENTS: dict[str, _Position] = {
    "linear": lambda n, q: (n - 1) * q,
    "averaged_inverted_cdf": lambda n, q: (xp.ceil(n * q - 1) + xp.floor(n * q)) / 2,
    "interpolated_inverted_cdf": _continuous(0, 1),
    "hazen": _continuous(0.5, 0.5),
    "weibull": _continuous(0, 0),
    "median_unbiased": _continuous(1 / 3, 1 / 3),
    "normal_unbiased": _continuous(3 / 8, 3 / 8),
    "midpoint": lambda n, q: (xp.floor((n - 1) * q) + xp.ceil((n - 1) * q)) / 2,
}
_AT_ELEMENTS: dict[str, _Position] = {
    "inverted_cdf": lambda n, q: xp.ceil(n * q - 1),
    "closest_observation": lambda n, q: xp.round(n * q) - 1,
    "lower": lambda n, q: xp.floor((n - 1) * q),
    "higher": lambda n, q: xp.ceil((n - 1) * q),
    "nearest": lambda n, q: xp.round((n - 1) * q),
}
_METHODS = _BETWEEN_ELEMENTS | _AT_ELEMENTS


def _lines(a: Array, axis: Ints | None, keepdims: bool) -> Array:
    """The reduced axes merged into a last one. An empty line is a NaN."""
    axes = _axes(axis, a.ndim)
    kept = [i for i in range(a.ndim) if i not in axes]
    shape = [1 if i in axes else length for i, length in enumerate(a.shape) if keepdims or i in kept]
    lines = xp.reshape(xp.permute_dims(a, [*kept, *axes]), (*shape, math.prod(a.shape[i] for i in axes)))
    return lines if lines.shape[-1] else xp.full_like(inexact(lines), xp.nan, shape=(*shape, 1))


def _count_numbers(lines: Array) -> Array:
    if lines.dtype.kind in "biu":
        return xp.full(1, lines.shape[-1], **beside(lines))
    with xp.fusing(exclusive=True):
        return xp.count_nonzero(lines == lines, axis=-1, keepdims=True)


def nanmedian(
    a: Array,
    axis: Ints | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """`median` of the elements that are not NaN."""
    lines = _lines(a, axis, keepdims)
    count = _count_numbers(lines)
    middle = inexact(_order_statistics(lines, xp.concat([(count - 1) // 2, count // 2], axis=-1)))
    low, high = xp.unstack(middle, axis=-1)
    return into(out, xp.where(low == high, low, xp.mean(middle, axis=-1)))  # the sum of equals may overflow


def _interpolated(lines: Array, positions: Array) -> Array:
    """Interpolates from the nearer neighbour, which keeps the results monotonic in the positions."""
    below = xp.floor(positions)
    neighbours = inexact(_order_statistics(lines, cast(xp.concat([below, xp.ceil(positions)], -1), xp.int64)))
    low, high = xp.split(widened(neighbours), 2, -1)
    part, gap = cast(positions - below, low.dtype), high - low
    between = xp.where(part < 0.5, low + gap * part, high - gap * (1 - part))
    return cast(xp.where(low == high, low, between), neighbours.dtype)


def _quantiles(name: str, whole: int, *, skips_nans: bool) -> Callable[..., Array]:
    def function(
        a: Array,
        q: Any,
        axis: Ints | None = None,
        out: Array | None = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
    ) -> Array:
        position_of = _METHODS[choice("method", method, _METHODS)]
        if a.dtype.kind == "c":
            raise TypeError(f"{a.dtype} has no quantiles; take its real part or magnitude")
        asked = host_values(q)
        if asked.dtype.kind in "cSU" or not np.all((asked >= 0) & (asked <= whole)):
            raise ValueError(f"q is {asked}; keep it from 0 to {whole}")
        wanted = (asked.reshape(-1).astype(float) / whole).tolist()
        # Unlike a copy from the host, filling does not wait.
        fractions = (
            xp.full(1, wanted[0], **beside(a)) if len(wanted) == 1 else xp.asarray(wanted, **beside(a))
        )
        lines = _lines(a, axis, keepdims)
        count = _count_numbers(lines)
        positions = xp.clip(position_of(count, fractions), 0, xp.maximum(count - 1, 0))
        values = (
            _order_statistics(lines, cast(positions, xp.int64))
            if method in _AT_ELEMENTS
            else _interpolated(lines, positions)
        )
        if not skips_nans and lines.dtype.kind not in "biu":
            values = xp.where(count < lines.shape[-1], xp.nan, values)
        return into(out, xp.reshape(xp.moveaxis(values, -1, 0), asked.shape + lines.shape[:-1]))

    function.__name__ = function.__qualname__ = name
    elements = "elements that are not NaN" if skips_nans else "elements"
    function.__doc__ = (
        f"The quantiles of the {elements}, for `q` from 0 to {whole}, by any of NumPy's methods."
    )
    return function


quantile = _quantiles("quantile", 1, skips_nans=False)
percentile = _quantiles("percentile", 100, skips_nans=False)
nanquantile = _quantiles("nanquantile", 1, skips_nans=True)
nanpercentile = _quantiles("nanpercentile", 100, skips_nans=True)
