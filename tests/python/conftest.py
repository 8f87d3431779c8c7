"""The tests run on the default device; USMARRAY_DEVICE selects another."""

import gc
import os
import re
import sys

import helpers
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads it when it is first imported

SEED = os.environ.get("TEST_SEED", "")  # soak.py sets it

settings.register_profile(
    "usmarray",
    derandomize=not SEED,
    deadline=None,
    max_examples=300,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("usmarray")

# ./dev builds the tests' libraries and installs every peer but CuPy and JAX. So under it, a test that
# would be skipped for lack of one fails.
IS_STRICT = bool(os.environ.get("TEST_STRICT"))
MISSING_PREREQUISITE = re.compile(r"could not import '(?!cupy|jax)|not in a build tree")


@pytest.hookimpl(wrapper=True)
def fail_for_a_missing_prerequisite():
    report = yield
    if IS_STRICT and report.skipped and not hasattr(report, "wasxfail"):
        _file, _line, reason = report.longrepr
        if MISSING_PREREQUISITE.search(reason):
            report.outcome, report.longrepr = "failed", f"TEST_STRICT is set, so this fails. {reason}"
    return report


pytest_make_collect_report = pytest_runtest_makereport = fail_for_a_missing_prerequisite


@pytest.fixture(autouse=True)
def no_earlier_garbage():
    """Collected during a test, leftover arrays would change the pools' figures and queues would wait."""
    sys.last_exc = sys.last_value = sys.last_traceback = None  # pytest keeps a failed test's frames there
    gc.collect()
    gc.freeze()  # so the next collection looks only at what is new


@pytest.fixture
def queued():
    """New arrays go to a further queue.

    A CPU's default one runs small work at once, and so does not fuse it.
    """
    import usmarray as xp

    with xp.defaults(device=xp.Queue()):
        yield


@pytest.fixture(autouse=True)
def repeatable_samples(request):
    """A test sees the same data alone as in a full run. Its references may overflow in silence."""
    helpers.chance.seed(request.node.name + SEED)
    with np.errstate(all="ignore"):
        yield
