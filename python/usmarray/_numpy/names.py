"""The names that have no function of their own: second names, NumPy's own objects, and those that are left
out.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

# These concern dtypes, subscripts or printing, and never the elements of an array.
from numpy import (
    complexfloating,
    dtype,
    exceptions,
    floating,
    generic,
    get_printoptions,
    index_exp,
    inexact,
    integer,
    isscalar,
    iterable,
    ndindex,
    number,
    printoptions,
    s_,
    set_printoptions,
    signedinteger,
    unsignedinteger,
)  # fmt: skip

from .._conversion import asarray as asanyarray
from .._core import Array as ndarray
from .._core import abs as absolute
from .._core import acos as arccos
from .._core import acosh as arccosh
from .._core import asin as arcsin
from .._core import asinh as arcsinh
from .._core import atan as arctan
from .._core import atanh as arctanh
from .._core import bitwise_invert as bitwise_not
from .._core import bitwise_invert as invert
from .._core import conj as conjugate
from .._core import max as amax
from .._core import min as amin
from .elementwise import deg2rad as radians
from .elementwise import rad2deg as degrees
from .ufunc import atan2 as arctan2
from .ufunc import bitwise_left_shift as left_shift
from .ufunc import bitwise_right_shift as right_shift
from .ufunc import divide as true_divide
from .ufunc import remainder as mod

__all__ = [
    "absolute", "amax", "amin", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "asanyarray", "bitwise_not", "complexfloating", "conjugate", "degrees", "dtype", "errstate", "exceptions",
    "floating", "generic", "get_printoptions", "index_exp", "inexact", "integer", "invert", "isscalar",
    "iterable", "left_shift", "mod", "ndarray", "ndindex", "number", "printoptions", "radians", "right_shift",
    "s_", "set_printoptions", "signedinteger", "true_divide", "unsignedinteger",
]  # fmt: skip

_REMEDIES = {
    "str_ bytes_ object_ void char strings datetime64 timedelta64 recarray rec": "arrays hold only numbers; "
    "keep other data in NumPy",
    "longdouble clongdouble float128 complex256": "the widest dtypes are float64 and complex128",
    "ma": "use where= or NaNs in place of masked arrays",
    "matrix asmatrix bmat": "use arrays of two dimensions, with @ and block",
    "nditer ndenumerate": "use ndindex",
    "vectorize frompyfunc": "write the function with array operations, and decorate it with fuse",
    "poly1d polynomial": "use polyval and polyfit",
    "loadtxt genfromtxt fromfile fromstring memmap": "read the file with NumPy, and pass the result to "
    "asarray",
    "savetxt": "pass asnumpy(x) to NumPy's",
    "seterr geterr": "floating-point errors give NaN or infinity and never warn; test with isfinite",
}


def missing(name: str) -> AttributeError:
    """The error for a name that the package lacks."""
    remedy = next((remedy for names, remedy in _REMEDIES.items() if name in names.split()), None)
    if remedy is None and not name.startswith("_") and name in dir(np):
        remedy = f"use numpy.{name} on asnumpy(x), and asarray on its result"
    return AttributeError(
        f"module 'usmarray' has no attribute {name!r}" + (f": {remedy}" if remedy else ""), name=name
    )


@contextlib.contextmanager
def errstate(**handling: Any) -> Iterator[None]:
    """NumPy's block for floating-point errors.

    Operations on arrays never warn, and cannot be made to raise.
    """
    if unkept := {kind: how for kind, how in handling.items() if how in ("raise", "call", "log")}:
        raise ValueError(f"errstate: kernels cannot do {unkept}; test the results with isfinite")
    with np.errstate(**handling):
        yield
