"""Write the reference page from the package's signatures and docstrings."""

import inspect
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import usmarray as xp
from usmarray._numpy.functions import FUNCTIONS
from usmarray._numpy.ufuncs import UFUNCS

PREFACE = """# Reference

`./dev reference` writes this page from the docstrings. `help(xp.name)` shows the same, and the stubs have the types."""
ELEMENTWISE = "usmarray", "usmarray._elementwise"


def parameters(function: Any) -> list[inspect.Parameter] | None:
    """None for a compiled method, whose signature only the stub has."""
    try:
        listed = inspect.signature(function).parameters.values()
    except ValueError:
        return None
    return [parameter.replace(annotation=parameter.empty) for parameter in listed]


def row(name: str, member: Any, *, is_method: bool = False) -> str:
    if callable(member):
        listed = parameters(member)
        name += "(...)" if listed is None else str(inspect.Signature(listed[is_method:]))
    lines = (inspect.getdoc(member) or "").splitlines()
    text = " ".join(line for line in lines if line and not re.match(r"\w+\(self", line))
    return f"| `{name}` | {text.replace('``', '`').replace('|', r'\|')} |"


def section(title: str, rows: Iterable[str], text: str = "") -> str:
    table = "\n".join(["| Name | Meaning |", "|---|---|", *rows])
    return "\n\n".join(filter(None, [f"## {title}", text.replace("``", "`"), table]))


def sections() -> Iterator[str]:
    chapters, classes, errors, constants = defaultdict(list), [], [], []
    for name in xp.__all__:
        member = getattr(xp, name)
        if isinstance(member, type):
            (errors if issubclass(member, Exception) else classes).append(member)
        elif callable(member):
            module = "_elementwise" if member.__module__ in ELEMENTWISE else member.__module__
            chapters[module.split("_", 1)[1].replace("_", " ").capitalize()].append(row(name, member))
        else:
            constants.append(name)

    yield from (section(title, rows) for title, rows in sorted(chapters.items()))
    for kind in classes:
        members = sorted((name, member) for name, member in vars(kind).items() if name[0] != "_")
        rows = (row(name, member, is_method=True) for name, member in members)
        yield section(kind.__name__, rows, inspect.getdoc(kind) or "")
    yield section("Errors", (f"| `{error.__name__}` | {error.__doc__} |" for error in errors))
    for title, names in [
        ("Constants and dtypes", constants),
        ("NumPy functions that run our kernels", [function.__name__ for function in FUNCTIONS]),
        ("NumPy ufuncs that run our kernels", [ufunc.__name__ for ufunc in UFUNCS]),
    ]:
        yield f"## {title}\n\n" + textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)), 120)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n\n".join([PREFACE, *sections()]) + "\n")
