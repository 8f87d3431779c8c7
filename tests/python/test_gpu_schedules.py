"""The GPU schedules without a GPU: the CPU passes for an Intel GPU, and runs the SPIR-V kernels."""

from pathlib import Path

import pytest
from helpers import disguised, needs_disguise, run_python

# The runtime compiles a whole file of kernels at its first use, so these keep to a few.
NAMES = ["maps", "sums", "scans", "masks", "sorts", "matmul", "every_pair_of_layouts", "float_sums"]
CHOSEN = " or ".join(f"test_{name}" for name in NAMES)
FILES = [str(Path(__file__).with_name(f"test_{name}.py")) for name in ("boundaries", "fuse_expressions")]


@needs_disguise
def test_the_boundary_tests_pass_on_the_gpu_schedules():
    environment = disguised("gpu")
    if run_python("print(xp.Device('gpu:0').has_kernels)", **environment) == "False\n":
        pytest.skip("built without USMARRAY_TARGETS=intel")
    script = f"""
        import pytest
        assert xp.empty(0).device.kind == "gpu"
        raise SystemExit(pytest.main([*{FILES!r}, "-k", {CHOSEN!r}]))
    """
    assert " passed" in run_python(script, timeout=1800, **environment)
