#include "engine/copies.hpp"

#include "engine/formula.hpp"

namespace usmarray::engine {

void assign(const Operation& op, const Array& out, const Operand& value) {
  const DType to = out.dtype();
  std::optional<Operand> adapted;
  if (value.scalar()) {
    adapted = value.scalar()->typed(to);
  } else if (value.array()->shape() != out.shape()) {
    adapted = fit_to(op, *value.array(), out.shape());
  }
  const Operand& fitted = adapted ? *adapted : value;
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
  if (!trimmed.broadcast(shape))
    fail<ValueError>(op, "cannot broadcast values of shape {} to shape {}", core::tuple(value.shape()),
                     core::tuple(shape));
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

Operand bits_of(const Operation& op, const Operand& value, DType dtype, DType carrier) {
  if (value.array()) return reinterpret(*value.array(), carrier);
  return core::decode(core::encode(op.name(), *value.scalar(), dtype), carrier).typed(carrier);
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

}  // namespace usmarray::engine
