"""The stored form of an array. Pickles name `rebuild`, so it keeps its name and reads every version."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._conversion import asarray, to_numpy
from ._core import Array, Device, DeviceNotFoundError
from ._devices import Options
from ._types import UsmType

# The elements, the device's name, the USM kind and the dtype. The default device has no name, so that workers
# with a device each can trade arrays. bfloat16 is stored as its bits, since NumPy cannot send it out of band.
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
    if version != _VERSION:
        remedy = "upgrade usmarray to read it" if version > _VERSION else "no release wrote it"
        raise ValueError(f"pickle: the array was stored in format {version}; {remedy}")
    return _rebuild(*fields)


def _rebuild(data: NDArray[Any], name: str | None, usm_type: UsmType, dtype: str) -> Array:
    if dtype == "bfloat16":
        data = data.view(_core._dtype(dtype, "pickle"))
    device = _named_or_default(name)
    # A pool's worker that raised here would die with its task, and the pool would wait for ever.
    stand_in = _core._pickle_stand_in(data.shape, Options(dtype, device, usm_type))
    if stand_in is not None:
        return stand_in
    if data.dtype.char in "dD" and not device.has_fp64:
        raise TypeError(
            f"pickle: {device} has no double precision, so no {dtype}; load the array where there is, "
            "such as with USMARRAY_DEVICE=cpu, and cast it there"
        )
    return asarray(data, device=device, usm_type=usm_type)


def _named_or_default(name: str | None) -> Device:
    try:
        if name and Device(name).has_kernels:
            return Device(name)
    except DeviceNotFoundError:
        pass
    return _core._default_device()
