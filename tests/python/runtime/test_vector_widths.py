"""A CPU with AVX-512 has its own kernels for some functions, so the others need a run too."""

from pathlib import Path

import pytest
from helpers import TESTS, needs_cpu, run_python, run_with_tests

pytestmark = [needs_cpu, pytest.mark.unsanitized]

WITHOUT_AVX512 = {"CL_CONFIG_CPU_TARGET_ARCH": "core-avx2", "USMARRAY_DEVICE": "cpu"}
HAS_AVX512 = "avx512vl" in Path("/proc/cpuinfo").read_text()


@pytest.mark.parametrize("call", ["xp.log(x)", "xp.fuse(lambda: xp.log(x + 1) * 2)()"])
def test_the_widest_kernels_that_the_driver_allows_are_used(call):
    script = f"x = xp.ones(5000, device=xp.Queue('cpu')); {call}"
    assert ("avx512" in run_python(script, SYCL_UR_TRACE="2")) == HAS_AVX512
    assert "avx512" not in run_python(script, SYCL_UR_TRACE="2", **WITHOUT_AVX512)


@pytest.mark.parametrize(
    "processor", ["skx", "icelake-server", "sapphirerapids"] if HAS_AVX512 else ["core-avx2"]
)
def test_functions_work_whichever_processor_the_driver_finds(processor):
    script = "print(*(xp.exp2(xp.ones(5, device=each) * 3)[0] for each in ('cpu', xp.Queue('cpu'))))"
    assert run_python(script, CL_CONFIG_CPU_TARGET_ARCH=processor) == "8.0 8.0\n"


def test_the_kernels_for_avx2_are_accurate_and_fuse_to_the_same_bits():
    tests = [
        f"{TESTS}/functions/test_accuracy.py::test_the_worst_error_in_ulps",
        f"{TESTS}/functions/test_shortcuts.py::test_quotients_beside_whole_multiples",
        f"{TESTS}/fusion/test_fuse_expressions.py::test_every_function_at_every_dtype",
    ]
    script = f"import pytest; sys.exit(pytest.main(['-p', 'no:cacheprovider', *{tests}]))"
    assert " passed" in run_with_tests(script, 600, **WITHOUT_AVX512)
