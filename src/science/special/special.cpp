#include <algorithm>

#include "../common.hpp"
#include "kernels.hpp"

namespace usmarray::special {
namespace {

using namespace science;
using Kernel = void (*)(const Operation&, const Array&, std::span<const Operand>);

DType result_dtype(const Operation& op, DType promoted) {
  if (kind(promoted) == Kind::complex)
    fail<TypeError>(op, "not defined for {}; take the real part, or call SciPy's on to_numpy(x)",
                    to_string(promoted));
  return kind(promoted) == Kind::real ? promoted : op.default_dtype(Kind::real);
}

Array apply(std::string_view name, Kernel kernel, std::vector<Operand> operands) {
  const Operation op{name, operands};
  const DType dtype = result_dtype(op, op.promote(operands));
  const DType wide = working_dtype(op, dtype);
  const Shape shape = op.broadcast(operands);
  const auto model = std::ranges::find_if(
      operands, [&](const Operand& each) { return each.array() && each.array()->shape() == shape; });
  const Array result =
      model == operands.end() ? op.allocate(shape, wide) : op.allocate_like(*model->array(), wide);
  if (result.size() > 0) {
    for (Operand& operand : operands) operand = laid_out_as(result, operand, wide);
    kernel(op, result, operands);
  }
  return astype(result, dtype, false);
}

/// The kernel sums a row in a few running totals, so a long one would lose digits. A short one leaves it
/// idle.
bool suits_kernel(const Array& x, const std::vector<int>& axes) {
  return axes == std::vector{x.ndim() - 1} && x.shape().back() >= 16 && x.shape().back() <= 1 << 13;
}

Array normalise(std::string_view name, const Array& given, const Axes& axis, bool takes_logarithm) {
  const Operation op{name, given};
  const DType dtype = result_dtype(op, given.dtype());
  const std::vector<int> axes = op.axes(axis, given.ndim());
  if (given.size() == 0) return op.allocate(given.shape(), dtype);
  const Array x = astype(given, working_dtype(op, dtype), false);
  if (suits_kernel(x, axes)) {
    const Array result = op.allocate(x.shape(), x.dtype());
    kernels::softmax(op, result, asarray(x, {.order = Order::C}), takes_logarithm);
    return astype(result, dtype, false);
  }
  const Array peak = max(x, axis, {.keepdims = true});
  const Array shifted = x - (takes_logarithm ? where(isinf(peak), 0, peak) : peak);
  const Array powers = takes_logarithm ? exp(shifted) : exp(shifted, {shifted});
  const Array total = sum(powers, axis, {.keepdims = true});
  return astype(takes_logarithm ? shifted -= log(total) : powers /= total, dtype, false);
}

}  // namespace

#define USMARRAY_OPERANDS_1 x
#define USMARRAY_OPERANDS_2 x1, x2
#define USMARRAY_OPERANDS_3 x1, x2, x3
#define USMARRAY_DEFINE(name, in, doc)                                       \
  Array name(USMARRAY_PARAMETERS_##in) {                                     \
    return apply("special." #name, kernels::name, {USMARRAY_OPERANDS_##in}); \
  }
USMARRAY_SPECIAL_FUNCTIONS(USMARRAY_DEFINE)

Array softmax(const Array& x, const Axes& axis) { return normalise("special.softmax", x, axis, false); }
Array log_softmax(const Array& x, const Axes& axis) {
  return normalise("special.log_softmax", x, axis, true);
}

}  // namespace usmarray::special
