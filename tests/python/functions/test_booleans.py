"""Searches, products and bits of booleans, which are read many at a time and only as far as they matter."""

import itertools

import numpy as np
import pytest
from helpers import arrange, assert_matches, each, generator

import usmarray as xp

SEARCHES = ["any", "all", "min", "max", "argmin", "argmax"]


def untidy(a):
    """The truth values of `a`, with any byte but zero for a true one, as another library may have them."""
    return xp.asarray(a * generator().integers(1, 256, a.shape, np.uint8)).view(xp.bool)


@pytest.mark.unsanitized
@each("place", [0, 31, 32, 262_143, 262_144, -1, None])
def test_a_search_of_a_long_line_finds_the_first_that_decides(place):
    a = np.zeros(2**24 + 3, bool)
    if place is not None:
        a[[place, -1]] = True
    for line in a, ~a:
        x = xp.asarray(line)
        for name, step in itertools.product(SEARCHES, [1, -1, 2]):
            assert_matches(
                getattr(xp, name)(x[::step]), np.asarray(getattr(np, name)(line[::step])), (name, step)
            )
    assert (bool(x @ x), bool(x @ ~x), bool(~x @ ~x)) == (True, False, place is not None)


@each("length", [31, 32, 33, 64, 161, 300])
def test_a_search_of_each_row_finds_the_first_that_decides(length):
    for a in np.eye(length + 1, length, dtype=bool), ~np.tri(length + 1, length, -1, dtype=bool):
        for rows, name in itertools.product([a, ~a], SEARCHES):
            assert_matches(getattr(xp, name)(untidy(rows), axis=1), getattr(np, name)(rows, axis=1), name)
            assert_matches(getattr(xp, name)(untidy(rows)[::-2, 1:], 1), getattr(np, name)(rows[::-2, 1:], 1))


@each("depth", [3, 32, 100, 1000])
def test_a_product_is_true_where_two_lines_share_a_true_element(depth):
    a, b = generator().random((2, 70, depth)) < depth**-0.5
    x, y = untidy(a), untidy(b)
    assert_matches(x @ y[0], a @ b[0])
    assert_matches(y[0] @ x.T, b[0] @ a.T)
    assert_matches(xp.vecdot(x, y), (a & b).any(1))
    assert_matches(x @ y.T, a @ b.T)
    assert_matches(x[:2] @ y[:3].T, a[:2] @ b[:3].T)


@each("bitorder", ["big", "little"])
def test_bits_are_packed_from_any_place_in_memory(bitorder):
    a = generator().random((5, 4000)) < 0.5
    for x in untidy(a), untidy(a).view(xp.int8), arrange(a * 256), arrange(a, "transposed"):
        for start, stop in itertools.product([0, 3, 8], [0, 8, 11, 4000]):
            for key, axis in ((1, slice(start, stop)), None), ((..., slice(start, stop)), 1), (..., 0):
                assert_matches(xp.packbits(x[key], axis, bitorder), np.packbits(a[key], axis, bitorder))
