#pragma once

#include <utility>

#include "kernels/functors/complex.hpp"

namespace usmarray::kernels::functors {

using core::Integer;

struct equal {
  bool operator()(auto a, auto b) const { return a == b; }
  bool operator()(Integer auto a, Integer auto b) const { return std::cmp_equal(a, b); }
};

USMARRAY_FUNCTOR(not_equal, (auto a, auto b), !equal{}(a, b));

struct less {
  bool operator()(auto a, auto b) const { return a < b; }
  bool operator()(Integer auto a, Integer auto b) const { return std::cmp_less(a, b); }
};

struct less_equal {
  bool operator()(auto a, auto b) const { return a <= b; }
  bool operator()(Integer auto a, Integer auto b) const { return std::cmp_less_equal(a, b); }
};

// These are aliases, and have no kernels.
struct greater;
struct greater_equal;

}  // namespace usmarray::kernels::functors
