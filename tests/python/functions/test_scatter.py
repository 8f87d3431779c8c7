"""Assignment through repeated indices: the last value wins, whole, every time."""

import itertools

import numpy as np
import pytest
from helpers import (
    INTEGERS,
    ONE_OF_EACH_SIZE,
    USM_TYPES,
    WRITABLE_LAYOUTS,
    arrange,
    assert_matches,
    each,
    generator,
    host,
    sample,
)

import usmarray as xp

pytestmark = [pytest.mark.gpu_schedule(half=0), pytest.mark.unsanitized]

# Indices and places: many for each place, about one each, and sparse ones for a small and a large hash table.
CROWDS = [(2**20, 50), (5000, 1), (70_001, 70_001), (3000, 100_000), (2, 100), (300_000, 2**22)]


def repeating(count, places):
    """Random indices, some negative. A quarter repeat others, so that even a long axis has collisions."""
    indices = generator().integers(0, places, count)
    indices[::4] = generator().choice(indices, len(indices[::4]))
    return indices - places * generator().integers(0, 2, count)


@pytest.mark.parametrize(("count", "places"), CROWDS)
def test_scatter_keeps_the_last_value_of_an_element(count, places):
    for dtype in ONE_OF_EACH_SIZE:
        a, indices, values = sample(dtype, (places,)), repeating(count, places), sample(dtype, (count,))
        x = arrange(a)
        a[indices], x[arrange(indices)] = values, arrange(values)
        assert_matches(x, a, str(dtype))


def test_scatter_keeps_the_last_value_of_runs_that_collide():
    """Neighbouring places share a stretch of the hash table."""
    starts = generator().integers(0, 2**20 - 100, 300)
    indices = (np.concat([starts, starts[::2] + 7])[:, None] + np.arange(90)).ravel()
    a, x = np.zeros(2**20, "int64"), xp.zeros(2**20, dtype=xp.int64)
    a[indices], x[arrange(indices)] = np.arange(indices.size), xp.arange(indices.size)
    assert_matches(x, a)


@pytest.mark.parametrize(("count", "places"), [(3000, 50), (300, 900), (100, 2000)])
@each("width", [3, 100, 2500])
def test_scatter_keeps_the_last_row_or_column_whole(count, places, width):
    indices = repeating(count, places)
    for key, shape in ((indices,), (places, width)), ((..., indices), (width, places)):
        a = sample("float32", shape)
        x, values = arrange(a), generator().random(a[key].shape, "float32")
        a[key], x[key] = values, arrange(values)
        assert_matches(x, a, str(shape))


@each("places", [7, 3000])
def test_scatter_follows_c_order_in_any_layout(places):
    indices, values = repeating(60 * 70, places).reshape(60, 70) // 2, sample("int64", (60, 70, 2))
    want = np.zeros((places, 2), "int64")
    want[indices.ravel()] = values.reshape(-1, 2)
    for i, layouts in enumerate(itertools.product(WRITABLE_LAYOUTS, repeat=2)):
        x = arrange(np.zeros_like(want), WRITABLE_LAYOUTS[i % 5], USM_TYPES[i % 3])
        x[arrange(indices, layouts[0])] = arrange(values, layouts[1])
        assert_matches(x, want, str(layouts))


def test_scatter_takes_broadcast_indices_and_values():
    indices, values = repeating(40 * 50, 30).reshape(40, 50), sample("int32", (40, 50))
    for i, v in itertools.product([np.s_[:1], np.s_[:, :1], np.s_[:1, :1], np.s_[:]], repeat=2):
        a, x = np.zeros(30, "int32"), xp.zeros(30, dtype=xp.int32)
        a[np.broadcast_to(indices[i], (40, 50)).ravel()] = np.broadcast_to(values[v], (40, 50)).ravel()
        x[xp.broadcast_to(arrange(indices[i]), (40, 50))] = arrange(values[v])
        assert_matches(x, a, f"{i} {v}")


@each("shape", [(5, 6, 3), (400, 500, 2)])
def test_scatter_through_several_arrays(shape):
    rows, columns = repeating(9000, shape[0]) // 9, repeating(9000, shape[1]) // 9
    for layout, key in itertools.product(
        WRITABLE_LAYOUTS,
        [(rows, columns), (rows, columns, 1), (rows[:90, None], columns[:70]), (rows, ..., rows % 2)],
    ):
        a = sample("float32", shape)
        x, values = arrange(a, layout), sample("float32", a[key].shape)
        a[key], x[key] = values, arrange(values)
        assert_matches(x, a, layout)


@pytest.mark.parametrize(
    ("count", "places", "lines"), [(5000, 9, 3), (40, 30, 700), (20, 400, 90), (3000, 900, 40)]
)
def test_scatter_along_an_axis(count, places, lines):
    indices, values = repeating(count * lines, places).reshape(count, lines), sample("int16", (count, lines))
    want = np.zeros((places, lines), "int16")
    for row, value in zip(indices, values, strict=True):
        want[row, np.arange(lines)] = value
    for axis, turn in (0, np.asarray), (1, np.transpose):
        x = arrange(turn(np.zeros_like(want)))
        xp.put_along_axis(x, arrange(turn(indices)), arrange(turn(values)), axis=axis)
        assert_matches(x, turn(want), f"axis {axis}")


@each("mode", ["raise", "clip", "wrap"])
@each("places", [12, 120])
def test_scatter_by_put_in_every_mode_and_index_dtype(mode, places):
    for dtype in INTEGERS:
        indices = (
            generator().integers(-5 * (dtype.kind == "i"), places + 5 * (mode != "raise"), 14).astype(dtype)
        )
        indices[9:] = indices[:5]
        a, x = np.zeros((2, places // 2)).T, xp.zeros((2, places // 2)).T
        np.put(a, indices.astype("int64"), np.arange(14.0), mode)
        xp.put(x, arrange(indices), xp.arange(14.0), mode=mode)
        assert_matches(x, a, str(dtype))


@pytest.mark.parametrize(("count", "places"), CROWDS)
def test_scatter_with_one_index_out_of_range_writes_nothing(count, places):
    indices, x = repeating(count, places), xp.zeros((places, 2), dtype=xp.int8)
    indices[count // 2] = places
    for key in (indices, 0), (indices, indices % 2):
        with pytest.raises(IndexError, match=f"index {places} is out of bounds for axis 0"):
            x[key] = xp.ones(count, dtype=xp.int8)
    assert not host(x).any()


@each("flaw", [None, 2, 1023, 1024, 89_999])
def test_sparse_indices_that_ascend_but_for_one(flaw):
    """They are many, since a GPU does not look for the order of a few."""
    indices, shape = np.sort(np.random.default_rng(0).integers(1, 90_000, (3, 90_000))) * 10, (3, 900_000)
    if flaw:
        indices[2, [0, flaw]] = indices[2, 1] - 900_000
    values, a, x = np.arange(indices.size).reshape(3, -1), np.zeros(shape, int), xp.zeros(shape, int)
    np.put_along_axis(a, indices, values, 1)
    xp.put_along_axis(x, xp.asarray(indices), xp.asarray(values), axis=1)
    assert_matches(x, a)
    with pytest.raises(IndexError, match="index 900000 "):
        xp.put_along_axis(x, xp.tile(xp.arange(90_001) * 10, (3, 1)), xp.arange(90_001), axis=1)
    assert_matches(x, a)
