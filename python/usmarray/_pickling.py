"""The stored form of an array. Pickles name `rebuild`, so it keeps its name and reads every version."""

from typing import Any

from numpy.typing import NDArray

from ._conversion import asarray, to_numpy
from ._core import Array, Device, DeviceNotFoundError
from ._types import UsmType

_VERSION = 1


def reduce(x: Array) -> tuple[Any, ...]:
    return rebuild, (_VERSION, to_numpy(x, copy=True), x.device.str, x.usm_type)


def rebuild(version: int, data: NDArray[Any], device: str, usm_type: UsmType) -> Array:
    """The array on the device that it was stored from, or on the default one if this machine lacks that."""
    if version > _VERSION:
        raise ValueError(f"pickle: the array was stored in format {version}; upgrade usmarray to read it")
    try:
        usable = Device(device).has_kernels
    except DeviceNotFoundError:
        usable = False
    return asarray(data, device=device if usable else None, usm_type=usm_type)
