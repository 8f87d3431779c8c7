// Searches of booleans on a CPU, which end at the first element that decides them.
#pragma once

#include "kernels/view.hpp"
#include "plan/reduction.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// For the first `wanted` element of each contiguous line.
struct BooleanSearch {
  /// The operand that the mask is in the loop over the lines; plan::reduction names the others.
  static constexpr int masking = 2;

  const std::byte* input;
  const std::byte* mask;  ///< unless it is null, an element is true only if this line's is too
  View output;
  std::int64_t length;
  bool wanted;
  /// The result is that element's position, or 0 if there is none. Otherwise it is `wanted` if there is one,
  /// and `!wanted` if not.
  bool gives_position;
};

/// False if a reduction has to do it after all.
bool search_booleans(runtime::Queue& queue, const BooleanSearch& search, const plan::Loop& lines);

}  // namespace usmarray::kernels
