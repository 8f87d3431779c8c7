"""Finds the vendors' libraries on Python's path, for the C++ library to open."""

import contextlib
import ctypes
from importlib.util import find_spec
from pathlib import Path


def preload(name: str) -> None:
    """Loads a library if it is installed. Otherwise the C++ library gives the loader's error."""
    with contextlib.suppress(ImportError, OSError, RuntimeError):
        if name != "openblas":
            from cuda.pathfinder import load_nvidia_dynamic_lib

            load_nvidia_dynamic_lib(name)
        # Importing this package would make its symbols global, and NumPy's own copy has the same names.
        elif (spec := find_spec("scipy_openblas64")) and spec.origin:
            ctypes.CDLL(Path(spec.origin).with_name("lib") / "libscipy_openblas64_.so")
