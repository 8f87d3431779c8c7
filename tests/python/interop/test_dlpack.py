"""What DLPack's producers are asked and its consumers are given, and memory that comes back."""

import ctypes
import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from gate import held_until_awaited
from helpers import each, isolated, needs_cpu, values_of

import usmarray as xp

READ_ONLY, COPIED = 1, 2


class Tensor(ctypes.Structure):
    _fields_ = (("data", ctypes.c_size_t), ("rest", ctypes.c_int * 4), ("shape", ctypes.c_void_p))
    _fields_ += (("strides", ctypes.POINTER(ctypes.c_int64)),)


class Versioned(ctypes.Structure):
    _fields_ = (("head", ctypes.c_void_p * 3), ("flags", ctypes.c_uint64), ("tensor", Tensor))


def opened(capsule):
    """The structure in a capsule, which has to be kept."""
    is_versioned = "versioned" in repr(capsule)
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(
        capsule, b"dltensor_versioned" if is_versioned else b"dltensor"
    )
    return (Versioned if is_versioned else Tensor).from_address(address)


def producer_of(export, device):
    return SimpleNamespace(__dlpack__=export, __dlpack_device__=lambda: device)


def taken_back(capsule, x):
    return xp.from_dlpack(producer_of(lambda **_: capsule, x.__dlpack_device__()))


@each("key", [np.s_[::-1], np.s_[:, ::-2], np.s_[::-1, 1]])
def test_negative_strides_go_as_a_read_only_copy_unless_that_is_forbidden(key):
    x = xp.reshape(xp.arange(12), (3, 4))[key]
    for copy, flags in (None, READ_ONLY | COPIED), (True, COPIED), (False, 0):
        managed = opened(capsule := x.__dlpack__(max_version=(1, 0), copy=copy))
        assert (managed.flags, managed.tensor.data == x.data_ptr) == (flags, copy is False)
        assert (min(managed.tensor.strides[: x.ndim]) < 0) == (copy is False)
        assert values_of(taken_back(capsule, x)) == values_of(x)
    assert min(opened(capsule := x.__dlpack__()).strides[: x.ndim]) > 0


def test_a_negative_stride_that_leads_nowhere_needs_no_copy():
    x = xp.ones((3, 4))[::-1][:1]
    managed = opened(capsule := x.__dlpack__(max_version=(1, 0)))
    assert (managed.flags, managed.tensor.data, managed.tensor.strides[:2]) == (0, x.data_ptr, [4, 1]), (
        capsule
    )


def test_the_old_capsule_is_aligned_as_tensorflow_needs():
    x = xp.arange(99, dtype=xp.int32)
    for start, is_shared in (0, True), (1, False), (16, True):
        address = opened(capsule := x[start:].__dlpack__()).data
        assert address % 64 == 0 and (address == x[start:].data_ptr) == is_shared
        assert values_of(taken_back(capsule, x)) == values_of(x[start:])
    assert opened(capsule := x[1:].__dlpack__(copy=False)).data == x[1:].data_ptr
    assert opened(capsule := x[1:].__dlpack__(max_version=(1, 0))).tensor.data == x[1:].data_ptr


@each("convert", [xp.from_dlpack, xp.asarray])
def test_the_old_capsule_is_imported_read_only(convert):
    theirs = xp.zeros(3)
    producer = producer_of(lambda stream: theirs.__dlpack__(stream=stream), theirs.__dlpack_device__())
    x, own = convert(producer), convert(producer, copy=True)
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    own += 1
    assert x.data_ptr == theirs.data_ptr and (values_of(theirs), values_of(own)) == ([0] * 3, [1] * 3)


class Remote:
    """An array on a kind of device that we lack, which it can only copy to the host."""

    def __dlpack_device__(self):
        return 8, 0

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if dl_device != (1, 0) or copy is False:
            raise BufferError("only a copy can leave")
        return np.arange(3).__dlpack__(max_version=max_version, copy=True)


@each("convert", [xp.from_dlpack, xp.asarray])
def test_a_producer_on_a_device_that_we_lack_is_asked_for_the_host(convert):
    for device in xp.devices():
        x = convert(Remote(), device=device)
        assert (values_of(x), x.device) == ([0, 1, 2], device)
        with pytest.raises(BufferError, match="only a copy"):
            convert(Remote(), device=device, copy=False)


@needs_cpu
def test_the_keywords_reach_the_producer():
    a, asked = np.arange(3), []
    producer = producer_of(lambda **keywords: asked.append(keywords) or a.__dlpack__(**keywords), (1, 0))
    for copy in False, True:
        x = xp.from_dlpack(producer, device="cpu", copy=copy)
        assert asked.pop() == {"stream": None, "max_version": (1, 0), "dl_device": (1, 0), "copy": copy}
        assert (x.data_ptr != a.ctypes.data, x.usm_type) == (copy, "device" if copy else "host")


def test_a_producer_that_copies_although_it_may_not_is_refused():
    x = xp.ones(3)
    producer = producer_of(lambda **_: x.__dlpack__(max_version=(1, 0), copy=True), x.__dlpack_device__())
    with pytest.raises(BufferError, match=r"^from_dlpack: the producer has made a copy"):
        xp.from_dlpack(producer, copy=False)


def test_a_producer_that_cannot_copy_is_copied_by_us():
    def export(*, copy=None, **keywords):
        if copy:
            raise BufferError("no copies")
        return np.arange(3).__dlpack__(**keywords)

    assert values_of(xp.from_dlpack(producer_of(export, (1, 0)), copy=True)) == [0, 1, 2]


def wrapped(x, *names):
    return SimpleNamespace(**{name: getattr(x, name) for name in names}, owner=x)


ROUND_TRIPS = {
    "buffer": lambda x: xp.asarray(np.asarray(x), copy=False, device=x.device),
    "to_numpy": lambda x: xp.from_dlpack(xp.to_numpy(x)[::-1], device=x.device),
    "dlpack": lambda x: xp.from_dlpack(wrapped(x, "__dlpack__", "__dlpack_device__"), device=x.device),
    "sycl": lambda x: xp.asarray(wrapped(x, "__sycl_usm_array_interface__")),
    "cuda": lambda x: xp.asarray(wrapped(x, "__cuda_array_interface__")),
}


@each("route", ROUND_TRIPS)
def test_our_own_memory_comes_back_without_a_further_owner(route):
    if route == "cuda" and xp.empty(0).device.backend != "cuda":
        pytest.skip("no NVIDIA GPU")
    xp.synchronize()
    before = xp.memory_stats().in_use
    x = xp.zeros(9, usm_type="shared" if route == "cuda" else "host")[1:]
    first = weakref.ref(x)
    for _ in range(4):
        x = ROUND_TRIPS[route](x)
        x += 1
    assert first() is None and values_of(x) == [4] * 8
    del x
    xp.synchronize()
    assert xp.memory_stats().in_use == before


@needs_cpu
def test_imported_memory_comes_back_without_a_further_owner():
    a = np.zeros(8)
    x = xp.from_dlpack(a)
    first = weakref.ref(x)
    for _ in range(3):
        x = ROUND_TRIPS["buffer"](x[1:])
    x += 1
    assert first() is None and a.tolist() == [0] * 3 + [1] * 5


@needs_cpu
def test_an_empty_array_keeps_no_owner():
    a = np.zeros(0)
    owner, x = weakref.ref(a), xp.asarray(a, copy=False, device="cpu")
    del a
    assert owner() is None and x.shape == (0,)


@needs_cpu
def test_a_view_that_came_back_stays_current():
    x = xp.zeros(1000, usm_type="shared", device="cpu")
    view = np.asarray(x)
    y = xp.asarray(view.view("int64"), copy=False, device="cpu")
    with held_until_awaited(y.sycl_queue):
        y += 1
        assert view.view("int64")[-1] == 1


@needs_cpu
@isolated(timeout=120)
def test_a_long_chain_of_owners_is_released_without_recursion():
    class Holder(np.ndarray):
        pass

    x = first = Holder(1)
    released = weakref.ref(first)
    for _ in range(60_000):
        link = Holder(1)
        link.previous = x
        x = xp.asarray(link, copy=False, device="cpu")
    del x, link, first
    gc.collect()
    assert released() is None
