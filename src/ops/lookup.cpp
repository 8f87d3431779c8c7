#include "ops/lookup.hpp"

#include "kernels/gather.hpp"
#include "kernels/select.hpp"
#include "ops/map.hpp"
#include "usmarray/operators.hpp"
#include "usmarray/statistics.hpp"

namespace usmarray::ops {
namespace {

kernels::Bounds to_bounds(IndexMode mode) {
  using enum kernels::Bounds;
  return mode == IndexMode::raise ? check : mode == IndexMode::clip ? clip : wrap;
}

using Kernel = void(runtime::Queue&, const kernels::Lookup&, plan::Loop);

void launch(const Operation& op, Kernel kernel, const Lookup& lookup, const Array& values,
            const Array* fault) {
  const Array table = with_layout(lookup.source, lookup.origins);
  const int size = itemsize(values.dtype());
  plan::Loop loop = plan::loop_over(lookup.shape);
  plan::follow(loop, 0, layout(values), size);
  plan::follow(loop, 1, lookup.origins, size);
  plan::follow(loop, 2, layout(lookup.indices), itemsize(lookup.indices.dtype()));
  run(op, {&values, &table, &lookup.indices, fault}, [&](runtime::Queue& queue) {
    auto* flag = fault ? static_cast<std::uint8_t*>(fault->data_ptr()) : nullptr;
    kernel(queue,
           {view(values),
            view(table),
            view(lookup.indices),
            {lookup.extent, {lookup.stride * size}},
            to_bounds(lookup.mode),
            flag},
           plan::simplify(std::move(loop)));
  });
}

/// No mode can place an index on an empty axis.
void check(const Operation& op, const Lookup& lookup) {
  if (lookup.mode == IndexMode::raise || lookup.extent == 0)
    check_indices(op, lookup.indices, lookup.extent, lookup.axis);
}

}  // namespace

Lookup look_along(const Array& x, int axis, const Array& indices, int place, IndexMode mode) {
  Layout origins = layout(x).select(core::without(core::all_axes(x.ndim()), {axis}));
  Layout spread = layout(indices);
  for (int i = place; i < origins.ndim(); ++i) spread.insert_axis(spread.ndim());
  for (int i = 0; i < indices.ndim(); ++i) origins.insert_axis(place + i, indices.shape()[i]);
  return {x,
          origins.shape,
          origins,
          with_layout(indices, std::move(spread)),
          x.shape()[axis],
          x.strides()[axis],
          axis,
          mode};
}

Array gather(const Operation& op, const Lookup& lookup) {
  Array out = op.allocate(lookup.shape, lookup.source.dtype());
  if (out.size() == 0 || lookup.extent == 0) {
    check(op, lookup);
  } else if (lookup.mode != IndexMode::raise) {
    launch(op, kernels::gather, lookup, out, nullptr);
  } else {
    // The kernel notices a bad index on its way, and only then is it looked for.
    const Array fault = filled(op, {}, bool_, false);
    launch(op, kernels::gather, lookup, out, &fault);
    if (std::get<bool>(fault.item().value())) check(op, lookup);
  }
  return out;
}

void scatter(const Operation& op, const Lookup& lookup, const Operand& values) {
  const Array& x = lookup.source;
  op.check_writeable(x);
  const Array given = fit_to(op, to_array(op, values, x.dtype()), lookup.shape);
  check(op, lookup);
  if (Layout{lookup.shape, {}}.size() == 0) return;
  Lookup safe = lookup;
  safe.indices = apart_from(op, lookup.indices, x);
  launch(op, kernels::scatter, safe, apart_from(op, given, x), nullptr);
}

void check_index_dtype(const Operation& op, const Array& indices) {
  if (kind(indices.dtype()) != Kind::integer) {
    fail<TypeError>(op, "the indices are {}; cast them to an integer dtype", indices.dtype());
  }
}

void check_indices(const Operation& op, const Array& indices, int64_t extent, int axis) {
  if (indices.size() == 0) return;
  for (const Array& end : {min(indices), max(indices)}) {
    const Scalar index = end.item();
    const auto* value = std::get_if<int64_t>(&index.value());
    if (!value || *value < -extent || *value >= extent) {
      fail<IndexError>(op, "index {} is out of bounds for axis {} with size {}", index, axis, extent);
    }
  }
}

Array select(const Operation& op, const Array& mask, const std::optional<Array>& x) {
  const DType dtype = x ? x->dtype() : int64;
  if (mask.size() == 0) return op.allocate({0}, dtype);
  const Array flags = contiguous(op, mask, bool_);
  const Array elements = x ? contiguous(op, *x) : flags;

  std::optional<kernels::Selection> selection;
  run(op, {&flags}, [&](runtime::Queue& queue) { selection.emplace(queue, view(flags), flags.size()); });
  Array out = op.allocate({selection->count()}, dtype);
  run(op, {&out, &flags, &elements}, [&](runtime::Queue&) {
    selection->write(view(out), x ? std::optional{view(elements)} : std::nullopt);
  });
  return out;
}

std::vector<Array> unravel(const Array& flat, const Shape& shape) {
  std::vector<Array> indices(shape.size(), flat);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    indices[axis - 1] = floor_divide(indices[axis], shape[axis]);
    indices[axis] = indices[axis] - indices[axis - 1] * shape[axis];
  }
  return indices;
}

}  // namespace usmarray::ops
