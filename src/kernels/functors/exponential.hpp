#pragma once

#include "kernels/functors/arithmetic.hpp"
#include "kernels/functors/complex_math.hpp"

namespace usmarray::kernels::functors {

struct pow {
  auto operator()(auto base, auto exponent) const { return math::pow(base, exponent); }

  auto operator()(Integer auto base, Integer auto exponent) const {
    auto factor = wrapping(base);
    decltype(factor) result = 1;
    if (exponent < 0) return base != 1 && factor != -result ? 0 : exponent % 2 == 0 ? result : factor;
    for (; exponent != 0; exponent /= 2, factor *= factor) {
      if (exponent % 2 != 0) result *= factor;
    }
    return result;
  }
};

/// `x * x * factor`, in which what the square lost in rounding counts `weight` times.
template <class T>
T times_square(T x, T factor, T weight) {
  const T square = x * x;
  const T lost = sycl::fma(x, x, -square) * weight;
  return sycl::fma(square, factor, lost != 0 && sycl::isfinite(lost) ? lost : -T{0});
}

USMARRAY_FUNCTOR(cube, (auto x), times_square(x, x, x));
USMARRAY_FUNCTOR(fourth_power, (auto x), times_square(x, x* x, 2 * x * x));
USMARRAY_FUNCTOR(half_power, (auto x), x == -infinity<decltype(x)> ? -x : sycl::sqrt(x) + 0);

USMARRAY_FUNCTOR(rsqrt, (auto x), 1 / sycl::sqrt(x));
USMARRAY_FUNCTOR(cbrt, (auto x), sycl::cbrt(x));
USMARRAY_FUNCTOR(hypot, (auto a, auto b), hypotenuse(a, b));

/// The larger of two logarithms, how far the other is from it, and what that lost in rounding. An exponential
/// would magnify the loss, which Knuth's two-sum recovers.
template <class T>
std::array<T, 3> larger_and_gap(T a, T b) {
  const T high = a < b ? b : a;
  const T low = a < b ? a : b;
  const T gap = a == b ? 0 : low - high;  // equal infinities have no difference
  const T taken = gap - low;
  const T lost = (low - (gap - taken)) - (high + taken);
  return {high, gap, sycl::isfinite(lost) ? lost : 0};
}

struct logaddexp {
  template <class T>
  T operator()(T a, T b) const {
    const auto [high, gap, lost] = larger_and_gap(a, b);
    const T ratio = sycl::exp(gap);
    return high + sycl::log1p(sycl::fma(ratio, lost, ratio));
  }
};

struct logaddexp2 {
  template <class T>
  T operator()(T a, T b) const {
    const auto [high, gap, lost] = larger_and_gap(a, b);
    constexpr T ln2 = std::numbers::ln2_v<T>;
    constexpr T log2e = std::numbers::log2e_v<T>;
    const T bounded = gap < -2000 ? -2000 : gap;
    const T whole = sycl::rint(bounded);
    const T power = sycl::exp2(bounded - whole);
    const T ratio = sycl::ldexp(power, is_nan(whole) ? 0 : static_cast<int>(whole));
    // A GPU's exp2 and log1p are too far off. The logarithm tells the error of the first, and replaces the
    // second.
    const T missing = sycl::fma(lost, ln2, sycl::fma(bounded - whole, ln2, -sycl::log(power)));
    const T sum = 1 + ratio;
    const T rest = sycl::fma(ratio, missing, ratio - (sum - 1)) / sum;
    return gap == 0 ? high + 1 : sycl::fma(rest, log2e, sycl::fma(sycl::log(sum), log2e, high));
  }
};

USMARRAY_FUNCTOR(sqrt, (auto x), math::sqrt(x));
USMARRAY_FUNCTOR(exp, (auto x), math::exp(x));
USMARRAY_FUNCTOR(exp2, (auto x), math::exp2(x));
USMARRAY_FUNCTOR(expm1, (auto x), math::expm1(x));
USMARRAY_FUNCTOR(log, (auto x), math::log(x));
USMARRAY_FUNCTOR(log1p, (auto x), math::log1p(x));
USMARRAY_FUNCTOR(log2, (auto x), math::log2(x));
USMARRAY_FUNCTOR(log10, (auto x), math::log10(x));

USMARRAY_FUNCTOR(erf, (auto x), sycl::erf(x));
USMARRAY_FUNCTOR(erfc, (auto x), sycl::erfc(x));

struct expit {
  auto operator()(auto x) const {
    const auto small = sycl::exp(-sycl::fabs(x));
    return (x < 0 ? small : 1) / (1 + small);
  }
};

}  // namespace usmarray::kernels::functors
