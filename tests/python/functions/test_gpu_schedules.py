"""The GPU schedules without a GPU: the CPU passes for an Intel GPU, and runs the SPIR-V kernels.

The tests are those with the marker `gpu_schedule`. The runtime compiles a whole file of kernels at its
first use, for minutes and on one core. So they keep to a few files, in two halves side by side.
"""

from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import TESTS, disguised, needs_disguise, run_python, run_with_tests

pytestmark = pytest.mark.unsanitized


def run_marked_tests(half):
    folders = [str(TESTS / name) for name in ("functions", "fusion", "linalg", "science")]
    script = f"""
        import gate, pytest, usmarray as xp
        assert xp.empty(0).device.kind == "gpu"
        raise SystemExit(pytest.main([*{folders!r}, "-m", "gpu_schedule(half={half})"]))
    """
    return run_with_tests(script, timeout=1800, **disguised("gpu"))


@needs_disguise
def test_the_marked_tests_pass_on_the_gpu_schedules():
    if run_python("print(xp.Device('gpu:0').has_kernels)", **disguised("gpu")) == "False\n":
        pytest.skip("built without USMARRAY_TARGETS=intel")
    with ThreadPoolExecutor(2) as pool:
        assert all(" passed" in output for output in pool.map(run_marked_tests, [0, 1]))
