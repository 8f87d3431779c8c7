#pragma once

#include "kernels/functors/arithmetic.hpp"

namespace usmarray::kernels::functors {

USMARRAY_FUNCTOR(maximum, (auto a, auto b), is_nan(a) || b < a ? a : b);
USMARRAY_FUNCTOR(minimum, (auto a, auto b), is_nan(a) || a < b ? a : b);
USMARRAY_FUNCTOR(fmax, (auto a, auto b), is_nan(b) || b <= a ? a : b);
USMARRAY_FUNCTOR(fmin, (auto a, auto b), is_nan(b) || a <= b ? a : b);
USMARRAY_FUNCTOR(bitwise_and, (auto a, auto b), static_cast<decltype(a)>(a& b));
USMARRAY_FUNCTOR(bitwise_or, (auto a, auto b), static_cast<decltype(a)>(a | b));
USMARRAY_FUNCTOR(bitwise_xor, (auto a, auto b), static_cast<decltype(a)>(a ^ b));

struct bitwise_invert {
  auto operator()(auto x) const { return ~x; }
  bool operator()(bool x) const { return !x; }
};

struct bitwise_count {
  template <Integer T>
  std::uint8_t operator()(T x) const {
    return sycl::popcount(static_cast<std::make_unsigned_t<T>>(x < 0 ? -wrapping(x) : wrapping(x)));
  }
};

// A count that is negative, or at least the width, shifts every bit out.

USMARRAY_FUNCTOR(bitwise_left_shift, (auto a, auto count), count < 8 * sizeof(a) ? wrapping(a) << count : 0);

struct bitwise_right_shift {
  template <class T>
  T operator()(T a, T count) const {
    return wrapping(count) < 8 * sizeof(T) ? T(a >> count) : T(a < 0 ? -1 : 0);
  }
};

using logical_and = bitwise_and;
using logical_or = bitwise_or;
using logical_xor = bitwise_xor;
using logical_not = bitwise_invert;

struct isfinite {
  bool operator()(auto x) const { return sycl::fabs(x) < infinity<decltype(x)>; }
  bool operator()(ComplexFloat auto z) const { return (*this)(z.re) && (*this)(z.im); }
};

struct isinf {
  bool operator()(auto x) const { return sycl::fabs(x) == infinity<decltype(x)>; }
  bool operator()(ComplexFloat auto z) const { return (*this)(z.re) || (*this)(z.im); }
};

USMARRAY_FUNCTOR(isnan, (auto x), is_nan(x));
USMARRAY_FUNCTOR(signbit, (auto x), std::bit_cast<core::Unsigned<sizeof(x)>>(x) >> (8 * sizeof(x) - 1));

}  // namespace usmarray::kernels::functors
