"""How a process that uses the library may start and end."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from helpers import each, run_python, values_of

import usmarray as xp

ENDINGS = {
    "a live NumPy view": """
        import numpy as np
        view = np.asarray(xp.ones(10**6, usm_type="shared") * 2)
    """,
    "a capsule that nobody took": "capsule = (xp.ones(10**6) * 2).__dlpack__()",
    "a cycle": "cycle = [xp.ones(10**6) * 2]; cycle.append(cycle)",
    "work on another queue": "y = xp.ones(10**6, device=xp.Queue(xp.empty(0).device)) * 2",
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
}


@each("ending", ENDINGS)
def test_an_exit_is_silent(ending):
    assert run_python(ENDINGS[ending]) == ""


def test_a_spawned_process_takes_and_returns_arrays():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert values_of(pool.submit(xp.cumulative_sum, xp.arange(4)).result(60)) == [0, 1, 3, 6]
