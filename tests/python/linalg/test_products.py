"""Products in the shapes and layouts that decide between a vendor's library and our kernels."""

import itertools
import os

import numpy as np
import pytest
from helpers import LAYOUTS, USM_TYPES, assert_matches, check, dtypes, each, host, new

import usmarray as xp

SOME_DTYPES = dtypes("bool int16 float16 float32 float64 complex64 complex128")


def scratch_bytes(function, *args):
    function(*args)  # a library may start at its first call
    xp.release_memory()
    result = function(*args)
    return xp.memory_stats(result.device).cached


@pytest.mark.gpu_schedule(half=1)
@each("dtype", SOME_DTYPES)
def test_a_matrix_times_a_vector(dtype):
    shapes = [
        (1, 1),
        (3, 700),
        (700, 3),
        (17, 16),
        (16, 17),
        (130, 1030),
        (1030, 530),
        (2, 40_000),
        (5000, 9),
    ]
    for (m, n), layout in itertools.product(shapes, ["contiguous", "transposed", "stepped", "reversed"]):
        if dtype != xp.float16 or n < 5000:
            matrix = new(dtype, (m, n), layout, whole=True)
            check("matmul", matrix, new(dtype, (n,), layout, whole=True))
            check("matmul", new(dtype, (m,), whole=True), matrix)
            check("vecdot", matrix, new(dtype, (m, n), whole=True))
            check("vecdot", new(dtype, (n,), whole=True), matrix)


@each("dtype", SOME_DTYPES)
def test_every_pair_of_layouts(dtype):
    for left, right in itertools.product(LAYOUTS, repeat=2):
        for a, b in ((9, 12), (12, 10)), ((3, 9, 12), (3, 12, 10)), ((12,), (12, 10)), ((12,), (12,)):
            check("matmul", new(dtype, a, left, whole=True), new(dtype, b, right, whole=True))


@each("dtype", dtypes("int32 float32 complex128"))
def test_stacks_that_broadcast(dtype):
    stacks = [(), (1,), (4,), (3, 1), (3, 4), (2, 1, 4), (2, 3, 1)]
    layouts = itertools.cycle(LAYOUTS[:5])
    for left, right, (m, k, n) in itertools.product(
        stacks, stacks, [(8, 5, 9), (1, 5, 9), (8, 5, 1), (1, 20, 1), (8, 1, 9)]
    ):
        a, b = (
            new(dtype, (*left, m, k), next(layouts), whole=True),
            new(dtype, (*right, k, n), next(layouts), whole=True),
        )
        check("matmul", a, b)
        check("vecdot", a[..., None, :], b.mT[..., None, :, :])


@each("dtype", dtypes("float32 float64 complex64 complex128"))
def test_a_matrix_times_its_own_transpose(dtype):
    for shape in (7, 50), (50, 7), (40, 40), (130, 20):
        x = new(dtype, shape, "padded", whole=True)
        for a, b in (x, x.T), (x.T, x), (x[:-1], x[1:].T):
            check("matmul", a, b)


def test_mixed_dtypes():
    for left, right in itertools.permutations(
        dtypes("bool int8 uint64 float16 bfloat16 float32 complex64"), 2
    ):
        for a, b in ((9, 12), (12, 10)), ((9, 12), (12,)):
            check("matmul", new(left, a, whole=True), new(right, b, whole=True))


@each("usm_type", USM_TYPES)
@each("layout", LAYOUTS[:-1])
def test_the_result_may_go_anywhere(layout, usm_type):
    a, b = (new(xp.float32, (20, 20), usm_type=usm_type, whole=True) for _ in "ab")
    for factor in b, b[0]:
        out = new(xp.float32, (a @ factor).shape, layout, usm_type)
        out[...] = xp.nan
        assert xp.matmul(a, factor, out=out) is out
        assert_matches(out, host(a) @ host(factor))


def test_single_precision_is_not_reduced():
    x = xp.full((512, 512), 1 + 2.0**-20, dtype=xp.float32)
    assert xp.all(x @ xp.eye(512, dtype=xp.float32) == x)


@each("dtype", dtypes("float16 bfloat16"))
def test_half_types_are_summed_in_single_precision(dtype):
    x = xp.full((16, 1 << 18), 0.25, dtype=dtype)
    x[:, 0], x[:, -1] = 2**14, -(2**14)
    ones = xp.ones((1 << 18, 16), dtype=dtype) / 4
    assert xp.all(x @ ones == 2**14) and xp.all(x @ ones[:, 0] == 2**14)


def test_a_long_dot_is_as_accurate_as_a_sum():
    x = xp.full(1 << 24, 0.1, dtype=xp.float32)
    np.testing.assert_allclose(float(x @ x), (1 << 24) * float(np.float32(0.1)) ** 2, 1e-6)


@pytest.mark.unsanitized
@each("dtype", dtypes("int32 float32 complex64"))
def test_a_product_takes_little_scratch(dtype):
    x = xp.ones((1024, 1024), dtype=dtype)
    vectors, tiny = xp.reshape(x[:512], (512, 1024, 1)), xp.reshape(x, (-1, 4, 4))
    for a, b in (
        (x, x[0]),
        (x[0], x),
        (x, vectors),
        (tiny, tiny),
        (x, x.T),
        (x[1:, 1:], x[1:, :-1]),
        (x[::2, ::2], x[0, ::2]),
    ):
        allowed = (a @ b).nbytes if b is vectors or b.shape == a.shape else 0
        if allowed and os.environ.get("USMARRAY_VENDOR") == "none":  # our kernel may split the depth
            allowed += a.nbytes + b.nbytes
        assert scratch_bytes(xp.matmul, a, b) <= allowed + x.nbytes / 20
    assert scratch_bytes(xp.vecdot, x, x) <= x.nbytes / 20
