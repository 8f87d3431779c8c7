"""A fused function takes at most half as much memory again as the eager one.

The peak cannot be reset, so each case has a process of its own.
"""

import numpy as np
import pytest
from helpers import each, host, isolated, new

import usmarray as xp

N = 1 << 20


def whole(*shape):
    """Sums of these are exact in any order."""
    return new(xp.float32, shape, whole=True)


def assert_lean(program):
    """`program(decorate)` runs eagerly and then fused, with the same results."""
    want = host(program(lambda function: function))
    eager = xp.memory_stats().peak
    got = host(program(xp.fuse))
    assert xp.memory_stats().peak <= 1.5 * eager
    np.testing.assert_equal(got, want)


def adds_rolls(x):
    total = x * 0
    for i in range(200):
        total = total + xp.roll(x, i)
    return total


def adds_views(x):
    total = x * 0
    for i in range(60):
        total += (x * i)[::-1]
    return total


def adds_normalised(x):
    total = x * 0
    for i in range(60):
        term = x + i
        total += term / xp.max(term)
    return total


def shares_terms(x):
    first = second = x * 0
    for i in range(40):
        term = x * i
        first, second = first + term, xp.maximum(second, term)
    return first / xp.max(second)


def replaces_many(x):
    arrays = [xp.cumulative_sum(x) for _ in range(20)]
    for i in range(20):
        arrays[i] = arrays[i] * 2 + 1
    return arrays[0]


def counts_many(x):
    return xp.stack([xp.count_nonzero(xp.roll(x, i) > 1) for i in range(40)])


def normalises_in_place(x):
    for _ in range(5):
        x *= 2
        x /= xp.max(x)
    return x


def repeats_terms(x):
    peaks = [xp.max(x * k) for k in range(30)]
    return sum(x * k / (peak + 1) for k, peak in enumerate(peaks))


def looks_at_small_integers(x):
    y = xp.astype(x, xp.int16)
    for k in range(20):
        y = y * 3 + k
    return y + int(xp.max(y))


def reduces_many(x):
    return xp.stack([xp.max(xp.roll(x, i) * 2) for i in range(40)])


@each(
    "function",
    [
        adds_rolls,
        adds_views,
        adds_normalised,
        shares_terms,
        replaces_many,
        counts_many,
        reduces_many,
        normalises_in_place,
        repeats_terms,
        looks_at_small_integers,
    ],
)
@isolated()
def test_a_loop_takes_little_more_memory_than_eagerly(function):
    x = whole(N)
    assert_lean(lambda decorate: decorate(function)(x))


def changes_what_is_captured(decorate, x):
    step = decorate(lambda: xp.max(x * weights + rate))
    results = []
    for rate in range(20):
        weights = x + rate
        results.append(step())
    return results


def drops_instances_with_tables(decorate, x):
    class Model:
        def __init__(self):
            self.table = x + 1

        @decorate
        def apply(self, n):
            return xp.max(x * self.table + n)

    model = Model()
    return [model.apply(n) for n in range(250)] + [Model().apply(n) for n in range(20)]


def writes_to_a_ravelled_column(decorate, x):
    @decorate
    def function(matrix):
        y = matrix * 2 + 1
        for source in y, matrix:
            source[:, 0].ravel()[...] = 9
        return y

    return function(xp.reshape(x, (-1, 2))), x


def fails_on_an_unused_sum(decorate, x):
    @decorate
    def function():
        y = x * 2 + 1
        with pytest.raises(ValueError, match=r"^add: "):
            y + x[1:]
        return y

    return function()


def scales_by_a_0d_schedule(decorate, x):
    return decorate(lambda t: x * (0.9**t * xp.cos(t) / xp.log(t + 2)))(xp.asarray(3, dtype=xp.float32))


def averages_fresh_selections(decorate, x):
    @decorate
    def mean_of_the_large(data):
        y = data[data > 0.5]
        return xp.sum(y) / y.size

    return [mean_of_the_large(x[1000 * k :] - k % 3) for k in range(20)]


def takes_20_000_steps(decorate, x):
    @decorate
    def function(y):
        for _ in range(20_000):
            y = y * 0.5 + 1
        return y

    return function(x)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "program, size",
    [
        (changes_what_is_captured, N),
        (drops_instances_with_tables, N // 2),
        (writes_to_a_ravelled_column, N),
        (fails_on_an_unused_sum, N),
        (scales_by_a_0d_schedule, N),
        (averages_fresh_selections, N),
        (takes_20_000_steps, 1 << 14),
    ],
)
@isolated()
def test_a_program_takes_little_more_memory_than_eagerly(program, size):
    x = whole(size)
    assert_lean(lambda decorate: program(decorate, x))
