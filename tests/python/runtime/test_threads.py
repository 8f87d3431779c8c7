"""Eight threads that share arrays and a device."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import USM_TYPES, assert_matches, each, generator, needs_cpu, run_python

import usmarray as xp

THREADS = 8


def in_threads(work):
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS)))


def test_threads_share_a_queue():
    shared = xp.arange(1000)

    def work(thread):
        for _ in range(50):
            assert int(xp.sum(xp.sort(shared * thread, descending=True)[:2])) == 1997 * thread

    in_threads(work)


@each("usm_type", USM_TYPES)
def test_threads_read_one_array_from_queues_of_their_own(usm_type):
    data = generator().integers(0, 1000, (64, 257))
    x = xp.asarray(data, usm_type=usm_type)

    def work(thread):
        mine = x.to_device(xp.Queue(x.device))
        for _ in range(10):
            assert_matches(xp.sort(mine + thread, axis=0), np.sort(data + thread, axis=0))
            assert_matches(mine[mine > 100 * thread], data[data > 100 * thread])
            assert_matches(xp.cumulative_sum(mine, axis=1), np.cumsum(data, axis=1))

    in_threads(work)


def test_threads_write_their_own_rows_while_the_pool_is_emptied():
    x = xp.zeros((THREADS, 5000), dtype=xp.int32)

    def work(thread):
        for _ in range(100):
            x[thread, :] += xp.full(5000, thread, dtype=xp.int32)
            if thread == 0:
                xp.release_memory()

    in_threads(work)
    assert_matches(x, np.repeat(np.arange(THREADS, dtype=np.int32)[:, None] * 100, 5000, axis=1))


def test_threads_call_one_fused_function():
    fused = xp.fuse(lambda a, k: xp.sum(a * k + 1, axis=-1))

    def work(thread):
        data = np.arange(300 * (thread + 1)).reshape(3, -1)
        for k in range(20):
            assert_matches(fused(xp.asarray(data), k), np.sum(data * k + 1, axis=-1))

    in_threads(work)


@needs_cpu
@pytest.mark.unsanitized
@pytest.mark.parametrize("variable", ["USMARRAY_NUM_THREADS", "OMP_NUM_THREADS"])
def test_a_limit_on_threads_holds_for_kernels_and_products(variable):
    """Unlike the cores in use, a thread's share of the work does not depend on how busy the machine is."""
    script = """
        import contextlib, os, statistics, time
        def of_threads(read):
            values = {}
            for thread in os.listdir("/proc/self/task"):
                with contextlib.suppress(OSError):  # it may have ended
                    values[thread] = read(int(thread))
            return values
        def seconds(thread):
            return int(open(f"/proc/self/task/{thread}/schedstat").read().split()[0]) / 1e9
        def largest_share(work):
            before, start = of_threads(seconds), time.process_time()
            work()[0, 0].item()
            total = time.process_time() - start
            return max(after - before.get(thread, 0) for thread, after in of_threads(seconds).items()) / total
        def sines(x):  # enough of them to outweigh the caller's spinning while it waits for a queue
            return xp.sin(xp.sin(xp.sin(xp.sin(x))))
        x = xp.ones((2500, 2500), device="cpu")
        queued = xp.ones(x.shape, device=xp.Queue("cpu"))
        queued[0, 0].item()  # or the queue's thread would be filling it during the first measurements
        print(x.device.compute_units)
        for work in lambda: sines(x), lambda: sines(queued), lambda: x @ x[:, :100]:
            print(statistics.median(largest_share(work) for _ in range(21)) > 0.75)
        print(all(cores == os.sched_getaffinity(0) for cores in of_threads(os.sched_getaffinity).values()))
    """
    others = {"OMP_NUM_THREADS": "2", "USMARRAY_NUM_THREADS": ""}
    assert run_python(script, **others | {variable: "1"}) == "1\n" + "True\n" * 4


def test_a_bad_number_of_threads_is_named():
    with pytest.raises(AssertionError, match='USMARRAY_NUM_THREADS: "many" is not a number'):
        run_python("xp.ones(1)", USMARRAY_NUM_THREADS="many")
