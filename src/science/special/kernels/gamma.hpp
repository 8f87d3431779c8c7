// The gamma function and its logarithm. A CPU's own take several times as long, one element at a time.
#pragma once

#include "../../stirling.hpp"
#include "normal.hpp"

namespace usmarray::special::math {

using science::stirling_rest;
using science::stirling_threshold;

/// gamma(y) as `exp(logarithm) * product`, but as a quotient for a `y` below 1.
template <class T>
struct Reduced {
  T logarithm;
  T product;
};

/// Steps down to between 1 and 3 from a positive `y` below `Limit`.
template <int Limit, class T>
USMARRAY_INLINE inline Reduced<T> reduce(T y) {
  T product = y < 1 ? y : 1;
  if constexpr (science::compiles_for_cpu) {
    science::unroll<Limit - 3>([&](int k) USMARRAY_INLINE { product *= y >= k + 3 ? y - (k + 1) : 1; });
  } else {
#pragma nounroll
    for (T factor = y - 1; factor >= 2 && y < Limit;
         factor -= 1)  // NOLINT(bugprone-float-loop-counter): the steps are exact
      product *= factor;
  }
  const T z = y < 1 ? y + 1 : y < 3 ? y : y - sycl::floor(y) + 2;
  const T zeros = y < 1 ? y * (y - 1) : (z - 1) * (z - 2);
  return {zeros * approximations::log_gamma_ratio(z) + 0, product};
}

/// For a positive `y`. It has no branch on the lanes, and so serves scalar code too.
template <class T>
USMARRAY_INLINE inline T log_gamma(T y) {
  const auto [reduced, product] = reduce<stirling_threshold>(y);
  const T logarithm = sycl::log(y < stirling_threshold ? product : y);
  constexpr T constant = 0.41893853320467274178;  // (log(2 pi) - 1) / 2
  return y < 1                    ? reduced - logarithm
         : y < stirling_threshold ? reduced + logarithm
                                  : sycl::fma(y - T{0.5}, logarithm - 1, constant + stirling_rest(y));
}

template <class T>
USMARRAY_INLINE inline T gammaln(T x) {
  const T y = sycl::fabs(x);
  T result = log_gamma(y);
  if (in_any_lane(x < 0)) {
    const T sine = sycl::fabs(sycl::sinpi(y - sycl::rint(y))) * std::numbers::inv_pi_v<T>;
    const T reflected = sine == 0 ? infinity<T> : -sycl::log(sine * y) - result;
    result = x > -std::numeric_limits<T>::epsilon() ? result : reflected;
  }
  return sycl::isinf(x) ? x : result;
}

/// Whole numbers are exact as far as the type allows.
template <class T>
USMARRAY_INLINE inline T gamma(T x) {
  constexpr int limit = 24;
  constexpr T sqrt_two_pi = 2.5066282746310005024;
  const T y = sycl::fmin(sycl::fabs(x), T{std::same_as<T, float> ? 46 : 200});  // beyond it, 0 or infinity
  // gamma(y) is `first * second`, of which neither overflows.
  const auto [logarithm, product] = reduce<limit>(y);
  T first = sycl::exp(y < limit ? logarithm : -y / 2);
  T second = y < 1 ? 1 : product;
  if (in_any_lane(y >= limit)) {
    const T root = sycl::pow(y, y / 2 - T{0.25}) * first;
    const T series = sycl::expm1(stirling_rest(y));
    first = y < limit ? first : root;
    second = y < limit ? second : root * sycl::fma(sqrt_two_pi, series, sqrt_two_pi);
  }
  // One division serves both a small argument and the reflection.
  T numerator = first * second;
  T denominator = y < 1 ? y : 1;
  if (in_any_lane(x < 0)) {
    const T sine = sycl::sinpi(x - 2 * sycl::rint(x / 2)) * std::numbers::inv_pi_v<T>;
    numerator = x < 0 ? 1 : numerator;
    if (in_any_lane(x <= -limit)) numerator = x <= -limit ? 1 / second : numerator;
    denominator = x >= 0 ? denominator : sine * first * (y < 1 ? 1 : y < limit ? y * second : y);
  }
  const bool is_undefined = sycl::isnan(x) || (x < 0 && x == sycl::floor(x));
  const T result = is_undefined ? not_a_number<T> : numerator / (x == 0 ? x : denominator);
  return result;
}

}  // namespace usmarray::special::math
