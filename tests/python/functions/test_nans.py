"""The reductions and scans that pass over NaNs."""

import itertools
import warnings

import numpy as np
import pytest
from helpers import COMPLEXES, REALS, arrange, assert_matches, each, generator, host, sample
from reference import computed, precise

import usmarray as xp

LINES = [
    (shape, layout, axis)
    for n in (1, 5, 17, 257, 4097, 70001)
    for shape, layout, axis in [((n,), "reversed", 0), ((n, 3), "contiguous", 0), ((3, n), "contiguous", 1)]
]


def with_nans(a):
    """A complex number is missing if either part is."""
    missing = generator().random(a.shape) < 0.3
    a[missing] = complex(1, np.nan) if a.dtype.kind == "c" else np.nan
    return a


def numpys(name, a, **kwargs):
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return getattr(np, name)(a, **kwargs)


@each("dtype", REALS + COMPLEXES)
@each("name", ["nansum", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax", "nancumsum"])
def test_nans_do_not_count(name, dtype):
    for shape, layout, axis in LINES:
        a = with_nans(sample(dtype, shape, whole=True))
        got = getattr(xp, name)(arrange(a, layout), axis=axis)
        assert got.dtype == (a.real.dtype if name in ("nanvar", "nanstd") else dtype)
        want = numpys(name, precise(a), axis=axis)
        got, want = computed(host(got)), computed(np.asarray(want).astype(got.dtype))
        assert (np.isnan(got) == np.isnan(want)).all()
        rtol = 4 * float(xp.finfo(dtype).eps) if name in ("nanmean", "nanvar", "nanstd") else 0
        known = ~np.isnan(want)
        np.testing.assert_allclose(got[known], want[known], rtol=8 * rtol if a.itemsize > 2 else rtol)


@each("dtype", REALS + COMPLEXES)
@each("name", ["nanprod", "nancumprod"])
def test_products_take_nans_for_ones(name, dtype):
    for shape, layout, axis in LINES:
        a = with_nans(generator().choice([-1, 1], shape).astype(dtype))
        got = computed(host(getattr(xp, name)(arrange(a, layout), axis=axis)))
        np.testing.assert_array_equal(got, numpys(name, computed(a), axis=axis))


@each("dtype", REALS + COMPLEXES)
@each("name", ["nanargmin", "nanargmax"])
def test_the_first_extreme_that_is_a_number_is_found(name, dtype):
    for (shape, layout, axis), whole in itertools.product(LINES, [False, True]):
        a = with_nans(sample(dtype, shape, whole))
        np.moveaxis(a, axis, 0)[-1] = 2
        got = getattr(xp, name)(arrange(a, layout), axis=axis)
        assert_matches(got, numpys(name, computed(a), axis=axis), f"{shape} {layout}")


def test_an_infinity_beats_a_nan():
    x = xp.asarray([xp.nan, -xp.inf])
    assert (xp.nanargmax(x), xp.nanargmin(-x), xp.nanmax(x), xp.nanmean(x)) == (1, 1, -xp.inf, -xp.inf)


def test_a_line_of_nans_gives_the_identity_or_nan():
    x = xp.full((2, 3000), xp.nan)
    assert_matches(xp.nansum(x, axis=1), np.zeros(2))
    assert_matches(xp.nanprod(x, axis=1), np.ones(2))
    for function in xp.nanmin, xp.nanmax, xp.nanmean, xp.nanvar, xp.nanstd:
        assert_matches(function(x, axis=1), np.full(2, np.nan))


@each("name", ["nanargmin", "nanargmax"])
def test_a_line_of_nans_has_no_position_and_out_stays_as_it_was(name):
    x, out = xp.asarray([[1.0, 2.0], [xp.nan, xp.nan]]), xp.full(2, 7)
    with pytest.raises(ValueError, match=f"^{name}: a line holds only NaNs"):
        getattr(xp, name)(x, axis=1, out=out)
    assert_matches(out, np.full(2, 7))


@each("name", ["nansum", "nanprod", "nancumsum", "nancumprod"])
def test_nans_are_skipped_before_a_cast_to_integers(name):
    a = np.array([2.0, np.nan, 3.0])
    assert_matches(getattr(xp, name)(arrange(a), dtype=xp.int32), numpys(name, a, dtype="int32"))


def test_a_variance_divides_exactly_where_it_skips_nothing():
    x = xp.asarray([1, 2, 4], dtype=xp.float32)
    assert float(xp.var(x, correction=3 - 2**-30)) == pytest.approx(14 / 3 * 2**30)
    assert float(xp.nanvar(xp.concat([x, x * xp.nan]), ddof=1)) == pytest.approx(7 / 3)
    assert xp.isnan(xp.nanvar(xp.concat([x, x * xp.nan]), ddof=3))
