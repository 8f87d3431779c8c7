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

/// Steps down to between 1 and 3 from a positive `y` below Stirling's threshold.
template <class T>
USMARRAY_INLINE inline Reduced<T> reduce(T y) {
  T product = y < 1 ? y : 1;
  if constexpr (science::compiles_for_cpu) {
    science::unroll<stirling_threshold - 3>([&](int k)
                                                USMARRAY_INLINE { product *= y >= k + 3 ? y - (k + 1) : 1; });
  } else {
#pragma nounroll
    for (T factor = y - 1; factor >= 2 && y < stirling_threshold;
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
  const auto [reduced, product] = reduce(y);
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

/// Steps from the nearest whole number to 1, or takes Stirling's series. Whole numbers are exact as far as
/// the type allows.
template <class T>
USMARRAY_INLINE inline T gamma(T x) {
  constexpr int limit = 24;
  const bool is_far = sycl::fabs(x) >= limit;
  const T whole = sycl::rint(x);
  const T rest = x - whole;
  const bool is_above = whole > 0;
  // The product of what lies between x and `rest`, in steps of 1. From below it includes both.
  const T steps = is_far ? 0 : is_above ? whole - 1 : 1 - whole;
  const T step = is_above ? -1 : 1;
  T factor = is_above ? x - 1 : x;
  T product = 1;
  for (int done = 0; in_any_lane(done < steps); done += 2) {
    product *= done < steps ? factor : 1;
    product *= done + 1 < steps ? factor + step : 1;
    factor += 2 * step;
  }
  const T reciprocal = sycl::fma(approximations::reciprocal_gamma_slope(rest), rest, T{1});
  T numerator = is_above ? product : 1;
  T denominator = is_above ? reciprocal : reciprocal * product;
  if (in_any_lane(is_far)) {
    constexpr T sqrt_two_pi = 2.5066282746310005024;
    const T y = sycl::fmin(sycl::fabs(x), T{std::same_as<T, float> ? 46 : 200});  // beyond it, 0 or infinity
    // gamma(y) is `first * second`, of which neither overflows.
    const T first = sycl::pow(y, y / 2 - T{0.25}) * sycl::exp(-y / 2);
    const T second = first * sycl::fma(sqrt_two_pi, sycl::expm1(stirling_rest(y)), sqrt_two_pi);
    numerator = is_far ? first * second : numerator;
    denominator = is_far ? 1 : denominator;
    if (in_any_lane(x <= -limit)) {
      const T sine = sycl::sinpi(x - 2 * sycl::rint(x / 2)) * std::numbers::inv_pi_v<T>;
      numerator = x <= -limit ? 1 / second : numerator;
      denominator = x <= -limit ? sine * first * y : denominator;
    }
  }
  return x < 0 && x == whole ? not_a_number<T> : numerator / denominator;
}

}  // namespace usmarray::special::math
