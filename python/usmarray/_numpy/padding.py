"""Padding."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

import usmarray as xp

from .._conversion import host_values
from .._core import Array
from .rules import along, beside, choice

__all__ = ["pad"]

_NUMBERS = (bool, int, float, complex)
# Filling so much takes no longer than a call for each margin.
_CHEAP_FILL_BYTES = {"cpu": 256 << 10, "gpu": 32 << 20}
# Which element of a line of n stands at position i, which may lie outside it.
_SOURCES: dict[str, Callable[[Array, int], Array]] = {
    "edge": lambda i, n: xp.clip(i, 0, n - 1),
    "wrap": lambda i, n: i % n,
    "reflect": lambda i, n: xp.minimum(i % (2 * n - 2), -i % (2 * n - 2)),
    "symmetric": lambda i, n: xp.minimum(i % (2 * n), (-1 - i) % (2 * n)),
}


def pad(
    array: Array,
    pad_width: Any,
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: Any = 0,
) -> Array:
    """A copy with elements added before and after it along each axis, as in NumPy.

    `pad_width` and `constant_values` are each a number, a pair, or a pair for each axis.
    """
    choice("mode", str(mode), ("constant", *_SOURCES))
    x, widths = array, _widths(pad_width, array.ndim)
    inner = [slice(before, before + n) for n, (before, _) in zip(x.shape, widths, strict=True)]
    shape = [before + n + after for n, (before, after) in zip(x.shape, widths, strict=True)]
    result = xp.empty_like(x, shape=shape, order="C")
    if mode == "constant":
        _fill_margins(result, inner, constant_values)
    result[*inner] = x
    if mode != "constant":
        _repeat_into_margins(result, inner, mode)
    return result


def _widths(given: Any, ndim: int) -> list[Any]:
    pairs = _pairs("pad_width", host_values(given) if isinstance(given, Array) else given, ndim)
    widths = [[int(n) if isinstance(n, np.integer) else n for n in pair] for pair in pairs]
    if not all(isinstance(width, int) and width >= 0 for pair in widths for width in pair):
        raise ValueError(f"pad_width is {given!r}; give a number or pairs of integers, none negative")
    return widths


def _fill_margins(result: Array, inner: list[slice], values: Any) -> None:
    """This may write the inside too."""
    if type(values) in _NUMBERS and result.nbytes <= _CHEAP_FILL_BYTES.get(result.device.kind, 0):
        result[...] = values
        return
    pairs = _pairs("constant_values", values, result.ndim)
    for axis, (first, last) in enumerate(pairs):
        result[along(axis, slice(inner[axis].start))] = first
        result[along(axis, slice(inner[axis].stop, None))] = last


def _repeat_into_margins(result: Array, inner: list[slice], mode: str) -> None:
    """The margins of a later axis overwrite the corners, which those of an earlier one leave unfinished."""
    for axis, span in enumerate(inner):
        n, lines = span.stop - span.start, result[along(axis, span)]
        if n == 0 and result.shape[axis] > 0:
            raise ValueError(f"axis {axis} is empty, so mode {mode!r} has nothing to repeat; use 'constant'")
        for start, stop in (0, span.start), (span.stop, result.shape[axis]):
            if start < stop:
                sources = _SOURCES[mode](
                    xp.arange(start - span.start, stop - span.start, **beside(result)), n
                )
                result[along(axis, slice(start, stop))] = xp.take(lines, sources, axis, mode="clip")


def _pairs(name: str, given: Any, ndim: int) -> list[Any]:
    if type(given) in _NUMBERS:
        return [(given, given)] * ndim
    given = given if isinstance(given, Array) else host_values(given, object)
    try:
        if isinstance(given, Array):
            return list(xp.broadcast_to(given, (ndim, 2)))
        return list(np.broadcast_to(given, (ndim, 2)).tolist())
    except ValueError:
        raise ValueError(f"{name} has shape {given.shape}; give a number, a pair, or {ndim} pairs") from None
