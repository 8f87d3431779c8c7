#include "ops/lookup.hpp"
#include "plan/arithmetic.hpp"

namespace usmarray {
namespace {

Lookup along(const Operation& op, const Array& x, const Array& indices, int64_t given, IndexMode mode) {
  check_index_dtype(op, indices);
  const int axis = op.axis(given, x.ndim());
  return look_along(x, axis, indices, axis, mode);
}

Lookup line_by_line(const Operation& op, const Array& x, const Array& indices, int64_t given,
                    IndexMode mode) {
  const int axis = op.axis(given, x.ndim());
  if (kind(indices.dtype()) != Kind::integer)
    fail<IndexError>(op, "the indices are {}; cast them to an integer dtype", indices.dtype());
  if (indices.ndim() != x.ndim()) {
    fail<ValueError>(op, "indices of shape {} do not fit shape {}; they need as many dimensions",
                     core::tuple(indices.shape()), core::tuple(x.shape()));
  }
  Layout origins = layout(x);
  origins.shape[axis] = 1;
  Shape shape = indices.shape();
  for (int i = 0; i < x.ndim(); ++i) {
    if (shape[i] == 1) shape[i] = origins.shape[i];
  }
  if (!origins.broadcast(shape)) {
    fail<IndexError>(op, "indices of shape {} do not fit shape {}; apart from axis {} they must broadcast",
                     core::tuple(indices.shape()), core::tuple(x.shape()), axis);
  }
  return {x, std::move(shape), std::move(origins), indices, x.shape()[axis], x.strides()[axis], axis, mode};
}

/// Calls `write` with `x` as a vector, which is a copy if it has no flat view.
void write_flat(const Operation& op, const Array& x, auto write) {
  op.check_writeable(x);
  const Array flat = flatten(op, x);
  write(flat);
  if (!may_overlap(flat, x)) assign(op, x, with_layout(flat, *layout(flat).reshape(x.shape())));
}

void check_mask_size(const Operation& op, const Array& mask, const Array& x) {
  if (mask.size() != x.size()) {
    fail<ValueError>(op, "a mask of shape {} does not fit shape {}; they need as many elements",
                     core::tuple(mask.shape()), core::tuple(x.shape()));
  }
}

}  // namespace

Array take(const Array& x, const Array& indices, std::optional<int64_t> axis, IndexMode mode) {
  const Operation op{"take", x, indices};
  return gather(op, along(op, axis ? x : flatten(op, x), indices, axis.value_or(0), mode));
}

Array take_along_axis(const Array& x, const Array& indices, int64_t axis, IndexMode mode) {
  const Operation op{"take_along_axis", x, indices};
  return gather(op, line_by_line(op, x, indices, axis, mode));
}

void put(const Array& x, const Array& indices, const Operand& values, std::optional<int64_t> axis,
         IndexMode mode) {
  const Operation op{"put", x, indices, values};
  const auto write = [&](const Array& to) {
    scatter(op, along(op, to, indices, axis.value_or(0), mode), values);
  };
  axis ? write(x) : write_flat(op, x, write);
}

void put_along_axis(const Array& x, const Array& indices, const Operand& values, int64_t axis,
                    IndexMode mode) {
  const Operation op{"put_along_axis", x, indices, values};
  scatter(op, line_by_line(op, x, indices, axis, mode), values);
}

Array extract(const Array& condition, const Array& x) {
  const Operation op{"extract", condition, x};
  check_mask_size(op, condition, x);
  return select(op, condition, x);
}

void place(const Array& x, const Array& mask, const Operand& values) {
  const Operation op{"place", x, mask, values};
  check_mask_size(op, mask, x);
  const Array flags = flatten(op, cast(op, mask, bool_));
  const auto count = count_nonzero(flags).item<int64_t>();
  const Array given = flatten(op, to_array(op, values, x.dtype()));
  if (given.size() == 0 && count > 0)
    fail<ValueError>(op, "there are no values for {} places; give at least one", count);
  const Array repeated = given.size() >= count ? given : tile(given, {plan::ceil_div(count, given.size())});
  write_flat(op, x, [&](const Array& flat) { scatter_where(op, flat, flags, slice(repeated, 0, 0, count)); });
}

}  // namespace usmarray
