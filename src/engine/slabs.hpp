// Strip mining. An operation whose intermediate arrays are much larger than its data, as indices and widened
// copies of narrow elements are, takes the data a slab at a time.
#pragma once

#include <algorithm>

#include "engine/run.hpp"
#include "plan/arithmetic.hpp"
#include "plan/tuning.hpp"

namespace usmarray::engine {

struct Slab {
  int64_t begin;
  int64_t end;

  Array of(const Array& x, int axis = 0) const { return slice(x, axis, begin, end); }
};

/// Cuts an axis of `length` into one or more slabs. The whole work would borrow `scratch_bytes`; a slab's
/// share of that is about `budget_bytes`, or the device's `slab_bytes` if that is more.
inline std::vector<Slab> slabs(const Operation& op, int64_t length, int64_t scratch_bytes,
                               int64_t budget_bytes) {
  const int64_t little = hardware(op.device()).is_cpu() ? plan::cpu::slab_bytes : plan::gpu::slab_bytes;
  const int64_t count = plan::ceil_div(scratch_bytes, std::max(budget_bytes, little));
  if (count <= 1 || length <= 1) return {{0, length}};
  const int64_t step = plan::ceil_div(length, count);
  std::vector<Slab> parts;
  for (int64_t begin = 0; begin < length; begin += step)
    parts.push_back({begin, std::min(begin + step, length)});
  return parts;
}

}  // namespace usmarray::engine
