#include "ops/map.hpp"

#include <algorithm>

#include "ops/formula.hpp"

namespace usmarray::ops {
namespace {

/// `map_into` for inputs that the writes to `out` cannot disturb.
void launch(const Operation& op, const kernels::MapKernel& kernel, const Array& out,
            std::span<const Operand> inputs, DType dtype) {
  plan::Loop loop = plan::loop_over(out.shape());
  kernels::MapOperands operands{};
  std::array<const Array*, plan::max_operands> arrays{&out};
  for (std::size_t i = 0; i <= inputs.size(); ++i) {
    if (i > 0) arrays[i] = inputs[i - 1].array();
    if (arrays[i]) {
      operands[i].view = view(*arrays[i]);
      plan::follow(loop, static_cast<int>(i), layout(*arrays[i]), itemsize(operands[i].view.dtype));
    } else {
      const Scalar& scalar = *inputs[i - 1].scalar();
      const DType own = scalar.dtype().value_or(dtype);
      operands[i] = {{nullptr, own}, core::encode(op.name(), scalar, own)};
    }
  }
  if (out.size() == 0) return;
  run(op, {&out}, {arrays[1], arrays[2], arrays[3]},
      [&](runtime::Queue& queue) { kernels::map(queue, kernel, plan::simplify(std::move(loop)), operands); });
}

}  // namespace

void map_into(const Operation& op, const kernels::MapKernel& kernel, const Array& out,
              std::span<const Operand> inputs, DType dtype) {
  const auto is_disturbed = [&](const Operand& input) {
    return input.array() && may_overlap(*input.array(), out) && !coincide(*input.array(), out);
  };
  if (std::ranges::none_of(inputs, is_disturbed)) return launch(op, kernel, out, inputs, dtype);
  std::vector<Operand> apart;
  for (const Operand& input : inputs)
    apart.push_back(is_disturbed(input) ? copy_as(op, *input.array(), input.array()->dtype()) : input);
  launch(op, kernel, out, apart, dtype);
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

void assign(const Operation& op, const Array& out, const Operand& value) {
  const DType to = out.dtype();
  const Operand fitted =
      value.array() ? Operand{fit_to(op, *value.array(), out.shape())} : value.scalar()->typed(to);
  if (const Array* x = fitted.array()) {
    if (core::same_bits(x->dtype(), to) && coincide(*x, out)) return;  // as after `x[i] += 1`
    if (kind(x->dtype()) == Kind::complex && kind(to) != Kind::complex && to != bool_) {
      fail<TypeError>(op, "casting {} to {} would drop the imaginary part; take real(x) first", x->dtype(),
                      to);
    }
  }
  evaluate_into(op, {Formula::Form::cast, to, to}, {&fitted, 1}, out);
}

Array fit_to(const Operation& op, const Array& value, const Shape& shape) {
  if (value.shape() == shape) return value;
  AxisList axes = core::all_axes(value.ndim());
  while (axes.size() > shape.size() && value.shape()[axes.front()] == 1) axes.erase(axes.begin());
  Layout trimmed = layout(value).select(axes);
  if (!trimmed.broadcast(shape)) {
    fail<ValueError>(op, "cannot broadcast values of shape {} to shape {}", core::tuple(value.shape()),
                     core::tuple(shape));
  }
  return with_layout(value, std::move(trimmed));
}

Array copy_as(const Operation& op, const Array& x, DType dtype, Order order) {
  Array out = op.allocate_like(x, dtype, order);
  assign(op, out, x);
  return out;
}

Array cast(const Operation& op, const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : copy_as(op, x, dtype);
}

Array contiguous(const Operation& op, const Array& x) { return contiguous(op, x, x.dtype()); }

Array contiguous(const Operation& op, const Array& x, DType dtype) {
  return x.dtype() == dtype && layout(x).is_c_contiguous() ? x : copy_as(op, x, dtype, Order::C);
}

Array flatten(const Operation& op, const Array& x) {
  if (auto flat = layout(x).reshape({x.size()})) return with_layout(x, std::move(*flat));
  return flatten(op, contiguous(op, x));
}

Array readable_as(const Operation& op, const Array& x, DType dtype) {
  // Integers may be narrowed afterwards just as well.
  return core::casts_on_load(x.dtype(), kind(dtype) == Kind::integer ? uint64 : dtype) ? x
                                                                                       : cast(op, x, dtype);
}

Array apart_from(const Operation& op, const Array& x, const Array& out) {
  return may_overlap(x, out) ? copy_as(op, x, x.dtype()) : x;
}

Array to_array(const Operation& op, const Operand& operand, DType dtype) {
  return operand.array() ? cast(op, *operand.array(), dtype) : filled(op, {}, dtype, *operand.scalar());
}

Array filled(const Operation& op, Shape shape, DType dtype, const Scalar& value) {
  Array out = op.allocate(std::move(shape), dtype);
  assign(op, out, value);
  return out;
}

Array deliver(const Operation& op, Array result, const std::optional<Array>& out) {
  if (!out) return result;
  assign(op, *out, result);
  return *out;
}

}  // namespace usmarray::ops
