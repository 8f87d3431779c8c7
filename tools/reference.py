"""Write the reference page from the package's signatures and docstrings."""

import inspect
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import usmarray as xp
from usmarray._dispatch.functions import FUNCTIONS
from usmarray._dispatch.ufuncs import UFUNCS

PREFACE = """# Reference

`./dev reference` writes this page from the docstrings. The stubs have the types."""
# A Python function's chapter is the name of its module, but for these.
TITLES = {"binary": "Elementwise", "npy": "Files", "npz": "Files", "ufunc": "Elementwise"}


def chapter(function: Any) -> str:
    if isinstance(function, xp.ufunc):
        return chapter(function.func)
    if inspect.isbuiltin(function):
        return str(vars(function.__self__)["chapter"])
    module: str = inspect.unwrap(function).__globals__["__name__"].rpartition(".")[2].lstrip("_")
    return TITLES.get(module, module.replace("_", " ").capitalize())


def parameters(function: Any) -> list[inspect.Parameter] | None:
    """None for a compiled method, whose signature only the stub has."""
    try:
        listed = inspect.signature(function).parameters.values()
    except ValueError:
        return None
    return [parameter.replace(annotation=parameter.empty) for parameter in listed]


def meaning(member: Any) -> str:
    """The docstring on one line, without the signature that nanobind puts in it."""
    lines = (inspect.getdoc(member) or "").replace("``", "`").splitlines()
    return " ".join(line for line in lines if line and not re.match(r"\w*\(self", line))


def row(name: str, member: Any, *, is_method: bool = False) -> str:
    if callable(member):
        listed = parameters(member)
        name += "(...)" if listed is None else str(inspect.Signature(listed[is_method:]))
    return f"| `{name}` | {meaning(member).replace('|', r'\|')} |"


def table(rows: list[str]) -> str:
    return "\n".join(["| Name | Meaning |", "|---|---|", *rows]) if rows else ""


def listing(names: Iterable[str], start: str = "") -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)), 120, initial_indent=start)


def section(title: str, *paragraphs: str) -> str:
    return "\n\n".join(filter(None, [f"## {title}", *paragraphs]))


def class_section(kind: type) -> str:
    members = {name: getattr(kind, name) for name in sorted(vars(kind)) if not name.startswith("_")}
    rows = [row(name, member, is_method=True) for name, member in members.items() if meaning(member)]
    plain = [name for name, member in members.items() if not meaning(member)]
    return section(
        kind.__name__, textwrap.fill(meaning(kind), 120), listing(plain, "Attributes: "), table(rows)
    )


def sections() -> Iterator[str]:
    chapters, classes, errors, constants, seconds, borrowed = defaultdict(list), [], [], [], [], []
    for name in xp.__all__:
        member = getattr(xp, name)
        if member is getattr(np, name, ...) and not isinstance(member, float | None):
            borrowed.append(name)
        elif isinstance(member, np.dtype):
            constants.append(name)
        elif callable(member) and member.__name__ != name:
            seconds.append(f"{name}` = `{member.__name__}")
        elif isinstance(member, type):
            (errors if issubclass(member, Exception) else classes).append(member)
        elif callable(member):
            chapters[chapter(member)].append(row(name, member))
        else:
            constants.append(name)

    yield from (section(title, table(rows)) for title, rows in sorted(chapters.items()))
    for module in xp.linalg, xp.fft, xp.special, xp.lib.stride_tricks:
        members = [(name, getattr(module, name)) for name in module.__all__ if name != "LinAlgError"]
        yield section(module.__name__.removeprefix("usmarray."), table([row(*each) for each in members]))
    own = [name for name in xp.random.__all__ if inspect.isfunction(getattr(xp.random, name))]
    methods = set(xp.random.__all__) - {*own, "Generator"}
    rows = [row(name, getattr(xp.random, name)) for name in own]
    yield section("random", table(rows), listing(methods, "Methods of the module's generator: "))
    yield class_section(xp.random.Generator)
    yield section("testing", meaning(xp.testing), listing(xp.testing.__all__))
    yield from map(class_section, classes)
    yield section("Errors", table([f"| `{error.__name__}` | {meaning(error)} |" for error in errors]))
    yield section("Constants and dtypes", listing(constants))
    yield section("Second names", listing(seconds))
    yield section("NumPy's own objects", listing(borrowed))
    yield section("NumPy functions that run our kernels", listing(each.__name__ for each in FUNCTIONS))
    yield section("NumPy ufuncs that run our kernels", listing(each.__name__ for each in UFUNCS))


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n\n".join([PREFACE, *sections()]) + "\n")
