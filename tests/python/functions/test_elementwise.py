"""Mixed operands, scalars, operators, out= and order=."""

import itertools
import operator

import numpy as np
import pytest
import reference
from helpers import (
    DTYPES,
    LAYOUTS,
    ONE_OF_EACH_SIZE,
    REALS,
    WRITABLE_LAYOUTS,
    arrange,
    assert_matches,
    check,
    each,
    host,
    new,
    sample,
    values_of,
)

import usmarray as xp

OPERATORS = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide",
    "mod": "remainder", "pow": "pow", "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift", "matmul": "matmul",
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater",
    "ge": "greater_equal",
}  # fmt: skip


@each("name", sorted(reference.BINARY))
def test_every_pair_of_dtypes(name):
    rows = [new(dtype, (3, 11), whole=name == "pow") for dtype in DTYPES]
    others = [new(dtype, (3, 11), LAYOUTS[i % 7], whole=name == "pow") for i, dtype in enumerate(DTYPES)]
    for x, y in itertools.product(rows, others):
        check(name, x, y)


@each("name", sorted(reference.BINARY))
def test_python_scalars_on_either_side(name):
    for dtype in DTYPES:
        x = new(dtype, (19,), whole=name == "pow")
        for scalar in True, 3, -2.5, 1.5 - 0.5j:
            check(name, x, scalar)
            check(name, scalar, x)


def test_where_promotes_arrays_and_scalars():
    condition, arrays = new(xp.bool, (4, 1)), [new(dtype, (9,)) for dtype in DTYPES]
    for x in arrays:
        for other in *arrays, True, 3, -2.5, 1j:
            check("where", condition, x, other)
            check("where", condition, other, x)


def test_clip_keeps_the_dtype_of_x():
    x = xp.asarray([-100, 0, 100], dtype=xp.int8)
    assert_matches(xp.clip(x, -1000, 50), np.int8([-100, 0, 50]))
    check("clip", xp.astype(x, xp.float32), xp.asarray([[-1.5], [0.5]]), xp.asarray(7.0))


def test_a_python_float_is_rounded_to_the_dtype_of_the_array():
    x = xp.asarray([0.1, 0.3], dtype=xp.float32)
    assert values_of(x == 0.1) == [True, False]
    assert_matches(x * 0.1, host(x) * 0.1)


def test_numpy_scalars_and_0d_arrays_keep_their_dtype():
    for dtype, scalar in itertools.product(DTYPES, [np.int16(3), np.float32(2.5), np.float64(0.1), np.True_]):
        x = new(dtype, (5,))
        check("add", x, scalar)
        check("add", xp.asarray(scalar), x)
        assert_matches(scalar + x, reference.expected("add", scalar, host(x)), f"{scalar!r} + {dtype}")


@each("dtype", ONE_OF_EACH_SIZE)
def test_every_pair_of_layouts_into_every_layout(dtype):
    inputs = [new(dtype, (9, 21), layout) for layout in LAYOUTS]
    for x, y, layout in itertools.product(inputs, inputs, WRITABLE_LAYOUTS):
        out = new(dtype, x.shape, layout)
        assert xp.subtract(x, y, out=out) is out
        assert_matches(out, host(x) - host(y), f"strides {x.strides} and {y.strides} into {out.strides}")


def test_operands_broadcast():
    shapes = [(), (1,), (5,), (4, 1), (1, 5), (4, 5), (3, 1, 1), (3, 1, 5), (0, 1, 1, 1)]
    for first, second in itertools.product(shapes, shapes):
        check("subtract", new(xp.float32, first), new(xp.float32, second))


@each("name", sorted(reference.UNARY | reference.BINARY))
def test_out_may_be_strided_or_an_input(name):
    dtype = xp.int32 if name in reference.BITWISE | {"gcd", "lcm"} else xp.float32
    operands = [new(dtype, (5, 7)) for _ in range(1 + (name in reference.BINARY))]
    want = reference.expected(name, *host(operands))
    outs = [new(want.dtype, (5, 7), "transposed")] + operands[:1] * (want.dtype == dtype)
    for out in outs:
        assert getattr(xp, name)(*operands, out=out) is out
        assert_matches(out, want, f"out with strides {out.strides}")


def test_out_is_cast_within_its_kind():
    for source, target in itertools.product(DTYPES, DTYPES):
        x, out = new(source, (11,)), new(target, (11,), "stepped")
        if np.can_cast(*(reference.computed(host(a)).dtype for a in (x, out)), "same_kind"):
            xp.add(x, x, out=out)
            want = reference.expected("add", host(x), host(x))
            assert_matches(out, reference.cast(want, target), f"{source} into {target}")
        else:
            with pytest.raises(TypeError, match=r"^add: "):
                xp.add(x, x, out=out)


def test_out_leaves_its_neighbours_alone():
    for dtype, start, n in itertools.product(ONE_OF_EACH_SIZE, [0, 1, 3, 16], [1, 15, 16, 17, 257]):
        want, x = sample(dtype, (300,)), new(dtype, (n,))
        base = arrange(want)
        xp.add(x, x, out=base[start : start + n])
        want[start : start + n] = host(x) + host(x)
        assert_matches(base, want, f"{n} of {dtype} from {start}")


def test_clip_and_where_take_out():
    x, out = xp.asarray([1.0, 5.0, 9.0]), xp.zeros(3)
    assert xp.clip(x, 2, 6, out=out) is out
    assert values_of(out) == [2, 5, 6]
    assert xp.where(x > 4, out, -x, out=out) is out
    assert values_of(out) == [-1, 5, 6]


def test_order_decides_the_layout_of_the_result():
    functions = [
        xp.negative,
        xp.copy,
        lambda x, **order: xp.add(x, x, **order),
        lambda x, **order: xp.clip(x, 0, 1, **order),
        lambda x, **order: xp.where(x > 0, x, 1, **order),
        lambda x, **order: xp.astype(x, xp.float64, **order),
        lambda x, **order: xp.asarray(x, copy=True, **order),
    ]
    x = xp.permute_dims(new(xp.float32, (4, 2, 3)), (1, 2, 0))
    for i, function in enumerate(functions):
        assert function(x).strides == (3, 1, 6), i
        for order, strides in {"K": (3, 1, 6), "C": (12, 4, 1), "F": (1, 2, 6)}.items():
            result = function(x, order=order)
            assert result.strides == strides, (i, order)
            assert_matches(result, host(function(xp.copy(x, order="C"))), f"function {i}, order {order}")


@each("method", OPERATORS)
def test_operators_are_the_functions(method):
    name, apply = OPERATORS[method], getattr(operator, f"__{method}__")
    dtype = xp.float64 if name == "divide" else xp.int32
    x, y = new(dtype, (4, 4), whole=True), new(dtype, (4, 4), whole=True)
    for operands in [(x, y)] if name == "matmul" else [(x, y), (x, 2), (2, y)]:
        assert_matches(apply(*operands), reference.expected(name, *host(operands)))
    if name not in reference.COMPARISONS:
        want = reference.expected(name, host(x), host(y))
        assert getattr(operator, f"__i{method}__")(x, y) is x
        assert_matches(x, want)


def test_unary_operators():
    x = new(xp.int16, (9,))
    for apply in operator.neg, operator.pos, operator.abs, operator.invert:
        assert_matches(apply(x), apply(host(x)), apply.__name__)


def test_operators_give_other_types_their_turn():
    class Other:
        def __radd__(self, left):
            return "reflected"

    assert xp.ones(2) + Other() == "reflected"


@each("dtype", REALS)
@each("name", ["modf", "frexp"])
def test_both_results_are_right_for_special_values_and_many_tiles(name, dtype):
    info = xp.finfo(dtype)
    special = [0.0, -0.0, -3.0, np.inf, -np.inf, np.nan, info.max, info.smallest_normal / 4]
    special += [info.smallest_normal, -float(info.smallest_normal) * float(info.eps)]
    a = np.concat([np.array(special).astype(dtype), sample(dtype, (70001,))])
    for layout in "contiguous", "reversed", "offset":
        check(name, arrange(a, layout))


def test_two_results_go_to_their_outs_even_if_one_is_the_operand():
    a = sample("float32", (3, 5000))
    for which in 0, 1:
        x, other = arrange(a), xp.empty((2, *a.shape), dtype=xp.float64)
        outs = (x, other) if which == 0 else (other, x)
        results = xp.modf(x, out=outs)
        assert all(result is out for result, out in zip(results, outs, strict=True))
        assert_matches(x, np.modf(a)[which])
        assert_matches(other, np.broadcast_to(np.modf(a)[1 - which].astype(float), other.shape))


def test_a_bad_second_out_leaves_the_first_unwritten():
    first = xp.zeros(3)
    with pytest.raises(TypeError, match=r"^modf: "):
        xp.modf(xp.full(3, 1.5), out=(first, xp.zeros(3, dtype=xp.int32)))
    assert_matches(first, np.zeros(3))


def test_three_operands_broadcast_and_fma_rounds_once():
    x = xp.full((2, 1), 1 + 2**-12, dtype=xp.float32)
    assert_matches(xp.fma(x, x, -xp.ones(3, dtype=xp.float32)), np.full((2, 3), 2**-11 + 2**-24, "float32"))
    assert_matches(xp.fma(2, x, 1), 2 * host(x) + 1)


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
