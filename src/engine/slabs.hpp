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

/// One or more even parts of an axis of `length`. For each, work that takes `scratch_bytes` in all takes no
/// more than `data_bytes`, or than is too little to matter.
inline std::vector<Slab> slabs(const Operation& op, int64_t length, int64_t scratch_bytes,
                               int64_t data_bytes) {
  const int64_t little = hardware(op.device()).is_cpu() ? plan::cpu::slab_bytes : plan::gpu::slab_bytes;
  const int64_t count = plan::ceil_div(scratch_bytes, std::max(data_bytes, little));
  if (count <= 1 || length <= 1) return {{0, length}};
  const int64_t step = plan::ceil_div(length, count);
  std::vector<Slab> parts;
  for (int64_t begin = 0; begin < length; begin += step)
    parts.push_back({begin, std::min(begin + step, length)});
  return parts;
}

}  // namespace usmarray::engine
