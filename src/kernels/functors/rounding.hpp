#pragma once

#include <utility>

#include "kernels/functors/arithmetic.hpp"

namespace usmarray::kernels::functors {

/// Whether a remainder must move by one divisor to get the divisor's sign.
bool needs_floor(auto remainder, auto divisor) { return (divisor < 0 ? -remainder : remainder) < 0; }

/// Dividing by 0, or the most negative integer by -1, would trap.
template <Integer T>
T harmless_divisor(T b) {
  return b == 0 || (std::signed_integral<T> && b == T(-1)) ? T{1} : b;
}

/// Unsigned, since that of the most negative integer does not fit its type.
auto magnitude(Integer auto x) { return x < 0 ? -wrapping(x) : wrapping(x); }

/// Two estimates of 19 bits, each on the low side, leave a quotient that is at most one short.
inline std::uint32_t quotient_by_floats(std::uint32_t a, std::uint32_t b) {
  const float reciprocal = (1 - 0x1p-20F) / static_cast<float>(b);
  auto quotient = static_cast<std::uint32_t>(static_cast<float>(a) * reciprocal);
  quotient += static_cast<std::uint32_t>(static_cast<float>(a - quotient * b) * reciprocal);
  return quotient + (a - quotient * b >= b);
}

/// A CPU's vectors divide floats but not integers.
template <Integer T>
T truncated_quotient(T a, T b) {
#if defined(__SYCL_DEVICE_ONLY__) && __SYCL_TARGET_INTEL_X86_64__
  if constexpr (sizeof(T) <= 2) return static_cast<T>(static_cast<float>(a) / static_cast<float>(b));
  if constexpr (sizeof(T) == 4) {
    const std::uint32_t quotient = quotient_by_floats(magnitude(a), magnitude(b));
    return static_cast<T>((a < 0) != (b < 0) ? -quotient : quotient);
  }
#endif
  return a / b;
}

template <Integer T>
T truncated_remainder(T a, T b) {
  return a - truncated_quotient(a, b) * b;
}

/// A quotient that is rounded either way, and its remainder. That spares a CPU the signs and a correction.
template <Integer T>
std::pair<T, T> rounded_division(T a, T b) {
  const auto with_rest = [&](T quotient) { return std::pair{quotient, T(a - wrapping(quotient) * b)}; };
#if defined(__SYCL_DEVICE_ONLY__) && __SYCL_TARGET_INTEL_X86_64__
  if constexpr (std::same_as<T, std::int32_t>) {
    const float reciprocal = (1 - 0x1p-20F) / static_cast<float>(b);
    const auto [estimate, rest] = with_rest(static_cast<T>(static_cast<float>(a) * reciprocal));
    return with_rest(estimate + static_cast<T>(sycl::rint(static_cast<float>(rest) * reciprocal)));
  }
#endif
  return with_rest(truncated_quotient(a, b));
}

/// Out of line, because the exact remainder is a long loop on a GPU.
template <std::floating_point T>
[[gnu::noinline]] T truncated_remainder(T a, T b) {
  return sycl::fmod(a, b);
}

struct floor_divide {
  template <Integer T>
  T operator()(T a, T b) const {
    const T divisor = harmless_divisor(b);
    const auto [quotient, rest] = rounded_division(a, divisor);
    const T floored = quotient - needs_floor(rest, b);
    return divisor == b ? floored : b == 0 ? T{0} : T(-wrapping(a));
  }

  template <std::floating_point T>
  T operator()(T a, T b) const {
    if (b == 0 || sycl::isinf(a) || sycl::isinf(b)) return a / b;
    // One too large if the division rounded up to a whole number, and then the rest has the wrong sign.
    const T quotient = sycl::floor(a / b);
    return quotient - needs_floor(sycl::fma(-quotient, b, a), b);
  }
};

struct remainder {
  template <Integer T>
  T operator()(T a, T b) const {
    const T rest = rounded_division(a, harmless_divisor(b)).second;
    return needs_floor(rest, b) ? rest + b : rest;
  }

  template <std::floating_point T>
  T operator()(T a, T b) const {
    const T rest = truncated_remainder(a, b);
    return rest == 0 ? sycl::copysign(rest, b) : needs_floor(rest, b) ? rest + b : rest;
  }
};

struct fmod {
  template <Integer T>
  T operator()(T a, T b) const {
    return truncated_remainder(a, harmless_divisor(b));
  }

  template <std::floating_point T>
  T operator()(T a, T b) const {
    return truncated_remainder(a, b);
  }
};

struct gcd {
  template <Integer T>
  T operator()(T x, T y) const {
    auto a = magnitude(x);
    for (auto b = magnitude(y); b != 0;) a = std::exchange(b, a % b);
    return static_cast<T>(a);
  }
};

struct lcm {
  template <Integer T>
  T operator()(T x, T y) const {
    const auto divisor = gcd{}(magnitude(x), magnitude(y));
    return static_cast<T>(divisor == 0 ? 0 : magnitude(x) / divisor * magnitude(y));
  }
};

USMARRAY_FUNCTOR(ceil, (auto x), sycl::ceil(x));
USMARRAY_FUNCTOR(floor, (auto x), sycl::floor(x));
USMARRAY_FUNCTOR(trunc, (auto x), sycl::trunc(x));

struct round {
  auto operator()(auto x) const { return sycl::rint(x); }
  auto operator()(ComplexFloat auto z) const { return decltype(z){sycl::rint(z.re), sycl::rint(z.im)}; }
};

struct modf {
  auto operator()(auto x) const {
    const auto whole = sycl::trunc(x);
    return std::pair{sycl::copysign(sycl::isinf(x) ? 0 : x - whole, x), whole};
  }
};

struct frexp {
  template <class T>
  std::pair<T, int> operator()(T x) const {
    using Bits = core::Unsigned<sizeof(T)>;
    constexpr int digits = std::numeric_limits<T>::digits;
    constexpr Bits exponent_bits = std::bit_cast<Bits>(infinity<T>);
    constexpr Bits of_half = std::bit_cast<Bits>(T{0.5});
    const bool is_subnormal = sycl::fabs(x) < std::numeric_limits<T>::min();
    const auto bits = std::bit_cast<Bits>(is_subnormal ? x * static_cast<T>(Bits{1} << digits) : x);
    const int exponent =
        static_cast<int>((bits & exponent_bits) >> (digits - 1)) - static_cast<int>(of_half >> (digits - 1));
    if (x == 0 || !sycl::isfinite(x)) return {x, 0};
    return {std::bit_cast<T>((bits & ~exponent_bits) | of_half), exponent - (is_subnormal ? digits : 0)};
  }
};

struct ldexp {
  template <class T>
  T operator()(T x, T exponent) const {
    constexpr T beyond_any_range = 9999;
    const T bounded = sycl::fmin(sycl::fmax(exponent, -beyond_any_range), beyond_any_range);
    return is_nan(exponent) ? exponent : sycl::ldexp(x, static_cast<int>(bounded));
  }
};

struct sign {
  template <class T>
  T operator()(T x) const {
    return is_nan(x) ? x : T((x > 0) - (x < 0));
  }

  template <class T>
  Complex<T> operator()(Complex<T> z) const {
    if (z.re == 0 && z.im == 0) return {0, 0};
    // Dividing by the larger part first keeps the magnitude in range, and gives an infinity its direction.
    const T larger = sycl::fmax(sycl::fabs(z.re), sycl::fabs(z.im));
    const auto scaled = [&](T part) {
      return sycl::isinf(part) ? sycl::copysign(T{1}, part) : part / larger;
    };
    if (is_nan(z) || (sycl::isinf(z.re) && sycl::isinf(z.im))) return {not_a_number<T>, not_a_number<T>};
    z = {scaled(z.re), scaled(z.im)};
    return z / sycl::sqrt(z.re * z.re + z.im * z.im);
  }
};

USMARRAY_FUNCTOR(heaviside, (auto x, auto at_zero), x == 0 ? at_zero : is_nan(x) ? x : x > 0);
USMARRAY_FUNCTOR(copysign, (auto a, auto b), sycl::copysign(a, b));

/// Steps the bits as an integer, which orders the magnitudes, because half types have no arithmetic.
struct nextafter {
  template <class T>
  T operator()(T from, T toward) const {
    using Bits = core::Unsigned<sizeof(T)>;
    using Real = std::conditional_t<core::HalfFloat<T>, float, T>;
    constexpr Bits sign_bit = Bits{1} << (8 * sizeof(T) - 1);
    const auto a = core::convert<Real>(from);
    const auto b = core::convert<Real>(toward);
    if (is_nan(a)) return from;
    if (is_nan(b) || a == b) return toward;
    if (a == 0) return std::bit_cast<T>(Bits((b < 0 ? sign_bit : 0) | 1));
    return std::bit_cast<T>(Bits(std::bit_cast<Bits>(from) + ((a < b) == (a > 0) ? 1 : -1)));
  }
};

}  // namespace usmarray::kernels::functors
