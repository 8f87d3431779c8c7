"""How much memory an operation takes besides its result."""

import itertools

import pytest
from helpers import dtypes, each, on_cpu

import usmarray as xp

pytestmark = pytest.mark.unsanitized

SHAPES = [(1 << 22,), (2048, 2048), (1 << 20, 4), (4, 1 << 20)]
SUMS = ["sum", "prod", "cumulative_sum", "cumulative_prod"]
NAMES = [*SUMS, "mean", "var", "std", "max", "argmax", "count_nonzero", "any", "all"]


def scratch_share(function, shape, axis, of=xp.float32, **options):
    """As a share of the input. What the operation gave back to the pool is what it borrowed."""
    x = xp.ones(shape, dtype=of)
    xp.release_memory()
    result = function(x, axis=axis, **options)
    assert result.size > 0
    return xp.memory_stats(x.device).cached / x.nbytes


@each("name", NAMES)
def test_reductions_and_scans_take_under_a_twentieth(name):
    for dtype, shape, axis in itertools.product(dtypes("uint8 float16 float32 complex64"), SHAPES, [0, -1]):
        assert scratch_share(getattr(xp, name), shape, axis, dtype) < 0.05, (dtype, shape, axis)


@each("name", SUMS)
def test_so_do_those_with_a_narrow_result(name):
    for dtype, shape, axis in itertools.product(dtypes("bool int8 int32"), SHAPES, [0, -1]):
        assert scratch_share(getattr(xp, name), shape, axis, dtype, dtype=dtype) < 0.05, (dtype, shape, axis)


@each("name", ["sum", "argmax", "var", "cumulative_sum"])
def test_so_do_those_whose_last_slice_has_one_row(name):
    lengths = [64, 128, 192, 256, 384, 512, 576, 768, 1024, 1152, 1536]
    for dtype, length in itertools.product(dtypes("uint8 int16 float16 float32"), lengths):
        assert scratch_share(getattr(xp, name), (length + 1, 4096), 0, dtype) < 0.05, (dtype, length)


def test_a_sort_takes_little_more_than_a_copy():
    assert 1 <= scratch_share(xp.sort, SHAPES[0], -1) <= 1.2
    assert all(scratch_share(xp.sort, shape, axis) <= 1.2 for shape in SHAPES for axis in (0, -1))


@each("dtype", dtypes("float32 float64"))
def test_an_argsort_takes_about_twice_its_result(dtype):
    assert scratch_share(xp.argsort, SHAPES[0], -1, dtype) * dtype.itemsize / 8 <= (2.1 if on_cpu() else 2.8)
