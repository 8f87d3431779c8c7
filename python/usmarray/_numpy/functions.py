"""__array_function__: a NumPy function runs our kernels or is refused. It never converts an array."""

import contextlib
import functools
import importlib
import inspect
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array, _call_as
from .._errors import named
from . import variants
from .rules import unsupported

# The functions of NumPy that lead to ours of the same name.
_SAME = """
    all allclose any arange argmax argmin argsort argwhere around array array_equal array_split astype
    atleast_1d atleast_2d bincount broadcast_arrays broadcast_to concatenate copy copyto count_nonzero cumprod
    cumsum cumulative_prod cumulative_sum diagonal dot empty expand_dims extract flatnonzero flip full hstack
    imag isclose iscomplexobj isrealobj matrix_transpose max mean median meshgrid min moveaxis nan_to_num
    nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanpercentile nanprod nanquantile
    nansum ndim nonzero ones outer pad percentile place prod ptp quantile ravel
    ravel_multi_index real reshape roll shape size sort split squeeze sum swapaxes tensordot tile trace
    transpose tril triu unique unique_all unique_counts unique_inverse unique_values unravel_index unstack
    vstack where zeros
"""
# Those that lead to a variant.
_VARIANTS = """
    angle asarray diff empty_like full_like isin nanstd nanvar put repeat result_type searchsorted stack std
    take take_along_axis var
"""
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    # NumPy 2.0 lacks a few of the names.
    **{getattr(np, name): getattr(xp, name) for name in _SAME.split() if hasattr(np, name)},
    **{getattr(np, name): named(getattr(variants, name)) for name in _VARIANTS.split()},
    np.amax: xp.max,
    np.amin: xp.min,
    np.asanyarray: variants.asarray,
    np.clip: variants.clip_function,
    np.ones_like: variants.constant_like(1),
    np.round: xp.around,
    np.zeros_like: variants.constant_like(0),
}
# These come to us for `like=x`, and put their result where `x` is.
_CREATORS = {np.arange, np.array, np.asanyarray, np.asarray, np.empty, np.full, np.ones, np.zeros}


@functools.cache
def _positional_only(func: Any) -> list[str]:
    """NumPy's names for the parameters that our function takes only by position."""
    ours = inspect.signature(FUNCTIONS[func]).parameters.values()
    try:
        return list(inspect.signature(func).parameters)[: sum(p.kind is p.POSITIONAL_ONLY for p in ours)]
    except ValueError:  # older releases of NumPy state no signature for compiled functions
        return []


def _check_arguments(ours: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    parameters = inspect.signature(ours).parameters
    kinds = [parameter.kind for parameter in parameters.values()]
    if inspect.Parameter.VAR_KEYWORD not in kinds and (unknown := kwargs.keys() - parameters.keys()):
        raise unsupported(f"the keyword {min(unknown)!r}") from None
    positional = sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds)
    if inspect.Parameter.VAR_POSITIONAL not in kinds and len(args) > positional:
        raise unsupported(f"{len(args)} positional arguments") from None


def _run(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    for name in _positional_only(func)[len(args) :]:
        if name not in kwargs:
            break
        args += (kwargs.pop(name),)
    try:
        return FUNCTIONS[func](*args, **kwargs)
    except TypeError:
        _check_arguments(FUNCTIONS[func], args, kwargs)
        raise


def array_function(x: Array, func: Any, types: Collection[type], args: Any, kwargs: Any, /) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented  # a library that wraps ours, such as Dask, goes first
    name = func.__name__
    if func.__module__.startswith("numpy.linalg"):
        name = f"linalg.{name}"
        if func not in FUNCTIONS:
            FUNCTIONS.update(importlib.import_module(".linalg", __package__).FUNCTIONS)
    if func not in FUNCTIONS:
        raise TypeError(f"{name}: usmarray has no kernel for this NumPy function; call it on to_numpy(x)")
    with xp.defaults(device=x.device, usm_type=x.usm_type) if func in _CREATORS else contextlib.nullcontext():
        return _call_as(name, _run, (func, tuple(args), dict(kwargs)), {})
