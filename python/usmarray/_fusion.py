"""The `fuse` decorator: a cache of traces, keyed on the arguments that are neither arrays nor floats."""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Hashable, Iterator
from types import NoneType
from typing import Any

import numpy as np

from . import _core
from ._core import Array, Device, Queue
from ._devices import _defaults
from ._structure import flatten, unflatten
from ._traced_floats import FLOATS, Tape, TracedFloat

__all__ = ["fuse"]

_MOST_KEYS = 256
_MOST_TRACES = 64  # for one key
_PLAIN_RESULTS = (Array, NoneType, int, float, complex, str, np.generic, np.dtype, Device, Queue)
_SIGNED_ZEROS = (float, complex, np.generic)
_STALE = object()


class _Call:
    """The arguments of one call, sorted into arrays, floats and the key."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.leaves: list[Any] = []
        self.structure = flatten((args, kwargs), self.leaves)
        self.arrays: list[Array] = []
        self.floats: list[Any] = []
        key: list[Any] = [self.structure, _defaults.get()]
        for leaf in self.leaves:
            key.append(kind := type(leaf))
            if kind is Array:
                self.arrays.append(leaf)
            elif kind in FLOATS:
                self.floats.append(leaf)
            elif isinstance(leaf, Hashable):
                key.append(repr(leaf) if isinstance(leaf, _SIGNED_ZEROS) else leaf)  # 0j == -0j
            else:
                raise TypeError(
                    f"fuse: an argument is a {kind.__name__}, which cannot be compared with earlier ones; "
                    "convert it with asarray, or pass something hashable"
                )
        self.key = tuple(key)


class _Trace:
    def __init__(self, function: Callable[..., Any], call: _Call) -> None:
        self.tape = Tape(call.floats)
        try:
            self.program = _core._Trace(functools.partial(self._record, function, call), call.arrays)
        finally:
            self.tape.is_recording = False

    def _record(self, function: Callable[..., Any], call: _Call, placeholders: list[Array]) -> list[Array]:
        arrays, floats = iter(placeholders), (TracedFloat(self.tape, i) for i in range(len(call.floats)))
        stand_ins = [
            next(arrays) if type(x) is Array else next(floats) if type(x) in FLOATS else x
            for x in call.leaves
        ]
        args, kwargs = unflatten(call.structure, iter(stand_ins))

        results: list[Any] = []
        self.structure = flatten(function(*args, **kwargs), results)
        left: list[Any] = []
        if flatten((args, kwargs), left) != call.structure or any(map(operator.is_not, left, stand_ins)):
            raise ValueError(
                "fuse: a fused function cannot write to a list, dict or dataclass among its arguments; "
                "write to a copy, and return that"
            )
        for result in results:
            if not isinstance(result, _PLAIN_RESULTS):
                raise TypeError(
                    f"fuse: the function returns a {type(result).__name__}; return arrays and numbers, "
                    "alone or in tuples, lists, dicts and dataclasses"
                )
        self.results: list[Any] = [Array if type(result) is Array else result for result in results]
        return [result for result in results if type(result) is Array]

    def run(self, call: _Call) -> Any:
        """The function's result, or _STALE if this trace does not hold for the call."""
        values = self.tape.replay(call.floats)
        arrays = None if values is None else self.program.run(call.arrays, self.tape.parameters(values))
        if values is None or arrays is None:
            return _STALE
        return unflatten(self.structure, self._leaves(iter(arrays), values))

    def accepts(self, call: _Call) -> bool:
        return self.program.accepts(call.arrays) and self.tape.replay(call.floats) is not None

    def _leaves(self, arrays: Iterator[Array], values: list[Any]) -> Iterator[Any]:
        for result in self.results:
            if result is Array:
                yield next(arrays)
            else:
                yield values[result._index] if self.tape.owns(result) else result


class Fused[**P, R]:
    """A function that `fuse` has wrapped."""

    def __init__(self, function: Callable[P, R]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._traces: dict[Hashable, tuple[_Trace, ...]] = {}  # the newest first

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if not _core._is_recording():
            call = _Call(args, kwargs)
            for trace in self._candidates(call):
                result: R = trace.run(call)
                if result is not _STALE:
                    return result
        return self._function(*args, **kwargs)

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """A line for each fused kernel of this call, and for each function that runs on its own."""
        call = _Call(args, kwargs)
        return next(trace for trace in self._candidates(call) if trace.accepts(call)).program.explain()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _BoundFused(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Pickles by name, as a function does, if it has taken the name of the one that it wraps."""
        name: str = getattr(self, "__qualname__", "")
        with contextlib.suppress(AttributeError):
            if operator.attrgetter(name)(sys.modules.get(self.__module__)) is self:
                return name
        return fuse, (self._function,)

    def _candidates(self, call: _Call) -> Iterator[_Trace]:
        """The known traces, and then a new one."""
        known = self._traces.get(call.key, ())
        yield from known
        trace = _Trace(self._function, call)
        if len(self._traces) >= _MOST_KEYS:
            self._traces.clear()
        self._traces[call.key] = (trace, *known[: _MOST_TRACES - 1])
        yield trace


class _BoundFused(functools.partial[Any]):
    """A fused method, whose `explain` knows the instance too."""

    func: Fused[..., Any]

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        return Fused.explain(self.func, *self.args, *args, **kwargs)


def fuse[**P, R](function: Callable[P, R], /) -> Fused[P, R]:
    """A version of a pure array function that runs its elementwise work in one pass over memory.

    The function is traced once for each choice of dtypes, ranks, devices and arguments that are neither
    arrays nor floats, and for each choice of shapes if it reads one. What it captures from outside is frozen
    then. It may not branch on the elements of an array, or write to an argument. ``explain(*args)`` on the
    result lists the kernels of a call.
    """
    if not callable(function):
        raise TypeError(f"fuse: expected a function, but got a {type(function).__name__}; use it as @fuse")
    return Fused(function)
