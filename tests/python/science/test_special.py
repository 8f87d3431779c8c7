"""The special functions against mpmath and SciPy."""

import itertools
import math

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, USM_TYPES, arrange, assert_as_eager, each, host, new, sample

import usmarray as xp

special = pytest.importorskip("scipy.special")
pytest.importorskip("mpmath")
from special_accuracy import CONDITIONED, FUNCTIONS, worst_error  # noqa: E402

ARITY = dict.fromkeys(FUNCTIONS, 1) | {"xlogy": 2, "betaln": 2, "gammainc": 2, "gammaincc": 2, "betainc": 3}


def test_every_function_has_a_row():
    assert set(xp.special.__all__) == {*FUNCTIONS, "softmax", "log_softmax"}


@pytest.mark.unsanitized
@each("dtype", ["float32", "float64"])
@each("name", FUNCTIONS)
def test_the_error_is_within_its_bound(name, dtype):
    error, where = worst_error(name, dtype, 300)
    assert error <= (32 if name in CONDITIONED else 8), where


@each("dtype", ["float32", "float64"])
@each("name", FUNCTIONS)
def test_special_values_are_scipys(name, dtype):
    values = [
        0.0,
        0.5,
        1,
        2,
        -1,
        -0.5,
        -3,
        1e30,
        np.inf,
        -np.inf,
        np.nan,
        *[-0.0, -1e30] * (ARITY[name] == 1),
    ]
    if name == "betaln":  # SciPy's is erratic beside NaNs, infinities and huge numbers
        values = [0.5, 1, 2, 0, -1, -0.5, -3]
    arguments = np.array(list(itertools.product(values, repeat=ARITY[name])), dtype).T
    got = host(getattr(xp.special, name)(*map(xp.asarray, arguments)))
    want = getattr(special, name)(*arguments.astype(float)).astype(dtype)
    if name in ("i0", "i1"):  # where SciPy divides infinities
        want = np.where(np.isinf(arguments[0]), arguments[0] if name == "i1" else np.inf, want)
    differ = ~np.isclose(got, want, 1e-5, 1e-14, equal_nan=True)
    assert not differ.any(), list(zip(arguments.T[differ].tolist(), got[differ], want[differ], strict=True))[
        :9
    ]


def test_whole_numbers_have_exact_factorials():
    assert xp.special.gamma(xp.arange(1, 24)).tolist() == [math.factorial(n) for n in range(23)]
    assert xp.special.gammaln(xp.asarray([1, 2])).tolist() == [0, 0]


def test_huge_shapes():
    a, z = np.array([[1e6], [1e9], [1e11], [1e13]]), np.linspace(-4, 4, 17)
    x = a + z * np.sqrt(a)
    np.testing.assert_allclose(
        host(xp.special.gammainc(xp.asarray(a), xp.asarray(x))), special.gammainc(a, x), 1e-7
    )
    x = 0.25 + z * np.sqrt(3 / 64 / a)
    got = xp.special.betainc(xp.asarray(a), xp.asarray(3 * a), xp.asarray(x))
    np.testing.assert_allclose(host(got), special.betainc(a, 3 * a, x), 1e-7)
    near_one = 1 / (1 + (z + 5) ** 2 / a)  # as for Student's t
    got = xp.special.betainc(xp.asarray(a / 2), 0.5, xp.asarray(near_one))
    np.testing.assert_allclose(host(got), special.betainc(a / 2, 0.5, near_one), 1e-10)


@pytest.mark.gpu_schedule(half=1)
@each("layout", LAYOUTS)
@each("name", ["erfcx", "xlogy", "betainc"])
def test_layouts_and_broadcasting(name, layout):
    for shape in (), (0, 3), (1,), (7, 67), (3, 70_001):
        x = arrange(abs(sample("float32", shape)) % 1, layout)
        others = [2.5, new("int8", shape[-1:], whole=True)][: ARITY[name] - 1]
        want = getattr(special, name)(*host(others), host(x)).astype("float32")
        np.testing.assert_allclose(host(getattr(xp.special, name)(*others, x)), want, 1e-5, strict=True)


@each("usm_type", USM_TYPES)
@each("dtype", DTYPES)
@each("name", ["erf", "expit", "ndtr", "softmax"])
def test_dtypes(name, dtype, usm_type):
    x = new(dtype, (20,), usm_type=usm_type, whole=True)
    if dtype.kind == "c":
        with pytest.raises(TypeError, match=f"^special.{name}: not defined for {dtype}"):
            getattr(xp.special, name)(x)
        return
    got = getattr(xp.special, name)(x)
    assert (got.dtype, got.usm_type) == (xp.float64 if dtype.kind in "biu" else dtype, usm_type)
    np.testing.assert_allclose(host(got).astype(float), getattr(special, name)(host(x).astype(float)), 0.01)


@pytest.mark.gpu_schedule(half=1)
@each("shape", [(5,), (3, 16), (9, 100), (4, 1025), (2, 8192), (2, 9000), (0, 20)])
@each("name", ["softmax", "log_softmax"])
def test_softmax(name, shape):
    a = 30 * sample("float64", shape) + 1000
    a[..., 1] = -np.inf
    a[1:2, ...] += np.nan if len(shape) > 1 else 0
    for axis in [-1, None, *[0] * (a.ndim > 1)] if a.size else [-1]:
        want = getattr(special, name)(a, axis)
        for layout in "contiguous", "transposed":
            np.testing.assert_allclose(
                host(getattr(xp.special, name)(arrange(a, layout), axis)), want, 1e-13, 1e-14
            )


def test_three_functions_fuse(queued):
    def gates(x):
        return xp.special.erf(x) * xp.special.erfc(x / 2) + xp.special.expit(x)

    for dtype in "float16", "float32", "float64":
        x = new(dtype, (5000,))
        assert_as_eager(gates, x)
    assert xp.fuse(gates).explain(x).startswith("fused: erf, divide, erfc, multiply, expit, add")


def test_out_and_scipys_ufuncs():
    x, out = xp.asarray([0.25, 0.5]), xp.empty(2)
    ufunc = special._ufuncs.psi  # which SciPy wraps when its array API support is on
    assert xp.special.gammainc(2, x, out=out) is out
    np.testing.assert_allclose(host(out), special.gammainc(2, [0.25, 0.5]))
    assert xp.array_equal(ufunc(x), xp.special.digamma(x))
