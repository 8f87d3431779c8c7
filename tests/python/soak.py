"""Runs the tests that draw random data again and again, with new seeds: python soak.py [MINUTES]."""

import itertools
import os
import random
import subprocess
import sys
import time
from pathlib import Path

TESTS = [
    "fuzzing/test_random_programs.py",
    "fuzzing/test_fuzz.py",
    "runtime/test_threads.py",
    "fusion/test_fuse_expressions.py",
    "fusion/test_fuse_programs.py",
    "functions/test_indexing.py",
    "functions/test_scatter.py",
    "functions/test_accuracy.py",
]


def main(minutes=20.0):
    deadline = time.monotonic() + 60 * minutes
    files = [Path(__file__).parent / name for name in TESTS]
    for rounds, pool in enumerate(itertools.cycle(["poison", "", "poison", "off"])):
        if time.monotonic() > deadline:
            print(f"soak: {rounds} rounds found nothing")
            return
        settings = {"TEST_SEED": str(random.getrandbits(32)), "USMARRAY_POOL": pool}
        print("soak:", *(f"{name}={value}" for name, value in settings.items()), flush=True)
        command = [
            sys.executable,
            "-m",
            "pytest",
            "--exitfirst",
            f"--hypothesis-seed={settings['TEST_SEED']}",
        ]
        # A hang ends the round, after every thread has shown its stack.
        command += ["-o", "faulthandler_timeout=300", "-o", "faulthandler_exit_on_timeout=true", *files]
        if subprocess.run(command, env=os.environ | settings).returncode != 0:
            sys.exit(f"soak: to repeat this round, set those variables and pass {command[4]} to pytest")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
