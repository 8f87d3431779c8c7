#pragma once

#include "kernels/functors/arithmetic.hpp"

namespace usmarray::kernels::functors {

struct maximum {
  auto operator()(auto a, auto b) const { return is_nan(a) || b < a ? a : b; }
};

struct minimum {
  auto operator()(auto a, auto b) const { return is_nan(a) || a < b ? a : b; }
};

struct fmax {
  auto operator()(auto a, auto b) const { return is_nan(b) || b <= a ? a : b; }
};

struct fmin {
  auto operator()(auto a, auto b) const { return is_nan(b) || a <= b ? a : b; }
};

struct bitwise_and {
  auto operator()(auto a, auto b) const { return decltype(a)(a & b); }
};

struct bitwise_or {
  auto operator()(auto a, auto b) const { return decltype(a)(a | b); }
};

struct bitwise_xor {
  auto operator()(auto a, auto b) const { return decltype(a)(a ^ b); }
};

struct bitwise_invert {
  auto operator()(auto x) const { return ~x; }
  bool operator()(bool x) const { return !x; }
};

// A count that is negative, or at least the width, shifts every bit out.

struct bitwise_left_shift {
  auto operator()(auto a, auto count) const { return count < 8 * sizeof(a) ? wrapping(a) << count : 0; }
};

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

struct isnan {
  bool operator()(auto x) const { return is_nan(x); }
};

struct signbit {
  bool operator()(auto x) const { return std::bit_cast<core::Unsigned<sizeof(x)>>(x) >> (8 * sizeof(x) - 1); }
};

}  // namespace usmarray::kernels::functors
