"""Devices, queues, placement and the memory pool."""

import asyncio
import copy
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import USM_TYPES, assert_matches, each, host, needs_cpu, new, run_python, values_of

import usmarray as xp

MIB = 2**20


@pytest.fixture
def device():
    return xp.empty(0).device


@pytest.fixture
def queue(device):
    return xp.Queue(device)


def test_every_spelling_of_a_device_gives_the_same_queue(device):
    assert isinstance(xp.devices(), tuple) and device in xp.devices()
    assert len({d.str for d in xp.devices()}) == len(set(xp.devices())) == len(xp.devices())
    for d in xp.devices():
        short = f"{d.kind}:{d.index}"
        assert d.name and d.str == ("cpu" if short == "cpu:0" else short)
        for text in d.str, short, short.upper(), f"custom:99,{short}":
            assert xp.Device(text) == d and xp.Device(text).queue == d.queue, text
            assert hash(xp.Device(text)) == hash(d)
        assert xp.Device(f"{d.backend}:{d.kind}").backend == xp.Device(d.backend).backend == d.backend


@each("text", ["", "tpu", "gpu:99", "gpu:-1", "gpu:x", "gpu:0:0", "cpu:opencl", "gpu,", "cuda:cpu"])
def test_a_malformed_or_unmatched_device_string_is_refused(text):
    with pytest.raises(xp.DeviceNotFoundError, match=r"^Device: "):
        xp.Device(text)
    with pytest.raises(xp.DeviceNotFoundError):
        xp.zeros(1, device=text)


def test_an_unmatched_string_is_answered_with_the_devices_that_exist(device):
    with pytest.raises(ValueError, match=f"gpu:99.*{device.str}"):
        xp.Device("gpu:99")


def test_the_environment_chooses_the_default_device(device):
    assert (
        run_python("print(xp.ones(1).device.str)", USMARRAY_DEVICE=f"custom:9,{device.str}")
        == f"{device.str}\n"
    )
    script = """
        try:
            xp.ones(1)
        except xp.DeviceNotFoundError as error:
            print(error)
    """
    assert "gpu:99" in run_python(script, USMARRAY_DEVICE="gpu:99")


def test_defaults_nest_and_yield_to_keywords_and_inputs(device, queue):
    outside = xp.ones(2)
    with xp.defaults(device=queue, usm_type="shared"):
        with xp.defaults(usm_type="host"):
            assert (xp.ones(2).sycl_queue, xp.ones(2).usm_type) == (queue, "host")
        assert (xp.asarray([1]).sycl_queue, xp.asarray([1]).usm_type) == (queue, "shared")
        for x in (
            xp.ones(2, device=device, usm_type="device"),
            outside + 1,
            xp.ones_like(outside),
            outside[[0]],
        ):
            assert (x.device, x.usm_type) == (device, "device")
    with pytest.raises(KeyError), xp.defaults(device=queue, usm_type="host"):
        raise KeyError
    assert (xp.ones(2).device, xp.ones(2).usm_type) == (device, "device")


def test_defaults_are_local_to_a_thread():
    barrier = threading.Barrier(3, timeout=30)

    def create(usm_type):
        with xp.defaults(usm_type=usm_type):
            barrier.wait()
            x = xp.ones(1)
            barrier.wait()
        return x.usm_type

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(create, USM_TYPES)) == USM_TYPES


def test_defaults_are_local_to_a_task():
    async def create(usm_type):
        with xp.defaults(usm_type=usm_type):
            await asyncio.sleep(0)
            return xp.ones(1).usm_type

    async def create_all():
        return await asyncio.gather(*map(create, USM_TYPES))

    assert asyncio.run(create_all()) == USM_TYPES


def test_a_new_queue_is_another_device_on_the_same_hardware(device, queue):
    x = xp.arange(3, sycl_queue=queue)
    assert queue != device.queue and queue != xp.Queue(device)
    assert x.device != device and (x.device.str, x.device.queue) == (device.str, queue)
    for result in 1 - x, xp.sum(x), xp.sort(x), x[x > 0], x[[1]], xp.zeros(1, device=x.device):
        assert result.sycl_queue == queue


def test_arrays_on_different_queues_do_not_mix(queue):
    x, y = xp.arange(3), xp.arange(3, device=queue)
    assert issubclass(xp.PlacementError, ValueError)
    for name in "add", "matmul", "vecdot", "take", "searchsorted", "isin", "repeat", "clip", "allclose":
        with pytest.raises(xp.PlacementError, match=f"^{name}: .*to_device"):
            getattr(xp, name)(x, y)
    attempts = [
        lambda: xp.negative(x, out=y),
        lambda: xp.sum(x, out=y[0]),
        lambda: xp.where(y > 0, x, x),
        lambda: xp.concat([x, y]),
        lambda: x[y],
        lambda: x[y > 0],
        lambda: x.__setitem__(..., y),
    ]
    for attempt in attempts:
        with pytest.raises(xp.PlacementError):
            attempt()


def test_to_device_reaches_every_device(device):
    x = new(xp.float32, (5, 7), "reversed")
    for other in xp.devices():
        moved = x.to_device(other.str)
        assert moved.device == other and (moved.data_ptr == x.data_ptr) == (other == device)
        assert_matches(moved.to_device(device), host(x))


def test_a_result_takes_the_first_usm_kind_among_its_inputs():
    for kinds in itertools.product(USM_TYPES, repeat=2):
        x, y = (xp.arange(3, usm_type=usm_type) for usm_type in kinds)
        results = [x + y, x @ y, x[y], x[y > 0], xp.concat([x, y]), xp.where(y > 0, x, 1), xp.isin(x, y)]
        assert [r.usm_type for r in results] == [min(kinds, key=USM_TYPES.index)] * len(results), kinds
        assert values_of(results[0]) == [0, 2, 4]


@each("usm_type", USM_TYPES)
def test_memory_is_accounted_for(usm_type):
    xp.synchronize()
    xp.release_memory()
    start = xp.memory_stats()
    assert start.cached == 0
    x = xp.empty(MIB, dtype=xp.int8, usm_type=usm_type)
    view, held = x[1:], xp.memory_stats(x.device)
    assert MIB <= held.in_use - start.in_use <= MIB * 1.25
    assert held.peak >= held.in_use and held.driver_allocations == start.driver_allocations + 1
    del x
    assert xp.memory_stats().in_use == held.in_use
    del view
    assert (xp.memory_stats().in_use, xp.memory_stats().cached) == (start.in_use, held.in_use - start.in_use)
    xp.release_memory()
    assert (xp.memory_stats().cached, xp.memory_stats().peak) == (0, held.peak)


@each("usm_type", USM_TYPES)
def test_a_warm_loop_neither_allocates_from_the_driver_nor_leaks(usm_type):
    x = new(xp.float32, (100, 100), usm_type=usm_type)

    def measure(rounds):
        for _ in range(rounds):
            float(xp.sum(xp.sort((x @ x + 1)[x > 0])))
        xp.synchronize()
        return xp.memory_stats().driver_allocations, xp.memory_stats().in_use

    assert measure(3) == measure(20)


@needs_cpu
def test_sub_devices_share_memory_with_each_other_but_not_with_the_whole():
    cpu = xp.Device("cpu")
    count = min(cpu.compute_units, 2)
    parts = cpu.split(count)
    assert parts == cpu.split(count) and len({cpu, *parts}) == count + 1
    assert [part.compute_units for part in parts] == [cpu.compute_units // count] * count
    x = xp.arange(1000, device=parts[0]) * 2
    assert x.to_device(parts[-1]).data_ptr == x.data_ptr != x.to_device(cpu).data_ptr
    assert int(xp.sum(x.to_device(parts[-1]))) == int(xp.sum(x.to_device(cpu))) == 999_000
    with pytest.raises(xp.PlacementError, match="part 1 of"):
        x + x.to_device(cpu)


def test_an_impossible_split_is_refused(device):
    for count in 0, device.compute_units + 1:
        with pytest.raises(ValueError, match=r"^split: "):
            device.split(count)


def test_one_part_or_a_copy_of_a_device_is_that_device():
    default = xp.empty(0).device
    assert default.split(1) == (default,)
    other = xp.Queue(default).device
    assert copy.copy(other) == other != default


def test_defaults_hold_in_an_arguments_own_code_and_not_for_dlpack():
    class Length:
        def __index__(self):
            with xp.defaults(usm_type="shared"):
                return len(xp.zeros(2).usm_type)

    with xp.defaults(usm_type="host"):
        assert xp.zeros(Length()).shape == (len("shared"),)
        assert xp.from_dlpack(np.ones(2), device=xp.empty(0).device, copy=True).usm_type == "device"
