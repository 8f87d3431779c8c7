"""Every public function against NumPy, over dtypes, layouts and USM kinds. One table drives it all."""

import ast
import inspect
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import reference
import test_names
from helpers import (
    COMPLEXES,
    DTYPES,
    INTEGERS,
    LAYOUTS,
    REALS,
    TESTS,
    USM_TYPES,
    arrange,
    arrays_in,
    assert_as_eager,
    assert_matches,
    check,
    each,
    generator,
    host,
    needs_cpu,
    new,
    sample,
)

import usmarray as xp

FORMS = [(layout, (5, 7)) for layout in LAYOUTS]
FORMS += [("contiguous", (0, 3)), ("contiguous", ()), ("stepped", (37,)), ("transposed", (3, 4, 2))]


@dataclass
class Row:
    """`calls(x, like)` lists the calls to check for an array `x`; `like` makes further operands."""

    calls: Callable
    dtypes: tuple = tuple(DTYPES)
    ndim: int = 0  # the fewest dimensions that x may have


@dataclass
class Like:
    """Makes arrays with the layout and USM kind of `x`, and by default its shape and dtype."""

    x: xp.Array
    layout: str

    def __call__(self, shape=None, dtype=None, whole=False):
        return self.holding(sample(dtype or self.x.dtype, self.x.shape if shape is None else shape, whole))

    def holding(self, values):
        return arrange(values, self.layout, self.x.usm_type)

    def integers(self, low, high, shape):
        return self.holding(generator().integers(low, high, shape))


def call(*args, **kwargs):
    return args, kwargs


def alone(x, like):
    return [call(x)]


def pair(x, like):
    return [call(x, like())]


def along_one_axis(x, like):
    return [call(x, axis=axis, keepdims=axis == 0) for axis in (None, *range(x.ndim))]


def along_any_axes(x, like):
    return along_one_axis(x, like) + [call(x, axis=(-1, 0), keepdims=x.ndim == 2)] * (x.ndim > 1)


def with_dtype(x, like):
    return [*along_any_axes(x, like), call(x, dtype=xp.complex128 if x.dtype in COMPLEXES else xp.float64)]


def with_correction(x, like):
    return [*along_any_axes(x, like), call(x, correction=1.5)]


def cumulative(x, like):
    yield from (call(x, axis=axis, include_initial=axis == 0) for axis in range(x.ndim))
    yield call(
        x, axis=-1, include_initial=x.ndim > 1, dtype=xp.int16 if x.dtype in INTEGERS else xp.complex128
    )


def sorting(x, like):
    return [call(x, axis=axis, descending=down) for axis in range(x.ndim) for down in (False, True)]


def top_k(x, like):
    for axis, mode in itertools.product(range(x.ndim), ["largest", "smallest"]):
        yield call(x, min(3, x.shape[axis]), axis=axis, mode=mode)


def take(x, like):
    for axis in (None, *range(x.ndim)):
        if n := reference.line_length(x, axis):
            yield call(x, like.integers(-n, n, (2, 3)), axis=axis)
            yield call(x, like.integers(-3 * n, 3 * n, (9,)), axis=axis, mode="wrap" if axis else "clip")


def take_along_axis(x, like):
    for axis, n in enumerate(x.shape):
        if n:
            yield call(x, like.integers(-n, n, (*x.shape[:axis], 4, *x.shape[axis + 1 :])), axis=axis)


def searchsorted(x, like):
    ordered, unordered = like.holding(reference.expected("sort", sample(x.dtype, (20,)))), like((20,))
    sorter = xp.argsort(unordered)
    return [call(ordered, x), call(ordered, ordered, side="right"), call(unordered, x, sorter=sorter)]


def repeat(x, like):
    yield call(x, 2)
    yield from (call(x, like.integers(0, 4, (n,)), axis=axis) for axis, n in enumerate(x.shape))


def bincount(x, like):
    bins = like.holding(generator().integers(0, 20, x.size).astype(x.dtype))
    yield call(bins)
    yield call(bins, minlength=30)
    if x.size:
        yield call(bins, weights=like(bins.shape, xp.float64, whole=True))


def matmul(x, like):
    k, rows = x.shape[-1], x.shape[max(x.ndim - 2, 0)]
    return [
        call(x, like((k, 6))),
        call(x, like((k,))),
        call(like((rows,)), x),
        call(like((2, 1, 4, rows)), x),
    ]


def tensordot(x, like):
    yield from (call(x, like((*x.shape[x.ndim - n :], 2)), axes=n) for n in range(x.ndim + 1))
    if x.ndim > 1:
        yield call(x, like((x.shape[0], 2, x.shape[-1])), axes=((-1, 0), (2, 0)))


def diff(x, like):
    return [call(x), call(x, axis=0, n=2), call(x, axis=0, prepend=like(), append=like()), call(x, n=0)]


def diagonals(x, like):
    return [call(x, k=k) for k in (-9, -1, 0, 2, 9)]


def meshgrid(x, like):
    vectors = like((x.size,)), like((3,)), like((2,))
    return [call(*vectors), call(*vectors, indexing="ij"), call(vectors[0])]


def pad(x, like):
    yield call(x, 2)
    yield call(x, [(i, 2) for i in range(x.ndim)], constant_values=[(i, 3) for i in range(x.ndim)])
    for mode in ["edge", "reflect", "symmetric", "wrap"] * (x.size > 0):
        yield call(x, (1, 12), mode)
        yield call(x[:1], (2, 0), mode)


def reshape(x, like):
    return [call(x, (-1,)), call(x, (1, *x.shape[::-1])), call(x, x.shape[::-1], order="F")]


def holed(x, like):
    """The values of `x`, and NaNs among them if the dtype has them."""
    values = host(x)
    if x.dtype in REALS + COMPLEXES:
        values[generator().random(x.shape) < 0.3] = np.nan
    return like.holding(values)


def with_nans(calls):
    return lambda x, like: calls(holed(x, like), like)


def flat_or_along_one_axis(x, like):
    return [call(x, axis=axis) for axis in (None, *range(x.ndim))]


def quantiles(q):
    return with_nans(lambda x, like: [call(x, q, **kwargs) for _, kwargs in along_any_axes(x, like)])


def dot(x, like):
    return [call(x, like(x.shape[-1:])), call(x, like((2, *x.shape[-1:], 3))), call(x, like(()))]


# A string names the test that covers a function which does not fit the matrix.
TABLE = {
    **dict.fromkeys(reference.UNARY, Row(alone)),
    **dict.fromkeys(reference.BINARY, Row(pair)),
    **dict.fromkeys(["real", "imag", "copy", "asarray", "zeros_like", "ones_like"], Row(alone)),
    **dict.fromkeys(["unique_all", "unique_counts", "unique_inverse", "unique_values"], Row(alone)),
    **dict.fromkeys(["min", "max", "all", "any", "count_nonzero"], Row(along_any_axes)),
    **dict.fromkeys(["argmin", "argmax"], Row(along_one_axis)),
    **dict.fromkeys(["sum", "prod", "mean"], Row(with_dtype)),
    **dict.fromkeys(["var", "std"], Row(with_correction)),
    **dict.fromkeys(["cumulative_sum", "cumulative_prod"], Row(cumulative, ndim=1)),
    **dict.fromkeys(["cumsum", "cumprod"], Row(flat_or_along_one_axis)),
    **dict.fromkeys(["nancumsum", "nancumprod"], Row(with_nans(flat_or_along_one_axis))),
    **dict.fromkeys(["nansum", "nanprod", "nanmean", "nanvar", "nanstd"], Row(with_nans(along_any_axes))),
    **dict.fromkeys(["nanmin", "nanmax"], Row(with_nans(along_any_axes))),
    **dict.fromkeys(["nanargmin", "nanargmax"], Row(with_nans(along_one_axis))),
    **dict.fromkeys(["modf", "frexp"], Row(alone)),
    **dict.fromkeys(
        ["cumulative_min", "cumulative_max"],
        Row(lambda x, like: [call(x, axis=i) for i in range(x.ndim)], ndim=1),
    ),
    "cumulative_logsumexp": Row(
        lambda x, like: [call(x, axis=i, include_initial=i == 0) for i in range(x.ndim)], REALS, ndim=1
    ),
    "fma": Row(lambda x, like: [call(x, like(), like())]),
    **dict.fromkeys(["fmax", "fmin"], Row(lambda x, like: [call(holed(x, like), holed(like(), like))])),
    **dict.fromkeys(["quantile", "nanquantile"], Row(quantiles(0.375), INTEGERS + REALS)),
    **dict.fromkeys(["percentile", "nanpercentile"], Row(quantiles(75), INTEGERS + REALS)),
    **dict.fromkeys(["array", "atleast_1d", "atleast_2d", "flatnonzero"], Row(alone)),
    **dict.fromkeys(["iscomplexobj", "isrealobj"], Row(alone)),
    **dict.fromkeys(["rint", "fabs", "deg2rad", "rad2deg"], Row(alone, INTEGERS + REALS)),
    **dict.fromkeys(["hstack", "vstack"], Row(lambda x, like: [call([x, like(), x])])),
    **dict.fromkeys(
        ["allclose", "isclose"],
        Row(lambda x, like: [call(x, x), call(x, like(whole=True))], REALS + COMPLEXES),
    ),
    **dict.fromkeys(
        ["concat", "concatenate"],
        Row(lambda x, like: [call([x, like(), x], axis=axis) for axis in (None, *range(x.ndim))]),
    ),
    **dict.fromkeys(["diagonal", "trace"], Row(lambda x, like: [call(x, k) for k in (-9, -1, 0, 2)], ndim=2)),
    **dict.fromkeys(["sort", "argsort"], Row(sorting, ndim=1)),
    **dict.fromkeys(["tril", "triu"], Row(diagonals, ndim=2)),
    "argwhere": Row(alone, ndim=1),
    "around": Row(lambda x, like: [call(x, decimals) for decimals in (0, 1, -1)], REALS),
    "array_equal": Row(lambda x, like: [call(x, x), call(x, like()), call(x, x[None])]),
    "astype": Row(lambda x, like: [call(x, dtype) for dtype in DTYPES]),
    "bincount": Row(bincount, INTEGERS),
    "broadcast_arrays": Row(lambda x, like: [call(x, like((2, *(1,) * x.ndim)))]),
    "broadcast_to": Row(lambda x, like: [call(x, (2, *x.shape))]),
    "clip": Row(
        lambda x, like: [call(x, 1, 3), call(x, max=like()), call(x, like(), 2), call(x)], INTEGERS + REALS
    ),
    "diff": Row(diff, ndim=1),
    "dot": Row(dot, ndim=1),
    "expand_dims": Row(lambda x, like: [call(x, axis=axis) for axis in (0, -1, (0, -1))]),
    "extract": Row(lambda x, like: [call(like(dtype=xp.bool), x), call(x, like())]),
    "flip": Row(lambda x, like: [call(x, axis=axis) for axis in (None, *range(x.ndim))]),
    "full_like": Row(lambda x, like: [call(x, 3), call(x, 2.5, dtype=xp.float32)]),
    "isin": Row(
        lambda x, like: [call(x, like((9,))), call(x, x[..., None], invert=True), call(x, like((0,)))]
    ),
    "logsumexp": Row(with_dtype, REALS),
    "matmul": Row(matmul, ndim=1),
    "matrix_transpose": Row(alone, ndim=2),
    "median": Row(along_any_axes, INTEGERS + REALS),
    "meshgrid": Row(meshgrid),
    "moveaxis": Row(lambda x, like: [call(x, 0, -1), call(x, (0, 1), (-1, 0))], ndim=2),
    "nan_to_num": Row(with_nans(lambda x, like: [call(x), call(x, nan=2)])),
    "nanmedian": Row(with_nans(along_any_axes), INTEGERS + REALS),
    "nonzero": Row(alone, ndim=1),
    "outer": Row(lambda x, like: [call(x, like((3,)))]),
    "pad": Row(pad, ndim=1),
    "permute_dims": Row(lambda x, like: [call(x, axes) for axes in itertools.permutations(range(x.ndim))]),
    "ptp": Row(along_any_axes, INTEGERS + REALS),
    "ravel": Row(lambda x, like: [call(x), call(x, "F")]),
    "ravel_multi_index": Row(
        lambda x, like: [call((like.integers(0, 5, x.shape), like.integers(0, 3, x.shape)), (5, 3))],
        [xp.int64],
    ),
    "repeat": Row(repeat),
    "reshape": Row(reshape),
    "roll": Row(lambda x, like: [call(x, 3), call(x, -9, axis=0), call(x, (1, 2), axis=(0, -1))], ndim=1),
    "searchsorted": Row(searchsorted),
    "squeeze": Row(lambda x, like: [call(x[None], axis=0), call(x[None, ..., None], axis=(0, -1))]),
    "stack": Row(lambda x, like: [call((x, like(), x), axis=axis) for axis in (-1, *range(x.ndim))]),
    "swapaxes": Row(lambda x, like: [call(x, 0, -1)], ndim=1),
    "take": Row(take),
    "take_along_axis": Row(take_along_axis, ndim=1),
    "tensordot": Row(tensordot),
    "tile": Row(lambda x, like: [call(x, counts) for counts in ((2,), (2, 1, 3), (0, 1))]),
    "top_k": Row(top_k, ndim=1),
    "transpose": Row(lambda x, like: [call(x), call(x, np.roll(range(x.ndim), 1).tolist())]),
    "unique": Row(with_nans(lambda x, like: [call(x), call(x, True, True, True)]), INTEGERS + REALS),
    "unravel_index": Row(lambda x, like: [call(like.integers(0, 24, x.shape), (2, 3, 4))], [xp.int64]),
    "unstack": Row(lambda x, like: [call(x, axis=axis) for axis in (0, -1)], ndim=1),
    "vecdot": Row(lambda x, like: [call(x, like(x.shape[-1:])), call(x, like(), axis=-x.ndim)], ndim=1),
    "where": Row(lambda x, like: [call(like(dtype=xp.bool), x, like()), call(x, x, like(()))]),
    **dict.fromkeys(["empty", "zeros", "ones", "full"], "test_creation.test_filled_arrays"),
    **dict.fromkeys(["finfo", "iinfo"], "test_dtypes.test_limits_are_numpys"),
    **dict.fromkeys(["can_cast", "result_type"], "test_dtypes.test_promotion_of_every_pair"),
    **dict.fromkeys(["memory_stats", "release_memory"], "test_runtime.test_memory_is_accounted_for"),
    **dict.fromkeys(["shape", "ndim", "size"], "test_numpy.test_measures_of_an_array"),
    **dict.fromkeys(["split", "array_split"], "test_numpy.test_parts_are_views"),
    "__array_namespace_info__": "test_namespace.test_inspection",
    **dict.fromkeys(["save", "load"], "test_npy.test_numpy_reads_what_we_write_and_we_read_it_back"),
    "arange": "test_creation.test_arange",
    "broadcast_shapes": "test_views.test_broadcast_shapes",
    "copyto": "test_numpy.test_copyto_broadcasts_and_keeps_the_kind",
    "defaults": "test_runtime.test_defaults_nest_and_yield_to_keywords_and_inputs",
    "devices": "test_runtime.test_every_spelling_of_a_device_gives_the_same_queue",
    "empty_like": "test_creation.test_like_functions_follow_their_model",
    "eye": "test_creation.test_eye",
    "from_dlpack": "test_exchange.test_dlpack_between_our_own_arrays_shares_memory",
    "fuse": "test_fuse.test_a_chain_with_a_reduction_is_one_kernel",
    "fusing": "test_fuse.test_a_block_is_fused_and_what_follows_is_not",
    "isdtype": "test_dtypes.test_isdtype",
    "linspace": "test_creation.test_linspace",
    "place": "test_indexing.test_place_cycles_through_its_values",
    "put": "test_indexing.test_put_is_the_inverse_of_take",
    "put_along_axis": "test_indexing.test_put_along_axis",
    "synchronize": "test_order.test_synchronize_finishes_queued_work",
    "to_numpy": "test_exchange.test_to_numpy_returns_what_was_uploaded",
}


def test_every_public_function_has_a_row():
    members = {name: getattr(xp, name) for name in xp.__all__}
    functions = {name for name, member in members.items() if callable(member) and not inspect.isclass(member)}
    dtypes = {name for name in functions if isinstance(members[name], np.dtype)}
    assert functions - dtypes - TABLE.keys() - test_names.NAMES == set()
    assert {name for name in TABLE if not name.startswith("_")} - members.keys() == set()


def test_rows_that_name_a_test_name_one_that_calls_the_function():
    for name, row in TABLE.items():
        if isinstance(row, str):
            module, test = row.split(".")
            source = ast.parse(next(TESTS.rglob(f"{module}.py")).read_text())
            [found] = (node for node in source.body if getattr(node, "name", "") == test)
            assert f"xp.{name}" in ast.unparse(found), name


@each("name", sorted(name for name, row in TABLE.items() if isinstance(row, Row)))
def test_agrees_with_numpy(name):
    row = TABLE[name]
    for (i, dtype), (j, (layout, shape)) in itertools.product(enumerate(row.dtypes), enumerate(FORMS)):
        if len(shape) < row.ndim:
            continue
        # Each dtype and each layout meets each USM kind.
        x = new(dtype, shape, layout, USM_TYPES[(i + j) % 3])
        before = host(x)
        for args, kwargs in row.calls(x, Like(x, layout)):
            result = check(name, *args, **kwargs)
            for part in result if isinstance(result, tuple) else [result]:
                if isinstance(part, xp.Array):
                    assert (part.device, part.usm_type) == (x.device, x.usm_type), (dtype, layout)
        assert_matches(x, before, f"the {layout} input, afterwards")


@each("name", sorted(name for name, row in TABLE.items() if isinstance(row, Row)))
def test_agrees_with_eager_when_fused(name, queued):
    """The operands are still deferred, and so is the result when it is used. Whole numbers sum exactly."""
    row, function = TABLE[name], getattr(xp, name)

    def deferred(value):
        if isinstance(value, list | tuple):
            return type(value)(map(deferred, value)) if arrays_in(value) else value
        return xp.copy(value) if isinstance(value, xp.Array) else value

    def call_it(args, kwargs):
        results = function(*deferred(args), **{key: deferred(value) for key, value in kwargs.items()})
        return results, deferred(arrays_in(results)), xp.asarray(results is True)

    for i, dtype in enumerate(row.dtypes):
        layout = LAYOUTS[i % len(LAYOUTS)]
        x = new(dtype, (33, 35), layout, USM_TYPES[i % 3], whole=name in ("sum", "mean", "nansum", "nanmean"))
        for args, kwargs in row.calls(x, Like(x, layout)):
            assert_as_eager(call_it, args, kwargs, context=f"{dtype} {layout} {kwargs.keys()}")


@needs_cpu
@each("name", sorted(name for name, row in TABLE.items() if isinstance(row, Row)))
def test_the_calling_thread_gives_the_bits_of_the_queue(name):
    row, function, queue = TABLE[name], getattr(xp, name), xp.Queue("cpu")

    def moved(value):
        if isinstance(value, list | tuple):
            return type(value)(map(moved, value))
        return value.to_device(queue) if isinstance(value, xp.Array) else value

    def bits(args, kwargs):
        try:
            return [host(x).tobytes() for x in arrays_in(function(*args, **kwargs))]
        except (TypeError, ValueError) as error:
            return str(error)

    for i, dtype in enumerate(row.dtypes):
        with xp.defaults(device="cpu"):
            x = new(dtype, (33, 35), layout := LAYOUTS[i % len(LAYOUTS)])
            calls = list(row.calls(x, Like(x, layout)))
        for args, kwargs in calls:
            assert bits(args, kwargs) == bits(moved(args), {k: moved(v) for k, v in kwargs.items()}), dtype


@each("name", ["concat", "stack"])
def test_joining_promotes(name):
    for first, second in itertools.product(DTYPES, DTYPES):
        a, b = sample(first, (2, 3)), sample(second, (2, 3))
        promoted = map(partial(reference.cast, dtype=reference.promote(a, b)), (a, b))
        joined = getattr(xp, name)([arrange(a), arrange(b, "reversed")])
        assert_matches(joined, getattr(np, name)(list(promoted)), f"{first} and {second}")


@each("name", ["matmul", "vecdot", "tensordot"])
def test_products_promote(name):
    for first, second in itertools.product(DTYPES, DTYPES):
        check(name, new(first, (4, 4)), new(second, (4, 4), "transposed"))


def test_searching_compares_values_of_different_dtypes():
    integers, halves = xp.asarray([-3, 1, 2, 100], dtype=xp.int8), xp.asarray([-3.5, 1.0, 2.5, 356.0])
    for name, (a, b) in itertools.product(["searchsorted", "isin"], [(integers, halves), (halves, integers)]):
        check(name, a, b)
    check("searchsorted", integers, 2, side="right")
    check("isin", integers, 2)
    check("isin", 2, integers)


@each("name", [*sorted(reference.REDUCTIONS), "matmul"])
def test_out_receives_the_result(name):
    x, function = new(xp.float32, (6, 6)), getattr(xp, name)
    args, kwargs = call(x, x) if name == "matmul" else call(x, axis=1)
    want = host(function(*args, **kwargs))
    for layout, dtype in itertools.product(["contiguous", "reversed", "stepped"], [want.dtype, xp.float64]):
        out = new(dtype, want.shape, layout)
        assert function(*args, **kwargs, out=out) is out
        np.testing.assert_allclose(host(out), want, rtol=1e-5, atol=1e-5, err_msg=f"{layout} {dtype}")
    with pytest.raises(ValueError, match=f"^{name}: "):
        function(*args, **kwargs, out=new(want.dtype, (5,)))
    with pytest.raises(ValueError, match=f"^{name}: "):
        function(*args, **kwargs, out=new(want.dtype, want.shape, "broadcast"))


def test_results_with_several_parts_name_them():
    x = xp.asarray([2, 1, 2])
    assert xp.unique_all(x)._fields == ("values", "indices", "inverse_indices", "counts")
    assert xp.unique_counts(x)._fields == ("values", "counts")
    assert xp.unique_inverse(x)._fields == ("values", "inverse_indices")
    assert xp.top_k(x, 1)._fields == ("values", "indices")
