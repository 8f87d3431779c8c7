"""Each factorisation gives back its matrix, for ill-conditioned and rank-deficient ones too."""

import itertools

import numpy as np
import pytest
from helpers import LAYOUTS, arrange, each, host
from matrices import (
    FLOATS,
    HAS_EIG,
    adjoint,
    assert_orthonormal,
    assert_small,
    exact,
    gaussian,
    size,
    spectrum,
    with_spectrum,
)

import usmarray as xp
from usmarray import linalg

KINDS = ["ordinary", "ill-conditioned", "rank-deficient"]
# On either side of where a CPU or a GPU goes from our kernels to the library, or to another of its routines.
SQUARES = [
    (1, 1),
    (2, 2),
    (300, 3, 3),
    (2, 3, 4, 4),
    (5, 8, 8),
    (9, 9),
    (7, 17, 17),
    (32, 32),
    (2, 33, 33),
    (5, 70, 70),
    (130, 130),
]
SHAPES = [*SQUARES, (5, 1), (1, 5), (4, 7, 3), (4, 3, 7), (200, 40), (2, 66, 90)]


def cases(dtype, shapes, kind="ordinary", hermitian=False):
    """Our array in some layout, and its values."""
    for shape, layout in zip(shapes, itertools.cycle(LAYOUTS[:-1])):
        x = arrange(with_spectrum(dtype, shape, kind, hermitian), layout)
        yield x, exact(x)


def results(x, *arrays, dtypes=None):
    for result, dtype in zip(arrays, dtypes or [x.dtype] * len(arrays), strict=True):
        assert result.dtype == dtype and result.flags.c_contiguous and result.flags.writeable
    return map(exact, arrays)


@pytest.mark.gpu_schedule(half=0)
@each("dtype", FLOATS)
def test_stacks_of_small_systems(dtype):
    for x, a in cases(dtype, [(300, 3, 3), (9, 7, 7), (5, 30, 30), (4, 100, 100)], hermitian=True):
        [inverse], [lower] = results(x, linalg.inv(x)), results(x, linalg.cholesky(x))
        assert_small(a @ inverse - np.eye(a.shape[-1]), size(a) * size(inverse), x)
        assert_small(lower @ adjoint(lower) - a, size(a), x)
        np.testing.assert_allclose(exact(linalg.det(x)), np.linalg.det(a), 1000 * np.finfo(dtype).eps)


@each("kind", KINDS[:2])
@each("dtype", FLOATS)
def test_solve_and_inv(dtype, kind):
    for x, a in cases(dtype, SQUARES, kind):
        n = a.shape[-1]
        for shape in (n,), (n, 3), (*a.shape[:-1], 20), (2, *[1] * (a.ndim - 2), n, 2):
            b = gaussian(dtype, shape)
            [solution] = results(x, linalg.solve(x, arrange(b, "stepped")))
            assert solution.shape == np.linalg.solve(a, b).shape
            if b.ndim == 1:
                b, solution = b[:, None], solution[..., None]
            assert_small(a @ solution - b, size(a) * size(solution), x)
        [inverse] = results(x, linalg.inv(x))
        assert_small(a @ inverse - np.eye(n), size(a) * size(inverse), x)


@each("dtype", FLOATS)
def test_determinants(dtype):
    tolerance = 1000 * np.finfo(dtype).eps
    for x, a in cases(dtype, SQUARES):
        [det] = results(x, linalg.det(x))
        sign, logarithm = results(x, *linalg.slogdet(x), dtypes=[dtype, np.finfo(dtype).dtype])
        np.testing.assert_allclose(det, np.linalg.det(a), tolerance)
        np.testing.assert_allclose(sign * np.exp(logarithm), np.linalg.det(a), tolerance)
        np.testing.assert_allclose(abs(sign), 1, tolerance if dtype.kind == "c" else 0)


@each("upper", [False, True])
@each("kind", KINDS[:2])
@each("dtype", FLOATS)
def test_cholesky_reads_one_triangle(dtype, kind, upper):
    triangle = np.triu if upper else np.tril
    for x, a in cases(dtype, SQUARES, kind, hermitian=True):
        half = xp.asarray(np.where(triangle(np.ones(a.shape, bool)), host(x), np.nan))
        [factor] = results(x, linalg.cholesky(half, upper=upper))
        assert np.array_equal(factor, triangle(factor))
        assert_small((adjoint(factor) @ factor if upper else factor @ adjoint(factor)) - a, size(a), x)


@each("mode", ["reduced", "complete"])
@each("kind", KINDS)
@each("dtype", FLOATS)
def test_qr(dtype, kind, mode):
    for x, a in cases(dtype, SHAPES, kind):
        q, r = results(x, *linalg.qr(x, mode=mode))
        assert [q.shape, r.shape] == [part.shape for part in np.linalg.qr(a, mode)]
        assert np.array_equal(r, np.triu(r))
        assert np.array_equal(host(linalg.qr(x, mode="r")), r[..., : min(a.shape[-2:]), :])
        assert_small(q @ r - a, size(a), x)
        assert_orthonormal(q, x)


@each("upper", [False, True])
@each("kind", KINDS)
@each("dtype", FLOATS)
def test_eigh_reads_one_triangle(dtype, kind, upper):
    triangle, name = (np.triu, "U") if upper else (np.tril, "L")
    real = np.finfo(dtype).dtype
    for x, a in cases(dtype, SQUARES, kind, hermitian=True):
        half = xp.asarray(np.where(triangle(np.ones(a.shape, bool)), host(x), np.nan))
        w, v, alone = results(
            x, *linalg.eigh(half, name), linalg.eigvalsh(half, name), dtypes=[real, dtype, real]
        )
        for values in w, alone:
            assert_small((values - spectrum(kind, dtype, a.shape[-1])[::-1])[..., None], size(a), x)
        assert_small(a @ v - v * w[..., None, :], size(a), x)
        assert_orthonormal(v, x)


@pytest.mark.skipif(not HAS_EIG, reason="oneMKL has no eig")
@each("kind", KINDS)
@each("dtype", FLOATS)
def test_eig(dtype, kind):
    for x, a in cases(dtype, [(30, 3, 3), *SQUARES[:2], *SQUARES[3:]], kind):
        w, v, alone = results(x, *linalg.eig(x), linalg.eigvals(x), dtypes=[np.result_type(dtype, 1j)] * 3)
        assert_small(a @ v - v * w[..., None, :], size(a), x)
        np.testing.assert_allclose(np.linalg.norm(v, axis=-2), 1, 100 * np.finfo(dtype).eps)
        assert_small((alone.sum(-1) - np.linalg.trace(a))[..., None, None], size(a), x)


@each("full", [False, True])
@each("kind", KINDS)
@each("dtype", FLOATS)
def test_svd(dtype, kind, full):
    real = np.finfo(dtype).dtype
    for x, a in cases(dtype, SHAPES, kind):
        u, s, vh, alone = results(
            x, *linalg.svd(x, full_matrices=full), linalg.svdvals(x), dtypes=[dtype, real] * 2
        )
        assert [u.shape, s.shape, vh.shape] == [part.shape for part in np.linalg.svd(a, full)]
        k = s.shape[-1]
        for values in s, alone:
            assert_small((values - spectrum(kind, dtype, k))[..., None], size(a), x)
        assert_small(u[..., :k] * s[..., None, :] @ vh[..., :k, :] - a, size(a), x)
        assert_orthonormal(u, x)
        assert_orthonormal(adjoint(vh), x)


@each("kind", ["ordinary", "rank-deficient"])
@each("dtype", FLOATS)
def test_rank_pinv_and_lstsq(dtype, kind):
    for x, a in cases(dtype, [shape for shape in SHAPES if max(shape[-2:]) > 4], kind):
        rank = np.count_nonzero(spectrum(kind, dtype, min(a.shape[-2:])))
        assert np.all(host(linalg.matrix_rank(x)) == rank)
        want = np.linalg.pinv(a, rtol=1e-3)
        [pseudo] = results(x, linalg.pinv(x))
        assert_small(pseudo - want, size(want), x)
        if a.ndim == 2:
            b = gaussian(dtype, (len(a), 2))
            # As in NumPy, the default is for double precision, and would count single's rounding errors.
            rcond = 1e-6 if np.finfo(dtype).bits == 32 else None
            solution, residuals, found, _ = linalg.lstsq(x, xp.asarray(b), rcond)
            assert_small(exact(solution) - want @ b, size(want) * size(b), x)
            assert int(found) == rank
            np.testing.assert_allclose(exact(residuals), np.linalg.lstsq(a, b, 1e-3)[1], 1e-4)


@each("dtype", FLOATS)
def test_matrices_near_the_ends_of_the_range(dtype):
    limits = np.finfo(dtype)
    for shape in (2, 5, 5), (2, 70, 70):
        scales = np.array([float(limits.max) / 1e4, float(limits.tiny) * 1e6])[:, None]
        x = xp.asarray((with_spectrum(dtype, shape, hermitian=True) * scales[..., None]).astype(dtype))
        want = spectrum("ordinary", dtype, shape[-1]) * scales
        for values in linalg.svd(x).S, linalg.svdvals(x), xp.flip(linalg.eigh(x).eigenvalues, -1):
            np.testing.assert_allclose(exact(values), want, 1000 * limits.eps)


@each("n", [4, 40])
@each("dtype", FLOATS)
def test_a_determinant_does_not_leave_the_range_on_the_way(dtype, n):
    large = 2.0 ** (np.finfo(dtype).maxexp - 10)
    x = xp.asarray(np.diag(np.repeat([large, -1 / large], n // 2)).astype(dtype))
    assert complex(linalg.det(x)) == 1
    np.testing.assert_allclose(
        float(linalg.slogdet(xp.abs(x) + xp.eye(n, dtype=dtype)).logabsdet), n // 2 * np.log(large), 1e-5
    )


def test_a_fit_in_single_precision_keeps_its_singular_values():
    a = (gaussian("float64", (200_000, 2)) * [1, 100]).astype("float32")
    x, _, rank, _ = linalg.lstsq(xp.asarray(a), xp.asarray(a @ np.float32([3, 1])))
    assert x.dtype == xp.float32 and int(rank) == 2
    np.testing.assert_allclose(exact(x), [3, 1], 1e-5)
    np.testing.assert_allclose(exact(np.linalg.pinv(xp.ones((3, 3), dtype=xp.float32))), 1 / 9, 1e-6)


def test_least_squares_of_subnormal_numbers():
    a = xp.asarray([[1.0, 2.0], [3.0, 4.0], [5.0, 7.0]]) * 1e-310
    np.testing.assert_allclose(exact(linalg.lstsq(a, a[:, 0]).x), [1, 0], atol=1e-9)


def test_the_condition_of_a_matrix_with_a_nan_is_nan():
    assert xp.isnan(linalg.cond(xp.asarray([[np.nan, 1], [1, 1]]), 1))
