"""Making arrays."""

import array
import ctypes
import itertools
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
import reference
from helpers import (
    COMPLEXES,
    DTYPES,
    REALS,
    USM_TYPES,
    assert_matches,
    each,
    expressions,
    new,
    on_cpu,
    sample,
    values_of,
)
from reference import Near

import usmarray as xp

MAKERS = {
    "arange": (3,), "asarray": ([1, 2],), "empty": (3,), "eye": (3,), "full": (3, 1.5), "linspace": (0, 1, 3),
    "ones": (3,), "zeros": (3,),
}  # fmt: skip


@each("dtype", [None, *DTYPES])
def test_filled_arrays(dtype):
    for shape, order, usm_type in itertools.product([(), 0, 1025, (3, 0), [5, 7]], "CF", USM_TYPES):
        options = {"dtype": dtype, "order": order, "usm_type": usm_type}
        results = {
            0: xp.zeros(shape, **options),
            1: xp.ones(shape, **options),
            3: xp.full(shape, 3.0, **options),
        }
        for value, x in results.items():
            assert_matches(x, np.full(shape, float(value), dtype), f"{value} in {shape} with {options}")
        for x in *results.values(), xp.empty(shape, **options):
            assert (x.shape, x.dtype, x.usm_type) == (np.empty(shape).shape, np.dtype(dtype), usm_type)
            assert x.flags.c_contiguous if order == "C" else x.flags.f_contiguous


def test_full_takes_its_dtype_from_the_value():
    for value in True, -3, -0.0, np.nan, 1 - 2j, np.float32(2.5):
        assert_matches(xp.full((2, 3), value), np.full((2, 3), value), repr(value))
    assert values_of(xp.full(1, 2**64 - 1, dtype=xp.uint64)) == [2**64 - 1]
    assert_matches(xp.full(2, xp.asarray(7, dtype=xp.int8)), np.int8([7, 7]))


def test_like_functions_follow_their_model():
    queue = xp.Queue(xp.empty(0).device)
    model = xp.zeros((3, 4), dtype=xp.int16, order="F", usm_type="shared", sycl_queue=queue)
    for like in (
        xp.empty_like,
        xp.zeros_like,
        xp.ones_like,
        lambda x, **options: xp.full_like(x, 2, **options),
    ):
        x = like(model)
        assert (x.shape, x.dtype, x.strides) == ((3, 4), xp.int16, (1, 3))
        assert (x.usm_type, x.sycl_queue) == ("shared", queue)
        x = like(model, dtype=xp.float32, order="C", usm_type="host", device=model.device.str)
        assert (x.dtype, x.strides, x.usm_type, x.device) == (xp.float32, (4, 1), "host", xp.empty(0).device)


@each("name", MAKERS)
def test_placement_keywords(name):
    make, args = getattr(xp, name), MAKERS[name]
    default = make(*args)
    queue = xp.Queue(default.device)
    assert default.usm_type == "device"
    assert [make(*args, usm_type=usm_type).usm_type for usm_type in USM_TYPES] == USM_TYPES
    assert make(*args, device=default.device.str).device == make(*args, device=default.device).device
    assert make(*args, device=queue).sycl_queue == make(*args, sycl_queue=queue).sycl_queue == queue


def test_arange():
    ranges = [
        (0,),
        (1025,),
        (2, 9),
        (9, 2),
        (9, 2, -3),
        (-5, 5, 4),
        (2**62, 2**62 + 3),
        (3.0,),
        (1, -1, -0.25),
    ]
    for args in ranges:
        assert_matches(xp.arange(*args), np.arange(*args), str(args))
    for dtype in DTYPES[1:]:
        assert_matches(xp.arange(3, 100, 7, dtype=dtype), np.arange(3, 100, 7).astype(dtype), str(dtype))
    assert values_of(xp.arange(2**64 - 3, 2**64 - 1, dtype=xp.uint64)) == [2**64 - 3, 2**64 - 2]
    assert_matches(xp.arange(0, 100, 0.1), Near(np.arange(0, 100, 0.1), xp.float64, 2))


def test_linspace():
    for dtype, num, endpoint in itertools.product(
        [None, *REALS, *COMPLEXES], [0, 1, 2, 7, 1025], [True, False]
    ):
        stop = 7.25 - 2j if dtype is not None and dtype.kind == "c" else 7.25
        x = xp.linspace(-1.5, stop, num, dtype=dtype, endpoint=endpoint)
        want = np.linspace(np.longdouble(-1.5), stop, num, endpoint=endpoint)
        assert_matches(x, Near(want, np.dtype(dtype), 4, abs(stop)), f"{dtype} {num} {endpoint}")
    assert values_of(xp.linspace(0.1, 0.7, 50)[::49]) == [0.1, 0.7]
    assert xp.linspace(0, 1j, 3).dtype == xp.complex128


def test_eye():
    for dtype, shape, k in itertools.product([None, *DTYPES], [(0,), (4,), (3, 5), (33, 2)], [-40, -1, 0, 2]):
        assert_matches(xp.eye(*shape, k=k, dtype=dtype), np.eye(*shape, k=k, dtype=dtype), f"{shape} {k}")
    assert_matches(xp.eye(2, 3, k=1, order="F"), np.eye(2, 3, k=1))
    assert xp.eye(2, 3, order="F").strides == (1, 2)


def test_asarray_infers_what_numpy_does():
    objects = [True, 3, 2.5, 1j, 2**63, [], [[], []], [True, 2], [1, 2.5], ((1, 2), [3, 4j]), range(4)]
    objects += [np.float32(2), [np.int8(1), np.int8(2)], [np.ones(2), np.zeros(2)], memoryview(b"ab")]
    for obj in objects:
        assert_matches(xp.asarray(obj), np.asarray(obj), repr(obj))


def test_asarray_casts():
    for dtype, obj in itertools.product(
        DTYPES, [[0, 1, 100], np.float32([0, 1.5]), xp.asarray([True, False])]
    ):
        values = xp.to_numpy(obj) if isinstance(obj, xp.Array) else obj
        assert_matches(xp.asarray(obj, dtype=dtype), reference.cast(values, dtype), f"{obj} as {dtype}")


def test_asarray_accepts_any_numpy_layout():
    a = sample("float64", (6, 8))
    unaligned = np.frombuffer(b"\0" + a.tobytes(), "float64", offset=1)
    field = np.array([(1, 2.5), (3, 4.5)], "i1,f4")["f1"]
    for view in a.T, a[::-1, ::3], a[:0], np.broadcast_to(a[0], (3, 8)), unaligned, field:
        x = xp.asarray(view)
        assert_matches(x, view, f"strides {view.strides}")
        assert x.flags.writeable
    assert xp.asarray(a.T).flags.f_contiguous and xp.asarray(a.T, order="C").flags.c_contiguous


def test_nested_sequences_may_hold_our_arrays():
    row = xp.asarray([1, 2], dtype=xp.int16)
    assert_matches(xp.asarray([row, row[::-1]]), np.int16([[1, 2], [2, 1]]))
    assert_matches(xp.asarray([row, [0.5, row[1]]]), np.array([[1, 2], [0.5, 2]]))


def test_asarray_changes_the_usm_kind_by_copying():
    for source, target in itertools.product(USM_TYPES, USM_TYPES):
        x = new(xp.int32, (4, 5), "reversed", source)
        y = xp.asarray(x, usm_type=target)
        assert_matches(y, xp.to_numpy(x))
        assert y.usm_type == target and (y.data_ptr == x.data_ptr) == (source == target)


def test_nested_sequences_may_hold_buffers():
    rows = [array.array("f", [1, 2]), bytearray([3, 4]), (ctypes.c_int16 * 2)(5, 6)]
    assert xp.to_numpy(xp.asarray(rows)).tolist() == [[1, 2], [3, 4], [5, 6]]
    assert xp.to_numpy(xp.asarray([*rows, xp.zeros(2)])).tolist() == [[1, 2], [3, 4], [5, 6], [0, 0]]


@expressions("""
    xp.asarray(m); xp.asarray(m, dtype=xp.float32); xp.asarray([m, m]); xp.asarray([x, m]); xp.from_dlpack(m)
    xp.asarray([1, np.ma.masked]); xp.asarray(lazy); xp.asarray([lazy]); xp.asarray(described)
    x.__setitem__(..., m); x.__setitem__(0, np.ma.masked); x.put([0, 1], m); np.copyto(x, m)
    np.full_like(x, m); np.quantile(x, m); np.quantile(x, [m]); xp.pad(x, m); xp.pad(x, 1, constant_values=m)
""")
def test_a_masked_array_is_refused_by_any_way_in(code):
    m = np.ma.array([0, 1], mask=[False, True])
    lazy = type("Lazy", (), {"__array__": lambda *_, **__: m})()
    described = SimpleNamespace(__array_interface__=m.data.__array_interface__ | {"mask": ~m.mask})
    with pytest.raises(TypeError, match="masked array would lose its mask"):
        eval(code, globals() | {"m": m, "lazy": lazy, "described": described, "x": xp.ones(2)})


def test_asarray_takes_images_and_whatever_else_has_an_array_interface():
    a = sample("uint8", (4, 5, 3))
    described = SimpleNamespace(__array_interface__=a.__array_interface__)
    for source in (
        pytest.importorskip("PIL.Image").fromarray(a),
        described,
        SimpleNamespace(__array_struct__=a.__array_struct__),
    ):
        assert_matches(xp.asarray(source), a)
        assert_matches(xp.asarray([source, source], dtype=xp.float32), np.float32([a, a]))
    if on_cpu():
        assert xp.asarray(described, copy=False).data_ptr == a.ctypes.data


def test_asarray_promotes_the_columns_of_a_data_frame():
    frame = pytest.importorskip("pandas").DataFrame({"count": [3, 2**60 + 1], "seen": [True, False]})
    assert_matches(xp.asarray(frame), np.int64([[3, 1], [2**60 + 1, 0]]))
    assert_matches(xp.asarray(frame[:1].assign(share=0.5)), np.float64([[3, 1, 0.5]]))
    assert_matches(xp.asarray(frame[:1], dtype=xp.float32), np.float32([[3, 1]]))
    with pytest.raises(TypeError, match=r"^asarray: dtype .* is not supported"):
        xp.asarray(frame.assign(name="a"))


def test_a_data_frame_is_cast_as_an_array_is():
    pandas = pytest.importorskip("pandas")
    assert_matches(xp.asarray(pandas.Series([np.nan, 1.5]), dtype=xp.int32), np.int32([0, 1]))
    assert_matches(xp.asarray(pandas.Series([None, 1], dtype="Int8"), xp.float32), np.float32([np.nan, 1]))
    with pytest.raises(TypeError, match="imaginary part"):
        xp.asarray(pandas.DataFrame({"z": [1j]}), dtype=xp.float32)


def test_a_masked_dask_array_is_refused():
    lazy = pytest.importorskip("dask.array").ma.masked_greater(np.arange(3), 1)
    with pytest.raises(TypeError, match="would lose its mask"):
        xp.asarray(lazy)


def test_asarray_casts_other_kinds_of_number():
    assert_matches(xp.asarray([Fraction(1, 2), Decimal(2)], dtype=xp.float32), np.float32([0.5, 2]))


def test_the_end_of_a_range_may_lie_beyond_its_dtype():
    for bounds, dtype in [
        ((0, 2**64, 2**62), xp.uint64),
        ((2**64 - 3, 2**64, 1), xp.uint64),
        ((0, -(2**63) - 1, -(2**62)), xp.int64),
        ((7, 2**70, 2**71), xp.int8),
        ((0, 2**70 + 1, 2**70 + 2), xp.int8),
    ]:
        assert_matches(xp.arange(*bounds, dtype=dtype), np.array(range(*bounds), dtype))
    for bounds in (0, 2**65, 2**62), (2**64 - 3, 2**64 + 1), (0, 2**70 + 1, 2**70), (0, 2**70, 2**70 - 1):
        with pytest.raises(OverflowError, match=r"^arange: "):
            xp.arange(*bounds, dtype=xp.uint64)
    assert xp.arange(0, 7 * 10**22, 10**22, dtype=xp.float64).size == 7


def test_a_diagonal_may_lie_beyond_64_bits():
    ones = xp.ones((2, 2))
    assert not xp.any(xp.eye(2, k=2**70)) and not xp.any(xp.tril(ones, k=-(2**70)))
    assert xp.all(xp.tril(ones, k=2**70) == 1) and not xp.any(xp.triu(ones, k=2**70))
