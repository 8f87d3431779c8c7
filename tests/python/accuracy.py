"""The worst error of each floating-point function, in ULPs: python accuracy.py [LOG2_SAMPLES].

The reference is NumPy in the next wider type: float64, or for float64 the 64-bit significand of long double.
"""

import sys

import ml_dtypes
import numpy as np
import reference
from helpers import COMPLEXES, REALS, host
from reference import BINARY, COMPLEX, computed, kind, precise, real_part

import usmarray as xp

ROUNDED_ONCE = ["add", "subtract", "multiply", "divide", "reciprocal", "square", "sqrt", "remainder"]
NAMES = [*ROUNDED_ONCE, *sorted(reference.TRANSCENDENTAL | {"abs", "floor_divide", "pow", "sign"})]


def reals(dtype, count, random):
    """Every magnitude, ordinary numbers, and the neighbourhoods of zeros, poles and overflow."""
    info, part = ml_dtypes.finfo(dtype), count // 8
    signs = random.choice([-1, 1], part)
    nearly_one = 1 + random.uniform(-1, 1, part) * 2.0 ** -random.integers(0, info.nmant, part)
    groups = [
        signs
        * np.ldexp(random.uniform(1, 2, part), random.integers(info.minexp - info.nmant, info.maxexp, part)),
        signs * 2 ** random.uniform(-info.nmant, info.nmant, part),
        *(random.uniform(-limit, limit, part) for limit in (1, 4, 32, 1.1 * np.log(float(info.max)))),
        signs * nearly_one,
        random.integers(-1000, 1000, part) * (np.pi / 2) * nearly_one,
    ]
    return random.permutation(np.concat(groups)).astype(dtype)


def operands(name, dtype, count, random):
    def draw():
        parts = reals(real_part(dtype), count * (1 + (kind(dtype) == COMPLEX)), random)
        return parts.view(dtype)

    if name not in BINARY:
        return [np.arange(2**16, dtype="uint16").view(dtype) if dtype.itemsize == 2 else draw()]
    a, b = draw(), draw()
    if name == "pow" and kind(dtype) != COMPLEX:  # results of every magnitude, and negative bases
        exponents = random.uniform(-1, 1, count) * ml_dtypes.finfo(dtype).maxexp / np.log2(abs(precise(a)))
        b[::2] = np.where(computed(a) < 0, np.round(exponents), exponents).astype(dtype)[::2]
    return [a, b]


def exact_result(name, wide):
    z = wide[0]
    if name == "log1p" and z.dtype.kind == "c":  # NumPy's adds the 1 first
        near_zero = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.angle(1 + z)
        return np.where(abs(z) < 0.5, near_zero, np.log(1 + z))
    return 1 / np.sqrt(z) if name == "rsqrt" else getattr(np, name)(*wide)


def worst_error(name, dtype, count, random):
    """The ULP of a complex result is that of its magnitude."""
    given = operands(name, dtype, count, random)
    got = precise(host(getattr(xp, name)(*map(xp.asarray, given))))
    wide = [precise(a) for a in given]
    exact = exact_result(name, wide)
    info = ml_dtypes.finfo(dtype)

    size = abs(exact)
    if name.startswith("logaddexp"):  # a negative operand can cancel all of the rest
        size = np.maximum(size, -np.maximum(*wide))
    if (
        name in ("pow", "exp2") and kind(dtype) == COMPLEX
    ):  # the rounding of an angle is magnified by its size
        angle = abs(wide[0] if name == "exp2" else wide[1] * np.log(wide[0]))
        size = np.where(angle * info.eps < 1, size * (1 + angle), np.nan)
    ulp = np.ldexp(
        size.dtype.type(1), np.frexp(np.maximum(size, float(info.smallest_normal)))[1] - 1 - info.nmant
    )

    # Special values have tests of their own. Here an infinity counts as the next power of two.
    counts = np.isfinite(wide).all(0) & (size < float(info.max))
    if kind(got.dtype) != COMPLEX:
        got = np.clip(got, *np.ldexp(np.array([-1, 1], got.dtype), info.maxexp))
    errors = np.nan_to_num(abs(got - exact) / ulp, nan=np.inf)[counts]
    assert errors.size > len(got) // 10, "too few results are finite"
    return float(errors.max())


def takes(name, dtype):
    return kind(dtype) != COMPLEX or name not in reference.NOT_FOR_COMPLEX


if __name__ == "__main__":
    samples, dtypes = 1 << int(sys.argv[1] if sys.argv[1:] else 22), [*REALS, *COMPLEXES]
    print(f"| {xp.empty(0).device.name} | {' | '.join(map(str, dtypes))} |\n|---{'|--:' * len(dtypes)}|")
    with np.errstate(all="ignore"):
        for function in NAMES:
            errors = {
                each: worst_error(function, each, samples, np.random.default_rng(0))
                for each in dtypes
                if takes(function, each)
            }
            cells = [f"{errors[each]:.2f}" if each in errors else "" for each in dtypes]
            print(f"| `{function}` | {' | '.join(cells)} |", flush=True)
