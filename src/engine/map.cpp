#include "engine/map.hpp"

#include <algorithm>
#include <cstring>

#include "engine/copies.hpp"

namespace usmarray::engine {
namespace {

bool is_disturbed(const Operand& input, std::span<const Array> outputs) {
  return input.array() && std::ranges::any_of(outputs, [&](const Array& out) {
           return may_overlap(*input.array(), out) && !coincide(*input.array(), out);
         });
}

/// Calls `kernel` with the queue, the loop and the operands. The writes cannot disturb the inputs.
void launch_map(const Operation& op, auto kernel, std::span<const Array> outputs,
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
      [&](runtime::Queue& queue) { kernel(queue, plan::simplify(std::move(loop)), operands); });
}

/// A CPU copies a short run of bytes in less time than it plans a kernel. Returns whether it did.
bool copy_at_once(const Operation& op, const Array& out, const Operand& value) {
  // For more, glibc takes a string instruction, which on Zen 3 is ten times slower for x[1:] = y.
  constexpr int64_t most_bytes = 2048;
  const Array* x = value.array();
  const int64_t bytes = nbytes(out);
  if (!op.device().impl()->is_direct() || bytes == 0 || bytes > most_bytes ||
      out.size() != (x ? x->size() : 1) || !layout(out).is_c_contiguous() ||
      (x && !layout(*x).is_c_contiguous()))
    return false;
  const core::Value constant = x ? core::Value{} : core::encode(op.name(), *value.scalar(), out.dtype());
  bool is_done = false;
  run(op, {&out}, {x}, [&](runtime::Queue& queue) {
    is_done = queue.may_run_now();
    if (is_done) std::memmove(view(out).data, x ? view(*x).data : static_cast<const void*>(&constant), bytes);
  });
  return is_done;
}

}  // namespace

void copy_into(const Operation& op, const Array& out, const Operand& value) {
  if (copy_at_once(op, out, value)) return;
  const DType dtype = out.dtype();
  const Operand source = value.scalar()                   ? Operand{value.scalar()->typed(dtype)}
                         : is_disturbed(value, {&out, 1}) ? copy_as(op, *value.array(), dtype)
                                                          : value;
  launch_map(op, kernels::copy, {&out, 1}, {&source, 1}, dtype);
}

void map_into(const Operation& op, const kernels::MapKernel& kernel, std::span<const Array> outputs,
              std::span<const Operand> inputs, DType dtype) {
  const auto map = [&](runtime::Queue& queue, plan::Loop&& loop, const kernels::MapOperands& operands) {
    kernels::map(queue, kernel, std::move(loop), operands);
  };
  if (std::ranges::none_of(inputs, [&](const Operand& input) { return is_disturbed(input, outputs); }))
    return launch_map(op, map, outputs, inputs, dtype);
  std::vector<Operand> apart;
  for (const Operand& input : inputs)
    apart.push_back(is_disturbed(input, outputs) ? copy_as(op, *input.array(), input.array()->dtype())
                                                 : input);
  launch_map(op, map, outputs, apart, dtype);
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
