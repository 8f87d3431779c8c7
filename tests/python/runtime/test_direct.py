"""A CPU's default queue does all but long work on the calling thread and a pool, in the queue's order."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gate import held_until_awaited
from helpers import needs_cpu, run_python

import usmarray as xp

pytestmark = needs_cpu

WORK = """
    x = xp.reshape(xp.arange(600.0, device={device}), (20, 30))
    y = xp.sort(xp.sin(x).T + 1)
    xp.cumsum(y[y > 1]), xp.sum(y, 0), xp.argmax(y), xp.astype(x, xp.int32).T @ xp.astype(x, xp.int32)
    y[xp.argsort(y[:, 0])] = xp.partition(y, 3)
"""


def launches(script):
    return run_python(script, SYCL_UR_TRACE="2").count("---> urEnqueueKernelLaunch")


@pytest.mark.unsanitized  # with SYCL_UR_TRACE, Intel's loader frees what it got from new
def test_the_runtime_sees_only_long_work_and_that_of_further_queues():
    assert launches(WORK.format(device="'cpu'")) == 0
    assert launches(WORK.format(device="xp.Queue('cpu')")) > 10
    assert launches("xp.sort(xp.sin(xp.ones(1 << 20, device='cpu')))") == 0
    assert launches("~xp.empty(1 << 25, xp.uint8, device='cpu')") == 1


def test_small_work_follows_long_work():
    x = xp.zeros(1 << 25, xp.uint8, device="cpu")
    for i in range(1, 20):
        x += 1
        assert xp.sum(x[-8:] * 2).item() == 16 * i


def test_small_work_follows_that_of_others_on_the_queue():
    x = xp.zeros(8, device="cpu")
    other = x.to_device(xp.Queue("cpu"))
    with held_until_awaited(other.sycl_queue):
        other += 1
        assert xp.sum(x * 2).item() == 16


@pytest.mark.unsanitized
def test_the_floating_point_mode_of_the_caller_changes_nothing():
    pytest.importorskip("torch")
    script = """
        import torch
        x = xp.asarray([2.0**-126], dtype=xp.float32, device="cpu")
        torch.set_flush_denormal(True)
        print(*xp.unique((xp.broadcast_to(x, 1 << 22) / 2).view(xp.int32)).tolist())
    """
    assert run_python(script) == f"{np.float32(2.0**-127).view('i4')}\n"


@pytest.mark.unsanitized
def test_the_pool_keeps_nothing_of_the_thread_that_started_it():
    script = """
        import os, subprocess, threading, torch
        def start():
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
            torch.set_flush_denormal(True)
            xp.ones(1 << 20, device="cpu") + 1
        stack = xp.broadcast_to(xp.asarray(1e-21, xp.float32, device="cpu"), (2000, 40, 40))
        thread = threading.Thread(target=start)
        thread.start(), thread.join()
        stack = stack.copy()
        names = subprocess.getoutput(f"grep -slx usmarray /proc/{os.getpid()}/task/*/comm")
        workers = [int(name.split("/")[4]) for name in names.split()]
        print(len(workers) == stack.device.compute_units - 1, xp.all(stack @ stack > 0).item())
        print(all(os.sched_getaffinity(worker) == os.sched_getaffinity(0) for worker in workers))
    """
    assert run_python(script).split() == ["True"] * 3


@pytest.mark.parametrize("size", [40_000, 100_001, 3_000_000])
def test_the_pool_gives_the_results_of_the_queue(size):
    def work(device):
        x = xp.sin(xp.arange(size, dtype=xp.float32, device=device))
        results = xp.exp(x), xp.sum(x), xp.cumsum(x), xp.argsort(x), x[x > 0], xp.bincount(x > 0, x)
        return [xp.to_numpy(result).tobytes() for result in results]

    assert work("cpu") == work(xp.Queue("cpu"))


def test_callers_share_the_pool():
    def count(step):
        x = xp.zeros(150_000 + 40_000 * step, xp.int32, device="cpu")
        for _ in range(300):
            x += step
        return xp.min(x).item(), xp.max(x).item()

    with ThreadPoolExecutor(6) as callers:
        assert list(callers.map(count, range(12))) == [(300 * step, 300 * step) for step in range(12)]


@pytest.mark.unsanitized
def test_idle_threads_go_to_sleep():
    script = """
        import os, time
        a = xp.ones((1000, 1000), device="cpu")
        time.sleep(0.5)  # for the threads of NumPy's OpenBLAS
        (a @ a) + 1
        start = time.process_time()
        time.sleep(0.3)
        print(time.process_time() - start, end=" ", flush=True)
        os.system("echo ${OPENBLAS_THREAD_TIMEOUT-unset}")
    """
    busy_seconds, variable = run_python(script, OMP_NUM_THREADS="2").split()
    assert float(busy_seconds) < 0.03
    assert variable == "unset"


@pytest.mark.unsanitized
@pytest.mark.parametrize("kib", [64, 256, 1100, 2048])
def test_a_thread_with_a_small_stack_can_do_everything(kib):
    script = f"""
        import threading
        def work():
            i = xp.ones((60, 60), dtype=xp.int64, device="cpu")
            a = xp.eye(300, device="cpu")
            print(xp.sort(i + i @ i)[0, 0], xp.linalg.solve(a, a @ a)[0, 0])
        work()
        threading.stack_size({kib} << 10)
        threading.Thread(target=work).start()
    """
    assert run_python(script) == "61 1.0\n" * 2
