"""The two array interfaces between our own arrays, and what is done with malformed ones."""

from types import SimpleNamespace

import numpy as np
import pytest
from gate import held_until_awaited
from helpers import USM_TYPES, each, needs_cpu, on_cpu, values_of

import usmarray as xp

SYCL, CUDA = "__sycl_usm_array_interface__", "__cuda_array_interface__"


def offering(name, interface, owner=None):
    return SimpleNamespace(**{name: interface}, owner=owner)


@each("usm_type", USM_TYPES)
def test_the_sycl_interface_describes_a_view(usm_type):
    x = xp.reshape(xp.arange(12, usm_type=usm_type), (3, 4))[::-2, 1::2]
    y = xp.asarray(offering(SYCL, getattr(x, SYCL), x))
    assert (y.data_ptr, y.strides, y.usm_type, y.device) == (x.data_ptr, x.strides, usm_type, x.device)
    y += 1
    assert values_of(x) == [[10, 12], [2, 4]]
    frozen = xp.broadcast_to(x, x.shape)
    assert not xp.asarray(offering(SYCL, getattr(frozen, SYCL), x)).flags.writeable


def test_the_cuda_interface_is_there_only_for_nvidia_memory():
    assert hasattr(xp.ones(1), CUDA) == (xp.ones(1).device.backend == "cuda")
    assert not hasattr(xp.ones(1, usm_type="host"), CUDA)


@needs_cpu
def test_ordinary_host_memory_has_no_sycl_interface():
    assert not hasattr(xp.from_dlpack(np.ones(2)), SYCL)


@each("name", [SYCL, CUDA])
@each(
    "change",
    [
        {"version": 99},
        {"version": None},
        {"shape": 4},
        {"shape": (2.0, 2)},
        {"shape": (-4,)},
        {"shape": (2**70,)},
        {"shape": (2**40, 2**40), "strides": None},
        {"shape": (1,) * 65, "strides": None},
        {"strides": (1, 1)},
        {"strides": (2**62,)},
        {"typestr": "|O"},
        {"typestr": ">f8"},
        {"typestr": float},
        {"data": None},
        {"data": (0, False)},
        {"data": (4096, False)},
        {"data": (-8, False)},
        {"data": ("0x10", False)},
        {"mask": np.ones(4)},
    ],
)
def test_a_malformed_interface_is_refused(name, change):
    x = xp.ones(4)
    interface = getattr(x, SYCL) | {"strides": None} | change
    with pytest.raises(ValueError, match=r"^asarray: "):
        xp.asarray(offering(name, interface))


@each("change", [{"syclobj": 3}, {"offset": 0.5}, {"offset": 2**40}, {"shape": (2**40,)}])
def test_a_sycl_interface_that_leaves_its_memory_or_context_is_refused(change):
    x = xp.ones(4)
    with pytest.raises(ValueError, match=r"^asarray: "):
        xp.asarray(offering(SYCL, getattr(x, SYCL) | change))


def test_an_interface_must_be_a_dictionary():
    with pytest.raises(TypeError, match="not a dictionary"):
        xp.asarray(offering(CUDA, [1]))


def test_a_capsule_is_good_for_one_use():
    x = xp.ones(4)
    capsule, queue = x.__dlpack__(), x.sycl_queue._get_capsule()
    producer = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=x.__dlpack_device__)
    assert xp.from_dlpack(producer).data_ptr == x.data_ptr and xp.Device(queue) == x.device
    with pytest.raises(BufferError, match="no unused DLPack capsule"):
        xp.from_dlpack(producer)
    with pytest.raises(ValueError, match="no unused capsule"):
        xp.Device(queue)


def test_a_stream_is_a_queue_or_on_nvidia_a_number():
    x, queue = xp.zeros(1000), xp.Queue()
    producer = SimpleNamespace(
        __dlpack__=lambda **_: x.__dlpack__(stream=queue), __dlpack_device__=x.__dlpack_device__
    )
    with held_until_awaited(x.sycl_queue):
        x += 1
        moved = x.to_device(x.device, stream=queue)
        assert moved.data_ptr == x.data_ptr and float(xp.min(moved)) == 1
    with held_until_awaited(x.sycl_queue):
        x += 1
        assert float(xp.min(xp.from_dlpack(producer, device=queue))) == 2
    with pytest.raises(ValueError, match="has no streams" if on_cpu() else "not a CUDA stream"):
        x.to_device(queue, stream=0)
