"""Exchange with NumPy: explicit conversion, the buffer protocol and DLPack."""

import gc
import itertools
import weakref

import numpy as np
import pytest
from helpers import (
    DTYPES,
    EXCHANGEABLE_DTYPES,
    LAYOUTS,
    USM_TYPES,
    arrange,
    assert_matches,
    each,
    host,
    needs_cpu,
    new,
    on_cpu,
    sample,
    values_of,
)

import usmarray as xp


@each("usm_type", USM_TYPES)
def test_to_numpy_returns_what_was_uploaded(usm_type):
    """The other tests rely on this to learn what their inputs hold."""
    for dtype, layout, shape in itertools.product(DTYPES, LAYOUTS, [(), (0, 3), (37,), (3, 5, 7)]):
        a = sample(dtype, shape)
        want = np.broadcast_to(a[:1], shape) if layout == "broadcast" and shape else a
        for copy in None, True:
            got = xp.to_numpy(arrange(a, layout, usm_type), copy=copy)
            assert type(got) is np.ndarray and (got.dtype, got.shape) == (dtype, shape)
            assert got.tobytes() == want.tobytes(), (dtype, layout, shape)


def test_device_memory_reaches_numpy_only_as_an_explicit_copy():
    x = xp.zeros(3)
    for convert in np.asarray, np.array, memoryview:
        with pytest.raises(TypeError, match="to_numpy"):
            convert(x)
    with pytest.raises(ValueError, match=r"^to_numpy: "):
        xp.to_numpy(x, copy=False)
    xp.to_numpy(x)[:] = 1
    assert values_of(x) == [0, 0, 0]


@each("usm_type", ["shared", "host"])
def test_shared_and_host_memory_is_viewed_in_place(usm_type):
    for dtype, layout in itertools.product(DTYPES, LAYOUTS):
        x = new(dtype, (3, 5), layout, usm_type)
        views = [xp.to_numpy(x), xp.to_numpy(x, copy=False), np.asarray(x)]
        if dtype in EXCHANGEABLE_DTYPES:
            views += [np.asarray(memoryview(x)), np.from_dlpack(x, device="cpu", copy=False)]
        for i, view in enumerate(views):
            assert (view.ctypes.data, view.dtype) == (x.data_ptr, dtype), (i, dtype, layout)
            assert view.tobytes() == host(x).tobytes() and view.flags.writeable == x.flags.writeable
        assert not np.shares_memory(xp.to_numpy(x, copy=True), views[0])


@each("export", ["asarray", "from_dlpack"])
def test_a_view_keeps_the_memory_alive(export):
    view = getattr(np, export)(xp.full(100, 7, usm_type="host"))
    xp.zeros(100, dtype=xp.int64, usm_type="host")
    xp.synchronize()
    assert (view == 7).all()


def test_asarray_copies_numpy_data_unless_told_not_to():
    a = np.arange(4)
    copied = xp.asarray(a)
    a += 1
    assert values_of(copied) == [0, 1, 2, 3]
    if on_cpu():
        shared = xp.asarray(a, copy=False)
        assert (shared.data_ptr, shared.usm_type) == (a.ctypes.data, "host")
    else:
        with pytest.raises(ValueError, match=r"^asarray: "):
            xp.asarray(a, copy=False)


@needs_cpu
def test_from_dlpack_shares_numpy_memory_with_the_cpu():
    base = np.arange(6).reshape(2, 3)
    x = xp.from_dlpack(base[::-1, ::-2])
    assert (values_of(x), x.device.kind, x.usm_type) == ([[5, 3], [2, 0]], "cpu", "host")
    x += 10
    assert base.tolist() == [[10, 1, 12], [13, 4, 15]]
    assert xp.from_dlpack(base, copy=True).data_ptr != base.ctypes.data
    base.flags.writeable = False
    assert not xp.from_dlpack(base).flags.writeable
    assert not xp.asarray(base, copy=False, device="cpu").flags.writeable


@needs_cpu
def test_imported_memory_needs_no_vector_alignment():
    for dtype in EXCHANGEABLE_DTYPES:
        raw = np.zeros(2000, "uint8")
        a = raw[dtype.alignment :][: 100 * dtype.itemsize].view(dtype)
        a[:] = sample(dtype, (100,))
        x = xp.from_dlpack(a)
        assert_matches(x + x, a + a, str(dtype))


@needs_cpu
def test_an_import_holds_its_owner_as_long_as_it_needs_it():
    a = np.arange(1000.0)
    owner, view = weakref.ref(a), xp.from_dlpack(a)[::2]
    del a
    assert owner() is not None
    total = xp.sum(view)
    del view
    xp.synchronize()
    gc.collect()
    assert owner() is None and float(total) == 249500


def test_dlpack_round_trips_through_any_memory():
    device = xp.empty(0).device
    for dtype in EXCHANGEABLE_DTYPES:
        a = sample(dtype, (4, 6))
        for view in a, a.T, a[::-1, ::2], a[:0], a[1, 1, ...]:
            x = xp.from_dlpack(view, device=device)
            assert x.device == device
            assert_matches(x, view, f"{dtype} {view.strides}")
        for usm_type in USM_TYPES:
            np.testing.assert_array_equal(np.from_dlpack(arrange(a, "reversed", usm_type), device="cpu"), a)


@each("usm_type", ["device", "shared"])
def test_dlpack_between_our_own_arrays_shares_memory(usm_type):
    for dtype, layout in itertools.product(DTYPES, LAYOUTS):
        x = new(dtype, (3, 5), layout, usm_type)
        y, copy = xp.from_dlpack(x), xp.from_dlpack(x, copy=True)
        assert (y.data_ptr, y.strides, y.device) == (x.data_ptr, x.strides, x.device)
        assert copy.data_ptr != x.data_ptr
        assert_matches(copy, host(x))


def test_dlpack_device_tells_who_can_read_the_memory():
    for usm_type in USM_TYPES:
        x = xp.ones(1, usm_type=usm_type)
        want = 1 if on_cpu() or usm_type == "host" else 2 if x.device.backend == "cuda" else 14
        assert x.__dlpack_device__()[0] == want, usm_type


def test_the_capsule_is_versioned_only_on_request():
    x = xp.ones(3)
    assert '"dltensor"' in repr(x.__dlpack__()) and '"dltensor"' in repr(x.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(x.__dlpack__(max_version=(1, 0)))
    with pytest.raises(BufferError):  # the old capsule cannot say read-only
        xp.broadcast_to(x, (2, 3)).__dlpack__()


def test_a_capsule_that_nobody_consumes_frees_its_memory():
    xp.synchronize()
    before = xp.memory_stats().in_use
    capsule = xp.empty(1000).__dlpack__(max_version=(1, 0))
    assert xp.memory_stats().in_use > before
    del capsule
    xp.synchronize()
    assert xp.memory_stats().in_use == before


def test_dlpack_copies_exactly_when_allowed_and_needed():
    x = xp.ones(3)
    assert np.from_dlpack(x, device="cpu", copy=True).ctypes.data != x.data_ptr
    if on_cpu():
        assert np.from_dlpack(x, copy=False).ctypes.data == x.data_ptr
        return
    with pytest.raises(BufferError) as refusal:
        np.from_dlpack(x, device="cpu", copy=False)
    assert isinstance(refusal.value, ValueError)
    with pytest.raises(BufferError):
        xp.from_dlpack(np.ones(3), device=x.device, copy=False)


def test_foreign_byte_order_is_converted():
    for dtype in map(np.dtype, [">i2", ">u8", ">f4", ">c16"]):
        assert_matches(xp.asarray(np.array([1, 258], dtype)), np.array([1, 258], dtype.newbyteorder("=")))
