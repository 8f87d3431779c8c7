"""Selection, and totals by bin, at the sizes where their kernels take several passes and groups."""

import itertools
import math

import numpy as np
import pytest
from helpers import arrange, assert_matches, dtypes, each, generator, host, sample

import usmarray as xp

N = 150_001


def awkward(dtype):
    """Random values with repeats and extremes, values that differ only in their last bits, and one value."""
    values = sample(dtype, (N,))
    if dtype.kind == "f":
        values[generator().integers(0, N, 50)] = [np.nan, np.inf, -np.inf, -0.0, -np.nan] * 10
    close = (
        np.ones(N, dtype).view(f"u{dtype.itemsize}")
        + generator().integers(0, 2, N).astype(f"u{dtype.itemsize}")
    ).view(dtype)
    return [values, np.ones(N, dtype)] + [close] * (dtype.kind != "b")


@each("dtype", dtypes("bool int8 uint16 float16 int32 float32 uint64 float64"))
def test_partition(dtype):
    for a in awkward(dtype):
        x, ordered = xp.asarray(a), np.sort(a)
        for k in 0, 1, N // 3, N - 1:
            order = host(xp.argpartition(x, k))
            assert np.array_equal(np.sort(order), np.arange(N))
            for parted in host(xp.partition(x, k)), a[order]:
                resorted = np.concat([np.sort(parted[:k]), parted[k : k + 1], np.sort(parted[k + 1 :])])
                np.testing.assert_array_equal(resorted, ordered)


@each("dtype", dtypes("complex64 complex128"))
@each("length", [100, 10_001])
def test_complex_numbers_are_selected_in_the_order_of_their_sort(dtype, length):
    parts = generator().choice([0.0, -0.0, 1, -1, 2.5, np.inf, -np.inf, np.nan, -np.nan], (3, length, 2))
    a = parts.astype(np.finfo(dtype).dtype).view(dtype)[..., 0]
    x, ordered = xp.asarray(a), np.sort(a).view(np.finfo(dtype).dtype)
    assert_matches(xp.argsort(x), np.argsort(a, stable=True))
    for k in range(0, length, length // 20):
        for parted in host(xp.partition(x, k)), np.take_along_axis(a, host(xp.argpartition(x, k)), 1):
            resorted = np.hstack([np.sort(part) for part in np.hsplit(parted, [k, k + 1])])
            np.testing.assert_array_equal(resorted.view(ordered.dtype), ordered)
    for mode in "largest", "smallest":
        order = xp.argsort(x, descending=mode == "largest")[:, : length // 5]
        assert_matches(xp.top_k(x, length // 5, mode=mode)[1], host(order))
    a = np.round(sample(dtype, (3, length + 1)))
    np.testing.assert_array_equal(host(xp.median(xp.asarray(a), 1)), np.median(a, 1), strict=True)


@each("dtype", dtypes("uint8 int16 float32 int64"))
def test_partition_keeps_the_elements_of_a_last_short_vector(dtype):
    for length, k in itertools.product(range(8192, 8192 + 33), [0, 4000, 8191]):
        a = generator().uniform(1, 100, length).astype(dtype)
        x = xp.asarray(a)
        for parted in host(xp.partition(x, k)), a[host(xp.argpartition(x, k))]:
            assert np.array_equal(
                np.concat([np.sort(part) for part in np.split(parted, [k, k + 1])]), np.sort(a)
            )


def test_a_partition_of_millions():
    a, k = generator().permutation(2_100_001), 700_001
    x = xp.asarray(a)
    for parted in host(xp.partition(x, k)), a[host(xp.argpartition(x, k))]:
        assert parted[:k].max() < parted[k] == k
        assert np.array_equal(np.sort(parted), np.arange(a.size))


@each("dtype", dtypes("uint8 int16 float32 int64"))
@each("decoy", [0, 50, 100])
def test_selection_is_right_when_evenly_spaced_elements_mislead(dtype, decoy):
    a = generator().uniform(1, 100, (10, 20_011)).astype(dtype)
    for line, step in zip(a, range(29, 39), strict=True):
        line[::step] = decoy
    x, ordered = xp.asarray(a), np.sort(a)
    for k in 0, 1000, 10_005, 19_000, 20_010:
        parted = host(xp.partition(x, k))
        assert np.array_equal(np.hstack([np.sort(part) for part in np.hsplit(parted, [k, k + 1])]), ordered)
    assert_matches(xp.top_k(x, 3000)[0], ordered[:, :-3001:-1])


@each("dtype", dtypes("bool int8 uint8 int16 uint16 float16"))
def test_isin_of_many_narrow_needles(dtype):
    needles = np.stack([awkward(dtype)[0], sample(dtype, (N,))]).T
    for among in (
        needles[:1, 0],
        needles[:3000:7, 0],
        np.array([-1, 1, 255, 2**40]),
        np.array([0.5, np.nan, 0]),
    ):
        for invert in False, True:
            got = xp.isin(xp.asarray(needles.T).T, xp.asarray(among), invert=invert)
            assert_matches(got, np.isin(needles, among, invert=invert))


@each("dtype", dtypes("int32 int64 uint64 float32 float64 complex64"))
def test_isin_of_many_needles_among_few(dtype):
    needles = sample(dtype, (3, 5000))
    needles[0, :3] = [0, 2**31 - 1, 1] if dtype.kind in "iu" else [-0.0, np.nan, np.inf]
    for count, invert in itertools.product([0, 1, 3, 16, 17], [False, True]):
        for among in needles[0, :count], np.arange(-1, count - 1):
            got = xp.isin(arrange(needles, "transposed"), xp.asarray(among), invert=invert)
            assert_matches(got, np.isin(needles, among, invert=invert))


def test_isin_among_few_is_exact_for_integers_without_a_common_dtype():
    needles = np.tile(np.array([2**63, 2**63 - 1, 2**63 - 2, 2**64 - 1], np.uint64), 2000)
    got = xp.isin(xp.asarray(needles), xp.asarray([-1, -(2**63), 2**63 - 1]))
    assert_matches(got, needles == 2**63 - 1)


def test_a_point_that_is_outside_in_any_coordinate_is_in_no_bin():
    points, options = generator().normal(size=(N, 3)), {"bins": (3, 4, 5), "range": [(-1, 1)] * 3}
    assert_matches(xp.histogramdd(xp.asarray(points), **options)[0], np.histogramdd(points, **options)[0])


@each("dtype", dtypes("uint8 int64 float32 float64"))
@each("mode", ["largest", "smallest"])
def test_top_k_of_long_lines_is_the_start_of_the_stable_order(dtype, mode):
    x = xp.asarray(np.stack(awkward(dtype), 1))
    order = xp.argsort(x, axis=0, descending=mode == "largest")[:100]
    assert_matches(
        xp.top_k(x, 100, axis=0, mode=mode), (host(xp.take_along_axis(x, order, axis=0)), host(order))
    )


@each("dtype", dtypes("float16 float32 float64"))
@each("mode", ["largest", "smallest"])
def test_top_k_goes_on_with_nans_when_the_numbers_run_out(dtype, mode):
    a = np.full(N, np.nan, dtype)
    a[[5, 7]] = -1, 2
    order = np.array([7, 5, 0, 1] if mode == "largest" else [5, 7, 0, 1])
    assert_matches(xp.top_k(xp.asarray(a), 4, mode=mode), (a[order], order))


def test_medians_and_quantiles_of_long_lines():
    a = generator().normal(size=(3, N - 1))
    a[1, ::7] = np.nan
    for name, arguments in (
        ("median", ()),
        ("nanmedian", ()),
        ("quantile", ([0, 0.3],)),
        ("nanpercentile", (99.9,)),
    ):
        np.testing.assert_allclose(
            host(getattr(xp, name)(xp.asarray(a), *arguments, 1)), getattr(np, name)(a, *arguments, 1), 1e-12
        )


@each("bins", [1, 7, 3000, 100_000])
@each("dtype", dtypes("float32 float64"))
def test_histograms(dtype, bins):
    a = generator().normal(size=N).astype(dtype)
    uneven = np.sort(generator().normal(size=bins + 1))
    for arguments in (bins,), (bins, (-1, 2)), (uneven,):
        counts, edges = host(
            xp.histogram(xp.asarray(a), *[xp.asarray(e) if e is uneven else e for e in arguments])
        )
        np.testing.assert_allclose(edges, np.histogram_bin_edges(a, *arguments), 1e-6, 1e-6, strict=True)
        np.testing.assert_array_equal(counts, np.histogram(a, edges)[0])


@each("bins", [3, 5000, 100_000])
def test_weighted_totals_are_accurate_in_each_bin_and_repeat(bins):
    places = generator().integers(0, bins, N)
    weights = generator().normal(size=N) * 10.0 ** (places % 600 - 300)
    x, w = xp.asarray(places), xp.asarray(weights)
    totals = host(xp.bincount(x, w))
    assert np.all(abs(totals - np.bincount(places, weights)) <= 1e-12 * np.bincount(places, abs(weights)))
    assert all(host(xp.bincount(x, w)).tobytes() == totals.tobytes() for _ in range(3))


@each("dtype", dtypes("float32 float64"))
@each("bins", [40, 100_000])
def test_rare_weights_of_another_size_keep_their_precision(dtype, bins):
    places, weights = generator().integers(8, bins, N), generator().normal(size=N).astype(dtype)
    rare = generator().choice(N, 10, replace=False)
    places[rare] = [0, 1, 1, 2, 3, 4, 4, 5, 8, 9]
    weights[rare] = [np.pi * 1e-30, 1e-25, 3e-25, 1e30, 1e-44, -1e30, 1, np.inf, 1e20, 1e-20]
    totals = xp.zeros(bins, dtype)
    xp.add.at(totals, xp.asarray(places), xp.asarray(weights))
    bounds = 100 * np.finfo(dtype).eps * np.bincount(places, np.minimum(abs(weights), 1e30), bins)
    assert np.all(np.isclose(host(totals), np.bincount(places, weights, bins), rtol=0, atol=bounds))


MILLION = 2**20 + 4097  # a GPU sorts so many by bucket


def patterns_of(bins):
    """Even, in order, crowded into one bin, and a power of two apart."""
    even = generator().integers(0, bins, MILLION)
    even[:2] = 0, bins - 1
    return [even, np.sort(even), np.where(even % 3, bins - 1, even), even & -256]


@each("bins", [2049, 4097, 1_000_003, 2_027_648, 2_027_649, 4_055_296])
def test_totals_of_a_million_elements(bins):
    for places, kind in zip(patterns_of(bins), ["i8", "i4", "u4", "i8"], strict=True):
        x, whole = xp.asarray(places.astype(kind)), generator().integers(-(2**63), 2**63, MILLION)
        assert_matches(xp.bincount(x, minlength=bins), np.bincount(places, minlength=bins))
        for values in whole, (whole >> 60).astype("f4"), (whole >> 32) / 2**20:
            want, got = np.ones(bins, values.dtype), xp.ones(bins, values.dtype)
            np.add.at(want, places, values)
            xp.add.at(got, x if kind == "u4" else x - bins, xp.asarray(values))
            np.testing.assert_array_equal(host(got), want, strict=True)


@pytest.mark.gpu_schedule(half=1)
@each("dtype", dtypes("float32 float64"))
def test_a_million_weights_of_all_sizes_keep_their_precision_and_repeat(dtype):
    places = generator().integers(0, 100_000, MILLION)
    weights = (generator().normal(size=MILLION) * 10.0 ** (places % 60 - 30)).astype(dtype)
    weights[[5, 700_000, -1]] = np.inf, np.nan, -np.inf
    runs = [xp.zeros(100_000, dtype) for _ in range(3)]
    for totals in runs:
        xp.add.at(totals, xp.asarray(places), xp.asarray(weights))
    bounds = 20 * np.finfo(dtype).eps * np.bincount(places, np.nan_to_num(abs(weights), posinf=0))
    assert np.all(np.isclose(host(runs[0]), np.bincount(places, weights), 0, bounds, equal_nan=True))
    assert len({host(totals).tobytes() for totals in runs}) == 1


def test_a_million_elements_of_which_some_have_no_bin():
    a, weights = generator().uniform(-1, 2, MILLION), sample("float64", (MILLION,), whole=True)
    got, edges = host(xp.histogram(xp.asarray(a), 50_000, (0, 1), weights=xp.asarray(weights)))
    np.testing.assert_array_equal(got, np.histogram(a, edges, weights=weights)[0])
    totals = xp.ones(50_000)
    for place in 0, 4095, MILLION - 1:
        indices = np.arange(MILLION) % 50_000
        indices[place] = 2**32
        with pytest.raises(IndexError, match=f"index {2**32} is out of bounds"):
            xp.add.at(totals, xp.asarray(indices), 1.0)
    assert_matches(totals, np.ones(50_000))


@each("bins", [5, 50_000])
def test_the_weights_of_values_outside_all_bins_count_nowhere(bins):
    a, weights = generator().uniform(-1, 2, N), generator().normal(size=N)
    want = np.histogram(a, bins, (0, 1), weights=weights)[0]
    weights[a < 0], weights[a > 1] = np.nan, 1e300
    got = xp.histogram(xp.asarray(a), bins, (0, 1), weights=xp.asarray(weights))[0]
    np.testing.assert_allclose(host(got), want, 0, 1e-10)


def test_weights_that_are_not_finite_or_tiny():
    weights = [math.inf, 1, -math.inf, 1, math.inf, -math.inf, math.nan, 1, 5e-324, 5e-324, 1e308, 1e308]
    places = np.repeat(np.arange(6), 2)
    np.testing.assert_array_equal(
        host(xp.bincount(xp.asarray(places), xp.asarray(weights))), np.bincount(places, weights)
    )


@each("name", ["add", "maximum", "multiply"])
@each("dtype", dtypes("int64 float32"))
@each("size", [0, 5, 50_000])
def test_at_finds_a_bad_index_anywhere_and_writes_nothing(name, dtype, size):
    a, values = xp.ones(size, dtype), xp.full(N, 2, dtype)
    for place in 0, 2047, N // 2, N - 1:
        for kind, bad in ("i8", size), ("i4", -size - 1), ("u8", 2**64 - 1):
            indices = np.zeros(N, kind)
            indices[place] = bad
            with pytest.raises(
                IndexError, match=rf"{name}.at: index {bad if size else '.*'} is out of bounds"
            ):
                getattr(xp, name).at(a, xp.asarray(indices), values)
    assert_matches(a, np.ones(size, dtype))


@each("name", ["add", "minimum", "bitwise_xor"])
@each("kind", ["i1", "i4", "i8"])
@each("size", [200, 10_000_000])
def test_at_counts_negative_indices_from_the_end(name, kind, size):
    indices, values = generator().integers(-128, 128, N).astype(kind), generator().integers(-99, 99, N)
    want, got = np.zeros(size, int), xp.zeros(size, xp.int64)
    getattr(np, name).at(want, indices, values)
    getattr(xp, name).at(got, xp.asarray(indices), xp.asarray(values))
    assert_matches(got, want)


@each("dtype", dtypes("int8 uint64 float32 complex128"))
@each("size", [5, 50_000, 20_000_000])
def test_add_at(dtype, size):
    places, values = generator().integers(-size, size, N), sample(dtype, (N,), whole=True)
    want, x = np.ones(size, dtype), xp.ones(size, dtype)
    np.add.at(want, places, values)
    xp.add.at(x, xp.asarray(places), xp.asarray(values))
    assert_matches(x, want)
    with pytest.raises(IndexError, match=r"^add.at: "):
        xp.add.at(x, xp.asarray([0, size]), 1)
    assert_matches(x, want)


@each("dtype", dtypes("bool int8 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64"))
@each("name", ["maximum", "minimum"])
@each("size", [5, 3000, 2 * N])
def test_extremes_at_indices_and_of_segments(dtype, name, size):
    places, values = generator().integers(-size, size, N), sample(dtype, (N,))
    want = sample(dtype, (size + 1,))[1:].copy()
    if values.dtype.kind == "f":
        values[:6] = [np.nan, -np.nan, np.inf, -np.inf, 0, np.finfo(dtype).smallest_subnormal]
    elif values.dtype.kind in "iu":
        values[:2] = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    x, ours, theirs = xp.asarray(want, copy=True), getattr(xp, name), getattr(np, name)
    with np.errstate(invalid="ignore"):
        theirs.at(want, places, values)
    ours.at(x, xp.asarray(places), xp.asarray(values))
    np.testing.assert_array_equal(host(x), want, strict=True)

    starts = np.sort(generator().integers(0, N, size))
    got = ours.reduceat(xp.asarray(values), xp.asarray(starts))
    np.testing.assert_array_equal(host(got), theirs.reduceat(values, starts), strict=True)
    assert ours.reduceat(xp.asarray(values), xp.zeros(0, int)).shape == (0,)


@each("taps", [1, 5, 64, 3000])
def test_long_convolutions(taps):
    a, v = sample("float64", (N,), whole=True), sample("float64", (taps,), whole=True)
    for mode in "full", "same", "valid":
        assert_matches(xp.convolve(xp.asarray(a), xp.asarray(v), mode), np.convolve(a, v, mode))


def test_interpolation_between_uneven_and_repeated_knots():
    knots = np.sort(generator().integers(-500, 500, 2000)) / 100
    a, heights = (
        generator().integers(-600, 600, N) / 100 + np.arange(N) % 2 / 300,
        generator().normal(size=2000),
    )
    a[:3], heights[::50] = [np.nan, np.inf, -np.inf], np.inf
    np.testing.assert_allclose(
        host(xp.interp(*map(xp.asarray, (a, knots, heights)))), np.interp(a, knots, heights), 1e-12, 1e-12
    )


@each("dtype", dtypes("int32 uint32 int64 uint64"))
def test_isin_of_many_integers_in_a_short_range(dtype):
    info, steps = np.iinfo(dtype), generator().integers(0, 100, (2, 5000)).astype(dtype)
    for low in info.min, info.min // 2**20, info.max // 2 - 50, info.max - 99:
        needles = steps + dtype.type(low)
        for given in needles, np.append(needles, np.array([info.min, info.max], dtype)):
            for among, invert in (needles[0, :40], False), (np.array([info.max, 0, low], dtype), True):
                got = xp.isin(arrange(given, "transposed"), xp.asarray(among), invert=invert)
                assert_matches(got, np.isin(given, among, invert=invert))
