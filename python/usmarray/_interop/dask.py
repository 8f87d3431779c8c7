"""What Dask has to be told about a type of chunk."""

import math
from typing import Any

from dask.array import register_chunk_type
from dask.array.dispatch import numel_lookup, to_numpy_dispatch
from dask.sizeof import sizeof
from numpy.lib.array_utils import normalize_axis_tuple

import usmarray as xp

from .._types import DTypeLike, Ints


def _count(
    x: xp.Array, axis: Ints | None = None, keepdims: bool = False, dtype: DTypeLike = int, **_: Any
) -> xp.Array:
    """How many elements each result of a reduction stands for. Dask would keep these on the host."""
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    shape = [1 if i in axes else length for i, length in enumerate(x.shape) if keepdims or i not in axes]
    count = math.prod(x.shape[i] for i in axes)
    return xp.full(shape, count, dtype, device=x.device, usm_type=x.usm_type)


register_chunk_type(xp.Array)
numel_lookup.register(xp.Array, _count)
sizeof.register(xp.Array, lambda x: x.nbytes)
to_numpy_dispatch.register(xp.Array, lambda x, **_: xp.to_numpy(x))
