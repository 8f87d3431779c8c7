"""Ranges, weighted means and covariances."""

from typing import Any

import usmarray as xp

from .._core import Array, _axes
from .._types import DTypeLike, Ints
from .rules import cast, inexact

__all__ = ["average", "corrcoef", "cov", "ptp"]


def ptp(a: Array, axis: Ints | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    return xp.subtract(xp.max(a, axis, keepdims=keepdims), xp.min(a, axis, keepdims=keepdims), out)


def average(
    a: Array,
    axis: Ints | None = None,
    weights: Array | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean; if `returned`, also the sum of the weights.

    Those have the shape of `a`, or of its reduced axes.
    """
    axes = _axes(axis, a.ndim)
    if weights is None:
        mean = xp.mean(a, axes, keepdims=keepdims)
        return (mean, xp.full_like(mean, xp.size(a, axes))) if returned else mean
    if weights.shape != a.shape:
        if axis is None:
            raise TypeError(
                f"the weights have shape {weights.shape}, and the array {a.shape}; "
                "name the axis that they are for"
            )
        if weights.shape != tuple(a.shape[i] for i in axes):
            raise ValueError(
                f"the weights have shape {weights.shape}; "
                f"give them that of the array, {a.shape}, or of its reduced axes"
            )
        weights = xp.moveaxis(xp.expand_dims(weights, range(len(axes), a.ndim)), range(len(axes)), axes)
    weights = cast(weights, xp.result_type(inexact(xp.empty_like(a, shape=0)), weights))
    total = xp.sum(weights, axes, keepdims=keepdims)
    if xp.any(total == 0):
        raise ZeroDivisionError("average: the weights sum to zero; give some that do not")
    with xp.fusing(exclusive=True):
        mean = xp.sum(a * weights, axes, keepdims=keepdims) / total
    return (mean, xp.full_like(mean, total)) if returned else mean


def _observation_weights(name: str, weights: Array, count: int, dtype: DTypeLike) -> Array:
    if weights.shape != (count,):
        raise RuntimeError(
            f"cov: {name} has shape {weights.shape}; give one for each of the {count} observations"
        )
    if name == "fweights" and xp.any(weights != xp.round(weights)):
        raise TypeError("fweights are not whole numbers; use aweights")
    if xp.any(weights < 0):
        raise ValueError(f"some {name} are negative; give none that is")
    return cast(weights, xp.finfo(dtype).dtype)


def cov(
    m: Array,
    y: Array | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Array | None = None,
    aweights: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix of the rows of `m` and `y`, or without `rowvar` of their columns."""
    given = [m] if y is None else [m, y]
    if any(x.ndim > 2 for x in given):
        raise ValueError(f"the shapes are {[x.shape for x in given]}; give vectors or matrices")
    dtype = xp.result_type(*given, xp.float64) if dtype is None else dtype
    tables = [xp.atleast_2d(cast(x, dtype)) for x in given]
    tables = [
        x if rowvar or (raw.ndim < 2 if raw is m else len(x) == 1) else x.T
        for x, raw in zip(tables, given, strict=True)
    ]
    variables = tables[0] if y is None else xp.concat(tables)
    count, lost = variables.shape[1], int(not bias) if ddof is None else ddof

    named = {"fweights": fweights, "aweights": aweights}
    factors = {
        name: _observation_weights(name, w, count, dtype) for name, w in named.items() if w is not None
    }
    weights = xp.prod(xp.stack(list(factors.values())), 0) if factors else None
    deviations = variables - average(variables, 1, weights, keepdims=True)
    if weights is None:
        freedom: Any = max(count - lost, 0)
    else:
        total = xp.sum(weights)
        freedom = xp.maximum(
            total - lost * (xp.vecdot(weights, factors["aweights"]) / total if aweights is not None else 1), 0
        )
    weighted = deviations if weights is None else deviations * weights
    return xp.squeeze(
        deviations @ (xp.conj(weighted) if weighted.dtype.kind == "c" else weighted).T / freedom
    )


def corrcoef(
    x: Array, y: Array | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """The matrix of Pearson's correlation coefficients, for the variables that `cov` takes."""
    c = cov(x, y, rowvar, dtype=dtype)
    if c.ndim == 0:
        return c / c
    deviations = xp.sqrt(xp.diagonal(c).real)
    c = c / deviations[:, None] / deviations
    for part in (c.real, c.imag) if c.dtype.kind == "c" else (c,):
        xp.clip(part, -1, 1, part)
    return c
