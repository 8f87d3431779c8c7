"""python -m usmarray. tests/wheel has the cases that take an installation to break."""

import sys

import pytest
from helpers import BUILD, run, run_python

import usmarray as xp

pytestmark = pytest.mark.unsanitized

COMMAND = [sys.executable, "-m", "usmarray"]


def test_every_device_is_listed_and_checked():
    output = run(COMMAND, timeout=600)
    assert "kernels: CPU (AVX2, AVX-512)" in output and f"default device: {xp.empty(0).device}" in output
    assert all(f"\n{device}: {device.name}" in output for device in xp.devices())
    assert output.count("\n  ok\n") == len(xp.devices())


def test_a_setting_that_hides_the_devices_is_named():
    output = run(COMMAND, status=1, ONEAPI_DEVICE_SELECTOR="hip:*")
    assert "CPU: none\n  ONEAPI_DEVICE_SELECTOR is 'hip:*'; unset it" in output


def test_a_default_device_that_does_not_exist_is_named():
    assert 'USMARRAY_DEVICE: nothing matches "gpu:99"' in run(COMMAND, 600, 1, USMARRAY_DEVICE="gpu:99")


@pytest.mark.skipif(not (BUILD / "stand-in").is_dir(), reason="no stand-in driver")
def test_a_gpu_that_cannot_compute_fails_its_check():
    """The stand-in runs no kernels."""
    output = run(COMMAND, status=1, LD_LIBRARY_PATH=str(BUILD / "stand-in"))
    verdict = output.partition("gpu:1: ")[2].splitlines()[1]
    assert "wrong results in device memory" in verdict or "USMARRAY_TARGETS=sm_" in verdict


def test_a_missing_numpy_is_not_blamed_on_the_runtime():
    output = run([sys.executable, "-c", "import sys; sys.modules['numpy'] = None; import usmarray"], status=1)
    assert "numpy" in output and "another SYCL runtime" not in output


def test_a_selector_that_hides_every_device_is_named():
    with pytest.raises(AssertionError, match=r'no devices; ONEAPI_DEVICE_SELECTOR is "hip:\*"'):
        run_python("xp.ones(1)", ONEAPI_DEVICE_SELECTOR="hip:*")


@pytest.mark.unsanitized
def test_a_driver_that_does_not_load_is_explained_in_the_loaders_words(tmp_path):
    (tmp_path / "driver.so").write_text("no library")
    script = f"""
        import os, pytest
        os.environ.update(OCL_ICD_FILENAMES={str(tmp_path / "driver.so")!r}, ONEAPI_DEVICE_SELECTOR="cuda:*")
        with pytest.raises(xp.DeviceNotFoundError, match="driver.so does not load: .*file too short"):
            xp.Device("cpu")
    """
    assert run_python(script) == ""
