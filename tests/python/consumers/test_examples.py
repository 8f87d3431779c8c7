"""The examples do what they say."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import run

import usmarray as xp

EXAMPLES = Path(__file__).parents[3] / "examples"


def run_example(name, *arguments):
    return run([sys.executable, EXAMPLES / name, *map(str, arguments)], timeout=600)


def test_the_demo_reduces_a_picture_to_its_colours(tmp_path):
    image = pytest.importorskip("PIL.Image")
    before, after = tmp_path / "before.png", tmp_path / "after.png"
    image.fromarray(np.random.default_rng(0).integers(0, 256, (30, 50, 4), np.uint8)).save(before)
    assert "agree in every pixel" in run_example("kmeans_colors.py", before, "--colors", 5, "--output", after)
    assert len(image.open(after).crop((50, 0, 100, 30)).getcolors()) == 5


def test_a_tensor_is_standardised_in_place():
    pytest.importorskip("torch")
    output = run_example("torch_in_place.py")
    assert ": True" in output and "mean 0.000 and deviation 1.000" in output


def test_dask_workers_reduce_more_than_they_may_hold():
    pytest.importorskip("distributed")
    device = xp.empty(0).device
    output = run_example("dask_workers.py", device, device, "--size", "2GiB", "--limit", "1.5GiB")
    assert "reduced 2.00 GiB" in output and f"on {device}, are right" in output
    peaks = [float(peak) for peak in re.findall(rf"^{device} held at most ([\d.]+) MiB", output, re.M)]
    assert len(peaks) == 2 and all(16 <= peak <= 256 for peak in peaks), output


def test_the_spectral_solver_agrees_with_numpy_and_draws_both_colours(tmp_path):
    image = pytest.importorskip("PIL.Image")
    output = run_example("spectral_flow.py", "--size", 96, "--steps", 30, "--output", tmp_path / "flow.png")
    assert float(re.search(r"differ by (\S+)", output)[1]) < 1e-10
    red, _, blue = np.moveaxis(np.asarray(image.open(tmp_path / "flow.png"), int), -1, 0)
    assert (red - blue).max() > 100 and (blue - red).max() > 100


def test_the_monte_carlo_price_is_that_of_the_formula():
    output = run_example("monte_carlo.py", "--paths", 200_000)
    price, error = map(float, re.search(r"usmarray on .*: European (\S+) ± (\S+),", output).groups())
    assert "Scholes: European 9.122" in output and abs(price - 9.122) < 4 * error < 0.2
