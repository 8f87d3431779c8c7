"""An operation whose output overlaps its inputs acts as if it had read them first."""

import numpy as np
from helpers import arrange, assert_matches, each, host, new, sample, values_of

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
