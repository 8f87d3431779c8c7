"""Imports one module as soon as the program has imported another."""

import importlib
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any


def import_after(leader: str, follower: str) -> None:
    """Import `follower` now if `leader` is loaded, and else when it has been."""

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            super().exec_module(module)
            importlib.import_module(follower)

    class Finder:
        def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
            if name != leader:
                return None
            others = (finder for finder in sys.meta_path if finder is not self)
            spec = next(filter(None, (finder.find_spec(name, *where) for finder in others)), None)
            if spec and type(spec.loader) is SourceFileLoader:
                spec.loader = Loader(name, spec.loader.path)
            return spec

    if leader in sys.modules:
        importlib.import_module(follower)
    else:
        sys.meta_path.insert(0, Finder())
