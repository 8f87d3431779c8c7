"""New arrays, and filling old ones."""

import operator
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._types import DTypeLike, Operand, Order
from .rules import check_kind

__all__ = ["array", "copyto"]


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    ndmin: int = 0,
) -> Array:
    """`asarray` that copies by default, with leading axes added until there are `ndmin`."""
    x = xp.asarray(object, dtype, copy, order)
    missing = operator.index(ndmin) - x.ndim
    return xp.expand_dims(x, range(missing)) if missing > 0 else x


def copyto(dst: Array, src: Operand) -> None:
    """``dst[...] = src``, but only if the cast stays within the kind of number."""
    if type(src) in (int, float, complex):
        check_kind(xp.result_type(dst, src), dst.dtype)
    else:
        check_kind((src if isinstance(src, Array) else np.asarray(src)).dtype, dst.dtype)
    dst[...] = src
