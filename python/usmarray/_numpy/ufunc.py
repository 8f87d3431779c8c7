"""The functions of two operands, as objects with the methods of NumPy's ufuncs."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import usmarray as xp

from .. import _core
from .._core import Array, _axes, _bin_extremes, _bin_totals, _check_cast
from .._errors import named
from .._types import ArrayLike, Casting, DTypeLike, Ints, Operand, Order, Target
from . import binary
from .rules import as_arrays, as_indices, beside, cast, into, one_axis

__all__ = [
    "add", "atan2", "bitwise_and", "bitwise_left_shift", "bitwise_or", "bitwise_right_shift", "bitwise_xor",
    "copysign", "divide", "equal", "float_power", "floor_divide", "fmax", "fmin", "fmod", "gcd", "greater",
    "greater_equal", "heaviside", "hypot", "lcm", "ldexp", "less", "less_equal", "logaddexp", "logaddexp2",
    "logical_and", "logical_or", "logical_xor", "maximum", "minimum", "multiply", "nextafter", "not_equal",
    "pow", "power", "reduce_hypot", "remainder", "subtract", "ufunc",
]  # fmt: skip


class ufunc(functools.partial[Array]):
    """A function of two operands, such as `add`.

    All have `outer`; those that are associative, and `subtract` and `divide`, have the rest.
    """

    nin, nout, nargs = 2, 1, 3
    __name__: str
    identity: Any
    _is_associative: bool
    _opposite: "ufunc | None"  # `a - b - c` is `a - (b + c)`
    _reduction: Callable[..., Array] | None
    _scan: Callable[..., Array] | None

    if TYPE_CHECKING:

        def __call__(
            self,
            x1: ArrayLike,
            x2: ArrayLike,
            /,
            out: Array | None = None,
            *,
            dtype: DTypeLike | None = None,
            where: ArrayLike = True,
            casting: Casting = "same_kind",
            order: Order = "K",
        ) -> Array: ...

    def __get__(self, instance: object, owner: type | None = None) -> "ufunc":
        return self

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.func)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<usmarray.ufunc {self.__name__!r}>"

    def outer(self, A: Array, B: Array, /, **keywords: Any) -> Array:
        """The function of each element of `A` and each of `B`."""
        return self(xp.expand_dims(A, range(-B.ndim, 0)), B, **keywords)

    def reduce(
        self,
        array: Array,
        axis: Ints | None = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Operand | None = None,
        where: Operand = True,
    ) -> Array:
        """The elements along some axes, combined into one."""
        axes = () if array.ndim == 0 and axis in (0, -1) else _axes(axis, array.ndim)
        if self in (add, multiply) and self._reduction:
            return self._reduction(array, axes, dtype, out, keepdims, initial, where)
        array = self._operand(array, dtype)
        if self._reduction and initial is None and where is True:
            return self._reduction(array, axes, out=out, keepdims=keepdims)

        if where is not True:
            if initial is None and self.identity is None:
                raise ValueError("where may leave nothing to combine; give initial too")
            filler = (self._opposite or self).identity
            array = xp.where(where, array, _element(array, initial if filler is None else filler))
        kept = [
            1 if i in axes else length for i, length in enumerate(array.shape) if keepdims or i not in axes
        ]
        rows = xp.reshape(
            xp.moveaxis(array, axes, range(len(axes))), (math.prod(array.shape[i] for i in axes), *kept)
        )
        if (first := self.identity if initial is None else initial) is not None:
            rows = xp.concat([xp.broadcast_to(_element(rows, first), (1, *kept)), rows])
        if len(rows) == 0:
            raise ValueError(f"shape {array.shape} has no elements along the reduced axes; give initial")
        if self._opposite and len(rows) > 1:
            return self(rows[0, ...], self._opposite.reduce(rows[1:], 0, rows.dtype), out)
        while len(rows) > 1:
            half = len(rows) // 2
            rows = xp.concat([self(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
        return into(out, xp.copy(rows[0, ...]))

    def accumulate(
        self, array: Array, axis: int = 0, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """The running combination along an axis."""
        if self in (add, multiply) and self._scan:
            return self._scan(array, one_axis(axis, array), dtype, out)
        rows = xp.moveaxis(self._operand(array, dtype), axis, 0)
        result = (
            self._scan(rows, axis=0)
            if self._scan
            else self._running(rows, xp.zeros_like(rows, xp.bool, shape=len(rows)), len(rows))
        )
        return into(out, xp.moveaxis(result, 0, axis))

    def reduceat(
        self,
        array: Array,
        indices: Any,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """`reduce` from each index up to the next, or up to the end.

        Where the next is not larger, the element itself.
        """
        rows, starts = (
            xp.moveaxis(self._operand(array, dtype), axis, 0),
            cast(as_indices(indices, array), xp.int64),
        )
        if xp.any((starts < 0) | (starts >= len(rows))):
            raise IndexError(f"an index is out of range; keep them from 0 to {len(rows) - 1}")
        lengths = xp.maximum(xp.diff(starts, append=len(rows)), 1)
        ends = xp.cumsum(lengths)
        segments = xp.repeat(xp.arange(starts.size, **beside(rows)), lengths)
        sources = xp.arange(segments.size, **beside(rows)) + xp.take(
            starts + lengths - ends, segments, mode="clip"
        )
        rows = xp.take(rows, sources, 0, mode="clip")
        if rows.ndim == 1 and self._has_bins(rows):
            return into(out, cast(self._by_bin(segments, starts.size, rows), rows.dtype))
        running = self._running(rows, segments, int(xp.max(lengths, initial=1)))
        return into(out, xp.moveaxis(xp.take(running, ends - 1, 0, mode="clip"), 0, axis))

    def at(self, a: Target, indices: Any, b: Operand, /) -> None:
        """``a[indices] = f(a[indices], b)``, where an element that is named several times gets all its
        values.
        """
        keeps_dtype = self._has_bins(a)
        wide = xp.result_type(a if keeps_dtype else self._operand(xp.empty_like(a, shape=0), a.dtype), b)
        if wide.kind not in "biu":
            _check_cast(wide, a.dtype)
        values, combiner = xp.asarray(b, wide, device=a.device), self._opposite or self
        is_flat = a.ndim == 1 and _is_index_array(indices, a)
        positions = indices if is_flat else _flat_positions(a, indices)
        values = xp.reshape(xp.broadcast_to(values, positions.shape), -1)
        positions = xp.reshape(positions, -1)
        if combiner._has_bins(values) and a.size <= 64 * positions.size:
            totals = xp.reshape(combiner._by_bin(positions, a.size, values, as_indices=is_flat), a.shape)
            if combiner is add:
                self(a, cast(totals, a.dtype if wide.kind in "biu" else wide), a)
            else:  # the extreme of an empty bin need not fit the dtype
                a[...] = self(a, totals)
            return
        if is_flat:
            xp.take(a, positions)  # raises for one that is out of range
            positions = cast(positions, xp.int64) % max(a.size, 1)
        order = xp.argsort(positions)
        positions = xp.take(positions, order, mode="clip")
        totals = combiner._running(xp.take(values, order, mode="clip"), positions, positions.size)
        xp.put(
            a, positions, cast(self(xp.take(a, positions, mode="clip"), totals), a.dtype), "clip"
        )  # of which the last is kept

    def _has_bins(self, values: Array) -> bool:
        """Whether there is a kernel for `_by_bin`."""
        return self is add or (self in (maximum, minimum) and values.dtype.kind != "c")

    def _by_bin(self, bins: Array, count: int, values: Array, as_indices: bool = False) -> Array:
        """The combination of the values in each of `count` bins."""
        if self is add:
            return _bin_totals(bins, count, values, as_indices)
        return _bin_extremes(bins, count, values, self is minimum, as_indices)

    def _operand(self, array: Array, dtype: DTypeLike | None) -> Array:
        """`array` in the dtype of the combinations."""
        if not (self._is_associative or self._opposite):
            raise TypeError(
                f"{self.__name__} cannot combine many elements in parallel; call NumPy's on to_numpy(x)"
            )
        nothing = xp.empty_like(array, dtype, shape=0)
        widens = dtype is None and self in (add, multiply)
        return cast(array, (xp.sum(nothing) if widens else self(nothing, nothing)).dtype)

    def _running(self, rows: Array, segments: Array, longest: int) -> Array:
        """The running combination of the rows within each run of equal `segments`, by doubling."""
        segments = xp.expand_dims(segments, range(1, rows.ndim))
        if self._opposite:
            is_first = xp.concat([xp.ones_like(segments[:1], xp.bool), segments[1:] != segments[:-1]])
            firsts = xp.cumulative_max(xp.reshape(is_first, -1) * xp.arange(len(rows), **beside(rows)))
            rest = self._opposite._running(
                xp.where(is_first, self._opposite.identity, rows), xp.reshape(segments, -1), longest
            )
            return self(xp.take(rows, firsts, 0, mode="clip"), rest)
        rows = xp.copy(rows)
        for step in (1 << i for i in range(max(longest - 1, 0).bit_length())):
            rows[step:] = xp.where(
                segments[step:] == segments[:-step], self(rows[:-step], rows[step:]), rows[step:]
            )
        return rows


def _element(like: Array, value: Any) -> Array:
    return cast(as_arrays([value], like)[0], like.dtype)


def _is_index_array(key: Any, a: Array) -> bool:
    return isinstance(key, Array) and key.dtype.kind in "iu" and key.device == a.device


def _flat_positions(a: Array, key: Any) -> Array:
    """Where the elements of ``a[key]`` are in the flattened `a`."""
    steps = (math.prod(a.shape[axis + 1 :]) for axis in range(a.ndim))
    lines = (
        line * step for line, step in zip(xp.indices(a.shape, sparse=True, **beside(a)), steps, strict=True)
    )
    chosen = [xp.broadcast_to(line, a.shape)[key] for line in lines] or [xp.zeros_like(a, xp.int64)[key]]
    return functools.reduce(xp.add, chosen)


def _ufunc(
    function: Callable[..., Array],
    *,
    associative: bool = False,
    identity: Any = None,
    opposite: ufunc | None = None,
    reduction: Callable[..., Array] | None = None,
    scan: Callable[..., Array] | None = None,
) -> ufunc:
    result = ufunc(function)
    result.__name__, result.__doc__, result.__module__ = function.__name__, function.__doc__, "usmarray"
    result._is_associative = associative or identity is not None or reduction is not None
    result.identity, result._opposite, result._reduction, result._scan = identity, opposite, reduction, scan
    for name in "accumulate", "at", "outer", "reduce", "reduceat":
        method = named(getattr(result, name), path := f"{result.__name__}.{name}")
        method.__module__, method.__qualname__ = "usmarray", path  # where pickle finds it
        setattr(result, name, method)
    return result


add = _ufunc(_core.add, identity=0, reduction=_core.sum, scan=_core.cumsum)
multiply = _ufunc(_core.multiply, identity=1, reduction=_core.prod, scan=_core.cumprod)
subtract = _ufunc(_core.subtract, opposite=add)
divide = _ufunc(_core.divide, opposite=multiply)
maximum = _ufunc(_core.maximum, reduction=_core.max, scan=_core.cumulative_max)
minimum = _ufunc(_core.minimum, reduction=_core.min, scan=_core.cumulative_min)
fmax = _ufunc(_core.fmax, reduction=_core.nanmax)
fmin = _ufunc(_core.fmin, reduction=_core.nanmin)
logical_and = _ufunc(_core.logical_and, identity=True, reduction=_core.all)
logical_or = _ufunc(_core.logical_or, identity=False, reduction=_core.any)
logical_xor = _ufunc(_core.logical_xor, identity=False)
bitwise_and = _ufunc(_core.bitwise_and, identity=-1)
bitwise_or = _ufunc(_core.bitwise_or, identity=0)
bitwise_xor = _ufunc(_core.bitwise_xor, identity=0)
gcd = _ufunc(_core.gcd, identity=0)
lcm = _ufunc(_core.lcm, associative=True)
hypot = _ufunc(_core.hypot, identity=0)
logaddexp = _ufunc(
    _core.logaddexp, identity=-math.inf, reduction=_core.logsumexp, scan=_core.cumulative_logsumexp
)
logaddexp2 = _ufunc(_core.logaddexp2, identity=-math.inf)

atan2 = _ufunc(_core.atan2)
bitwise_left_shift = _ufunc(_core.bitwise_left_shift)
bitwise_right_shift = _ufunc(_core.bitwise_right_shift)
copysign = _ufunc(_core.copysign)
equal = _ufunc(_core.equal)
float_power = _ufunc(named(binary.float_power))
floor_divide = _ufunc(_core.floor_divide)
fmod = _ufunc(_core.fmod)
greater = _ufunc(_core.greater)
greater_equal = _ufunc(_core.greater_equal)
heaviside = _ufunc(_core.heaviside)
ldexp = _ufunc(named(binary.ldexp))
less = _ufunc(_core.less)
less_equal = _ufunc(_core.less_equal)
nextafter = _ufunc(_core.nextafter)
not_equal = _ufunc(_core.not_equal)
pow = _ufunc(_core.pow)
power = _ufunc(named(binary.power))
remainder = _ufunc(_core.remainder)


def reduce_hypot(
    x: Array,
    /,
    *,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """The root of the sum of squares, without overflow on the way."""
    return hypot.reduce(x, axis, dtype, out, keepdims)
