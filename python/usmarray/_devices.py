"""Where new arrays go, and timing."""

import atexit
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from . import _core
from ._core import Device, synchronize
from ._types import DeviceLike, UsmType

__all__ = ["Timer", "defaults"]


@contextmanager
def defaults(*, device: DeviceLike | None = None, usm_type: UsmType | None = None) -> Iterator[None]:
    """Within the block, creation functions in this thread or task use this device and USM kind."""
    token = _core._call_as("defaults", _core._set_defaults, (device, usm_type), {})
    try:
        yield
    finally:
        token.var.reset(token)


class Timer:
    """Times the work queued on a device within a ``with`` block, by waiting at its start and its end."""

    def __init__(self, device: DeviceLike | None = None) -> None:
        self.device: Device = _core._call_as("Timer", _core._device, (device,), {})
        self.seconds = 0.0
        """Until the work of the last block had ended."""
        self.host_seconds = 0.0
        """Until the last block had queued its work."""

    def __enter__(self) -> Self:
        synchronize(self.device)
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.host_seconds = time.perf_counter() - self._start
        synchronize(self.device)
        self.seconds = time.perf_counter() - self._start


@atexit.register
def _finish(process: int = os.getpid()) -> None:
    # Imported memory is owned by Python objects, so work on it has to end while Python still runs.
    # After Ctrl-C, Python ends the process by that signal, and the work with it.
    if os.getpid() == process and not isinstance(getattr(sys, "last_exc", None), KeyboardInterrupt):
        synchronize()
