// Reading and writing through an array of indices.
#pragma once

#include "kernels/view.hpp"
#include "plan/loop.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// What becomes of an index outside its axis.
enum class Bounds : std::uint8_t {
  check,  ///< negative ones count from the end; any still outside sets `fault` and is clipped
  clip,
  wrap,
};

/// For each point of a loop over these three operands, pairs `values[point]` with the element of
/// `table[point]` that lies `indices[point]` steps along one more axis.
struct Lookup {
  View values;
  View table;       ///< of the same dtype
  View indices;     ///< of any integer dtype
  plan::Axis axis;  ///< not empty; its first stride is the table's
  Bounds bounds;
  std::uint8_t* fault = nullptr;  ///< device memory; null if the indices are known to be in range
};

void gather(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop);

/// Of several values with the same index, any one is stored.
void scatter(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop);

}  // namespace usmarray::kernels
