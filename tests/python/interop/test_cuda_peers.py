"""Exchange with PyTorch, CuPy and JAX on an NVIDIA GPU, while the producer is still busy."""

import contextlib
import ctypes
import gc
import itertools
import os
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import USM_TYPES, each, isolated, needs_cpu, run, run_python, values_of

import usmarray as xp

HAS_GPU = any(d.backend == "cuda" and d.has_kernels for d in xp.devices())
pytestmark = [pytest.mark.skipif(not HAS_GPU, reason="no NVIDIA GPU"), pytest.mark.unsanitized]
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

N = 1 << 16


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(params=["torch", "cupy"])
def peer(request):
    """The two libraries behind one face. `stall` keeps the current stream busy for about 50 ms."""
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return SimpleNamespace(
            zeros=lambda: module.zeros(N, device="cuda"),
            address=lambda t: t.data_ptr(),
            from_dlpack=module.from_dlpack,
            from_interface=lambda x: module.as_tensor(x, device="cuda"),
            side_stream=lambda: module.cuda.stream(module.cuda.Stream()),
            stream=lambda: module.cuda.current_stream().cuda_stream,
            stall=lambda: module.cuda._sleep(100_000_000),
        )
    spin = 'extern "C" __global__ void spin() { for (long t = clock64(); clock64() - t < 100000000;); }'
    kernel = module.RawKernel(spin, "spin")
    return SimpleNamespace(
        zeros=lambda: module.zeros(N, "float32"),
        address=lambda a: a.data.ptr,
        from_dlpack=module.from_dlpack,
        from_interface=module.asarray,
        side_stream=lambda: module.cuda.Stream(non_blocking=True),
        stream=lambda: module.cuda.get_current_stream().ptr,
        stall=lambda: kernel((1,), (1,), ()),
    )


def zeros(**options):
    return xp.zeros(N, dtype=xp.float32, **{"device": "cuda", **options})


def interface_only(array):
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__, owner=array)


def without_hand_over(array):
    """The same producer, told that its consumer needs no synchronisation."""
    return SimpleNamespace(
        __dlpack_device__=array.__dlpack_device__,
        __dlpack__=lambda **options: array.__dlpack__(**options | {"stream": -1}),
    )


def methods_only(array):
    return SimpleNamespace(__dlpack_device__=array.__dlpack_device__, __dlpack__=array.__dlpack__)


def without_stream(array):
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__ | {"stream": None})


@contextlib.contextmanager
def held(stream):
    """A gate before the later work of a CUDA stream, which opens at the end of the block."""
    driver, opened, stream = ctypes.CDLL("libcuda.so.1"), threading.Event(), ctypes.c_void_p(stream)
    wait = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)(lambda _: opened.wait(20))
    assert driver.cuLaunchHostFunc(stream, wait, None) == 0
    try:
        yield
    finally:
        opened.set()
        driver.cuStreamSynchronize(stream)


def warmed_up(race):
    """The first run loads kernels, which waits for the whole device and so hides a race."""
    race()
    xp.synchronize()
    return race()


@each("protocol", ["dlpack", "interface"])
def test_round_trips_share_memory_and_survive_either_side(peer, protocol):
    theirs = peer.zeros()
    x = xp.from_dlpack(theirs) if protocol == "dlpack" else xp.asarray(interface_only(theirs))
    back = peer.from_dlpack(x) if protocol == "dlpack" else peer.from_interface(interface_only(x))
    assert x.data_ptr == peer.address(theirs) == peer.address(back) and x.usm_type == "device"
    x += 1
    theirs += 2
    del theirs
    gc.collect()
    assert float(xp.sum(x)) == 3 * N
    del x
    gc.collect()
    peer.zeros()
    assert back.sum().item() == 3 * N


@each("usm_type", ["device", "shared"])
def test_our_memory_outlives_our_array(peer, usm_type):
    theirs = peer.from_dlpack(zeros(usm_type=usm_type) + 1)
    zeros(usm_type=usm_type), zeros(usm_type=usm_type)
    assert theirs.sum().item() == N


def test_the_default_queue_is_in_order_with_the_default_stream(peer):
    t = peer.zeros()
    x = xp.from_dlpack(t)
    for turn in range(1, 4):
        peer.stall()
        t *= 2
        x += 1
        assert t.sum().item() == (2**turn - 1) * N


@pytest.mark.parametrize(
    "peer, route",
    [*itertools.product(["torch", "cupy"], [lambda a: a, methods_only]), ("cupy", interface_only)],
    indirect=["peer"],
)
def test_an_import_follows_a_side_stream(peer, route):
    convert = xp.asarray if route is interface_only else xp.from_dlpack

    def race():
        with peer.side_stream():
            t = peer.zeros()
            t.sum().item()
            peer.stall()
            t += 1
            return float(xp.sum(convert(route(t))))

    assert warmed_up(race) == N


@pytest.mark.parametrize(
    "peer, route",
    [("torch", without_hand_over), ("cupy", without_hand_over), ("cupy", without_stream)],
    indirect=["peer"],
)
def test_an_import_without_the_hand_over_overtakes_a_side_stream(peer, route):
    convert = xp.asarray if route is without_stream else xp.from_dlpack
    for gate in contextlib.nullcontext, held:  # the first round loads kernels
        with peer.side_stream():
            t = peer.zeros()
            t.sum().item()
            with gate(peer.stream()):
                t += 1
                seen = float(xp.sum(convert(route(t))))
            assert t.sum().item() == N
    assert seen == 0


def test_a_side_stream_follows_an_export(peer):
    side = peer.side_stream()

    def race():
        x = zeros()
        peer.stall()
        x += 1
        with side:
            return peer.from_dlpack(x).sum().item()

    assert warmed_up(race) == N


def test_a_side_stream_overtakes_an_export_without_the_hand_over(peer):
    side = peer.side_stream()
    for gate in contextlib.nullcontext, held:  # the first round loads kernels
        x = zeros()
        xp.synchronize()
        with gate(peer.stream()):
            x += 1
            with side:
                seen = peer.from_dlpack(without_hand_over(x)).sum().item()
        assert float(xp.sum(x)) == N
    assert seen == 0


def exchanged(peer, route):
    """Our array and the peer's, of the same zeros."""
    if route in ("import", "import by the interface"):
        t = peer.zeros()
        return xp.asarray(t if route == "import" else interface_only(t)), t
    x = zeros()
    return x, peer.from_dlpack(x) if route == "export" else peer.from_interface(interface_only(x))


@each("route", ["import", "export", "export by the interface"])
@each("exchange_on", ["the side stream", "the default stream"])
def test_later_work_is_in_order_with_a_side_stream_both_ways(peer, route, exchange_on):
    side = peer.side_stream()

    def race():
        with side if exchange_on == "the side stream" else contextlib.nullcontext():
            x, t = exchanged(peer, route)
            t.sum().item()
        peer.stall()
        with side:
            x += 1
            seen_by_them = t.sum().item()
            peer.stall()
            t += 1
        return seen_by_them, float(xp.sum(x))

    assert warmed_up(race) == (N, 2 * N)


def test_memory_of_the_default_stream_is_in_order_with_it_on_another_queue(peer):
    queue = xp.Queue("cuda")

    def race():
        t = peer.zeros()
        x = xp.from_dlpack(t, device=queue)
        float(xp.sum(x))
        peer.stall()
        t += 1
        return float(xp.sum(x))

    assert warmed_up(race) == N


@pytest.mark.parametrize("peer", ["cupy"], indirect=True)
def test_an_import_outlives_any_number_of_streams(peer):
    with peer.side_stream():
        x, t = exchanged(peer, "import by the interface")
    for _ in range(50):
        with peer.side_stream():
            x += 1
            t *= 1
        gc.collect()
    assert float(xp.min(x)) == 50


def test_an_exchange_during_the_capture_of_a_graph_is_refused(torch):
    t, x = torch.zeros(N, device="cuda"), zeros()
    shared, z, graph = (
        xp.from_dlpack(t),
        torch.zeros(1, dtype=torch.complex64, device="cuda"),
        torch.cuda.CUDAGraph(),
    )
    attempts = [
        lambda: xp.from_dlpack(t),
        lambda: xp.asarray(z),
        lambda: torch.from_dlpack(x),
        lambda: x.__cuda_array_interface__,
        lambda: xp.add(shared, 1, out=shared),
    ]
    with torch.cuda.graph(graph):
        t += 1
        for attempt in attempts:
            with pytest.raises(xp.ExchangeError, match="captured into a CUDA graph"):
                attempt()
    graph.replay()
    assert float(xp.sum(shared)) == N


@pytest.mark.usefixtures("torch", "cupy")
@isolated(timeout=120)
def test_a_reversed_view_does_not_abort_pytorch():
    torch, x = pytest.importorskip("torch"), xp.arange(4, device="cuda")[::-1]
    assert torch.from_dlpack(x).tolist() == pytest.importorskip("cupy").asarray(x).tolist() == [3, 2, 1, 0]
    with pytest.raises(TypeError, match="read only"):
        torch.as_tensor(x, device="cuda")


def test_an_array_of_jax_stays_immutable():
    theirs = pytest.importorskip("jax.numpy").zeros(3)
    assert not xp.from_dlpack(theirs).flags.writeable and not xp.asarray(theirs).flags.writeable


def test_a_peers_array_can_be_copied(peer):
    t = peer.zeros()
    x = xp.from_dlpack(t, copy=True)
    x += 1
    assert (t.sum().item(), float(xp.sum(x))) == (0, N)


def test_an_export_follows_foreign_work_on_the_default_stream(peer):
    side = peer.side_stream()

    def race():
        t = peer.zeros()
        x = xp.from_dlpack(t)
        xp.synchronize()
        peer.stall()
        t += 1
        with side:
            return peer.from_dlpack(x).sum().item()

    assert warmed_up(race) == N


def test_the_cuda_interface_orders_streams_both_ways(cupy):
    def race():
        with cupy.cuda.Stream(non_blocking=True):
            theirs = cupy.zeros(1 << 26, "float32")
            for _ in range(100):
                theirs += 1
            x = xp.asarray(interface_only(theirs), device=xp.Queue("cuda"))
        for _ in range(100):
            x += 1
        return cupy.asarray(interface_only(x)).min().item()

    assert warmed_up(race) == 200


def test_to_device_is_ordered_on_a_foreign_stream(torch):
    side, queue = torch.cuda.Stream(), xp.Queue("cuda")

    def race():
        x = zeros()
        with torch.cuda.stream(side):
            t = torch.from_dlpack(x)
            torch.cuda._sleep(100_000_000)
            t += 1
        return float(xp.sum(x.to_device(queue, stream=side.cuda_stream)))

    assert warmed_up(race) == N


def test_memory_on_a_foreign_stream_is_not_reused_under_it(peer):
    side = peer.side_stream()

    def race():
        with side:
            t = peer.from_dlpack(zeros() + 1)
            peer.stall()
            total = t.sum()
            del t
            zeros(), zeros()
            return total.item()

    assert warmed_up(race) == N


def test_imported_memory_outlives_the_work_on_it(peer):
    queue = xp.Queue("cuda")
    busy = xp.ones(1 << 26, dtype=xp.float32, device=queue)

    def race():
        t = peer.zeros()
        t += 1
        x = xp.from_dlpack(t, device=queue)
        for _ in range(200):
            xp.add(busy, 1, out=busy)
        total = xp.sum(x)
        del x, t
        peer.zeros()  # would get the same block
        return float(total)

    assert warmed_up(race) == N


def test_jax_shares_memory_both_ways_with_work_pending():
    jnp = pytest.importorskip("jax.numpy")

    def race():
        theirs = jnp.zeros(1 << 26)
        for _ in range(100):
            theirs = theirs + 1
        x = xp.from_dlpack(theirs, device=xp.Queue("cuda"))
        assert x.data_ptr == theirs.unsafe_buffer_pointer()
        del theirs
        y = x + 0
        for _ in range(100):
            y += 1
        back, address = jnp.from_dlpack(y), y.data_ptr
        del x, y
        assert back.unsafe_buffer_pointer() == address
        return float(back.min())

    assert warmed_up(race) == 200


def test_half_precision_and_pinned_tensors_are_shared(torch):
    for name in "float16", "bfloat16":
        t = torch.ones(4, dtype=getattr(torch, name), device="cuda")
        x = xp.asarray(t)
        x *= 1.5
        assert x.dtype == getattr(xp, name) and torch.from_dlpack(x).tolist() == t.tolist() == [1.5] * 4
    pinned = torch.ones(4).pin_memory()
    x = xp.asarray(pinned, device="cuda", copy=False)
    x += 1
    assert x.usm_type == "host" and pinned.tolist() == [2] * 4


@each("usm_type", ["device", "host"])
def test_a_large_transfer_arrives_whole(usm_type):
    data = np.arange(9_000_001)
    assert np.array_equal(
        xp.to_numpy(xp.asarray(data, device="cuda", usm_type=usm_type) + 1, copy=True), data + 1
    )


@needs_cpu
@each("usm_type", USM_TYPES)
def test_a_view_moves_between_the_cpu_and_the_gpu(usm_type):
    x = xp.reshape(xp.arange(12, device="cpu", usm_type=usm_type), (3, 4))[::-2, 1::2]
    there = x.to_device("cuda") + 1
    assert (there.device, there.usm_type) == (xp.Device("cuda"), usm_type)
    with pytest.raises(xp.PlacementError, match=r'\(cpu and gpu:0\); move one with x.to_device\("gpu:0"\)'):
        x + there
    assert values_of(there.T.to_device("cpu") * 2) == [[20, 4], [24, 8]]


def test_a_pointer_that_the_driver_does_not_know_is_refused(torch):
    t = torch.zeros(4, device="cuda")
    for change in {"data": (np.zeros(4).ctypes.data, False)}, {"shape": (1 << 40,)}:
        with pytest.raises(ValueError, match=r"asarray: .* the address"):
            xp.asarray(SimpleNamespace(__cuda_array_interface__=t.__cuda_array_interface__ | change))


def test_a_fault_on_the_gpu_becomes_an_exception(torch):
    script = """
        import types, pytest, torch
        xp.sum(xp.ones(1 << 28, dtype=xp.float32, device="cuda"))
        t = torch.zeros(1 << 28, device="cuda")
        x = xp.asarray(types.SimpleNamespace(__cuda_array_interface__=t.__cuda_array_interface__))
        del t
        torch.cuda.empty_cache()
        with pytest.raises(xp.DeviceError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
            float(xp.sum(x))
        allocate = lambda: xp.ones(1 << 29, device="cuda").tolist()
        for later_call in xp.synchronize, allocate, lambda: repr(x + 1):
            pytest.raises(xp.DeviceError, later_call)
    """
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in run_python(script)  # once more at the exit, which is orderly


@each("order", [1, -1])
def test_either_of_us_and_pytorch_may_start_first(torch, order):
    first_uses = ["import usmarray as xp; x = xp.ones(4) * 2", "import torch; t = torch.ones(4).cuda() * 3"]
    script = [*first_uses[::order], "kept = torch.from_dlpack(x), xp.from_dlpack(t)"]
    script += ["print([float(each[-1]) for each in kept])"]
    assert run([sys.executable, "-c", "\n".join(script)], timeout=120) == "[2.0, 3.0]\n"


@each("when", ["imported", "exported before", "exported within"])
def test_a_fused_function_keeps_in_order_with_a_peer(peer, when):
    x = xp.from_dlpack(theirs := peer.zeros()) if when == "imported" else zeros()
    if when == "exported before":
        theirs = peer.from_dlpack(x)
    with xp.fusing():
        x += 1
        y = x * 2 + x
        if when == "exported within":
            theirs = peer.from_interface(x)
        theirs += 1
        x *= y + 1
        assert float(theirs.min()) == 8
    assert values_of(y) == [3] * N


def test_an_imported_tensor_is_fused_on_a_promise(peer):
    f, x = xp.fuse(lambda x: (x + 1) * (x + 2), exclusive=True), xp.from_dlpack(theirs := peer.zeros())
    with peer.side_stream():
        peer.stall()
        theirs += 1
        assert values_of(f(x)) == [6] * N
    assert f.explain(x) == "fused: add, add, multiply (reads 1 array, writes 1)"
