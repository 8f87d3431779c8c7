"""A fused function does whatever the undecorated one does."""

import asyncio
import contextlib
import copy
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import USM_TYPES, assert_as_eager, each, host, needs_cpu, new, values_of

import usmarray as xp

pytestmark = pytest.mark.usefixtures("queued")

N = 4096  # enough elements to be deferred


def whole(*shape, dtype=xp.float32, **options):
    return new(dtype, shape, whole=True, **options)


def holds(x, value):
    return bool(np.all(host(x) == value))


FUNCTIONS = {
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


@each("name", FUNCTIONS)
def test_functions_of_every_chapter(name):
    for shape in [(6, 7), (36, 40), (40, 36)]:
        assert_as_eager(FUNCTIONS[name], whole(*shape))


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


def swaps_halves(x):
    low, high = x[: N // 2], x[N // 2 :]
    low[...], high[...] = xp.copy(high), xp.copy(low)


def keeps_the_old_values(x):
    old, doubled = xp.copy(x), x * 2
    x += 1
    return old, doubled / xp.max(x * x), x - old


def repeats_an_expression_into_its_result(x):
    y = x + 1
    y[::-1] = x + 1
    return y, x * 2


def shifts_in_place(x):
    x[1:] += x[:-1]
    x[:-1] = x[1:] * 2 + 1
    x[::-1] = x + 1


@each(
    "function",
    [
        accumulates,
        fills_an_interior,
        writes_through_a_view,
        writes_with_functions,
        swaps_halves,
        keeps_the_old_values,
        repeats_an_expression_into_its_result,
        shifts_in_place,
    ],
)
def test_a_function_may_write_to_any_array(function):
    assert_as_eager(function, whole(N))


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


def writes_to_a_ravelled_column(x):
    y = x * 2
    y[:, 0].ravel()[...] = x[:, 0].ravel()[...] = 9
    return y


@each(
    "function",
    [
        updates_a_reshaped_array,
        updates_the_base_of_a_reshaped_array,
        fills_a_buffer,
        writes_to_a_mix_of_layouts,
        writes_to_a_ravelled_column,
    ],
)
@each("dtype", [xp.float32, xp.complex64])
@each("layout", ["transposed", "contiguous"])
def test_a_write_reaches_the_arrays_that_it_reaches_eagerly(function, dtype, layout):
    assert_as_eager(function, whole(60, 70, dtype=dtype, layout=layout))


def test_equal_results_are_separate_arrays():
    first, second = xp.fuse(lambda x: (x * 2 + 1, x * 2 + 1))(xp.ones(N))
    first += 1
    assert holds(second, 3)


def test_captured_values_are_read_at_each_call():
    model, gain = SimpleNamespace(weights=xp.ones(N)), 10
    f = xp.fuse(lambda x: x * model.weights + gain)
    assert holds(f(xp.ones(N)), 11)
    model.weights += 1
    gain = 20
    assert holds(f(xp.ones(N)), 22)
    model.weights = xp.zeros(N)
    assert holds(f(xp.ones(N)), 20)


def test_arguments_and_results_are_passed_as_they_are():
    arguments = xp.ones(N), 0.5, np.ones(3), [], (k for k in "ab")
    assert all(a is b for a, b in zip(xp.fuse(lambda *given: given)(*arguments), arguments, strict=True))


def test_the_sign_of_a_zero_is_kept():
    assert_as_eager(lambda x: (x * 0.0 * 2, x * -0.0 * 2), whole(N))


@pytest.mark.parametrize(
    "look",
    [
        lambda y: float(xp.max(y)),
        lambda y: 3 if xp.all(y == 3) else 0,
        lambda y: xp.zeros(xp.astype(y, xp.int8)[7]).size,
        lambda y: float(str(y[-1])),
        lambda y: xp.to_numpy(y)[-1],
        lambda y: np.asarray(y)[-1],
        lambda y: np.from_dlpack(y, device="cpu")[-1],
        lambda y: memoryview(y)[-1],
        lambda y: pickle.loads(pickle.dumps(y))[-1],
        lambda y: copy.deepcopy(y).tolist()[-1],
        lambda y: y[y > 0].size * 3 / N,
        lambda y: y.to_device(xp.Queue(y.device))[-1] + 0,
    ],
)
def test_a_function_may_look_at_values(look):
    assert xp.fuse(lambda x: look(x * 2 + 1))(xp.ones(N, usm_type="shared")) == 3


@each("when", ["before the call", "before the work", "after the work"])
def test_another_library_may_write_to_an_input(when):
    x = xp.ones(N, usm_type="shared")
    view = np.asarray(x) if when == "before the call" else None
    with xp.fusing():
        view = np.asarray(x) if when == "before the work" else view
        y = x * 2 + x
        view = np.asarray(x) if view is None else view
        view += 1
        x *= 2 + y * 0
        assert np.all(view == 4)
    assert holds(y, 3)


@needs_cpu
@each("exclusive", [False, True])
def test_host_data_is_copied_at_once(exclusive):
    a = np.ones(N)
    with xp.fusing(exclusive=exclusive):
        x = xp.asarray(a, device="cpu")
        a += 1
    assert holds(x, 1)


@needs_cpu
def test_our_own_write_is_no_breach_of_the_promise():
    a = np.ones(N)
    x, alias = xp.from_dlpack(a), xp.from_dlpack(a)
    with xp.fusing(exclusive=True):
        y = x * 2 + x
        alias += 1
    assert holds(y, 3)


@needs_cpu
def test_a_finalizer_that_a_flush_sets_off_sees_the_results():
    seen, a = [], np.ones(N)
    with xp.fusing(exclusive=True):
        x = xp.from_dlpack(a) * 2 + 1
        y = x[::-1] * 2
        weakref.finalize(a, lambda: seen.append(values_of(y)))
        del a
    assert seen == [[6] * N]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x * 2 + x[1:],
        lambda x: xp.astype(x, xp.int8) + 1000,
        lambda x: xp.full(N, 1000, dtype=xp.int8),
        lambda x: xp.max((x * 2)[:0]),
        lambda x: (x * 2)[xp.astype(x, xp.int64) + N],
        lambda x: xp.astype(x * 1j, xp.float32),
        lambda x: xp.broadcast_to(x * 2, (2, N)).__iadd__(1),
        lambda x: x * 2 + x.to_device(xp.Queue(x.device)),
    ],
)
def test_an_error_is_raised_at_its_line_even_if_the_result_is_unused(mistake):
    def function(x):
        y = x + 1
        try:
            mistake(x)
        except Exception as error:
            return type(error), str(error).partition("queue")[0], values_of(y)

    x = xp.ones(N)
    assert xp.fuse(function)(x) == function(x) is not None


def test_what_was_done_before_an_exception_stays_done():
    @xp.fuse
    def function(x):
        x += 1
        raise KeyError(x * 2 + 1)

    x = xp.ones(N)
    with pytest.raises(KeyError) as caught:
        function(x)
    assert holds(x, 2) and holds(caught.value.args[0], 5)


def test_an_array_that_does_not_fit_takes_no_other_with_it():
    x = xp.ones(N)
    with xp.fusing():
        y, vast = x * 2 + 1, xp.broadcast_to(x, (1 << 34, N)) + 1
        corner = vast[0] * 2
        x += 1
        with pytest.raises(MemoryError):
            xp.to_numpy(corner)
    assert holds(x, 2) and holds(y, 3)
    for lost in vast, corner:
        with pytest.raises(MemoryError):
            xp.sum(lost)
    with pytest.raises(MemoryError):
        xp.fuse(lambda: xp.broadcast_to(x, (1 << 34, N)) + 1)()


@each("mode", [contextlib.nullcontext, xp.fusing])
def test_another_thread_may_read_a_result_or_write_to_an_input(mode):
    def on_a_thread(work):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(mode()(work) if mode is xp.fusing else work).result()

    x = xp.ones(N)
    with xp.fusing():
        y = x * 2 + 1
        assert holds(on_a_thread(lambda: y * 2), 6)
        z = x * 4 + 1
        on_a_thread(lambda: x.__iadd__(1))
        x *= 2
        assert holds(on_a_thread(lambda: x + 1), 5)
    assert holds(z, 5)


def test_threads_trade_deferred_arrays():
    boxes, turn = [xp.zeros(N)] * 4, threading.Barrier(4)

    @xp.fuse
    def relay(me):
        for _ in range(100):
            received = boxes[me - 1]
            turn.wait(60)
            boxes[me] = received * 1 + 1
            turn.wait(60)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(relay, range(4)))
    assert all(holds(box, 100) for box in boxes)


def test_blocks_may_end_in_any_order_and_on_any_thread():
    def block(x):
        with xp.fusing():
            yield x * 2 + 1

    async def task(x, pauses):
        with xp.fusing():
            for _ in range(pauses):
                x = x + 1
                await asyncio.sleep(0)
        return x

    async def tasks():
        return await asyncio.gather(task(xp.ones(N), 1), task(xp.ones(N), 2))

    assert [values_of(x)[0] for x in asyncio.run(tasks())] == [2, 3]
    y = next(suspended := block(xp.ones(N)))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(suspended.close).result()
    before = xp.memory_stats().in_use
    z = y + 1
    assert xp.memory_stats().in_use == before + z.nbytes and holds(z, 4)


@each("usm_type", USM_TYPES)
def test_results_are_placed_as_eager_ones_are(usm_type):
    x = xp.ones((60, 70), usm_type=usm_type, device=xp.Queue(xp.empty(0).device)).T
    assert_as_eager(lambda x: (x * 2 + 1, xp.sum(x * 2 + 1, axis=0)), x)
    with xp.defaults(device=x.device, usm_type=usm_type):
        assert_as_eager(lambda: xp.ones(N) * 2 + 1)
