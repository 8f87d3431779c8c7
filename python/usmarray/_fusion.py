"""Fusion: a function or a block whose elementwise work is deferred, and runs in few passes over memory."""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import TYPE_CHECKING, Any, cast, overload

from . import _core

__all__ = ["fuse", "fusing"]


class Fused[**P, R](_core._Fused):
    """A function that `fuse` has wrapped."""

    def __init__(self, function: Callable[P, R], exclusive: bool = False) -> None:
        if not callable(function):
            raise TypeError(
                f"fuse: expected a function, but got a {type(function).__name__}; use it as @fuse"
            )
        functools.update_wrapper(self, function)
        self._function, self._exclusive = function, bool(exclusive)
        self._method_class = None if isinstance(function, staticmethod) else _BoundFused

    if TYPE_CHECKING:

        def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R: ...
        def __get__(self, instance: object, owner: type | None = None) -> Any: ...

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Makes the call, and gives a line for each fused kernel and each function that ran on its own."""
        return _core._explain_fusion(functools.partial(self._function, *args, **kwargs), self._exclusive)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Pickles by name, as a function does, if it has taken the name of the one that it wraps."""
        name: str = getattr(self, "__qualname__", "")
        with contextlib.suppress(AttributeError):
            if operator.attrgetter(name)(sys.modules.get(self.__module__)) is self:
                if self.__module__ == "__main__" and isinstance(self._function, FunctionType):
                    return Fused, (self._twin, self._exclusive), {"__qualname__": name}
                return name
        return Fused, (self._function, self._exclusive)

    @functools.cached_property
    def _twin(self) -> FunctionType:
        """The function under a name that leads to it, for that of a script.

        So pickle can still record a name, while cloudpickle sends the code to workers that lack the script.
        """
        own = cast(FunctionType, self._function)
        twin = FunctionType(own.__code__, own.__globals__, own.__name__, own.__defaults__, own.__closure__)
        twin.__kwdefaults__, twin.__qualname__ = own.__kwdefaults__, f"{own.__qualname__}._twin"
        return twin


class _BoundFused(functools.partial[Any]):
    """A fused method, whose `explain` knows the instance too."""

    func: Fused[..., Any]

    # Each access to the method makes one of these, so they copy nothing.
    __func__ = property(lambda self: self.func)
    __self__ = property(lambda self: self.args[0])
    __name__ = property(lambda self: getattr(self.func, "__name__", ""))
    __doc__ = property(lambda self: self.func.__doc__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _BoundFused) and self.func is other.func and self.__self__ is other.__self__

    def __hash__(self) -> int:
        return hash((self.func, id(self.__self__)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _BoundFused, (self.func, self.__self__)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        return Fused.explain(self.func, *self.args, *args, **kwargs)


@overload
def fuse[**P, R](function: Callable[P, R], /, *, exclusive: bool = False) -> Fused[P, R]: ...
@overload
def fuse[**P, R](*, exclusive: bool) -> Callable[[Callable[P, R]], Fused[P, R]]: ...
def fuse(function: Callable[..., Any] | None = None, /, *, exclusive: bool = False) -> Any:
    """A version of any function that runs its elementwise work in as few passes over memory as it can.

    It behaves as the function does. Work that reads memory shared with another library is fused only with
    `exclusive`, a promise that no other library writes to it during the call. ``explain(*args)`` on the
    result makes a call and lists its kernels.
    """
    return functools.partial(Fused, exclusive=exclusive) if function is None else Fused(function, exclusive)


@contextlib.contextmanager
def fusing(*, exclusive: bool = False) -> Iterator[None]:
    """A block in which this thread's elementwise work is fused, as it is in a function under `fuse`."""
    with _core._Fusing(bool(exclusive)):
        yield
