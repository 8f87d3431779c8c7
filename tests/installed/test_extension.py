"""examples/extension, installed beside the package."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tinynp

import usmarray as xp

USM_TYPES = ["device", "shared", "host"]
LAYOUTS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.T,
    "reversed and stepped": lambda x: x[::-1, 1::3],
    "one row": lambda x: x[:1],
    "no columns": lambda x: x[:, :0],
}


def laplacian(a):
    p = np.pad(a, 1, mode="edge") if a.size else np.zeros(np.add(a.shape, 2), a.dtype)
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * a


@pytest.mark.parametrize("usm_type", USM_TYPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_kernels_match_numpy(layout, dtype, usm_type):
    data = np.random.default_rng(0).integers(-99, 99, (37, 301)).astype(dtype)
    x, a = layout(tinynp.array(data, usm_type=usm_type)), layout(data)
    for result, expected in [(tinynp.column_totals(x), a.sum(0)), (tinynp.laplacian(x), laplacian(a))]:
        assert result.usm_array.usm_type == usm_type
        np.testing.assert_array_equal(xp.to_numpy(result.usm_array), expected, strict=True)


def test_the_kernels_run_in_a_fused_function():
    @xp.fuse
    def step(heat):
        heat *= 2
        heat += tinynp.laplacian(tinynp.ndarray(heat + 1)).usm_array * 0.25
        return tinynp.column_totals(tinynp.ndarray(heat)).usm_array

    a = np.random.default_rng(0).integers(-99, 99, (37, 301)).astype(np.float32)
    np.testing.assert_array_equal(xp.to_numpy(step(xp.asarray(a))), (2 * a + laplacian(2 * a) / 4).sum(0))


@pytest.fixture
def further_queue():
    """On a CPU's default queue, the small steps of a sort wait for earlier work and run at once."""
    with xp.defaults(device=xp.Queue()):
        yield


def test_the_kernels_mix_with_ours_without_a_copy_or_a_wait(further_queue):
    heat, expected = tinynp.zeros((1024, 1024), dtype=xp.float32), np.zeros((1024, 1024), np.float32)
    heat[500:, 500:] = expected[500:, 500:] = 1
    tinynp.column_totals(tinynp.laplacian(heat) * 0.25 + heat)  # loads the kernels and fills the pool
    before = xp.memory_stats()

    # Long sorts ahead of the kernels hold the queue up; a wait would be for those too.
    noise = xp.sin(xp.arange(1 << (21 if heat.usm_array.device.kind == "cpu" else 26), dtype=xp.float32))
    xp.sort(noise)
    with xp.Timer() as timer:
        for _ in range(10):
            xp.sort(noise)
        for _ in range(5):
            heat = heat + tinynp.laplacian(heat) * 0.25
        totals = tinynp.column_totals(heat)
    assert timer.host_seconds < timer.seconds / 2
    del noise
    assert xp.memory_stats().in_use == before.in_use + totals.usm_array.nbytes

    for _ in range(5):
        expected = expected + laplacian(expected) * 0.25
    assert totals.tolist() == expected.sum(0).tolist()


def test_the_class_shares_its_memory():
    x = xp.arange(6.0)
    wrapped = tinynp.array(x).reshape(2, 3)
    wrapped[1] = 0
    assert xp.from_dlpack(wrapped).data_ptr == x.data_ptr
    assert xp.to_numpy(x).tolist() == [0, 1, 2, 0, 0, 0]


def test_a_result_stays_on_the_queue_of_its_input():
    queue = xp.Queue()
    assert tinynp.laplacian(tinynp.zeros((2, 2), device=queue)).usm_array.sycl_queue == queue


def test_a_new_array_obeys_the_callers_defaults():
    queue = xp.Queue()
    with xp.defaults(device=queue, usm_type="host"):
        inside = tinynp.impulse(3).usm_array
    outside = tinynp.impulse(3).usm_array
    assert (inside.sycl_queue, inside.usm_type, inside.tolist()[1]) == (queue, "host", [0, 1, 0])
    assert (outside.device, outside.usm_type) == (xp.empty(0).device, "device")


def test_each_thread_brings_its_own_defaults():
    barrier = threading.Barrier(3, timeout=30)

    def create(usm_type):
        with xp.defaults(usm_type=usm_type):
            barrier.wait()
            x = tinynp.impulse(3)
            barrier.wait()
        return x.usm_array.usm_type

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(create, USM_TYPES)) == USM_TYPES


def test_each_task_brings_its_own_defaults():
    async def create(usm_type):
        with xp.defaults(usm_type=usm_type):
            await asyncio.sleep(0)
            return tinynp.impulse(3).usm_array.usm_type

    async def create_all():
        return await asyncio.gather(*map(create, USM_TYPES))

    assert asyncio.run(create_all()) == USM_TYPES


def test_errors_arrive_as_the_packages_own():
    with pytest.raises(TypeError, match="laplacian: int64 is not supported; cast to float32 or float64"):
        tinynp.laplacian(tinynp.array([[1]]))
    with pytest.raises(ValueError, match=r"column_totals: shape \(1,\) is not 2-dimensional"):
        tinynp.column_totals(tinynp.array([1.0]))
    with pytest.raises(TypeError, match=r"usmarray\.Array"):
        tinynp.laplacian(np.ones((2, 2)))


def test_an_exit_with_daemon_threads_in_the_kernels_is_silent():
    script = """
import threading, tinynp
started = threading.Barrier(4)
def work():
    x = tinynp.zeros((256, 256), dtype="float32")
    tinynp.laplacian(x)
    started.wait()
    while True:
        tinynp.laplacian(x)
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.parametrize(
    ("flag", "file"),
    [
        ("--cmake-dir", "usmarrayConfig.cmake"),
        ("--include-dir", "usmarray/sycl.hpp"),
        ("--library-dir", "libusmarray.so"),
    ],
)
def test_the_package_says_where_its_library_is(flag, file):
    folder = subprocess.check_output([sys.executable, "-m", "usmarray", flag], text=True).strip()
    assert Path(folder, file).is_file()
