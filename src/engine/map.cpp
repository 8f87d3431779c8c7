#include "engine/map.hpp"

#include <algorithm>

#include "engine/copies.hpp"

namespace usmarray::engine {
namespace {

/// `map_into` for inputs that the writes cannot disturb.
void launch_map(const Operation& op, const kernels::MapKernel& kernel, std::span<const Array> outputs,
                std::span<const Operand> inputs, DType dtype) {
  plan::Loop loop = plan::loop_over(outputs[0].shape());
  kernels::MapOperands operands{};
  std::array<const Array*, plan::max_operands> arrays{};
  for (std::size_t i = 0; i < outputs.size() + inputs.size(); ++i) {
    arrays[i] = i < outputs.size() ? &outputs[i] : inputs[i - outputs.size()].array();
    if (arrays[i]) {
      operands[i].view = view(*arrays[i]);
      plan::follow(loop, static_cast<int>(i), layout(*arrays[i]), itemsize(operands[i].view.dtype));
    } else {
      const Scalar& scalar = *inputs[i - outputs.size()].scalar();
      const DType own = scalar.dtype().value_or(dtype);
      operands[i] = {{nullptr, own}, core::encode(op.name(), scalar, own)};
    }
  }
  if (outputs[0].size() == 0) return;
  run(op, std::span{arrays}.first(outputs.size()), std::span{arrays}.subspan(outputs.size()),
      [&](runtime::Queue& queue) { kernels::map(queue, kernel, plan::simplify(std::move(loop)), operands); });
}

}  // namespace

void map_into(const Operation& op, const kernels::MapKernel& kernel, std::span<const Array> outputs,
              std::span<const Operand> inputs, DType dtype) {
  const auto is_disturbed = [&](const Operand& input) {
    return input.array() && std::ranges::any_of(outputs, [&](const Array& out) {
             return may_overlap(*input.array(), out) && !coincide(*input.array(), out);
           });
  };
  if (std::ranges::none_of(inputs, is_disturbed)) return launch_map(op, kernel, outputs, inputs, dtype);
  std::vector<Operand> apart;
  for (const Operand& input : inputs)
    apart.push_back(is_disturbed(input) ? copy_as(op, *input.array(), input.array()->dtype()) : input);
  launch_map(op, kernel, outputs, apart, dtype);
}

const Shape& shape_for(const Array& out, const Shape& shape) {
  return shape == out.shape() || Layout{shape, Strides(shape.size())}.broadcast(out.shape()) ? out.shape()
                                                                                             : shape;
}

Array map_result(const Operation& op, std::span<const Operand> inputs, DType dtype, const Output& output) {
  Shape shape = op.broadcast(inputs);
  if (output.out) {
    op.check_output(*output.out, shape_for(*output.out, shape), dtype);
    if (output.out->dtype() == dtype) return *output.out;
  }
  std::array<const Layout*, plan::max_operands> layouts{};
  std::size_t count = 0;
  for (const Operand& input : inputs) {
    if (input.array()) layouts[count++] = &layout(*input.array());
  }
  const AxisList order =
      core::memory_order(output.order, static_cast<int>(shape.size()), {layouts.data(), count});
  return op.allocate(std::move(shape), dtype, order);
}

}  // namespace usmarray::engine
