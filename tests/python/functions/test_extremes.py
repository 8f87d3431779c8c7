"""The smallest, and the largest unsigned, share the kernels that find the largest signed number."""

import itertools

import numpy as np
from helpers import DTYPES, REALS, arrange, assert_matches, check, each, new, sample
from reference import computed

import usmarray as xp

LINES = [
    (shape, layout, axis)
    for n in (2, 17, 1025, 70001)
    for shape, layout, axis in [((n,), "offset", 0), ((n, 3), "contiguous", 0), ((3, n), "contiguous", 1)]
]


@each("dtype", DTYPES)
def test_extremes_keep_the_order_of_their_dtype_through_every_pass(dtype):
    for name, (shape, layout, axis) in itertools.product(["min", "max", "argmin", "argmax"], LINES):
        check(name, new(dtype, shape, layout), axis=axis)


@each("dtype", DTYPES)
def test_running_extremes(dtype):
    for name, (shape, layout, axis) in itertools.product(["cumulative_min", "cumulative_max"], LINES):
        check(name, new(dtype, shape, layout), axis=axis)


@each("dtype", REALS)
def test_a_running_extreme_stays_nan(dtype):
    a = sample(dtype, (70001,), whole=True)
    a[40000] = np.nan
    assert_matches(xp.cumulative_min(arrange(a)), np.minimum.accumulate(computed(a)).astype(dtype))


@each("dtype", REALS)
def test_running_logsumexp(dtype):
    for shape, layout, axis in LINES:
        check("cumulative_logsumexp", new(dtype, shape, layout), axis=axis)
