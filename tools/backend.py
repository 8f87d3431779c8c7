"""The build backend: scikit-build-core's, but a machine without the toolchain gets one from ./dev."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

RELEASE = "2025.3"  # that of the runtime among the dependencies


def toolchain_fault() -> str | None:
    """Why the tools on the PATH cannot build the project, if they cannot."""
    for tool in "icpx", "cmake":
        if not shutil.which(tool):
            return f"{tool} is not on the PATH"
    if f" {RELEASE}." not in subprocess.run(["icpx", "--version"], capture_output=True, text=True).stdout:
        return f"the icpx on the PATH is not release {RELEASE}"
    with TemporaryDirectory() as scratch:
        trial = [
            "cmake",
            "-GNinja",
            "-S.",
            f"-B{scratch}",
            "-DCMAKE_CXX_COMPILER=icpx",
            "-DUSMARRAY_PYTHON=OFF",
        ]
        if subprocess.run(trial, stdout=subprocess.DEVNULL).returncode != 0:
            return "CMake does not find all that the build needs beside icpx"
    return None


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    os.environ.setdefault("USMARRAY_TARGETS", "native;intel")
    fault = toolchain_fault()
    if fault is None:
        return build.build_wheel(wheel_directory, config_settings, metadata_directory)

    print(f"usmarray: {fault}, so the build needs a toolchain of its own", file=sys.stderr, flush=True)
    os.environ.pop("PYTHONPATH", None)  # with which pip would hide the toolchain's packages from its Python
    os.environ.setdefault("PYTHON", sys.executable)
    with TemporaryDirectory() as scratch:
        if status := subprocess.run(["bash", "dev", "wheel", scratch]).returncode:
            sys.exit(status)
        [wheel] = Path(scratch).glob("*.whl")
        shutil.move(wheel, Path(wheel_directory, wheel.name))
        return wheel.name
