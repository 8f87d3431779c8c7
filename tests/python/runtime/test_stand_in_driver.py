"""NVIDIA devices without a GPU: discovery, driver calls and copies, against the stand-in driver."""

import re

import pytest
from gate import needs_gate
from helpers import BUILD, each, run_gated, run_python

from usmarray import _build

pytestmark = pytest.mark.skipif(not (BUILD / "stand-in").is_dir(), reason="no stand-in driver")

STAND_IN = {"LD_LIBRARY_PATH": str(BUILD / "stand-in"), "USMARRAY_DEVICE": ""}


def with_stand_in(script, **environment):
    """What the script prints, without the notice that a build for the CPU alone gives."""
    return re.sub(
        r"usmarray: computing on cpu, because .*\n", "", run_python(script, **STAND_IN | environment)
    )


def test_every_gpu_is_listed_first_under_cudas_number():
    script = """
        assert [d.str for d in xp.devices() if d.backend == "cuda"] == ["gpu:0", "gpu:1"]
        assert xp.devices()[1] == xp.Device("cuda:1") == xp.Device("gpu:1") != xp.Device("gpu:0")
        assert xp.empty(1, device="gpu:1").__dlpack_device__() == (2, 1)
    """
    assert with_stand_in(script) == ""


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


def test_a_foreign_stream_is_waited_for_although_sycl_knows_of_no_work_on_it(tmp_path):
    script = """
        import os, pathlib
        log = pathlib.Path(os.environ["STAND_IN_CUDA_LOG"])
        x = xp.empty(4, device="gpu:0")
        log.write_text("")
        try:
            x.to_device("gpu:0", stream=2)
        except xp.DeviceError:
            assert not x.device.has_kernels
        assert {"cuEventRecord", "cuStreamWaitEvent"} <= set(log.read_text().split())
    """
    assert with_stand_in(script, STAND_IN_CUDA_LOG=str(tmp_path / "calls")) == ""


@needs_gate
@each("function", ["urPlatformGet", "urQueueCreate"])
def test_other_threads_run_while_the_driver_starts_or_makes_a_queue(function):
    script = f"""
        with gate.held_call({function!r}) as call:
            call.when_awaited(call.open)
            xp.Queue("gpu:0")
            assert not call.is_closed
    """
    assert run_gated(script, **STAND_IN) == ""


def test_a_setting_chooses_the_adapter(tmp_path):
    count = "print(sum(d.backend == 'cuda' for d in xp.devices()))"
    own = tmp_path / "adapter.so"
    own.write_bytes((BUILD / "lib/libur_adapter_cuda.so.0").read_bytes())
    mapped = f"; assert {str(own)!r} in open('/proc/self/maps').read()"
    assert with_stand_in(count + mapped, USMARRAY_CUDA_ADAPTER=str(own)) == "2\n"
    with pytest.raises(AssertionError, match=r"USMARRAY_CUDA_ADAPTER: .*missing\.so"):
        with_stand_in(count, USMARRAY_CUDA_ADAPTER=str(tmp_path / "missing.so"))


def test_large_transfers_go_through_pinned_memory_in_chunks(tmp_path):
    script = """
        import os, pathlib, numpy as np, pytest
        data = np.arange(5_000_003)
        if xp.Device("gpu:0").has_kernels:
            x = xp.asarray(data)
            calls = pathlib.Path(os.environ["STAND_IN_CUDA_LOG"]).read_text().split()
            assert "cuMemHostAlloc" in calls and calls.count("cuMemcpyAsync") == 10
            assert np.array_equal(xp.to_numpy(x.to_device("gpu:1")), data)
        else:
            pytest.raises(xp.DeviceError, xp.asarray, data, device="gpu:0")
    """
    assert with_stand_in(script, STAND_IN_CUDA_LOG=str(tmp_path / "calls")) == ""


def test_a_pickle_from_one_default_device_arrives_on_the_other(tmp_path):
    """So workers with a device each can trade arrays. One that was placed by name keeps its place."""
    prelude = f"import pathlib, pickle; file = pathlib.Path({str(tmp_path / 'arrays')!r})\n"
    send = "file.write_bytes(pickle.dumps([xp.asarray([7]), xp.asarray([8], device='cpu')]))"
    receive = "print([(x.device.str, x.item()) for x in pickle.loads(file.read_bytes())])"
    if with_stand_in("print(xp.Device('gpu:0').has_kernels)") != "True\n":
        pytest.skip("no NVIDIA kernels")
    with_stand_in(prelude + send, USMARRAY_DEVICE="gpu:0")
    assert with_stand_in(prelude + receive, USMARRAY_DEVICE="gpu:1") == "[('gpu:1', 7), ('cpu', 8)]\n"


def test_a_gpu_without_fp64_is_not_the_default_device():
    assert with_stand_in("print(xp.empty(0).device)", USMARRAY_MASK_FP64="1") == "cpu\n"


needs_the_wheels_cards = pytest.mark.skipif(
    _build.NVIDIA_CUBINS != [70, 75, 80, 90, 100, 120], reason="built for other cards than the wheel"
)


@needs_the_wheels_cards
@pytest.mark.parametrize(
    ("arch", "driver", "remedy"),
    [
        *((arch, 12000, None) for arch in (70, 75, 80, 86, 89, 90)),
        *((arch, 12080, None) for arch in (100, 103, 120, 121, 130)),
        (61, 12090, "use a card of compute capability 7.0 or later"),
        (80, 11080, "the driver is for CUDA 11.8; update it to release 525"),
        (130, 12060, "update it to release 570, or rebuild with USMARRAY_TARGETS=sm_130"),
    ],
)
def test_a_card_is_used_or_else_named_once_with_the_remedy(arch, driver, remedy):
    script = "print(xp.Device('gpu:0').has_kernels, xp.empty(1).device, xp.empty(1).device)"
    output = run_python(script, **STAND_IN, STAND_IN_CUDA_ARCH=str(arch), STAND_IN_CUDA_VERSION=str(driver))
    if remedy is None:
        assert output == "True gpu:0 gpu:0\n"
    else:
        assert (
            "False cpu cpu\n" in output
            and output.count(remedy) == output.count("gpu:0 (Stand-in GPU 0)") == 1
        )


def test_a_named_default_device_needs_no_notice():
    assert run_python("xp.empty(1)", **STAND_IN | {"USMARRAY_DEVICE": "cpu"}, STAND_IN_CUDA_ARCH="61") == ""


def driver_calls(tmp_path, script, **environment):
    assert with_stand_in(script, STAND_IN_CUDA_LOG=str(tmp_path / "calls"), **environment) == ""
    return (tmp_path / "calls").read_text().split()


@each("first", ["device", "host"])
def test_listing_waiting_and_exiting_wake_only_the_gpus_in_use(tmp_path, first):
    script = f"""
        xp.devices(), xp.empty(1, device="gpu:1", usm_type={first!r}), xp.empty(1, device="gpu:1")
        xp.synchronize(), xp.release_memory()
    """
    assert driver_calls(tmp_path, script).count("cuDevicePrimaryCtxRetain") == 1


@pytest.mark.parametrize(("concurrent", "allocation"), [("1", "cuMemAllocManaged"), ("0", "cuMemHostAlloc")])
def test_shared_memory_is_managed_only_where_the_host_may_touch_it_beside_kernels(
    tmp_path, concurrent, allocation
):
    script = """
        x = xp.empty(1000, device="gpu:1", usm_type="shared")
        if x.device.has_kernels:
            y = xp.from_dlpack(x[10:])
            assert (y.usm_type, y.device) == ("shared", x.device)
    """
    calls = driver_calls(tmp_path, script, STAND_IN_CUDA_CONCURRENT_MANAGED_ACCESS=concurrent)
    assert {"cuMemAllocManaged", "cuMemHostAlloc"} & set(calls) == {allocation}


def test_memory_is_freed_only_after_the_work_of_every_stream(tmp_path):
    calls = driver_calls(tmp_path, "xp.empty(1, device='gpu:0'); xp.release_memory()")
    assert calls[calls.index("cuMemFree") - 1] == "cuCtxSynchronize"


@each("pinned", ["host", "shared"])
def test_pinned_arrays_do_not_count_against_the_gpus_memory(pinned):
    script = f"""
        size = xp.Device("gpu:0").memory * 5 // 8
        arrays = [xp.empty(size, xp.uint8, device="gpu:0", usm_type=kind) for kind in ({pinned!r}, "device")]
    """
    assert with_stand_in(script, STAND_IN_CUDA_CONCURRENT_MANAGED_ACCESS="0") == ""


@pytest.mark.unsanitized
def test_a_driver_that_does_not_load_is_named_once_and_in_errors(tmp_path):
    (tmp_path / "libcuda.so.1").write_text("no library")
    script = """
        import pytest
        xp.empty(1), xp.empty(1)
        pytest.raises(xp.DeviceNotFoundError, xp.Device, "cuda").match("does not load: .*file too short")
    """
    output = run_python(script, LD_LIBRARY_PATH=str(tmp_path), USMARRAY_DEVICE="")
    assert output.count("computing on cpu, because NVIDIA's driver does not load") == 1
