// The types that an elementwise kernel reads and writes.
#pragma once

#include "kernels/map/map.hpp"
#include "kernels/traversal.hpp"

namespace usmarray::kernels {

template <class... T>
struct Types {};

/// Calls `f(number, value)` with each of a functor's results, as its `Out`. Two come as a pair.
template <class... Out>
USMARRAY_INLINE inline void for_each_result(auto results, auto f) {
  if constexpr (sizeof...(Out) == 1) {
    f(std::integral_constant<int, 0>{}, static_cast<Out>(results)...);
  } else {
    const std::pair<Out...> both = results;
    f(std::integral_constant<int, 0>{}, both.first);
    f(std::integral_constant<int, 1>{}, both.second);
  }
}

}  // namespace usmarray::kernels
