"""Exchange with PyTorch, dpctl and dpnp on the CPU device."""

import contextlib
import gc
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gate import held_until_awaited
from helpers import DTYPES, USM_TYPES, each, isolated, needs_cpu, run_python, values_of

import usmarray as xp

pytestmark = [
    needs_cpu,
    pytest.mark.unsanitized,
    pytest.mark.filterwarnings("ignore:dpctl.tensor is deprecated"),
]

peer = pytest.importorskip


@pytest.fixture(autouse=True)
def on_the_cpu():
    with xp.defaults(device="cpu"):
        yield


@pytest.fixture
def torch():
    return peer("torch")


@pytest.fixture(params=["dpctl.tensor", "dpnp"])
def intel(request):
    return peer(request.param)


@contextlib.contextmanager
def adding_one_late(array):
    """The addition is pending within the block, until the host waits for it."""
    one = array * 0 + 1  # dpctl waits when it is given a scalar
    with held_until_awaited(array.sycl_queue):
        array += one
        yield


def address_of(array):
    interface = array.__sycl_usm_array_interface__
    return interface["data"][0] + interface["offset"] * array.dtype.itemsize


@each("dtype", DTYPES)
def test_a_tensor_is_shared_both_ways(torch, dtype):
    t = torch.zeros(3, 4, dtype=getattr(torch, dtype.name)).T[1:]
    x = xp.asarray(t)
    back = torch.from_dlpack(x)
    assert (x.dtype, x.strides, x.data_ptr) == (dtype, t.stride(), t.data_ptr())
    assert (back.dtype, back.data_ptr()) == (t.dtype, t.data_ptr())
    x[0] = 1
    back[1] = 1
    assert t.tolist() == values_of(x) == [[1] * 3, [1] * 3, [0] * 3]


@each("usm_type", USM_TYPES)
def test_either_side_of_a_tensor_may_go_first(torch, usm_type):
    x, t = xp.from_dlpack(torch.ones(1000)), torch.from_dlpack(xp.ones(1000, usm_type=usm_type))
    gc.collect()
    torch.zeros(1000), xp.zeros(1000, usm_type=usm_type)
    with adding_one_late(x):
        assert float(xp.min(x)) == 2 and t.min().item() == 1


def test_sequences_may_mix_every_source(intel):
    rows = [
        peer("torch").arange(2),
        intel.arange(2, device="cpu"),
        xp.arange(2),
        np.arange(2),
        [0, np.int8(1)],
    ]
    assert values_of(xp.asarray(rows)) == [[0, 1]] * 5


@each("usm_type", USM_TYPES)
@pytest.mark.parametrize("convert", [xp.asarray, xp.from_dlpack])
def test_intels_array_is_shared_while_it_is_still_being_written(intel, convert, usm_type):
    theirs = intel.zeros(1000, dtype="f4", usm_type=usm_type, device="cpu")
    with adding_one_late(theirs):
        x = convert(theirs[::-2])
        assert float(xp.min(x)) == 1
    assert (x.usm_type, x.device, x.data_ptr) == (usm_type, xp.Device("cpu"), address_of(theirs[::-2]))
    with adding_one_late(x):
        assert intel.asnumpy(theirs[:2]).tolist() == [1, 2]
    del theirs
    gc.collect()
    intel.asnumpy(intel.zeros(1000, dtype="f4", usm_type=usm_type, device="cpu"))
    assert float(xp.min(x)) == 2


@each("usm_type", USM_TYPES)
def test_our_array_is_shared_with_intels(intel, usm_type):
    x = xp.zeros(1000, dtype=xp.float32, usm_type=usm_type)[1::2]
    with adding_one_late(x):
        theirs = intel.asarray(peer("dpctl.tensor").asarray(x))
        assert intel.asnumpy(theirs[:2]).tolist() == [1, 1]
    assert (theirs.usm_type, address_of(theirs)) == (usm_type, x.data_ptr)
    theirs[0] = 4
    theirs.sycl_queue.wait()
    with adding_one_late(x):
        assert intel.asnumpy(theirs[:2]).tolist() == [5, 2]
    assert values_of(x[:2]) == [5, 2] and xp.asarray(theirs).sycl_queue == x.sycl_queue
    del x
    gc.collect()
    xp.zeros(1000, dtype=xp.float32, usm_type=usm_type)
    assert intel.asnumpy(theirs[:2]).tolist() == [5, 2]


def test_dpctls_devices_and_queues_place_arrays():
    dpctl, tensor, cpu = peer("dpctl"), peer("dpctl.tensor"), xp.Device("cpu")
    for device in dpctl.SyclDevice("cpu"), dpctl.SyclQueue("cpu"), tensor.Device.create_device("cpu"):
        assert xp.ones(1, device=device).device == cpu

    in_order = dpctl.SyclQueue("cpu", property="in_order")
    x = xp.ones(2, sycl_queue=in_order)
    assert x.device == xp.ones(2, device=in_order, sycl_queue=in_order).device != cpu
    assert dpctl.SyclQueue(x.sycl_queue._get_capsule()) == in_order
    with pytest.raises(xp.PlacementError, match="different queues"):
        xp.ones(2, device="cpu", sycl_queue=in_order)


def test_memory_of_another_context_is_shared_within_it():
    dpctl, tensor = peer("dpctl"), peer("dpctl.tensor")
    device = dpctl.SyclDevice("cpu")
    theirs = tensor.arange(4, sycl_queue=dpctl.SyclQueue(dpctl.SyclContext([device]), device))
    interface = theirs.__sycl_usm_array_interface__
    for syclobj in theirs.sycl_queue, theirs.sycl_context, theirs.sycl_context._get_capsule():
        x = xp.asarray(SimpleNamespace(__sycl_usm_array_interface__=interface | {"syclobj": syclobj}))
        assert x.data_ptr == address_of(theirs) and x.device != xp.Device("cpu")
        assert values_of((x + 1).to_device("cpu")) == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="does not know the address"):
        xp.asarray(SimpleNamespace(__sycl_usm_array_interface__=interface | {"syclobj": "cpu"}))


def test_queues_do_not_pass_between_two_sycl_runtimes(tmp_path):
    maps = Path("/proc/self/maps").read_text().split()
    second = shutil.copy(next(word for word in maps if "/libsycl.so" in word), tmp_path / "libsycl.so.9")
    script = f"""
        import ctypes, os, pytest
        queue = xp.Device("cpu").queue
        ctypes.CDLL({str(second)!r})
        with pytest.raises(xp.ExchangeError, match="libsycl.so.9"):
            queue._get_capsule()
        os._exit(0)
    """
    assert run_python(script) == ""


def test_a_tensor_that_pytorch_will_not_export_is_refused(torch):
    refused = [torch.ones(2, requires_grad=True), torch.tensor([1j]).conj(), torch.ones(2).to_sparse()]
    for tensor in refused:
        with pytest.raises(BufferError, match="Can't export tensors"):
            xp.from_dlpack(tensor)
    with pytest.raises(BufferError, match="resolve_neg"):
        xp.asarray(torch.tensor([1j]).conj().imag)


def test_a_context_is_no_device():
    with pytest.raises(TypeError, match=r"zeros: .*SyclContext"):
        xp.zeros(1, device=peer("dpctl").SyclContext("cpu"))


@pytest.mark.usefixtures("torch")
@isolated(USMARRAY_DEVICE="cpu")
def test_pytorch_takes_a_reversed_view():
    x = xp.reshape(xp.arange(6), (2, 3))
    for view in x[::-1], xp.flip(x), x[::-1][:1], x[:0, ::-1]:
        assert peer("torch").from_dlpack(view).tolist() == values_of(view)


@each("order", ["out of order", "in order"])
@each("convert", [xp.asarray, xp.from_dlpack])
def test_we_read_what_intels_library_writes_after_the_import(intel, convert, order):
    queue = peer("dpctl").SyclQueue("cpu", property="in_order" if order == "in order" else 0)
    theirs = intel.zeros(1000, dtype="f4", sycl_queue=queue)
    x = convert(theirs)
    for turn, ours in enumerate([x, x[::-1], x.to_device(xp.Queue("cpu"))], start=1):
        with adding_one_late(theirs):
            assert float(xp.min(ours)) == turn


def test_we_read_what_pytorch_writes_to_an_xpu_tensor_after_the_import(monkeypatch):
    """An array and a queue of dpctl's stand for PyTorch's, which need an Intel GPU."""
    queue = peer("dpctl").SyclQueue("cpu", property="in_order")
    theirs = peer("dpctl.tensor").zeros(1000, dtype="f4", sycl_queue=queue)
    methods = {name: staticmethod(getattr(theirs, name)) for name in ("__dlpack__", "__dlpack_device__")}
    xpu = SimpleNamespace(current_stream=lambda _: SimpleNamespace(sycl_queue=queue.addressof_ref()))
    torch = SimpleNamespace(Tensor=type("Tensor", (), methods | {"device": "xpu:0"}), xpu=xpu)
    monkeypatch.setitem(sys.modules, "torch", torch)
    x = xp.from_dlpack(torch.Tensor())
    for turn in 1, 2, 3:
        with adding_one_late(theirs):
            assert float(xp.min(x)) == turn


@each("kind", ["Device", "Shared", "Host"])
def test_a_block_of_dpctls_is_writable(kind):
    block = getattr(peer("dpctl.memory"), f"MemoryUSM{kind}")(4, queue=peer("dpctl").SyclQueue("cpu"))
    xp.asarray(block)[...] = 7
    assert block.tobytes() == bytes([7] * 4)


def test_the_manuals_route_into_dpnp_does_not_deadlock():
    script = """
        import warnings
        warnings.simplefilter("ignore")
        import dpctl.tensor as dpt, dpnp
        x = xp.eye(40, device="cpu") * 2
        for _ in range(300):
            t = dpt.asarray(x, copy=True)
            t.sycl_queue.wait()
            assert float(xp.asarray(dpnp.linalg.inv(t))[0, 0]) == 0.5
    """
    peer("dpnp")
    assert run_python(script, timeout=120) == ""
