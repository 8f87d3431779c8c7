"""NVIDIA devices: their discovery and driver calls against the stand-in driver, and streams on a real GPU."""

import os
from pathlib import Path

import pytest
from helpers import run_python

import usmarray as xp

BUILD = Path(os.environ.get("USMARRAY_BUILD", "build/default")).resolve()
needs_stand_in = pytest.mark.skipif(not (BUILD / "stand-in").is_dir(), reason="no stand-in driver")
needs_nvidia = pytest.mark.skipif(
    not any(d.backend == "cuda" and d.has_kernels for d in xp.devices()), reason="no NVIDIA GPU"
)


def with_stand_in(script, **environment):
    return run_python(script, LD_LIBRARY_PATH=str(BUILD / "stand-in"), USMARRAY_DEVICE="", **environment)


@needs_stand_in
def test_every_gpu_is_listed_first_under_cudas_number():
    script = """
        assert [d.str for d in xp.devices() if d.backend == "cuda"] == ["gpu:0", "gpu:1"]
        assert xp.devices()[1] == xp.Device("cuda:1") == xp.Device("gpu:1") != xp.Device("gpu:0")
        assert xp.empty(1, device="gpu:1").__dlpack_device__() == (2, 1)
    """
    assert with_stand_in(script) == ""


@needs_stand_in
def test_a_warm_call_is_one_launch_or_else_the_gpu_is_passed_over(tmp_path):
    script = """
        import os, pathlib, pytest
        if xp.Device("gpu:0").has_kernels:
            x = xp.ones(16)
            x + x
            log = pathlib.Path(os.environ["STAND_IN_CUDA_LOG"])
            log.write_text("")
            x + x
            assert log.read_text().split() == ["cuCtxGetCurrent", "cuLaunchKernel"]
        else:
            assert xp.ones(16).device == xp.Device("gpu,cpu") == xp.Device("cpu")
            with pytest.raises(xp.DeviceError, match="USMARRAY_TARGETS=sm_"):
                xp.ones(16, device="gpu:0")
    """
    assert with_stand_in(script, STAND_IN_CUDA_LOG=str(tmp_path / "calls")) == ""


@needs_stand_in
def test_a_setting_chooses_the_adapter(tmp_path):
    count = "print(sum(d.backend == 'cuda' for d in xp.devices()))"
    own = tmp_path / "adapter.so"
    own.write_bytes((BUILD / "lib/libur_adapter_cuda.so.0").read_bytes())
    mapped = f"; assert {str(own)!r} in open('/proc/self/maps').read()"
    assert with_stand_in(count + mapped, USMARRAY_CUDA_ADAPTER=str(own)) == "2\n"
    with pytest.raises(AssertionError, match=r"USMARRAY_CUDA_ADAPTER: .*missing\.so"):
        with_stand_in(count, USMARRAY_CUDA_ADAPTER=str(tmp_path / "missing.so"))


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def stall(torch):
    """Keeps the current stream busy for about 50 ms."""
    torch.cuda._sleep(100_000_000)


@needs_nvidia
def test_the_default_queue_is_in_order_with_pytorch(torch):
    t = torch.zeros(1 << 20, device="cuda")
    x = xp.from_dlpack(t)
    assert x.data_ptr == t.data_ptr()
    for turn in range(1, 4):
        stall(torch)
        t.mul_(2)
        x += 1
        assert t.sum().item() == (2**turn - 1) << 20


@needs_nvidia
def test_work_is_handed_over_to_and_from_a_side_stream(torch):
    for _ in range(2):  # loading a kernel waits for the whole device, which would hide a race
        with torch.cuda.stream(torch.cuda.Stream()):
            t = torch.zeros(1 << 20, device="cuda")
            stall(torch)
            t += 1
            x = xp.from_dlpack(t)
        assert float(xp.sum(x)) == 1 << 20

        y = xp.zeros(1 << 20, dtype=xp.float32, device="cuda")
        stall(torch)
        y += 1
        with torch.cuda.stream(torch.cuda.Stream()):
            assert torch.from_dlpack(y).sum().item() == 1 << 20


@needs_nvidia
def test_memory_on_a_foreign_stream_is_not_reused_under_it(torch):
    side = torch.cuda.Stream()
    for _ in range(2):
        with torch.cuda.stream(side):
            t = torch.from_dlpack(xp.ones(1 << 20, dtype=xp.float32, device="cuda"))
            stall(torch)
            total = t.sum()
            del t
            xp.zeros(1 << 20, dtype=xp.float32, device="cuda")
            assert total.item() == 1 << 20


@needs_nvidia
def test_imported_memory_outlives_the_work_on_it(torch):
    queue = xp.Queue("cuda")
    for _ in range(2):
        x = xp.from_dlpack(torch.ones(1 << 20, device="cuda"), device=queue)
        busy = xp.ones(1 << 26, dtype=xp.float32, device=queue)
        for _ in range(200):
            busy += 1
        total = xp.sum(x)
        del x
        torch.zeros(1 << 20, device="cuda")  # would get the same block
        assert float(total) == 1 << 20


@needs_nvidia
def test_a_fault_on_the_gpu_becomes_an_exception(torch):
    script = """
        import os, pytest, torch
        small = torch.zeros(4, device="cuda")
        class Overreaching:
            __dlpack_device__ = small.__dlpack_device__
            def __dlpack__(self, **_):
                import ctypes
                capsule = small[:2].__dlpack__()
                get = ctypes.pythonapi.PyCapsule_GetPointer
                get.restype, get.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
                strides = ctypes.c_void_p.from_address(get(capsule, b"dltensor") + 32).value
                ctypes.c_int64.from_address(strides).value = 1 << 44
                return capsule
        x = xp.from_dlpack(Overreaching())
        with pytest.raises(xp.DeviceError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
            float(xp.sum(x))
        os._exit(0)
    """
    assert run_python(script) == ""
