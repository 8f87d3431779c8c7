"""Run clang-tidy over every file of a build.

clang-tidy cannot follow icpx's several compilations of one file, so it gets each as plain host code.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def front_end_flags(command: str) -> list[str]:
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-D", "-I", "-std="))]
    return flags + [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]


def main(build: Path, environment: Path) -> int:
    toolchain = shlex.split((environment / "bin/x86_64-conda-linux-gnu-icpx.cfg").read_text())
    toolchain += [f"-isystem{environment}/include", "-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING", "-w"]
    entries = [
        entry for file in build.rglob("compile_commands.json") for entry in json.loads(file.read_text())
    ]
    ours = {entry["file"]: entry for entry in entries if not Path(entry["file"]).is_relative_to(environment)}

    def tidy(file: str) -> bool:
        flags = front_end_flags(ours[file]["command"]) + toolchain
        tool = [environment / "tidy/bin/clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy"]
        result = subprocess.run([*tool, file, "--", *flags], capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(tidy, ours)).count(False)
    print(f"clang-tidy: {failures} of {len(ours)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
