"""Special functions of real numbers, under SciPy's names. Outside a function's domain the result is NaN."""

import typing as _typing

from ._special import *

if not _typing.TYPE_CHECKING:
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
