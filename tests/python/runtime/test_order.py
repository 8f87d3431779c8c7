"""Work happens in the order of the program, however late a queue runs it."""

import contextlib
import ctypes

import numpy as np
import pytest
from gate import held, held_until_awaited
from helpers import USM_TYPES, assert_matches, each, values_of

import usmarray as xp


@pytest.fixture
def queue():
    return xp.empty(0).sycl_queue


@pytest.fixture
def other():
    return xp.Queue()


def peek(x):
    """Reads a float64 in host memory behind the library's back, which would wait."""
    return ctypes.c_double.from_address(x.data_ptr).value


def test_work_waits_for_its_own_queue_only(queue, other):
    here, there = (xp.zeros(1, usm_type="host", device=q) for q in (queue, other))
    xp.synchronize()
    with held(queue):
        here += 1
        there += 1
        assert (values_of(there), peek(here)) == ([1], 0)
    assert values_of(here) == [1]


def test_synchronize_finishes_queued_work(other):
    x = xp.zeros(1, usm_type="host", device=other)
    for count, args in enumerate([(), (other,), (x.device,)], start=1):
        with held_until_awaited(other):
            x += 1
            xp.synchronize(*args)
            assert peek(x) == count


def test_a_timer_waits_for_the_work_of_its_block(queue):
    x = xp.zeros(1, usm_type="host")
    with contextlib.ExitStack() as gates:
        with xp.Timer(x.device) as timer:
            gates.enter_context(held_until_awaited(queue))
            x += 1
        assert peek(x) == 1
    assert timer.seconds >= timer.host_seconds > 0


@each("usm_type", USM_TYPES)
def test_an_upload_into_a_recycled_block_waits_for_its_last_reader(queue, usm_type):
    x = xp.asarray([2, 4, 6], usm_type=usm_type)
    with held_until_awaited(queue):
        result = (10 - x) / 2
        del x
        xp.asarray([-1, -1, -1], usm_type=usm_type)
        xp.asarray(np.full(3, -1), usm_type=usm_type)
        assert values_of(result) == [4, 3, 2]


@each("usm_type", USM_TYPES)
@each("size", [10, 100_000])
def test_the_source_of_an_upload_may_be_overwritten_at_once(queue, usm_type, size):
    a = np.ones(size)
    with held_until_awaited(queue):
        x = xp.asarray(a, usm_type=usm_type)
        a[:] = 2
    assert_matches(x, np.ones(size))


def test_memory_on_two_queues_is_used_in_order(other):
    x = xp.zeros(1000, dtype=xp.int32)
    y = x.to_device(other)
    assert (y.data_ptr, y.sycl_queue) == (x.data_ptr, other)
    for first, second in [(x, y), (y, x)] * 3:
        with held(first.sycl_queue):
            first += 1
            second *= 2
    assert values_of(x) == [126] * 1000


def test_a_block_is_not_recycled_while_another_queue_reads_it(other):
    x = xp.full(1000, 7).to_device(other)
    with held(other):
        result = x + 1
        del x
        xp.zeros(1000, dtype=xp.int64)
    assert values_of(result) == [8] * 1000


@pytest.mark.parametrize(
    ("usm_type", "size", "export"),
    [
        ("device", 2**24, xp.to_numpy),  # a GPU sends so much in chunks
        ("device", 1000, xp.to_numpy),
        ("shared", 1000, np.asarray),
        ("host", 1000, np.from_dlpack),
        ("host", 1000, memoryview),
    ],
)
def test_an_export_waits_for_queued_work(queue, usm_type, size, export):
    x = xp.zeros(size, dtype=xp.float32, usm_type=usm_type)
    with held_until_awaited(queue):
        x += 1
        assert (np.asarray(export(x)) == 1).all()


@each("usm_type", ["shared", "host"])
@each("export", [np.asarray, xp.to_numpy, memoryview])
def test_work_on_memory_with_a_live_view_finishes_before_returning(queue, usm_type, export):
    x = xp.zeros(1000, usm_type=usm_type)
    view = np.asarray(export(x))
    with held_until_awaited(queue):
        x[::-1] += 1
        assert (view == 1).all()
    with held_until_awaited(queue):
        doubled = x * 2
        view[:] = 5
    assert values_of(doubled) == [2] * 1000
