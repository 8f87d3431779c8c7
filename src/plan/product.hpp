// Stacks of matrix products: their axes, and what suits their shape. The numbers were chosen by measuring.
#pragma once

#include "plan/loop.hpp"
#include "plan/tuning.hpp"

namespace usmarray::plan {

/// The operands of a product's axes.
namespace product {
inline constexpr int result = 0;
inline constexpr int left = 1;
inline constexpr int right = 2;
}  // namespace product

/// `result = left @ right`. No axis is empty.
struct Product {
  Loop batch;
  Axis rows;
  Axis columns;
  Axis depth;

  /// The same with each operand's strides multiplied by its entry of `units`.
  Product scaled(const Offsets& units) const;

  /// Whether each product is a vector or a number.
  bool is_thin() const { return rows.extent == 1 || columns.extent == 1; }
};

/// For stacks of matrices whose leading axes broadcast to those of `result`, with strides in elements. An
/// axis of the stack along which one factor stands still becomes rows or columns of the other, if strides
/// allow.
Product plan_product(const core::Layout& result, const core::Layout& left, const core::Layout& right);

/// Whether tiles would stay almost empty, so that each element is better computed as an inner product.
bool suits_inner_products(const Product& product);

/// Whether the vendor's library is faster than our kernels, for factors that need no copy.
bool suits_library(const Product& product, Architecture architecture);

}  // namespace usmarray::plan
