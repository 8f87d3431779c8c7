"""The examples do what they say."""

from pathlib import Path

import numpy as np
import pytest
from helpers import run_python

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(name, *arguments):
    script = f"""
        import runpy, sys
        sys.argv[1:] = {list(map(str, arguments))}
        runpy.run_path({str(EXAMPLES / name)!r}, run_name="__main__")
    """
    return run_python(script, timeout=600)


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
