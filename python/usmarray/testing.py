"""NumPy's assertions, for arrays on any device. They compare copies on the host."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._conversion import to_numpy
from ._core import Array

__all__ = [
    "assert_allclose",
    "assert_almost_equal",
    "assert_array_almost_equal",
    "assert_array_equal",
    "assert_array_less",
    "assert_equal",
]


def _on_host(value: Any) -> Any:
    if isinstance(value, Array):
        return to_numpy(value)
    if isinstance(value, dict):
        return {key: _on_host(item) for key, item in value.items()}
    return [_on_host(item) for item in value] if isinstance(value, list | tuple) else value


def _for_our_arrays(assertion: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(assertion, ("__name__", "__doc__"))
    def check(*arguments: Any, **keywords: Any) -> None:
        __tracebackhide__ = True
        assertion(*_on_host(arguments), **_on_host(keywords))

    return check


assert_allclose = _for_our_arrays(np.testing.assert_allclose)
assert_almost_equal = _for_our_arrays(np.testing.assert_almost_equal)
assert_array_almost_equal = _for_our_arrays(np.testing.assert_array_almost_equal)
assert_array_equal = _for_our_arrays(np.testing.assert_array_equal)
assert_array_less = _for_our_arrays(np.testing.assert_array_less)
assert_equal = _for_our_arrays(np.testing.assert_equal)
