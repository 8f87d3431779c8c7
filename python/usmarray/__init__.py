"""Strided arrays in SYCL unified shared memory. The package is an array API 2025.12 namespace."""

import importlib as _importlib
import inspect as _inspect
import typing as _typing

from . import _loading  # first, since it explains why the library does not load

# isort: split
from . import _conversion, _core, _errors, _pickling, _vendors
from ._constants import *
from ._conversion import *
from ._core import *
from ._data_types import *
from ._devices import *
from ._fusion import *
from ._inspection import *
from ._interop import consumers as _consumers
from ._interop import foreign as _foreign
from ._interop import streams as _streams
from ._io.npy import *
from ._numpy.creation import *
from ._numpy.elementwise import *
from ._numpy.indexing import *
from ._numpy.linear_algebra import *
from ._numpy.manipulation import *
from ._numpy.sets import *
from ._numpy.statistics import *

__version__ = "0.1.0"

if _typing.TYPE_CHECKING:
    from . import linalg as linalg
else:

    def __getattr__(name: str) -> _typing.Any:
        """The second library is loaded at first use."""
        if name == "linalg":
            return _importlib.import_module("usmarray.linalg")
        raise AttributeError(f"module 'usmarray' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals().keys() | {"linalg"}]

    __all__ = sorted(name for name in globals() if not name.startswith("_"))
    for _name in __all__:
        if _inspect.isfunction(globals()[_name]):
            globals()[_name] = _errors.named(globals()[_name])
        if callable(globals()[_name]):
            globals()[_name].__module__ = "usmarray"  # the path that pickles record

    from ._numpy import methods as _methods  # last, since its tables refer to the whole namespace

    _core._set_hooks(
        _conversion.index_array,
        _conversion.assigned_array,
        _foreign.foreign_device,
        _streams.current_streams,
        _vendors.preload,
    )
    _methods.install()
    _pickling.install_former_paths()
    _consumers.install()
    __name__ = _consumers.Name(__name__)
