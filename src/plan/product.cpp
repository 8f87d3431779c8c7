#include "plan/product.hpp"

#include <algorithm>

namespace usmarray::plan {
namespace {

using namespace product;

/// Of `axis` and the axes of `batch` along which only `moving` of the factors moves, merges what it can and
/// makes the longest the new `axis`.
void fold(Loop& batch, Axis& axis, int moving) {
  const auto is_foldable = [&](const Axis& each) {
    return each.strides[moving] != 0 && each.strides[left + right - moving] == 0;
  };
  if (std::ranges::none_of(batch, is_foldable)) return;
  Loop alike{axis};
  std::ranges::copy_if(batch, std::back_inserter(alike), is_foldable);
  std::erase_if(batch, is_foldable);
  alike = simplify(std::move(alike));
  // A library needs the result's fastest axis within the matrix.
  axis = take_axis(alike, alike[0].strides[result] == 1 ? 0 : longest_axis(alike));
  batch.insert(batch.end(), alike.begin(), alike.end());
}

}  // namespace

Product Product::scaled(const Offsets& units) const {
  Product copy = *this;
  const auto scale = [&](Axis& axis) {
    std::ranges::transform(axis.strides, units, axis.strides.begin(), std::multiplies{});
  };
  std::ranges::for_each(copy.batch, scale);
  for (Axis* axis : {&copy.rows, &copy.columns, &copy.depth}) scale(*axis);
  return copy;
}

Product plan_product(const core::Layout& result, const core::Layout& left, const core::Layout& right) {
  Loop loop = loop_over(result.shape);
  for (int operand = 0; const core::Layout* each : {&result, &left, &right})
    follow(loop, operand++, *each, 1);
  Product plan{{}, loop[1], loop[0], {left.shape.back()}};
  plan.depth.strides[product::left] = std::exchange(plan.columns.strides[product::left], 0);
  plan.depth.strides[product::right] = std::exchange(plan.rows.strides[product::right], 0);
  loop.erase(loop.begin(), loop.begin() + 2);
  plan.batch = simplify(std::move(loop));
  fold(plan.batch, plan.rows, product::left);
  fold(plan.batch, plan.columns, product::right);
  plan.batch = simplify(std::move(plan.batch));
  return plan;
}

bool suits_inner_products(const Product& product) {
  return product.is_thin() || product.rows.extent * product.columns.extent <= min_tiled_matmul;
}

bool suits_library(const Product& product, Architecture architecture) {
  const bool is_single = product.batch.empty();
  const bool is_dot = product.rows.extent == 1 && product.columns.extent == 1;
  if (architecture == Architecture::gpu) {
    // Our kernels start sooner, and sum a dot more accurately. cuBLAS streams a matrix up to a tenth faster.
    constexpr std::int64_t most_thin_elements = 1 << 24;
    const bool is_small =
        product.rows.extent * product.columns.extent < most_thin_elements / product.depth.extent;
    return is_single ? !product.is_thin() || !(is_small || is_dot) : !suits_inner_products(product);
  }

  // A call on the calling thread is quicker than a launch. But OpenBLAS sums a long line less accurately than
  // we do, and takes a stack of tiny matrices one by one.
  constexpr std::int64_t longest_dot = 1 << 16;
  return is_single ? !is_dot || product.depth.extent <= longest_dot : !suits_inner_products(product);
}

}  // namespace usmarray::plan
