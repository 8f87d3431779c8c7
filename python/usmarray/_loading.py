"""Loads the compiled module, or says why the SYCL runtime stands in the way."""

import importlib
import os
import re
from pathlib import Path

RELEASE = "2025.3"
REMEDY = (
    f"usmarray needs Intel's SYCL runtime {RELEASE}: import usmarray first, and take other releases out of "
    "LD_LIBRARY_PATH and LD_PRELOAD"
)


def loaded_runtime() -> list[Path]:
    """The libraries of every SYCL runtime in this process."""
    paths = re.findall(r" (/.*/lib(?:sycl|ur_loader)\.so[.\d]*)$", Path("/proc/self/maps").read_text(), re.M)
    return sorted(set(map(Path, paths)))


def _explain(error: ImportError) -> str | None:
    if error.path is None:  # the libraries loaded, and the fault is elsewhere
        return None
    if "cannot open shared object" in str(error) and re.match(
        r"lib(sycl|ur_|imf|svml|irng|intlc)", str(error)
    ):
        return f"the SYCL runtime is missing; pip install 'intel-sycl-rt=={RELEASE}.*' in this environment"
    folders = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    others = loaded_runtime() or [path for folder in folders for path in Path(folder).glob("libsycl.so.8")]
    return f"another SYCL runtime, {others[0]}, was loaded first. {REMEDY}" if others else None


try:
    importlib.import_module("._core", __package__)
except ImportError as error:
    if cause := _explain(error):
        raise ImportError(f"usmarray: {cause} ({error})") from None
    raise
