"""The manual's snippets work, its links lead somewhere, and its reference is that of this build."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import nanobind
import pytest

import usmarray

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@each_page([page for page in PAGES if snippets(page, "python")])
def test_the_python_of_a_page_runs_as_one_program(page, tmp_path):
    """A comment after a `print` is a line that it prints."""
    program = "\n".join(["import usmarray as xp", *snippets(page, "python")])
    (tmp_path / "page.py").write_text(program)
    printed = run(sys.executable, "page.py", cwd=tmp_path).splitlines()
    assert [
        line for line in re.findall(r"^ *print\(.*\)  # (.*)", program, re.M) if line not in printed
    ] == []


def test_the_cpp_compiles(tmp_path):
    """Statements become the body of a function. architecture.md shows the library's own source."""
    source = ['#include "context.hpp"']
    for page in PAGES:
        for i, code in enumerate(snippets(page, "cpp") if page.name != "architecture.md" else []):
            is_definition = re.match(r"#include|[\w:]+ \w+\(.*\) \{", code)
            name = re.sub(r"\W", "_", f"{page.stem}_{i}")
            source.append(code if is_definition else f"void {name}() {{\n{code}}}")
    (tmp_path / "snippets.cpp").write_text("\n".join(source))
    folders = [
        Path(__file__).parent,
        Path(usmarray.__file__).parent / "include",
        Path(sys.prefix, "include"),
        Path(sys.prefix, "targets/x86_64-linux/include"),
        nanobind.include_dir(),
        sysconfig.get_path("include"),
    ]
    flags = [f"-I{folder}" for folder in folders]
    run("icpx", "-std=c++20", "-fsyntax-only", "-w", *flags, tmp_path / "snippets.cpp")


@each_page(PAGES)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], target


def test_the_reference_is_up_to_date(tmp_path):
    run(sys.executable, ROOT / "tools/reference.py", tmp_path / "reference.md")
    written, stored = (tmp_path / "reference.md").read_text(), (ROOT / "docs/reference.md").read_text()
    assert written == stored, "run ./dev reference"
