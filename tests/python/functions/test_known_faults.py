"""Kinds of fault that other array libraries have shipped."""

import itertools

import numpy as np
import pytest
import reference
from helpers import (
    USM_TYPES,
    arrange,
    assert_matches,
    each,
    host,
    needs_cpu,
    new,
    run_python,
    sample,
    values_of,
)
from numpy import inf, nan

import usmarray as xp


def test_overlapping_operands_are_read_first():
    a = xp.asarray([1, 2, 4, 8, 16])
    a[1:] += a[:-1]
    assert values_of(a) == [1, 3, 6, 12, 24]
    a = xp.asarray([[1, 2], [3, 4]])
    a += a.T
    assert values_of(a) == [[2, 5], [5, 8]]
    a = xp.arange(4)
    a[:] = a[::-1]
    assert values_of(a) == [3, 2, 1, 0]


OVERLAPS = {
    "shifted": lambda ns, x, source: ns.add(x[1:], source[:-1], out=x[1:]),
    "transposed": lambda ns, x, source: ns.negative(source.T, out=x),
    "own row": lambda ns, x, source: ns.subtract(x, source[0], out=x),
    "own element": lambda ns, x, source: ns.add(x, source[0, 0, ...], out=x),
    "clip": lambda ns, x, source: ns.clip(source[::-1], 2, 100, out=x),
    "sum": lambda ns, x, source: ns.sum(source, axis=0, out=x[:, 0]),
    "max": lambda ns, x, source: ns.max(source, axis=1, out=x[0]),
    "matmul": lambda ns, x, source: ns.matmul(source, source, out=x),
    "assignment": lambda ns, x, source: x.__setitem__(np.s_[:, 1:], source[:, :-1]),
    "scatter": lambda ns, x, source: x.__setitem__(ns.arange(len(x) - 1, -1, -1), source),
    "masked": lambda ns, x, source: x.__setitem__(ns.ones(len(x), dtype=ns.bool), source[::-1]),
}


@each("case", OVERLAPS)
def test_overlap_across_work_groups(case):
    want = sample("int64", (300, 300))
    x = arrange(want)
    OVERLAPS[case](xp, x, x)
    OVERLAPS[case](np, want, want.copy())
    assert_matches(x, want)


def test_an_index_may_overlap_the_array_that_it_writes():
    x = xp.arange(99_999, -1, -1)
    x[x] = xp.arange(100_000) + 5
    assert_matches(x, np.arange(100_004, 4, -1))
    mask = new(xp.bool, (100_000,))
    want = host(mask) & ~host(mask)[::-1]
    mask[mask[::-1]] = False
    assert_matches(mask, want)


def test_nothing_is_written_through_a_zero_stride():
    b = xp.broadcast_to(xp.asarray([5]), (3,))
    with pytest.raises(ValueError, match="read-only"):
        b += 1
    assert values_of(b) == [5, 5, 5]


def test_negative_strides():
    v = xp.asarray([3, 1, 4, 1, 5, 9])[::-2]
    assert values_of(xp.cumulative_sum(v)) == [9, 10, 11]
    assert int(xp.argmax(v)) == 0
    assert int(v @ xp.asarray([1, 10, 100])) == 119


def test_more_than_2_to_the_31_elements():
    b = xp.zeros(2**31 + 8, dtype=xp.bool)
    b[2**31 + 3] = True
    index = int(xp.argmax(b))
    del b
    xp.release_memory()
    assert index == 2147483651


def test_a_size_that_overflows_is_refused():
    for shape, dtype in ((2**32, 2**32), xp.int8), (2**61, xp.float64):
        with pytest.raises(ValueError, match=r"^empty: "):
            xp.empty(shape, dtype=dtype)
    with pytest.raises(ValueError, match=r"^broadcast_to: "):
        xp.broadcast_to(xp.ones(1), (2**32, 2**32))
    with pytest.raises(ValueError, match=r"^reshape: "):
        xp.reshape(xp.ones(0), (2**32, 2**32))


def test_reducing_empty_arrays():
    x = xp.empty((0, 3))
    assert xp.max(x, axis=1).shape == (0,)
    assert values_of(xp.sum(x, axis=0)) == [0, 0, 0]
    with pytest.raises(ValueError, match=r"^max: "):
        xp.max(x, axis=0)


def test_nans_and_signed_zeros_in_sorts_and_sets():
    assert values_of(xp.argsort(xp.asarray([2, -nan, 0.0, -0.0, -inf, nan]), stable=True)) == [
        4,
        2,
        3,
        0,
        1,
        5,
    ]
    values, counts = xp.unique_counts(xp.asarray([nan, 0.0, 3, -0.0, nan]))
    np.testing.assert_array_equal(host(values), [0, 3, nan, nan])
    assert values_of(counts) == [2, 1, 1, 1]


def test_integer_division_rounds_down_and_never_traps():
    x, y = xp.asarray([7, -7, 7, -7]), xp.asarray([2, 2, -2, -2])
    assert (values_of(x // y), values_of(x % y)) == ([3, -4, -4, 3], [1, 1, -1, -1])
    x, y = xp.asarray([9, -(2**31)], dtype=xp.int32), xp.asarray([0, -1], dtype=xp.int32)
    assert (values_of(x // y), values_of(x % y)) == ([0, -(2**31)], [0, 0])


@each("repeats", [1, 1000])
def test_any_non_zero_byte_is_true(repeats):
    raw = np.tile(np.uint8([0, 2, 128, 1]), repeats)
    x, clean = xp.zeros(raw.size, dtype=xp.bool, usm_type="shared"), raw != 0
    np.asarray(x).view("uint8")[:] = raw
    assert values_of(xp.astype(x, xp.int32)) == [0, 1, 1, 1] * repeats
    assert (int(xp.sum(x)), int(xp.argmax(x))) == (3 * repeats, 1)
    for name in reference.words(
        "logical_not bitwise_invert argsort unique_counts nonzero cumulative_sum mean"
    ):
        assert_matches(getattr(xp, name)(x), reference.expected(name, clean), name)
    for name in reference.words("equal less bitwise_and bitwise_xor logical_and multiply matmul"):
        assert_matches(getattr(xp, name)(x, x[::-1]), reference.expected(name, clean, clean[::-1]), name)
    assert bool(xp.all(x[1:4])) and int(x[2]) == 1
    assert_matches(xp.arange(raw.size)[x], np.flatnonzero(raw))


def test_scalars_are_not_squeezed_into_the_dtype():
    small, unsigned = xp.asarray([100], dtype=xp.int8), xp.asarray([0], dtype=xp.uint64)
    assert values_of(small < 1000) == values_of(unsigned > -1) == [True]
    for name, x, scalar in itertools.product(
        reference.COMPARISONS, [small, unsigned], [356, -156, 2**64, -(2**70)]
    ):
        assert_matches(getattr(xp, name)(x, scalar), getattr(np, name)(host(x), scalar), f"{name} {scalar}")
        assert_matches(getattr(xp, name)(scalar, x), getattr(np, name)(scalar, host(x)), f"{scalar} {name}")
    with pytest.raises(OverflowError, match=r"^add: "):
        small + 1000


def test_signed_and_unsigned_integers_compare_exactly():
    unsigned = xp.asarray([2**63, 2**64 - 1, 2**53 + 1], dtype=xp.uint64)
    signed = xp.asarray([2**63 - 1, -1, 2**53], dtype=xp.int64)
    assert values_of(unsigned == signed) == [False] * 3
    assert values_of(signed < unsigned) == [True] * 3


def test_foreign_byte_order_is_converted():
    for dtype in map(np.dtype, [">i2", ">u8", ">f4", ">c16"]):
        assert_matches(xp.asarray(np.array([1, 258], dtype)), np.array([1, 258], dtype.newbyteorder("=")))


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


@each("usm_type", USM_TYPES)
def test_temporaries_outlive_the_work_that_reads_them(usm_type):
    for _ in range(1000):
        result = (10 - xp.asarray([2, 4, 6], usm_type=usm_type)) / 2
        xp.asarray([-1, -1, -1], usm_type=usm_type)
        assert values_of(result) == [4, 3, 2]


def test_unsynchronised_results_do_not_pile_up():
    peak = run_python(
        """
        x = xp.zeros(2**24, dtype=xp.float32)
        for _ in range(1000):
            x + 1
        xp.synchronize()
        stats = xp.memory_stats()
        print(max(stats.peak, stats.in_use + stats.cached))
    """,
        timeout=180,
    )
    assert 2 * 2**26 <= int(peak) <= 4 * 2**26


def test_exit_with_work_pending_is_silent():
    assert run_python("y = xp.ones(10**6) * 2") == ""


def test_a_forked_child_computes_or_explains_but_never_hangs():
    printed = run_python("""
        import os, signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        x = xp.arange(4)
        int(xp.sum(x))
        if os.fork() == 0:
            signal.alarm(20)
            try:
                print("value", int(xp.sum(x + 1)), flush=True)
            except Exception as error:
                print("error", error, flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
        assert int(xp.sum(x)) == 6
    """)
    assert printed == "value 10\n" or (printed.startswith("error") and "fork" in printed), printed


@pytest.mark.parametrize(
    ("usm_type", "size", "export"),
    [
        ("device", 2**24, xp.to_numpy),
        ("shared", 2**19, np.asarray),
        ("host", 2**19, np.from_dlpack),
        ("host", 2**19, memoryview),
    ],
)
def test_an_export_waits_for_queued_work(usm_type, size, export):
    x = xp.zeros(size, dtype=xp.float32, usm_type=usm_type)
    for _ in range(50):
        x += 1
    seen = np.asarray(export(x))
    assert seen[-1] == 50 and (seen == 50).all()


@each("dtype", ["float32", "float64", "complex128"])
def test_a_zero_factor_outweighs_an_overflow_elsewhere(dtype):
    x = xp.arange(40_000, dtype=dtype)
    assert complex(xp.prod(x)) == 0 and not xp.any(xp.cumulative_prod(x))
    x[-1] = np.inf
    assert xp.isnan(xp.prod(x)) and xp.isnan(xp.cumulative_prod(x)[-1])


@needs_cpu
def test_a_running_sum_of_non_negative_numbers_never_falls_on_the_cpu():
    data = np.random.default_rng(0).random(1_000_000, np.float32)
    x = xp.asarray(np.where(data < 0.5, 0, data), device="cpu")
    running = xp.cumulative_sum(xp.stack([x, x], axis=1), axis=0)
    assert xp.all(xp.diff(running[:16], axis=0) >= 0) and xp.all(xp.diff(running, axis=0) >= 0)


def test_a_large_mean_does_not_swamp_the_variance():
    data = (np.random.default_rng(0).normal(size=100_000) + 1e7).astype(np.float32)
    assert float(xp.var(xp.asarray(data))) == pytest.approx(data.var(dtype=np.float64), rel=1e-5)


def test_a_wider_bound_saturates_and_a_wider_out_does_not_overflow():
    assert values_of(xp.clip(xp.asarray([1, 2], dtype=xp.uint8), max=np.int64(-1))) == [0, 0]
    assert values_of(xp.clip(xp.asarray([1], dtype=xp.int8), xp.asarray([200]))) == [127]
    halves = xp.asarray([60000, 60000], dtype=xp.float16)
    assert float(xp.sum(halves, out=xp.zeros((), dtype=xp.float32))) == 120_000
    assert float(xp.prod(xp.asarray([2**62, 4]), out=xp.zeros(()))) == 2.0**64


def test_assigning_through_a_mask_leaves_the_other_bits_alone():
    x = xp.asarray(np.uint16([0x7C01, 0x7E55, 0]).view(np.float16))
    x[xp.asarray([False, False, True])] = 1
    assert xp.to_numpy(x).view(np.uint16).tolist() == [0x7C01, 0x7E55, 0x3C00]


def test_extreme_arguments_are_answered_or_refused_but_never_clipped():
    x = xp.asarray([1, 2])
    assert values_of(xp.arange(0, 1, np.inf)) == [0] and not xp.any(xp.isin(x, 2**70))
    assert values_of(xp.diff(x, n=0, prepend=5)) == [1, 2]
    assert xp.zeros(np.array([2, 3])).shape == xp.zeros(x + 1).shape == (2, 3)
    assert "..." in repr(xp.broadcast_to(x[0], (10**5,) * 3))
    with pytest.raises(ValueError, match=f"^roll: {2**70}"):
        xp.roll(x, 2**70)
    with pytest.raises(OverflowError, match=r"^arange: "):
        xp.arange(2**70, 2**70 + 3)
    with pytest.raises(TypeError, match="asarray"):
        x.__eq__(range(1, 3))
    for key in 2**70, [2**70], ["a"]:
        with pytest.raises(IndexError, match=r"^__getitem__: "):
            x[key]
