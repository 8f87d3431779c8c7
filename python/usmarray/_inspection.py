"""The standard's inspection API."""

import sys
from types import ModuleType

from . import _constants, _core
from ._core import Array, Device, devices
from ._data_types import DTypeKind, isdtype
from ._errors import named
from ._types import DeviceLike, DType

__all__ = ["__array_api_version__", "__array_namespace_info__"]

__array_api_version__ = "2025.12"

_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", __array_api_version__)
_SINGLE = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 complex64"
_DOUBLE = "float64 complex128"


def __array_namespace__(_x: Array, /, *, api_version: str | None = None) -> ModuleType:
    if api_version is not None and api_version not in _VERSIONS:
        raise ValueError(f"__array_namespace__: api_version is {api_version!r}; use one of {_VERSIONS}")
    return sys.modules["usmarray"]


class Info:
    """What this namespace and its devices support."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features of the standard; all are there."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    @named
    def default_device(self) -> Device:
        """Where creation functions put an array now."""
        return _core._device()

    @named
    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtypes of new arrays on a device: single precision if it has no double."""
        bits = 64 if _core._device(device).has_fp64 else 32
        floats = {"real floating": f"float{bits}", "complex floating": f"complex{2 * bits}"}
        names = floats | {"integral": "int64", "indexing": "int64"}
        return {kind: getattr(_constants, name) for kind, name in names.items()}

    def devices(self) -> tuple[Device, ...]:
        """The devices that this build can run on."""
        return tuple(device for device in devices() if device.has_kernels)

    @named
    def dtypes(self, *, device: DeviceLike | None = None, kind: DTypeKind | None = None) -> dict[str, DType]:
        """The standard's dtypes that a device supports, by name."""
        names = f"{_SINGLE} {_DOUBLE}" if _core._device(device).has_fp64 else _SINGLE
        dtypes = {name: getattr(_constants, name) for name in names.split()}
        return {name: dtype for name, dtype in dtypes.items() if kind is None or isdtype(dtype, kind)}


def __array_namespace_info__() -> Info:
    """An object that tells what this namespace and its devices support."""
    return Info()
