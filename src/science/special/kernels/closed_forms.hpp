// The other functions that take no iteration. They are written for vectors.
#pragma once

#include "gamma.hpp"

namespace usmarray::special::math {

template <class T>
USMARRAY_INLINE inline T digamma(T x) {
  // The positive root in two parts, of which the first is exact in any precision.
  constexpr T root = 1.461632251739501953125;
  constexpr T rest_of_root = -1.0677113961186234045767e-7;
  const T y = x < 0 ? 1 - x : x;
  const T near_root = y < 1 ? y + 1 : y;
  const T offset = (y < 1 ? y - (root - 1) : y - root) - rest_of_root;
  const T reciprocal = 1 / y;
  T result = y < 2 ? offset * approximations::digamma_slope(near_root) - (y < 1 ? reciprocal : 0)
                   : sycl::log(y) - reciprocal * approximations::digamma_tail(reciprocal);
  if (in_any_lane(x < 0)) {
    const T fraction = x - sycl::rint(x);
    const T reflected = result - std::numbers::pi_v<T> * sycl::cospi(fraction) / sycl::sinpi(fraction);
    result = x >= 0 ? result : fraction == 0 ? not_a_number<T> : reflected;
  }
  return result;
}

template <class T>
USMARRAY_INLINE inline T logit(T x) {
  const T smaller = x < T{0.5} ? x : 1 - x;
  T magnitude = sycl::log1p(sycl::fabs(2 * x - 1) / smaller);
  if (const bool overflows = smaller < std::numeric_limits<T>::min(); in_any_lane(overflows))
    magnitude = overflows ? -sycl::log(smaller) : magnitude;
  return x < T{0.5} ? -magnitude : magnitude;
}

template <class T>
USMARRAY_INLINE inline T xlogy(T x, T y) {
  return x == 0 && !sycl::isnan(y) ? 0 : x * sycl::log(y);
}

template <class T>
USMARRAY_INLINE inline T entr(T x) {
  return x < 0 ? -infinity<T> : x == 0 ? 0 : -x * sycl::log(x);
}

/// The modified Bessel function, times `exp(-abs(x))` if it is `Scaled`.
template <int Order, bool Scaled, class T>
USMARRAY_INLINE inline T bessel(T x) {
  using namespace approximations;
  const T size = sycl::fabs(x);
  T result = 0;
  if (in_any_lane(size <= 8)) {
    result = Order == 0 ? bessel_0_series(x * x) : size * bessel_1_series(x * x);
    if constexpr (Scaled) result *= sycl::exp(-size);
  }
  if (in_any_lane(!(size <= 8))) {
    T tail = (Order == 0 ? bessel_0_tail(1 / size) : bessel_1_tail(1 / size)) / sycl::sqrt(size);
    if constexpr (!Scaled) {
      const T root = sycl::exp(size / 2);  // the whole exponential overflows before the result does
      tail = size == infinity<T> ? size : root * tail * root;
    }
    result = size <= 8 ? result : tail;
  }
  return Order == 0 ? result : sycl::copysign(result, x);
}

template <class T>
USMARRAY_INLINE inline T i0(T x) {
  return bessel<0, false>(x);
}

template <class T>
USMARRAY_INLINE inline T i0e(T x) {
  return bessel<0, true>(x);
}

template <class T>
USMARRAY_INLINE inline T i1(T x) {
  return bessel<1, false>(x);
}

template <class T>
USMARRAY_INLINE inline T i1e(T x) {
  return bessel<1, true>(x);
}

}  // namespace usmarray::special::math
