"""What the tests of `fuse` share."""

import dataclasses

from helpers import assert_matches, host, new

import usmarray as xp


class Counted:
    """A fused function that is compared with the plain one at each call, and counts its traces."""

    def __init__(self, function):
        self.function, self.traces = function, 0
        self.fused = xp.fuse(self.trace)

    def trace(self, *args, **kwargs):
        self.traces += 1
        return self.function(*args, **kwargs)

    def __call__(self, *args, **kwargs):
        result = self.fused(*args, **kwargs)
        assert_matches(result, host(self.function(*args, **kwargs)))
        return result


@dataclasses.dataclass(frozen=True)
class Layer:
    weights: xp.Array
    gain: float

    @xp.fuse
    def apply(self, x):
        return x * self.weights * self.gain


def whole(*shape, dtype=xp.float32, **options):
    """Sums of these are exact in any order."""
    return new(dtype, shape, whole=True, **options)
