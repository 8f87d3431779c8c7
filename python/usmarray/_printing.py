"""Printing. NumPy formats the elements, under its print options; only those shown leave the device."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._conversion import to_numpy
from ._core import Array, DeviceError, _is_forked


def _is_summarised(x: Array) -> bool:
    return x.ndim > 0 and x.size > np.get_printoptions()["threshold"]


def _shown(x: Array) -> NDArray[Any]:
    """The edges of each long axis, around one element that stands for those which NumPy leaves out."""
    if _is_summarised(x):
        edge = np.get_printoptions()["edgeitems"]
        ends = [*range(edge + 1), *range(-max(edge, 1), 0)]
        x = x[np.ix_(*(ends if length > len(ends) else range(length) for length in x.shape))]
    return to_numpy(x, copy=True)


def array_str(x: Array) -> str:
    data = _shown(x)
    return np.array2string(data, threshold=0) if _is_summarised(x) else str(data)


def array_repr(x: Array) -> str:
    prefix = "Array("
    threshold = 0 if _is_summarised(x) else None
    try:
        shown = _shown(x)
    except DeviceError as error:
        if not _is_forked():
            raise
        return f"{prefix}<{error}>)"  # a pool's worker dies if it cannot print what it cannot return
    text = prefix + np.array2string(shown, separator=", ", prefix=prefix, suffix=",", threshold=threshold)
    details = f"dtype={x.dtype}, device={x.device.str!r}, usm_type={x.usm_type!r})"
    if _is_summarised(x) or (x.size == 0 and x.ndim != 1):
        details = f"shape={x.shape}, {details}"
    fits = len(text.rpartition("\n")[2]) + len(details) + 2 <= np.get_printoptions()["linewidth"]
    return f"{text},{' ' if fits else '\n' + ' ' * len(prefix)}{details}"


def array_format(x: Array, spec: str) -> str:
    if spec and x.ndim > 0:
        raise TypeError(f"__format__: {spec!r} formats one number, but the shape is {x.shape}; use to_numpy")
    return format(x.item(), spec) if spec else array_str(x)
