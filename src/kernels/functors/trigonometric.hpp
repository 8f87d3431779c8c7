#pragma once

#include "kernels/functors/complex_math.hpp"

namespace usmarray::kernels::functors {

USMARRAY_FUNCTOR(atan2, (auto y, auto x), sycl::atan2(y, x));

struct angle {
  auto operator()(auto x) const { return sycl::atan2(decltype(x){0}, x); }
  auto operator()(core::ComplexFloat auto z) const { return sycl::atan2(z.im, z.re); }
};

struct sinc {
  template <std::floating_point T>
  T operator()(T x) const {
    const T arc = x * std::numbers::pi_v<T>;
    return x == 0 ? 1 : math::sin(arc) / arc;
  }

  template <class T>
  Complex<T> operator()(Complex<T> z) const {
    const Complex<T> arc = z * std::numbers::pi_v<T>;
    return z.re == 0 && z.im == 0 ? Complex<T>{1, 0} : math::sin(arc) / arc;
  }
};

USMARRAY_FUNCTOR(sin, (auto x), math::sin(x));
USMARRAY_FUNCTOR(cos, (auto x), math::cos(x));
USMARRAY_FUNCTOR(tan, (auto x), math::tan(x));
USMARRAY_FUNCTOR(asin, (auto x), math::asin(x));
USMARRAY_FUNCTOR(acos, (auto x), math::acos(x));
USMARRAY_FUNCTOR(atan, (auto x), math::atan(x));
USMARRAY_FUNCTOR(sinh, (auto x), math::sinh(x));
USMARRAY_FUNCTOR(cosh, (auto x), math::cosh(x));
USMARRAY_FUNCTOR(tanh, (auto x), math::tanh(x));
USMARRAY_FUNCTOR(asinh, (auto x), math::asinh(x));
USMARRAY_FUNCTOR(acosh, (auto x), math::acosh(x));
USMARRAY_FUNCTOR(atanh, (auto x), math::atanh(x));

}  // namespace usmarray::kernels::functors
