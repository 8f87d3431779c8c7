"""Sizes and numbers at the ends of their range get an answer or an error."""

import numpy as np
import pytest
from helpers import values_of

import usmarray as xp


def test_a_size_that_overflows_is_refused():
    for shape, dtype in ((2**32, 2**32), xp.int8), (2**61, xp.float64):
        with pytest.raises(ValueError, match=r"^empty: "):
            xp.empty(shape, dtype=dtype)
    with pytest.raises(ValueError, match=r"^broadcast_to: "):
        xp.broadcast_to(xp.ones(1), (2**32, 2**32))
    with pytest.raises(ValueError, match=r"^reshape: "):
        xp.reshape(xp.ones(0), (2**32, 2**32))


def test_an_empty_axis_reduces_only_with_an_identity():
    x = xp.empty((0, 3))
    assert xp.max(x, axis=1).shape == (0,)
    assert values_of(xp.sum(x, axis=0)) == [0, 0, 0]
    with pytest.raises(ValueError, match=r"^max: "):
        xp.max(x, axis=0)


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
        x.__eq__(np.arange(1, 3))
    for key in 2**70, [2**70], ["a"]:
        with pytest.raises(IndexError, match=r"^__getitem__: "):
            x[key]
