"""Small objects that stand for more than any memory holds get their error at once."""

import re
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import isolated

import usmarray as xp


def doubled(item, times):
    for _ in range(times):
        item = [item, item]
    return item


class Tree(Sequence):
    """A sequence that makes up new children without end."""

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return (Tree(), Tree())[index]


def refusals():
    cycle, x = [], xp.ones(3)
    cycle += [cycle, cycle]
    left, right = [1], [1]
    for _ in range(24):
        left, right = [left, right], [right, left]
    wide = doubled(1, 60)

    yield ValueError, "asarray: .*contain themselves", lambda: xp.asarray(cycle)
    yield ValueError, "asarray: .*deeper than 64", lambda: xp.asarray(doubled(1, 65))
    yield ValueError, "asarray: .*deeper than 64", lambda: xp.asarray(Tree())
    yield ValueError, "asarray: .*ragged", lambda: xp.asarray([left, doubled([1, 2], 24)])
    yield TypeError, "asarray: .*of a str", lambda: xp.asarray([left, doubled(["1"], 24)])
    for endless in wide, doubled([], 60), doubled(x, 60), [1, wide], range(2**60), [range(2**30)] * 2**20:
        yield MemoryError, "asarray: sequences of shape", lambda endless=endless: xp.asarray(endless)
    yield MemoryError, "asarray: ", lambda: x[wide]
    yield IndexError, "__getitem__: ", lambda: x[[None, wide]]
    yield MemoryError, "asarray: ", lambda: xp.add(x, wide)
    yield ValueError, "zeros: ", lambda: xp.zeros(range(2**60))
    yield ValueError, "sum: ", lambda: xp.sum(x, axis=range(2**60))
    interface = x.__sycl_usm_array_interface__ | {"shape": wide}
    yield (
        ValueError,
        "asarray: 'shape'",
        lambda: xp.asarray(SimpleNamespace(__sycl_usm_array_interface__=interface)),
    )


def test_the_differences_of_an_empty_array_take_no_steps():
    assert xp.diff(xp.ones((0, 2**40)), n=2**39).shape == (0, 2**39)
    assert xp.diff(xp.broadcast_to(xp.ones(1), (2**40,)), n=2**40).shape == (0,)


def peak_kib():
    """Unlike getrusage's, it does not start from the parent's."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@isolated()
def test_endless_input_is_refused_in_bounded_memory():
    xp.ones(1)
    before = peak_kib()
    for error, message, call in refusals():
        with pytest.raises(error, match=f"^{message}"):
            call()
    assert peak_kib() - before < 200_000
