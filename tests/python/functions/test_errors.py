"""A wrong argument gets NumPy's exception, in a message that starts with the function's name."""

import numpy as np
import pytest
import reference
from helpers import each, statements
from numpy.exceptions import AxisError

import usmarray as xp

# `x` is a (3, 4) float64 array, `v` its first row, `i` is [0, 1] and `z` is [1j].
CALLS = {
    ValueError: """
        add(x, x.T); add(x, x, out=v); add(v, v, order="Z"); where(x > 0, x, x.T); clip(x, x.T)
        zeros(-1); ones((2, -3)); empty(2, order="Z"); empty(2, usm_type="pinned"); eye(-1)
        arange(0, float("inf")); asarray([[1], [2, 3]]); asarray([1], copy=False)
        asarray(x, dtype=xp.int8, copy=False); meshgrid(v, indexing="yx"); linspace(0, 1, -1)
        reshape(x, (5, -1)); reshape(x, (-1, -1)); reshape(x, (13,)); reshape(x.T, (12,), copy=False)
        broadcast_to(x, (4,)); broadcast_to(v, (-1, 4)); broadcast_arrays(x, i); broadcast_shapes((2,), (3,))
        concat([]); concat([x, v]); concat([x, x.T]); stack([]); stack([x, x.T]); squeeze(x, axis=0)
        permute_dims(x, (0,)); permute_dims(x, (0, 0)); moveaxis(x, (0, 1), (0,)); matrix_transpose(v)
        flip(x, axis=(0, 0)); roll(x, (1, 2, 3), axis=(0, 1)); tile(x, (-1,)); unstack(x[0, 0])
        repeat(x, -1); repeat(v, i); repeat(i, i - 1); sum(x, axis=(0, -2)); argmax(x[:0]); min(x[:0], axis=0)
        cumulative_sum(x); diff(x, n=-1); diff(x[0, 0]); nonzero(x[0, 0]); bincount(i - 1); bincount(i[None])
        bincount(i, weights=v); bincount(i, minlength=-1); searchsorted(x, v); searchsorted(v, v, side="up")
        top_k(v, 5); top_k(v, -1); top_k(v, 1, mode="middle"); take(v, i, mode="fold"); take_along_axis(x, i)
        put(v, i, v); place(v, v > -1, v[:0]); place(v, i > 0, v); matmul(x, x); matmul(x, x[0, 0])
        matmul(xp.ones((2, 3, 3)), xp.ones((4, 3, 3))); vecdot(x, i); tensordot(x, x, axes=1); allclose(x, i)
        isdtype(xp.int8, "whole"); finfo(xp.int8); iinfo(xp.float32); var(x, correction=1, ddof=1)
        pad(x, -1); pad(x, 1.5); pad(x, [1, 2, 3]); pad(x, 1, "mean"); pad(x[:0], 1, "edge")
        hstack([x, v]); hstack([]); vstack([x, i]); concatenate([x], out=v); dot(x, x); ptp(x[:0]); trace(v)
        split(v, 3); around(x, 400); quantile(x, 2); isclose(x, i); cumsum(v, out=x)
        concat([x, 1.0]); hstack([x, 1]); ravel(x, "Z"); array([[1], []])
    """,
    TypeError: """
        add(x, np.ones(4)); add(x, ["1"]); add(x, None); exp("1"); add(x, x, out=np.ones((3, 4)))
        add(i, 0.5, out=i); sum(x, axis=1.5); sum(np.ones(3)); floor(z); bitwise_and(x, x); negative(x > 0)
        astype(z, xp.float64); astype(z, xp.int8); zeros(2.5); zeros(2, dtype="U3"); zeros(2, dtype=object)
        asarray(np.array(["a"])); asarray(object()); full(2, 1j, dtype=xp.float32); take(x, v); bincount(v)
        repeat(v, v); concat([x, None]); where(x > 0, x); pad(np.ones(1), 1); fabs(z); var(x, dtype=xp.int8)
        hstack([x, np.ones((3, 1))]); sum(); sum(x=x); sum(x, 0, axis=0); sum(x, start=1); add(x, x, x, x)
        put([1, 2], i, 0)
    """,
    IndexError: "take(v, i + 3); take(v[:0], i); take_along_axis(v, i - 5); put(v, i + 3, v[:2])",
    OverflowError: """
        add(i, 2**63); asarray([300], dtype=xp.int8); asarray(-1, dtype=xp.uint8)
        full(2, 256, dtype=xp.uint8)
    """,
    AxisError: """
        concat([x, x], axis=2); stack([x, x], axis=3); expand_dims(x, axis=-4); moveaxis(x, 2, 0)
        swapaxes(x, 0, 2); permute_dims(x, (0, 2)); roll(x, 1, axis=2); repeat(x, 2, axis=2)
        take(x, i, axis=2); top_k(x, 1, axis=2); take_along_axis(v, i, axis=1); put(x, i, v[0], axis=2)
        vecdot(x, x, axis=-3); size(x, 2); array_split(x, 2, 2); nanmedian(x, 2); cumsum(x, 2)
        trace(x, 0, 0, 2)
    """,
}
STATEMENTS = {
    IndexError: """
        x[3]; x[0, -5]; x[0, 0, 0]; x[..., ...]; x[1.5]; x["a"]; x[v]; x[i > 0]; x[i, [0, 1, 2]]; x[2**70]
        x[[3]] = 1; x[i > 0] = 1; x[xp.asarray(3), i[:0]]
    """,
    ValueError: """
        x[::0]; x[0] = x; x[i] = i; x[x > -1] = v; v += x; bool(x); x.item(); v.mT; int(xp.asarray(np.nan))
        x.__array_namespace__(api_version="2001.01")
    """,
    TypeError: """
        i += 0.5; i /= 2; x + np.ones(4); np.ones(4) + x; len(x[0, 0]); list(x[0, 0]); hash(x); float(x)
        float(z[0]); range(x[0, 0]); x[1.5:]; v[0] = 1j; np.ones(4) == x
    """,
    OverflowError: "i[0] = 2**63; int(xp.asarray(np.inf))",
}


def cases(table):
    return [pytest.param(error, code, id=code) for error, text in table.items() for code in statements(text)]


def run(code):
    x = xp.ones((3, 4))
    exec(code, {"np": np, "xp": xp, "x": x, "v": x[0], "i": xp.arange(2), "z": xp.asarray([1j])})


@pytest.mark.parametrize(("error", "code"), cases(CALLS))
def test_bad_calls(error, code):
    with pytest.raises(error, match=f"^{code.partition('(')[0]}: "):
        run(f"xp.{code}")


@pytest.mark.parametrize(("error", "code"), cases(STATEMENTS))
def test_bad_uses_of_an_array(error, code):
    with pytest.raises(error):
        run(code)


@each(
    "name",
    sorted(
        reference.REDUCTIONS
        | reference.words("median cumulative_sum cumulative_prod sort argsort flip squeeze unstack diff")
    ),
)
def test_an_axis_out_of_range_is_named(name):
    for axis in 7, -3:
        with pytest.raises(AxisError, match=f"^{name}: .*{axis}"):
            getattr(xp, name)(xp.ones((3, 4)), axis=axis)


def test_messages_show_the_offending_values():
    with pytest.raises(ValueError, match=r"^reshape: cannot fit 12 elements into shape \(5, -1\)"):
        run("xp.reshape(x, (5, -1))")
    with pytest.raises(ValueError, match=r"^add: .*\(3, 4\).*\(4, 3\)"):
        run("x + x.T")
    with pytest.raises(TypeError, match=r"^floor: .*complex128"):
        run("xp.floor(z)")


def test_a_wrong_call_is_shown_the_signature():
    with pytest.raises(
        TypeError, match=r"^flip: there is no keyword 'axes'; call it as flip\(x, /, axis=None\)$"
    ):
        run("xp.flip(x, axes=0)")


@each(
    "code", ["x.round(400)", "x.flatten('Z')", "x.std(2)", "x.put([0], 1j)", "x.sort(2)", "x.fill([[1, 2]])"]
)
def test_a_method_names_its_errors(code):
    with pytest.raises((TypeError, ValueError), match=f"^{code[2:].partition('(')[0]}: [^:]*$"):
        run(code)


def test_an_error_has_one_name_and_leaves_it_to_no_later_call():
    with pytest.raises(ValueError, match=r"^hstack: [^:]*$"):
        run("xp.hstack([x, x.T])")
    with pytest.raises(ValueError, match=r"^add: [^:]*$"):
        run("x + x.T")


@each("code", ["vstack(e)", "hstack(e)", "concatenate(e)", "array_split(v, e)", "quantile(v, 'half')"])
def test_an_argument_is_checked_before_it_is_walked(code):
    """`e` has more rows than fit in memory."""
    with pytest.raises((MemoryError, ValueError), match=f"^{code.partition('(')[0]}: "):
        run(f"e = xp.empty((2**40, 0)); xp.{code}")


def test_running_out_of_memory_can_be_survived():
    with pytest.raises(MemoryError):
        xp.empty(2**50, dtype=xp.int8)
    assert int(xp.sum(xp.arange(4))) == 6


def test_a_third_argument_of_sort_is_not_taken_for_descending():
    with pytest.raises(ValueError, match=r"^sort: kind is True"):
        xp.sort(xp.ones(3), -1, True)


def test_a_missing_array_is_reported_as_missing():
    with pytest.raises(TypeError, match=r"^ravel.*missing"):
        xp.ravel()


def test_numpys_unknown_keywords_come_with_a_remedy():
    for call in lambda x: np.zeros_like(x, subok=False), lambda x: np.clip(x, 0, 1, casting="no"):
        with pytest.raises(TypeError, match=r"does not take the keyword .* to_numpy"):
            call(xp.ones(3))
