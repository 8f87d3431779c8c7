"""The pools hold little more than a program needs, and queues that are dropped go."""

import contextlib

import numpy as np
import pytest
from gate import held
from helpers import isolated, values_of

import usmarray as xp

pytestmark = pytest.mark.unsanitized

MIB = 1 << 20
with_pools = isolated(timeout=120, USMARRAY_POOL="")


@with_pools
def test_a_growing_array_leaves_no_trail_of_blocks():
    x = piece = xp.ones(MIB // 2, dtype=xp.int8)
    while x.nbytes < 64 * MIB:
        x = xp.concat([x, piece])
        stats = xp.memory_stats()
        assert stats.in_use + stats.cached <= 2 * stats.peak + 64 * MIB
    assert stats.peak < 140 * MIB and int(xp.sum(x)) == x.size


@with_pools
def test_a_loop_over_many_sizes_soon_stops_asking_the_driver():
    def allocations_after(rounds):
        for size in np.random.default_rng(0).integers(MIB, 200 * MIB, rounds):
            xp.empty(size, dtype=xp.int8)
        return xp.memory_stats().driver_allocations

    assert allocations_after(1000) < 350


@with_pools
def test_an_array_does_not_keep_the_queues_that_it_visited():
    x = xp.zeros(MIB, dtype=xp.int16)
    for step in range(300):
        there = x.to_device(xp.Queue(x.device))
        with held(there.sycl_queue) if step % 100 == 0 else contextlib.nullcontext():
            there += there * 0 + 1
    del there
    assert xp.memory_stats().cached == 0 and values_of(x[-2:]) == [300, 300]
