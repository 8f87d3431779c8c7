"""NumPy's rules for `out`, `dtype` and numbers, where our kernels have others or none."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

import usmarray as xp

from .. import _core
from .._conversion import index_array, operand_array
from .._core import Array, _check_cast
from .._types import Casting, DTypeLike, Operand, Order, Placement


def unsupported(what: str) -> TypeError:
    return TypeError(f"usmarray's version does not take {what}; do without, or call it on to_numpy(x)")


def into(out: Array | None, result: Array) -> Array:
    """`result`, or `out` once it holds `result`."""
    return result if out is None else _core._into(out, result)


def beside(a: Array) -> Placement:
    """The keywords that put a new array where `a` is."""
    return {"device": a.device, "usm_type": a.usm_type}


def _as_array(x: Any, neighbour: Array | None) -> Array:
    is_data = not isinstance(x, Array | np.ndarray)
    return operand_array(x, neighbour) if is_data else _core._array(x)  # which refuses NumPy's


def as_arrays(operands: Iterable[Any], *others: Any) -> list[Array]:
    """Arrays, and Python's own data as arrays beside them or beside the `others`."""
    # Unlike iteration, `unstack` refuses an array with more rows than the host could hold.
    operands = list(xp.unstack(operands) if isinstance(operands, Array) else operands)
    neighbour = next((x for x in (*operands, *others) if isinstance(x, Array)), None)
    return [_as_array(x, neighbour) for x in operands]


def promoted(operands: Sequence[Any], *others: Array) -> list[Array]:
    """`as_arrays` in the dtype that they promote to, to which Python's numbers adapt."""
    arrays = as_arrays(operands, *others)
    weak = (x if isinstance(x, int | float | complex) else a for x, a in zip(operands, arrays, strict=True))
    dtype = xp.result_type(*weak, xp.bool)
    return [cast(a, dtype) for a in arrays]


def as_indices(given: Any, a: Array) -> Array:
    """As in a subscript of `a`, indices may be host data."""
    return given if isinstance(given, Array) else index_array(given, a)


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """A subscript for one axis, which is not negative."""
    return *[slice(None)] * axis, index


def one_axis(axis: int, a: Array) -> int:
    return _core._axes([axis], a.ndim)[0]


def choice[T](name: str, given: T, choices: Collection[T]) -> T:
    if not isinstance(given, Hashable) or given not in choices:
        raise ValueError(f"{name} is {given!r}; use one of {tuple(choices)}")
    return given


def strong(x: Operand, neighbour: Operand) -> Any:
    """A number as an array, whose dtype counts in promotion: some of NumPy's functions convert it so."""
    return (
        operand_array(x, neighbour)
        if isinstance(neighbour, Array) and isinstance(x, int | float | complex | np.generic)
        else x
    )


def compared(x: Operand, other: Operand) -> Any:
    """`strong`, for an operand that is only compared. Integers compare exactly with integers as they are."""
    is_exact = isinstance(x, int) and isinstance(other, Array) and other.dtype.kind in "biu"
    if is_exact:
        return x
    return strong(float(x) if isinstance(x, int) and not -(2**63) <= x < 2**64 else x, other)


def widened(a: Array) -> Array:
    """Half types in single precision, for a result of several steps that is then rounded once."""
    return cast(a, xp.float32) if a.itemsize == 2 and a.dtype.kind in "fV" else a


def real_only(a: Array) -> Array:
    if a.dtype.kind == "c":
        raise TypeError(f"not defined for {a.dtype}; take the real part or the magnitude")
    return a


def inexact(a: Array) -> Array:
    """Integers and bool in the device's default floating dtype."""
    return cast(a, xp.result_type(a, 1.0))


def inexact_dtype(a: Array) -> np.dtype[Any]:
    """For integers and bool, the smallest floating dtype that holds them, as a ufunc would have them."""
    return xp.result_type(a, xp.float16) if a.dtype.kind in "biu" else a.dtype


def smallest_inexact(a: Array) -> Array:
    return cast(a, inexact_dtype(a))


def cast_by_rule(x: Any, dtype: DTypeLike | None, casting: Casting) -> Any:
    """An operand of a ufunc in the `dtype` of its call. A Python number adapts, but for an unsafe cast."""
    if dtype is not None and casting == "unsafe" and isinstance(x, int | float):
        return np.asarray(x).astype(dtype)[()]
    if dtype is None or not isinstance(x, Array | np.generic):
        return x
    _check_cast(x.dtype, dtype, casting)
    return cast(x, dtype) if isinstance(x, Array) else x.astype(dtype)


def delivered(
    result: Array, out: Array | None, dtype: DTypeLike | None, where: Operand, casting: Casting, order: Order
) -> Array:
    """The new result of a ufunc, as its keywords want it."""
    if dtype is not None and result.dtype != dtype:
        raise TypeError(f"the result is {result.dtype}, and cannot be {np.dtype(dtype)}; use astype after")
    is_plain = out is None and where is True and order == "K"
    return result if is_plain else xp.positive(result, out, where=where, casting=casting, order=order)


def cast(a: Array, dtype: DTypeLike | None) -> Array:
    return a if dtype is None else xp.astype(a, dtype, copy=False)
