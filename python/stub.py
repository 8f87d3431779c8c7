"""Write the stub of a compiled module to MODULE.pyi: stub.py FOLDER_OF_THE_MODULE MODULE."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

from nanobind.stubgen import StubGen, load_pattern_file

ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
BINARY = [form + stem for stem in ARITHMETIC.split() for form in ("", "r", "i")]
# The signatures of the methods that Python makes of Array's slots.
SLOTS = {
    **{
        f"__{name}__": "(self, other: ArrayLike, /) -> Array"
        for name in (*BINARY, "eq", "ne", "lt", "le", "gt", "ge")
    },
    **{f"__{name}__": "(self, /) -> Array" for name in ("pos", "neg", "abs", "invert")},
    "__getitem__": "(self, key: Subscript, /) -> Array",
    "__setitem__": "(self, key: Subscript, value: Any, /) -> None",
}


class Generator(StubGen):
    """nanobind's generator, taught what Chapter::def makes: built-in functions and named tuples."""

    def put(self, value: Any, name: str | None = None, parent: Any = None) -> None:
        if type(value).__name__ == "_Method":
            value = value.__get__(None, parent)
        if type(value).__name__ == "wrapper_descriptor" and name in SLOTS:
            self.write_ln(f"def {name}{SLOTS[name]}: ...\n")
        elif inspect.isbuiltin(value) and hasattr(value.__self__, "stub"):
            if not self.apply_pattern(f"{self.prefix}.{name}", None):
                self.write_ln(f"{value.__self__.stub}:")
                self.write(self.format_docstr(value.__doc__ or "", self.depth + 1) + "\n")
        elif inspect.isclass(value) and hasattr(value, "_fields"):
            self.write_ln(f"class {name}(NamedTuple):")
            self.write("".join(f"    {field}: Array\n" for field in value._fields) + "\n")
        elif name == "__all__":  # mypy reads it only without an annotation
            self.write_ln(f"__all__ = {value}\n")
        else:
            super().put(value, name, parent)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    importlib.import_module("_core")  # on which the others rest
    module = importlib.import_module(sys.argv[2])
    patterns = load_pattern_file(str(Path(__file__).with_name("stub.patterns")))
    generator = Generator(module, include_private=True, patterns=patterns)
    generator.put(module)
    Path(f"{sys.argv[2]}.pyi").write_text(generator.get())
