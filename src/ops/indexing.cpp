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

/// Scatters into `x` as if it were flat, by way of a copy if it has no flat view.
void scatter_flat(const Operation& op, const Array& x, const Array& indices, const Operand& values,
                  IndexMode mode, bool distinct = false) {
  op.check_writeable(x);
  const Array flat = flatten(op, x);
  Lookup lookup = along(op, flat, indices, 0, mode);
  lookup.distinct = distinct;
  scatter(op, lookup, values);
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
  axis ? scatter(op, along(op, x, indices, *axis, mode), values) : scatter_flat(op, x, indices, values, mode);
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
  const Array indices = select(op, mask);
  const Array given = flatten(op, to_array(op, values, x.dtype()));
  if (given.size() == 0 && indices.size() > 0)
    fail<ValueError>(op, "there are no values for {} places; give at least one", indices.size());
  const Array repeated =
      given.size() >= indices.size() ? given : tile(given, {plan::ceil_div(indices.size(), given.size())});
  scatter_flat(op, x, indices, slice(repeated, 0, 0, indices.size()), IndexMode::clip, true);
}

}  // namespace usmarray
