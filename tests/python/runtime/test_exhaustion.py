"""What happens when memory runs out. scarcity.cpp makes it do so."""

import ctypes
import gc
import io
import itertools
import os
import pickle
import re
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from gate import held, held_until_awaited
from helpers import BUILD, assert_matches, each, host, isolated, needs_cpu, preloading, run_python, statements

import usmarray as xp

SCARCITY = BUILD / "lib/libscarcity.so"
pytestmark = [
    pytest.mark.skipif(not SCARCITY.exists(), reason="not in a build tree"),
    pytest.mark.unsanitized,
]
MIB = 1 << 20

# `x` and `y` are (6, 5000) floats, `z` is complex, `i` has indices, `t` has 7 axes that cannot be merged.
OPERATIONS = """
    x[1:] += x[:-1]; x[:, ::-1] = x; xp.add(x, x[::-1], out=single); x[x > 0.5] = 7; x[x > 0.5] = y[x > 0.5]
    x[:, i] = x[:, : i.size]; x[i % 6, i] = 3; x[i % 6, i] += 1; xp.put(x.T, i, 2); xp.place(x, y > 0.5, i)
    xp.put_along_axis(x, i[None, :], 1, axis=1); xp.clip(x, x[::-1], 2, out=x); t[...] = t.mT
    xp.sum(x.T, axis=0, out=x[:, 0]); xp.var(x, axis=0, out=x[0]); xp.matmul(x, y.T, out=x[:, :6])
    xp.mean(t, axis=0, out=t[0]); xp.max(x.T, out=single[0, 0, ...]); fused(x, y); xp.sort(x.T, axis=0)
    xp.argsort(z); xp.top_k(x, 3); xp.median(x, axis=1); xp.unique_all(i); xp.isin(i, x)
    xp.searchsorted(i, i, sorter=xp.argsort(i)); xp.nonzero(x > 0.5); xp.repeat(i, i % 3)
    xp.bincount(i, weights=i * 0.5); xp.cumulative_sum(xp.reshape(x, (-1,)), include_initial=True)
    xp.concat([x, single]); xp.roll(x, (1, 2), axis=(0, 1)); xp.tile(i, (2, 2)); xp.diff(x, n=2); xp.pad(x, 2)
    xp.tensordot(t, t, axes=3); xp.vecdot(z, z); xp.logsumexp(x); xp.triu(x); xp.linspace(0, 1, 9)
    x[::2].tolist(); xp.asarray([x[0], y[0], np.ones(5000)]); xp.asarray(x.T, usm_type="shared")
    xp.load(saved(x.T)); pickle.loads(pickle.dumps(x[::2])); np.from_dlpack(x[::2], device="cpu", copy=True)
    x.to_device(queue) + 1; x[i[:9] % 6] = y[i[:9] % 2]; x[i[:9] % 6, i[:9]] = y[0, :9]; x[0, 0]
"""


def counter(name):
    return ctypes.c_int.in_dll(ctypes.CDLL(SCARCITY), name)


def saved(x):
    xp.save(file := io.BytesIO(), x)
    return io.BytesIO(file.getvalue())


def fresh_arrays():
    random = np.random.default_rng(0)
    x, y = random.random((2, 6, 5000))
    data = {
        "x": x,
        "y": y,
        "single": x.astype("float32"),
        "z": x[0] + 1j * y[0],
        "i": random.permutation(3000),
    }
    return {name: xp.asarray(a) for name, a in data.items()} | {
        "t": xp.permute_dims(xp.asarray(random.random((3,) * 7)), (1, 3, 5, 0, 2, 4, 6))
    }


def fail_at_each_allocation(code, tools):
    left, live = counter("allocations_left"), counter("live_allocations")
    arrays, expected = fresh_arrays(), fresh_arrays()
    before = {name: host(a) for name, a in arrays.items()}
    exec(code, tools | expected)
    usage = xp.memory_stats().in_use, live.value
    for granted in itertools.count():
        left.value, message = granted, None
        try:
            exec(code, tools | arrays)
        except MemoryError as error:
            message = str(error)
        left.value = -1
        xp.synchronize()
        assert (xp.memory_stats().in_use, live.value) == usage, (code, granted)
        for name, a in arrays.items():
            assert_matches(a, before[name] if message else host(expected[name]), f"{code}, {granted}: {name}")
        if not message:
            return granted
        assert re.search(rf"{a.device.str}: cannot allocate \d+ bytes", message), message


@isolated(timeout=300, USMARRAY_POOL="off", **preloading(SCARCITY))
def test_a_failure_at_any_allocation_leaks_nothing_and_writes_nothing():
    tools = globals() | {"pickle": pickle, "queue": xp.Queue()}
    tools["fused"] = xp.fuse(lambda a, b: (xp.sum(a * b, axis=1), xp.sort(a + 1) * b))
    gc.disable()  # a cycle that holds an array is a leak too
    for code in statements(OPERATIONS):
        assert fail_at_each_allocation(code, tools) > 0, f"{code} allocates nothing"
        assert xp.memory_stats().in_use == 0, code


@isolated(**preloading(SCARCITY))
def test_the_pools_of_all_queues_are_emptied_before_an_allocation_fails():
    kept = xp.arange(4)
    for device in kept.device, xp.Queue():
        xp.ones(MIB, device=device)
    counter("allocations_left").value = 0
    with pytest.raises(MemoryError, match=f"^{kept.device.str}: cannot allocate 800 bytes of device memory"):
        xp.ones(100)
    assert xp.memory_stats().cached == 0 and counter("live_allocations").value == 1
    counter("allocations_left").value = -1
    assert int(xp.sum(kept)) == 6


def fake_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "draft").write_text(text)
        (folder / "draft").replace(folder / name)


def fake_host(folder, available):
    os.environ["FAKE_ROOT"] = str(folder)
    fake_files(folder, {"proc/meminfo": f"MemTotal: {8 * MIB} kB\nMemAvailable: {available >> 10} kB\n"})


on_a_fake_host = isolated(USMARRAY_DEVICE="cpu", USMARRAY_POOL="", **preloading(SCARCITY))


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@needs_cpu
@on_a_fake_host
def test_the_cpu_refuses_memory_that_the_host_could_not_back(tmp_path):
    fake_host(tmp_path, 1500 * MIB)
    untouched = xp.empty(1024 * MIB, dtype=xp.int8)
    with pytest.raises(MemoryError, match=f"cpu: cannot allocate {896 * MIB} bytes"):
        xp.empty(896 * MIB, dtype=xp.int8)
    del untouched  # into the pool, which the second try empties
    assert xp.empty(896 * MIB, dtype=xp.int8).size == 896 * MIB


@needs_cpu
@on_a_fake_host
def test_the_memory_of_other_libraries_does_not_pass_for_our_untouched_blocks(tmp_path):
    theirs = np.ones(1024 * MIB, "int8")
    fake_host(tmp_path, 1500 * MIB)
    x = xp.empty(theirs.size, dtype=xp.int8)
    with pytest.raises(MemoryError):
        xp.empty(896 * MIB, dtype=xp.int8)
    x[...] = 1  # which the host would now count, if it were real
    xp.synchronize()
    assert xp.empty(896 * MIB, dtype=xp.int8).size == 896 * MIB


@needs_cpu
@on_a_fake_host
def test_a_block_that_fits_only_at_its_exact_size_is_granted(tmp_path):
    fake_host(tmp_path, 1100 * MIB)
    x = xp.empty(1030 * MIB, dtype=xp.int8)
    assert xp.memory_stats().in_use == x.nbytes


def wait_until(condition):
    """If it never holds, `isolated` ends the test."""
    while not condition():
        time.sleep(0.005)


def is_asleep(thread):
    return "State:\tS" in Path(f"/proc/self/task/{thread.native_id}/status").read_text()


@needs_cpu
@on_a_fake_host
def test_an_idle_pool_gives_its_memory_back_when_the_host_runs_low(tmp_path):
    fake_host(tmp_path, 4096 * MIB)
    xp.ones(256 * MIB, dtype=xp.int8)
    xp.synchronize()
    reads = counter("fake_reads")
    after_two_looks = reads.value + 5  # each opens /proc/meminfo twice
    wait_until(lambda: reads.value >= after_two_looks or xp.memory_stats().cached == 0)
    assert xp.memory_stats().cached == 256 * MIB
    before = resident_bytes()
    fake_host(tmp_path, 900 * MIB)
    wait_until(lambda: resident_bytes() <= before - 200 * MIB)
    assert xp.memory_stats().cached == 0


@needs_cpu
@on_a_fake_host
def test_an_allocation_waits_for_the_memory_that_is_being_given_back(tmp_path):
    fake_host(tmp_path, 4096 * MIB)
    xp.empty(768 * MIB, dtype=xp.int8, device=(queue := xp.Queue()))
    with held(queue) as gate:
        fake_host(tmp_path, 900 * MIB)
        gate.await_waiter()  # the block is out of the pool, and is freed once the queue is idle
        reads, this_thread = counter("fake_reads"), threading.current_thread()
        before = reads.value
        gate.when_awaited(
            lambda: wait_until(lambda: reads.value > before),  # the first attempt finds no room
            lambda: wait_until(lambda: is_asleep(this_thread)),
            gate.open,
        )
        assert xp.empty(640 * MIB, dtype=xp.int8).size == 640 * MIB and not gate.is_closed


@isolated(USMARRAY_POOL="")
def test_results_that_nobody_waits_for_do_not_pile_up():
    x = xp.zeros(MIB, dtype=xp.int8)
    with held_until_awaited(x.sycl_queue) as gate:
        for _ in range(1000):
            x + 1
        assert gate.is_closed
    stats = xp.memory_stats()
    assert 2 * MIB <= max(stats.peak, stats.in_use + stats.cached) <= 4 * MIB


CONTROL_GROUPS = {
    1: (
        "4:memory:/job/step\n0::/\n",
        "memory/job",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_",
    ),
    2: ("0::/job/step\n", "job", "memory.max", "memory.current", ""),
}


@needs_cpu
@each("version", CONTROL_GROUPS)
def test_a_control_group_limits_the_cpu(version, tmp_path):
    membership, group, limit, usage, prefix = CONTROL_GROUPS[version]
    files = {limit: f"{2048 * MIB}\n", usage: f"{1800 * MIB}\n", f"step/{limit}": "max\n"}
    files["memory.stat"] = f"anon 5\n{prefix}inactive_file {300 * MIB}\n"
    fake_files(tmp_path, {f"sys/fs/cgroup/{group}/{name}": text for name, text in files.items()})
    fake_files(tmp_path, {"proc/self/cgroup": membership})
    script = """
        import pytest
        pytest.raises(MemoryError, xp.empty, 640 << 20, dtype=xp.int8, device="cpu")
        pytest.raises(MemoryError, xp.asarray, [[0.5] * 2**15] * 2**15, dtype=xp.float32).match("sequences")
        print(xp.empty(512 << 20, dtype=xp.int8, device="cpu").device.memory >> 20)
    """
    assert run_python(script, FAKE_ROOT=str(tmp_path), **preloading(SCARCITY)) == "2048\n"


@isolated(timeout=600)
def test_a_million_small_operations_leave_memory_flat():
    x, other = xp.zeros(4096, dtype=xp.int32), xp.Queue()

    def operate(count):
        for _ in range(count // 1000):
            for _ in range(330):  # they never wait, and are queued faster than they run
                xp.add(x[::-1] * 0, x + 1, out=x)
            for _ in range(5):
                xp.sum(xp.from_dlpack(x[1:], device=other))
        return resident_bytes(), xp.memory_stats().driver_allocations

    resident, allocations = operate(50_000)
    later_resident, later_allocations = operate(1_000_000)
    assert later_resident < resident + 24 * MIB and later_allocations == allocations
    assert int(x[0]) == 330 * 1050


@each("usm_type", ["device", "host"])
@isolated(USMARRAY_POOL="poison")
def test_a_poisoning_pool_overwrites_fresh_and_freed_blocks(usm_type):
    for _ in range(2):
        x = xp.empty(1000, dtype=xp.uint8, usm_type=usm_type)
        assert_matches(x, np.full(1000, 0x7B, "uint8"))
        x[...] = 0
        del x


@isolated(USMARRAY_POOL="posion")
def test_an_unknown_pool_mode_is_refused():
    with pytest.raises(ValueError, match=r'^USMARRAY_POOL: "posion" is not a mode'):
        xp.ones(1)
