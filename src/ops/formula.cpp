#include "ops/formula.hpp"

#include "ops/map.hpp"
#include "ops/tracer.hpp"
#include "usmarray/creation.hpp"

namespace usmarray::ops {
namespace {

const kernels::MapKernel& kernel_for(const Formula& formula, std::span<const Operand> operands) {
  const auto wide = [&](int i) { return core::accumulator_dtype(*own_dtype(operands[i])); };
  switch (formula.form) {
    case Formula::Form::where: return kernels::where_kernel(formula.dtype);
    case Formula::Form::clip: return kernels::clip_kernel(formula.dtype);
    case Formula::Form::mixed_comparison: return kernels::function_kernel(formula.function, wide(0), wide(1));
    default: return kernels::function_kernel(formula.function, formula.dtype, formula.dtype);
  }
}

Array trace(const Operation& op, const Formula& formula, std::span<const Operand> operands,
            const Output& output) {
  const Array result = tracer->map(op, formula, operands);
  if (!output.out) return output.order == Order::K ? result : asarray(result, {.order = output.order});
  op.check_output(*output.out, shape_for(*output.out, result.shape()), formula.result);
  return deliver(op, result, output.out);
}

}  // namespace

Array evaluate(const Operation& op, Formula formula, std::span<const Operand> operands,
               const Output& output) {
  if (tracer) return trace(op, formula, operands, output);
  if (formula.form == Formula::Form::cast) {
    // In a trace, a second operand is the array that the result replaces.
    return deliver(op, *operands[0].array(),
                   op.allocate_like(*operands.back().array(), formula.result, output.order));
  }
  if (formula.function == core::Function::pow && is_two(operands[1])) {
    formula.function = core::Function::square;
    operands = operands.first(1);
  }
  return map(op, kernel_for(formula, operands), operands, formula.dtype, formula.result, output);
}

Shape AxesAggregate::result_shape(Shape shape) const {
  for (const int axis : axes) shape[axis] = 1;
  return keepdims ? shape : core::pick(shape, core::without(core::all_axes(std::ssize(shape)), axes));
}

}  // namespace usmarray::ops
