#include "ops/lookup.hpp"

#include <numeric>
#include <ranges>

#include "kernels/compact.hpp"
#include "kernels/lookup/lookup.hpp"
#include "plan/arithmetic.hpp"

namespace usmarray::ops {
namespace {

namespace operand = kernels::lookup_operands;

kernels::Bounds to_bounds(IndexMode mode) {
  using enum kernels::Bounds;
  return mode == IndexMode::raise ? check : mode == IndexMode::clip ? clip : wrap;
}

std::uint8_t* flag_in(const Array* fault) {
  return fault ? static_cast<std::uint8_t*>(fault->data_ptr()) : nullptr;
}

using Kernel = core::FunctionRef<void(runtime::Queue&, const kernels::Lookup&, plan::Loop)>;

/// The kernel writes either the values or the lookup's source.
void launch(const Operation& op, const Lookup& lookup, const Array& values, const Array& written,
            const Array* fault, Kernel kernel) {
  const Array table = with_layout(lookup.source, lookup.origins);
  const int size = itemsize(values.dtype());
  plan::Loop loop = plan::loop_over(lookup.shape);
  plan::follow(loop, operand::values, layout(values), size);
  plan::follow(loop, operand::table, lookup.origins, size);
  plan::follow(loop, operand::indices, layout(lookup.indices), itemsize(lookup.indices.dtype()));
  const kernels::Indices indices{view(lookup.indices), lookup.extent, to_bounds(lookup.mode), flag_in(fault)};
  const int64_t elements = plan::size(loop);
  run(
      op, {&written, fault}, {&written == &values ? &table : &values, &lookup.indices},
      [&](runtime::Queue& queue) {
        kernel(queue, {view(values), view(table), indices, lookup.stride * size},
               plan::simplify(std::move(loop)));
      },
      elements);
}

/// No mode can place an index on an empty axis.
void check(const Operation& op, const Lookup& lookup) {
  if (lookup.mode == IndexMode::raise || lookup.extent == 0)
    check_indices(op, lookup.indices, lookup.extent, lookup.axis);
}

/// `x`, which broadcasts to `shape`, with `merged` made into one first axis. A copy if its strides allow no
/// view.
Array merge_axes(const Array& x, const Shape& shape, const AxisList& merged) {
  AxisList order = merged;
  Layout expanded = *layout(x).broadcast(shape);
  Shape result{-1};
  for (const int axis : core::without(core::all_axes(expanded.ndim()), merged)) {
    if (expanded.strides[axis] == 0) expanded.shape[axis] = 1;
    order.push_back(axis);
    result.push_back(expanded.shape[axis]);
  }
  return reshape(with_layout(x, expanded.select(order)), result);
}

/// The axes along which different values can meet at one element.
AxisList competing_axes(const Lookup& lookup, const Array& values) {
  AxisList axes;
  if (lookup.distinct) return axes;
  const Strides origins = lookup.origins.broadcast(lookup.shape)->strides;
  const Strides steps = layout(values).broadcast(lookup.shape)->strides;
  for (const int axis : core::all_axes(static_cast<int>(lookup.shape.size()))) {
    if (lookup.shape[axis] > 1 && origins[axis] == 0) axes.push_back(axis);
  }
  return std::ranges::all_of(axes, [&](int axis) { return steps[axis] == 0; }) ? AxisList{} : axes;
}

}  // namespace

void check_indices(const Operation& op, const Array& indices, int64_t extent, int axis) {
  if (indices.size() == 0) return;
  for (const Array& end : {min(indices), max(indices)}) {
    const Scalar index = end.item();
    const auto* value = std::get_if<int64_t>(&index.value());
    if (!value || *value < -extent || *value >= extent)
      fail<IndexError>(op, "index {} is out of bounds for axis {} with size {}", index, axis, extent);
  }
}

Lookup look_along(const Array& x, int axis, const Array& indices, int place, IndexMode mode) {
  Layout origins = layout(x).select(core::without(core::all_axes(x.ndim()), {axis}));
  Layout expanded = layout(indices);
  for (int i = place; i < origins.ndim(); ++i) expanded.insert_axis(expanded.ndim());
  for (int i = 0; i < indices.ndim(); ++i) origins.insert_axis(place + i, indices.shape()[i]);
  return {x,
          origins.shape,
          origins,
          with_layout(indices, std::move(expanded)),
          x.shape()[axis],
          x.strides()[axis],
          axis,
          mode};
}

// The indices become one array of offsets along a single axis, which spans theirs.
Lookup look_across(const Operation& op, const Array& x, const std::vector<AxisIndices>& axes,
                   const Shape& shape, int place) {
  AxisList indexed;
  int64_t stride = 0;
  for (const AxisIndices& each : axes) {
    indexed.push_back(each.axis);
    stride = std::gcd(stride, x.strides()[each.axis]);
  }
  stride = std::max<int64_t>(stride, 1);
  const auto [low, high] = layout(x).select(indexed).bounds();

  const Array offsets = op.allocate(shape, int64);
  bool is_suspect = offsets.size() == 0 || low == high;
  if (!is_suspect) {
    const Array fault = filled(op, {}, bool_, false);
    std::optional start = (layout(x).offset - low) / stride;
    for (const auto& [indices, axis, named_axis] : axes) {
      plan::Loop loop = plan::loop_over(shape);
      plan::follow(loop, operand::values, layout(offsets), sizeof(int64_t));
      plan::follow(loop, operand::indices, layout(indices), itemsize(indices.dtype()));
      run(op, {&offsets, &fault}, {&indices}, [&](runtime::Queue& queue) {
        kernels::add_offsets(queue, static_cast<int64_t*>(offsets.data_ptr()),
                             std::exchange(start, std::nullopt),
                             {view(indices), x.shape()[axis], kernels::Bounds::check, flag_in(&fault)},
                             x.strides()[axis] / stride, plan::simplify(std::move(loop)));
      });
    }
    is_suspect =
        std::ranges::any_of(axes, [](const AxisIndices& each) { return each.named_axis.has_value(); }) &&
        std::get<bool>(fault.item().value());
  }
  for (const auto& [indices, axis, named_axis] : axes) {
    // As in NumPy, indices that choose nothing may be out of range, unless they are a single integer.
    if (is_suspect && named_axis && (offsets.size() > 0 || indices.ndim() == 0))
      check_indices(op, indices, x.shape()[axis], *named_axis);
  }

  Layout spanned = layout(x).select(core::without(core::all_axes(x.ndim()), indexed));
  spanned.offset = low;
  spanned.insert_axis(0, plan::ceil_div(high - low, stride), stride);
  Lookup result = look_along(with_layout(x, std::move(spanned)), 0, offsets, place, IndexMode::clip);
  result.source = x;
  return result;
}

Array gather(const Operation& op, const Lookup& lookup) {
  Array out = op.allocate(lookup.shape, lookup.source.dtype());
  if (out.size() == 0 || lookup.extent == 0) {
    check(op, lookup);
  } else if (lookup.mode != IndexMode::raise) {
    launch(op, lookup, out, out, nullptr, &kernels::gather);
  } else {
    const Array fault = filled(op, {}, bool_, false);
    launch(op, lookup, out, out, &fault, &kernels::gather);
    if (std::get<bool>(fault.item().value())) check(op, lookup);
  }
  return out;
}

Array gather_across(const Operation& op, const Array& x, const std::vector<AxisIndices>& axes,
                    const Shape& shape, int place) {
  const auto whole = [&] { return gather(op, look_across(op, x, axes, shape, place)); };
  if (shape.empty()) return whole();
  Shape result = x.shape();
  for (const AxisIndices& each : std::views::reverse(axes)) result.erase(result.begin() + each.axis);
  result.insert(result.begin() + place, shape.begin(), shape.end());
  if (std::ranges::count(result, 0) > 0) return whole();
  core::check_shape(op.name(), result, itemsize(complex128));
  const int longest = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
  const std::vector parts = slabs(op, shape[longest], Layout{shape, {}}.size() * itemsize(int64),
                                  Layout{result, {}}.size() * itemsize(x.dtype()));
  if (parts.size() == 1) return whole();

  Array out = op.allocate(result, x.dtype());
  for (const Slab& slab : parts) {
    std::vector<AxisIndices> own = axes;
    for (AxisIndices& each : own) each.indices = slab.of(broadcast_to(each.indices, shape), longest);
    assign(op, slab.of(out, place + longest),
           gather(op, look_across(op, x, own, own[0].indices.shape(), place)));
  }
  return out;
}

void scatter(const Operation& op, const Lookup& lookup, const Operand& values) {
  const Array& x = lookup.source;
  op.check_writeable(x);
  Array given = apart_from(op, fit_to(op, to_array(op, values, x.dtype()), lookup.shape), x);
  if (Layout{lookup.shape, {}}.size() == 0 || lookup.extent == 0) return check(op, lookup);
  Lookup safe = lookup;
  safe.indices = apart_from(op, lookup.indices, x);

  const AxisList competing = competing_axes(lookup, given);
  if (competing.size() > 1) {
    given = merge_axes(given, lookup.shape, competing);
    safe.indices = merge_axes(safe.indices, lookup.shape, competing);
    safe.origins = layout(merge_axes(with_layout(x, lookup.origins), lookup.shape, competing));
    safe.shape = safe.origins.shape;
  }
  bool in_range = true;
  launch(op, safe, given, x, nullptr,
         [&](runtime::Queue& queue, const kernels::Lookup& job, plan::Loop loop) {
           in_range = competing.empty() ? kernels::scatter(queue, job, std::move(loop))
                                        : kernels::scatter_in_order(queue, job, std::move(loop));
         });
  if (!in_range) check(op, lookup);
}

bool scatter_where(const Operation& op, const Array& x, const Array& mask, const Array& values) {
  const std::vector parts = slabs(op, x.size(), values.size() * itemsize(int64), nbytes(x));
  if (parts.size() > 1 && count_nonzero(mask).item<int64_t>() != values.size()) return false;
  const Array flags = parts.size() > 1 ? apart_from(op, mask, x) : mask;
  const Array given = apart_from(op, values, x);
  for (Slab taken{}; const Slab& slab : parts) {
    Lookup places = look_along(slab.of(x), 0, select(op, slab.of(flags)), 0, IndexMode::clip);
    places.distinct = true;
    taken = {taken.end, taken.end + places.indices.size()};
    if (parts.size() == 1 && taken.end != values.size()) return false;
    scatter(op, places, taken.of(given));
  }
  return true;
}

void check_index_dtype(const Operation& op, const Array& indices) {
  if (kind(indices.dtype()) != Kind::integer) {
    fail<TypeError>(op, "the indices are {}; cast them to an integer dtype", indices.dtype());
  }
}

Array select(const Operation& op, const Array& mask, const std::optional<Array>& x) {
  const DType dtype = x ? x->dtype() : int64;
  if (mask.size() == 0) return op.allocate({0}, dtype);
  const Array flags = contiguous(op, mask, bool_);
  const Array elements = x ? contiguous(op, *x) : flags;

  std::optional<kernels::Compaction> compaction;
  run(op, {}, {&flags}, [&](runtime::Queue& queue) { compaction.emplace(queue, view(flags), flags.size()); });
  Array out = op.allocate({compaction->count()}, dtype);
  run(op, {&out}, {&flags, &elements}, [&](runtime::Queue&) {
    compaction->write(view(out), x ? std::optional{view(elements)} : std::nullopt);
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
