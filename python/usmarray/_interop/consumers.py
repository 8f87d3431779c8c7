"""Introduces our arrays to libraries that have to be told of them, without importing those libraries."""

import importlib
import sys
import warnings
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

# The module of ours that is imported as soon as one of theirs is.
_INTRODUCTIONS = {"dask.array": ".dask", "einops": ".einops"}


class Name(str):
    """The package's name. SciPy takes a namespace with "marray" in its name for one of masked arrays."""

    def __contains__(self, part: Any) -> bool:
        return part != "marray" and super().__contains__(part)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def _introduce(library: str) -> None:
    try:
        importlib.import_module(_INTRODUCTIONS[library], __package__)
    except (AttributeError, ImportError) as error:  # which must not keep the library itself from loading
        warnings.warn(f"usmarray: this release of {library} cannot take our arrays: {error}", stacklevel=1)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _introduce(self.name)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in _INTRODUCTIONS:
            return None
        others = (f for f in sys.meta_path if hasattr(f, "find_spec") and not isinstance(f, _Finder))
        specs = (finder.find_spec(name, path, target) for finder in others)
        spec = next(filter(None, specs), None)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
    for library in _INTRODUCTIONS.keys() & sys.modules.keys():
        _introduce(library)
