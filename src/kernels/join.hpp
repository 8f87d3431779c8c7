// Copying many small arrays into one, in one launch.
#pragma once

#include <span>

#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// Rows of `width` elements, with strides in bytes, which go to the destination's columns from `start` on.
struct Piece {
  std::byte* data;
  std::int64_t x_stride;
  std::int64_t y_stride;
  std::int64_t start;
  std::int64_t width;
};

/// `to` has `height` contiguous rows of `width` elements. The pieces have its dtype and height, and each has
/// at most plan::max_joined_elements.
void join(runtime::Queue& queue, View to, std::int64_t width, std::int64_t height,
          std::span<const Piece> pieces);

}  // namespace usmarray::kernels
