#pragma once

#include "kernels/functors/complex.hpp"

namespace usmarray::kernels::functors {

using core::ComplexFloat;
using core::Integer;

/// `x` in a type whose arithmetic wraps: C++ would compute on small integers as signed ints.
template <class T>
auto wrapping(T x) {
  if constexpr (Integer<T>) {
    return static_cast<std::common_type_t<std::make_unsigned_t<T>, unsigned>>(x);
  } else {
    return x;
  }
}

struct add {
  auto operator()(auto a, auto b) const { return a + b; }
  bool operator()(bool a, bool b) const { return a || b; }
};

USMARRAY_FUNCTOR(subtract, (auto a, auto b), a - b);

struct multiply {
  auto operator()(auto a, auto b) const { return wrapping(a) * wrapping(b); }
  bool operator()(bool a, bool b) const { return a && b; }
};

USMARRAY_FUNCTOR(divide, (auto a, auto b), a / b);
USMARRAY_FUNCTOR(fma, (auto a, auto b, auto c), sycl::fma(a, b, c));
USMARRAY_FUNCTOR(negative, (auto x), -wrapping(x));

struct positive {};

USMARRAY_FUNCTOR(square, (auto x), multiply{}(x, x));
USMARRAY_FUNCTOR(reciprocal, (auto x), core::convert<decltype(x)>(1) / x);

struct abs {
  auto operator()(Integer auto x) const { return x < 0 ? -wrapping(x) : wrapping(x); }
  auto operator()(std::floating_point auto x) const { return sycl::fabs(x); }
  auto operator()(ComplexFloat auto z) const { return hypotenuse(z.re, z.im); }
};

struct conj {
  auto operator()(ComplexFloat auto z) const { return decltype(z){z.re, -z.im}; }
};

}  // namespace usmarray::kernels::functors
