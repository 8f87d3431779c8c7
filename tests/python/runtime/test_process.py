"""How a process that uses the library may start and end."""

import ctypes
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from gate import needs_gate
from helpers import each, isolated, needs_cpu, run, run_gated, run_python, values_of

import usmarray as xp

pytestmark = pytest.mark.unsanitized

ENDINGS = {
    "a live NumPy view": """
        import numpy as np
        view = np.asarray(xp.ones(10**6, usm_type="shared") * 2)
    """,
    "a capsule that nobody took": "capsule = (xp.ones(10**6) * 2).__dlpack__()",
    "a cycle": "cycle = [xp.ones(10**6) * 2]; cycle.append(cycle)",
    "work on another queue": "y = xp.ones(10**6, device=xp.Queue(xp.empty(0).device)) * 2",
    "a pool that is being watched": "xp.ones(10**8, dtype=xp.int8)",
    "work in atexit": "import atexit; atexit.register(lambda: float(xp.sum(xp.ones(10**6))))",
    "daemon threads at work": """
        import threading
        started = threading.Barrier(4)
        def work():
            x = xp.ones(10**5)
            started.wait()
            while True:
                float(xp.sum(xp.sin(x)))
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
    """,
    "daemon threads in a producer's deleter": """
        import numpy as np, threading
        started = threading.Semaphore(0)
        def work():
            xp.from_dlpack(np.ones(10), copy=True)
            started.release()
            while True:
                xp.from_dlpack(np.ones(10), copy=True)
        for _ in range(16):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(16):
            started.acquire()
    """,
}


@each("ending", ENDINGS)
def test_an_exit_is_silent(ending):
    assert run_python(ENDINGS[ending]) == ""


@needs_gate
@each("queue", ["xp.empty(0).sycl_queue", "xp.Queue()"])
def test_an_exit_waits_for_pending_work_in_silence(queue):
    script = f"""
        closed = gate.held(queue := {queue})
        y = xp.ones(10**6, device=queue) * 2
        closed.when_awaited(lambda: print("awaited"), closed.open)
    """
    assert run_gated(script) == "awaited\n"


@each(
    "call",
    [
        "x[Index()]",
        "xp.zeros(Index())",
        "xp.reshape(x, Items())",
        "xp.abs(Items())",
        "xp.fuse(linger)(x)",
        "xp.asarray(Owner(10))",
        "xp.from_dlpack(Owner(10))",
    ],
)
def test_an_exit_with_a_daemon_thread_in_python_code_that_we_called_is_silent(call):
    script = f"""
        import numpy as np, threading, time
        reached = threading.Event()
        def linger(*_):
            reached.set()
            while True:
                time.sleep(0)
        class Index:
            __index__ = linger
        class Items(list):
            __iter__ = __repr__ = linger
        class Owner(np.ndarray):
            __del__ = linger
        x = xp.ones(4)
        def work():
            {call}
        threading.Thread(target=work, daemon=True).start()
        reached.wait()
    """
    assert run_python(script) == ""


@needs_cpu
def test_an_exit_releases_the_owner_of_an_import():
    script = """
        import functools, numpy as np, os
        class Owner(np.ndarray):
            __del__ = staticmethod(functools.partial(os.write, 1, b"released"))
        x = xp.asarray(Owner(10), device="cpu", copy=False)
    """
    assert run_python(script) == "released"


@needs_cpu
def test_a_consumer_can_join_the_thread_that_deletes_its_tensor_during_an_exit():
    script = """
        import ctypes as c, numpy as np
        class Consumer:
            def __init__(self, capsule):
                c.pythonapi.PyCapsule_GetPointer.restype = c.POINTER(c.c_void_p)
                tensor = c.pythonapi.PyCapsule_GetPointer(c.py_object(capsule), b"dltensor_versioned")
                c.pythonapi.PyCapsule_SetDestructor(c.py_object(capsule), None)
                deleter, libc = c.c_void_p(tensor[2]), c.CDLL(None)
                self.start, self.join, self.thread = libc.pthread_create, libc.pthread_join, c.c_void_p()
                self.arguments = c.byref(self.thread), None, deleter, tensor
            def __del__(self):
                print(self.start(*self.arguments), self.join(self.thread, None))
        consumer = Consumer(xp.from_dlpack(np.ones(10), device="cpu").__dlpack__(max_version=(1, 0)))
    """
    assert run_python(script).split() == ["0", "0"]


def test_an_exit_with_a_daemon_thread_in_the_deleter_of_a_refused_tensor_is_silent():
    script = """
        import ctypes as c, threading, time
        reached = threading.Event()
        @c.CFUNCTYPE(None, c.c_void_p)
        def deleter(_):
            reached.set()
            while True:
                time.sleep(0)
        major, name = 99, b"dltensor_versioned"
        tensor = (c.c_void_p * 3)(major, None, c.cast(deleter, c.c_void_p))
        c.pythonapi.PyCapsule_New.restype = c.py_object
        class Producer:
            def __dlpack_device__(self):
                return 1, 0
            def __dlpack__(self, **_):
                return c.pythonapi.PyCapsule_New(tensor, name, None)
        threading.Thread(target=xp.from_dlpack, args=[Producer()], daemon=True).start()
        reached.wait()
    """
    assert run_python(script) == ""


@needs_cpu
@each("order", ["usmarray, torch, dpctl", "dpctl, torch, usmarray", "torch, usmarray, dpctl"])
def test_any_order_of_imports_works_and_exits_with_live_exports(order):
    """Each library is used before the next is imported."""
    pytest.importorskip("torch")
    pytest.importorskip("dpctl")
    first_uses = {
        "usmarray": "import usmarray as xp; x = xp.ones(10**6, device='cpu') * 2",
        "torch": "import torch; t = torch.ones(10**6) * 3",
        "dpctl": "import dpctl.tensor as dpt; d = dpt.ones(10**6, device='cpu') * 4",
    }
    script = [first_uses[name] for name in order.split(", ")]
    script += ["kept = torch.from_dlpack(x), dpt.asarray(x), xp.from_dlpack(t), xp.asarray(d, device='cpu')"]
    script += ["print([float(each[-1]) for each in kept])"]
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", "\n".join(script)]  # dpctl has some
    assert run(command, timeout=120) == "[2.0, 2.0, 3.0, 4.0]\n"


FORK_AND_TRY = """
    import os, signal, threading, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    def fork_and_try(work):
        if os.fork() == 0:
            signal.alarm(30)
            try:
                print("computed", work(), flush=True)
            except xp.DeviceError as error:
                print(error, flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
"""
REFUSAL = "devices do not work in a process forked after they were first used"


@needs_gate
@pytest.mark.parametrize(
    "first_use, function",
    [
        ("xp.Device('gpu,cpu')", "urPlatformGet"),
        ("xp.Device('gpu,cpu')", "urQueueCreate"),
        ("xp.zeros(3)", "urPlatformGet"),
        ("xp.zeros(3)", "urContextCreate"),
        ("xp.zeros(3)", "urQueueCreate"),
        ("xp.zeros(3, device=xp.Queue()) + 1", "urKernelCreate"),
    ],
)
def test_a_child_forked_while_a_thread_starts_the_devices_does_not_hang(first_use, function):
    script = f"""{FORK_AND_TRY}
    with gate.held_call({function!r}) as call:
        threading.Thread(target=lambda: ({first_use}, call.open())).start()
        assert call.await_waiter()
        fork_and_try(lambda: xp.zeros(3))
    """
    assert REFUSAL in run_gated(script)


@needs_gate
def test_a_child_forked_with_work_pending_is_refused_and_the_parent_goes_on():
    script = f"""{FORK_AND_TRY}
    x = xp.arange(4)
    with gate.held(x.sycl_queue):
        x += 1
        fork_and_try(lambda: int(xp.sum(x + 1)))
    assert int(xp.sum(x)) == 10
    """
    assert REFUSAL in run_gated(script)


@needs_cpu
@isolated(USMARRAY_DEVICE="cpu", ONEAPI_DEVICE_SELECTOR="opencl:cpu")
def test_queued_work_does_not_read_the_environment():
    """A change to os.environ may free the list of variables under a reader. Here any reader crashes."""
    x = xp.ones(1 << 20, dtype=xp.int32, device=xp.Queue())
    assert int(xp.sum(x + x)) == 2 * x.size
    variables = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "environ")
    former, variables.value = variables.value, 8
    total = int(xp.sum(x + x))
    variables.value = former
    assert total == 2 * x.size


def test_a_spawned_process_takes_and_returns_arrays():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert values_of(pool.submit(xp.cumulative_sum, xp.arange(4)).result(60)) == [0, 1, 3, 6]


@each("kind", ["multiprocessing.Pool(1)", "concurrent.futures.ProcessPoolExecutor(1)"])
def test_a_forked_pool_reports_that_devices_do_not_work_in_it(kind):
    script = f"""
        import concurrent.futures, multiprocessing, warnings, pytest
        warnings.simplefilter("ignore", DeprecationWarning)
        multiprocessing.set_start_method("fork")
        x = xp.arange(3) + 1
        with {kind} as pool:
            for function, argument in (abs, x), (xp.sum, x), (str, x), (xp.to_numpy, x), (xp.Queue, x.device):
                with pytest.raises(xp.DeviceError, match="spawn"):
                    list(pool.map(function, [argument]))
            with pytest.raises(Exception, match="spawn"):  # the result cannot be sent
                list(pool.map(xp.flip, [x]))
            assert list(pool.map(len, [x])) == [3]
    """
    assert run_python(script) == ""
