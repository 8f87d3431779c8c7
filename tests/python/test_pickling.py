"""Pickles and copies, of arrays and devices."""

import copy
import pickle
from pathlib import Path

from helpers import DTYPES, USM_TYPES, assert_matches, each, host, new, values_of

import usmarray as xp


@each("usm_type", USM_TYPES)
def test_a_view_is_stored_as_its_elements(usm_type):
    view = xp.arange(6, usm_type=usm_type)[::-2]
    for twin in pickle.loads(pickle.dumps(view)), copy.deepcopy(view), copy.copy(view):
        assert (values_of(twin), twin.usm_type, twin.device) == ([5, 3, 1], usm_type, view.device)
        assert twin.data_ptr != view.data_ptr


@each("dtype", DTYPES)
def test_every_dtype_survives(dtype):
    x = new(dtype, (3, 4), "transposed")
    assert_matches(pickle.loads(pickle.dumps(x)), host(x))


def test_format_1_loads_also_without_its_device():
    x = pickle.loads((Path(__file__).parent / "samples/format_1_on_gpu_7.pickle").read_bytes())
    assert (values_of(x), x.dtype, x.usm_type) == ([5, 3, 1], xp.int16, "shared")


def test_devices_and_functions_are_stored_by_name():
    for item in *xp.devices(), xp.add, xp.sum:
        assert pickle.loads(pickle.dumps(item)) == item
