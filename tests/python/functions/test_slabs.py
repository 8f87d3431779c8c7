"""The calls that take narrow elements a slab at a time: their results, and on a CPU their memory."""

import numpy as np
import pytest
from helpers import arrange, assert_matches, dtypes, each, generator, host, on_cpu

import usmarray as xp

N = 2_000_003


def small(dtype, *shape):
    """Whole numbers, whose sums of products are exact."""
    return generator().integers(0, 2 if dtype == "bool" else 4, shape).astype(dtype)


def lean(call, nbytes):
    """The result of a call that borrows about twice `nbytes` at most. A GPU takes these arrays whole."""
    xp.release_memory()
    result = call()
    assert not on_cpu() or xp.memory_stats().cached <= 2.2 * nbytes
    return result


@each("dtype", dtypes("bool int8 float16 float32"))
def test_several_index_arrays(dtype):
    a = small(dtype, 100, 2, 50)
    i, j = generator().integers(-50, 50, (2, N))
    x, own_i, own_j = map(xp.asarray, (a, i, j))
    assert_matches(lean(lambda: x[own_i, 1, own_j], N * a.itemsize), a[i, 1, j])
    assert_matches(x[own_i[:700, None], :, own_j[:3001]], a[i[:700, None], :, j[:3001]])
    assert_matches(x[:2, own_i % 2, own_j], a[:2, i % 2, j])
    own_j[-1] = 50
    with pytest.raises(IndexError, match="index 50 is out of bounds for axis 2"):
        x[own_i, 1, own_j]


@each("dtype", dtypes("int8 float16"))
def test_values_through_a_mask(dtype):
    a, mask = small(dtype, N), generator().random(N) < 0.8
    values = (np.arange(mask.sum()) % 100).astype(dtype)
    x, own_mask, own_values = (xp.asarray(given, copy=True) for given in (a, mask, values))
    with pytest.raises(ValueError, match="shape"):
        x[own_mask] = own_values[1:]
    assert_matches(x, a)
    xp.release_memory()
    x[own_mask], a[mask] = own_values, values
    assert not on_cpu() or xp.memory_stats().cached < 5 * values.size  # the positions have 8 bytes
    assert_matches(x, a)
    x[own_mask], a[mask] = x[: values.size], a[: values.size].copy()
    assert_matches(x, a)
    xp.place(x, own_mask, own_values[:7])
    np.place(a, mask, values[:7])
    assert_matches(x, a)


def test_a_mask_may_be_what_it_writes_to():
    a = generator().random(N) < 0.9
    x, values = xp.asarray(a, copy=True), small("bool", a.sum())
    x[::-1][x], a[::-1][a.copy()] = xp.asarray(values), values
    assert_matches(x, a)


@each("dtype", dtypes("int8 uint16 float16 int32"))
def test_histograms(dtype):
    a, weights = small(dtype, N), small("float64", N)
    x = xp.asarray(a)
    assert_matches(lean(lambda: xp.histogram(x, 6)[0], a.nbytes), np.histogram(a, 6)[0])
    square, own = a[:-3].reshape(1000, -1), weights[:-3].reshape(1000, -1)
    got = xp.histogram(arrange(square, "transposed"), 6, weights=xp.asarray(own))[0]
    assert_matches(got, np.histogram(square, 6, weights=own)[0])


@each("taps", [1, 9, 100])
@each("mode", ["full", "same", "valid"])
def test_convolutions_of_halves(taps, mode):
    a, v = small("float16", N), small("float16", taps)
    x, own = xp.asarray(a), xp.asarray(v)
    got = lean(lambda: xp.convolve(x, own, mode), a.nbytes)
    want = np.convolve(a.astype("f4"), v.astype("f4"), mode).astype("f2")
    np.testing.assert_array_equal(host(got), want, strict=True)


@each("dtype", dtypes("bool int8 uint16 float16"))
@each(
    "shapes",
    [
        ((N // 3, 3), (3, 3)),
        ((3, 4), (4, N // 3)),
        ((2, 1, N // 12, 3), (2, 3, 3)),
        ((20_001, 1, 8, 8), (2, 8, 8)),
    ],
)
def test_products(dtype, shapes):
    a, b = (small(dtype, *shape) for shape in shapes)
    x, y, want = xp.asarray(a), xp.asarray(b), (a.astype("f4") @ b.astype("f4")).astype(dtype)
    np.testing.assert_array_equal(host(lean(lambda: x @ y, want.nbytes)), want, strict=True)


def test_a_short_stack_of_large_products():
    a, b = small("int8", 16, 128, 1024), small("int8", 16, 1024, 128)
    x, y = xp.asarray(a), xp.asarray(b)
    assert_matches(lean(lambda: x @ y, a.nbytes), (a.astype("f4") @ b.astype("f4")).astype(int).astype("i1"))
