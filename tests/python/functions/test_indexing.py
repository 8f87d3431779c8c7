"""Subscripts, assignment and the functions that write through indices."""

import itertools
import math
import random

import numpy as np
import pytest
import reference
from helpers import (
    DTYPES,
    INTEGERS,
    ONE_OF_EACH_SIZE,
    USM_TYPES,
    WRITABLE_LAYOUTS,
    arrange,
    assert_matches,
    each,
    expressions,
    generator,
    host,
    new,
    sample,
    values_of,
)
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy import s_

import usmarray as xp

SHAPE = (4, 5, 6)
ROWS, COLUMN, MASK = np.array([3, 0, -2]), np.array([[1], [-1]]), np.arange(120).reshape(SHAPE) % 7 < 3
KEYS = [
    (), ..., None, 2, -4, np.int8(1), s_[1, 2, 3], s_[::-1], s_[1:3, ::2], s_[..., 4:0:-3], s_[9:],
    s_[-99:99, 3:1], s_[None, 1, ..., None], s_[:: 2**62], s_[: 2**70], True, False, s_[:, True],
    [], [2, 0], [[0], [3]], [True, False, False, True],
    ROWS, COLUMN, np.array(2), s_[:, ROWS], s_[..., COLUMN], s_[ROWS, ROWS], s_[COLUMN, ROWS],
    s_[ROWS, :, ROWS], s_[:, COLUMN, ROWS], s_[1, :, ROWS], s_[:, 1, ROWS], s_[ROWS, None, ROWS],
    s_[:, ROWS, ..., ROWS], s_[::-2, ROWS, 1:], s_[ROWS, ROWS, ROWS], s_[ROWS[:0], 1],
    MASK, MASK[..., 0], s_[:, MASK[0]], s_[..., MASK[0, 0]], s_[MASK[..., 0], 2], s_[COLUMN, :, MASK[0, 0]],
    MASK & False, np.array(True),
]  # fmt: skip


def on_device(key):
    if isinstance(key, tuple):
        return tuple(map(on_device, key))
    return xp.asarray(key) if isinstance(key, np.ndarray) else key


def check_subscript(a, layout, key, our_key, usm_type="device"):
    x, a = arrange(a, layout, usm_type), a.copy()
    context = f"{a.dtype} {a.shape} {layout} [{key}]"
    assert_matches(x[our_key], np.asarray(a[key]), f"reading {context}")
    a[key] = values = sample(a.dtype, np.shape(a[key]))
    x[our_key] = xp.asarray(values)
    assert_matches(x, a, f"writing an array to {context}")
    a[key] = x[our_key] = 7
    assert_matches(x, a, f"writing a scalar to {context}")


@each("dtype", ONE_OF_EACH_SIZE)
def test_subscripts_read_and_write_as_numpys_do(dtype):
    for (i, layout), key in itertools.product(enumerate(WRITABLE_LAYOUTS), KEYS):
        check_subscript(sample(dtype, SHAPE), layout, key, on_device(key), USM_TYPES[i % 3])


def test_subscripts_may_hold_numpy_arrays():
    for key in KEYS:
        check_subscript(sample("int32", SHAPE), "contiguous", key, key)


def counting(shape):
    return np.arange(math.prod(shape)).reshape(shape)


@given(st.data(), hnp.array_shapes(min_dims=0, max_dims=5, min_side=0), st.sampled_from(WRITABLE_LAYOUTS))
def test_any_basic_subscript(data, shape, layout):
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    check_subscript(counting(shape), layout, key, key)


@st.composite
def mixed_subscripts(draw, shape):
    common = draw(hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3))
    shapes = st.sampled_from([common, common[1:], (1,) * len(common)])
    key = []
    for n in shape[: draw(st.integers(1, len(shape)))]:
        position = st.integers(-n, n - 1)
        key += [None] * (draw(st.integers(0, 5)) == 5)
        key.append(draw(st.one_of(hnp.arrays("int64", shapes, elements=position), st.slices(n), position)))
    return tuple(key)


@given(st.data(), hnp.array_shapes(max_dims=4), st.sampled_from(WRITABLE_LAYOUTS))
def test_any_mixture_of_index_arrays_and_slices(data, shape, layout):
    key = data.draw(mixed_subscripts(shape))
    check_subscript(counting(shape), layout, key, on_device(key))


@given(st.data(), hnp.array_shapes(max_dims=4, min_side=0), st.sampled_from(WRITABLE_LAYOUTS))
def test_any_mask_over_adjacent_axes(data, shape, layout):
    first = data.draw(st.integers(0, len(shape) - 1))
    mask = data.draw(hnp.arrays(bool, shape[first : data.draw(st.integers(first + 1, len(shape)))]))
    key = (*[slice(None)] * first, mask)
    check_subscript(counting(shape), layout, key, on_device(key))


def test_indices_may_have_any_integer_dtype_and_layout():
    x = xp.arange(300) * 2
    for dtype, layout in itertools.product(INTEGERS, WRITABLE_LAYOUTS):
        indices = np.array([[0, 127], [5, 255 if dtype.kind == "u" else -128]], dtype)
        assert_matches(x[arrange(indices, layout)], host(x)[indices], f"{dtype} {layout}")


def test_basic_subscripts_are_views_and_the_others_copies():
    x = xp.zeros((3, 4), dtype=xp.int32)
    view, element, copy = x[1:, ::-2], x[0, 1, ...], x[[0, 1]]
    assert (view.strides, view.data_ptr - x.data_ptr) == ((4, -2), 7 * 4)
    x += 1
    assert (values_of(view), int(element), int(xp.sum(copy))) == ([[1, 1], [1, 1]], 1, 0)


@each("usm_type", USM_TYPES)
def test_elements_can_be_swapped_and_shuffled(usm_type):
    x, table = xp.arange(40, usm_type=usm_type), xp.reshape(xp.arange(4, usm_type=usm_type), (2, 2))
    x[0], x[1] = x[1], x[0]
    table[0, 1], table[1][0] = table[1][0], table[0, np.uint8(1)]
    assert (values_of(x[:3]), values_of(table)) == ([1, 0, 2], [[0, 2], [1, 3]])
    mirror = values_of(x)
    for each_one in x, mirror:
        random.Random(0).shuffle(each_one)
    assert values_of(x) == mirror


@expressions("""
    x[1]; x[-2]; x[np.int32(1)]; x[xp.asarray(1)]; x[None][0, 1]; x[1, ...][()]; list(x)[1]
    list(reversed(x))[1]; xp.unstack(x)[1]; np.unstack(x)[1]; sorted(x)[1]; xp.fuse(lambda y: y[1])(x)
    xp.broadcast_to(x, (2, 3))[1, 1]
""")
def test_an_element_is_a_copy(code):
    x = xp.arange(3)
    element = eval(code)
    element += 10
    x *= 2
    assert (element.shape, int(element), values_of(x)) == ((), 11, [0, 2, 4])


def test_an_element_can_be_updated_in_place_and_iteration_sees_that():
    x = xp.ones(4, dtype=xp.int32)
    for i, element in zip(range(1, 4), x, strict=False):
        x[i] += element
    assert values_of(x) == [1, 2, 3, 4]


def test_assigned_values_broadcast():
    for key, shape in itertools.product([s_[1:], ROWS, MASK[:, 0, 0]], [(), (6,), (5, 1), (1, 1, 5, 6)]):
        a, values = sample("float32", SHAPE), sample("float32", shape)
        x = arrange(a)
        a[key], x[on_device(key)] = values, arrange(values)
        assert_matches(x, a, f"{shape} into [{key}]")


def test_assignment_casts():
    for source, target in itertools.product(DTYPES, DTYPES):
        values = sample(source, (3,))
        want = reference.expected("astype", values, target)
        for key in [] if isinstance(want, reference.Refusal) else [..., [0, 1, 2], [True] * 3]:
            x = xp.zeros(3, dtype=target)
            x[key] = arrange(values)
            assert_matches(x, want, f"{source} into {target}[{key}]")
    x = xp.zeros(3, dtype=xp.int8)
    x[0], x[1], x[2] = -2.75, True, np.int64(5)
    assert values_of(x) == [-2, 1, 5]


@each("bad", [np.int64(10), np.int64(-11), np.int64(2**32), np.int64(-(2**63)), np.uint64(2**64 - 1)])
def test_an_index_out_of_range_raises_before_anything_is_written(bad):
    x, ones = xp.zeros(10), xp.ones(5001)
    indices = xp.asarray(np.append(np.ones(5000, bad.dtype), bad))
    attempts = [
        lambda: x[indices],
        lambda: x.__setitem__(indices, 1),
        lambda: xp.take(x, indices),
        lambda: xp.take_along_axis(x, indices),
        lambda: xp.put(x, indices, ones),
        lambda: xp.put_along_axis(x, indices, ones),
    ]
    for attempt in attempts:
        with pytest.raises(IndexError, match=r"^\w+: "):
            attempt()
    assert not host(x).any()


@each("mode", ["clip", "wrap"])
def test_modes_bring_indices_into_range(mode):
    indices = np.array([-7, 2, 11])
    x, out_of_range = xp.arange(5), xp.asarray(indices)
    places = np.take(np.arange(5), indices, mode=mode)
    for take, put in (xp.take, xp.put), (xp.take_along_axis, xp.put_along_axis):
        assert_matches(take(x, out_of_range, mode=mode), places)
        target = xp.zeros(5, dtype=xp.int64)
        put(target, out_of_range, xp.asarray([1, 2, 3]), mode=mode)
        assert host(target)[places].tolist() == [1, 2, 3] and int(xp.sum(target)) == 6


def targets():
    for (i, dtype), (j, layout) in itertools.product(enumerate(DTYPES), enumerate(WRITABLE_LAYOUTS)):
        x = new(dtype, (5, 7), layout, USM_TYPES[(i + j) % 3])
        yield x, host(x), f"{dtype} {layout}"


def test_put_is_the_inverse_of_take():
    for x, a, context in targets():
        for axis, shape in (None, (2, 2)), (0, (2, 2, 7)), (0, (7,)), (1, (5, 2, 2)), (1, ()):
            n = reference.line_length(a, axis)
            indices, values = generator().permutation(n)[:4].reshape(2, 2) - [0, n], sample(a.dtype, shape)
            a[np.unravel_index(indices % n, a.shape) if axis is None else (s_[:],) * axis + (indices,)] = (
                values
            )
            xp.put(x, arrange(indices), arrange(values), axis=axis)
            assert_matches(x, a, f"{context}, axis {axis}, values {shape}")


def test_put_along_axis():
    for x, a, context in targets():
        for axis in 0, -1:
            indices = np.take(np.argsort(generator().random(a.shape), axis), [0, 1, 2], axis)
            values = sample(a.dtype, indices.shape[axis:])
            np.put_along_axis(a, indices, values, axis)
            xp.put_along_axis(x, arrange(indices), arrange(values), axis=axis)
            assert_matches(x, a, f"{context}, axis {axis}")


def test_place_cycles_through_its_values():
    for x, a, context in targets():
        for count in 1, 4, 50:
            mask, values = sample(bool, a.shape), sample(a.dtype, (count,))
            a[mask] = np.resize(values, mask.sum())
            xp.place(x, arrange(mask, "transposed"), arrange(values))
            assert_matches(x, a, f"{context}, {count} values")


def test_assigning_through_a_mask_leaves_the_other_bits_alone():
    x = xp.asarray(np.uint16([0x7C01, 0x7E55, 0]).view(np.float16))
    x[xp.asarray([False, False, True])] = 1
    assert xp.to_numpy(x).view(np.uint16).tolist() == [0x7C01, 0x7E55, 0x3C00]
