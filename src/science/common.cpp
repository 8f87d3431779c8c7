#include "common.hpp"

#include <fmt/ranges.h>

namespace usmarray::science {

std::string tuple(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

DType working_dtype(const Operation& op, DType dtype) {
  return kind(dtype) < Kind::real ? op.default_dtype(Kind::real) : is_half(dtype) ? float32 : dtype;
}

Operand laid_out_as(const Array& result, const Operand& operand, DType dtype) {
  const Array* x = operand.array();
  if (!x) return operand;
  if (x->size() == 1 || (x->shape() == result.shape() && x->strides() == result.strides()))
    return astype(*x, dtype, false);
  Array copy = empty_like(result, {.dtype = dtype});
  copy.set({ellipsis}, *x);
  return copy;
}

}  // namespace usmarray::science
