// Between arrays and the host's own memory.
#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <span>

#include "usmarray/array.hpp"

namespace usmarray {

/// Strided elements in memory that is not described by an Array.
struct Memory {
  void* data;  ///< the element at index zero
  DType dtype;
  Shape shape;
  Strides byte_strides;
  bool writeable = true;
  std::shared_ptr<void> owner = {};  ///< keeps the memory alive
};

/// A copy of host memory of any strides and alignment. With `copy` false the memory is shared instead,
/// or ValueError is thrown: a CPU device can use any aligned memory, and a GPU only pinned memory.
/// Operations on shared memory finish before they return. A device without fp64 takes doubles only if
/// `options` name another dtype.
Array asarray(const Memory& memory, const Options& options = {}, std::optional<bool> copy = {});

/// A one-dimensional copy of a vector, an array or a span.
template <ElementRange Range>
Array asarray(const Range& values, const Options& options = {}) {
  using T = std::ranges::range_value_t<Range>;
  auto* data = const_cast<T*>(std::ranges::data(values));
  return asarray(Memory{data, dtype_of<T>, {std::ranges::ssize(values)}, {sizeof(T)}, false}, options);
}

template <Element T>
Array asarray(std::initializer_list<T> values, const Options& options = {}) {
  return asarray(std::span{values}, options);
}

/// Waits for `x`, which must be of shared or host memory, and describes it. As long as the result's
/// owner lives, operations on that memory finish before they return.
Memory host_view(const Array& x);

}  // namespace usmarray
