"""Fit the polynomials of the special functions: approximations.py HEADER.

Each interpolates its function at Chebyshev points, and has the lowest degree at which the relative error is a
fraction of an ULP. The header is src/science/special/kernels/approximations.hpp; format it afterwards.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mpmath as mp

mp.mp.dps = 120
NODES = 64
TOLERANCES = {"F": mp.mpf(2) ** -26, "": mp.mpf(2) ** -55}  # by the suffix of the literals

type Function = Callable[[Any], Any]


def chebyshev_series(f: Function, low: Any, high: Any) -> tuple[list[Any], Any]:
    """Its coefficients, and the least magnitude of the function."""
    angles = [mp.pi * (j + 0.5) / NODES for j in range(NODES)]
    values = [f((high + low) / mp.mpf(2) + (high - low) / mp.mpf(2) * mp.cos(angle)) for angle in angles]
    series = [2 * mp.fdot(values, [mp.cos(k * angle) for angle in angles]) / NODES for k in range(NODES)]
    return [series[0] / 2, *series[1:]], min(map(abs, values))


def as_powers(series: list[Any], tolerance: Any) -> list[Any]:
    while len(series) > 1 and abs(series[-1]) + abs(series[-2]) < tolerance:
        series = series[:-1]
    powers, before, current = [mp.mpf(0)] * len(series), [0, 1], [1]
    for coefficient in series:
        for i, each in enumerate(current):
            powers[i] += coefficient * each
        before, current = current, [2 * a - b for a, b in zip([0, *current], [*before, 0, 0], strict=False)]
    return powers


def declaration(name: str, doc: str, argument: str, single: list[Any], double: list[Any]) -> str:
    lists = (
        ", ".join(mp.nstr(c, digits, strip_zeros=False, min_fixed=0) + suffix for c in coefficients)
        for coefficients, digits, suffix in ((single, 9, "F"), (double, 17, ""))
    )
    return (
        f"/// {doc}\ntemplate <class T>\n[[gnu::always_inline]] inline T {name}(T x) {{\n"
        "if constexpr (std::same_as<T, float>) {\n"
        f"return horner({argument}, {next(lists)});\n}} else {{\n"
        f"return horner({argument}, {next(lists)});\n}}\n}}\n"
    )


def fit(name: str, doc: str, f: Function, low: float, high: float, scale: Any = None) -> str:
    """The error is relative to `scale`, by default the function. The half-width should be a power of two."""
    series, least = chebyshev_series(f, low, high)
    single, double = (as_powers(series, each * (scale or least)) for each in TOLERANCES.values())
    centre, factor = (low + high) / 2, 2 / (high - low)
    argument = f"(x - T{{{centre}}})" if centre else "x"
    argument = argument if factor == 1 else f"{argument} * T{{{factor}}}"
    return declaration(name, f"{doc}, from {low} to {high}.", argument, single, double)


def bessel_series(order: int) -> str:
    """Taylor's, whose terms are all positive, for arguments up to 8."""
    terms = [1 / (mp.factorial(k) * mp.factorial(k + order) * 2 ** (2 * k + order)) for k in range(40)]
    single, double = (
        [term for k, term in enumerate(terms) if term * 64**k > each * 50] for each in TOLERANCES.values()
    )
    doc = f"I{order}(t){' / t' * order} for x = t^2, from 0 to 64."
    return declaration(f"bessel_{order}_series", doc, "x", single, double)


def scaled_erfcx(q: Any) -> Any:
    x = 4 * (1 + q) / (1 - q)
    return (x + 0.5) * mp.exp(x * x) * mp.erfc(x)


def erfinv_ratio(w: Any) -> Any:
    """erfinv(x) / x for w = -log(1 - x^2)."""
    x = mp.sqrt(-mp.expm1(-w))
    if w < 50:
        return mp.erfinv(x) / x
    return mp.findroot(lambda z: mp.log(mp.erfc(z)) + w + mp.log(1 + x), mp.sqrt(w)) / x


def temme(order: int) -> Function:
    """The coefficient of a^-order in the uniform expansion of the incomplete gamma function (DLMF 8.12)."""
    size = 60
    # mu = lambda - 1 as a series in eta, from mu * mu' = eta * (1 + mu).
    mu = [mp.mpf(0), mp.mpf(1)]
    for n in range(2, size + 2):
        mu.append((mu[n - 1] - sum(mu[j] * (n + 1 - j) * mu[n + 1 - j] for j in range(2, n))) / (n + 1))
    ratio = [mp.mpf(1)]  # eta / mu
    for n in range(1, size + 1):
        ratio.append(-sum(mu[j + 1] * ratio[n - j] for j in range(1, n + 1)))
    series = first = ratio[1:]
    for _ in range(order):  # Stirling's coefficient is what cancels the pole
        series = [(n + 2) * series[n + 2] - series[1] * first[n] for n in range(len(series) - 2)]
    return lambda eta: mp.polyval(series[::-1], eta)


def declarations() -> Iterator[str]:
    yield fit("scaled_erfcx", "(t + 1/2) erfcx(t) for x = (t - 4) / (t + 4)", scaled_erfcx, -1, 1)
    yield fit("erfinv_centre", "erfinv(t) / t for x = -log(1 - t^2)", erfinv_ratio, 0, 8)
    for name, low, high in ("shoulder", 2, 4), ("tail", 4, 8):
        doc = "erfinv(t) / (t sqrt(w)) for w = -log(1 - t^2) and x = log(w)"
        yield fit(f"erfinv_{name}", doc, lambda u: erfinv_ratio(mp.exp(u)) / mp.exp(u / 2), low, high)
    doc = "log(gamma(x)) / ((x - 1) (x - 2))"
    yield fit("log_gamma_ratio", doc, lambda x: mp.loggamma(x) / ((x - 1) * (x - 2)), 1, 3)
    doc = "(1 / gamma(1 + x) - 1) / x"
    yield fit("reciprocal_gamma_slope", doc, lambda x: (mp.rgamma(1 + x) - 1) / x, -0.5, 0.5, 1)
    root = mp.findroot(mp.digamma, 1.5)
    yield fit("digamma_slope", "digamma(x) / (x - its root)", lambda x: mp.digamma(x) / (x - root), 1, 2)
    doc = "t (log(t) - digamma(t)) for x = 1 / t"
    yield fit("digamma_tail", doc, lambda x: (-mp.log(x) - mp.digamma(1 / x)) / x, 0, 0.5)
    for order in 0, 1:
        yield bessel_series(order)
        doc = f"sqrt(t) exp(-t) I{order}(t) for x = 1 / t"
        yield fit(
            f"bessel_{order}_tail",
            doc,
            lambda x, order=order: mp.besseli(order, 1 / x) * mp.exp(-1 / x) / mp.sqrt(x),  # type: ignore[misc]
            0,
            0.125,
        )
    for order in range(6):
        doc = f"Temme's c{order}, for shapes of 200 or more"
        yield fit(f"temme_{order}", doc, temme(order), -0.5, 0.5, mp.mpf(200) ** order)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(
        """// Polynomial approximations. tools/approximations.py writes this file.
#pragma once

#include <sycl/sycl.hpp>

namespace usmarray::special::approximations {

/// The coefficients start with the constant one.
template <class T>
[[gnu::always_inline]] inline T horner(T x, T first, std::same_as<T> auto... others) {
  if constexpr (sizeof...(others) == 0) {
    return first;
  } else {
    return sycl::fma(horner(x, others...), x, first);
  }
}

"""
        + "\n".join(declarations())
        + "\n}  // namespace usmarray::special::approximations\n"
    )
