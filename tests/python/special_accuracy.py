"""The worst error of each special function against mpmath: python special_accuracy.py [SAMPLES].

It is in ULPs of the result. For the functions in CONDITIONED, it is first divided by the condition number if
that is above 1, since rounding an argument would already change the result so many times as much.
"""

import sys

import mpmath as mp
import numpy as np

import usmarray as xp


def spread(random, count, *ranges):
    """An equal share from each range: uniform between two numbers, or for "log" in the exponent."""
    parts = [
        random.uniform(*each, count) if len(each) == 2 else each[0] * 10 ** random.uniform(*each[1:], count)
        for each in ranges
    ]
    return random.permutation(np.concat(parts))[:count]


def erfcinv(y):
    start = mp.sqrt(-mp.log(y)) if y < 1e-3 else mp.erfinv(1 - y)
    return mp.findroot(lambda z: mp.log(mp.erfc(z) / y), start) if y < 1e-3 else start


def erfcx(x):
    return mp.erfc(x) * mp.exp(x * x) if x < 1e6 else (1 - 1 / (2 * x * x)) / (x * mp.sqrt(mp.pi))


def lower_gamma(a, x):
    if x > a:
        return 1 - upper_gamma(a, x)
    return mp.exp(a * mp.log(x) - x - mp.loggamma(a + 1)) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)


def upper_gamma(a, x):
    return mp.gammainc(a, x, regularized=True) if x > a else 1 - lower_gamma(a, x)


def lower_beta(a, b, x):
    if x > (a + 1) / (a + b + 2):
        return 1 - lower_beta(b, a, 1 - x)
    term = total = mp.mpf(1)
    n = 0
    while term > total * 1e-45:
        term *= (a + b + n) * x / (a + 1 + n)
        total, n = total + term, n + 1
    return x**a * (1 - x) ** b / (a * mp.beta(a, b)) * total


def shape_and_point(random, count, tiny):
    a = spread(random, count, (0, 12), (1, -8, 0), (1, 1, 4.5))
    near = abs(a + np.sqrt(a) * spread(random, count, (-3, 3), (-20, 30)))
    return a, np.where(random.random(count) < 0.7, near, spread(random, count, (0, 30), (1, tiny / 10, 2.5)))


def shapes_and_fraction(random, count, tiny):
    a, b = (spread(random, count, (0, 12), (1, -8, 0), (1, 1, 3.3)) for _ in "ab")
    near = a / (a + b) + np.sqrt(a * b / (a + b + 1)) / (a + b) * random.uniform(-8, 8, count)
    anywhere = spread(random, count, (0, 1), (1, tiny / 10, 0))
    return a, b, np.where((near > 0) & (near < 1) & (random.random(count) < 0.7), near, anywhere)


def ranges(*given):
    """None stands for the exponent of the least normal number."""

    def draw(random, count, tiny):
        filled = [[tiny if bound is None else bound for bound in each] for each in given]
        return [spread(random, count, *filled)]

    return draw


def near_ends(low):
    def draw(random, count, tiny):
        x = spread(random, count, (low, 1), (1, tiny, 0), (1, -16, 0))
        return [np.where(random.random(count) < 0.25, 1 - abs(x), x)]

    return draw


def pairs(*given):
    return lambda *arguments: [ranges(*given)(*arguments)[0] for _ in "ab"]


BESSEL = ranges((-10, 10), (-100, 100), (0, 715), (1, None, 30))
GAMMA = ranges((0, 4), (0, 36), (0, 172), (-10, 0), (-180, 0), (1, None, 0), (-1, None, 0))
FUNCTIONS = {
    "erf": (mp.erf, ranges((-6, 6), (1, None, 0))),
    "erfc": (mp.erfc, ranges((-6, 6), (0, 10), (0, 27))),
    "erfcx": (erfcx, ranges((-27, 0), (-10, 10), (0, 2), (1, 0, 30))),
    "erfinv": (mp.erfinv, near_ends(-1)),
    "erfcinv": (erfcinv, ranges((0, 2), (1, None, 0), (1, -12, 0))),
    "ndtr": (mp.ncdf, ranges((-38, 0), (-13, 9), (-1, 1))),
    "ndtri": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), near_ends(0)),
    "log_ndtr": (
        lambda x: mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x)),
        ranges((-40, 38), (-13, 13), (-1, 1), (-1, 0, 15)),
    ),
    "expit": (lambda x: 1 / (1 + mp.exp(-x)), ranges((-5, 5), (-90, 40), (-710, 0))),
    "logit": (lambda x: mp.log(x / (1 - x)), near_ends(0)),
    "xlogy": (lambda x, y: x * mp.log(y), pairs((0, 2), (1, -15, 15))),
    "entr": (lambda x: -x * mp.log(x), ranges((0, 2), (1, None, 30))),
    "i0": (lambda x: mp.besseli(0, x), BESSEL),
    "i0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), BESSEL),
    "i1": (lambda x: mp.besseli(1, x), BESSEL),
    "i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), BESSEL),
    "gamma": (mp.gamma, GAMMA),
    "gammaln": (lambda x: mp.loggamma(x).real, ranges((0, 4), (0, 30), (1, None, 30), (-30, 0))),
    "digamma": (mp.digamma, ranges((0, 4), (0, 30), (1, None, 30), (-30, 0))),
    "betaln": (lambda a, b: mp.log(mp.beta(a, b)), pairs((0, 12), (1, -8, 0), (1, 1, 12))),
    "gammainc": (lower_gamma, shape_and_point),
    "gammaincc": (upper_gamma, shape_and_point),
    "betainc": (lower_beta, shapes_and_fraction),
}
# These have zeros that no formula separates, or are exponentials of large numbers.
CONDITIONED = {"gammaln", "digamma", "betaln", "gammainc", "gammaincc", "betainc"}


def condition_number(function, point, value):
    step = mp.mpf(10) ** -20
    nudged = ([*point[:i], x * (1 - step), *point[i + 1 :]] for i, x in enumerate(point))
    return sum(abs(function(*each) / value - 1) for each in nudged) / step


@mp.workdps(60)
def worst_error(name, dtype, count):
    """The error, and where it is."""
    function, draw = FUNCTIONS[name]
    info = np.finfo(dtype)
    drawn = [a.astype(dtype) for a in draw(np.random.default_rng(0), count, np.log10(info.smallest_normal))]
    results = getattr(xp.special, name)(*map(xp.asarray, drawn)).tolist()
    errors = []
    for got, *arguments in zip(results, *(a.tolist() for a in drawn), strict=True):
        if any(x in (0, 1) or (x < 0 and x == round(x)) for x in arguments):
            continue  # special values have tests of their own
        point = list(map(mp.mpf, arguments))
        exact = function(*point)
        if not float(info.smallest_normal) < abs(exact) < float(info.max):
            continue
        error = float(abs(got - exact) / mp.ldexp(1, mp.frexp(exact)[1] - 1 - info.nmant))
        if name in CONDITIONED and error > 1:
            error /= max(1, float(condition_number(function, point, exact)))
        errors.append((np.nan_to_num(error, nan=np.inf), arguments))
    assert len(errors) > count // 4, "too few results are finite"
    return max(errors)


if __name__ == "__main__":
    samples = int(sys.argv[1]) if sys.argv[1:] else 10_000
    print(f"| {xp.empty(0).device.name} | float32 | float64 |\n|---|--:|--:|")
    for each in FUNCTIONS:
        cells = (f"{worst_error(each, dtype, samples)[0]:.1f}" for dtype in ("float32", "float64"))
        print(f"| `{each}` | {' | '.join(cells)} |", flush=True)
