#include "ops/chapter.hpp"

namespace usmarray {
namespace {

Array allocate(const Operation& op, const Shape& shape, const Options& options, DType otherwise) {
  const AxisList order = core::memory_order(options.order, static_cast<int>(shape.size()));
  return op.allocate(shape, options.dtype.value_or(op.supported(otherwise)), order);
}

/// `value` may be an array from anywhere: asking for it as the fill value asks for its transfer.
Array fill(const Operation& op, const Array& out, const Operand& value) {
  assign(op, out, value.array() ? value.array()->to_device(op.device()) : value);
  return out;
}

Array constant(std::string_view name, const Shape& shape, const Scalar& value, const Options& options) {
  const auto op = Operation::placed(name, options);
  return fill(op, allocate(op, shape, options, float64), value);
}

Array like(const Operation& op, const Array& x, const Options& options) {
  return op.allocate_like(x, options.dtype.value_or(op.supported(x.dtype())), options.order);
}

Array constant_like(std::string_view name, const Array& x, const Operand& value, const Options& options) {
  const auto op = Operation::placed(name, options, &x);
  return fill(op, like(op, x, options), value);
}

/// The elements of `x` on one side of diagonal `k`, and zeros.
Array triangle(std::string_view name, const Array& x, int64_t k, bool lower) {
  const Operation op{name, x};
  check_matrices(op, x);
  if (x.size() == 0) return copy(x);
  const int64_t rows = x.shape()[x.ndim() - 2];
  const int64_t columns = x.shape().back();
  k = std::clamp(k, -rows, columns);
  const Options here{.device = op.device(), .usm_type = op.usm_type()};
  const Array diagonal = insert_axis(arange(k, k + rows, 1, here), 1);
  const Array column = arange(columns, here);
  return where(lower ? column <= diagonal : column >= diagonal, x, false);
}

}  // namespace

Array copy(const Array& x, Order order) { return copy_as(Operation{"copy", x}, x, x.dtype(), order); }

Array empty(const Shape& shape, const Options& options) {
  return allocate(Operation::placed("empty", options), shape, options, float64);
}

Array zeros(const Shape& shape, const Options& options) { return constant("zeros", shape, 0, options); }
Array ones(const Shape& shape, const Options& options) { return constant("ones", shape, 1, options); }

Array full(const Shape& shape, const Operand& fill_value, const Options& options) {
  const auto op = Operation::placed("full", options, fill_value.array());
  const bool needs_uint64 =
      fill_value.scalar() && std::holds_alternative<std::uint64_t>(fill_value.scalar()->value());
  const std::optional<DType> own = own_dtype(fill_value);
  if (own && !options.dtype) op.check_supported(*own);
  return fill(op, allocate(op, shape, options, needs_uint64 ? uint64 : op.promote({fill_value})), fill_value);
}

Array empty_like(const Array& x, const Options& options) {
  return like(Operation::placed("empty_like", options, &x), x, options);
}

Array zeros_like(const Array& x, const Options& options) {
  return constant_like("zeros_like", x, 0, options);
}
Array ones_like(const Array& x, const Options& options) { return constant_like("ones_like", x, 1, options); }

Array full_like(const Array& x, const Operand& fill_value, const Options& options) {
  return constant_like("full_like", x, fill_value, options);
}

Array eye(int64_t n_rows, std::optional<int64_t> n_cols, int64_t k, const Options& options) {
  const int64_t columns = n_cols.value_or(n_rows);
  Array out = constant("eye", {n_rows, columns}, 0, options);
  if (k > -n_rows && k < columns) {
    const int64_t row = std::max<int64_t>(-k, 0);
    const int64_t column = std::max<int64_t>(k, 0);
    const Strides& strides = out.strides();
    const Layout diagonal{{std::min(n_rows - row, columns - column)},
                          {strides[0] + strides[1]},
                          row * strides[0] + column * strides[1]};
    assign(Operation{"eye", out}, with_layout(out, diagonal), 1);
  }
  return out;
}

Array tril(const Array& x, int64_t k) { return triangle("tril", x, k, true); }
Array triu(const Array& x, int64_t k) { return triangle("triu", x, k, false); }

std::vector<Array> meshgrid(const std::vector<Array>& arrays, Indexing indexing) {
  const Operation op{"meshgrid", arrays};
  AxisList places = core::all_axes(static_cast<int>(arrays.size()));
  if (indexing == Indexing::xy && arrays.size() > 1) std::swap(places[0], places[1]);
  Shape shape;
  for (const int place : places) shape.push_back(arrays[place].size());

  std::vector<Array> grids;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Array flat = flatten(op, arrays[i]);
    Layout grid{shape, Strides(shape.size()), flat.offset()};
    grid.strides[places[i]] = flat.strides()[0];
    grids.push_back(copy_as(op, with_layout(flat, std::move(grid)), flat.dtype(), Order::C));
  }
  return grids;
}

}  // namespace usmarray
