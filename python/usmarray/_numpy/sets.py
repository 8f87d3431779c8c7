"""NumPy's form of the set functions."""

import itertools

import usmarray as xp

from .._core import Array

__all__ = ["unique"]


def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Array | tuple[Array, ...]:
    """The unique values, and the parts of `unique_all` that are asked for. By default all NaNs are one."""
    wanted = (True, return_index, return_inverse, return_counts)
    parts = list(xp.unique_all(ar)) if any(wanted[1:]) else [xp.unique_values(ar)]
    if equal_nan and ar.dtype.kind not in "biu":
        nans = xp.isnan(parts[0])
        kept = xp.cumsum(nans) <= 1  # NaNs are last, and the first stands for them all
        parts[0] = parts[0][kept]
        if any(wanted[1:]):
            counts = xp.where(nans, xp.count_nonzero(nans), parts[3])
            parts[1:] = parts[1][kept], xp.minimum(parts[2], xp.count_nonzero(~nans)), counts[kept]
    return tuple(itertools.compress(parts, wanted)) if any(wanted[1:]) else parts[0]
