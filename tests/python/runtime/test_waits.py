"""While a call waits for the device, other threads run and Ctrl-C works."""

import atexit
import io
import pickle
import signal
import sys
import threading

import numpy as np
import pytest
from gate import held, held_call, held_until_awaited, needs_gate
from helpers import each, isolated, run_gated, statements, values_of

import usmarray as xp

pytestmark = needs_gate

# `x` is in device memory, `h` and the integer `n` in the host's, and `seen` has a live NumPy view.
WAITS = statements("""
    xp.synchronize(); x.sycl_queue.wait(); float(x[0]); x.tolist(); repr(x); xp.to_numpy(x); np.asarray(h)
    memoryview(h); np.from_dlpack(h); xp.asarray(np.ones(3)); x[x > 0]; x[[0, 1]]; x[[0, 1]] = 1; 1 in x
    xp.unique_values(x); xp.save(io.BytesIO(), x); pickle.dumps(x); xp.add(seen, 0, out=seen)
    np.ones(3)[n]; xp.release_memory()
""")
MOST_SUBMISSIONS = 4096


@pytest.fixture
def queue():
    return xp.empty(0).sycl_queue


@pytest.fixture
def scope():
    seen = xp.ones(4, usm_type="host")
    arrays = {"x": xp.ones(4), "h": xp.ones(4, usm_type="host"), "seen": seen, "view": np.asarray(seen)}
    arrays["n"] = xp.asarray(2, usm_type="host")
    xp.empty(4)  # leaves a block for `release_memory`
    return arrays | {"xp": xp, "np": np, "io": io, "pickle": pickle}


def queue_much_work(queue):
    """The least for which a wait can be interrupted."""
    size = 2**25 if queue.device.kind == "cpu" else 2**31
    return xp.count_nonzero(xp.broadcast_to(xp.ones(1, dtype=xp.int8, device=queue), (size,)))


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def heed_ctrl_c():
    """A background job starts out ignoring it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def interrupt(gate, wait):
    heed_ctrl_c()
    gate.when_awaited(press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        wait()
    assert gate.is_closed


@each("code", WAITS)
def test_ctrl_c_ends_a_wait_and_leaves_the_work_queued(queue, scope, code):
    with held(queue) as gate:
        queue_much_work(queue)
        scope["x"] += 1
        interrupt(gate, lambda: exec(code, scope))
    assert values_of(scope["x"]) == [2] * 4


def during_the_next_call(action):
    """Returns a trigger. After that, another thread runs `action` as soon as this one frees the GIL."""
    ready, interval = threading.Event(), sys.getswitchinterval()

    def act():
        ready.wait()
        sys.setswitchinterval(interval)
        action()

    threading.Thread(target=act, daemon=True).start()
    sys.setswitchinterval(1000)
    return ready.set


def test_ctrl_c_ends_each_further_wait_for_the_same_work(queue):
    with held(queue) as gate:
        queue_much_work(queue)
        interrupt(gate, xp.synchronize)
        for _ in range(3):
            trigger = during_the_next_call(press_ctrl_c)
            with pytest.raises(KeyboardInterrupt):
                trigger()
                xp.synchronize()
        assert gate.is_closed


def test_ctrl_c_ends_a_wait_for_another_queues_work(queue):
    other = xp.Queue()
    with held(other) as gate:
        count = queue_much_work(other).to_device(queue)
        interrupt(gate, count.item)


@isolated()
def test_an_exit_after_an_interrupted_wait_is_silent():
    gate = held(queue := xp.empty(0).sycl_queue)
    queue_much_work(queue)
    interrupt(gate, xp.synchronize)
    atexit.register(during_the_next_call(gate.open))  # the next is the library's own exit handler


def test_an_interrupted_script_ends_without_its_work():
    script = """
        import atexit
        from runtime.test_waits import heed_ctrl_c, press_ctrl_c, queue_much_work
        heed_ctrl_c()
        closed = gate.held(queue := xp.empty(0).sycl_queue)
        atexit.register(lambda: print("pending:", closed.is_closed))
        queue_much_work(queue)
        closed.when_awaited(press_ctrl_c)
        xp.synchronize()
    """
    assert "pending: True" in run_gated(script, status=-signal.SIGINT)


@each("code", WAITS)
@each("work", ["little", "much"])
def test_other_threads_run_during_a_wait(queue, scope, code, work):
    with held_until_awaited(queue) as gate:
        if work == "much":
            queue_much_work(queue)
        exec(code, scope)
        assert not gate.is_closed


def test_other_threads_run_while_a_queue_is_destroyed():
    last_owner = xp.ones(4, device=xp.Queue())
    with held_until_awaited(last_owner.sycl_queue) as gate:
        del last_owner
        assert not gate.is_closed


def test_the_end_of_a_queue_waits_for_the_other_queues_that_used_its_memory(queue):
    last_owner = xp.ones(4, device=xp.Queue())
    with held_until_awaited(queue) as gate:
        total = xp.sum(last_owner.to_device(queue))
        assert gate.is_closed
        del last_owner
        assert not gate.is_closed and int(total) == 4


def test_a_full_queue_makes_the_host_wait(queue):
    x = xp.zeros(1)
    xp.synchronize()
    with held_until_awaited(queue) as gate:
        for _ in range(MOST_SUBMISSIONS):
            x += 1
        assert gate.is_closed
        x += 1
        assert not gate.is_closed


def test_another_queue_follows_work_that_had_to_wait_for_room_in_its_own(queued, queue):
    """A thread reads `x` on the other queue during that wait, which must not make it seem last used there."""
    x, out, tiny = xp.ones(4), xp.zeros(4), xp.zeros(1)
    elsewhere, gates = x.to_device(xp.Queue()), []
    xp.synchronize()
    for _ in range(MOST_SUBMISSIONS):
        tiny += 1
    with held_call("urQueueFinish") as wait:
        wait.when_awaited(lambda: elsewhere + 0, lambda: gates.append(held(queue)), wait.open)
        xp.add(x, 0, out=out)
    [gate] = gates
    with gate:
        elsewhere += 6
    assert values_of(out) == [1] * 4
