"""The stored form of an array. Pickles name `rebuild`, so it keeps its name and reads every version."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._conversion import asarray, to_numpy
from ._core import Array, Device, DeviceNotFoundError
from ._types import UsmType

# 1: the elements, the device's name and the USM kind.
# 2: the default device has no name, so that workers with a device each can trade arrays. bfloat16 is stored
#    as its bits, since NumPy cannot send it out of band.
_VERSION = 2


def reduce(x: Array) -> tuple[Any, ...]:
    data = to_numpy(x, copy=True)
    device = None if x.device.str == _core._default_device().str else x.device.str
    return rebuild, (
        _VERSION,
        data.view(np.uint16) if x.dtype.kind == "V" else data,
        device,
        x.usm_type,
        x.dtype.name,
    )


def rebuild(version: int, *fields: Any) -> Array:
    if version > _VERSION:
        raise ValueError(f"pickle: the array was stored in format {version}; upgrade usmarray to read it")
    return _rebuild(*fields)


def _rebuild(data: NDArray[Any], device: str | None, usm_type: UsmType, dtype: str | None = None) -> Array:
    if dtype == "bfloat16":
        data = data.view(_core._dtype(dtype, "pickle"))
    return asarray(data, device=_named_or_default(device), usm_type=usm_type)


def _named_or_default(name: str | None) -> Device:
    try:
        if name and Device(name).has_kernels:
            return Device(name)
    except DeviceNotFoundError:
        pass
    return _core._default_device()
