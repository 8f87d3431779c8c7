"""New arrays, and filling old ones."""

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

import usmarray as xp

from .._core import Array, _as_strided, _check_cast, _linspace, _meshgrid
from .._types import (
    ArrayLike,
    Casting,
    DeviceLike,
    DTypeLike,
    Operand,
    Order,
    Placement,
    QueueLike,
    Target,
    UsmType,
)
from .rules import as_arrays, beside, cast

__all__ = [
    "array", "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "asnumpy", "copyto", "diag",
    "diagflat", "frombuffer", "fromfunction", "fromiter", "geomspace", "identity", "indices", "linspace",
    "logspace", "meshgrid", "tri", "vander",
]  # fmt: skip

_NUMBER = (int, float, complex, np.generic)


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    **placement: Unpack[Placement],
) -> Array:
    """`asarray` that copies by default, with leading axes added until there are `ndmin`."""
    x = xp.asarray(object, dtype, copy, order or "K", **placement)
    missing = operator.index(ndmin) - x.ndim
    return xp.expand_dims(x, range(missing)) if missing > 0 else x


def ascontiguousarray(a: Any, dtype: DTypeLike | None = None) -> Array:
    """`asarray` in C order, with at least one axis."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: Any, dtype: DTypeLike | None = None) -> Array:
    """`asarray` in Fortran's order, with at least one axis."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: Order | None = None) -> Array:
    """`asarray` that waits, and raises ValueError for a NaN or an infinity."""
    x = xp.asarray(a, dtype, order=order or "K")
    if not xp.all(xp.isfinite(x)):
        raise ValueError("the array holds a NaN or an infinity; replace them first, as nan_to_num does")
    return x


def asnumpy(a: Any, order: Order = "C") -> NDArray[Any]:
    """A copy of an array in NumPy, as in CuPy and dpctl. Anything else goes to ``numpy.asarray``."""
    return np.asarray(xp.to_numpy(a, copy=True) if isinstance(a, Array) else a, order=order)


def frombuffer(
    buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0, **placement: Unpack[Placement]
) -> Array:
    """A copy of bytes of the host, as a vector."""
    return xp.asarray(np.frombuffer(buffer, dtype, count, offset), **placement)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1, **placement: Unpack[Placement]) -> Array:
    """A vector of the numbers that an iterable gives."""
    numbers = (x.item() if isinstance(x, Array) else x for x in islice(iter, count if count >= 0 else None))
    vector = np.fromiter(numbers, dtype)
    if vector.size < count:
        raise ValueError(f"the iterable ends after {vector.size} numbers; lower the count of {count}")
    return xp.asarray(vector, **placement)


def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: DTypeLike | None = None, **arguments: Any
) -> Any:
    """What `function` makes of the `indices` along each axis, by default as floats."""
    return function(*indices(shape, xp.empty(0, dtype).dtype), **arguments)


def indices(
    dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False, **placement: Unpack[Placement]
) -> Any:
    """Each element's index along each axis: in one array, or if `sparse` in arrays that broadcast."""
    lines = meshgrid(
        *(cast(xp.arange(n, **placement), dtype) for n in dimensions),
        copy=False,
        sparse=sparse,
        indexing="ij",
    )
    return lines if sparse else xp.stack(lines) if lines else xp.empty(0, dtype, **placement)


def meshgrid(
    *arrays: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """Coordinate arrays for the grid that vectors span.

    With "xy" the first two axes are swapped; `sparse` ones only broadcast to it.
    """
    vectors = [xp.reshape(x, -1) for x in as_arrays(arrays)]
    if copy and not sparse:
        return _meshgrid(*vectors, indexing=indexing)
    places = list(range(len(vectors)))
    if indexing != "ij" and len(_meshgrid(*(x[:0] for x in vectors), indexing=indexing)) > 1:
        places[:2] = 1, 0
    lines = [
        xp.reshape(x, [-1 if i == place else 1 for i in range(len(places))], copy=copy or None)
        for x, place in zip(vectors, places, strict=True)
    ]
    return tuple(lines) if sparse else xp.broadcast_arrays(*lines)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`, which is the last of them if `endpoint`.

    With `retstep`, also their step.
    """
    placement: Placement = {"device": device, "usm_type": usm_type}
    steps = operator.index(num) - bool(endpoint)
    if isinstance(start, _NUMBER) and isinstance(stop, _NUMBER):
        if dtype is None and (own := np.result_type(start, stop, 1.0)) in (
            xp.float16,
            xp.float32,
            xp.complex64,
        ):
            dtype = own
        result = _linspace(
            start, stop, num, endpoint=endpoint, dtype=dtype, sycl_queue=sycl_queue, **placement
        )
        return (
            (
                result,
                (
                    complex(stop) - complex(start)
                    if result.dtype.kind == "c"
                    else float(stop.real) - float(start.real)
                )
                / (steps or xp.nan),
            )
            if retstep
            else result
        )
    weak = xp.result_type(
        *(
            x if isinstance(x, int | float | complex) else as_arrays([x], start, stop)[0]
            for x in (start, stop)
        ),
        1.0,
    )
    first, last = (xp.asarray(x, weak, sycl_queue=sycl_queue, **placement) for x in as_arrays([start, stop]))
    step = (last - first) / (steps if steps > 0 else xp.nan)
    counts = cast(_linspace(0, num, num, endpoint=False, **beside(first)), xp.finfo(weak).dtype)
    result = xp.reshape(counts, (-1, *[1] * step.ndim)) * (step if steps > 0 else last - first) + first
    if endpoint and num > 1:
        result[-1] = last
    result = xp.moveaxis(
        cast(
            xp.floor(result) if dtype is not None and xp.isdtype(np.dtype(dtype), "integral") else result,
            dtype,
        ),
        0,
        axis,
    )
    return (result, step) if retstep else result


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: Operand = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`base` to the powers that `linspace` gives."""
    if isinstance(base, Array):
        start, stop, base = xp.broadcast_arrays(*as_arrays([start, stop, base]))
        base = xp.expand_dims(base, axis)
    return cast(xp.pow(base, linspace(start, stop, num, endpoint, axis=axis)), dtype)


def geomspace(
    start: Array,
    stop: Array,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`num` numbers from `start` to `stop` in a geometric progression."""
    if xp.any(start == 0) or xp.any(stop == 0):
        raise ValueError("a bound is 0, which no geometric progression reaches; give others")
    wide = xp.result_type(start, stop, xp.asarray(1.0, **beside(start)), xp.bool if dtype is None else dtype)
    start, stop = cast(start, wide), cast(stop, wide)
    sign = xp.sign(start)
    result: Array = (
        xp.pow(10.0, linspace(xp.log10(start / sign), xp.log10(stop / sign), num, endpoint)) * sign
    )
    result[:1] = start
    if endpoint and num > 1:
        result[-1] = stop
    return cast(xp.moveaxis(result, 0, axis), dtype)


def identity(n: int, dtype: DTypeLike | None = None, **placement: Unpack[Placement]) -> Array:
    """The identity matrix."""
    return xp.eye(n, dtype=dtype, **placement)


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None, **placement: Unpack[Placement]
) -> Array:
    """A matrix of ones on and below diagonal `k`, and of zeros above it."""
    return xp.tril(xp.broadcast_to(xp.ones((), dtype, **placement), (N, N if M is None else M)), k)


def diag(v: Array, k: int = 0) -> Array:
    """The diagonal `k` of a matrix, or a matrix with a vector on that diagonal."""
    if v.ndim not in (1, 2):
        raise ValueError(f"the shape is {v.shape}; give a vector or a matrix")
    if v.ndim == 2:
        return xp.diagonal(v, k)
    k = operator.index(k)
    n = v.size + abs(k)
    matrix = xp.zeros((n, n), v.dtype, **beside(v))
    _as_strided(matrix, v.shape, n + 1, k if k >= 0 else -k * n)[...] = v
    return matrix


def diagflat(v: Array, k: int = 0) -> Array:
    """A matrix with the flattened `v` on diagonal `k`."""
    return diag(xp.reshape(v, -1), k)


def vander(x: Array, N: int | None = None, increasing: bool = False) -> Array:
    """A row of the powers of each element, from ``N - 1`` down to 0 or the other way."""
    if x.ndim != 1:
        raise ValueError(f"the shape is {x.shape}; give a vector")
    powers = xp.empty((x.size, x.size if N is None else N), xp.result_type(x, xp.int64), **beside(x))
    rising = powers if increasing else powers[:, ::-1]
    rising[:, :1] = 1
    xp.cumprod(xp.broadcast_to(x[:, None], rising[:, 1:].shape), 1, powers.dtype, rising[:, 1:])
    return powers


def copyto(
    dst: Target,
    src: Any,
    casting: Casting = "same_kind",
    where: Operand = True,
) -> None:
    """``dst[...] = src`` wherever `where` holds, but by default only if the cast stays within the kind of
    number.
    """
    if type(src) in (int, float, complex):
        source = xp.result_type(dst, src)
    else:
        source = (src if isinstance(src, Array) else np.asarray(src)).dtype
    _check_cast(source, dst.dtype, casting)
    dst[...] = src if where is True else xp.where(where, xp.asarray(src, dst.dtype, device=dst.device), dst)
