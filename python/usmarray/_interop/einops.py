"""einops finds its backends among the subclasses of one class."""

from typing import Any

from einops._backends import NumpyBackend

import usmarray as xp


class Backend(NumpyBackend):
    """NumPy's backend serves, since the functions that it calls run our kernels."""

    framework_name = "usmarray"

    def is_appropriate_type(self, tensor: object) -> bool:
        return isinstance(tensor, xp.Array)

    def from_numpy(self, x: Any) -> xp.Array:
        return xp.asarray(x)

    def to_numpy(self, x: xp.Array) -> Any:
        return xp.to_numpy(x)

    def arange(self, start: int, stop: int) -> xp.Array:
        return xp.arange(start, stop)
