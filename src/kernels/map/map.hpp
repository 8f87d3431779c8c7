// The elementwise engine.
#pragma once

#include <array>

#include "core/functions.hpp"
#include "core/value.hpp"
#include "kernels/view.hpp"
#include "plan/loop.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// Memory, or if `view.data` is null a constant of `view.dtype`.
struct MapOperand {
  View view;
  core::Value constant{};
};

/// The outputs, then the inputs.
using MapOperands = std::array<MapOperand, plan::max_operands>;

/// One functor at one signature. It reads every dtype that core::casts_on_load allows.
struct MapKernel;

/// `first` and `second` are the promoted dtype, except that a comparison also takes int64 with uint64.
const MapKernel& function_kernel(const runtime::Hardware& hardware, core::Function function, DType first,
                                 DType second);

const MapKernel& where_kernel(DType dtype);
const MapKernel& clip_kernel(DType dtype);

/// `floor_divide` by a constant above 1. For int64, the further inputs are the multiplier and the shift of a
/// plan::Divider. For integers of up to 16 bits there is one: the reciprocal, rounded up, as an unsigned
/// fraction of twice their width.
const MapKernel& division_kernel(DType dtype);

/// From the truth values in the eight bytes of a uint64 to the bits of a uint8. The second input, which
/// multiplies them as zeros and ones, has to gather them in its highest byte.
const MapKernel& packing_kernel();

/// The second dtype is neither bool nor, if the first is complex, real.
const MapKernel& cast_kernel(DType from, DType to);

/// Runs `kernel` over a simplified loop, in one launch.
void map(runtime::Queue& queue, const MapKernel& kernel, plan::Loop loop, MapOperands operands);

/// Moves the bits of the second operand's elements to the first's, which are as large.
void copy(runtime::Queue& queue, plan::Loop loop, MapOperands operands);

}  // namespace usmarray::kernels
