"""Creation functions. Those that convert existing data are in _conversion."""

from numbers import Integral
from typing import Literal

from . import _core
from ._core import Array
from ._devices import Options, new_options
from ._types import DeviceLike, DTypeLike, Ints, Operand, Order, QueueLike, Scalar, UsmType

__all__ = [
    "arange",
    "copy",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def arange(
    start: Scalar,
    /,
    stop: Scalar | None = None,
    step: Scalar = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """The numbers from `start` up to but not including `stop`; with one bound, from 0 up to it."""
    if stop is None:
        start, stop = 0, start
    x = _core._arange(start, stop, step, new_options(dtype, device, usm_type, sycl_queue))
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        is_cut_short = start + step * x.size in range(start, stop, step)  # by rounding `stop` to a double
        if is_cut_short and x.dtype.kind in "iu":
            raise OverflowError(f"arange: numbers up to {stop} do not fit in 64 bits; give a floating dtype")
    return x


def copy(x: Array, /, *, order: Order = "K") -> Array:
    """A new array with the elements of `x`."""
    return _core._copy(x, order)


def empty(
    shape: Ints,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "C",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array whose elements are not initialised."""
    return _core._empty(shape, new_options(dtype, device, usm_type, sycl_queue, order))


def empty_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array whose elements are not initialised, with the properties of `x` unless others are given."""
    return _core._empty_like(x, Options(dtype, device, usm_type, sycl_queue, order))


def zeros(
    shape: Ints,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "C",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array of zeros."""
    return _core._zeros(shape, new_options(dtype, device, usm_type, sycl_queue, order))


def zeros_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array of zeros, with the properties of `x` unless others are given."""
    return _core._zeros_like(x, Options(dtype, device, usm_type, sycl_queue, order))


def ones(
    shape: Ints,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "C",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array of ones."""
    return _core._ones(shape, new_options(dtype, device, usm_type, sycl_queue, order))


def ones_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array of ones, with the properties of `x` unless others are given."""
    return _core._ones_like(x, Options(dtype, device, usm_type, sycl_queue, order))


def full(
    shape: Ints,
    fill_value: Operand,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "C",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array filled with a number, or with an array that broadcasts to `shape`."""
    make_options = Options if isinstance(fill_value, Array) else new_options
    return _core._full(shape, fill_value, make_options(dtype, device, usm_type, sycl_queue, order))


def full_like(
    x: Array,
    /,
    fill_value: Operand,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A new array filled with `fill_value`, with the properties of `x` unless others are given."""
    return _core._full_like(x, fill_value, Options(dtype, device, usm_type, sycl_queue, order))


def _diagonal(k: int) -> int:
    """Any integer names a diagonal, and those beyond 64 bits lie outside every matrix."""
    return max(-(2**62), min(int(k), 2**62)) if type(k) is not bool and isinstance(k, Integral) else k


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """A matrix of zeros with ones on diagonal `k`, counted upwards from the main one."""
    return _core._eye(n_rows, n_cols, _diagonal(k), new_options(dtype, device, usm_type, sycl_queue, order))


def linspace(
    start: Scalar,
    stop: Scalar,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    endpoint: bool = True,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """`num` evenly spaced numbers from `start` to `stop`, which is the last of them if `endpoint`."""
    return _core._linspace(start, stop, num, endpoint, new_options(dtype, device, usm_type, sycl_queue))


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Coordinate arrays for the grid that vectors span. With "xy" the first two axes are swapped."""
    return tuple(_core._meshgrid(arrays, indexing))


def tril(x: Array, /, *, k: int = 0) -> Array:
    """A copy of each matrix with zeros above diagonal `k`."""
    return _core._tril(x, _diagonal(k))


def triu(x: Array, /, *, k: int = 0) -> Array:
    """A copy of each matrix with zeros below diagonal `k`."""
    return _core._triu(x, _diagonal(k))
