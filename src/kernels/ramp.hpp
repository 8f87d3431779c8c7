#pragma once

#include <cstdint>

#include "core/value.hpp"
#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// `output[i] = start + i * step`, computed in `compute` and rounded once to the output's dtype.
struct Ramp {
  View output;
  std::int64_t stride;  ///< in bytes
  std::int64_t count;
  DType compute;  ///< uint64 for an integer output; float64, or float32 without fp64, for a real one
  core::Value start;
  core::Value step;
};

void ramp(runtime::Queue& queue, const Ramp& ramp);

}  // namespace usmarray::kernels
