// The types that an elementwise kernel reads and writes.
#pragma once

#include "kernels/map/map.hpp"
#include "kernels/traversal.hpp"

namespace usmarray::kernels {

template <class... T>
struct Types {};

/// One to three inputs of the same type.
template <class T, int Count>
using Repeated = std::tuple_element_t<Count - 1, std::tuple<Types<T>, Types<T, T>, Types<T, T, T>>>;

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
