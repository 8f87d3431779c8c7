"""Fused functions give what eager evaluation gives: every function, cast and reduction, and random trees."""

import contextlib
import itertools
import random

import numpy as np
import pytest
import reference
from helpers import (
    COMPLEXES,
    DTYPES,
    LAYOUTS,
    REALS,
    arrange,
    assert_as_eager,
    assert_matches,
    chance,
    copied,
    each,
    host,
    new,
    sample,
)

import usmarray as xp

pytestmark = pytest.mark.usefixtures("queued")

pytestmark = pytest.mark.unsanitized

FUSING_DTYPES = [dtype for dtype in DTYPES if dtype not in COMPLEXES]
FUNCTIONS = sorted(reference.UNARY | reference.BINARY)
REFUSALS = (TypeError, ValueError, OverflowError)


def awkward(dtype, size=1031):
    """A sample that includes the special values of a floating dtype."""
    values = sample(dtype, (size,))
    if dtype in REALS:
        specials = [np.nan, np.inf, -np.inf, -0.0, 1, -1, 0.5, 1e-40, 1e-7, 6e4, 3e9, -3e9, 1e19, 1e30]
        values[chance.sample(range(size), 2 * len(specials))] = np.array(2 * specials).astype(dtype)
    return arrange(values)


@each("name", FUNCTIONS)
def test_every_function_at_every_dtype(name):
    function = getattr(xp, name)
    for dtype in FUSING_DTYPES:
        x, y = awkward(dtype), awkward(dtype)
        calls = (
            [(x,)] if name in reference.UNARY else [(x, y), (x, 3), (2, y), (x, 0.75), (x, awkward(xp.int8))]
        )
        for args in calls:
            fused = assert_as_eager(lambda *a: copied(function(*a)), *args, context=f"{name} {dtype}")
            if (
                fused
                and name not in ("nextafter", "gcd", "lcm", "heaviside", "logaddexp2")
                and dtype != xp.uint64
            ):
                assert fused.explain(*args).count("\n") == 0 and "fused" in fused.explain(*args)


@each("dtype", FUSING_DTYPES)
def test_every_cast(dtype):
    x = awkward(dtype)
    fused = assert_as_eager(lambda x: tuple(xp.astype(x, to) for to in FUSING_DTYPES), x)
    assert fused.explain(x).endswith(f"(reads 1 array, writes {len(FUSING_DTYPES)})")


@each("dtype", FUSING_DTYPES)
def test_where_and_clip(dtype):
    def choices(c, x, y):
        return (
            *(xp.where(c, *pair) for pair in [(x, y), (x, 1), (0, y), (1, 0), (2.5, y)]),
            *(
                xp.clip(x, *bounds)
                for bounds in [(y, c), (0, 1), (None, y), (1, None), (-1000, 1000), (0.5, 2)]
            ),
        )

    for other in (dtype, xp.int16, xp.float32):
        assert (
            assert_as_eager(choices, awkward(xp.float32), awkward(dtype), awkward(other)) or dtype == xp.bool
        )


def test_any_nonzero_byte_is_true():
    x = xp.asarray(np.array([0, 2, 128, 1] * 300, np.uint8).view(bool))
    assert_as_eager(lambda x: (x + 0, ~x & x, xp.where(x, 1, 2) * 3, xp.sum(x | x)), x)


def test_an_exponent_that_becomes_two_squares_exactly():
    fused, x = xp.fuse(lambda x, p: (x + 1) ** p), new(xp.float32, (5000,))
    for p in (3.0, 2.0, 0.5):
        assert_matches(fused(x, p), host((x + 1) ** p))


SHAPES = [
    (),
    (1,),
    (1025,),
    (4099,),
    (700, 3),
    (3, 700),
    (130, 67),
    (5, 1, 9, 33),
    (2, 3, 4, 3, 2, 3, 4),
    (4, 0),
]


@pytest.mark.gpu_schedule(half=1)
@each("shape", SHAPES)
@each("dtype", [xp.uint8, xp.float16, xp.float32, xp.int64])
def test_every_pair_of_layouts(shape, dtype):
    def function(a, b, row):
        return copied(a * b) + row, a > b

    fused = xp.fuse(function)
    for first, second in itertools.product(LAYOUTS, repeat=2):
        a, b, row = new(dtype, shape, first), new(dtype, shape, second), new(dtype, shape[-1:])
        assert_matches(fused(a, b, row), function(*host((a, b, row))), f"{first}, {second}")


def test_a_result_too_large_for_the_caches():
    assert_as_eager(
        lambda a, b: (a[1:] * b[:-1] + 1, a[1:] < 0), *(new(xp.float32, (5_000_003,)) for _ in "ab")
    )


def all_choices_of_axes(ndim):
    return [axes for count in range(ndim + 1) for axes in itertools.combinations(range(ndim), count)]


@each("name", sorted(reference.REDUCTIONS))
@each("dtype", FUSING_DTYPES)
def test_every_reduction_at_every_dtype(name, dtype):
    """Small whole numbers make every order of adding exact."""

    def reduction(x, axis, keepdims):
        return getattr(xp, name)(copied(xp.where(x > 1, x, x < 1)), axis=axis, keepdims=keepdims)

    x = new(dtype, (40, 3, 1101), whole=True)
    for axis in (None, 0, 1, -1):
        keepdims = chance.random() < 0.5
        fused = assert_as_eager(reduction, x, axis, keepdims, context=f"axis {axis}")
        assert not fused or fused.explain(x, axis, keepdims).startswith("fused")


@each("dtype", [xp.bool, xp.int8, xp.float32])
def test_one_element_decides_any_and_all(dtype):
    fused = xp.fuse(lambda a, axis: (xp.any(copied(a * a), axis=axis), xp.all(a + a, axis=axis)))
    for n, common, axis in itertools.product([1, 3, 512, 100_003], [0, 1], [None, 0, 1]):
        a = np.full((3 if n > 3 else 1100, n), common, dtype)
        a[1, -1] = 1 - common
        assert_matches(fused(arrange(a), axis), (a.any(axis), a.all(axis)), f"{n} {common} {axis}")


@each("dtype", [xp.bool, xp.int8, xp.uint16, xp.int32])
def test_totals_wrap_to_a_narrow_dtype(dtype):
    def totals(a, axis):
        return xp.sum(copied(a + a), axis=axis, dtype=dtype), xp.prod(a | 1, axis=axis, dtype=dtype)

    for shape, axis in itertools.product([(3, 400), (5, 100_003)], [None, 0, 1]):
        assert_as_eager(totals, new(xp.int16, shape), axis, context=f"{shape} {axis}")


@each(
    "shape",
    [(), (3, 0), (7,), (9_000_011,), (3001, 3001), (3, 16, 200_003), (1_000_003, 3), (37, 5, 211, 101)],
)
def test_reductions_over_any_axes(shape):
    def summary(a, b, axes):
        gap = copied(a - b)
        return xp.sum(gap * 3, axis=axes), xp.max(gap, axis=axes), xp.all(gap < 2, axis=axes), gap

    fused = xp.fuse(summary)
    for axes in all_choices_of_axes(len(shape)):
        layout = chance.choice(["contiguous", "transposed", "reversed"])
        a, b = new(xp.int16, shape, layout, whole=True), new(xp.int16, shape[-1:], whole=True)
        if 0 in [shape[axis] for axis in axes]:
            with pytest.raises(ValueError, match=r"^max: "):
                fused(a, b, axes)
        else:
            assert_matches(fused(a, b, axes), host(summary(a, b, axes)), f"{axes} {layout}")


@pytest.mark.gpu_schedule(half=1)
@each("dtype", [xp.float16, xp.float32, xp.float64])
def test_float_sums_are_accurate_and_repeat(dtype):
    values = np.abs(sample(dtype, (2048, 4099)))
    x, fused = arrange(values), xp.fuse(lambda x, axis: xp.mean(copied(x * x), axis=axis))
    for axis in (None, 0, 1):
        first = host(fused(x, axis))
        exact = np.mean((values * values).astype(np.longdouble), axis=axis)
        assert np.max(abs(first / exact - 1)) < 4 * np.finfo(dtype).eps
        assert host(fused(x, axis)).tobytes() == first.tobytes()


def test_extremes_keep_nan_and_sums_keep_negative_zero():
    values = np.full((1 << 22,), -0.0, np.float32)
    assert_as_eager(lambda x: xp.sum(x * 2), arrange(values))
    values[1234567] = np.nan
    assert_as_eager(lambda x: (xp.min(x * 2), xp.max(x * 2)), arrange(values))


def random_function(seed, arguments):
    """A chain of random calls on earlier values, without those that `arguments` make invalid."""
    rng = random.Random(seed)
    common = ["add", "subtract", "multiply", "divide", "maximum", "less", "abs", "negative"]

    def random_step(count):
        i, j, k = (count - 1 - int(rng.triangular(0, count, 0)) for _ in range(3))
        name, dtype = rng.choice(common if rng.random() < 0.5 else FUNCTIONS), rng.choice(DTYPES)
        number, function = rng.choice([1, 2, 7, -3, 0.5, -2.25, True]), getattr(xp, name)
        if rng.random() < 0.25:
            return rng.choice(
                [
                    lambda v: xp.where(v[i], v[j], v[k]),
                    lambda v: xp.where(v[i] > v[j], number, v[k]),
                    lambda v: xp.clip(v[i], v[j], number),
                    lambda v: xp.astype(v[i], dtype),
                    lambda v: xp.flip(v[i]),
                    lambda v: xp.count_nonzero(v[i], axis=-1, keepdims=True),
                ]
            )
        # The sign of a NaN depends on the order in which the compiler happens to put two operands.
        if name in ("signbit", "copysign"):
            return lambda v: xp.signbit(xp.where(xp.isnan(v[i]), 1, v[i]))
        if name in reference.UNARY:
            return lambda v: function(v[i])
        return rng.choice([lambda v: function(v[i], v[j])] * 3 + [lambda v: function(number, v[i])])

    steps, values = [], list(arguments)
    for _ in range(rng.choice([3, 10, 30, 90])):
        step = random_step(len(values))
        with contextlib.suppress(*REFUSALS):
            values.append(step(values))
            steps.append(step)
    arrays = [i for i, value in enumerate(values) if isinstance(value, xp.Array)]
    returned = [arrays[-1], *rng.choices(arrays, k=rng.choice([0, 1, 5]))]

    def function(*values):
        values = list(values)
        for step in steps:
            values.append(step(values))
        return tuple(values[i] for i in returned)

    return function


@each("block", range(20))
def test_random_expression_trees(block):
    def arguments(dtypes, rows, columns):
        shapes = [(rows, columns), (rows, columns), (columns,), (rows, 1)]
        return [
            new(dtype, shape, chance.choice(LAYOUTS)) for dtype, shape in zip(dtypes, shapes, strict=True)
        ]

    for seed in range(25 * block, 25 * (block + 1)):
        dtypes = chance.choices(chance.choice([FUSING_DTYPES, [xp.float32, xp.int16, xp.bool], DTYPES]), k=4)
        first = arguments(dtypes, 37, 61)
        function = random_function(seed, first)
        fused = assert_as_eager(function, *first, context=f"seed {seed}")
        second = arguments(dtypes, chance.choice([1, 2, 300]), chance.choice([1, 5, 64]))
        assert_matches(fused(*second), host(function(*second)), f"seed {seed}, other shapes")
