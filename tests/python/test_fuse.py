"""What a fused function launches and returns."""

import functools
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from fusing import Counted, Layer, whole
from helpers import USM_TYPES, disguised, each, needs_disguise, run_python, values_of

import usmarray as xp


def test_a_chain_with_a_reduction_is_one_kernel():
    @xp.fuse
    def distance(a, b, scale):
        """Sums the lengths of (a, b)."""
        return xp.sum(xp.sqrt(a * a + b * b) * scale, axis=-1)

    a, b = xp.asarray([[3.0, 5.0], [8.0, 0.0]]), xp.asarray([[4.0, 12.0], [15.0, 1.0]])
    assert values_of(distance(a, b, 0.5)) == [9, 9]
    assert distance.explain(a, b, 0.5) == (
        "fused: multiply, multiply, add, sqrt, multiply, sum (reads 2 arrays, writes 1)"
    )
    assert (distance.__name__, distance.__doc__) == ("distance", "Sums the lengths of (a, b).")
    assert list(inspect.signature(distance).parameters) == ["a", "b", "scale"]


def test_common_subexpressions_are_computed_once():
    f = xp.fuse(lambda x: xp.exp(x * 2) / xp.sum(xp.exp(x * 2)) + xp.sum(xp.exp(x * 2)))
    assert f.explain(whole(9)).splitlines() == [
        "fused: multiply, exp, sum (reads 1 array, writes 2)",
        "fused: divide, add (reads 2 arrays, writes 1)",
    ]


def test_equal_results_are_separate_arrays():
    first, second = xp.fuse(lambda x: (x * 2 + 1, x * 2 + 1))(xp.ones(2))
    first += 1
    assert values_of(second) == [3, 3]


def test_what_cannot_fuse_splits_the_program():
    f = Counted(lambda x: xp.abs(xp.sort(x * 2 + 1).T @ x * 1j) * 3 - 1)
    x = whole(8, 8)
    f(x)
    assert f.fused.explain(x).splitlines() == [
        "fused: multiply, add (reads 1 array, writes 1)",
        *(f"eager: {name}" for name in ("sort", "matmul", "multiply", "abs")),
        "fused: multiply, subtract (reads 1 array, writes 1)",
    ]


def many_values_at_once(x):
    terms = [x * k + 1 for k in range(40)]
    return sum(terms) * sum(term * term for term in terms)


def long_chain(x):
    for k in range(1500):
        x = xp.abs(x - k)
    return x


@each("function", [many_values_at_once, long_chain])
def test_what_does_not_fit_splits_the_program(function):
    f, x = Counted(function), whole(999)
    f(x)
    assert f.fused.explain(x).count("fused") > 1


def test_results_that_stop_sharing_a_shape():
    f = Counted(lambda a, b: (a * 2 + 1, a * b + 1))
    f(whole(5), whole(5)), f(whole(1), whole(5))
    with pytest.raises(ValueError, match=r"^multiply: .*\(3,\).*\(5,\)"):
        f.fused(whole(3), whole(5))


def test_results_that_stop_sharing_a_shape_still_fuse():
    script = """
        f = xp.fuse(lambda a, b: (xp.sum(a * a + 3 * a), xp.sum(b * b + 3 * b)))
        small, x = xp.ones(4, dtype=xp.float32), xp.ones(1 << 22, dtype=xp.float32)
        f(small, small)
        assert [total.item() for total in f(x, small)] == [4 * x.size, 16]
        assert xp.memory_stats().peak < 1.3 * x.nbytes
    """
    assert run_python(script) == ""


def test_temporaries_are_not_allocated():
    script = """
        x = xp.ones((64, 1 << 18), dtype=xp.float32)
        total = xp.fuse(lambda x: xp.sum(xp.sqrt(x * x + 3 * x) + 1))(x)
        assert total.item() == 3 * x.size and xp.memory_stats().peak < 1.3 * x.nbytes
    """
    assert run_python(script) == ""


PURE = {
    "stencil": lambda x: x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1],
    "views": lambda x: xp.flip((x + 1).T)[None, ::2] * xp.expand_dims(xp.moveaxis(x, 0, 1), 0)[:, ::2].mT.mT,
    "reshape": lambda x: xp.reshape(xp.swapaxes(x * 2, 0, 1), (-1,)) + xp.reshape(x, (-1,), order="F"),
    "broadcast": lambda x: xp.broadcast_to(x[0] + 1, x.shape) * xp.broadcast_arrays(x[:1], x)[0],
    "gather": lambda x: (x * 2)[xp.argmax(x, axis=0), [0]] + xp.take(x, xp.asarray([1])) * 2,
    "along an axis": lambda x: xp.take_along_axis(x + 1, xp.argsort(-x), axis=1) - xp.top_k(x, 1)[0],
    "masks": lambda x: (x[x > 1] * 2, *xp.nonzero(x - 1), xp.extract(x > 2, x + 1)),
    "creation": lambda x: x * xp.arange(x.shape[1]) + xp.eye(*x.shape) - xp.linspace(0, 1, x.shape[1]),
    "filled": lambda x: (
        xp.ones_like(x) + xp.zeros_like(x) * xp.full((), 3) + xp.ones(1) * xp.full(1, x[0, 0])
    ),
    "no input": lambda x: (xp.zeros(3), xp.asarray([1, 2]), xp.arange(3) * 2 + 1),
    "grids": lambda x: (*xp.meshgrid(x[0] * 2, x[:, 0]), xp.tril(x + 1) - xp.triu(x)),
    "joins": lambda x: xp.concat([x * 2, xp.roll(x, 1), xp.tile(x, (2, 1)), xp.repeat(x, 2, axis=0)]) + 1,
    "stacks": lambda x: xp.stack([x + 1, x]) * xp.asarray([x, x - 1]),
    "products": lambda x: (x + 1) @ x.T + xp.tensordot(x, x.T, axes=1) - xp.vecdot(x, x * 2),
    "complex": lambda x: (
        xp.real(xp.conj(x + 2j) * x) * 2 + xp.imag(x * 1j) + xp.imag(x) + xp.sum(x * 1j).imag
    ),
    "sets": lambda x: (
        *xp.unique_all(x * 2),
        *xp.unique_counts(x),
        xp.unique_values(x) + 1,
        xp.isin(x + 1, x),
    ),
    "NumPy's sets": lambda x: (np.unique(x), *np.unique(xp.where(x > 2, xp.nan, x), True, True, True)),
    "searches": lambda x: (xp.searchsorted(xp.sort(x[0]), x + 1), xp.bincount(xp.astype(x[0], xp.int8))),
    "statistics": lambda x: (xp.median(x + 1), xp.std(x * 2, axis=0), xp.cumulative_sum(x - 1, axis=1) * 2),
    "differences": lambda x: xp.diff(x * x, prepend=0.0) + xp.cumulative_prod(x, axis=0),
    "conversions": lambda x: xp.asarray(x + 1, order="F", usm_type="host").to_device(x.device) * xp.copy(x),
    "orders": lambda x: xp.add(x, 1, order="F") * xp.copy(x, order="F"),
    "softmax": lambda x: (x - xp.max(x, axis=1, keepdims=True)) / xp.sum(x * x, axis=1, keepdims=True),
    "two reductions": lambda x: (xp.sum(x * 2, axis=0), xp.min(x * 2, axis=1), xp.prod(x > 0), xp.any(x > 2)),
    "arguments": lambda x: (x, x.T, xp.real(x), xp.asarray(x)),
    "NumPy's ways": lambda x: (
        np.sqrt(x.astype(float) + 1).clip(0, 2).max(axis=0) * np.where(x > 1, x, 0).T.sum()
    ),
    "nested": lambda x: xp.fuse(lambda y, s: y * s + 1)(x - 1, 0.5) * 2,
}


@each("name", PURE)
def test_any_pure_function_may_be_fused(name):
    f = Counted(PURE[name])
    for shape in [(6, 7), (6, 7), (9, 4)]:
        f(whole(*shape))
    assert f.traces <= (2 if name in ("broadcast", "creation", "stacks") else 1)


def accumulates(x):
    total = xp.zeros_like(x)
    for k in range(3):
        total += x * k
    total *= 2
    return total


def fills_an_interior(x):
    out = xp.zeros(x.shape, dtype=x.dtype)
    before = out + 1
    out[1:-1] = x[2:] - x[:-2]
    out[0] += 5
    return before, out * 2


def writes_through_a_view(x):
    y, twin = x * 2, x * 2
    view = y[1:]
    y += 1
    view *= x[1:]
    y[y > 9] = 0
    return y + twin, view, x * 2


def writes_with_functions(x):
    y, total = xp.copy(x), xp.empty((), dtype=xp.float64)
    xp.put(y, xp.asarray([0]), 7.0)
    xp.place(y, x > 2, -x)
    xp.sum(y * x, out=total)
    xp.multiply(x[:1], 2, out=y[2:])
    y[:2] @= xp.ones((2, 2), dtype=x.dtype)
    return y + 1, total


@each("function", [accumulates, fills_an_interior, writes_through_a_view, writes_with_functions])
def test_a_function_may_write_to_its_own_arrays(function):
    f = Counted(function)
    for length in (5, 5, 8):
        f(whole(length))


def test_updates_in_place_fuse():
    assert xp.fuse(accumulates).explain(whole(5)).count("\n") == 1  # zeros_like, and one kernel


def test_a_view_that_was_a_copy_in_the_trace_is_not_written():
    @xp.fuse
    def f(x):
        flat = xp.reshape(x, (-1,))
        flat[0] = 0
        return flat

    f(whole(3, 4, layout="transposed"))
    x = xp.ones((3, 4), dtype=xp.float32)
    with pytest.raises(ValueError, match="cannot write to its argument"):
        f(x)
    assert xp.all(x == 1)


def updates_a_reshaped_array(x):
    y = x * 2
    flat = xp.reshape(y, (-1,))
    flat += 1
    return y


def updates_the_base_of_a_reshaped_array(x):
    y = x * 2
    flat = xp.reshape(y, (-1,))
    y += 1
    return flat


def fills_a_buffer(x):
    y = xp.add(x * 2, 1, out=xp.empty(x.shape, dtype=x.dtype))
    xp.reshape(y, (-1,))[0] = 99
    return y


def writes_to_a_mix_of_layouts(x):
    y = (x[0] + x[:, :1]) * x
    xp.reshape(y, (-1,))[0] = 99
    return y


@each(
    "function",
    [
        updates_a_reshaped_array,
        updates_the_base_of_a_reshaped_array,
        fills_a_buffer,
        writes_to_a_mix_of_layouts,
    ],
)
@each("dtype", [xp.float32, xp.complex64])
def test_a_write_reaches_the_arrays_that_it_reaches_eagerly(function, dtype):
    f = Counted(function)
    for layout in ("transposed", "contiguous", "transposed"):
        x = whole(3, 4, dtype=dtype, layout=layout)
        assert f(x).strides == function(x).strides


class Pair(NamedTuple):
    low: xp.Array
    high: xp.Array


def test_arguments_and_results_may_be_nested():
    @xp.fuse
    def f(pair, *, options):
        scale = options["scales"][0]
        return {"pair": Pair(pair.low * scale, pair.high + 1), "rest": [scale * 2, None, pair.low.ndim]}

    for scale in (2.0, 3.0):
        result = f(Pair(xp.ones(1), xp.zeros(1)), options={"scales": [scale]})
        assert (result["pair"].low.item(), result["pair"].high.item()) == (scale, 1)
        assert result["rest"] == [scale * 2, None, 1] and type(result["rest"][0]) is float


def test_a_fused_function_pickles_by_name():
    assert pickle.loads(pickle.dumps(Layer.apply)) is Layer.apply


@pytest.mark.parametrize("function", [accumulates, functools.partial(accumulates)])
def test_a_fused_function_without_a_name_of_its_own_pickles(function):
    assert values_of(pickle.loads(pickle.dumps(xp.fuse(function)))(xp.ones(1))) == [6]


def test_a_method_may_be_fused():
    for layer in (Layer(xp.asarray(2.0), 3.0), Layer(xp.asarray(4.0), 1.5)):
        assert layer.apply(xp.ones(())).item() == 6
    assert layer.apply.explain(xp.ones(())).startswith("fused: multiply, multiply")


@each("usm_type", USM_TYPES)
def test_results_are_placed_as_eager_ones_are(usm_type):
    queue = xp.Queue(xp.empty(0).device)
    x = xp.ones((3, 4), usm_type=usm_type, device=queue).T
    result = xp.fuse(lambda x: x * 2 + 1)(x)
    assert (result.usm_type, result.sycl_queue, result.strides) == (usm_type, queue, x.strides)
    with pytest.raises(xp.PlacementError, match=r"^add: "):
        xp.fuse(lambda x, y: x * 2 + y)(x, xp.ones(3))


def test_creation_follows_the_defaults_of_each_call():
    f = xp.fuse(lambda: xp.arange(3) * 2 + 1)
    for usm_type in USM_TYPES:
        with xp.defaults(device=xp.empty(0).device, usm_type=usm_type):
            assert f().usm_type == usm_type


def test_threads_trace_and_run_at_once():
    f = xp.fuse(lambda x, n: xp.sum(x * n + 1))
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda n: f(xp.ones(1000) * 2, n % 7).item(), range(200))
    assert list(totals) == [1000 * (2 * (n % 7) + 1) for n in range(200)]


def test_without_fp64_wide_integers_run_eagerly():
    script = """
        f, x = xp.fuse(lambda x: (x * 3 + 1) / 2 + 1), xp.arange(3)
        assert xp.to_numpy(f(x)).tolist() == [1.5, 3, 4.5] and f(x).dtype == xp.float32
        assert "fused" not in f.explain(x) and "eager" not in f.explain(xp.astype(x, xp.int32))
    """
    assert run_python(script, USMARRAY_MASK_FP64="1") == ""


@needs_disguise
def test_single_precision_programs_need_no_kernel_with_doubles():
    script = """
        x = xp.arange(4096, dtype=xp.float32)
        f = xp.fuse(lambda x: xp.sum(xp.astype(xp.sin(x) * 0 + x % 2, xp.int8) > 0))
        assert not x.device.has_fp64 and f.explain(x).startswith("fused") and f(x).item() == 2048
    """
    assert run_python(script, **disguised("single")) == ""
