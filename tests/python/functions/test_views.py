"""The array object, and which functions share memory."""

import gc
import itertools
import operator

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_matches, each, expressions, host, new, values_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import usmarray as xp

VIEWS = {
    "T": lambda x: x.T,
    "mT": lambda x: x.mT,
    "asarray": xp.asarray,
    "astype": lambda x: xp.astype(x, x.dtype, copy=False),
    "broadcast_arrays": lambda x: xp.broadcast_arrays(x, xp.ones((4, 1, 1)))[0],
    "broadcast_to": lambda x: xp.broadcast_to(x, (4, 2, 3)),
    "expand_dims": lambda x: xp.expand_dims(x, axis=1),
    "flip": xp.flip,
    "imag": xp.imag,
    "matrix_transpose": xp.matrix_transpose,
    "moveaxis": lambda x: xp.moveaxis(x, 0, 1),
    "real": xp.real,
    "reshape": lambda x: xp.reshape(x, [3, -1]),
    "squeeze": lambda x: xp.squeeze(x[:1], axis=0),
    "swapaxes": lambda x: xp.swapaxes(x, 0, 1),
    "unstack": lambda x: xp.unstack(x, axis=1)[2],
}
COPIES = {
    "asarray": lambda x: xp.asarray(x, copy=True),
    "astype": lambda x: xp.astype(x, x.dtype),
    "clip": xp.clip,
    "concat": lambda x: xp.concat([x]),
    "conj": xp.conj,
    "copy": xp.copy,
    "meshgrid": lambda x: xp.meshgrid(x[0], x[1])[0],
    "positive": xp.positive,
    "reshape": lambda x: xp.reshape(x, (6,), copy=True),
    "roll": lambda x: xp.roll(x, 0),
    "round": xp.round,
    "sum": lambda x: xp.sum(x, axis=()),
    "tile": lambda x: xp.tile(x, (1, 1)),
}


@each("name", VIEWS)
def test_views_see_later_writes_and_outlive_their_base(name):
    x = xp.zeros((2, 3), dtype=xp.complex64)
    view = VIEWS[name](x)
    x += 1 + 1j
    del x
    gc.collect(0)
    xp.zeros((2, 3), dtype=xp.complex64)
    assert host(view).all()
    assert view.flags.writeable is not name.startswith("broadcast")


@each("name", COPIES)
def test_copies_are_independent(name):
    x = xp.zeros((2, 3), dtype=xp.int64)
    copy = COPIES[name](x)
    x += 1
    assert copy.flags.writeable and not host(copy).any()


@given(st.data(), hnp.array_shapes(max_dims=4, max_side=4), st.sampled_from("CF"))
def test_reshape_copies_only_when_numpy_must(data, shape, order):
    key = tuple(slice(None, None, data.draw(st.sampled_from([1, 1, -1, 2]))) for _ in shape)
    axes = tuple(data.draw(st.permutations(range(len(shape)))))
    base = np.arange(np.prod(shape)).reshape(shape)
    a, x = base[key].transpose(axes), xp.permute_dims(xp.asarray(base)[key], axes)
    target = (data.draw(st.sampled_from([n for n in range(1, a.size + 1) if a.size % n == 0])), 1, -1)
    want = a.reshape(target, order=order)
    assert_matches(xp.reshape(x, target, order=order), want)
    if np.shares_memory(want, base):
        assert xp.reshape(x, target, order=order, copy=False).data_ptr == x.data_ptr
    else:
        with pytest.raises(ValueError, match=r"^reshape: "):
            xp.reshape(x, target, order=order, copy=False)


def test_broadcast_shapes():
    for shapes in [], [(2, 3)], [(), (0,)], [(5, 1, 3), (4, 1), (1,)], [(1, 0), (3, 1)]:
        assert xp.broadcast_shapes(*shapes) == np.broadcast_shapes(*shapes)


@each("layout", LAYOUTS)
def test_attributes_describe_the_memory(layout):
    x = new(xp.float32, (5, 7), layout, "host")
    a = np.asarray(x)
    assert (x.shape, x.ndim, x.size, len(x), x.data_ptr) == ((5, 7), 2, 35, 5, a.ctypes.data)
    assert tuple(4 * stride for stride in x.strides) == a.strides
    for flag in "c_contiguous", "f_contiguous", "writeable":
        assert getattr(x.flags, flag) is getattr(a.flags, flag), flag


def test_iteration_yields_the_rows():
    assert [values_of(row) for row in xp.asarray([[1, 2], [3, 4]])] == [[1, 2], [3, 4]]
    assert list(xp.empty((0, 2))) == []


def test_0d_arrays_convert_to_python_scalars():
    for dtype in DTYPES:
        x = xp.asarray([0, 1], dtype=dtype)
        kind = {"b": bool, "i": int, "u": int, "c": complex}.get(dtype.kind, float)
        assert type(x[1].item()) is kind and x[1].item() == 1, dtype
        assert (bool(x[0]), bool(x[1]), complex(x[1])) == (False, True, 1), dtype
        if kind is not complex:
            assert (int(x[1]), float(x[1])) == (1, 1), dtype
    assert operator.index(xp.asarray(2**64 - 1, dtype=xp.uint64)) == 2**64 - 1
    assert (int(xp.asarray(-2.75)), int(xp.asarray(1e30))) == (-2, int(1e30))


@each("layout", LAYOUTS)
def test_a_diagonal_is_a_view(layout):
    x = new("int32", (3, 4, 5), layout)
    for offset, (first, second) in itertools.product(range(-6, 7), itertools.permutations([0, 1, -1], 2)):
        assert_matches(x.diagonal(offset, first, second), host(x).diagonal(offset, first, second))
    assert x.diagonal().data_ptr == x.data_ptr


@expressions("x.diagonal(); np.diagonal(x, 1); x.imag; xp.imag(x); np.imag(x)")
def test_a_write_that_would_not_reach_the_array_is_refused(code):
    part = eval(code, globals() | {"x": xp.ones((3, 3))})
    with pytest.raises(ValueError, match="read-only"):
        part[...] = 2


def test_flags_compare_by_value():
    x, y = xp.ones((2, 3)), xp.ones((4, 5))
    assert x.flags == y.flags != y.T.flags and len({x.flags, y.flags, y.T.flags}) == 2


def test_scans_searches_and_products_follow_a_negative_stride():
    v = xp.asarray([3, 1, 4, 1, 5, 9])[::-2]
    assert values_of(xp.cumulative_sum(v)) == [9, 10, 11]
    assert int(xp.argmax(v)) == 0
    assert int(v @ xp.asarray([1, 10, 100])) == 119


def test_nothing_is_written_through_a_zero_stride():
    b = xp.broadcast_to(xp.asarray([5]), (3,))
    with pytest.raises(ValueError, match="read-only"):
        b += 1
    assert values_of(b) == [5, 5, 5]


def test_read_only_survives_views_and_exports():
    r = xp.broadcast_to(xp.zeros(3, usm_type="host"), (2, 3))
    views = [r.T, r[0], r[::-1], xp.reshape(r[0], (3, 1)), xp.real(r), xp.asarray(r), xp.from_dlpack(r)]
    for view in *views, *xp.unstack(r):
        assert not view.flags.writeable
        with pytest.raises(ValueError, match="read-only"):
            view[(0,) * view.ndim] = 5
    writes = [
        lambda: xp.add(r, 1, out=r),
        lambda: r.__setitem__(r == 0, 1),
        lambda: r.__setitem__(xp.asarray([0]), 1),
        lambda: xp.put(r, xp.asarray([0]), xp.ones(1)),
        lambda: xp.put_along_axis(r, xp.asarray([[0], [0]]), xp.ones((2, 1))),
        lambda: xp.place(r, r == 0, xp.ones(1)),
    ]
    for write in writes:
        with pytest.raises(ValueError, match="read-only"):
            write()
    assert not np.asarray(r).flags.writeable and not np.from_dlpack(r).flags.writeable
    assert memoryview(r).readonly
    assert r[xp.asarray([0, 1])].flags.writeable and xp.copy(r).flags.writeable
    assert not host(r).any()
