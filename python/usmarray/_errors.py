"""What a public Python function has in common with a compiled one: its errors, and the data that it takes for
arrays.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ._conversion import operand_array
from ._core import Array, _array, _call_as
from ._types import Operand, Target

_SEQUENCES = (list, tuple, range)
_DATA = (*_SEQUENCES, int, float, complex, np.generic)


def _converted_types(parameter: inspect.Parameter) -> tuple[type, ...] | None:
    """The types that become arrays, or None if the parameter takes no array."""
    if parameter.annotation is Target or parameter.name == "out":
        return () if parameter.annotation in (Target, Array | None) else None
    if parameter.annotation in (Array, Array | None):
        return _DATA
    return _SEQUENCES if parameter.annotation in (Operand, Operand | None) else None


def named[**P, R](function: Callable[P, R], name: str = "") -> Callable[P, R]:
    """Every public function and method gets this.

    Its errors about arguments begin with its name, whichever function within it raises them, unless it is
    called by another such function. For a parameter that is annotated as an Array or an Operand, Python's own
    data become an array beside the other operands.
    """
    name, parameters = name or function.__name__, inspect.signature(function).parameters.values()
    operands = [
        (i if each.kind < each.VAR_POSITIONAL else None, each, types)
        for i, each in enumerate(parameters)
        if (types := _converted_types(each)) is not None and each.kind != each.VAR_POSITIONAL
    ]

    def convert(args: list[Any], kwargs: dict[str, Any]) -> R:
        neighbour = next((x for x in (*args, *kwargs.values()) if isinstance(x, Array)), None)
        for position, parameter, types in operands:
            holder, key = (
                (args, position)
                if position is not None and position < len(args)
                else (kwargs, parameter.name)
            )
            given = kwargs.get(parameter.name, parameter.default) if holder is kwargs else holder[key]  # type: ignore[index]
            if isinstance(given, types) and given is not parameter.default:
                holder[key] = neighbour = operand_array(given, neighbour)  # type: ignore[index]
            elif types is not _SEQUENCES and given is not parameter.default and not isinstance(given, Array):
                _array(given)
        return function(*args, **kwargs)

    keywords = {parameter.name for _, parameter, _ in operands}
    positions = [position for position, _, _ in operands if position is not None]

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        has_only_arrays = keywords.isdisjoint(kwargs)
        for position in positions:
            if position < len(args) and type(args[position]) is not Array:
                has_only_arrays = False
        result: R = (
            _call_as(name, function, args, kwargs)
            if has_only_arrays
            else _call_as(name, convert, (list(args), kwargs), {})
        )
        return result

    call.__name__ = name.removeprefix("random.")
    return call
