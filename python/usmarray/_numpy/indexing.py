"""Finding indices, and converting between flat ones and those for each axis."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal, Unpack

import numpy as np

import usmarray as xp

from .._core import Array, _as_strided
from .._types import ArrayLike, IndexMode, Ints, Operand, Placement, Target
from .rules import as_arrays, as_indices, beside, cast, choice, into, promoted

__all__ = [
    "argwhere", "choose", "compress", "diag_indices", "diag_indices_from", "fill_diagonal", "flatnonzero",
    "ix_", "piecewise", "putmask", "ravel_multi_index", "select", "tril_indices", "tril_indices_from",
    "triu_indices", "triu_indices_from", "unravel_index",
]  # fmt: skip


def flatnonzero(a: Array) -> Array:
    """The positions in the flattened `a` of the elements that are not zero."""
    return xp.nonzero(xp.reshape(a, -1))[0]


def argwhere(a: Array) -> Array:
    """A row of indices for each element that is not zero."""
    return xp.stack(xp.nonzero(a), axis=1) if a.ndim else argwhere(a[None])[:, :0]


def _extents(shape: Any) -> tuple[int, ...]:
    extents = tuple(map(operator.index, shape if np.ndim(shape) else [shape]))
    if math.prod(extents) >= 2**63:
        raise ValueError(f"the shape {extents} is too large; use one that 64-bit indices can count")
    return extents


def _in_range(indices: Array, length: int, mode: IndexMode = "raise") -> Array:
    if indices.dtype.kind not in "biu":
        raise TypeError(f"the indices are {indices.dtype}; cast them to an integer dtype")
    if choice("mode", mode, ("raise", "wrap", "clip")) != "raise":
        return (
            cast(indices, xp.int64) % length
            if mode == "wrap"
            else cast(xp.clip(indices, 0, length - 1), xp.int64)
        )
    if xp.any((indices < 0) | (indices >= length)):
        raise ValueError(f"an index is out of range; keep them from 0 to {length - 1}")
    return cast(indices, xp.int64)


def unravel_index(indices: Array, shape: Ints, order: Literal["C", "F"] = "C") -> tuple[Array, ...]:
    """For each axis of `shape`, the indices that flat ones stand for."""
    shape = _extents(shape)
    if choice("order", order, ("C", "F")) == "F":
        return unravel_index(indices, shape[::-1])[::-1]
    indices = _in_range(indices, math.prod(shape))
    return tuple(indices // math.prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape))


def ravel_multi_index(
    multi_index: Sequence[ArrayLike], dims: Ints, mode: IndexMode = "raise", order: Literal["C", "F"] = "C"
) -> Array:
    """The inverse of `unravel_index`."""
    dims = _extents(dims)
    if len(multi_index) != len(dims):
        raise ValueError(f"there are {len(multi_index)} arrays of indices; give one for each of {dims}")
    if choice("order", order, ("C", "F")) == "F":
        return ravel_multi_index(multi_index[::-1], dims[::-1], mode)
    first = next((indices for indices in multi_index if isinstance(indices, Array)), None)
    flat = xp.zeros((), xp.int64) if first is None else xp.zeros_like(first, xp.int64, shape=())
    lines = [
        _in_range(as_indices(x, flat), length, mode) for x, length in zip(multi_index, dims, strict=True)
    ]
    with xp.fusing(exclusive=True):
        for line, length in zip(lines, dims, strict=True):
            flat = flat * length + line
        return flat


def ix_(*sequences: ArrayLike) -> tuple[Array, ...]:
    """Indices that broadcast to every combination of the given ones. A mask stands for its true places."""
    lines = as_arrays(sequences)
    if any(line.ndim != 1 for line in lines):
        raise ValueError(f"the shapes are {[line.shape for line in lines]}; give vectors")
    lines = [xp.nonzero(x)[0] if x.dtype == xp.bool else x if x.size else cast(x, xp.int64) for x in lines]
    return tuple(xp.expand_dims(x, [*range(i), *range(i + 1, len(lines))]) for i, x in enumerate(lines))


def choose(
    a: Array, choices: Sequence[ArrayLike] | Array, out: Array | None = None, mode: IndexMode = "raise"
) -> Array:
    """For each index in `a`, the element of that one of the `choices`."""
    index, *options = xp.broadcast_arrays(
        a, *promoted(xp.unstack(choices) if isinstance(choices, Array) else choices, a)
    )
    if not options:
        raise ValueError("there is nothing to choose from; give at least one choice")
    index = _in_range(index, len(options), mode)
    return into(out, xp.take_along_axis(xp.stack(options), index[None], 0, mode="clip")[0, ...])


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: Operand = 0) -> Array:
    """For each element, the choice of the first condition that holds, or else `default`."""
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError(
            f"there are {len(condlist)} conditions and {len(choicelist)} choices; "
            "give as many of each, and at least one"
        )
    conditions = as_arrays(condlist, *choicelist)
    if any(condition.dtype != xp.bool for condition in conditions):
        raise TypeError("a condition is not of bool; compare it with 0")
    *options, result = promoted([*choicelist, default], *conditions)
    for condition, option in zip(conditions[::-1], options[::-1], strict=True):
        result = xp.where(condition, option, result)
    return result


def piecewise(x: Array, condlist: Any, funclist: Sequence[Any], *arguments: Any, **keywords: Any) -> Array:
    """Each function, or constant, on the elements where its condition holds. One more serves the rest."""
    is_list = isinstance(condlist, list | tuple) or (isinstance(condlist, Array) and condlist.ndim > x.ndim)
    masks = as_arrays(condlist if is_list else [condlist], x)
    if masks and masks[0].ndim == 0 and x.ndim > 0:  # one condition, given without a list around it
        masks = [xp.stack(masks)]
    masks = [cast(mask, xp.bool) for mask in masks]
    if len(funclist) == len(masks) + 1:
        masks.append(~xp.any(xp.stack(masks), 0))
    if len(funclist) != len(masks):
        raise ValueError(
            f"there are {len(masks)} conditions and {len(funclist)} functions; "
            "give as many functions, or one more"
        )
    result = xp.zeros_like(x)
    for mask, function in zip(masks, funclist, strict=True):
        if not callable(function):
            result[mask] = function
        elif (chosen := x[mask]).size > 0:
            result[mask] = function(chosen, *arguments, **keywords)
    return result


def compress(condition: Array, a: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The parts along an axis, or the elements of the flattened `a`, for which a vector is true."""
    if condition.ndim != 1:
        raise ValueError(f"the condition has shape {condition.shape}; give a vector")
    return xp.take(a, xp.nonzero(condition)[0], axis, out)


def putmask(a: Target, /, mask: Array, values: Any) -> None:
    """Write ``values[i]``, repeated as needed, at each flat position `i` where `mask` is true."""
    if mask.size != a.size:
        raise ValueError(f"the mask has {mask.size} elements; give one for each of the array's {a.size}")
    values = xp.asarray(values, a.dtype, device=a.device)
    if values.size > 0:
        xp.where(
            xp.reshape(mask, a.shape),
            xp.reshape(values, ()) if values.size == 1 else xp.resize(values, a.shape),
            a,
            out=a,
        )


def fill_diagonal(a: Target, val: Any, wrap: bool = False) -> None:
    """Write to the main diagonal, repeating `val` as needed.

    With `wrap` it starts again below in a tall matrix.
    """
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(f"the shape is {a.shape}; give a matrix, or an array whose axes have one length")
    values = xp.asarray(val, a.dtype, device=a.device)
    if wrap and a.ndim == 2 and a.size > 0:
        a.flat[:: a.shape[1] + 1] = values
    elif values.size > 0:
        line = _as_strided(a, min(a.shape), sum(a.strides))
        line[...] = xp.reshape(values, ()) if values.size == 1 else xp.resize(values, line.shape)


def diag_indices(n: int, ndim: int = 2, **placement: Unpack[Placement]) -> tuple[Array, ...]:
    """The indices of the main diagonal."""
    return (xp.arange(n, **placement),) * ndim


def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    """`diag_indices` for an array whose axes have one length."""
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"the shape is {arr.shape}; give two or more axes of one length")
    return diag_indices(len(arr), arr.ndim, **beside(arr))


def tril_indices(
    n: int, k: int = 0, m: int | None = None, **placement: Unpack[Placement]
) -> tuple[Array, ...]:
    """The indices on and below diagonal `k` of an `n` by `m` matrix."""
    return xp.nonzero(xp.tri(n, m, k, xp.bool, **placement))


def triu_indices(
    n: int, k: int = 0, m: int | None = None, **placement: Unpack[Placement]
) -> tuple[Array, ...]:
    """The indices on and above diagonal `k` of an `n` by `m` matrix."""
    return xp.nonzero(~xp.tri(n, m, operator.index(k) - 1, xp.bool, **placement))


def _matrix_shape(arr: Array) -> tuple[int, ...]:
    if arr.ndim != 2:
        raise ValueError(f"the shape is {arr.shape}; give a matrix")
    return arr.shape


def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for a matrix."""
    n, m = _matrix_shape(arr)
    return tril_indices(n, k, m, **beside(arr))


def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for a matrix."""
    n, m = _matrix_shape(arr)
    return triu_indices(n, k, m, **beside(arr))
