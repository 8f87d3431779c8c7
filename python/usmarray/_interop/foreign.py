"""Arrays, devices and queues of other libraries, through DLPack and the two array interfaces."""

import operator
import reprlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _core
from .._core import Array, Device, ExchangeError
from .._types import DType, Options
from .streams import producer_stream, queue_capsule

_CUDA = "__cuda_array_interface__"
_SYCL = "__sycl_usm_array_interface__"
_ONE_API = 14  # DLPack's device type for SYCL


def is_foreign_array(obj: object) -> bool:
    """Whether `obj` offers one of the protocols. NumPy's arrays do, but are treated as host data."""
    return not isinstance(obj, np.ndarray) and any(
        hasattr(obj, name) for name in ("__dlpack__", _SYCL, _CUDA)
    )


def import_array(obj: Any, options: Options, copy: bool | None) -> Array:
    """Prefers the SYCL interface, which names a context, and then DLPack, which knows every dtype."""
    if (entries := getattr(obj, _SYCL, None)) is not None:
        return _import_sycl(_Interface(_SYCL, entries, obj), options, copy)
    if hasattr(obj, "__dlpack__"):
        return import_dlpack(obj, options, copy)
    return _import_cuda(_Interface(_CUDA, getattr(obj, _CUDA), obj), options, copy)


def import_dlpack(producer: Any, options: Options, copy: bool | None) -> Array:
    if hasattr(producer, "is_neg") and producer.is_neg():
        raise ExchangeError("PyTorch would export this tensor without its sign; pass its resolve_neg()")
    # A subclass may have a __dlpack__ of its own, and PyTorch's refuses a tensor that autograd follows.
    table = vars(type(producer)).get("__dlpack_c_exchange_api__")
    if table is not None and not getattr(producer, "requires_grad", False):
        shared = _core._from_table(table, producer, copy, **options)
        if shared is not None:
            return shared
    source, device = producer.__dlpack_device__(), options["sycl_queue"] or options["device"]
    stream = _core._dlpack_stream(source, device)
    asked: dict[str, Any] = {"max_version": (1, 0)}
    if device is not None and (request := _core._dlpack_request(source, device)):
        asked["dl_device"] = request
    # We copy a device's memory ourselves, in the order of our queue, and NumPy's without a second pass.
    if copy is False or (
        copy and stream is None and source[0] != _ONE_API and not isinstance(producer, np.ndarray)
    ):
        asked["copy"] = copy
    capsule = _export(producer, stream, asked)
    return _core._from_capsule(capsule, producer_stream(producer, source), copy, **options)


def _export(producer: Any, stream: int | None, asked: dict[str, Any]) -> object:
    try:
        return producer.__dlpack__(stream=stream, **asked)
    except TypeError:  # a producer from before DLPack 1.0
        return producer.__dlpack__(stream=stream)
    except BufferError:
        if not asked.get("copy"):
            raise
        return _export(producer, stream, asked | {"copy": None})  # it cannot copy, but we can


def foreign_device(obj: Any, address: int | None = None) -> Device | None:
    """The device that a SYCL object of another library stands for. A context needs an `address` in it."""
    dpctl = sys.modules.get("dpctl")
    if dpctl and isinstance(obj, dpctl.SyclDevice):
        obj = dpctl.get_device_cached_queue(obj)
    if dpctl and isinstance(obj, dpctl.SyclContext) and address is None:
        return None
    if hasattr(obj, "sycl_queue") and not hasattr(obj, "shape"):  # dpctl.tensor.Device
        obj = obj.sycl_queue
    if hasattr(obj, "_get_capsule"):
        obj = obj._get_capsule()
    return _core._device_from_capsule(obj, address) if type(obj).__name__ == "PyCapsule" else None


class _Memory(NamedTuple):
    """The binding converts it to the C++ structure."""

    address: int
    dtype: DType
    shape: list[int]
    byte_strides: list[int] | None  # None for C order
    writeable: bool
    owner: object


@dataclass
class _Interface:
    """An interface dictionary. Nothing in it is trusted."""

    name: str
    entries: Any
    owner: object

    def refuse(self, key: str, wanted: str) -> NoReturn:
        found = f"is {reprlib.repr(self.entries[key]):.80}" if key in self.entries else "is missing"
        raise ValueError(f"{key!r} in {self.name} {found}; it must be {wanted}")

    def integer(self, key: str, value: Any, wanted: str, low: int = -(2**63), high: int = 2**63) -> int:
        if (
            not hasattr(value, "__index__")
            or isinstance(value, bool)
            or not low <= operator.index(value) < high
        ):
            self.refuse(key, wanted)
        return operator.index(value)

    def integers(self, key: str, wanted: str, count: int | None = None) -> list[int]:
        values = self.entries.get(key)
        if not isinstance(values, tuple | list) or count not in (None, len(values)):
            self.refuse(key, wanted)
        return [self.integer(key, value, wanted) for value in values]

    def dtype(self) -> DType:
        typestr = self.entries.get("typestr")
        try:
            return _core._dtype(typestr if isinstance(typestr, str) else None)
        except TypeError:
            self.refuse("typestr", 'a numeric type in native byte order, such as "<f4"')

    def memory(self, versions: range, *, in_elements: bool) -> _Memory:
        if not isinstance(self.entries, Mapping):
            raise TypeError(f"{self.name} is a {type(self.entries).__name__}, not a dictionary")
        wanted = f"from {versions[0]} to {versions[-1]}"
        self.integer("version", self.entries.get("version"), wanted, versions.start, versions.stop)
        if self.entries.get("mask") is not None:
            self.refuse("mask", "None")
        data, wanted = self.entries.get("data"), "an address and whether it is read-only"
        if not isinstance(data, tuple | list) or len(data) != 2:
            self.refuse("data", wanted)
        address = self.integer("data", data[0], wanted, low=0)
        dtype = self.dtype()
        shape = self.integers("shape", "a tuple of integers")

        strides = None
        unit = dtype.itemsize if in_elements else 1
        if self.entries.get("strides") is not None:
            wanted = "None, or an integer for each axis"
            strides = [unit * step for step in self.integers("strides", wanted, len(shape))]
        if in_elements:
            offset = unit * self.integer("offset", self.entries.get("offset", 0), "an integer")
            address = self.integer("offset", address + offset, "within the memory", low=0)
        return _Memory(
            address, dtype, shape, strides, not data[1] or _is_dpctl_memory(self.owner), self.owner
        )


def _is_dpctl_memory(obj: object) -> bool:
    """These blocks are always writable, and their interface has its flag the wrong way round."""
    memory = sys.modules.get("dpctl.memory")
    return memory is not None and isinstance(
        obj, memory.MemoryUSMDevice | memory.MemoryUSMShared | memory.MemoryUSMHost
    )


def _import_cuda(interface: _Interface, options: Options, copy: bool | None) -> Array:
    memory = interface.memory(range(4), in_elements=False)
    stream = interface.entries.get("stream")
    if stream is not None:
        stream = interface.integer("stream", stream, "None, or a stream from 1 up", low=1)
    return _core._from_cuda(memory, stream, copy, **options)


def _import_sycl(interface: _Interface, options: Options, copy: bool | None) -> Array:
    memory = interface.memory(range(1, 2), in_elements=True)
    syclobj = interface.entries.get("syclobj")
    device = (
        Device(syclobj) if isinstance(syclobj, str) else foreign_device(syclobj, interface.entries["data"][0])
    )
    if device is None:
        interface.refuse("syclobj", "a filter string, a queue, a context, or a capsule of one")
    return _core._from_usm(memory, device, queue_capsule(syclobj), copy, **options)
