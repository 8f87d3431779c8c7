"""Makes the compiled functions and classes look like ones written in Python."""

import functools
import inspect
from typing import Any

from . import _core

_METHODS = ("item", "to_device", "__array_namespace__", "__dlpack__", "__dlpack_device__")


def _signature(function: Any) -> inspect.Signature:
    """The signature that nanobind holds as text, with its annotations left as strings."""
    scope: dict[str, Any] = {}
    exec(f"from __future__ import annotations\n{function.__nb_signature__[0][0]}: pass", scope)
    return inspect.signature(scope[function.__name__])


def _as_builtin(function: Any) -> object:
    """A built-in function states its signature in its docstring, and calling it runs no Python code."""
    signature = _signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    doc = f"{function.__name__}{inspect.Signature(bare)}\n--\n\n{function.__nb_signature__[0][1]}"
    return _core._as_builtin(function, function.__name__, doc)


def _as_method(compiled: Any) -> object:
    @functools.wraps(compiled)
    def method(*args: object, **kwargs: object) -> object:
        return compiled(*args, **kwargs)

    method.__dict__["__signature__"] = _signature(compiled)
    return method


def publish(namespace: dict[str, Any]) -> None:
    """Let inspect.signature and pickle work on the package's public names."""
    for name in namespace["__all__"]:
        if isinstance(namespace[name], type):
            namespace[name].__module__ = "usmarray"
        elif hasattr(namespace[name], "__nb_signature__"):
            namespace[name] = _as_builtin(namespace[name])
    for name in _METHODS:
        setattr(_core.Array, name, _as_method(getattr(_core.Array, name)))
