// Reading and writing through an array of indices.
#pragma once

#include <optional>

#include "kernels/view.hpp"
#include "plan/loop.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// The operands of the loops that go with these kernels.
namespace lookup_operands {
inline constexpr int values = 0;
inline constexpr int table = 1;
inline constexpr int indices = 2;
inline constexpr int mask = 3;
}  // namespace lookup_operands

/// What becomes of an index outside its axis.
enum class Bounds : std::uint8_t {
  check,  ///< negative ones count from the end; any still outside sets `fault` and is clipped
  clip,
  wrap,
  trust,  ///< there is none and none is negative, unless it is masked
};

/// Indices into an axis that is not empty.
struct Indices {
  View view;  ///< of any integer dtype
  std::int64_t extent;
  Bounds bounds;
  std::uint8_t* fault = nullptr;  ///< device memory; null if the indices are known to be in range
};

/// For each point of a loop, pairs `values[point]` with the element of `table[point]` that lies
/// `indices[point]` steps of `stride` further.
struct Lookup {
  View values;
  View table;  ///< of the same dtype
  Indices indices;
  std::int64_t stride;
  /// If not null, nothing moves where this byte is negative. On a CPU it has to be the top byte of the index.
  const std::byte* mask = nullptr;
};

void gather(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop);

/// Of several values for one element, any one is stored. With Bounds::check this waits, and is false without
/// having written anything if an index is out of range.
bool scatter(runtime::Queue& queue, Lookup lookup, plan::Loop loop);

/// The same, but the last is stored. The table stands still along exactly one axis of the loop, which gives
/// that order.
bool scatter_in_order(runtime::Queue& queue, Lookup lookup, plan::Loop loop);

/// `offsets[point]`, the operand `values`, becomes `indices[point] * stride` plus `start` or its former
/// value.
void add_offsets(runtime::Queue& queue, std::int64_t* offsets, std::optional<std::int64_t> start,
                 const Indices& indices, std::int64_t stride, plan::Loop loop);

}  // namespace usmarray::kernels
