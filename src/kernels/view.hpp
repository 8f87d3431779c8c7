#pragma once

#include <cstddef>

#include "usmarray/core/dtype.hpp"

namespace usmarray::kernels {

/// An operand as a kernel sees it: the element at index zero. Its strides are in the loop that goes with it.
struct View {
  std::byte* data;
  DType dtype;
};

}  // namespace usmarray::kernels
