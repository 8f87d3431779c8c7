"""While a call waits for the device, other threads run and Ctrl-C works."""

import contextlib
import ctypes
import io
import math
import pickle
import signal
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import each, isolated, on_cpu, run, statements, values_of

import usmarray as xp

# `x` is in device memory, `h` and the integer `n` in the host's, and `seen` has a live NumPy view.
WAITS = statements("""
    xp.synchronize(); x.sycl_queue.wait(); float(x[0]); x.tolist(); repr(x); xp.to_numpy(x); np.asarray(h)
    memoryview(h); np.from_dlpack(h); xp.asarray(np.ones(3)); x[x > 0]; x[[0, 1]]; x[[0, 1]] = 1; 1 in x
    xp.unique_values(x); xp.save(io.BytesIO(), x); pickle.dumps(x); xp.add(seen, 0, out=seen)
    np.ones(3)[n]; xp.release_memory()
""")


class Backlog:
    """Queued work that lasts about `seconds`, or longer on a busy machine."""

    fastest_product = math.inf

    def __init__(self, seconds=2, device=None):
        a = xp.ones((1024, 1024) if on_cpu() else (8192, 8192), dtype=xp.float32, device=device)
        self.flag = xp.ones(1, dtype=xp.int8, device=device, usm_type="host")
        for _ in range(2):
            with xp.Timer(a.device) as timer:
                a @ a
            Backlog.fastest_product = min(Backlog.fastest_product, timer.seconds)
        products = math.ceil(seconds / Backlog.fastest_product)
        for _ in range(products):
            a @ a
        self.flag[0] = 0
        self.submissions = products + 1

    def is_pending(self):
        """Looks behind the library's back, which would wait."""
        return ctypes.c_int8.from_address(self.flag.data_ptr).value == 1


@pytest.fixture
def scope():
    seen = xp.ones(4, usm_type="host")
    arrays = {"x": xp.ones(4), "h": xp.ones(4, usm_type="host"), "seen": seen, "view": np.asarray(seen)}
    arrays["n"] = xp.asarray(2, usm_type="host")
    names = arrays | {"xp": xp, "np": np, "io": io, "pickle": pickle}
    for code in WAITS:  # a GPU's driver waits when it first loads a kernel
        exec(code, names)
    return names


@contextlib.contextmanager
def ended_by_ctrl_c():
    """The timer stops before a failure is reported, so that it cannot interrupt pytest itself."""
    former = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, former)


def test_ctrl_c_ends_every_wait_and_leaves_the_work_queued(scope):
    backlog = Backlog(4)
    scope["x"] += 1
    for code in WAITS:
        with ended_by_ctrl_c():
            exec(code, scope)
        assert backlog.is_pending(), code
    assert values_of(scope["x"]) == [2] * 4 and not backlog.is_pending()


def test_ctrl_c_ends_a_wait_for_another_queues_work():
    backlog = Backlog(device=xp.Queue())
    with ended_by_ctrl_c():
        backlog.flag.to_device(xp.empty(0).device).item()
    assert backlog.is_pending()


@isolated()
def test_an_exit_after_an_interrupted_wait_is_silent():
    backlog = Backlog()
    with ended_by_ctrl_c():
        xp.synchronize()
    assert backlog.is_pending()


def test_another_queue_follows_work_that_had_to_wait_for_room_in_its_own():
    """A thread reads `x` on the other queue during that wait, which must not make it seem last used there."""
    x, out, tiny = xp.ones(1 << 24, dtype=xp.int32), xp.zeros(1 << 24, dtype=xp.int32), xp.zeros(1)
    elsewhere = x.to_device(xp.Queue())
    backlog = Backlog(0.5)
    for _ in range(4096 - backlog.submissions):
        tiny += 1
    reader = threading.Timer(0.1, lambda: elsewhere[:1] + 0)
    reader.start()
    xp.add(x[::-1], 0, out=out)
    reader.join()
    elsewhere[:1000], elsewhere[-1000:] = 7, 7
    assert int(xp.max(out)) == 1


def others_run_during(wait, is_pending):
    observations = []
    observer = threading.Timer(0.03, lambda: observations.append(is_pending()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # now only a release of the GIL lets the observer in
    try:
        observer.start()
        assert is_pending(), "the work had ended before the call"
        wait()
        has_waited = not is_pending()
        observer.join()
    finally:
        sys.setswitchinterval(interval)
    assert has_waited, "the call returned before the work had ended"
    return observations == [True]


@each("code", WAITS)
def test_other_threads_run_during_a_wait(scope, code):
    assert others_run_during(lambda: exec(code, scope), Backlog().is_pending)


def test_other_threads_run_while_a_queue_is_destroyed():
    last_owner, returned = [Backlog(device=xp.Queue())], []
    assert others_run_during(lambda: returned.append(last_owner.clear()), lambda: not returned)


def test_the_end_of_a_queue_waits_for_the_other_queues_that_used_its_memory():
    last_owner = [xp.ones(4, device=xp.Queue())]
    total = xp.sum(last_owner[0].to_device(xp.empty(0).device))
    assert others_run_during(last_owner.clear, Backlog().is_pending) and int(total) == 4


def test_an_interrupted_script_ends_without_its_work():
    script = f"""
        import atexit, signal, sys
        atexit.register(lambda: print("pending:", backlog.is_pending()))  # it runs after the library's
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from test_waits import Backlog, xp
        backlog = Backlog(10)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        xp.synchronize()
    """
    assert "pending: True" in run([sys.executable, "-c", textwrap.dedent(script)], status=-signal.SIGINT)
