"""Where `np.linalg.name(x)` leads. This module is imported at the first such call."""

from collections.abc import Callable
from typing import Any

import numpy as np

import usmarray as xp

from .. import linalg
from .._core import Array
from .._errors import named
from .._linalg import EigResult
from .._numpy.rules import cast
from .._types import Operand

_UNSET: Any = object()


def pinv(
    a: Array, rcond: Operand | None = None, hermitian: bool = False, *, rtol: Operand | None = _UNSET
) -> Array:
    """NumPy's default tolerance is not the standard's, and counts on double precision."""
    if rtol is _UNSET:
        rcond, rtol = 1e-15 if rcond is None and a.device.has_fp64 else rcond, None
    inverse = linalg.pinv(cast(a, xp.result_type(a, xp.float64)), rcond, hermitian, rtol=rtol)
    return cast(inverse, xp.result_type(a, 1.0))


def _as_numpy_would(x: Array, eigenvalues: Array) -> Callable[[Array], Array]:
    """Before 2.5, NumPy's results are real if a real matrix has only real eigenvalues."""
    is_real = (
        np.lib.NumpyVersion(np.__version__) < "2.5.0" and x.dtype.kind != "c" and not xp.any(eigenvalues.imag)
    )
    return lambda result: xp.copy(result.real) if is_real else result


def eig(a: Array) -> EigResult:
    result = linalg.eig(a)
    return EigResult(*map(_as_numpy_would(a, result.eigenvalues), result))


def eigvals(a: Array) -> Array:
    eigenvalues = linalg.eigvals(a)
    return _as_numpy_would(a, eigenvalues)(eigenvalues)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{
        getattr(np.linalg, name): getattr(linalg, name)
        for name in np.linalg.__all__
        if hasattr(linalg, name) and name.islower()
    },
    **{getattr(np.linalg, variant.__name__): named(variant) for variant in (pinv, eig, eigvals)},
}
