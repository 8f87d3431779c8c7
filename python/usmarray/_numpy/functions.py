"""__array_function__: a NumPy function runs our kernels or is refused. It never converts an array."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array
from .._errors import blamed_on
from . import arithmetic, creation, indexing, nans, quantiles, reductions, shapes
from .results import unsupported

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    getattr(np, name): ours
    for chapter in (arithmetic, creation, indexing, nans, quantiles, reductions, shapes)
    for name, ours in vars(chapter).items()
    if callable(ours) and name in np.__all__
}


def array_function(x: Array, func: Any, types: Collection[type], args: Any, kwargs: Any, /) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented  # a library that wraps ours, such as Dask, goes first
    if func not in FUNCTIONS:
        raise TypeError(
            f"{func.__name__}: usmarray has no kernel for this NumPy function; call it on to_numpy(x)"
        )
    with blamed_on(func.__name__), xp.defaults(device=x.device, usm_type=x.usm_type):
        try:
            return FUNCTIONS[func](*args, **kwargs)
        except TypeError as error:
            if found := re.search(r"unexpected keyword argument ('\w+')", str(error)):
                raise unsupported(f"the keyword {found[1]}") from None
            if re.search(r"\(\) takes .* positional argument", str(error)):
                raise unsupported(f"{len(args)} positional arguments") from None
            raise
