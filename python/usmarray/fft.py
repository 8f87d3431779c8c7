"""The standard's `fft` extension, and NumPy's forms for two axes."""

import typing as _typing

from ._fft import *

if not _typing.TYPE_CHECKING:
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
