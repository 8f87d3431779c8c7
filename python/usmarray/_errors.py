"""An error names the function that the user called."""

import functools
import inspect
from collections.abc import Callable

from ._core import Array, _array, _call_as


def named[**P, R](function: Callable[P, R], name: str = "") -> Callable[P, R]:
    """Gives a Python function the errors of a compiled one. Every public function and method gets this.

    Those about arguments begin with its name, whichever function within it raises them, unless it is called
    by another such function. A parameter that is annotated as an Array takes nothing else.
    """
    name, parameters = name or function.__name__, inspect.signature(function).parameters.values()
    arrays = [(i, parameter.name) for i, parameter in enumerate(parameters) if parameter.annotation is Array]

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        for i, keyword in arrays:
            given = args[i] if i < len(args) else kwargs.get(keyword, inspect.Parameter.empty)
            if not isinstance(given, Array) and given is not inspect.Parameter.empty:
                _call_as(name, _array, (given,), {})
        result: R = _call_as(name, function, args, kwargs)
        return result

    call.__name__ = name
    return call
