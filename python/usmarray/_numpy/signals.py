"""Functions of sampled signals: convolution, interpolation, differences, polynomials and windows."""

import math
import operator
from collections.abc import Callable
from typing import Any, Literal, Unpack

import usmarray as xp

from .._core import Array, _axes, _check_cast, _interp, _sliding_dot
from .._types import ArrayLike, Ints, Operand, Placement
from .rules import along, beside, cast, choice, inexact, one_axis

__all__ = [
    "bartlett", "blackman", "convolve", "correlate", "ediff1d", "gradient", "hamming", "hanning", "interp",
    "kaiser", "polyfit", "polyval", "trapezoid", "unwrap",
]  # fmt: skip

type _Mode = Literal["full", "valid", "same"]


def _longer_first(a: Array, v: Array) -> tuple[Array, Array]:
    if a.ndim > 1 or v.ndim > 1 or a.size == 0 or v.size == 0:
        raise ValueError(f"the shapes are {a.shape} and {v.shape}; give two vectors that are not empty")
    signal, taps = xp.atleast_1d(a, v) if a.size >= v.size else xp.atleast_1d(v, a)
    return signal, taps


def _slide(signal: Array, taps: Array, mode: _Mode) -> Array:
    k = taps.size
    reaches = {"full": (k - 1, k - 1), "same": (k // 2, (k - 1) // 2), "valid": (0, 0)}
    return _sliding_dot(signal, taps, *reaches[choice("mode", mode, reaches)])


def convolve(a: Array, v: Array, mode: _Mode = "full") -> Array:
    """The discrete convolution of two vectors: wherever they overlap, wholly overlap, or as long as the
    longer.
    """
    signal, taps = _longer_first(a, v)
    return _slide(signal, taps[::-1], mode)


def correlate(a: Array, v: Array, mode: _Mode = "valid") -> Array:
    """The sum of ``a[n + k] * conj(v[n])`` for each shift `k`. The modes are those of `convolve`."""
    result = _slide(*_longer_first(a, xp.conj(v) if v.dtype.kind == "c" else v), mode)
    return result if a.size >= v.size else xp.copy(result[::-1], "C")


def interp(
    x: Array,
    xp: Array,
    fp: Array,
    left: Operand | None = None,
    right: Operand | None = None,
    period: float | None = None,
) -> Array:
    """The piecewise linear function through the points `xp`, which ascend, and `fp`; beyond them `left` and
    `right`, or periodic.
    """
    return _interp(x, xp, fp, left, right) if period is None else _periodic_interp(x, xp, fp, period)


def _periodic_interp(x: Array, knots: Array, heights: Array, period: float) -> Array:
    if period == 0 or knots.ndim != 1 or knots.shape != heights.shape:
        raise ValueError(
            f"the period is {period}, and the points have shapes {knots.shape} and {heights.shape}; "
            "give one that is not 0, and two like vectors"
        )
    period = abs(float(period))
    knots = cast(knots, xp.result_type(knots, xp.float64)) % period
    order = xp.argsort(knots)
    knots, heights = (xp.take(each, order, mode="clip") for each in (knots, heights))
    knots, heights = (
        xp.concat([knots[-1:] - period, knots, knots[:1] + period]),
        xp.concat([heights[-1:], heights, heights[:1]]),
    )
    return _interp(cast(x, knots.dtype) % period, knots, heights, None, None)


def gradient(f: Array, *varargs: ArrayLike, axis: Ints | None = None, edge_order: Literal[1, 2] = 1) -> Any:
    """The derivative along some axes or all, by central differences.

    `varargs` are one spacing, or a spacing or coordinates for each.
    """
    axes = _axes(axis, f.ndim)
    spacings = (
        list(varargs) * len(axes)
        if len(varargs) == 1 and xp.ndim(varargs[0]) == 0
        else list(varargs) or [1.0] * len(axes)
    )
    if len(spacings) != len(axes):
        raise TypeError(
            f"there are {len(varargs)} spacings for {len(axes)} axes; give one number, or one for each"
        )
    order = choice("edge_order", edge_order, (1, 2))
    slopes = tuple(
        xp.moveaxis(_slopes(xp.moveaxis(inexact(f), i, -1), h, order), -1, i)
        for i, h in zip(axes, spacings, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes


def _slopes(y: Array, spacing: Any, edge_order: int) -> Array:
    """Along the last axis: the slope of the parabola through each point and its neighbours."""
    length = y.shape[-1]
    if length <= edge_order:
        raise ValueError(f"an axis has {length} elements; give at least {edge_order + 1}")
    result = xp.empty_like(y)
    if xp.ndim(spacing) == 0:
        result[..., 1:-1] = (y[..., 2:] - y[..., :-2]) / (2.0 * spacing)
        first = last = spacing
    else:
        places = spacing if isinstance(spacing, Array) else xp.asarray(spacing, **beside(y))
        if places.shape != (length,):
            raise ValueError(f"the coordinates have shape {places.shape}; give a vector of {length}")
        steps = xp.diff(inexact(places))
        chords = xp.diff(y) / steps
        result[..., 1:-1] = (chords[..., :-1] * steps[1:] + chords[..., 1:] * steps[:-1]) / (
            steps[:-1] + steps[1:]
        )
        is_even = xp.all(steps == steps[0])  # and then, as in NumPy, a point's own value plays no part
        xp.divide(y[..., 2:] - y[..., :-2], 2 * steps[0], result[..., 1:-1], where=is_even)
        first, last = steps[0], steps[-1]
    for end, inner, step in (0, 1, first), (-1, -2, -1.0 * last):
        chord = (y[..., inner] - y[..., end]) / step
        result[..., end] = chord if edge_order == 1 else 2 * chord - result[..., inner]
    return result


def trapezoid(y: Array, x: Array | None = None, dx: Operand = 1.0, axis: int = -1) -> Array:
    """The integral along an axis by the trapezoidal rule, over the points `x` or with the spacing `dx`."""
    axis = one_axis(axis, y)
    if x is not None:
        dx = (
            xp.expand_dims(xp.diff(x), range(1, y.ndim - axis))
            if x.ndim == 1
            else xp.diff(x, 1, axis - y.ndim)
        )
    return xp.sum(dx * (y[along(axis, slice(1, None))] + y[along(axis, slice(-1))]) / 2.0, axis)


def ediff1d(ary: Array, to_end: Array | None = None, to_begin: Array | None = None) -> Array:
    """The differences of neighbours in the flattened array, between `to_begin` and `to_end`."""
    flat = xp.reshape(ary, -1)
    parts = [part for part in (to_begin, flat[1:] - flat[:-1], to_end) if part is not None]
    for part in parts:
        _check_cast(part.dtype, ary.dtype)
    return xp.concat([cast(part, ary.dtype) for part in parts], None)


def unwrap(p: Array, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi) -> Array:
    """`p` with multiples of `period` added along an axis, so that no step is larger than half of that or than
    `discont`.
    """
    axis, steps = one_axis(axis, p), xp.diff(p, 1, axis)
    result = xp.astype(p, xp.result_type(steps, period))
    is_whole = result.dtype.kind in "iu"
    half = period // 2 if is_whole else period / 2
    wrapped = (steps + half) % period - half
    if not (is_whole and period % 2):
        wrapped = xp.where((wrapped == -half) & (steps > 0), half, wrapped)
    jumps = xp.where(xp.abs(steps) < (period / 2 if discont is None else discont), 0, wrapped - steps)
    result[along(axis, slice(1, None))] += xp.cumsum(jumps, axis, result.dtype)
    return result


def polyval(p: Array, x: Array) -> Array:
    """The polynomial with the coefficients `p`, the highest first, at `x`."""
    with xp.fusing(exclusive=True):
        value = xp.zeros_like(x)
        for i in range(len(p) if p.size else min(len(p), 1)):
            value = value * x + p[i, ...]
        return value


def polyfit(
    x: Array,
    y: Array,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Array | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The coefficients of the polynomial that fits by least squares, the highest first; with `full` or `cov`,
    more, as in NumPy.
    """
    if operator.index(deg) < 0:
        raise ValueError(f"the degree is {deg}; it must not be negative")
    if (
        x.ndim != 1
        or x.size == 0
        or y.ndim not in (1, 2)
        or len(y) != x.size
        or (w is not None and w.shape != x.shape)
    ):
        raise TypeError(
            f"x has shape {x.shape} and y {y.shape}; "
            "give a vector, with a value or a row, and any weight, for each element"
        )
    x, order = inexact(x), operator.index(deg) + 1
    rcond = x.size * xp.finfo(x).eps if rcond is None else rcond
    powers, sides = xp.vander(x, order), inexact(y)
    if w is not None:
        powers, sides = powers * w[:, None], (sides.T * w).T
    scale = xp.linalg.vector_norm(powers, axis=0)
    powers /= scale
    solution, residuals, rank, singular_values = xp.linalg.lstsq(powers, sides, rcond)
    coefficients = (solution.T / scale).T
    if full or not cov:
        return (coefficients, residuals, rank, singular_values, rcond) if full else coefficients
    if cov != "unscaled" and x.size <= order:
        raise ValueError(f"{x.size} points leave no freedom to scale the covariance; give more than {order}")
    base = xp.linalg.inv(powers.T @ powers) / xp.outer(scale, scale)
    return coefficients, (base if y.ndim == 1 else base[..., None]) * (
        1 if cov == "unscaled" else residuals / (x.size - order)
    )


def _window(length: int, shape: Callable[[Array], Array], placement: Placement) -> Array:
    """`shape` is a function from -1 to 1."""
    if (length := operator.index(length)) <= 1:
        return xp.ones(max(length, 0), **placement)
    return shape(xp.arange(1 - length, length, 2, **placement) / (length - 1))


def bartlett(M: int, **placement: Unpack[Placement]) -> Array:
    """The triangular window of `M` points."""
    return _window(M, lambda t: 1 - xp.abs(t), placement)


def blackman(M: int, **placement: Unpack[Placement]) -> Array:
    """Blackman's window of `M` points."""
    return _window(M, lambda t: 0.42 + 0.5 * xp.cos(math.pi * t) + 0.08 * xp.cos(2 * math.pi * t), placement)


def hamming(M: int, **placement: Unpack[Placement]) -> Array:
    """Hamming's window of `M` points."""
    return _window(M, lambda t: 0.54 + 0.46 * xp.cos(math.pi * t), placement)


def hanning(M: int, **placement: Unpack[Placement]) -> Array:
    """The Hann window of `M` points."""
    return _window(M, lambda t: 0.5 + 0.5 * xp.cos(math.pi * t), placement)


def kaiser(M: int, beta: float, **placement: Unpack[Placement]) -> Array:
    """Kaiser's window of `M` points."""
    return _window(
        M, lambda t: xp.i0(beta * xp.sqrt(1 - t * t)) / xp.i0(xp.full_like(t, beta, shape=())), placement
    )
