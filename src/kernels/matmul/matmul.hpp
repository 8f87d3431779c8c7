// Batched matrix products: one tiled algorithm, with a schedule for CPUs and one for GPUs.
#pragma once

#include "kernels/view.hpp"
#include "plan/loop.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// `product = left @ right`. The axes have the strides of those three operands, in that order, and none is
/// empty.
struct Matmul {
  View product;  ///< floating, or an integer of 32 or 64 bits
  View left;     ///< both factors have the product's dtype
  View right;
  plan::Loop batch;
  plan::Axis rows;
  plan::Axis columns;
  plan::Axis depth;
};

void matmul(runtime::Queue& queue, Matmul matmul);

}  // namespace usmarray::kernels
