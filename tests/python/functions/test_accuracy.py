"""The bounds that docs/accuracy.md states."""

import numpy as np
import pytest
from accuracy import NAMES, ROUNDED_ONCE, takes, worst_error
from helpers import COMPLEXES, HALVES, REALS, each, generator

import usmarray as xp

pytestmark = pytest.mark.unsanitized


@each("name", NAMES)
def test_the_worst_error_in_ulps(name):
    for dtype in REALS:
        bound = 0.501 if name in ROUNDED_ONCE or dtype in HALVES else 4
        assert worst_error(name, dtype, 1 << 15, generator()) <= bound, dtype
    for dtype in COMPLEXES:
        assert not takes(name, dtype) or worst_error(name, dtype, 1 << 13, generator()) <= 8, dtype


def test_floor_divide_is_exact_where_the_quotient_has_few_bits_to_spare():
    a, b = xp.asarray([-9.2182529e12, -1.0000342], dtype=xp.float32), [-1.9660289e6, -1.5690568e-7]
    assert (a // xp.asarray(b, dtype=xp.float32)).tolist() == [4688767, 6373473]


@each("values", ["uniform", "tenths", "ones", "skewed"])
def test_a_float32_sum_of_2_to_the_28_values_is_within_a_millionth(values):
    """Equal values are the hard case: their rounding errors do not cancel."""
    period = {
        "uniform": generator().random(65521),
        "tenths": np.full(65521, 0.1),
        "ones": np.ones(65521),
        "skewed": generator().lognormal(0, 3, 65521),
    }[values].astype("float32")
    whole, rest = divmod(2**28, period.size)
    exact = whole * period.sum(dtype="float64") + period[:rest].sum(dtype="float64")
    x = xp.tile(xp.asarray(period), (whole + 1,))[: 2**28]
    totals = [xp.sum(x), xp.fuse(lambda a: xp.sum(a * 1))(x), xp.mean(x) * 2**28]
    del x
    xp.release_memory()
    assert max(abs(float(total) / exact - 1) for total in totals) <= 1e-6
