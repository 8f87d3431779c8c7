"""Arguments, dtypes, memory kinds and errors of linalg, and the same functions by way of NumPy."""

import inspect
import pickle

import numpy as np
import pytest
from helpers import HALVES, USM_TYPES, assert_same_outcome, each, expressions, host, statements
from matrices import HAS_EIG, with_spectrum

import usmarray as xp
from usmarray import linalg

CALLS = """
    cholesky(p); cholesky(p, upper=True); det(s); det(i); det(big); slogdet(s); slogdet(zero)
    slogdet(big * 0); inv(s); inv(i); inv(z); solve(s, v); solve(i, v); solve(s, z)
    solve(big, big[None, :, :2] * s[:, :1, :1]); qr(a, "r") ** 2; abs(qr(a.T)[0]); eigh(p)[0]
    eigvalsh(s, "U"); eigvalsh(z, UPLO="L"); abs(eig(i)[0]).max(); eigvals(turn).imag.max()
    svd(a, compute_uv=False); svd(a, False)[1]; svd(s, hermitian=True)[1]; svdvals(z); pinv(a); pinv(a, 0.5)
    pinv(s, rtol=v[:2] * 0 + 0.3); pinv(s, hermitian=True); pinv(zero); matrix_rank(a); matrix_rank(s, 0.9)
    matrix_rank(s, v[:2] ** 2); matrix_rank(s, rtol=0.5); matrix_rank(zero); lstsq(a, a[:, 0] ** 2)[:2]
    lstsq(a.T, z)[::3]; lstsq(a, a, 0.6)[0]; lstsq(i, v, rcond=-1)[0]; lstsq(a[:0], a[:0])[:2]; norm(s)
    norm(v, 1); norm(v, 0); norm(v, -np.inf); norm(v, 2.5); norm(z); norm(i, "fro"); norm(a, "nuc")
    norm(a, 1); norm(a, -1); norm(a, 2); norm(a, -2); norm(a, np.inf); norm(s, axis=0)
    norm(s, 1, (2, 0), True); norm(s, keepdims=True); norm(a[:0]); norm(i > 0)
    vector_norm(s, axis=(2, 0), keepdims=True, ord=3); vector_norm(a.T[::2]); vector_norm(v[0])
    vector_norm(z, axis=0, ord=np.inf); matrix_norm(s, keepdims=True); matrix_norm(s, ord=-np.inf); cond(a)
    cond(s, -2); cond(s, 1); cond(z, "fro"); cond(i, "nuc"); cond(zero); cond(zero, np.inf); cond(big * 0, 1)
    cross(a, v); cross(i, z, axis=-2); cross(i, i[::-1]); outer(v, i[0]); diagonal(s, offset=1)
    trace(s, offset=-1); trace(i, dtype="f4"); matrix_power(i, 5); matrix_power(s, -3); matrix_power(i, 0)
    matrix_power(z, 1); multi_dot([a, z, a.T, a]); multi_dot([v, a.T, a, v]); multi_dot((i, v)); matmul(s, z)
    vecdot(z, z, axis=-2); tensordot(s, a, axes=((2,), (1,))); matrix_transpose(s)
"""
if not HAS_EIG:
    CALLS = ";".join(code for code in statements(CALLS) if "eig(" not in code and "eigvals(" not in code)
EMPTY = """
    cholesky(x); det(x); slogdet(x); inv(x); solve(x, x); eigh(x); eigvalsh(x); eigvals(x + 0j); eig(x + 0j)
    matrix_power(x, -2); qr(x); qr(y); qr(y, "complete"); qr(y.mT, "complete"); svdvals(y); pinv(y)
    matrix_norm(y)
"""


def names(place, module=np.linalg):
    rng = np.random.default_rng(0)
    s = rng.normal(size=(2, 3, 3))
    data = {
        "a": rng.normal(size=(5, 3)),
        "s": s,
        "p": s @ s.mT + np.eye(3),
        "z": s[0] + 1j * s[1],
        "v": rng.normal(size=3),
        "i": np.array([[2, 1, 0], [1, 3, -1], [5, 1, 1]]),
        "big": rng.normal(size=(40, 40)),
        "zero": np.zeros((3, 3)),
        "turn": np.array([[0.0, -2], [2, 0]]),
    }
    return vars(module) | {"np": np} | {name: place(values) for name, values in data.items()}


@expressions(CALLS)
def test_numpys_functions_reach_ours_and_agree(code):
    assert_same_outcome(code, names)


@each("usm_type", USM_TYPES)
def test_results_are_in_the_memory_of_their_operands(usm_type):
    scope = names(lambda a: xp.asarray(a, usm_type=usm_type), linalg)
    for code in statements(CALLS):
        result, want = eval(code, scope), eval(code, names(xp.asarray, linalg))
        for got, wanted in zip(result, want, strict=True) if isinstance(result, tuple) else [(result, want)]:
            assert got.usm_type == usm_type, code
            np.testing.assert_allclose(host(got), host(wanted), 1e-10, err_msg=code)


def test_operands_stay_as_they_were_and_fusion_changes_nothing():
    scope, before = names(xp.asarray, linalg), names(np.copy)
    for code in statements(CALLS):
        result, want = xp.fuse(eval)(code, scope), eval(code, scope)
        for got, wanted in zip(result, want, strict=True) if isinstance(result, tuple) else [(result, want)]:
            np.testing.assert_allclose(host(got), host(wanted), 1e-12, err_msg=code)
    assert all(np.array_equal(host(x), before[name]) for name, x in scope.items() if isinstance(x, xp.Array))


@each("name", sorted(set(linalg.__all__) - {"LinAlgError"}))
def test_every_name_is_called_and_explains_itself(name):
    member = getattr(linalg, name)
    if not inspect.isclass(member):
        is_called = any(code.startswith((f"{name}(", f"abs({name}(")) for code in statements(CALLS))
        assert is_called or (name in ("eig", "eigvals") and not HAS_EIG)
        assert inspect.getdoc(member) and inspect.signature(member).parameters
    assert pickle.loads(pickle.dumps(member)) is member


@each(
    "shapes", [((0, 0), (3, 0)), ((2, 0, 0), (2, 0, 4)), ((0, 3, 3), (0, 4, 3)), ((0, 40, 40), (2, 0, 2, 2))]
)
def test_empty_matrices_and_stacks(shapes):
    for code in statements(EMPTY):
        assert_same_outcome(
            code,
            lambda place: vars(np.linalg) | {"x": place(np.ones(shapes[0])), "y": place(np.ones(shapes[1]))},
        )


def test_a_matrix_without_elements_has_identities_as_singular_vectors():
    u, s, vh = linalg.svd(xp.ones((3, 0)))
    assert (u.tolist(), s.shape, vh.shape) == (np.eye(3).tolist(), (0,), (0, 0))
    assert linalg.matrix_rank(xp.ones((2, 3, 0))).tolist() == [0, 0]


@each("n", [3, 40])
@each("dtype", HALVES)
def test_half_types_compute_in_single_precision(dtype, n):
    x = xp.astype(xp.asarray(with_spectrum("float32", (n, n), hermitian=True)) * 0.7, dtype)
    for function in (
        linalg.inv,
        linalg.det,
        linalg.cholesky,
        linalg.svdvals,
        linalg.eigvalsh,
        linalg.pinv,
        linalg.norm,
    ):
        result, want = function(x), xp.astype(function(xp.astype(x, xp.float32)), dtype)
        assert result.dtype == dtype and xp.array_equal(result, want)
    assert float(linalg.vector_norm(xp.full(4, 320, dtype=dtype))) == 640


@each("n", [3, 40, 300])
def test_an_error_says_which_matrix(n):
    x = xp.tile(xp.eye(n), (2, 3, 1, 1))
    x[1, 1, 1, 1] = 0
    for function, fault in [
        (linalg.inv, "is singular, since pivot 2 is zero"),
        (lambda a: linalg.solve(a, xp.ones(n)), "is singular"),
        (lambda a: np.linalg.matrix_power(a, -1), "is singular"),
        (linalg.cholesky, "is not positive definite; its leading minor of order 2 is not positive"),
    ]:
        for part, which in (
            (x, r"matrix \(1, 1\) of the stack"),
            (x[1], "matrix 1 of the stack"),
            (x[1, 1], "the matrix"),
        ):
            with pytest.raises(np.linalg.LinAlgError, match=rf"^linalg\.\w+: {which} {fault}"):
                function(part)
    assert linalg.det(x).tolist() == [[1, 1, 1], [1, 0, 1]]


def test_one_singular_matrix_among_many_is_found():
    x = xp.tile(xp.eye(2), (100_000, 1, 1))
    x[77_777] = 1
    with pytest.raises(linalg.LinAlgError, match="matrix 77777 of the stack is singular"):
        linalg.inv(x)


@each("n", [3, 70])
@each("value", [np.nan, np.inf])
@each("dtype", ["float32", "complex128"])
def test_numbers_that_are_not_finite_neither_hang_nor_print(dtype, value, n, capfd):
    x = xp.asarray(with_spectrum(dtype, (2, n, n), hermitian=True))
    x[1, 1, 0] = value
    for name in "eig", "eigvals", "eigh", "eigvalsh", "svd", "svdvals", "pinv", "matrix_rank", "cond":
        with pytest.raises(linalg.LinAlgError, match=f"^linalg.{name}: matrix 1 of the stack holds a NaN"):
            getattr(linalg, name)(x)
    for function in linalg.det, linalg.inv, linalg.cholesky, lambda a: linalg.qr(a).R:
        try:
            result = host(function(x))
        except linalg.LinAlgError as error:
            assert "matrix 1 of the stack" in str(error)
        else:
            assert np.isfinite(result[0]).all() and (value == np.inf or np.isnan(result[1]).any())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "code, error, message",
    [
        ("inv(a)", np.linalg.LinAlgError, r"the shape is \(5, 3\); the last two axes"),
        ("svd(v)", np.linalg.LinAlgError, r"the shape is \(3,\); give a matrix"),
        ("solve(s, a)", ValueError, r"shapes \(2, 3, 3\) and \(5, 3\) do not fit"),
        ("lstsq(a, v)", np.linalg.LinAlgError, "shapes .* do not fit"),
        ("qr(a, 'raw')", ValueError, ".*'raw'"),
        ("norm(s, 1)", ValueError, "3 axes make neither"),
        ("norm(v, 'fro')", ValueError, "a vector has no norm"),
        ("matrix_norm(a, ord=3)", ValueError, "a matrix has no norm of order 3"),
        ("cross(big, big)", ValueError, ".* must have 3"),
        ("outer(a, v)", ValueError, ".* not 1-dimensional"),
        ("multi_dot([a])", ValueError, ".* at least two"),
        ("multi_dot([a, a, a])", ValueError, "shapes .* do not fit"),
        ("pinv(a, 0.1, rtol=0.1)", ValueError, "both rcond and rtol"),
        ("det(np.eye(2))", TypeError, ".*asarray"),
    ],
)
def test_bad_arguments_are_named(code, error, message):
    with pytest.raises(error, match=f"^linalg.{code.partition('(')[0]}: {message}"):
        eval(code, names(xp.asarray, linalg))
