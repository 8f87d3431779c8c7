// The parts of Stirling's formula, from which ratios of gamma functions follow without cancellation.
#pragma once

#include <numbers>

#include "launch.hpp"

namespace usmarray::science {

/// From here on `stirling_rest` is accurate.
inline constexpr int stirling_threshold = 10;

/// Sums `term(n)` times the coefficient of `a^-n` in Stirling's series.
template <class T>
USMARRAY_INLINE inline T over_stirling_series(auto term) {
  constexpr std::array<T, 7> coefficients{T(1.0 / 12),   T(-1.0 / 360),      T(1.0 / 1260), T(-1.0 / 1680),
                                          T(1.0 / 1188), T(-691.0 / 360360), T(1.0 / 156)};
  T sum = 0;
  unroll<coefficients.size()>([&](auto k) USMARRAY_INLINE { sum += coefficients[k] * term(2 * k + 1); });
  return sum;
}

/// log(gamma(a)) less `(a - 1/2) log(a) - a + log(2 pi) / 2`.
template <class T>
T stirling_rest(T a) {
  const T step = 1 / (a * a);
  T power = a;
  return over_stirling_series<T>([&](int n)
                                     USMARRAY_INLINE { return power = n == 1 ? 1 / a : power * step; });
}

/// `x - a - a log(x / a)`, for a positive `a`. The caller may know `gap`, which is `x - a`, more accurately.
template <class T>
[[gnu::noinline]] T deviance(T a, T x, T gap) {
  const T v = gap / (x + a);
  if (!(sycl::fabs(v) < T{0.25})) {
    const T ratio = x / a;
    const bool is_in_range = ratio >= std::numeric_limits<T>::min() && ratio <= std::numeric_limits<T>::max();
    return gap - a * (is_in_range ? sycl::log(ratio) : sycl::log(x) - sycl::log(a));
  }
  // log(x / a) is 2 atanh(v).
  constexpr int terms = std::numeric_limits<T>::digits / 4;
  T series = 0;
  unroll<terms>([&](auto k) USMARRAY_INLINE { series = (series + T{1} / (2 * (terms - k) + 1)) * (v * v); });
  return v * (gap - 2 * a * series);
}

}  // namespace usmarray::science
