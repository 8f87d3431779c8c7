"""Partial results that would leave the range of a dtype, or its precision, although the result does not."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    COMPLEXES,
    INTEGERS,
    REALS,
    arrange,
    assert_matches,
    dtypes,
    each,
    expressions,
    host,
    values_of,
)
from numpy import inf, nan, s_

import usmarray as xp

pytestmark = pytest.mark.unsanitized


@each("dtype", REALS + COMPLEXES)
@each("pairs", [200, 40_000])
def test_products_carry_the_exponent_apart(dtype, pairs):
    factors = np.array([0.5, 2] * pairs, dtype)
    for a in factors, np.sort(factors), np.sort(factors)[::-1]:
        assert_matches(xp.prod(arrange(a)), np.ones((), dtype))
        assert_matches(xp.cumulative_prod(arrange(a))[-1], np.ones((), dtype))
        assert_matches(xp.prod(arrange(np.stack([a] * 3, 1)), axis=0), np.ones(3, dtype))
    assert_matches(xp.cumulative_prod(arrange(factors)), np.array([0.5, 1] * pairs, dtype))


@each("dtype", dtypes("float32 float64 complex64 complex128"))
def test_products_of_factors_of_any_size_stay_in_range(dtype):
    for exponent in range(1, np.finfo(dtype).maxexp // 4):
        a = np.repeat(np.array([2.0**exponent, 2.0**-exponent], dtype), 256)
        assert_matches(xp.prod(arrange(a)), np.ones((), dtype))
        assert_matches(xp.prod(arrange(np.stack([a] * 32, 1)), axis=0), np.ones(32, dtype))


@each("dtype", REALS)
def test_products_reach_the_ends_of_the_range(dtype):
    info = ml_dtypes.finfo(dtype)
    huge, tiny = 2.0 ** (info.maxexp - 1), float(info.smallest_subnormal)
    cases = [
        ([huge, huge, 1 / huge, 1.5], 1.5 * huge),
        ([tiny, tiny, huge, huge, -3], -3 * (tiny * huge) ** 2),
        ([tiny, 0.5, 6], 3 * tiny),
        ([float(info.max), 1], float(info.max)),
        ([huge, -2], -inf),
        ([tiny, -0.25], -0.0),
        ([huge] * 99 + [-0.0], -0.0),
        ([tiny] * 99 + [inf], inf),
        ([inf, huge, 0], nan),
    ]
    for factors, product in cases:
        x = arrange(np.array(factors, dtype))
        for got in xp.prod(x), xp.cumulative_prod(x)[-1]:
            assert_matches(got, np.array(product, dtype), str(factors[-4:]))


@each("dtype", COMPLEXES)
def test_complex_quotients_reach_the_ends_of_the_range(dtype):
    info = np.finfo(dtype)
    for size in 1.5 * 2.0 ** (info.maxexp - 1), 4 * float(info.smallest_subnormal):
        z = arrange(np.array([complex(size, size), complex(size, -size)], dtype))
        assert values_of(z / z[0]) == [1, -1j]


@expressions("""
    np.nanstd(x); np.nanstd(np.concatenate([x, x * np.nan])); np.nanstd(x.astype("i2"), dtype=x.dtype)
    np.nanvar(x / 4); np.nanmean(x * 200); np.std(x); np.quantile(x * 200, 0.25); np.nanmedian(abs(x) * 200)
    np.nanpercentile(x * 200, [10, 90]); np.round(x + 0.25, 3); np.round(x, -5); np.deg2rad(x); np.rad2deg(x)
    np.diff(np.concatenate([x[::-1] * 128, x[:1] * 200]), 2); np.isclose(x * 200, x * -200, rtol=1.5)
    np.nanprod(np.concatenate([x, x * 0 + 1 / 256])); np.nanvar(x, out=np.empty((), "f4", like=x))
""")
def test_half_types_round_once(code):
    got = eval(code, {"np": np, "x": xp.asarray([300, -300], dtype=xp.float16)})
    want = eval(code, {"np": np, "x": np.float64([300, -300])})
    assert got.dtype == (bool if "isclose" in code else "float32" if "f4" in code else "float16")
    assert_matches(got, np.asarray(want).astype(got.dtype))


DRIFTING_VIEWS = [
    ((256, 256, 256), s_[:, :-1, :-1], None),
    ((4096, 130), s_[:, :-1], None),
    ((2**15, 40), s_[:, :17], None),
    ((2**17, 4, 3), s_[:, :3, :2], None),
    ((4,) * 9, (s_[:3],) * 9, None),
    ((2**22,), s_[::-3], None),
    ((700, 8191), s_[:], 0),
    ((600, 16, 40), s_[:, :15], (0, 1)),
    ((3000, 200, 3), s_[:, :-1], (0, 1)),
    ((1100, 256, 130), s_[:, :, :-1], (1, 2)),
]


@pytest.mark.parametrize(("shape", "key", "axis"), DRIFTING_VIEWS, ids=str)
def test_sums_do_not_drift_in_any_layout(shape, key, axis):
    for value in np.float32([0.1, 1 / 3, 0.7, 1.1]):
        x = xp.full(shape, value)[key]
        total = xp.sum(x, axis=axis)
        count = x.size // total.size
        np.testing.assert_allclose(host(total), count * float(value), rtol=1e-6)
        np.testing.assert_allclose(host(xp.mean(x, axis=axis)), float(value), rtol=1e-6)


@pytest.mark.parametrize(("shape", "key", "axis"), DRIFTING_VIEWS[:3], ids=str)
def test_other_reductions_do_not_drift(shape, key, axis):
    a = np.resize(np.float32([0.1, -0.1]), shape)[key].astype("float64")
    x = xp.asarray(np.resize(np.float32([0.1, -0.1]), shape))[key]
    assert float(xp.var(x)) == pytest.approx(a.var(), rel=1e-6)
    assert float(xp.logsumexp(x)) == pytest.approx(math.log(np.exp(a).sum()), abs=2e-6)
    assert complex(xp.sum(xp.full(shape, 0.1j, dtype=xp.complex64)[key])) == pytest.approx(
        a.size * 0.1j, rel=1e-6
    )


def extremes(dtype):
    info = np.iinfo(dtype)
    values = {info.min, -1, 0, 1, 2**61 + 5, 2**61 + 6, 2**63 - 2, 2**63 - 1, 2**63, 2**63 + 1, info.max}
    return sorted(value for value in values if info.min <= value <= info.max)


@each("side", ["left", "right"])
def test_integers_of_any_two_dtypes_are_searched_exactly(side):
    for first, second in itertools.product(INTEGERS, repeat=2):
        haystack, needles = extremes(first), extremes(second)
        want = np.searchsorted(np.array(haystack, object), np.array(needles, object), side).tolist()
        x, y = xp.asarray(haystack, dtype=first), xp.asarray(needles, dtype=second)
        assert values_of(xp.searchsorted(x, y, side=side)) == want, (first, second)
        assert [int(x.searchsorted(second.type(needle), side)) for needle in needles] == want, (first, second)
        assert values_of(xp.isin(y, x)) == [needle in haystack for needle in needles]


def test_integers_are_clipped_exactly_to_bounds_of_any_integer_dtype():
    for first, second in itertools.product(INTEGERS, repeat=2):
        values, bounds, info = extremes(first), extremes(second), np.iinfo(first)
        x, y = xp.asarray(values, dtype=first), xp.asarray(bounds, dtype=second)[:, None]
        raised = [[min(max(value, bound), info.max) for value in values] for bound in bounds]
        lowered = [[max(min(value, bound), info.min) for value in values] for bound in bounds]
        assert_matches(xp.clip(x, y), np.array(raised, first), f"{first} {second}")
        assert_matches(xp.clip(x, None, y), np.array(lowered, first), f"{first} {second}")
        assert_matches(xp.clip(x, None, second.type(bounds[0])), np.array(lowered[0], first))


@each("dtype", ["float32", "float64", "complex128"])
def test_a_zero_factor_outweighs_an_overflow_elsewhere(dtype):
    x = xp.arange(40_000, dtype=dtype)
    assert complex(xp.prod(x)) == 0 and not xp.any(xp.cumulative_prod(x))
    x[-1] = np.inf
    assert xp.isnan(xp.prod(x)) and xp.isnan(xp.cumulative_prod(x)[-1])


def test_a_wider_bound_saturates_and_a_wider_out_does_not_overflow():
    assert values_of(xp.clip(xp.asarray([1, 2], dtype=xp.uint8), max=np.int64(-1))) == [0, 0]
    assert values_of(xp.clip(xp.asarray([1], dtype=xp.int8), xp.asarray([200]))) == [127]
    halves = xp.asarray([60000, 60000], dtype=xp.float16)
    assert float(xp.sum(halves, out=xp.zeros((), dtype=xp.float32))) == 120_000
    assert float(xp.prod(xp.asarray([2**62, 4]), out=xp.zeros(()))) == 2.0**64
