"""Archive a build with its runtime libraries, for an NVIDIA host that has no package manager.

The host needs Python 3.12 with NumPy, and pytest and Hypothesis for the tests. The CPU device is left
out, because its runtime alone is 90 MB.
"""

import io
import re
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = ["libsycl.so.8", "libur_loader.so.0", "libimf.so", "libsvml.so", "libirng.so", "libintlc.so.5"]
CATCH2 = "libCatch2*.so.*"
LIMIT = 60_000_000

RUN = b"""#!/bin/sh
# Runs a command with this copy of usmarray importable: ./run python -m pytest
here=$(cd "$(dirname "$0")" && pwd)
export PYTHONPATH="$here/site${PYTHONPATH:+:$PYTHONPATH}"
export LD_LIBRARY_PATH="$here/site/usmarray/lib:$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export USMARRAY_BUILD="$here"
exec "$@"
"""


def without_caches(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "__pycache__" in entry.name or ".hypothesis" in entry.name else entry


def main(build: Path, environment: Path) -> None:
    if not re.search(r"--cuda-gpu-arch=sm_\d+", (build / "build.ninja").read_text()):
        sys.exit(
            "pack: this build has no NVIDIA kernels; name the card, as in USMARRAY_TARGETS=sm_90 ./dev pack"
        )
    contents = {"site": build / "site", "usmarray_tests": build / "tests/cpp/usmarray_tests"}
    contents |= {
        name: ROOT / name
        for name in ("tests/python", "tests/installed", "bench", "examples", "pyproject.toml", "LICENSE")
    }
    contents |= {f"site/usmarray/lib/{name}": (environment / "lib" / name).resolve() for name in RUNTIME}
    contents |= {path.name: path for kind in ("tests", "bench") for path in build.glob(f"outside/*/*_{kind}")}
    contents |= {f"site/usmarray/lib/{path.name}": path for path in (environment / "lib").glob(CATCH2)}
    contents |= {name: build / name for name in ("lib/libgate.so", "lib/libscarcity.so")}
    contents["site/tinynp"] = build / "outside/site/tinynp"
    contents["runtime-licences"] = environment / "licensing"

    target = ROOT / "dist/usmarray-gpu.tar.gz"
    target.parent.mkdir(exist_ok=True)
    unfinished = target.with_suffix(".part")
    with tarfile.open(unfinished, "w:gz", compresslevel=6) as archive:
        for name, path in contents.items():
            archive.add(path, f"usmarray-gpu/{name}", filter=without_caches)
        script = tarfile.TarInfo("usmarray-gpu/run")
        script.size, script.mode = len(RUN), 0o755
        archive.addfile(script, io.BytesIO(RUN))
    size = unfinished.stat().st_size
    if size > LIMIT:
        sys.exit(
            f"pack: {unfinished} has {size:,} bytes, over the limit of {LIMIT:,}; build for fewer targets"
        )
    unfinished.replace(target)
    print(f"{target}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
