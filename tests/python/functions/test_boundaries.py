"""Sizes on both sides of every tile and work-group boundary, and sizes that need several passes.

Sums are taken of small whole numbers, which never round, so one element lost or counted twice shows.
"""

import itertools

import numpy as np
import pytest
import reference
from helpers import (
    ONE_OF_EACH_SIZE,
    arrange,
    assert_matches,
    check,
    dtypes,
    each,
    generator,
    host,
    new,
    sample,
)

import usmarray as xp

pytestmark = pytest.mark.unsanitized

SIZES = [2**k + step for k in range(2, 17) for step in (-1, 0, 1)]
TILE_SIZES = [n for n in SIZES if n <= 257]
FEW_SIZES = [15, 16, 17, 255, 1025, 4097, 65537]
LONG = 3 * 2**20 + 5


def lines(sizes=SIZES):
    """Shapes and layouts, each with the axis whose length is at a boundary."""
    for n in sizes:
        yield (n,), "contiguous", 0
        yield (n, 3), "contiguous", 0
        yield (3, n), "contiguous", 1
        yield ((n, 3), "transposed", 0) if n % 2 else ((3, n), "transposed", 1)


def tiles():
    """Shapes with both axes at a boundary."""
    return [(m, n) for m, n in itertools.product(TILE_SIZES, TILE_SIZES) if m == n or (m % 2 and n % 2)]


@pytest.mark.gpu_schedule(half=0)
@each("dtype", ONE_OF_EACH_SIZE)
def test_maps(dtype):
    for shape, layout, _ in lines():
        check("add", new(dtype, shape), new(dtype, shape, layout))
    for n, layout in itertools.product(SIZES, ["offset", "reversed", "stepped"]):
        check("subtract", new(dtype, (n,), layout), 1)
    for shape in tiles():
        x = new(dtype, shape, "transposed")
        check("subtract", new(dtype, shape), x)
        check("copy", x, order="C")


@pytest.mark.gpu_schedule(half=0)
def test_maps_that_cast_broadcast_or_select():
    for shape, layout, _ in lines():
        x, row = new(xp.float32, shape, layout), new(xp.int8, shape[-1:])
        check("where", check("less", x, row), x, row)
        check("astype", x, xp.float16)


@pytest.mark.gpu_schedule(half=0)
@each("dtype", dtypes("int8 float16 float32 int64 complex128"))
def test_sums(dtype):
    for shape, layout, _ in lines():
        x = new(dtype, shape, layout, whole=True)
        for axis in range(x.ndim):
            check("sum", x, axis=axis)
    for shape in tiles():
        x = new(dtype, shape, "padded", whole=True)
        for axis in None, 0, 1:
            check("sum", x, axis=axis)


@pytest.mark.gpu_schedule(half=0)
@each("dtype", dtypes("bool uint8 int16 uint16 int32 uint32 bfloat16"))
def test_sums_widen_each_narrow_dtype(dtype):
    for shape, layout, axis in lines(FEW_SIZES):
        check("sum", new(dtype, shape, layout, whole=True), axis=axis)


@each("dtype", dtypes("bool int8 uint16 int32"))
@each("name", ["sum", "prod", "cumulative_sum", "cumulative_prod"])
def test_totals_wrap_to_a_narrow_dtype(name, dtype):
    for shape, layout, axis in lines([2, *FEW_SIZES]):
        a = sample("int32", shape) | 1  # their product never wraps to 0
        if dtype == xp.bool:
            a.flat[[0, -1]] = 0  # so that some totals are False
        result = getattr(xp, name)(arrange(a, layout), axis=axis, dtype=dtype)
        assert_matches(result, getattr(np, name)(a, axis=axis, dtype=dtype), f"{shape} {layout}")


def test_a_count_that_would_wrap_in_a_byte_is_still_true():
    for n in 256, 65536:
        x = xp.ones(n, dtype=xp.bool)
        assert (
            xp.any(x) and xp.all(x) and xp.sum(x, dtype=xp.bool) and xp.cumulative_sum(x, dtype=xp.bool)[-1]
        )


@each("dtype", dtypes("float16 complex64 complex128"))
def test_deviations(dtype):
    for shape, layout, axis in lines([2, *FEW_SIZES]):
        check("std", new(dtype, shape, layout), axis=axis)
    for shape in (1025, 17), (3001, 4099):
        check("var", new(dtype, shape), axis=0, correction=1)


@each("name", ["max", "min", "argmin", "var"])
def test_reductions_of_halves(name):
    for shape, layout, axis in lines(FEW_SIZES):
        check(name, new(xp.float16, shape, layout), axis=axis)


@each("name", ["max", "argmin", "var", "logsumexp", "count_nonzero"])
def test_other_reductions(name):
    for shape, layout, axis in lines():
        check(name, new(xp.float32, shape, layout), axis=axis)


def test_one_element_decides_a_reduction_wherever_it_is():
    for n in SIZES:
        places = [0, n // 2, n - 1]
        a = np.zeros((3, n), "float32")
        a[[0, 1, 2], places] = 1
        for layout in "contiguous", "transposed":
            x = arrange(a, layout)
            assert_matches(xp.argmax(x, axis=1), np.array(places), f"{n} {layout}")
            assert_matches(xp.min(-x, axis=1), np.float32([-1, -1, -1]), f"{n} {layout}")
            assert_matches(xp.any(x, axis=1), np.ones(3, bool), f"{n} {layout}")
            assert_matches(xp.all(x == 0, axis=1), np.zeros(3, bool), f"{n} {layout}")
            assert_matches(xp.any(x > 1, axis=1), np.zeros(3, bool), f"{n} {layout}")
            assert_matches(xp.all(x + 1, axis=1), np.ones(3, bool), f"{n} {layout}")


@each("name", ["sum", "max", "argmax", "var"])
def test_reductions_with_a_short_axis(name):
    for short, long, dtype in itertools.product(
        [1, 2, 5, 15, 16, 17], [129, 1025, 4099], [xp.int8, xp.float32]
    ):
        for layout, axis in itertools.product(["contiguous", "transposed", "reversed"], [0, 1]):
            check(name, new(dtype, (long, short), layout, whole=True), axis=axis)


@each("name", ["sum", "argmax", "var", "cumulative_sum"])
def test_columns_of_narrow_dtypes_at_the_end_of_a_slice(name):
    for rows, step, dtype in itertools.product([192, 384, 768, 1536], [-1, 0, 1], [xp.uint8, xp.int16]):
        check(name, new(dtype, (rows + step, 37)), axis=0)


@each("dtype", dtypes("float16 float32 float64"))
@each("name", ["argmax", "argmin", "nanargmax", "nanargmin"])
def test_searches_rank_zeros_infinities_and_nans_as_numpy_does(name, dtype):
    for n, rare in itertools.product([130, 1000, 5000], [[-0.0, 0.0], [np.inf, -np.inf], [np.nan, -np.nan]]):
        for common in -1.0, 1.0:
            a = generator().choice([*rare, common], (50, n), p=[2 / n, 2 / n, 1 - 4 / n]).astype(dtype)
            assert_matches(getattr(xp, name)(arrange(a), axis=1), getattr(np, name)(a, axis=1), f"{n} {rare}")


@each("dtype", dtypes("complex64 complex128"))
def test_complex_maps_that_broadcast_cast_or_work_in_place(dtype):
    for shape in tiles():
        x, column, row = (new(dtype, part, whole=True) for part in (shape, (shape[0], 1), shape[1:]))
        for other in column, row, new(xp.int8, shape), 2 - 1j:
            check("multiply", x, other)
        want = host(x)[:, 1:] * host(column)
        x[:, 1:] *= column
        assert_matches(x[:, 1:], want)


@each("dtype", dtypes("int8 uint16 int32 uint64 float32"))
@each("length", [128, 250, 1001])
def test_the_first_of_two_extremes_is_found_wherever_they_are(dtype, length):
    for gap in 1, 15, 17, 127:
        a = np.eye(length, dtype=dtype) + np.eye(length, k=gap, dtype=dtype)
        assert_matches(xp.argmax(arrange(a), axis=1), np.arange(length))
        assert_matches(xp.argmin(arrange(1 - a), axis=1), np.arange(length))


@each("dtype", dtypes("complex64 complex128"))
@each("name", ["sum", "mean", "prod"])
def test_complex_columns(name, dtype):
    for shape, axis in ((70, 33), 0), ((1500, 8), 0), ((9, 5000), 0), ((3, 40, 17), 1), ((5, 6, 7), (0, 1)):
        a = np.exp(1j * generator().uniform(0, 7, shape)).astype(dtype)
        for layout in "contiguous", "reversed", "transposed":
            check(name, arrange(a, layout), axis=axis)


def test_ties_go_to_the_first_index():
    for shape, layout, axis in lines():
        check("argmax", new(xp.int16, shape, layout, whole=True), axis=axis)


@pytest.mark.gpu_schedule(half=1)
@each("dtype", dtypes("int8 float32 complex128"))
def test_scans(dtype):
    for shape, layout, _ in lines():
        x = new(dtype, shape, layout, whole=True)
        for axis in range(x.ndim):
            check("cumulative_sum", x, axis=axis, include_initial=shape[axis] % 4 == 1)


@pytest.mark.gpu_schedule(half=1)
@each("dtype", dtypes("uint8 int64"))
def test_scans_of_lines_that_fill_one_and_two_levels_of_tiles(dtype):
    for tiles, extra in itertools.product([32, 33, 1024, 1057], [0, 1]):
        x = new(dtype, (2, tiles * 4096 + extra))
        assert_matches(xp.cumulative_sum(x, axis=1), np.cumsum(host(x), 1), f"{tiles} tiles and {extra}")


def test_a_running_sum_of_very_many_narrow_integers():
    a = generator().integers(-128, 128, (3, 2**24 + 1), np.int8)
    assert np.array_equal(host(xp.cumulative_sum(xp.asarray(a), axis=1)), np.cumsum(a, 1))


def test_products():
    for shape, layout, axis in lines():
        odd = arrange(sample("uint64", shape) | 1, layout)  # their product never wraps to 0
        check("cumulative_prod", odd, axis=axis)
        check("prod", odd, axis=axis)


@pytest.mark.gpu_schedule(half=0)
def test_masks():
    for shape, layout, axis in lines():
        x, mask = new(xp.float32, shape, layout), new(xp.bool, shape)
        a, chosen = host(x), host(mask)
        check("nonzero", mask)
        assert_matches(x[mask], a[chosen], f"reading {shape} {layout}")
        a[chosen] = values = sample("float32", (int(chosen.sum()),))
        x[mask] = arrange(values)
        assert_matches(x, a, f"writing {shape} {layout}")
        check("repeat", x, arrange(generator().integers(0, 3, shape[axis])), axis=axis)


@each("dtype", ONE_OF_EACH_SIZE)
def test_every_pattern_of_eight_mask_elements(dtype):
    chosen = np.unpackbits(np.arange(256, dtype=np.uint8)).view(bool)
    for mask in chosen, chosen[:-3], chosen[::-1]:
        x = new(dtype, mask.shape)
        assert_matches(x[arrange(mask)], host(x)[mask])
        check("nonzero", arrange(mask))


@pytest.mark.gpu_schedule(half=0)
def test_masks_that_select_everything_or_nothing():
    for n, value in itertools.product(SIZES, [False, True]):
        assert_matches(xp.arange(n)[xp.full(n, value)], np.arange(n * value), f"{n} times {value}")


@pytest.mark.gpu_schedule(half=0)
@each("dtype", dtypes("uint8 float16 float32 int64 complex64"))
def test_sorts(dtype):
    for n in SIZES:
        check("sort", new(dtype, (n,)), descending=n % 2 == 0)
        check("argsort", new(dtype, (n,)), descending=n % 2 == 1)
    for shape, layout, axis in lines(SIZES if dtype == "uint8" else [n for n in SIZES if n <= 8193]):
        x = new(dtype, shape, layout)
        check("argsort", x, axis=axis)
        check("sort", x, axis=x.ndim - 1 - axis)


@pytest.mark.gpu_schedule(half=0)
@each("dtype", dtypes("float32 float64"))
def test_sorts_keep_zeros_and_nans_in_their_order(dtype):
    bits = f"u{dtype.itemsize}"
    for n, descending in itertools.product([5, 16, 100, 8192, 40_000], [False, True]):
        a = generator().choice(np.array([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1, -1], dtype), (3, n))
        expected = np.take_along_axis(a, np.argsort(-a if descending else a, stable=True), 1)
        assert np.array_equal(
            host(xp.sort(arrange(a), descending=descending)).view(bits), expected.view(bits)
        )


@each("dtype", dtypes("bool int8 float16 uint32 float64"))
def test_short_lines_with_many_ties_sort_stably(dtype):
    for length in range(1, 67):
        x = arrange(generator().choice(sample(dtype, (7,)), (9, length)))
        check("argsort", x, descending=length % 2 == 0)
        check("sort", x)


@pytest.mark.gpu_schedule(half=0)
@each("dtype", dtypes("uint32 int64"))
@each("length", [300, 40_000])
def test_sorts_of_keys_that_differ_only_in_some_bytes(dtype, length):
    for varying in range(16):
        mask = sum(0xFF << 2 * dtype.itemsize * i for i in range(4) if varying >> i & 1)
        x = arrange(sample(dtype, (2, length)) & mask | np.array([[0], [0x01010101]], dtype))
        check("sort", x)
        check("argsort", x, descending=True)
        check("top_k", xp.copy(x.T, order="C"), length, axis=0)  # its lines are gathered, and sorted in place


@each("length", [7000, 13_000])
def test_sorts_of_hundreds_of_lines_of_a_few_tiles(length):
    a = sample("float32", (300, length), whole=True)
    assert_matches(xp.sort(xp.asarray(a)), np.sort(a, stable=True))
    assert_matches(xp.argsort(xp.asarray(a)), np.argsort(a, stable=True))


def test_functions_built_on_sorting():
    for n in SIZES:
        x = new(xp.int16, (n,))
        check("unique_all", x)
        check("top_k", x, n // 2 + 1)
        check("median", x)
        check("searchsorted", xp.sort(x), x, side="right")
        check("isin", x, x[: n // 3])
        check("bincount", arrange(generator().integers(0, n, n)))


@each("dtype", dtypes("uint8 float32 complex128"))
def test_gathers_and_scatters(dtype):
    for shape, layout, axis in lines():
        x, order = new(dtype, shape, layout), arrange(generator().permutation(shape[axis]))
        taken, restored = check("take", x, order, axis=axis), xp.zeros_like(x)
        xp.put(restored, order, taken, axis=axis)
        assert_matches(restored, host(x), f"put into {shape} {layout}")


def test_gathers_along_an_axis():
    for shape, layout, axis in lines():
        indices = arrange(generator().integers(0, shape[axis], shape))
        check("take_along_axis", new(xp.float32, shape, layout), indices, axis=axis)


@pytest.mark.gpu_schedule(half=1)
@each("dtype", dtypes("int8 int64 float16 float32 float64 complex64"))
def test_matmul(dtype):
    edges = sorted({*TILE_SIZES, 6, 191, 192, 193})
    shapes = [shape for n in sorted({*SIZES, *edges}) for shape in ((n, 3, 5), (3, n, 5), (3, 5, n))]
    shapes += [(n, n, n) for n in edges if n < 200] + [
        (97, 257, 257),
        (193, 9, 513),
        (1, 129, 257),
        (257, 129, 1),
    ]
    layouts = itertools.cycle(itertools.product(["contiguous", "transposed"], repeat=2))
    for (m, k, n), (left, right) in zip(shapes, layouts, strict=False):
        check("matmul", new(dtype, (m, k), left, whole=True), new(dtype, (k, n), right, whole=True))


def test_batches_of_small_matrices():
    for n in [n for n in SIZES if n <= 4097] + [65537]:
        x = new(xp.float32, (n, 2, 3), whole=True)
        check("matmul", x, new(xp.float32, (n, 3, 2), whole=True))
        check("matmul", x, new(xp.float32, (3, 4), whole=True))


@pytest.mark.gpu_schedule(half=1)
@each("dtype", dtypes("int32 float32"))
def test_matmul_with_a_tiny_result_and_a_long_sum(dtype):
    for m, n in (1, 1), (2, 3):
        check("matmul", new(dtype, (m, 10**6 + 3), whole=True), new(dtype, (10**6 + 3, n), whole=True))
    check("vecdot", new(dtype, (10**6 + 3,), whole=True), new(dtype, (10**6 + 3,), "reversed", whole=True))


@pytest.mark.gpu_schedule(half=0)
def test_maps_with_results_over_16_mib():
    x = new(xp.float32, (2049, 2051))
    check("add", x, x)
    check("subtract", x, new(xp.float32, x.shape, "transposed"))
    check("astype", x[:, 1:], xp.float64)
    check("add", x[0], x)
    check("add", new(xp.int32, x.shape), x)
    check("add", new(xp.complex128, (1025, 1027)), 1j)
    out = xp.zeros(x.size + 2, dtype=xp.float32)
    xp.negative(xp.reshape(x, (-1,)), out=out[1:-1])
    assert_matches(out, np.pad(-host(x).ravel(), 1))


@each("shape", [(5_000_011,), (LONG // 3, 3), (3, LONG // 3), (1777, 1801)])
def test_reductions_and_scans_of_millions(shape):
    x = new(xp.float32, shape, whole=True)
    a = host(x)
    for axis in range(x.ndim):
        assert_matches(xp.sum(x, axis=axis), a.sum(axis), f"sum along {axis}")
        assert_matches(xp.cumulative_sum(x, axis=axis), a.cumsum(axis), f"cumulative_sum along {axis}")
    x[(-1,) * x.ndim] = 4
    assert int(xp.argmax(x)) == x.size - 1
    check("var", x)


@pytest.mark.gpu_schedule(half=0)
def test_masks_and_gathers_of_millions():
    x, mask = xp.arange(LONG), new(xp.bool, (LONG,))
    assert_matches(x[mask], np.flatnonzero(host(mask)))
    indices = generator().integers(0, LONG, LONG)
    assert_matches(x[arrange(indices)], indices)


@pytest.mark.gpu_schedule(half=0)
def test_sorts_of_millions():
    a = generator().standard_normal(LONG, "float32")
    assert_matches(xp.sort(arrange(a)), np.sort(a))
    check("argsort", new(xp.int16, (LONG,)), descending=True)


@each("ndim", range(6, 11))
def test_many_axes_that_cannot_be_merged(ndim):
    shape = (3, 2, 2, 3, 2, 2, 2, 3, 2, 2)[:ndim]

    def scrambled(dtype):
        axes = generator().permutation(ndim)
        base = new(dtype, tuple(shape[i] + 1 for i in axes), whole=True)
        view = base[tuple(slice(1, None) if i % 2 else slice(-2, None, -1) for i in range(ndim))]
        return xp.permute_dims(view, tuple(np.argsort(axes).tolist()))

    x, y, out = scrambled(xp.float32), scrambled(xp.int16), scrambled(xp.float32)
    assert_matches(xp.subtract(x, y, out=out), reference.expected("subtract", host(x), host(y)))
    check("where", x > 1, x, y)
    check("reshape", x, (-1,))
    check("nonzero", y > 1)
    check("matmul", x, y.mT)
    check("tril", x)
    for axes in None, tuple(range(0, ndim, 2)), tuple(range(1, ndim)):
        check("sum", x, axis=axes)
    check("argmax", x)
    for axis in 0, 3, -1:
        for name in "argmin", "cumulative_sum", "argsort":
            check(name, x, axis=axis)
        check("take", x, xp.asarray([1, 0, 1]), axis=axis)
        check("take_along_axis", x, xp.argsort(y, axis=axis), axis=axis)
        check("concat", [x, y], axis=axis)
    assert_matches(x[y > 1], host(x)[host(y) > 1])


@each("dtype", dtypes("bool int8 float16"))
def test_long_rows_of_narrow_elements_are_copied_from_and_to_any_place(dtype):
    for pitch, length, start, to in itertools.product([404, 406, 407], [192, 398, 399], [0, 1, 2], [0, 2, 4]):
        a, want = sample(dtype, (3, pitch)), np.zeros((3, 404), dtype)
        out = xp.asarray(want, copy=True)
        out[:, to : to + length] = xp.asarray(a)[:, start : start + length]
        want[:, to : to + length] = a[:, start : start + length]
        assert_matches(out, want, (pitch, length, start, to))


@each("count", range(6))
def test_a_roll_along_many_axes(count):
    x = new(xp.int16, (3, 2, 4, 3, 5), "transposed")
    check("roll", x, (1, -1, 2, 5, 3)[:count] or 0, axis=(4, 0, 2, 3, 1)[:count] or 0)
