#pragma once

#include "kernels/functors/complex_math.hpp"

namespace usmarray::kernels::functors {

struct atan2 {
  auto operator()(auto y, auto x) const { return sycl::atan2(y, x); }
};

struct angle {
  auto operator()(auto x) const { return sycl::atan2(decltype(x){0}, x); }
  auto operator()(core::ComplexFloat auto z) const { return sycl::atan2(z.im, z.re); }
};

struct sin {
  auto operator()(auto x) const { return math::sin(x); }
};

struct cos {
  auto operator()(auto x) const { return math::cos(x); }
};

struct tan {
  auto operator()(auto x) const { return math::tan(x); }
};

struct asin {
  auto operator()(auto x) const { return math::asin(x); }
};

struct acos {
  auto operator()(auto x) const { return math::acos(x); }
};

struct atan {
  auto operator()(auto x) const { return math::atan(x); }
};

struct sinh {
  auto operator()(auto x) const { return math::sinh(x); }
};

struct cosh {
  auto operator()(auto x) const { return math::cosh(x); }
};

struct tanh {
  auto operator()(auto x) const { return math::tanh(x); }
};

struct asinh {
  auto operator()(auto x) const { return math::asinh(x); }
};

struct acosh {
  auto operator()(auto x) const { return math::acosh(x); }
};

struct atanh {
  auto operator()(auto x) const { return math::atanh(x); }
};

}  // namespace usmarray::kernels::functors
