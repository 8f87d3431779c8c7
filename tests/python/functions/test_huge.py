"""Arrays whose positions do not fit 32 bits. They are zero but for a few marks."""

import numpy as np
import pytest
from helpers import copied, isolated, needs_cpu, on_cpu, values_of

import usmarray as xp

pytestmark = pytest.mark.unsanitized

ROW = 65537
BOUNDS = [2**31] if on_cpu() else [2**31, 2**32]


class Huge:
    def __init__(self, bound):
        self.rows = bound // ROW + 3
        self.size = self.rows * ROW
        self.places = [5, bound // 2 + 1, bound - 1, bound, bound + ROW + 7, self.size - 2]
        self.marks = [1, 2, 3, 4, 9, 6]
        self.x = xp.zeros(self.size, dtype=xp.uint8)
        for place, mark in zip(self.places, self.marks, strict=True):
            self.x[place] = mark
        self.matrix = xp.reshape(self.x, (self.rows, ROW))

    def assert_marked(self, y, marks=None, places=None):
        """By single elements and one count, so that no other kernel has to be right."""
        flat = xp.reshape(y, (-1,), copy=False)
        assert [flat[place].item() for place in places or self.places] == (marks or self.marks)
        assert int(xp.count_nonzero(flat)) == len(self.marks)


@pytest.fixture(scope="module", params=BOUNDS)
def huge(request):
    if xp.empty(0).device.memory < 7 * BOUNDS[-1]:
        pytest.skip("too little memory")
    yield Huge(request.param)
    xp.release_memory()


@needs_cpu
@isolated(USMARRAY_DEVICE="cpu", USMARRAY_POOL="")
def test_one_array_may_take_most_of_the_memory():
    """Its pages are never touched, but for those at the ends. It must not run beside the huge arrays."""
    x = xp.empty(xp.Device("cpu").memory * 6 // 10, dtype=xp.int8)
    x[:2], x[-2:] = 1, 2
    assert values_of(x[:2] + x[-2:]) == [3, 3]


def test_elementwise(huge):
    doubled = [2 * mark for mark in huge.marks]
    huge.assert_marked(huge.x + huge.x, doubled)
    huge.assert_marked(huge.matrix * xp.full(ROW, 2, dtype=xp.uint8), doubled)
    huge.assert_marked(xp.fuse(lambda a: copied(a * 3 - a))(huge.x), doubled)


def test_copies(huge):
    huge.assert_marked(xp.astype(huge.x, xp.int16))
    huge.assert_marked(xp.copy(huge.x[::-1]), places=[huge.size - 1 - place for place in huge.places])
    transposed = [place % ROW * huge.rows + place // ROW for place in huge.places]
    huge.assert_marked(xp.copy(huge.matrix.T, order="C"), places=transposed)
    huge.assert_marked(xp.roll(huge.x, 1), places=[place + 1 for place in huge.places])


def test_transfers(huge):
    a = xp.to_numpy(huge.x)
    assert a[huge.places].tolist() == huge.marks and np.count_nonzero(a) == len(huge.marks)
    huge.assert_marked(xp.asarray(a))


def test_reductions(huge):
    assert (
        int(xp.sum(huge.x)) == int(xp.fuse(lambda a: xp.sum(copied(a + a)) // 2)(huge.x)) == sum(huge.marks)
    )
    assert int(xp.argmax(huge.x)) == huge.places[4]
    assert int(xp.argmax(huge.x[::-1])) == huge.size - 1 - huge.places[4]
    assert int(xp.count_nonzero(huge.x == 0)) == huge.size - len(huge.marks)
    for axis, lines in enumerate([np.remainder(huge.places, ROW), np.floor_divide(huge.places, ROW)]):
        expected = np.bincount(lines, huge.marks, huge.matrix.shape[1 - axis])
        assert values_of(xp.sum(huge.matrix, axis=axis)) == expected.tolist()


def test_scans(huge):
    """In half precision, which takes little memory and whose sums of the marks are exact."""
    totals = xp.cumulative_sum(huge.x, dtype=xp.float16)
    assert [float(totals[place]) for place in huge.places] == np.cumsum(huge.marks).tolist()
    assert [float(totals[place - 1]) for place in huge.places] == np.cumsum([0, *huge.marks[:-1]]).tolist()
    del totals
    for axis in 0, 1:
        last = xp.moveaxis(xp.cumulative_sum(huge.matrix, axis=axis, dtype=xp.float16), axis, 0)[-1]
        assert values_of(last) == values_of(xp.sum(huge.matrix, axis=axis))
        del last


def test_masks(huge):
    assert values_of(xp.nonzero(huge.x)[0]) == huge.places
    assert values_of(huge.x[huge.x > 0]) == huge.marks
    nearly_all = huge.x[huge.x != 1]
    assert nearly_all.size == huge.size - 1
    assert [nearly_all[place - 1].item() for place in huge.places[1:]] == huge.marks[1:]


def test_index_arrays(huge):
    rows, columns = np.divmod(huge.places, ROW)
    assert values_of(huge.x[huge.places]) == values_of(huge.matrix[rows, columns]) == huge.marks
    huge.assert_marked(xp.take(huge.matrix, xp.arange(huge.rows), axis=0))
    y = xp.zeros_like(huge.matrix)
    y[rows, columns] = huge.marks
    huge.assert_marked(y)
    y[...] = 0
    y[xp.arange(huge.rows)] = huge.matrix
    huge.assert_marked(y)


def test_repeated_indices(huge):
    y = xp.zeros(10, dtype=xp.uint8)
    y[huge.x[1:]] = huge.x[:-1]  # the last zero follows the last mark, and the mark 4 the mark 3
    assert values_of(y) == [6, 0, 0, 0, 3, 0, 0, 0, 0, 0]


def test_sorts(huge):
    ordered = xp.sort(huge.x)
    huge.assert_marked(ordered, sorted(huge.marks), range(huge.size - len(huge.marks), huge.size))
    assert int(xp.searchsorted(ordered, xp.asarray(9, dtype=xp.uint8))) == huge.size - 1


def test_argmax_finds_a_bool_beyond_2_to_the_31():
    b = xp.zeros(2**31 + 8, dtype=xp.bool)
    b[2**31 + 3] = True
    index = int(xp.argmax(b))
    del b
    xp.release_memory()
    assert index == 2**31 + 3
