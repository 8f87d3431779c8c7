"""Random numbers on the device, with NumPy's methods but not its streams.

The functions of this module draw from one generator, which `seed` resets.
"""

import operator as _operator
import secrets as _secrets
import typing as _typing

import numpy as _np

from . import _core, _random, _types
from ._core import Array as _Array
from ._errors import named as _named
from ._random import Generator as Generator

Generator.__module__ = __name__  # the path that pickles record


def _words(seed: _typing.Any) -> list[int]:
    """As in NumPy, an integer is its 32-bit words from the lowest, and a sequence those of its items."""
    if isinstance(seed, _np.random.SeedSequence):
        return [int(word) for word in seed.generate_state(4)]
    if isinstance(seed, _np.random.BitGenerator):
        seed = _np.random.Generator(seed)
    if isinstance(seed, _np.random.Generator | _np.random.RandomState):
        return [int(word) for word in _np.frombuffer(seed.bytes(16), "<u4")]
    if isinstance(seed, _Array | _np.ndarray):
        seed = seed.tolist()
    if isinstance(seed, list | tuple | range):
        return [word for item in seed for word in _words(item)]
    if not isinstance(seed, _typing.SupportsIndex):
        raise TypeError(f"the seed is {seed!r}; give an integer, a sequence of them, or None")
    if (number := _operator.index(seed)) < 0:
        raise ValueError(f"the seed is {number}; it must not be negative")
    return [number >> shift & 0xFFFFFFFF for shift in range(0, max(number.bit_length(), 1), 32)]


def default_rng(seed: _typing.Any = None) -> Generator:
    """A generator for a seed: integers, one of NumPy's sources, or None for the operating system's entropy.

    One of our generators is returned as it is.
    """
    if isinstance(seed, Generator):
        return seed
    return _random._seeded(_words(_secrets.randbits(128) if seed is None else seed))


_global = default_rng()


def seed(seed: _typing.Any = None) -> None:
    """Start the module's functions anew, with the numbers of ``default_rng(seed)``."""
    _random._assign(_global, default_rng(seed))


def rand(*shape: int) -> _Array:
    """Uniform numbers from 0 up to 1, in a shape that is given one extent at a time."""
    return _global.random(shape)


def randn(*shape: int) -> _Array:
    """Standard normal numbers, in a shape that is given one extent at a time."""
    return _global.standard_normal(shape)


def randint(
    low: _types.ArrayLike,
    high: _types.ArrayLike | None = None,
    size: _types.Ints | None = None,
    dtype: _types.DTypeLike = int,
) -> _Array:
    """Uniform integers from `low` up to, but without, `high`; or from 0 up to `low`."""
    return _global.integers(low, high, size, dtype)


def uniform(low: _types.Operand = 0.0, high: _types.Operand = 1.0, size: _types.Ints | None = None) -> _Array:
    """Uniform numbers between two bounds, in either order."""
    if isinstance(low, _Array) or isinstance(high, _Array):
        return _global.uniform(_core.minimum(low, high), _core.maximum(low, high), size)
    least, greatest = sorted((low, high), key=lambda bound: bound.real)
    return _global.uniform(least, greatest, size)


beta = _global.beta
binomial = _global.binomial
chisquare = _global.chisquare
choice = _global.choice
exponential = _global.exponential
gamma = _global.gamma
integers = _global.integers
lognormal = _global.lognormal
multivariate_normal = _global.multivariate_normal
normal = _global.normal
permutation = _global.permutation
poisson = _global.poisson
random = random_sample = _global.random
shuffle = _global.shuffle
standard_normal = _global.standard_normal
standard_t = _global.standard_t

if not _typing.TYPE_CHECKING:
    for _function in default_rng, seed, rand, randn, randint, uniform:
        globals()[_function.__name__] = _named(_function, f"random.{_function.__name__}")
    __all__ = sorted(name for name in globals() if not name.startswith("_"))

    def __getattr__(name: str) -> _typing.NoReturn:
        remedy = "use default_rng" if name == "RandomState" else "draw with NumPy's, and pass that to asarray"
        is_numpys = not name.startswith("_") and hasattr(_np.random, name)
        raise AttributeError(
            f"module 'usmarray.random' has no attribute {name!r}" + is_numpys * f": {remedy}"
        )
