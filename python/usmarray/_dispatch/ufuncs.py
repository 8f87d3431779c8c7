"""__array_ufunc__: a NumPy ufunc runs our kernel or is refused."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import usmarray as xp

from .._core import Array, _call_as
from .._numpy.rules import unsupported
from . import variants

UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    # In this order `power` comes after `pow`, which NumPy has as its second name.
    getattr(np, name): getattr(xp, name)
    for name in sorted(vars(xp))
    if isinstance(vars(np).get(name), np.ufunc)
}
# Where NumPy's result differs.
_VARIANTS: dict[np.ufunc, Callable[..., Any]] = {
    np.floor_divide: variants.floor_divide,
    np.reciprocal: variants.reciprocal,
}
_KEYWORDS = {"axis", "casting", "dtype", "initial", "keepdims", "order", "out", "where"}


def _special_function(ufunc: np.ufunc) -> Callable[..., Any] | None:
    """Ours for one of SciPy's ufuncs."""
    if getattr(sys.modules.get("scipy.special._ufuncs"), ufunc.__name__, None) is not ufunc:
        return None
    return getattr(xp.special, "digamma" if ufunc.__name__ == "psi" else ufunc.__name__, None)


def array_ufunc(_x: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    outputs = options.pop("out", ())
    if any(hasattr(x, "__array_ufunc__") and not isinstance(x, Array | np.ndarray) for x in inputs + outputs):
        return NotImplemented  # a library that wraps ours, such as xarray, goes first
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    ours = (
        _VARIANTS.get(ufunc, UFUNCS.get(ufunc))
        if method == "__call__"
        else getattr(UFUNCS.get(ufunc), method, None)
    )
    if ours is None and method == "__call__":
        ours = _special_function(ufunc)
    if ours is None:
        raise TypeError(f"{name}: usmarray has no kernel for this ufunc; call it on to_numpy(x)")
    if outputs:
        options["out"] = outputs if ufunc.nout > 1 else outputs[0]
    # NumPy hands over some of its scalars as arrays.
    operands = [x[()] if type(x) is np.ndarray and x.ndim == 0 else x for x in inputs]
    if unknown := options.keys() - _KEYWORDS:
        raise TypeError(f"{name}: {unsupported(f'the keyword {min(unknown)!r}')}")
    return _call_as(name, ours, tuple(operands), options)
