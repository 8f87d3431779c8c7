"""The objects that make arrays of their subscripts."""

from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array, _call_as
from .rules import cast, promoted

__all__ = ["c_", "mgrid", "ogrid", "r_"]


def _line(span: slice) -> Array:
    """An imaginary step is a number of points, and includes the end."""
    start, step = 0 if span.start is None else span.start, 1 if span.step is None else span.step
    if np.iscomplexobj(step):
        line: Array = xp.linspace(start, span.stop, int(abs(step)))
        return line
    return xp.arange(start, span.stop, step)


class _Grid:
    """``mgrid[a:b:step, ...]`` stacks the coordinates of a grid, and ``ogrid`` gives them as arrays that
    broadcast to it.
    """

    def __init__(self, name: str, sparse: bool) -> None:
        self._name, self._sparse = name, sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        return _call_as(self._name, self._make, (key,), {})

    def _make(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _line(key)
        lines = [_line(span) for span in key]
        dtype = xp.result_type(*lines)
        grid = xp.meshgrid(
            *(cast(line, dtype) for line in lines), copy=self._sparse, sparse=self._sparse, indexing="ij"
        )
        return grid if self._sparse else xp.stack(grid)


class _Joiner:
    """``r_[...]`` joins arrays, numbers and ranges along the first axis, and ``c_[...]`` as columns."""

    def __init__(self, name: str, *settings: int) -> None:
        self._name, self._settings = name, settings

    def __getitem__(self, key: Any) -> Array:
        joined: Array = _call_as(self._name, self._join, key if isinstance(key, tuple) else (key,), {})
        return joined

    def _join(self, *items: Any) -> Array:
        """A first string gives the axis, the least number of axes, and where a shorter shape starts."""
        given = [int(number) for number in items[0].split(",")] if items and isinstance(items[0], str) else []
        axis, ndmin, start = *given, *self._settings[len(given) :]
        items = tuple(_line(item) if isinstance(item, slice) else item for item in items[bool(given) :])
        parts = []
        for x in promoted(items):
            missing = max(ndmin - x.ndim, 0)
            before = start if start >= 0 else start + missing + 1
            shape = (*[1] * min(before, missing), *x.shape, *[1] * (missing - before))
            parts.append(xp.reshape(x, shape))
        return xp.concat(parts, axis)


mgrid, ogrid = _Grid("mgrid", False), _Grid("ogrid", True)
r_, c_ = _Joiner("r_", 0, 1, -1), _Joiner("c_", -1, 2, 0)
