"""Pickles and copies, of arrays and devices."""

import copy
import pickle
import sys
from pathlib import Path

import pytest
from helpers import DTYPES, USM_TYPES, assert_matches, each, host, new, run, values_of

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


@each("dtype", DTYPES)
def test_protocol_5_sends_the_elements_out_of_band(dtype):
    x, buffers = new(dtype, (30, 40), "stepped"), []
    stored = pickle.dumps(x, protocol=5, buffer_callback=buffers.append)
    assert len(stored) < 300 and [buffer.raw().nbytes for buffer in buffers] == [x.nbytes]
    assert_matches(pickle.loads(stored, buffers=[bytes(buffer) for buffer in buffers]), host(x))


def test_a_later_format_is_refused():
    rebuild, (version, *fields) = xp.ones(1).__reduce__()
    with pytest.raises(ValueError, match=f"format {version + 1}; upgrade"):
        rebuild(version + 1, *fields)


def test_a_stored_sample_loads_also_without_its_device():
    x = pickle.loads((Path(__file__).parent / "samples/format_2_on_gpu_7.pickle").read_bytes())
    assert (values_of(x), x.dtype, x.usm_type) == ([5, 3, 1], xp.int16, "shared")


def test_devices_and_functions_are_stored_by_name():
    for item in *xp.devices(), xp.add, xp.sum, xp.hstack, xp.asarray, xp.Array.reshape, xp.Array.round:
        assert pickle.loads(pickle.dumps(item)) == item


def test_named_results_and_bound_methods_survive():
    x = xp.asarray([1.25, 1.25])
    assert values_of(pickle.loads(pickle.dumps(xp.unique_counts(x))).counts) == [2]
    assert values_of(pickle.loads(pickle.dumps(x.round))(1)) == [1.2, 1.2]
    assert pickle.loads(pickle.dumps(x.sum))() == 2.5


@each(
    "path",
    [
        "_statistics.sum",
        "_creation.zeros",
        "_data_types.astype",
        "_devices.synchronize",
        "_npy.load",
        "_padding.pad",
        "_conversion.asarray",
        "_sets.UniqueAll",
        "_sorting.TopK",
        "_numpy.reductions.std",
        "_numpy.indexing.take",
    ],
)
def test_the_paths_in_pickles_of_release_0_1_still_lead_somewhere(path):
    module, _, name = f"usmarray.{path}".rpartition(".")
    assert pickle.loads(f"c{module}\n{name}\n.".encode()).__name__ == name


def test_such_a_pickle_can_be_the_first_to_import_the_package():
    script = "import pickle; print(pickle.loads(b'cusmarray._creation\\nones\\n.')(2))"
    assert run([sys.executable, "-c", script]) == "[1. 1.]\n"


def test_compiled_methods_pickle():
    for method in xp.Array.item, xp.Array.to_device, xp.Array.sum:
        assert pickle.loads(pickle.dumps(method)) is method
