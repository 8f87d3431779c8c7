"""The stored form of an array. Pickles name `rebuild`, so it keeps its name and reads every version."""

import functools
import sys
from collections.abc import Sequence
from contextvars import Context
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._conversion import asarray, to_numpy
from ._core import Array, Device, DeviceNotFoundError
from ._types import UsmType

# The elements, the device's name, the USM kind and the dtype. The default device has no name, so that workers
# with a device each can trade arrays. bfloat16 is stored as its bits, since NumPy cannot send it out of band.
_VERSION = 2

# Release 0.1.0 pickled functions, methods and named tuples under the modules that defined them then.
_FORMER_MODULES = """_creation _data_types _devices _elementwise _indexing _linear_algebra _manipulation
    _npy _padding _searching _sets _sorting _statistics _utility"""
_FORMER_METHOD_MODULES = "_numpy.arithmetic _numpy.indexing _dispatch.methods _numpy.reductions _numpy.shapes"


def reduce(x: Array) -> tuple[Any, ...]:
    data = to_numpy(x, copy=True)
    device = None if x.device.str == _process_default().str else x.device.str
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
    x: Array = _core._call_as("pickle", _rebuild, fields, {})
    return x


def _rebuild(data: NDArray[Any], name: str | None, usm_type: UsmType, dtype: str) -> Array:
    if dtype == "bfloat16":
        data = data.view(_core._dtype(dtype))
    device = _named_or_default(name)
    if _core._is_forked():  # a pool's worker that raised here would die, and the pool would wait for ever
        return _core._placeholder(data.shape, dtype, device, usm_type)
    if data.dtype.char in "dD" and not device.has_fp64:
        raise TypeError(
            f"{device} has no double precision, so no {dtype}; load the array where there is, "
            "such as with USMARRAY_DEVICE=cpu, and cast it there"
        )
    return asarray(data, device=device, usm_type=usm_type)


def _named_or_default(name: str | None) -> Device:
    try:
        if name and Device(name).has_kernels:
            return Device(name)
    except DeviceNotFoundError:
        pass
    return _process_default()


def _process_default() -> Device:
    return Context().run(_core._device)  # outside any `defaults` block


def install_former_paths() -> None:
    def find(homes: Sequence[object], name: str) -> object:
        for home in homes:
            if not name.startswith("_") and hasattr(home, name):
                return getattr(home, name)
        raise AttributeError(name)

    package = sys.modules["usmarray"]
    for names, homes in (_FORMER_MODULES, [package, _core]), (_FORMER_METHOD_MODULES, [Array]):
        for path in (f"usmarray.{name}" for name in names.split()):
            module = sys.modules.setdefault(path, ModuleType(path))
            vars(module)["__getattr__"] = functools.partial(find, homes)
