"""Histograms and bins."""

import builtins
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array, _bin_totals, _find_bins, _histogram_totals
from .rules import as_arrays, beside, cast, choice, real_only

__all__ = ["digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

type _Range = Sequence[float] | None


def _span(x: Array) -> float:
    return float(xp.max(x)) - float(xp.min(x))


def _freedman_diaconis(x: Array) -> float:
    low, high = xp.percentile(x, [25, 75]).tolist()
    return float(2 * (high - low) * x.size ** (-1 / 3))


def _doane(x: Array) -> float:
    if x.size <= 2 or (deviation := float(xp.std(x))) == 0:
        return 0
    skew = float(xp.mean(((x - xp.mean(x)) / deviation) ** 3))
    error = math.sqrt(6 * (x.size - 2) / ((x.size + 1) * (x.size + 3)))
    return _span(x) / (1 + math.log2(x.size) + math.log2(1 + abs(skew) / error))


# The rules for the width of a bin.
_WIDTHS: dict[str, Callable[[Array], float]] = {
    "auto": lambda x: min(max(_freedman_diaconis(x), _WIDTHS["sqrt"](x) / 2), _WIDTHS["sturges"](x)),
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x: _span(x) / (2 * x.size ** (1 / 3)),
    "scott": lambda x: (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(xp.std(x)),
    "sqrt": lambda x: _span(x) / math.sqrt(x.size),
    "sturges": lambda x: _span(x) / (math.log2(x.size) + 1),
}


def _edges(a: Array, bins: Any, range: _Range, *, widens: bool = False) -> Array:
    """With `widens`, even edges over a given range are not rounded to the dtype of `a`."""
    if not isinstance(bins, str) and xp.ndim(bins) > 0:
        edges = xp.asarray(bins, **beside(a)) if not isinstance(bins, Array) else bins
        if edges.ndim != 1 or xp.any(edges[1:] < edges[:-1]):
            raise ValueError("the edges do not ascend along one axis; give a sorted vector")
        return edges

    # NumPy's scalars, so that the edges of float32 data are rounded as NumPy's are.
    low, high = (
        range if range is not None else xp.to_numpy(xp.stack([xp.min(a), xp.max(a)])) if a.size else (0, 1)
    )
    low, high = (end.item() if isinstance(end, Array | np.integer) else end for end in (low, high))
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"the range is from {low} to {high}; give one that is finite and ascends")
    if low == high:
        low, high = low - 0.5, high + 0.5
    if isinstance(bins, str):
        rule, inside = _WIDTHS[choice("bins", bins, _WIDTHS)], a[(a >= low) & (a <= high)]
        width = rule(inside) if inside.size else 0
        bins = math.ceil((high - low) / (max(width, 1) if a.dtype.kind in "iu" else width)) if width else 1
    if operator.index(bins) < 1:
        raise ValueError(f"cannot make {bins} bins; ask for at least one")
    dtype, count = xp.result_type(a, 1.0), operator.index(bins) + 1
    if range is None and dtype.kind == "f":
        edges = xp.arange(count, dtype=dtype, **beside(a)) * ((high - low) / (count - 1)) + low
        edges[-1] = high
        return edges
    return cast(xp.linspace(float(low), float(high), count, **beside(a)), None if widens else dtype)


def _samples(a: Array, weights: Array | None) -> Array:
    if weights is not None and weights.shape != a.shape:
        raise ValueError(
            f"values of shape {a.shape} have weights of shape {weights.shape}; give one for each"
        )
    return cast(a, xp.uint8) if a.dtype == xp.bool else real_only(a)


def histogram_bin_edges(
    a: Array, bins: Any = 10, range: _Range = None, weights: Array | None = None
) -> Array:
    """The edges that `histogram` would use."""
    if isinstance(bins, str) and weights is not None:
        raise TypeError(f"the rule {bins!r} takes no weights; give a number of bins")
    return _edges(_samples(a, weights), bins, range)


def histogram(
    a: Array, bins: Any = 10, range: _Range = None, density: bool | None = None, weights: Array | None = None
) -> tuple[Array, Array]:
    """How many elements are in each bin, or the sum of their weights, and the edges of the bins.

    `bins` is a number, the edges, or the name of one of NumPy's rules. With a number and a `range` nothing
    waits.
    """
    edges = histogram_bin_edges(a, bins, range, weights)
    totals = _histogram_totals(a, edges, weights)
    if density:
        return totals / cast(xp.diff(edges), xp.result_type(edges, xp.float64)) / xp.sum(totals), edges
    return totals if weights is None else cast(totals, weights.dtype), edges


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Sequence[_Range] | None = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, list[Array]]:
    """`histogram` of points, which are the rows of a matrix or a sequence of their coordinates, as floats."""
    is_table = isinstance(sample, Array) and sample.ndim == 2
    columns = as_arrays(sample.T if is_table else xp.atleast_2d(as_arrays([sample], weights)[0]))
    each_bins = bins if isinstance(bins, Sequence) or xp.ndim(bins) else [bins] * len(columns)
    ranges = [None] * len(columns) if range is None else range
    if not len(each_bins) == len(ranges) == len(columns):
        raise ValueError(f"the points have {len(columns)} coordinates; give bins and a range for each")
    edges = [
        _edges(_samples(x, weights), own_bins, own_range, widens=True)
        for x, own_bins, own_range in zip(columns, each_bins, ranges, strict=True)
    ]

    shape = [line.size - 1 for line in edges]
    flat = xp.zeros_like(columns[0], xp.int32 if math.prod(shape) < 2**31 else xp.int64)
    for x, line, length in zip(columns, edges, shape, strict=True):
        place = _find_bins(x, line)
        flat *= length
        flat += place  # a negative one stays so
        flat[place < 0] = -1
    totals = xp.reshape(_bin_totals(flat, math.prod(shape), weights), shape)
    totals = cast(totals, xp.result_type(totals, xp.float64))
    if density:
        whole = xp.sum(totals)
        for axis, line in enumerate(edges):
            totals = totals / xp.expand_dims(xp.diff(line), builtins.range(1, len(shape) - axis))
        totals = totals / whole
    return totals, edges


def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Sequence[_Range] | None = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, Array, Array]:
    """`histogramdd` of two coordinates, with the edges for each."""
    are_common_edges = (isinstance(bins, Sequence) or xp.ndim(bins)) and len(bins) != 2
    totals, (x_edges, y_edges) = histogramdd(
        [x, y], [bins, bins] if are_common_edges else bins, range, density, weights
    )
    return totals, x_edges, y_edges


def digitize(x: Array, bins: Array, right: bool = False) -> Array:
    """For each element, how many of the monotonic `bins` come before it.

    With `right` an equal one does not.
    """
    if "c" in (x.dtype.kind, bins.dtype.kind):
        raise TypeError("complex numbers have no bins; take their real parts or magnitudes")
    if not xp.any(bins[1:] < bins[:-1]):
        return xp.searchsorted(bins, x, "left" if right else "right")
    if xp.any(bins[1:] > bins[:-1]):
        raise ValueError("the bins neither ascend nor descend; sort them")
    return bins.size - xp.searchsorted(bins[::-1], x, "left" if right else "right")
