"""The wheel in dist/, in a new virtual environment and with no environment variable."""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLCHAIN = Path(sys.prefix)
WHEEL = max(ROOT.glob("dist/usmarray-*.whl"), key=lambda path: path.stat().st_mtime)


def run(*command, status=0, cwd="/", env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    outside = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(sys.executable, "-m", "pip", "--python", folder, "install", "--no-compile", WHEEL, env=outside)
    yield folder
    shutil.rmtree(folder)  # over a gigabyte


def diagnose(home, status=0, **variables):
    return run(home / "bin/python", "-m", "usmarray", status=status, env=variables)


@contextmanager
def without(path):
    hidden = path.rename(path.with_name("hidden"))
    try:
        yield
    finally:
        hidden.rename(path)


def test_it_is_one_small_wheel_for_every_python():
    assert "-cp312-abi3-" in WHEEL.name and WHEEL.stat().st_size <= 30_000_000


def test_no_binary_looks_for_libraries_where_it_was_built(tmp_path):
    with zipfile.ZipFile(WHEEL) as wheel:
        binaries = [wheel.extract(name, tmp_path) for name in wheel.namelist() if ".so" in name]
    paths = re.findall(
        r"Library r(?:un)?path: \[(.*)\]", run("x86_64-conda-linux-gnu-readelf", "-d", *binaries)
    )
    assert len(paths) >= 3 and all(entry.startswith("$ORIGIN") for entry in ":".join(paths).split(":"))


def test_it_runs_on_the_runtime_that_pip_brought(home):
    output = diagnose(home)
    assert f"runtime: {home}/lib/libsycl.so.8, {home}/lib/libur_loader.so.0\n" in output
    assert re.search(r"^cpu: .*\n  ok$", output, re.M) and "another SYCL runtime" not in output


def test_products_and_linalg_need_nothing_more(home):
    script = "import usmarray as xp; x = xp.eye(50) * 2; print(xp.linalg.svdvals(x @ x)[0])"
    assert run(home / "bin/python", "-c", script, env={}) == "4.0\n"
    assert re.search(f"^  products: {home}/.*openblas", diagnose(home), re.M)


@pytest.mark.parametrize("source", ["the wheel", "the build"])
def test_a_program_from_the_systems_compiler_builds_and_runs(home, tmp_path, source):
    package = run(home / "bin/python", "-m", "usmarray", "--cmake-dir", env={}).strip()
    if source == "the build":
        package = ROOT / "build/default/site/usmarray/lib/cmake/usmarray"
    settings = "-DCMAKE_CXX_COMPILER=/usr/bin/g++", f"-Dusmarray_DIR={package}"
    plain = {"PATH": "/usr/bin:/bin", "CMAKE_GENERATOR": "Ninja"}
    tools = f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"
    run(shutil.which("cmake"), "-S", Path(__file__).parent, "-B", tmp_path, tools, *settings, env=plain)
    run(shutil.which("cmake"), "--build", tmp_path, env=plain)
    assert run(tmp_path / "program", env={}) == "66\n"


def test_the_second_library_needs_nothing_more(home):
    script = "import usmarray as xp; print(xp.fft.fft(xp.special.erf(xp.random.rand(9) * 0 + 9))[0].real)"
    assert run(home / "bin/python", "-c", script, env={}) == "9.0\n"


def test_a_missing_cpu_driver_is_explained(home):
    with without(home / "lib/libintelocl.so"):
        output = diagnose(home, status=1, CUDA_VISIBLE_DEVICES="")
    assert "CPU: none\n  no driver was found; pip install 'intel-opencl-rt" in output


def test_gpus_out_of_reach_are_explained(home):
    driver = ROOT / "build/default/stand-in"
    with without(next(home.glob("lib/*/*/usmarray/lib/libur_adapter_cuda.so.0"))):
        output = diagnose(home, LD_LIBRARY_PATH=str(driver))
    assert "NVIDIA GPUs: none\n  the driver has 2, which this SYCL runtime cannot reach" in output


def test_another_runtime_that_works_is_pointed_out(home):
    other = (TOOLCHAIN / "lib/libsycl.so.8").resolve()
    assert f"another SYCL runtime, {other}, was loaded first" in diagnose(home, LD_PRELOAD=str(other))


def test_another_runtime_that_does_not_work_is_blamed(home, tmp_path):
    other = tmp_path / "libsycl.so.8"
    run("x86_64-conda-linux-gnu-gcc", "-shared", f"-Wl,-soname,{other.name}", "-xc", "/dev/null", "-o", other)
    output = diagnose(home, status=1, LD_PRELOAD=str(other))
    assert f"another SYCL runtime, {other}, was loaded first" in output


@pytest.mark.parametrize("compiler", [[], ["icpx"]])
def test_a_build_with_no_way_to_a_toolchain_says_what_to_install(compiler, tmp_path):
    for name in "dev", "environment.yml", "pyproject.toml":
        shutil.copy(ROOT / name, tmp_path)
    (tools := tmp_path / "bin").mkdir()
    for name in "bash", "cmp", "dirname", "nproc", "rm", "uname", *compiler:
        (tools / name).symlink_to(shutil.which(name))
    variables = {"PATH": str(tools), "PYTHONPATH": str(ROOT / "tools"), "PYTHON": "missing"}
    script = "import backend; backend.build_wheel('.')"
    output = run(sys.executable, "-c", script, status=1, cwd=tmp_path, env=variables)
    assert (
        "takes Python 3 with pip, or one of micromamba, mamba and conda" in output.splitlines()[-1]
        and "Traceback" not in output
    )
