"""The transforms against NumPy's in extended precision."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, USM_TYPES, each, host, isolated, new, sample

import usmarray as xp

pytestmark = pytest.mark.gpu_schedule(half=0)

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = [stem + end for stem in ("fft", "ifft", "rfft", "irfft") for end in "2n"]


def input_dtype(name, precision="float64"):
    return np.dtype(precision) if name.startswith(("r", "ih")) else np.result_type(precision, 1j)


def error(got, exact):
    return np.linalg.norm((got - exact).ravel()) / (np.linalg.norm(exact.ravel()) or 1)


def check(name, x, *args, **kwargs):
    before, function = host(x), getattr(np.fft, name)
    got = getattr(xp.fft, name)(x, *args, **kwargs)
    want = function(before, *args, **kwargs)
    assert (got.shape, got.dtype, got.usm_type) == (want.shape, want.dtype, x.usm_type)
    assert error(host(got), want) < 10 * np.finfo(want.dtype).eps, (x.shape, args, kwargs)
    assert np.array_equal(host(x), before)


@each("precision", ["float32", "float64"])
@each("name", ["fft", "ifft", "rfft", "irfft"])
def test_every_short_length(name, precision):
    for n in [*range(1, 70), 121, 127, 128, 131, 243, 254, 262, 343, 512, 625, 1001]:
        check(name, new(input_dtype(name, precision), (3, n)), n)


@each(
    "n",
    [
        16,
        97,
        1000,
        1009,
        4096,
        4098,
        8192,
        17 * 19 * 23,
        2**14,
        127 * 113,
        65537,
        3**10,
        2**18,
        2 * 131 * 1009,
    ],
)
@each("name", ["fft", "rfft", "irfft"])
@each("precision", ["float32", "float64"])
def test_the_error_is_within_twice_numpys(name, n, precision):
    """NumPy's float32 may be computed in double, so there its error in float64 is scaled."""
    rows, function = max(20_000 // n, 1), getattr(np.fft, name)
    a = sample(input_dtype(name, precision), (rows, n))
    exact = function(a.astype(input_dtype(name, "longdouble")), n)
    wide = sample(input_dtype(name), (rows, n))
    numpys = error(function(wide, n), function(wide.astype(input_dtype(name, "longdouble")), n))
    scale = np.finfo(precision).eps / np.finfo(float).eps
    assert error(host(getattr(xp.fft, name)(xp.asarray(a), n)), exact) < 2 * numpys * scale


@each("layout", LAYOUTS)
@each("name", ONE_AXIS)
def test_every_axis_of_every_layout(name, layout):
    x = new(input_dtype(name), (6, 10, 7), layout)
    for axis in range(3):
        for n, norm in (None, None), (4, "ortho"), (13, "forward"), (262, "backward"):
            check(name, x, n, axis, norm)


@each("name", ["fft", "irfft", "rfft"])
def test_long_lines_along_a_slow_axis(name):
    for shape in (9000, 3), (2, 8192, 5), (3, 4099, 2), (2, 600, 500):
        check(name, new(input_dtype(name, "float32"), shape), shape[-2], -2)


@each("layout", ["contiguous", "transposed", "offset"])
@each("name", MANY_AXES)
def test_several_axes(name, layout):
    x = new(input_dtype(name), (4, 6, 5, 8), layout)
    check(name, x)
    for s, axes in (None, (0, 2)), ((3, 9), (3, 1)), ((-1, 4, 7), (1, 2, 0)), ((1, 1), (2, 3)):
        check(name, x, s, axes, "ortho")


def test_lengths_without_axes_are_for_the_last():
    assert xp.fft.rfftn(xp.ones((2, 3, 4)), s=(5, 6)).shape == (2, 5, 4)


@each("usm_type", USM_TYPES)
@each("dtype", DTYPES)
def test_every_dtype_and_kind_of_memory(dtype, usm_type):
    x = new(dtype, (5, 12), usm_type=usm_type, whole=True)
    got = xp.fft.fft(x)
    is_single = dtype.kind not in "biu" and dtype not in (np.float64, np.complex128)
    assert (got.dtype, got.usm_type) == (xp.complex64 if is_single else xp.complex128, usm_type)
    assert error(host(got), np.fft.fft(host(x).astype(complex))) < 1e-6


def test_a_nan_stays_in_its_line():
    a = sample("float64", (9, 24))
    a[4, 3] = np.nan
    for name in "fft", "rfft":
        assert xp.isnan(getattr(xp.fft, name)(xp.asarray(a))).any(axis=1).tolist() == [
            i == 4 for i in range(9)
        ]


def test_empty_stacks_and_padding_from_nothing():
    assert xp.fft.rfft(xp.ones((0, 8))).shape == (0, 5)
    assert xp.fft.irfft(xp.ones((0, 5))).dtype == xp.float64
    assert xp.fft.fft(xp.ones(0), 2).tolist() == [0, 0]


@each("n", [1, 2, 7, 8])
def test_frequencies_and_shifts(n):
    a = sample("int32", (n, 5))
    for name in "fftfreq", "rfftfreq":
        assert np.array_equal(host(getattr(xp.fft, name)(n, 0.1)), getattr(np.fft, name)(n, 0.1))
    for name in "fftshift", "ifftshift":
        for axes in None, 0, (1,):
            assert np.array_equal(
                host(getattr(xp.fft, name)(xp.asarray(a), axes)), getattr(np.fft, name)(a, axes)
            )


@each("name", [*ONE_AXIS, *MANY_AXES, "fftshift", "ifftshift"])
def test_numpys_functions_reach_ours(name):
    x = new("float64", (4, 6))
    assert xp.array_equal(getattr(np.fft, name)(x), getattr(xp.fft, name)(x))


def test_out_gets_the_result():
    x, out = new("float64", (8,)), xp.empty(5, xp.complex128)
    assert np.fft.rfft(x, out=out) is out and xp.array_equal(out, xp.fft.rfft(x))


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("fft(x, 0)", ValueError, "fft.fft: n is 0"),
        ("fft(x[:0], axis=0)", ValueError, "axis 0 would have 0 points"),
        ("irfft(x[:, :1])", ValueError, "axis 1 would have 0 points"),
        ("fft(x, axis=2)", np.exceptions.AxisError, "axis 2 is out of bounds"),
        ("fft(x[0, 0])", np.exceptions.AxisError, "0-dimensional"),
        ("rfft(x + 1j)", TypeError, "fft.rfft: x is complex128"),
        ("ifft(x, norm='unit')", ValueError, "norm is 'unit'"),
        ("fftn(x, (2,), (0, 1))", ValueError, "give a length for each"),
        ("fft2(x, axes=(0, 0))", ValueError, "fft.fft2: axis 0 is repeated"),
        ("fft(x, 2**62)", ValueError, "too big"),
        ("fftfreq(0)", ValueError, "n is 0"),
    ],
)
def test_bad_arguments(code, kind, message):
    with pytest.raises(kind, match=message):
        eval(code, vars(xp.fft) | {"x": xp.ones((3, 4))})


@isolated()
def test_the_tables_are_kept_within_a_bound():
    def held(lengths):
        for n in lengths:
            xp.fft.fft(xp.ones(n))
        return xp.memory_stats().in_use

    full = held(range(1200, 1100, -1))
    assert held(range(1100, 900, -1)) <= 1.5 * full
    xp.release_memory()
    assert xp.memory_stats().in_use == 0


def test_threads_and_queues_share_the_cache():
    def work(n):
        a = np.arange(n, dtype=float)
        return error(host(xp.fft.irfft(xp.fft.rfft(xp.asarray(a, device=xp.Queue())), n)), a)

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, [*range(250, 290)] * 2)) < 1e-14


def test_a_transform_within_a_fused_function(queued):
    def smooth(x):
        return xp.fft.irfft(xp.fft.rfft(x * 2 + 1) * 0.5, 2 * 1031) - 1

    x = new("float64", (2 * 1031,))
    assert xp.array_equal(xp.fuse(smooth)(x), smooth(x))
