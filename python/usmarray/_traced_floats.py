"""The float arguments of a fused function, and the arithmetic that it does with them on the host."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from . import _core

FLOATS = frozenset({float, np.float16, np.float32, np.float64})


class _Step(NamedTuple):
    function: Callable[..., Any]
    operands: tuple[Any, ...]
    expected: type | str  # the type of a result that is traced, or the repr of one that the function has seen


class Tape:
    """What a function computed from its floats. Its trace holds as long as all that it saw stays the same."""

    def __init__(self, floats: Sequence[Any]) -> None:
        self.is_recording = True
        self.values = list(floats)
        self._steps: list[_Step] = []
        self._parameters: dict[int, _core._Parameter] = {}  # by the index of their value

    def apply(self, function: Callable[..., Any], *operands: Any, seen: bool = False) -> Any:
        """`function(*operands)`, which stays traced if it is a float and not `seen`."""
        result = self._outcome(function, operands, self.values)
        seen = seen or type(result) not in FLOATS or not self.is_recording
        if self.is_recording:
            self._steps.append(_Step(function, operands, repr(result) if seen else type(result)))
            self.values.append(result)
        if isinstance(result, Exception):
            raise result
        return result if seen else TracedFloat(self, len(self.values) - 1)

    def operand(self, index: int) -> Any:
        if not self.is_recording:
            return self.values[index]
        if index not in self._parameters:
            self._parameters[index] = _core._Parameter(self.values[index])
        return self._parameters[index]

    def replay(self, floats: Sequence[Any]) -> list[Any] | None:
        """The values that follow from other floats; None if the function would have seen a difference."""
        values = list(floats)
        for function, operands, expected in self._steps:
            result = self._outcome(function, operands, values)
            if expected is not type(result) and expected != repr(result):
                return None
            values.append(result)
        return values

    def parameters(self, values: list[Any]) -> list[Any]:
        return [values[index] for index in self._parameters]

    def _outcome(self, function: Callable[..., Any], operands: tuple[Any, ...], values: list[Any]) -> Any:
        """The result, or the error, which the function may catch."""
        try:
            return function(*[values[x._index] if self.owns(x) else x for x in operands])
        except Exception as error:
            return error

    def owns(self, operand: object) -> bool:
        return type(operand) is TracedFloat and operand._tape is self


class TracedFloat:
    """Passes for a float, without being one: C code would read a real one unnoticed."""

    __slots__ = ("_index", "_tape")

    def __init__(self, tape: Tape, index: int) -> None:
        self._tape, self._index = tape, index

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._tape.values[self._index])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._see(operator.pos), name)

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def __reduce_ex__(self, protocol: object) -> Any:
        return operator.pos, (self._see(operator.pos),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self._see(operator.pos), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(type(x) is _core.Array for x in inputs + options.get("out", ())):
            return NotImplemented
        call = partial(getattr(ufunc, method), **options)
        if all(isinstance(x, Number) for x in inputs):
            return self._tape.apply(call, *inputs)
        return call(*(x._see(operator.pos) if type(x) is TracedFloat else x for x in inputs))

    def _as_operand(self) -> Any:
        return self._tape.operand(self._index)

    def _see(self, function: Callable[..., Any], *others: Any) -> Any:
        return self._tape.apply(function, self, *others, seen=True)


def _unary(function: Callable[..., Any], seen: bool) -> Callable[..., Any]:
    return lambda self, *others: self._tape.apply(function, self, *others, seen=seen)


def _binary(function: Callable[[Any, Any], Any], reflected: bool) -> Callable[[TracedFloat, Any], Any]:
    def method(self: TracedFloat, other: Any) -> Any:
        if not isinstance(other, Number | np.bool_ | np.ndarray):
            return NotImplemented
        first = self._see(operator.pos) if isinstance(other, np.ndarray) else self
        return self._tape.apply(function, *((other, first) if reflected else (first, other)))

    return method


def _define_operators() -> None:
    def define(function: Any, method: Callable[..., Any], prefix: str = "") -> None:
        setattr(TracedFloat, f"__{prefix}{function.__name__}__", method)

    for function in (operator.neg, operator.pos, abs, round, math.floor, math.ceil, math.trunc):
        define(function, _unary(function, seen=False))
    for conversion in (float, int, complex, bool, hash, repr, str, format):
        define(conversion, _unary(conversion, seen=True))
    for name in ("lt", "le", "eq", "ne", "gt", "ge"):
        define(getattr(operator, name), _binary(getattr(operator, name), reflected=False))
    for function in (
        *(getattr(operator, name) for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]),
        divmod,
    ):
        define(function, _binary(function, reflected=False))
        define(function, _binary(function, reflected=True), "r")


_define_operators()
