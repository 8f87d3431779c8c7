"""What this installation can run on, and why not on the rest."""

import ctypes
import os
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import numpy as np

import usmarray as xp

from . import _build, _core, _loading

_FILTERS = ("ONEAPI_DEVICE_SELECTOR", "SYCL_DEVICE_ALLOWLIST")


def report() -> bool:
    """Prints the state of things. True if there is a device, and all that are listed work."""
    print(f"usmarray {xp.__version__} in {Path(xp.__file__).parent}")
    print(f"kernels: {', '.join(_targets())}")
    print(f"runtime: {', '.join(map(str, _loading.loaded_runtime()))}")
    if strangers := _other_runtimes():
        print(f"  another SYCL runtime, {strangers[0]}, was loaded first. {_loading.REMEDY}")
    print(flush=True)

    try:
        devices = xp.devices()
    except xp.DeviceError as error:
        print(error)
        return False
    faults = []
    for device in devices:
        print(f"{device}: {device.name} ({device.backend}, {device.memory / 2**30:.1f} GiB)", flush=True)
        faults.append(_fault(device))
        print(f"  {faults[-1] or 'ok'}")
        if not faults[-1]:
            print(
                f"  products: {_core._blas_path(device) or 'our own kernels'}\n  linalg: "
                f"{_decomposer(device)}"
            )
    for name, cause in _absent(devices):
        print(f"{name}: none\n  {cause}")

    try:
        print(f"\ndefault device: {xp.empty(0).device}")
    except (xp.DeviceError, ValueError) as error:
        print(f"\nno default device: {error}")
        return False
    return not any(faults)


def _targets() -> Iterator[str]:
    yield "CPU (AVX2, AVX-512)"
    if _build.NVIDIA_PTX:
        yield " ".join(["NVIDIA", *(f"sm_{arch}" for arch in _build.NVIDIA_CUBINS), "(and PTX)"])
    if _build.INTEL_GPUS:
        yield "Intel GPUs (SPIR-V)"


def _other_runtimes() -> list[Path]:
    """Loaded libraries from outside the runtime that pip installed, or else from outside the one in use."""
    loaded = _loading.loaded_runtime()
    try:
        installed = [Path(file.locate()).resolve() for file in metadata.files("intel-sycl-rt") or []]
    except metadata.PackageNotFoundError:
        installed = loaded
    homes = {path.parent for path in installed if path.name.startswith("libsycl.so.8")}
    return [path for path in loaded if path.parent not in homes]


def _fault(device: xp.Device) -> str | None:
    """Runs a few kinds of kernel on each kind of memory, and compares with NumPy."""
    data = np.arange(4096, dtype=np.float32).reshape(64, 64) * 37 % 11
    expected = np.sort(np.sum(data @ data.T + 1, axis=0))
    try:
        for usm_type in "device", "shared", "host":
            x = xp.asarray(data, device=device, usm_type=usm_type)
            if not np.array_equal(xp.to_numpy(xp.sort(xp.sum(x @ x.T + 1, axis=0))), expected):
                return f"wrong results in {usm_type} memory; update the device's driver"
    except (xp.DeviceError, MemoryError) as error:
        return str(error)
    return None


def _decomposer(device: xp.Device) -> str:
    """The library that serves the device, or why none does."""
    try:
        from ._linalg import _library_path, svdvals

        svdvals(xp.eye(2, dtype=xp.float32, device=device))
        return _library_path(device)
    except (ImportError, xp.DeviceError) as error:
        return str(error).removeprefix("linalg.svdvals: ")


def _absent(devices: tuple[xp.Device, ...]) -> Iterator[tuple[str, str]]:
    """Each sort of device that is not listed, with the cause and the remedy."""
    hidden = next((_set(name, "unset it") for name in _FILTERS if name in os.environ), None)
    if all(device.kind != "cpu" for device in devices):
        yield "CPU", hidden or _without_cpu()
    if all(device.backend != "cuda" for device in devices):
        yield "NVIDIA GPUs", hidden or _without_nvidia()
    if all(device.kind != "gpu" or device.backend == "cuda" for device in devices):
        yield "Intel GPUs", hidden or _without_intel()


def _set(variable: str, remedy: str) -> str:
    return f"{variable} is {os.environ[variable]!r}; {remedy}"


def _without_cpu() -> str:
    if "OCL_ICD_VENDORS" in os.environ:
        return _set("OCL_ICD_VENDORS", "unset it, or name the CPU's driver in that folder")
    if failure := _core._cpu_driver_failure():
        return failure
    return f"no driver was found; pip install 'intel-opencl-rt=={_loading.RELEASE}.*' in this environment"


def _without_nvidia() -> str:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        if not str(error).startswith("libcuda.so.1: cannot open"):
            return f"the driver does not load ({error}); install it anew"
        return "no driver (libcuda.so.1) was found; if there is a card, install NVIDIA's driver"
    count, text = ctypes.c_int(), ctypes.c_char_p()
    status = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    if count.value and "USMARRAY_CUDA_ADAPTER" in os.environ:
        return _set("USMARRAY_CUDA_ADAPTER", "unset it")
    if count.value:
        return f"the driver has {count.value}, which this SYCL runtime cannot reach. {_loading.REMEDY}"
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return _set("CUDA_VISIBLE_DEVICES", "unset it, or name a card that exists")
    driver.cuGetErrorString(status, ctypes.byref(text))
    return f"the driver offers no card ({(text.value or b'').decode()}); see what nvidia-smi says"


def _without_intel() -> str:
    cards = [
        path.parent.parent.name
        for path in Path("/sys/class/drm").glob("renderD*/device/vendor")
        if path.read_text().strip() == "0x8086"
    ]
    if not cards:
        return "Linux shows no such card"
    if not os.access(f"/dev/dri/{cards[0]}", os.R_OK | os.W_OK):
        return f"you may not open /dev/dri/{cards[0]}; join the group that owns it"
    return "there is a card but no driver; install Intel's compute runtime for Level Zero or OpenCL"
