"""Strided arrays in SYCL unified shared memory. The package is an array API 2025.12 namespace."""

import typing as _typing

from . import _loading  # first, since it explains why the library does not load

# isort: split
from . import _consumers, _signatures
from ._constants import *
from ._conversion import *
from ._core import *
from ._creation import *
from ._data_types import *
from ._devices import *
from ._elementwise import *
from ._fusion import *
from ._indexing import *
from ._inspection import *
from ._linear_algebra import *
from ._manipulation import *
from ._npy import *
from ._padding import *
from ._searching import *
from ._sets import *
from ._sorting import *
from ._statistics import *
from ._utility import *

__version__ = "0.1.0"

if not _typing.TYPE_CHECKING:
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
    _signatures.publish(globals())

    from ._numpy import methods as _methods  # last, since they are written in terms of the namespace

    _methods.install()
    _consumers.install()
    __name__ = _consumers.Name(__name__)
