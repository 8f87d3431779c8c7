"""Special values, accuracy and repeatability."""

import itertools

import ml_dtypes
import numpy as np
import pytest
import reference
from helpers import (
    COMPLEXES,
    INTEGERS,
    REALS,
    arrange,
    assert_matches,
    check,
    each,
    generator,
    host,
    needs_cpu,
    new,
    sample,
    values_of,
)
from numpy import inf, nan
from reference import HALVES, Near, computed

import usmarray as xp

pytestmark = pytest.mark.unsanitized

ANNEX_G = reference.words(
    "sqrt exp log sinh cosh tanh asinh acosh atanh sin cos tan asin acos atan abs angle"
)


def special_values(dtype):
    info = ml_dtypes.finfo(dtype)
    magnitudes = [0, info.smallest_subnormal, info.smallest_normal, 0.5, 1, 1.5, 2, 2.5, 3, info.max, inf]
    return np.array([sign * float(m) for m in magnitudes for sign in (1, -1)] + [nan]).astype(dtype)


def grid(values):
    return [arrange(a) for a in np.meshgrid(values, values)]


@each("name", sorted((reference.UNARY | reference.BINARY) - reference.BITWISE))
def test_real_special_values(name):
    for values in map(special_values, REALS):
        check(name, *(grid(values) if name in reference.BINARY else [arrange(values)]))


@each("name", sorted(reference.BINARY - reference.INTEGER_AS_FLOAT))
def test_extreme_integers(name):
    for dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = [info.min, info.min + 1, -2, -1, 0, 1, 2, info.bits - 1, info.bits, info.max - 1, info.max]
        check(name, *grid(np.array([v for v in values if v >= info.min], dtype)))


@each("name", sorted(reference.UNARY & reference.TRANSCENDENTAL | {"sqrt", "reciprocal", "round"}))
def test_accuracy_over_many_magnitudes(name):
    for dtype in REALS:
        wide = sample("float64", (2000,)) * 2.0 ** generator().integers(-24, 12, 2000)
        check(name, arrange(np.concat([wide, 1 + wide]).astype(dtype)))


@each("dtype", HALVES)
def test_every_half_precision_number_widens_and_rounds_correctly(dtype):
    every = np.arange(2**16, dtype="uint16").view(dtype)
    check("astype", arrange(every), xp.float32)
    finite = np.sort(computed(every)[np.isfinite(computed(every))]).astype("float64")
    ties = ((finite[1:] + finite[:-1]) / 2).astype("float32")
    check("astype", arrange([ties, np.nextafter(ties, inf), np.nextafter(ties, -inf)]), dtype)


def test_a_double_is_rounded_to_half_precision_once():
    for dtype, ulp in (xp.float16, 2**-10), (xp.bfloat16, 2**-7):
        assert float(xp.astype(xp.asarray(1 + ulp / 2 + 2**-40), dtype)) == 1 + ulp


@each("dtype", INTEGERS)
def test_floats_become_integers_by_saturating_to_64_bits_and_wrapping(dtype):
    floats = [nan, -0.75, 2.75, -2.75, 300.5, 2.0**40 + 2**20, 2.0**63, 1e30, inf, -1e30, -inf]
    halfway = [sign * k * 2**31 + step for sign in (1, -1) for k in (1, 2, 3, 5) for step in (-2048, 0, 2048)]
    top = 2**64 - 1 if dtype == xp.uint64 else 2**63 - 1
    wide = [0, 0, 2, -2, 300, 2**40 + 2**20, min(2**63, top), top, top, -(2**63), -(2**63)]
    want = np.array([value % 2**64 for value in wide + halfway], "uint64").astype(dtype)
    for source in xp.float32, xp.float64:
        assert_matches(xp.astype(xp.asarray(floats + halfway, dtype=source), dtype), want, str(source))


@each("dtype", COMPLEXES)
@each("name", sorted(ANNEX_G))
def test_complex_special_values_and_branch_cuts(name, dtype):
    """The standard takes these from Annex G of C, as NumPy does."""
    parts = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, -1.5, inf, -inf, nan]
    z = np.array([complex(re, im) for re in parts for im in parts], dtype)
    results = host(getattr(xp, name)(arrange(z)))
    wanted_results = getattr(np, name)(z)
    if name == "acosh":  # NumPy gives NaN + NaN j here, and the standard NaN + pi / 2 j
        wanted_results[(z.real == 0) & np.isnan(z.imag)] = complex(nan, np.pi / 2)
    for argument, got, want in zip(z, results, wanted_results, strict=True):
        signs_are_free = (
            np.isnan(argument) or np.isnan(want) or np.isinf([argument.real, argument.imag]).all()
        )
        for part, wanted in (got.real, want.real), (got.imag, want.imag):
            message = f"{name}({argument}) is {got}, expected {want}"
            limit = 8 * reference.epsilon(dtype) * (abs(want) if np.isfinite(want) else abs(wanted))
            if np.isfinite(wanted):
                assert abs(abs(part) - abs(wanted)) <= (limit if wanted else 0), message
            else:
                assert np.isnan(part) if np.isnan(wanted) else np.isinf(part), message
            assert signs_are_free or np.signbit(part) == np.signbit(wanted), message


@each("dtype", COMPLEXES)
def test_complex_functions_survive_huge_and_tiny_arguments(dtype):
    info = np.finfo(dtype)
    z = np.outer([info.max / 8, info.smallest_normal * 8], [1 + 1j, -1 + 2j, 3 - 1j]).astype(dtype)
    for name in "abs", "sqrt", "log", "sign", "asinh", "acosh", "atanh", "tanh":
        check(name, arrange(z))
    check("divide", arrange(z), arrange(z[:, ::-1]))
    small = np.array([1e-20 + 2e-20j, -3e-20 + 1e-20j], dtype)
    for function in xp.expm1, xp.log1p:
        assert_matches(function(arrange(small)), Near(small, dtype, 8), function.__name__)


def test_complex_numbers_order_by_real_then_imaginary_part():
    z = np.array([1 + 2j, 1 - 1j, 0 + 9j, 1 + 2j, 1 + 3j, -1 + 0j, 0 - 9j])
    for name in *reference.COMPARISONS, "maximum", "minimum":
        check(name, *grid(z))
    for name in "max", "min", "argmax", "argmin", "sort", "argsort", "unique_all":
        check(name, arrange(z))


@each("dtype", REALS)
def test_nans_win_reductions_and_sort_last(dtype):
    for n in 7, 300, 5000:
        a = sample(dtype, (3, n))
        a[0, [2, n - 1]], a[1, n // 2], a[2, :4] = [nan, -nan], -nan, [inf, -inf, 0.0, -0.0]
        x = arrange(a)
        for name in "min", "max", "argmin", "argmax", "sum", "mean", "median", "var", "cumulative_sum", "all":
            check(name, x[:2], axis=1)
        for down in False, True:
            check("sort", x, descending=down)
            check("argsort", x, descending=down)
            check("top_k", x, n - 1, mode="largest" if down else "smallest")
        check("searchsorted", xp.sort(x[0]), x)
        check("isin", x, x[0])
        check("clip", x, -1, 1)
        check("clip", x[2], x[0], 1)


def test_logsumexp_neither_overflows_nor_underflows():
    rows = [
        [1000, 1000],
        [-1000, -1001],
        [-inf, -inf],
        [-inf, 2],
        [inf, 1],
        [inf, inf],
        [inf, -inf],
        [nan, 1],
    ]
    check("logsumexp", xp.asarray(rows, dtype=xp.float32), axis=1)


def test_allclose_follows_its_tolerances():
    a, b = xp.asarray([1.0, 100.0, inf]), xp.asarray([1.001, 100.1, inf])
    for options in {}, {"rtol": 2e-3}, {"atol": 0.01}, {"atol": 0.2}:
        check("allclose", a, b, **options)
    assert xp.allclose(a, -a, rtol=3) is False
    for equal_nan in False, True:
        assert xp.allclose(a * nan, b * nan, equal_nan=equal_nan) is equal_nan


@each("shape", [(2**22,), (2**20, 3), (2**16, 64)])
def test_float32_sums_do_not_drift(shape):
    """Adding these one after another would be off by thousands of ULPs, or hundreds for random values."""
    for a in np.full(shape, 0.1, "float32"), generator().random(shape, "float32"):
        exact = a.sum(0, "float64")
        for layout in ["contiguous", "transposed"][: a.ndim]:
            x = arrange(a, layout)
            assert_matches(xp.sum(x, axis=0), Near(exact, a.dtype, 64), f"sum, {layout}")
            assert_matches(xp.mean(x, axis=0), Near(exact / shape[0], a.dtype, 64), f"mean, {layout}")


@each("dtype", HALVES)
def test_half_types_accumulate_in_float32(dtype):
    x = xp.ones(8192, dtype=dtype)
    assert [float(xp.sum(x)), float(xp.cumulative_sum(x)[-1]), float(x @ x)] == [8192] * 3
    assert float(xp.mean(x * 64)) == 64


def test_variance_survives_a_large_offset():
    for shape, axis in ((100_000,), 0), ((5000, 7), 0), ((7, 5000), 1):
        a = (sample("float32", shape) + 10_000).astype("float32")
        np.testing.assert_allclose(host(xp.var(arrange(a), axis=axis)), a.var(axis, "float64"), rtol=1e-2)


@each("dtype", ["float32", "float64"])
def test_a_variance_beyond_the_range_is_infinite(dtype):
    for length, end, layout in itertools.product(
        [7, 8, 100, 5000], ["min", "max"], ["contiguous", "transposed"]
    ):
        a = np.ones((4, length), dtype)
        a[range(4), [0, 1, length // 2, -1]] = getattr(np.finfo(dtype), end)
        assert np.all(host(xp.var(arrange(a, layout), axis=1)) == np.inf), (length, end, layout)


def test_variance_without_degrees_of_freedom_is_nan():
    for function, correction in itertools.product([xp.var, xp.std], [2, 2.5]):
        assert np.isnan(float(function(xp.asarray([1.0, 3.0]), correction=correction)))


@each("name", ["sum", "mean", "var", "logsumexp", "cumulative_sum", "matmul"])
def test_float_sums_repeat_bit_for_bit(name):
    for shape, axis in ((2**19 + 3,), 0), ((70_001, 5), 0), ((5, 70_001), 1):
        x = new(xp.float32, shape)
        left = x.mT if axis == 0 and x.ndim == 2 else x
        right = left.mT if x.ndim == 2 else x
        runs = [left @ right if name == "matmul" else getattr(xp, name)(x, axis=axis) for _ in range(5)]
        assert len({host(run).tobytes() for run in runs}) == 1, shape


@each("dtype", [xp.float16, xp.bfloat16])
def test_abs_and_negative_of_every_half_change_the_sign_alone(dtype):
    bits = np.arange(2**16, dtype=np.uint16)
    x = xp.asarray(bits, copy=True).view(dtype)
    assert_matches(xp.abs(x[::-1]).view(xp.uint16), bits[::-1] & 0x7FFF)
    assert_matches(xp.negative(x, out=x).view(xp.uint16), bits ^ 0x8000)


def test_negative_powers_of_integers_are_truncated():
    assert values_of(xp.asarray([2, 1, -1, -1, -3]) ** xp.asarray([-1, -5, -5, -4, -1])) == [0, 1, -1, 1, 0]
    with pytest.raises(ValueError, match=r"^pow: "):
        xp.asarray([2]) ** -1


@each("dtype", [xp.float16, xp.float32, xp.float64, xp.complex64])
def test_one_value_that_is_not_finite_makes_a_variance_nan_wherever_it_is(dtype):
    for function, value, n in itertools.product(
        [xp.var, xp.std], [np.nan, np.inf, -np.inf], [1, 2, 3, 16, 300]
    ):
        a = np.ones((n + 1, n), dtype)
        np.fill_diagonal(a, value)
        for layout in "contiguous", "transposed":
            got = host(function(arrange(a, layout), axis=1))
            assert np.array_equal(got, [np.nan] * n + [0], equal_nan=True), (value, n, layout)


@each("dtype", [xp.float64, xp.complex128])
def test_a_variance_is_computed_in_the_wider_dtype_of_its_output(dtype):
    a = sample("float32", (3, 1000))
    for name in "var", "std":
        got = getattr(xp, name)(arrange(a), axis=1, out=xp.empty(3, dtype=dtype))
        np.testing.assert_allclose(host(got), getattr(a, name)(1, "float64"), rtol=1e-13)


def test_nans_and_signed_zeros_in_sorts_and_sets():
    assert values_of(xp.argsort(xp.asarray([2, -nan, 0.0, -0.0, -inf, nan]), stable=True)) == [
        4,
        2,
        3,
        0,
        1,
        5,
    ]
    values, counts = xp.unique_counts(xp.asarray([nan, 0.0, 3, -0.0, nan]))
    np.testing.assert_array_equal(host(values), [0, 3, nan, nan])
    assert values_of(counts) == [2, 1, 1, 1]


def test_integer_division_rounds_down_and_never_traps():
    x, y = xp.asarray([7, -7, 7, -7]), xp.asarray([2, 2, -2, -2])
    assert (values_of(x // y), values_of(x % y)) == ([3, -4, -4, 3], [1, 1, -1, -1])
    x, y = xp.asarray([9, -(2**31)], dtype=xp.int32), xp.asarray([0, -1], dtype=xp.int32)
    assert (values_of(x // y), values_of(x % y)) == ([0, -(2**31)], [0, 0])


@each("dtype", [xp.int32, xp.uint32])
def test_integer_division_is_exact_beside_multiples_of_divisors_of_every_size(dtype):
    info, random = np.iinfo(dtype), generator()
    b = random.integers(info.min, info.max, 100_000) >> random.integers(0, 31, 100_000) | 1
    a = random.integers(info.min, info.max, b.size) // b * b + random.integers(-1, 2, b.size)
    for name in "floor_divide", "remainder":
        check(name, arrange(a.astype(dtype)), arrange(b.astype(dtype)))


@each("dtype", [xp.int8, xp.uint8, xp.int16, xp.uint16])
def test_every_narrow_integer_is_divided_exactly_by_a_constant(dtype):
    info = np.iinfo(dtype)
    a = np.arange(info.min, info.max + 1, dtype=dtype)
    x, large = xp.asarray(a), generator().integers(1, info.max, 100).tolist()
    for divisor in *range(1, 128), *large, info.max // 2 + 1, info.max // 2 + 2, info.max:
        assert_matches(x // divisor, a // divisor, divisor)
    with pytest.raises(OverflowError, match=r"^floor_divide: "):
        x // (info.max + 1)


@each("repeats", [1, 1000])
def test_any_non_zero_byte_is_true(repeats):
    raw = np.tile(np.uint8([0, 2, 128, 1]), repeats)
    x, clean = xp.zeros(raw.size, dtype=xp.bool, usm_type="shared"), raw != 0
    np.asarray(x).view("uint8")[:] = raw
    assert values_of(xp.astype(x, xp.int32)) == [0, 1, 1, 1] * repeats
    assert (int(xp.sum(x)), int(xp.argmax(x))) == (3 * repeats, 1)
    for name in reference.words(
        "logical_not bitwise_invert argsort unique_counts nonzero cumulative_sum mean"
    ):
        assert_matches(getattr(xp, name)(x), reference.expected(name, clean), name)
    for name in reference.words("equal less bitwise_and bitwise_xor logical_and multiply matmul"):
        assert_matches(getattr(xp, name)(x, x[::-1]), reference.expected(name, clean, clean[::-1]), name)
    assert bool(xp.all(x[1:4])) and int(x[2]) == 1
    assert_matches(xp.arange(raw.size)[x], np.flatnonzero(raw))


@needs_cpu
@pytest.mark.parametrize("lines", [1, 2, 5])
@pytest.mark.parametrize("order", "CF")
def test_a_running_sum_of_non_negative_numbers_never_falls_on_the_cpu(lines, order):
    data = np.random.default_rng(0).random((2_000_000, lines), np.float32)
    x = xp.asarray(np.where(data < 0.5, 0, data).copy(order), device="cpu")
    assert xp.all(xp.diff(xp.cumulative_sum(x, axis=0), axis=0) >= 0)


@pytest.mark.unsanitized
def test_a_long_running_sum_of_equal_values_stays_accurate():
    for value in np.float32([0.1, 0.7, 1.0008546]):
        last = xp.cumulative_sum(xp.broadcast_to(xp.asarray(value), (2**28,)))[-1]
        assert float(last) == pytest.approx(float(value) * 2**28, rel=1.2e-4)


def test_a_large_mean_does_not_swamp_the_variance():
    data = (np.random.default_rng(0).normal(size=100_000) + 1e7).astype(np.float32)
    assert float(xp.var(xp.asarray(data))) == pytest.approx(data.var(dtype=np.float64), rel=1e-5)
