"""From Python objects, NumPy and DLPack to arrays, and back to NumPy."""

import math
import reprlib
from collections.abc import Buffer
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Array, ExchangeError
from ._interop.foreign import import_array, import_dlpack, is_foreign_array
from ._nesting import first_array, is_array_like, is_nested, leaves, refuse_mask
from ._types import DeviceLike, DType, DTypeLike, Options, Order, QueueLike, UsmType

__all__ = ["asarray", "from_dlpack", "to_numpy"]

_SINGLE = {"d": "float32", "D": "complex64"}


def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    copy: bool | None = None,
    order: Order = "K",
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """An array of `obj`: an array of any library, NumPy data, a buffer, a number, or sequences of these.

    Our arrays, and those with DLPack, ``__cuda_array_interface__`` or ``__sycl_usm_array_interface__``, are
    shared if they already have the properties asked for. NumPy data and buffers are copied, unless `copy`
    is False: then they are shared, which takes a CPU device, or ValueError is raised. A device without
    double precision takes doubles only with a `dtype`; Python's floats become single precision there.
    """
    if isinstance(obj, Array):
        return _core._from_array(obj, copy, dtype, device, usm_type, sycl_queue, order)
    options = Options(dtype=dtype, device=device, usm_type=usm_type, sycl_queue=sycl_queue, order=order)
    if is_foreign_array(obj):
        return import_array(obj, options, copy)
    if isinstance(obj, np.ndarray) or (isinstance(obj, Buffer) and not isinstance(obj, np.generic)):
        return _from_host(obj if isinstance(obj, np.ndarray) else np.asarray(memoryview(obj)), options, copy)
    host_dtype = None if dtype is None else _core._dtype(dtype)
    if not isinstance(obj, float | np.generic) and is_array_like(obj):
        # Numbers are cast by our rules, which NumPy would not apply.
        declared: Any = getattr(obj, "dtypes", getattr(obj, "dtype", None))
        is_numeric = all(isinstance(each, np.dtype) and each.kind in "biufc" for each in np.ravel(declared))
        return _from_host(_converted(obj, None if is_numeric else host_dtype, copy), options, copy)
    if copy is False:
        raise ExchangeError(f"a {type(obj).__name__} has no memory to share; leave out copy=False")

    first = first_array(obj, 8 if host_dtype is None else host_dtype.itemsize)
    if first is not None:
        stacked = _stack_nested(obj, options, asarray(first, device=device, sycl_queue=sycl_queue))
        return _core._from_array(stacked, None, **options)
    data = _converted(obj, host_dtype, None)
    if dtype is None and data.dtype.char in _SINGLE:
        has_fp64 = _core._device(sycl_queue or device).has_fp64
        if not has_fp64 and not any(map(_is_double, leaves(obj))):
            options["dtype"] = _SINGLE[data.dtype.char]
    return _from_host(data, options, None)


def from_dlpack(
    x: Any,
    /,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Array:
    """An array that shares the memory of a DLPack producer, or copies it if the keywords need that."""
    options = Options(dtype=None, device=device, usm_type=usm_type, sycl_queue=sycl_queue, order="K")
    if isinstance(x, Array):
        return _core._from_array(x, copy, **options)
    if isinstance(x, np.ndarray):
        refuse_mask(x)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(
            f"from_dlpack: a {type(x).__name__} has no __dlpack__; pass the tensor itself, or use asarray"
        )
    return import_dlpack(x, options, copy)


def to_numpy(x: Array, /, copy: bool | None = None) -> NDArray[Any]:
    """A NumPy array of `x`: a view of shared or host memory, and a copy of device memory.

    While a view lives, operations on that memory finish before they return.
    """
    if x.usm_type != "device" and not copy:
        interface, owner = _core._host_interface(x)
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).view(x.dtype)
    if copy is False:
        raise ExchangeError("the host cannot see device memory; leave out copy=False")
    result = np.empty(x.shape, x.dtype)
    _core._copy_to_host(x, result)
    return result


def as_ndarray(x: Array, /, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
    if x.usm_type == "device":
        raise TypeError(
            '__array__: the host cannot see device memory; copy it with to_numpy, or use usm_type="shared"'
        )
    return np.asarray(to_numpy(x), dtype=dtype, copy=copy)


def index_array(entry: Any, x: Array) -> Array:
    """A list or NumPy array in a subscript of `x`, as an array beside `x`."""
    try:
        indices = asarray(entry, device=x.device, usm_type=x.usm_type)
    except (OverflowError, TypeError):
        raise IndexError(
            f"{reprlib.repr(entry):.60} is not an index; use 64-bit integers or booleans"
        ) from None
    is_empty_list = indices.dtype.kind == "f" and indices.size == 0 and not isinstance(entry, np.ndarray)
    return asarray(indices, dtype=np.int64) if is_empty_list else indices


def operand_array(data: Any, neighbour: Array | None) -> Array:
    """Python's own data as an operand, beside another or else in the default place."""
    if type(data) in (np.float64, np.complex128) and neighbour is not None:
        data = data.item()  # which suits any device
    return (
        asarray(data)
        if neighbour is None
        else asarray(data, device=neighbour.device, usm_type=neighbour.usm_type)
    )


def construct(
    shape: Any,
    dtype: DTypeLike | None = None,
    buffer: Any = None,
    offset: int = 0,
    strides: Any = None,
    order: Order | None = None,
) -> Array:
    """The constructor of Array."""
    if buffer is None and (offset or strides is not None):
        raise ValueError("an offset or strides are given, but no buffer; give the memory that they apply to")
    if buffer is None:
        return _core.empty(shape, dtype, order or "C")
    memory = asarray(buffer, copy=False)
    if strides is None:
        extents = list(_core.broadcast_shapes(shape))
        strides = [math.prod(extents[:i] if order == "F" else extents[i + 1 :]) for i in range(len(extents))]
    return _core._as_strided(
        memory, shape, strides, offset, _core.empty(0, dtype, device=memory.device).dtype
    )


def assigned_array(value: Any, x: Array) -> Array:
    """Host data that is assigned to part of `x`, as an array beside `x`."""
    return asarray(value, dtype=x.dtype, device=x.device)


def host_values(value: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """An argument that is read on the host, such as widths or fractions."""
    if isinstance(value, Array):
        return to_numpy(value)
    if isinstance(value, list | tuple):
        value = [each.tolist() if isinstance(each, Array) and each.ndim == 0 else each for each in value]
    values = np.asanyarray(value, dtype)
    for each in values, *leaves(value):
        refuse_mask(each)
    return values


def _converted(obj: object, dtype: DType | None, copy: bool | None) -> NDArray[Any]:
    """NumPy's array of `obj`. Mixed numbers that it keeps as objects, as in a DataFrame, are promoted."""
    refuse_mask(obj)
    data = np.array(obj, dtype, copy=False if copy is False else None, subok=True)
    refuse_mask(data)
    if data.dtype == object and copy is not False:
        data = np.array(data.tolist()).reshape(data.shape)
    if data.dtype == object and copy is not False and all(isinstance(item, int) for item in data.flat):
        raise OverflowError("an integer does not fit in 64 bits; give a floating dtype")
    return data


def _is_double(leaf: object) -> bool:
    """Python's own numbers have no precision, and take the device's."""
    is_builtin = isinstance(leaf, int | float | complex) and not isinstance(leaf, np.generic)
    return not is_builtin and np.asarray(leaf).dtype.char in _SINGLE


def _from_host(data: NDArray[Any], options: Options, copy: bool | None) -> Array:
    """NumPy first swaps foreign byte orders, and casts from the dtypes that we lack."""
    refuse_mask(data)
    dtype = data.dtype if data.dtype.isnative else data.dtype.newbyteorder("=")
    if dtype.char in "gGO" and options["dtype"] is not None:
        dtype = _core._dtype(options["dtype"])
    if dtype != data.dtype:
        if copy is False:
            raise ExchangeError(f"going from {data.dtype} to {dtype} takes a copy; leave out copy=False")
        data = data.astype(dtype)
    return _core._from_numpy(data, copy, **options)


def _stack_nested(item: Any, options: Options, first: Array) -> Array:
    """Nested sequences that hold arrays. The host data among them goes where `first` is."""
    if first_array(item) is None:
        return asarray(item, options["dtype"], device=first.device, usm_type=first.usm_type)
    if not is_nested(item):
        return asarray(item, options["dtype"], device=options["device"], sycl_queue=options["sycl_queue"])
    parts = [_stack_nested(part, options, first) for part in item]
    shapes = {part.shape for part in parts}
    if len(shapes) > 1:
        raise ValueError(f"the sequences are ragged; their items have shapes {sorted(shapes)}")
    return _core.stack(parts)
