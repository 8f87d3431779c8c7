"""Gates, with which a test decides when queued work runs, and learns when a thread waits for it.

tests/cpp/gate.hpp has the details. Import this module before usmarray.
"""

import ctypes
import os
import sys
import threading
from pathlib import Path

import pytest

LIBRARY = Path(os.environ.get("USMARRAY_BUILD", "build/default")).resolve() / "lib/libgate.so"
needs_gate = pytest.mark.skipif(not LIBRARY.exists(), reason="not in a build tree")

assert "usmarray" not in sys.modules, "too late for the gate; run pytest with -p gate"
library = ctypes.CDLL(LIBRARY, ctypes.RTLD_GLOBAL) if LIBRARY.exists() else None


def call(name, argument, result=ctypes.c_bool):
    if library is None:
        pytest.skip("not in a build tree")
    return ctypes.CFUNCTYPE(result, ctypes.c_void_p)((f"gate_{name}", library))(argument)


class Gate:
    """It is closed until `open`, or the end of its `with` block."""

    def __init__(self, handle):
        self.handle = handle
        self.helper = self.error = None

    @property
    def is_closed(self):
        return call("is_closed", self.handle)

    def open(self):
        call("open", self.handle, None)

    def await_waiter(self):
        """Blocks until a thread waits at the gate, or returns False if the gate opens first."""
        return call("await_waiter", self.handle)

    def when_awaited(self, *actions):
        """Once a thread waits at the gate, another runs `actions`. The first must have freed the GIL."""

        def act():
            try:
                if self.await_waiter():
                    for action in actions:
                        action()
            except Exception as error:
                self.error = error
                self.open()

        self.helper = threading.Thread(target=act, daemon=True)
        self.helper.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.open()
        if self.helper:
            self.helper.join()
        if self.error:
            raise self.error
        assert not call("has_timed_out", self.handle), "a deadlock: nobody opened the gate"


def held(queue):
    """A gate before the later work of a queue, ours or dpctl's. Work that does not follow it runs at once."""
    capsule = queue._get_capsule()
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    handle = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"SyclQueueRef")
    return Gate(call("hold_queue", handle, ctypes.c_void_p))


def held_until_awaited(queue):
    """The queue is as late as it can be: its work starts only when the host waits for it."""
    gate = held(queue)
    gate.when_awaited(gate.open)
    return gate


def held_call(function):
    """A gate at the end of a function of the driver, such as urQueueCreate."""
    return Gate(call("hold_call", function.encode(), ctypes.c_void_p))
