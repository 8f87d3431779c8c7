"""Small work of a CPU's default queue runs on the calling thread, in the order of the queue."""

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
def test_the_runtime_sees_only_large_work_and_that_of_further_queues():
    assert launches(WORK.format(device="'cpu'")) == 0
    assert launches(WORK.format(device="xp.Queue('cpu')")) > 10
    assert launches("xp.sin(xp.empty(1 << 20, device='cpu'))") == 1


def test_small_work_follows_large_work():
    x = xp.zeros(1 << 22, device="cpu")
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
        print((x / 2).view(xp.int32).item())
    """
    assert run_python(script) == f"{np.float32(2.0**-127).view('i4')}\n"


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
