// The error function's relatives, and the normal distribution. They are written for vectors.
#pragma once

#include <numbers>

#include "../../launch.hpp"
#include "approximations.hpp"

namespace usmarray::special::math {

using science::in_any_lane;

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

/// exp(factor * x * x), for a power of two. The exponential would magnify the rounding of the square.
template <class T>
USMARRAY_INLINE inline T exp_of_square(T x, T factor) {
  const T square = x * x;
  const T result = sycl::exp(factor * square);
  return result > 0 && result < infinity<T> ? sycl::fma(result, factor * sycl::fma(x, x, -square), result)
                                            : result;
}

/// For x >= 0.
template <class T>
USMARRAY_INLINE inline T erfcx_of_positive(T x) {
  return approximations::scaled_erfcx(x == infinity<T> ? 1 : (x - 4) / (x + 4)) / (x + T{0.5});
}

template <class T>
USMARRAY_INLINE inline T erfcx(T x) {
  const T mirrored = erfcx_of_positive(sycl::fabs(x));
  if (!in_any_lane(x < 0)) return mirrored;
  return x < 0 ? 2 * exp_of_square(x, T{1}) - mirrored : mirrored;
}

/// The normal distribution's tail beyond `abs(x)`, divided by `exp(-x * x / 2)`.
template <class T>
USMARRAY_INLINE inline T scaled_tail(T x) {
  return erfcx_of_positive(sycl::fabs(x) * (std::numbers::sqrt2_v<T> / 2)) / 2;
}

template <class T>
USMARRAY_INLINE inline T ndtr(T x) {
  const T tail = scaled_tail(x) * exp_of_square(x, T{-0.5});
  return x == 0 ? T{0.5} : x < 0 ? tail : 1 - tail;
}

template <class T>
USMARRAY_INLINE inline T log_ndtr(T x) {
  const T scaled = scaled_tail(x);
  T result = 0;
  if (in_any_lane(!(x > 0))) result = sycl::fma(-x / 2, x, sycl::log(scaled));
  if (in_any_lane(x > 0)) result = x > 0 ? sycl::log1p(-scaled * exp_of_square(x, T{-0.5})) : result;
  return result;
}

/// erfinv(x), given also `1 - x * x`, which may be the more accurate.
template <class T>
USMARRAY_INLINE inline T erfinv_with(T x, T complement) {
  using namespace approximations;
  const T w = -sycl::log(complement);
  T ratio = erfinv_centre(w);
  if (in_any_lane(w > 8)) {
    const T u = sycl::log(w);
    const T scaled = u > 4 ? erfinv_tail(u) : erfinv_shoulder(u);
    ratio = w == infinity<T> ? w : w > 8 ? scaled * sycl::sqrt(w) : ratio;
  }
  return ratio * x;
}

template <class T>
USMARRAY_INLINE inline T erfinv(T x) {
  return erfinv_with(x, sycl::fma(-x, x, T{1}));
}

template <class T>
USMARRAY_INLINE inline T erfcinv(T y) {
  return erfinv_with(1 - y, y * (2 - y));
}

template <class T>
USMARRAY_INLINE inline T ndtri(T p) {
  return std::numbers::sqrt2_v<T> * erfinv_with(2 * p - 1, 4 * p * (1 - p));
}

}  // namespace usmarray::special::math
