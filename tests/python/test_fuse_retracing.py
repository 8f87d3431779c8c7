"""When `fuse` reuses a trace, and when it traces again."""

import contextlib
import dataclasses
import functools
import math
import pickle

import numpy as np
import pytest
from fusing import Counted, Layer, whole
from helpers import each, values_of

import usmarray as xp


def test_shapes_layouts_and_floats_change_without_a_trace():
    f = Counted(lambda a, b, scale: (xp.mean((a - b) * scale, axis=0), xp.all(a > b, axis=1), xp.sort(a)[1:]))
    f(whole(4, 5), whole(5), 2.0)
    f(whole(64, 9, layout="transposed"), whole(1), -0.5)
    f(whole(1, 3), whole(3), math.inf)
    f(whole(2, 0), whole(0), 1.0)
    assert f.traces == 1


def test_dtypes_ranks_kinds_of_memory_and_other_arguments_are_in_the_key():
    f = Counted(lambda x, n, *, axis=None: xp.sum(x * n + 1, axis=axis))
    for _ in range(2):
        for x in (whole(3), whole(3, dtype=xp.int8), whole(3, 2), whole(3, usm_type="shared")):
            f(x, 2)
        for n in (3, 1, True, 1.0, np.float64(1), np.int64(1), 1j):
            f(whole(3, dtype=xp.int8), n)
        f(whole(3, 2), 2, axis=0)
        assert f.traces == 12


def test_the_sign_of_a_zero_is_in_the_key():
    class Metres(float): ...

    f = Counted(lambda x, t: x * t)
    f(whole(3), Metres(0.0)), f(whole(3), Metres(-0.0))


def test_the_types_of_a_dicts_keys_are_in_the_key():
    f = Counted(lambda terms: sum(x**power for power, x in terms.items()))
    f({2: whole(3, dtype=xp.int32)}), f({2.0: whole(3, dtype=xp.int32)})


@each("read", [lambda x: x.shape[0], lambda x: x.size, len, lambda x: (x * 2).nbytes, lambda x: len(list(x))])
def test_a_shape_that_was_read_is_never_stale(read):
    f = Counted(lambda x: xp.sum(x + 1) / read(x))
    for length in (4, 8, 4, 8):
        f(whole(length))
    assert f.traces == 2


def test_a_shape_that_depends_on_the_data_is_never_stale():
    f = Counted(lambda x: xp.sum(x * 2) / x[x > 0].size)
    for values in ([1.0, 2, -3], [4.0, 5, 6], [7.0, 8, -9]):
        f(xp.asarray(values))
    assert f.traces == 2


def test_a_rank_or_a_number_of_results_that_depends_on_a_shape_is_never_stale():
    squeezed, unstacked = Counted(lambda x: xp.squeeze(x) * 2 + 1), Counted(lambda x: sum(xp.unstack(x)) * 2)
    for shape in [(3, 4), (1, 4), (2, 1)]:
        squeezed(whole(*shape)), unstacked(whole(*shape))


def test_host_arithmetic_on_floats_needs_no_new_trace():
    f = Counted(
        lambda x, rate, t: xp.full_like(x, -t) + (x * (rate + 0.5 * t**2) - np.sqrt(t)) / abs(1 - rate)
    )
    for rate, t in [(0.1, 2.0), (3.0, 0.25), (-1e-3, 7.0)]:
        f(whole(9), rate, t)
    assert f.traces == 1


@each("kind", [float, np.float32, np.float64])
@pytest.mark.parametrize(
    "function",
    [
        lambda x, t: x * xp.asarray(t),
        lambda x, t: x * xp.asarray(t, dtype=x.dtype, device=x.device),
        lambda x, t: x * dataclasses.astuple(Layer(x, t))[1],
        lambda x, t: np.add(t, 1, out=xp.empty_like(x)),
    ],
)
def test_a_float_stays_traced_when_it_is_converted_or_copied(function, kind):
    f = Counted(function)
    f(whole(9), kind(0.1)), f(whole(9), kind(-3))
    assert f.traces == 1


def test_a_float_may_be_kept_for_a_later_trace():
    doubled = functools.cache(lambda t: t * 2)
    assert xp.fuse(lambda t: doubled(t))(2.0) == 4
    assert xp.fuse(lambda other, t: doubled(t))(7.0, 2.0) == 4


def test_numpys_ufuncs_take_traced_arrays_and_floats():
    f = Counted(lambda x, t: np.add(t, np.multiply(x, t)))
    f(whole(9), 2.0), f(whole(4), 0.5)
    assert f.traces == 1 and f.fused.explain(whole(1), 1.0).startswith("fused: multiply, add")


@pytest.mark.parametrize(
    ("function", "traces"),
    [
        (lambda x, t: x * 2 + t if t > 0 else x - 1, 2),
        (lambda x, t: x * math.exp(t) + 1, 3),
        (lambda x, t: x[: int(t)] * 2, 2),
        (lambda x, t: x * xp.asarray([t]), 3),
        (lambda x, t: xp.var(x, correction=t), 3),
        (lambda x, t: x * pickle.loads(pickle.dumps(t)), 3),
        (lambda x, t: x.astype(np.result_type(x, t)), 3),
        (lambda x, t: x * t + isinstance(t, float) + t.is_integer(), 3),
    ],
)
def test_a_float_that_the_function_looked_at_is_never_stale(function, traces):
    f = Counted(function)
    for t in (2.0, 2.5, -1.0, 2.0):
        f(whole(9), t)
    assert f.traces == traces


@pytest.mark.parametrize(
    ("attempt", "good", "bad"),
    [
        (lambda x, t: x * (1 / t), lambda: 2.0, lambda: 0.0),
        (lambda x, t: x * round(t), lambda: 2.0, lambda: math.inf),
        (lambda x, y: x + y, lambda: whole(4), lambda: whole(3)),
        (lambda x, y: x * xp.max(y * 2), lambda: whole(4), lambda: whole(0)),
        (lambda x, y: xp.reshape(y, (2, 2)), lambda: whole(4), lambda: whole(3)),
        (lambda x, i: x[i + 1], lambda: xp.asarray([0]), lambda: xp.asarray([7])),
        (lambda x, i: (xp.put(y := x * 2, i, 0), y)[1], lambda: xp.asarray([0]), lambda: xp.asarray([7])),
        (lambda x, n: xp.astype(x, xp.int8) + n, lambda: 1, lambda: 1000),
    ],
)
def test_an_error_that_the_function_catches_is_never_stale(attempt, good, bad):
    def function(x, other):
        try:
            return attempt(x, other)
        except (ArithmeticError, ValueError, IndexError):
            return -x

    for order in ([good, bad, good], [bad, good, bad]):
        f = Counted(function)
        for other in order:
            f(whole(4), other())


def test_an_integer_that_does_not_fit_fails_where_it_is_used():
    def function(x):
        with contextlib.suppress(OverflowError):
            x = x + 1000
        return xp.sort(x)

    Counted(function)(whole(4, dtype=xp.int8))


def test_a_trace_for_other_arguments_raises_nothing():
    f = Counted(lambda x, t: x * (1 / t) if x.ndim == 1 else x * t)
    f(whole(3), 2.0), f(whole(3, 3), 0.0)


def test_captured_values_are_frozen():
    table, gain = xp.asarray([1.0, 2.0]), 10
    f = xp.fuse(lambda x: (x * table + gain, table))
    f(xp.ones(2))[1][0] = 99
    table += 1
    gain = 20
    assert [values_of(result) for result in f(xp.ones(2))] == [[11, 12], [1, 2]]
