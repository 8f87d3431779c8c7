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

struct rsqrt {
  auto operator()(auto x) const { return 1 / sycl::sqrt(x); }
};

struct cbrt {
  auto operator()(auto x) const { return sycl::cbrt(x); }
};

struct hypot {
  auto operator()(auto a, auto b) const { return hypotenuse(a, b); }
};

struct logaddexp {
  template <class T>
  T operator()(T a, T b) const {
    const T high = a < b ? b : a;
    const T low = a < b ? a : b;
    const T gap = a == b ? 0 : low - high;  // equal infinities have no difference
    // The exponential would magnify what the subtraction lost, which Knuth's two-sum recovers.
    const T taken = gap - low;
    const T lost = (low - (gap - taken)) - (high + taken);
    const T ratio = sycl::exp(gap);
    return high + sycl::log1p(sycl::isfinite(lost) ? sycl::fma(ratio, lost, ratio) : ratio);
  }
};

struct sqrt {
  auto operator()(auto x) const { return math::sqrt(x); }
};

struct exp {
  auto operator()(auto x) const { return math::exp(x); }
};

struct exp2 {
  auto operator()(auto x) const { return math::exp2(x); }
};

struct expm1 {
  auto operator()(auto x) const { return math::expm1(x); }
};

struct log {
  auto operator()(auto x) const { return math::log(x); }
};

struct log1p {
  auto operator()(auto x) const { return math::log1p(x); }
};

struct log2 {
  auto operator()(auto x) const { return math::log2(x); }
};

struct log10 {
  auto operator()(auto x) const { return math::log10(x); }
};

}  // namespace usmarray::kernels::functors
