"""What a fused function launches, allocates and holds."""

import dataclasses
import functools
import gc
import inspect
import pickle
import weakref

import numpy as np
import pytest
from helpers import assert_as_eager, disguised, each, isolated, needs_disguise, new, run_python, values_of

import usmarray as xp

pytestmark = pytest.mark.usefixtures("queued")


def whole(*shape, dtype=xp.float32, **options):
    """Sums of these are exact in any order."""
    return new(dtype, shape, whole=True, **options)


def kernels(function, *args):
    """The lines of `explain`, for a function that is also compared with the eager one."""
    return assert_as_eager(function, *args).explain(*args).splitlines()


def test_a_function_that_fuses_its_own_steps_joins_the_callers_kernel():
    assert len(kernels(lambda x: xp.where(xp.isclose(x * 2, x), x, 0) + 1, whole(200_000))) == 1


def test_a_chain_with_a_reduction_is_one_kernel():
    @xp.fuse
    def distance(a, b, scale):
        """Sums the lengths of (a, b)."""
        return xp.sum(xp.sqrt(a * a + b * b) * scale, axis=-1)

    a, b = xp.asarray([[3.0, 5.0], [8.0, 0.0]] * 500), xp.asarray([[4.0, 12.0], [15.0, 1.0]] * 500)
    assert values_of(distance(a, b, 0.5)) == [9] * 1000
    assert distance.explain(a, b, 0.5) == (
        "fused: multiply, multiply, add, sqrt, multiply, sum (reads 2 arrays, writes 1)"
    )
    assert (distance.__name__, distance.__doc__) == ("distance", "Sums the lengths of (a, b).")
    assert list(inspect.signature(distance).parameters) == ["a", "b", "scale"]


@isolated()
def test_a_block_is_fused_and_what_follows_is_not():
    x = xp.ones(1 << 20)
    with xp.fusing():
        y = xp.fuse(lambda: x * 2)() + 1
        assert xp.memory_stats().in_use == x.nbytes
    assert xp.memory_stats().in_use == 2 * x.nbytes and xp.memory_stats().peak < 2.1 * x.nbytes
    z = y * 2
    assert xp.memory_stats().in_use == 3 * x.nbytes and xp.all(z == 6)


def test_an_expression_that_occurs_twice_takes_one_of_the_eight_slots():
    def function(x):
        terms = [x * 2 + 1 for _ in range(12)]
        return sum(terms) * sum(terms[::-1])

    assert len(kernels(function, whole(4096))) == 1


def test_unconnected_work_has_kernels_of_its_own():
    assert len(kernels(lambda a, b: (a * 2 + 1, b * 2 + 1), whole(64, 64), whole(64, 64).T)) == 2


def test_cheap_variables_are_stored_only_if_they_are_used_again():
    def function(x, again):
        a = x - 1
        b = a * a + x
        return [xp.sort(b * a), *(xp.sort(b * k * k) for k in range(again))]

    sort, x = "eager: sort", whole(4096)
    first = ["fused: subtract, multiply, add, multiply (reads 1 array, writes 1)", sort]
    assert kernels(function, x, 0) == first
    assert kernels(function, x, 2) == [
        *first,
        *("fused: subtract, multiply, add, multiply, multiply (reads 1 array, writes 3)", sort),
        *("fused: multiply, multiply (reads 1 array, writes 1)", sort),
    ]


def test_a_costly_variable_is_computed_once():
    def function(x):
        e = xp.exp(x)
        return e / float(xp.max(e * 2))

    assert "".join(kernels(function, whole(4096))).count("exp") == 1


def test_small_integers_run_eagerly_where_that_is_faster():
    assert kernels(lambda x: (x + 1) * x, whole(1 << 22, dtype=xp.int8)) == ["eager: add", "eager: multiply"]


def test_what_cannot_fuse_splits_the_program():
    assert kernels(lambda x: xp.abs(xp.sort(x * 2 + 1).T @ x * 1j) * 3 - 1, whole(64, 64)) == [
        "fused: multiply, add (reads 1 array, writes 1)",
        *(f"eager: {name}" for name in ("sort", "matmul", "multiply", "abs")),
        "fused: multiply, subtract (reads 1 array, writes 1)",
    ]


def test_reading_an_input_elsewhere_splits_nothing():
    assert kernels(lambda x: (x * 2 + xp.roll(x, 1)) * float(x[0]), whole(4096))[-1] == (
        "fused: multiply, add, multiply (reads 2 arrays, writes 1)"
    )


def test_a_view_of_a_result_does_not_store_the_variables():
    def function(x):
        gap = x - 1
        return xp.sum(gap * gap, axis=1)[::-1, None] * 2

    assert kernels(function, whole(2000, 3)) == [
        "fused: subtract, multiply, sum (reads 1 array, writes 1)",
        "eager: multiply",
    ]


def test_small_arrays_run_eagerly():
    assert kernels(lambda x: x * 2 + 1, whole(100)) == ["eager: multiply", "eager: add"]


def test_a_small_operand_is_computed_at_its_own_shape():
    def function(x, row, t):
        return x * xp.cos(t) + xp.exp(row * 2)

    assert kernels(function, whole(9, 2000), whole(2000), whole()) == [
        "eager: cos",
        "fused: multiply, exp (reads 1 array, writes 1)",
        "fused: multiply, add (reads 3 arrays, writes 1)",
    ]


def test_updates_in_place_are_one_kernel():
    def momentum(w, v, g):
        v *= 0.5
        v += g
        v[v > 3] = 0
        w -= 0.25 * v

    [kernel] = kernels(momentum, *(whole(4096) for _ in range(3)))
    assert kernel.endswith("(reads 3 arrays, writes 2)")


def test_a_new_array_is_filled_and_updated_in_one_kernel():
    def accumulate(x):
        total = xp.zeros_like(x)
        for k in range(2):
            total += x * k
        return total

    assert kernels(accumulate, whole(4096)) == [
        "fused: zeros_like, multiply, add, multiply, add (reads 1 array, writes 1)"
    ]


def test_a_stencil_fuses_up_to_its_store():
    def in_place(u):
        u[1:-1] = (u[2:] + u[:-2]) * 0.5

    def back_and_forth(u, v):
        for _ in range(2):
            v[1:-1] = (u[2:] + u[:-2]) * 0.5 + u[1:-1]
            u[1:-1] = (v[2:] + v[:-2]) * 0.5 + v[1:-1]

    assert kernels(in_place, whole(4096)) == [
        "fused: add, multiply (reads 2 arrays, writes 1)",
        "eager: __setitem__",
    ]
    assert (
        kernels(back_and_forth, whole(4096), whole(4096))
        == ["fused: add, multiply, add, __setitem__ (reads 3 arrays, writes 1)"] * 4
    )


def many_values_at_once(x):
    terms = [x * k + 1 for k in range(40)]
    return sum(terms) * sum(term * term for term in terms)


def long_chain(x):
    for k in range(1500):
        x = xp.abs(x - k)
    return x


@each("function", [many_values_at_once, long_chain])
def test_what_does_not_fit_splits_the_program(function):
    assert sum(line.startswith("fused") for line in kernels(function, whole(1999))) > 1


def test_shared_memory_is_fused_on_a_promise():
    x = whole(4096, usm_type="shared")
    view = np.asarray(x)
    exclusive = xp.fuse(exclusive=True)(lambda x: x * 2 + x)
    assert xp.fuse(lambda x: x * 2 + x).explain(x) == "eager: multiply\neager: add"
    assert exclusive.explain(x) == "fused: multiply, add (reads 1 array, writes 1)"
    assert values_of(exclusive(x)) == (view * 3).tolist()


@each("export", [np.asarray, xp.Array.__dlpack__])
def test_memory_is_fused_again_once_it_is_no_longer_shared(export):
    x, f = whole(4096, usm_type="shared"), xp.fuse(lambda x: x * 2 + x)
    exported = export(x)
    assert "fused" not in f.explain(x)
    del exported
    assert "eager" not in f.explain(x)


@isolated()
def test_temporaries_are_not_allocated():
    x = xp.ones((64, 1 << 18), dtype=xp.float32)
    total = xp.fuse(lambda x: xp.sum(xp.sqrt(x * x + 3 * x) + 1))(x)
    assert total.item() == 3 * x.size and xp.memory_stats().peak < 1.3 * x.nbytes


@dataclasses.dataclass
class Layer:
    weights: xp.Array

    @xp.fuse
    def apply(self, x, n):
        return x * self.weights + n


def test_nothing_is_held_after_a_call():
    before = xp.memory_stats().in_use
    layer = Layer(xp.ones(4096))
    for n in range(250):
        layer.apply(layer.weights, n)
    assert layer.apply.explain(layer.weights, 0).startswith("fused: multiply, add")
    instance = weakref.ref(layer)
    del layer
    gc.collect()
    assert instance() is None and xp.memory_stats().in_use == before


def test_a_fused_method_is_like_any_other():
    layer = Layer(xp.ones(1))
    assert layer.apply == weakref.WeakMethod(layer.apply)() != Layer(layer.weights).apply
    assert (layer.apply.__name__, layer.apply.__self__ is layer) == ("apply", True)
    loaded = pickle.loads(pickle.dumps(layer.apply))
    assert loaded(loaded.__self__.weights, 2).item() == 3


def test_a_fused_function_pickles_by_name():
    assert pickle.loads(pickle.dumps(Layer.apply)) is Layer.apply


@pytest.mark.unsanitized
def test_the_fused_functions_of_a_script_go_to_workers():
    pytest.importorskip("joblib")
    script = """
        import joblib, pickle
        @xp.fuse
        def halved(x, *, times=2):
            return halved(x / 2, times=times - 1) if times else x
        class Model:
            @xp.fuse
            def step(self, x):
                return halved(x) + 1
        calls = [halved, Model().step]
        print([pickle.loads(pickle.dumps(call))(xp.ones(())).item() for call in calls])
        print([x.item() for x in joblib.Parallel(2)(joblib.delayed(call)(xp.ones(())) for call in calls)])
    """
    assert run_python(script) == "[0.25, 1.25]\n" * 2


@pytest.mark.parametrize("function", [long_chain, functools.partial(long_chain)])
def test_a_fused_function_without_a_name_of_its_own_pickles(function):
    x = xp.ones(1)
    assert pickle.loads(pickle.dumps(xp.fuse(function)))(x) == function(x)


def test_only_a_function_can_be_fused():
    with pytest.raises(TypeError, match=r"^fuse: expected a function"):
        xp.fuse(3)


def test_without_fp64_wide_integers_run_eagerly():
    script = """
        f, x = xp.fuse(lambda x: (x * 3 + 1) / 2 + 1), xp.arange(4096)
        assert f(x)[:3].tolist() == [1.5, 3, 4.5] and f(x).dtype == xp.float32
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
