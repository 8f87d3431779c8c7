"""The ways that usual arguments take, beside the general ones."""

import collections
import itertools

import numpy as np
import pytest
from helpers import (
    LAYOUTS,
    ONE_OF_EACH_SIZE,
    REALS,
    arrange,
    assert_as_eager,
    assert_matches,
    each,
    host,
    new,
    sample,
)

import usmarray as xp


@each("dtype", REALS)
@each("exponent", [-1, 0.5, 2, 3, 4.0])
def test_a_scalar_exponent_gives_what_an_array_of_it_does(dtype, exponent, queued):
    info = xp.finfo(dtype)
    ends = [0, np.inf, np.nan, 1, 3, float(info.max), float(info.smallest_normal), float(info.max) ** 0.3]
    x = xp.asarray(np.concat([ends, np.negative(ends), sample("float64", (2000,))]).astype(dtype))
    got, want = (host(x**each).astype(float) for each in (exponent, xp.full_like(x, exponent)))
    np.testing.assert_allclose(got, want, 2 * float(info.eps))
    assert np.array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))
    assert_as_eager(lambda x: x**exponent * x + 1, x)


@each("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32"])
def test_quotients_beside_whole_multiples(dtype):
    info = np.iinfo(dtype)
    b = sample(dtype, (4000,)) >> np.arange(4000).astype(dtype) % info.bits | 1
    for a in (info.max // b * b, info.max // b * b - 1, np.full_like(b, info.min)):
        assert_matches(xp.asarray(a) // xp.asarray(b), a // b)
        assert_matches(xp.asarray(a) % xp.asarray(b), a % b)


def test_int64_divided_by_a_constant_of_any_size():
    info = np.iinfo("int64")
    for divisor in {min(2**bits + step, info.max) for bits in range(64) for step in (0, 1, 3)} | {-7, 10**9}:
        top = info.max // abs(divisor) * divisor
        ends = [0, 1, -1, info.min, info.max, top, top - 1, -top, -top - 1, divisor, divisor - 1]
        a = np.concat([ends, sample("int64", (100,))])
        assert_matches(xp.asarray(a) // divisor, a // divisor, divisor)
    narrow = sample("int16", (100,))
    assert_matches(xp.asarray(narrow) // np.int64(7), narrow // np.int64(7))


@pytest.mark.gpu_schedule(half=0)
@each("width", [15, 16, 17, 47, 48, 49, 100, 5000])
@each("dtype", ["float16", "float32", "int64"])
def test_rows_whose_last_vector_overlaps_are_updated_once(width, dtype):
    a, b = (sample(dtype, (9, width + 2), whole=True) for _ in "ab")
    x, y = xp.asarray(a), xp.asarray(b)
    for target, source in (a, b), (x, y):
        target[1:, 1:-1] += source[:-1, 2:]
        target[:, 2:] *= source[:, :1]
        target[:, :-2] -= source[0, 1:-1]
        target[3, 1:-1] += source[2, 2]
    assert_matches(x, a)


@each("width", [17, 100])
def test_either_of_two_results_may_be_the_operand(width):
    a = sample("float32", (width,)) * 10
    x = xp.asarray(a)
    assert_matches(xp.modf(x, out=(None, x)), np.modf(a))


@pytest.mark.gpu_schedule(half=0)
@each("dtype", ONE_OF_EACH_SIZE)
@each("axis", [0, 1, 2])
def test_many_pieces_of_any_layout_are_joined(dtype, axis):
    shapes = [(*(3, 5, 7)[:axis], n, *(3, 5, 7)[axis + 1 :]) for n in [*range(40), 300, 20_000, 1]]
    pieces = [new(dtype, shape, LAYOUTS[i % len(LAYOUTS)]) for i, shape in enumerate(shapes)]
    assert_matches(xp.concat(pieces, axis), np.concat(host(pieces), axis))
    columns = list(xp.moveaxis(pieces[-3], axis, 0))
    assert_matches(xp.stack(columns, axis), host(pieces[-3]))


def test_bitwise_count_counts_before_it_narrows():
    assert xp.bitwise_count(xp.asarray([-1, 511], xp.int32), dtype=xp.uint8).tolist() == [1, 9]


@each("dtype", ONE_OF_EACH_SIZE)
def test_rows_of_any_width_and_alignment_are_gathered_and_scattered(dtype):
    order = np.random.default_rng(0).permutation(50)
    for width, offset in itertools.product([2, 4, 6, 16, 48], [0, 1, 4]):
        a = sample(dtype, (50, 64))
        x, columns = xp.asarray(a), slice(offset, offset + width)
        assert_matches(x[xp.asarray(order), columns], a[order, columns])
        a[order, columns] = values = sample(dtype, (50, width))
        x[xp.asarray(order), columns] = xp.asarray(values)
        assert_matches(x, a)


def test_packs_of_halves_keep_the_signs_of_their_nans():
    a = np.arange(2**16, dtype="uint16").view("float16")
    x = xp.asarray(a)
    assert np.array_equal(xp.to_numpy(xp.signbit(x)), np.signbit(a))
    assert np.array_equal(np.signbit(xp.to_numpy(xp.copysign(x, x[::-1].copy()))), np.signbit(a[::-1]))


def test_a_long_repeat_is_made_in_parts():
    a, counts = sample("uint8", (1 << 22,)), sample("uint8", (1 << 22,)) % 7
    assert_matches(xp.repeat(xp.asarray(a), xp.asarray(counts)), np.repeat(a, counts))
    counts = np.array([0, 0, 1 << 22, 0, 0, 1, 0, (3 << 22) - 2, 1, 0, 5, 0])  # parts that end among zeros
    assert_matches(xp.repeat(xp.arange(12), xp.asarray(counts)), np.repeat(np.arange(12), counts))


@each("layout", ["contiguous", "stepped"])
def test_reductions_of_bool_take_any_true_byte(layout):
    a = np.tile(np.uint8([[0, 2, 0], [255, 4, 8], [0, 0, 0]]), (1, 400))
    x = arrange(a, layout).view(xp.bool)
    for name in "any", "all", "sum":
        got = getattr(xp, name)(x, axis=1)
        assert got.tobytes() == getattr(np, name)(a != 0, axis=1).tobytes()


def test_concatenate_takes_any_iterable():
    a = xp.arange(2)
    for pieces in collections.deque([a, a]), {0: a, 1: a}.values(), [a, [0, 1]]:
        assert xp.concatenate(pieces).tolist() == [0, 1, 0, 1]
