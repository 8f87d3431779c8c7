"""The standard's `linalg` extension, and NumPy's `norm`, `lstsq`, `cond` and `multi_dot`.

The last two axes of an array are a matrix, and the others a stack of them.
"""

import typing as _typing

from numpy.linalg import LinAlgError as LinAlgError

from ._core import matmul as matmul
from ._core import matrix_transpose as matrix_transpose
from ._core import tensordot as tensordot
from ._core import vecdot as vecdot
from ._linalg import *

if not _typing.TYPE_CHECKING:
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
