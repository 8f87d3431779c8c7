"""Views whose elements may overlap."""

import operator
from typing import Any

import numpy as np

from .._core import Array, _axes
from .._errors import named
from .._types import Ints

__all__ = ["as_strided", "sliding_window_view"]


@named
def as_strided(
    x: Array,
    shape: Ints | None = None,
    strides: Ints | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view with any shape and strides that stays within the block of memory of `x`.

    As ``x.strides`` does, they count elements.
    """
    if strides is None and shape is not None and not x.flags.c_contiguous:
        strides = x.strides
    view = Array(
        x.shape if shape is None else shape,
        x.dtype,
        x,
        0,
        x.strides if shape is None and strides is None else strides,
    )
    if not writeable:
        view.flags.writeable = False
    return view


def _integers(given: Any) -> list[int]:
    return [operator.index(n) for n in (given if np.iterable(given) else [given])]


@named
def sliding_window_view(
    x: Array, window_shape: Ints, axis: Ints | None = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    """A view of each window along some axes or all, whose own axes come last."""
    windows = _integers(window_shape)
    axes = range(x.ndim) if axis is None else [_axes([i], x.ndim)[0] for i in _integers(axis)]
    if len(windows) != len(axes):
        raise ValueError(f"there are {len(windows)} lengths for {len(axes)} axes; give one for each")
    shape = list(x.shape)
    for each, window in zip(axes, windows, strict=True):
        if not 0 <= window <= shape[each]:
            raise ValueError(f"a window of {window} does not fit; keep it from 0 to {shape[each]}")
        shape[each] -= window - 1
    return as_strided(
        x, shape + windows, [*x.strides, *(x.strides[each] for each in axes)], writeable=writeable
    )
