"""__array_function__: a NumPy function runs our kernels or is refused. It never converts an array."""

import contextlib
import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array, _call_as
from .._errors import named
from .._numpy.rules import unsupported
from ..lib import stride_tricks
from . import variants

# Where NumPy's result differs from that of our function of the same name.
_VARIANTS = """
    asarray diff full_like isin nanstd nanvar put repeat result_type save searchsorted std take
    take_along_axis var
"""
# These come to us for `like=x`, and put their result where `x` is.
_CREATORS = """
    arange array asanyarray asarray ascontiguousarray asfortranarray empty eye frombuffer fromfunction
    fromiter full identity ones tri zeros
"""
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{
        getattr(np, name): getattr(xp, name)
        for name in vars(xp)
        if hasattr(vars(np).get(name), "_implementation")
    },
    **{getattr(np, name): getattr(xp, name) for name in _CREATORS.split()},
    **{getattr(np, name): named(getattr(variants, name)) for name in _VARIANTS.split()},
    np.asanyarray: variants.asarray,
    np.clip: variants.clip_function,  # type: ignore[has-type]
    np.round: xp.around,
    np.lib.stride_tricks.sliding_window_view: stride_tricks.sliding_window_view,
}


@functools.cache
def position_in_numpy(path: str, keyword: str) -> int:
    """Where NumPy's function has a parameter that ours has under another name, or only by position.

    Else a large number.
    """
    with contextlib.suppress(AttributeError, IndexError, TypeError, ValueError):
        ours, theirs = (inspect.signature(attrgetter(path)(package)).parameters for package in (xp, np))
        names = list(theirs)
        own = list(ours.values())[position := names.index(keyword)]
        if own.kind is own.POSITIONAL_ONLY or own.name not in names or path == "clip":
            return position
    return sys.maxsize


def _check_arguments(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    parameters = inspect.signature(FUNCTIONS[func]).parameters
    kinds = [parameter.kind for parameter in parameters.values()]
    unknown = [
        name
        for name in kwargs.keys() - parameters.keys()
        if position_in_numpy(func.__name__, name) > len(kinds)
    ]
    if inspect.Parameter.VAR_KEYWORD not in kinds and unknown:
        raise unsupported(f"the keyword {min(unknown)!r}") from None
    positional = sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds)
    if inspect.Parameter.VAR_POSITIONAL not in kinds and len(args) > positional:
        raise unsupported(f"{len(args)} positional arguments") from None


def _run(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return FUNCTIONS[func](*args, **kwargs)
    except TypeError:
        _check_arguments(func, args, kwargs)
        raise


def array_function(x: Array, func: Any, types: Collection[type], args: Any, kwargs: Any, /) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented  # a library that wraps ours, such as Dask, goes first
    name = func.__name__
    if func.__module__.startswith("numpy.linalg"):
        name = f"linalg.{name}"
        if func not in FUNCTIONS:
            FUNCTIONS.update(importlib.import_module(".linalg", __package__).FUNCTIONS)
    elif func.__module__.startswith("numpy.fft"):
        FUNCTIONS[func], name = getattr(xp.fft, name), f"fft.{name}"
    if func not in FUNCTIONS:
        raise TypeError(f"{name}: usmarray has no kernel for this NumPy function; call it on to_numpy(x)")
    with (
        xp.defaults(device=x.device, usm_type=x.usm_type)
        if name in _CREATORS.split()
        else contextlib.nullcontext()
    ):
        return _call_as(name, _run, (func, tuple(args), dict(kwargs)), {})
