"""The vendors' libraries: when they are loaded, beside whom they work, and life without them."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import each, host, needs_cpu, on_cpu, run, run_python
from matrices import with_spectrum

import usmarray as xp

HERE = Path(__file__).parent
LOADED = """
import re
def loaded():
    pattern = r"lib(scipy_openblas64_|cublas|cusolver|mkl_core|usmarray_science)\\.so"
    return sorted(set(re.findall(pattern, open("/proc/self/maps").read())))
"""


def run_tests(*arguments, **environment):
    return run([sys.executable, "-m", "pytest", "-x", *arguments], 900, cwd=HERE.parents[2], **environment)


def test_libraries_are_loaded_at_first_use():
    blas, solver = (["scipy_openblas64_"], []) if on_cpu() else (["cublas"], ["cusolver"])
    script = f"""{LOADED}
x = xp.ones((50, 50)) + xp.eye(50)
assert loaded() == []
x @ x
assert loaded() == {blas}
xp.linalg.svdvals(x)
assert loaded() == {blas + solver} + ["usmarray_science"]
"""
    assert run_python(script) == ""


@pytest.mark.unsanitized
@each("first", ["ours", "theirs"])
def test_they_work_beside_other_copies_in_either_order(first):
    pytest.importorskip("torch")
    script = f"""
        import numpy as np
        a = np.random.default_rng(0).normal(size=(200, 200))
        def ours():
            x = xp.asarray(a)
            return [xp.to_numpy(xp.linalg.svdvals(x @ x))]
        def theirs():
            import scipy.linalg, torch
            t = torch.from_numpy(a).to("cpu" if {on_cpu()} else "cuda")
            by_torch = torch.linalg.svdvals(t @ t).cpu().numpy()
            return [np.linalg.svdvals(a @ a), scipy.linalg.svdvals(a @ a), by_torch]
        values = {first}() + theirs() + ours()
        assert np.allclose(values, values[0])
    """
    assert run_python(script, 120) == ""


def test_threads_share_them_on_one_queue_and_on_their_own():
    a = with_spectrum("float64", (80, 80), hermitian=True)

    def work(i):
        x = xp.asarray(a * i, device=xp.Queue(xp.empty(0).device) if i % 2 else None)
        for _ in range(10):
            lower = xp.linalg.cholesky(x + 0)
            x = xp.linalg.solve(x, lower @ lower.T @ x) * 1
        return host(xp.linalg.eigvalsh(x)) / i

    with ThreadPoolExecutor(6) as pool:
        for values in pool.map(work, range(1, 13)):
            np.testing.assert_allclose(values, np.linspace(1, 2, 80))


@each("name", ["matmul", "solve"])
def test_they_follow_work_that_is_held_before_the_queue(name):
    import gate

    queue, function = xp.Queue(xp.empty(0).device), getattr(xp.linalg, name)
    x, y = xp.eye(50, device=queue), xp.ones((50, 50), device=queue)
    function(x, y)
    with gate.held_until_awaited(queue):
        y += 1
        assert xp.all(function(x, y) == 2)


@pytest.mark.unsanitized
def test_our_own_kernels_compute_every_product():
    assert " passed" in run_tests(HERE / "test_products.py", USMARRAY_VENDOR="none")


@needs_cpu
@pytest.mark.unsanitized
def test_onemkl_passes_the_same_tests():
    pytest.importorskip("dpnp")  # which brings oneMKL
    files = [HERE / f"test_{name}.py" for name in ("residuals", "products", "calls")]
    environment = {"USMARRAY_VENDOR": "intel", "USMARRAY_DEVICE": "cpu"}
    in_order = f"{__file__}::test_they_follow_work_that_is_held_before_the_queue"
    assert " passed" in run_tests(*files, in_order, **environment)
    script = "import usmarray as xp; xp.linalg.eig(xp.eye(2))"
    assert "linalg.eig: oneMKL's SYCL interface has no" in run(
        [sys.executable, "-c", script], status=1, **environment
    )
    assert "'mkl_core'" in run_python(LOADED + "xp.eye(50) @ xp.eye(50); print(loaded())", **environment)


@needs_cpu
@pytest.mark.parametrize("dtype, large", [("float32", 1e22), ("float64", 1e200)])
def test_a_badly_scaled_matrix_is_balanced(dtype, large):
    x = xp.asarray([[1, large], [1 / large, 1]], dtype=dtype, device="cpu")
    np.testing.assert_allclose(np.sort(host(xp.linalg.eigvals(x))), [0, 2], atol=1e-5)


def test_without_a_library_only_small_systems_are_solved():
    script = """
        print(xp.linalg.inv(xp.eye(2) * 2).tolist())
        try:
            xp.linalg.svd(xp.eye(2))
        except xp.DeviceError as error:
            print(error)
    """
    solved, refusal = run_python(script, USMARRAY_VENDOR="none").splitlines()
    assert solved == "[[0.5, 0.0], [0.0, 0.5]]" and re.match("linalg.svd: .*USMARRAY_VENDOR", refusal)


def test_an_unknown_vendor_is_refused():
    script = "import usmarray as xp; xp.eye(9) @ xp.eye(9)"
    assert 'USMARRAY_VENDOR: "amd" is not a choice' in run(
        [sys.executable, "-c", script], status=1, USMARRAY_VENDOR="amd"
    )


def test_the_diagnosis_names_them():
    report = run([sys.executable, "-m", "usmarray"])
    for path in re.search(r"  products: (.*)\n  linalg: (.*)", report).groups():
        assert os.path.exists(path)
