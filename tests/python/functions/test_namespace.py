"""Signatures, constants and the inspection API."""

import inspect
import math

import numpy as np
import reference
from helpers import STANDARD_DTYPES, each

import usmarray as xp

# A function may have further keywords.
SIGNATURES = {
    **dict.fromkeys(reference.UNARY - {"angle"}, lambda x, /, *, out=None, order="K": ...),
    **dict.fromkeys(reference.BINARY, lambda x1, x2, /, *, out=None, order="K": ...),
    **dict.fromkeys(reference.REDUCTIONS, lambda x, /, *, axis=None, keepdims=False, out=None: ...),
    **dict.fromkeys(["sort", "argsort"], lambda x, /, *, axis=-1, descending=False, stable=True: ...),
    "allclose": lambda a, b, /, *, rtol=1e-5, atol=1e-8, equal_nan=False: ...,
    "angle": lambda z, deg=False, *, out=None, order="K": ...,
    "arange": lambda start, stop=None, step=1, *, dtype=None, device=None, usm_type=None: ...,
    "asarray": lambda obj, /, *, dtype=None, copy=None, order="K", device=None, sycl_queue=None: ...,
    "bincount": lambda x, /, weights=None, minlength=0: ...,
    "clip": lambda x, /, min=None, max=None, *, out=None, order="K": ...,
    "copy": lambda x, /, *, order="K": ...,
    "matmul": lambda x1, x2, /, *, out=None: ...,
    "median": lambda x, /, *, axis=None, keepdims=False: ...,
    "put": lambda x, indices, values, /, *, axis=None, mode="raise": ...,
    "reshape": lambda x, /, shape, *, copy=None, order="C": ...,
    "take": lambda x, indices, /, *, axis=None, mode="raise": ...,
    "top_k": lambda x, k, /, *, axis=-1, mode="largest": ...,
    "zeros": lambda shape, *, dtype=None, order="C", device=None, usm_type=None, sycl_queue=None: ...,
}


def parameters(function):
    """Names, whether they work as keywords, and defaults."""
    listed = inspect.signature(function).parameters.values()
    return {(p.name, p.kind != p.POSITIONAL_ONLY, p.default) for p in listed}


def is_our_callable(name):
    member = getattr(xp, name)
    return callable(member) and not isinstance(member, np.dtype) and member is not getattr(np, name, None)


@each("name", sorted(name for name in xp.__all__ if is_our_callable(name)))
def test_public_names_explain_themselves(name):
    member = getattr(xp, name)
    prose = [line for line in (inspect.getdoc(member) or "").splitlines() if not line.startswith(f"{name}(")]
    assert any(prose), "no docstring"
    if not inspect.isclass(member):
        assert getattr(xp, member.__name__) is member
        assert not {"args", "kwargs"} & inspect.signature(member).parameters.keys()


def test_signatures_are_the_documented_ones():
    for name, model in SIGNATURES.items():
        assert parameters(model) - parameters(getattr(xp, name)) == set(), name


def test_constants():
    assert (xp.e, xp.pi, xp.inf, xp.newaxis) == (math.e, math.pi, math.inf, None)
    assert math.isnan(xp.nan)


def test_arrays_lead_to_the_namespace():
    x = xp.ones(1)
    assert xp.__array_api_version__ == "2025.12"
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2025.12") is xp


def test_inspection():
    info, device = xp.__array_namespace_info__(), xp.ones(1).device
    assert info.default_device() == device and info.devices() == xp.devices()
    assert info.default_dtypes(device=device) == {
        "real floating": xp.float64,
        "complex floating": xp.complex128,
        "integral": xp.int64,
        "indexing": xp.int64,
    }
    assert info.dtypes(device=device).items() >= {dtype.name: dtype for dtype in STANDARD_DTYPES}.items()
    assert info.dtypes(kind=("bool", "complex floating")).keys() == {"bool", "complex64", "complex128"}
    capabilities = info.capabilities()
    assert capabilities["boolean indexing"] is capabilities["data-dependent shapes"] is True
    ndim = capabilities["max dimensions"] or 64
    assert (xp.ones((1,) * ndim) + 1).ndim == ndim
