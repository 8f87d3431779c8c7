// Inner products of strided lines: dots, a matrix times a vector, and stacks of tiny matrices.
#pragma once

#include "kernels/view.hpp"
#include "plan/product.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// `result = left @ right`, with strides in bytes. The factors cast on load to the type in which the result's
/// dtype is summed.
void inner_products(runtime::Queue& queue, const plan::Product& product, View result, View left, View right,
                    bool conjugates_left);

}  // namespace usmarray::kernels
