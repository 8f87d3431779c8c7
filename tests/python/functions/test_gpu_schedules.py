"""The GPU schedules without a GPU: the CPU passes for an Intel GPU, and runs the SPIR-V kernels."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import disguised, needs_disguise, run_python

# The runtime compiles a whole file of kernels at its first use, for minutes and on one core.
# So the tests keep to a few files, in two halves that run side by side.
HALVES = [
    ["sorts", "scans", "scatter"],
    ["maps", "sums", "masks", "matmul", "every_pair_of_layouts", "float_sums"],
]
FILES = [
    str(Path(__file__).with_name(f"test_{name}.py")) for name in ("boundaries", "fuse_expressions", "scatter")
]


def run_tests(names):
    chosen = " or ".join(f"test_{name}" for name in names)
    script = f"""
        import pytest
        assert xp.empty(0).device.kind == "gpu"
        raise SystemExit(pytest.main([*{FILES!r}, "-k", {chosen!r}]))
    """
    return run_python(script, timeout=1800, **disguised("gpu"))


@needs_disguise
def test_the_boundary_tests_pass_on_the_gpu_schedules():
    if run_python("print(xp.Device('gpu:0').has_kernels)", **disguised("gpu")) == "False\n":
        pytest.skip("built without USMARRAY_TARGETS=intel")
    with ThreadPoolExecutor(len(HALVES)) as pool:
        assert all(" passed" in output for output in pool.map(run_tests, HALVES))
