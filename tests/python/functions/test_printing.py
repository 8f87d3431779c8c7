"""str and repr."""

import itertools

import numpy as np
from helpers import EXCHANGEABLE_DTYPES, USM_TYPES, arrange, each, host, new

import usmarray as xp

SHAPES = [(), (0,), (2, 0), (5,), (3, 4), (2, 2, 3), (1000,), (1001,), (6, 200), (7, 200), (40, 3, 40)]


@each("options", [{}, {"precision": 2, "suppress": True, "linewidth": 40}, {"threshold": 5, "edgeitems": 1}])
def test_str_is_numpys(options):
    with np.printoptions(**options):
        for dtype, shape in itertools.product(EXCHANGEABLE_DTYPES, SHAPES):
            x = new(dtype, shape, "reversed")
            assert str(x) == str(host(x)), (dtype, shape)


def test_elements_that_are_not_shown_do_not_affect_the_format():
    a = np.ones(5000)
    a[[0, 3, 2500, -4, -1]] = np.nan, 1e30, 1e-30, -0.125, -np.inf
    assert str(arrange(a)) == str(a)


@each("usm_type", USM_TYPES)
def test_repr_names_dtype_device_and_usm_kind(usm_type):
    with xp.defaults(usm_type=usm_type):
        beginnings = {
            "Array([1., 2.], dtype=float32,": xp.asarray([1, 2], dtype=xp.float32),
            "Array(3, dtype=int64,": xp.asarray(3),
            "Array([], dtype=bool,": xp.empty(0, dtype=xp.bool),
            "Array([], shape=(0, 3), dtype=float64,": xp.empty((0, 3)),
            "Array([0, 0, 0, ..., 0, 0, 0], shape=(2000,), dtype=int8,": xp.zeros(2000, dtype=xp.int8),
            "Array([[1, 2],\n       [3, 4]], dtype=int64,": xp.asarray([[1, 2], [3, 4]]),
        }
    with np.printoptions(linewidth=200):
        for beginning, x in beginnings.items():
            assert repr(x) == f"{beginning} device='{x.device.str}', usm_type='{usm_type}')"


def test_repr_honours_print_options():
    with np.printoptions(precision=2):
        assert repr(xp.asarray([1 / 3])).startswith("Array([0.33],")


def test_bfloat16_prints():
    text = repr(xp.asarray([1.5, -2], dtype=xp.bfloat16))
    assert "1.5" in text and "-2" in text and "dtype=bfloat16" in text


def test_printing_fetches_only_what_it_shows():
    huge = xp.broadcast_to(xp.asarray(7), (2**24, 2**24))
    assert str(huge) == str(np.broadcast_to(7, huge.shape))
