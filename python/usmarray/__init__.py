"""Strided arrays in SYCL unified shared memory.

The package is an array API 2025.12 namespace, and much of NumPy's.
"""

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
from ._io.npz import *
from ._numpy.binary import divmod as divmod
from ._numpy.creation import *
from ._numpy.einsum import *
from ._numpy.elementwise import *
from ._numpy.grids import *
from ._numpy.histograms import *
from ._numpy.indexing import *
from ._numpy.joining import *
from ._numpy.linear_algebra import *
from ._numpy.manipulation import *
from ._numpy.names import *
from ._numpy.names import missing as _missing
from ._numpy.padding import *
from ._numpy.quantiles import *
from ._numpy.sets import *
from ._numpy.signals import *
from ._numpy.statistics import *
from ._numpy.ufunc import *

__version__ = "0.1.0"

if _typing.TYPE_CHECKING:
    from . import fft as fft
    from . import lib as lib
    from . import linalg as linalg
    from . import random as random
    from . import special as special
    from . import testing as testing
else:
    _SUBMODULES = "fft", "lib", "linalg", "random", "special", "testing"

    def __getattr__(name: str) -> _typing.Any:
        """The submodules, and with them the second library, are loaded at first use."""
        if name not in _SUBMODULES:
            raise _missing(name)
        try:
            return _importlib.import_module(f"usmarray.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"usmarray._{name}":
                raise
            raise AttributeError(f"this build has no {name}; make the full one with ./dev build") from None

    def __dir__() -> list[str]:
        return [*{*globals(), *_SUBMODULES}]

    __all__ = sorted(name for name in globals() if not name.startswith("_"))
    for _name in __all__:
        _member = globals()[_name]
        if (
            str(getattr(_member, "__module__", "")).startswith("usmarray")
            and getattr(_member, "__name__", "") == _name
        ):
            globals()[_name] = _errors.named(_member) if _inspect.isfunction(_member) else _member
            globals()[_name].__module__ = "usmarray"  # the path that pickles record
    for _name in __all__:  # a second name is the same object as the first
        if _inspect.isfunction(_member := globals()[_name]) and _member.__module__.startswith("usmarray."):
            globals()[_name] = globals()[_member.__name__]

    from ._dispatch import functions as _functions  # last, since their tables refer to the whole namespace
    from ._dispatch import methods as _methods

    _core._set_hooks(
        construct=_conversion.construct,
        operand_array=_conversion.operand_array,
        numpy_position=_functions.position_in_numpy,
        index_array=_conversion.index_array,
        assigned_array=_conversion.assigned_array,
        foreign_device=_foreign.foreign_device,
        current_streams=_streams.current_streams,
        preload_library=_vendors.preload,
    )
    _methods.install()
    _pickling.install_former_paths()
    _consumers.install()
    __name__ = _consumers.Name(__name__)
