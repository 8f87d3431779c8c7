"""Matrices with a chosen spectrum, and the measures by which their decompositions are judged."""

import os

import numpy as np
from helpers import dtypes, generator, host

FLOATS = dtypes("float32 float64 complex64 complex128")
HAS_EIG = os.environ.get("USMARRAY_VENDOR") != "intel"  # oneMKL has no routine for it


def gaussian(dtype, shape):
    rng = generator()
    values = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def exact(x):
    """In double precision, on the host."""
    x = np.asarray(host(x))
    return x.astype(complex if x.dtype.kind == "c" else float)


def adjoint(a):
    return a.conj().mT


def spectrum(kind, dtype, length):
    if kind == "ill-conditioned":
        return np.geomspace(1, 1000 * np.finfo(dtype).eps, length)
    values = np.linspace(2, 1, length)
    return values * (np.arange(length) < (length + 1) // 2) if kind == "rank-deficient" else values


def with_spectrum(dtype, shape, kind="ordinary", hermitian=False):
    """Matrices whose singular values are `spectrum`; if they are `hermitian`, so are their eigenvalues."""
    *stack, m, n = shape
    k = min(m, n)
    u, v = (np.linalg.qr(exact(gaussian(dtype, (*stack, side, k)))).Q for side in (m, n))
    a = u * spectrum(kind, dtype, k) @ adjoint(u if hermitian else v)
    return ((a + adjoint(a)) / 2 if hermitian else a).astype(dtype)


def size(a):
    return np.linalg.norm(a, axis=(-2, -1))


def assert_small(error, scale, like):
    """Each matrix of `error` is within rounding of `scale`, for a backward stable method on `like`."""
    __tracebackhide__ = True
    # LAPACK's iterations drop terms of up to 50 epsilon.
    bound = (4 * max(like.shape[-2:]) + 64) * np.finfo(like.dtype).eps * scale
    assert np.all(size(error) <= bound), f"{np.max(size(error) / bound)} times the bound"


def assert_orthonormal(columns, like):
    __tracebackhide__ = True
    count = columns.shape[-1]
    assert_small(adjoint(columns) @ columns - np.eye(count), count**0.5, like)
