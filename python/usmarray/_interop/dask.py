"""What Dask has to be told about a type of chunk."""

import math
from typing import Any

import numpy as np
from dask.array import register_chunk_type, slicing
from dask.array.dispatch import empty_lookup, numel_lookup, percentile_lookup, to_numpy_dispatch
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


def _select(x: Any, *index: Any) -> Any:
    """In `nonzero` and `argwhere`, Dask applies our masks to chunks of indices that it makes with NumPy.

    This can go when it makes them like the masks.
    """
    mask = next((each for each in index if isinstance(each, xp.Array)), None)
    if mask is not None and isinstance(x, np.ndarray):
        x = xp.asarray(x, device=mask.device, usm_type=mask.usm_type)
    return x[index]


slicing.getitem_variadic = _select
register_chunk_type(xp.Array)
empty_lookup.register(xp.Array, xp.empty)
percentile_lookup.register(xp.Array, percentile_lookup.dispatch(np.ndarray))
numel_lookup.register(xp.Array, _count)
sizeof.register(xp.Array, lambda x: x.nbytes)
to_numpy_dispatch.register(xp.Array, lambda x, **_: xp.to_numpy(x))
