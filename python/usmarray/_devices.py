"""Devices, where new arrays go, and the memory pools."""

import atexit
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Self, get_args

from . import _core
from ._core import Device, MemoryStats
from ._types import DeviceLike, DTypeLike, Order, QueueLike, UsmType

__all__ = ["Timer", "defaults", "devices", "memory_stats", "release_memory", "synchronize"]


class Options(NamedTuple):
    """The properties of a new array, in the order of the C++ structure."""

    dtype: DTypeLike | None = None
    device: DeviceLike | None = None
    usm_type: UsmType | None = None
    sycl_queue: QueueLike | None = None
    order: Order = "K"


_defaults: ContextVar[tuple[Device | None, UsmType | None]] = ContextVar("usmarray", default=(None, None))


def new_options(
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    usm_type: UsmType | None,
    sycl_queue: QueueLike | None,
    order: Order = "K",
) -> Options:
    """Options for an array that has no other to follow: what is left out comes from `defaults`."""
    preferred_device, preferred_usm_type = _defaults.get()
    if device is None and sycl_queue is None:
        device = preferred_device
    return Options(dtype, device, preferred_usm_type if usm_type is None else usm_type, sycl_queue, order)


def chosen_device(function: str, device: DeviceLike | None = None) -> Device:
    """`device`, or else the one that creation functions would use."""
    if device is not None:
        return _core._device(device, function)
    return _defaults.get()[0] or _core._default_device()


@contextmanager
def defaults(*, device: DeviceLike | None = None, usm_type: UsmType | None = None) -> Iterator[None]:
    """Within the block, creation functions in this thread or task use this device and USM kind."""
    if usm_type is not None and usm_type not in get_args(UsmType.__value__):
        raise ValueError(f"defaults: usm_type is {usm_type!r}; use one of 'device', 'shared', 'host'")
    outer_device, outer_usm_type = _defaults.get()
    chosen = outer_device if device is None else chosen_device("defaults", device)
    token = _defaults.set((chosen, usm_type or outer_usm_type))
    try:
        yield
    finally:
        _defaults.reset(token)


def devices() -> tuple[Device, ...]:
    """Every device, in a stable order: GPUs, then the CPU, then the rest."""
    return tuple(_core._devices())


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait for the queue of `device`, or for every queue, and raise what went wrong on them."""
    _core._synchronize(device)


def memory_stats(device: DeviceLike | None = None) -> MemoryStats:
    """What the pools of a device hold, over all its queues and USM kinds."""
    return _core._memory_stats(chosen_device("memory_stats", device))


def release_memory(device: DeviceLike | None = None) -> None:
    """Return cached memory to the driver, on `device` or everywhere."""
    _core._release_memory(device)


class Timer:
    """Times the work queued on a device within a ``with`` block, by waiting at its start and its end."""

    def __init__(self, device: DeviceLike | None = None) -> None:
        self.device = chosen_device("Timer", device)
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
