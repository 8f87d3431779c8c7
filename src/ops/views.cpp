// The manipulation functions that return views.
#include "ops/chapter.hpp"
#include "runtime/memory/host_memory.hpp"

namespace usmarray {
namespace {

Array select(const Array& x, const AxisList& axes) { return with_layout(x, layout(x).select(axes)); }

Array broadcast(const Operation& op, const Array& x, const Shape& shape) {
  core::check_shape(op.name(), shape, itemsize(x.dtype()));
  std::optional<Layout> stretched = layout(x).broadcast(shape);
  if (!stretched) {
    fail<ValueError>(op, "cannot broadcast shape {} to {}; only axes of length 1 stretch",
                     core::tuple(x.shape()), core::tuple(shape));
  }
  return with_layout(x, std::move(*stretched)).read_only();
}

/// `shape` with its -1 worked out.
Shape complete(const Operation& op, const Shape& shape, const Array& x) {
  Shape result = shape;
  const auto unknown = std::ranges::find(result, -1);
  if (unknown != result.end()) *unknown = 1;
  if (std::ranges::any_of(result, [](int64_t extent) { return extent < 0; })) {
    fail<ValueError>(op, "shape {} has a negative dimension; only one may be -1", core::tuple(shape));
  }
  core::check_shape(op.name(), result, itemsize(x.dtype()));
  const int64_t known = Layout{result, {}}.size();
  if (unknown == result.end() ? known != x.size() : known == 0 || x.size() % known != 0)
    fail<ValueError>(op, "cannot fit {} elements into shape {}", x.size(), core::tuple(shape));
  if (unknown != result.end()) *unknown = x.size() / known;
  return result;
}

Array reverse_axes(const Array& x) { return select(x, core::memory_order(Order::F, x.ndim())); }

}  // namespace

Array broadcast_to(const Array& x, const Shape& shape) {
  return broadcast(Operation{"broadcast_to"}, x, shape);
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  const Operation op{"broadcast_arrays"};
  const Shape shape = op.broadcast(std::vector<Operand>(arrays.begin(), arrays.end()));
  std::vector<Array> views = arrays;
  for (Array& x : views) x = broadcast(op, x, shape);
  return views;
}

Array as_strided(const Array& x, const Shape& shape, const Strides& strides, int64_t offset,
                 std::optional<DType> dtype) {
  const Operation op{"as_strided", x};
  const int size = itemsize(dtype.value_or(x.dtype()));
  op.check_supported(dtype.value_or(x.dtype()));
  core::check_shape(op.name(), shape, size);
  if (strides.size() != shape.size())
    fail<ValueError>(op, "shape {} has strides {}; give one for each axis", core::tuple(shape),
                     core::tuple(strides));
  const runtime::Storage& block = *x.state().storage;
  const int64_t start = x.offset() * itemsize(x.dtype());
  if (std::ranges::count(shape, 0) > 0) return with_layout(x, {shape, c_strides(shape), start / size}, dtype);
  if (start % size != 0 ||
      reinterpret_cast<std::uintptr_t>(block.data()) % itemsize(real_dtype(dtype.value_or(x.dtype()))) != 0)
    fail<ValueError>(op, "the array does not start at a multiple of {} bytes; copy it first", size);

  Layout strided{shape, strides};
  __int128 low = __int128{start / size} + offset;
  __int128 high = low;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 && !std::in_range<std::int32_t>(strides[axis])) strided.strides[axis] = 1;
    (strides[axis] < 0 ? low : high) += __int128{shape[axis] - 1} * strides[axis];
  }
  if (low < 0 || high >= block.bytes() / size) {
    fail<ValueError>(op,
                     "shape {} with strides {} and offset {} leaves the block of {} elements; give strides "
                     "in elements, not bytes",
                     core::tuple(shape), core::tuple(strides), offset, block.bytes() / size);
  }
  strided.offset = start / size + offset;
  return with_layout(x, std::move(strided), dtype);
}

std::optional<Array> detail::base_of(const Array& x) {
  const ArrayState& state = x.state();
  const int64_t elements = state.storage->bytes() / itemsize(x.dtype());
  const bool is_sole_user = state.storage.use_count() == 1 && x.size() == elements;
  return !state.is_view || is_sole_user ? std::nullopt
                                        : std::optional{with_layout(x, core::dense_layout({elements}))};
}

Array detail::with_writeable(const Array& x, bool writeable) {
  ArrayState state = x.state();
  if (writeable && !state.writeable && !state.is_locked)
    fail<ValueError>(Operation{"setflags"}, "the array is a view of something read-only; write to a copy");
  state.is_locked = !writeable && (state.writeable || state.is_locked);
  state.writeable = writeable;
  return make_array(std::move(state));
}

Array diagonal(const Array& x, int64_t offset, int64_t axis1, int64_t axis2) {
  const Operation op{"diagonal"};
  check_matrices(op, x);
  const AxisList plane = op.axes({axis1, axis2}, x.ndim());
  Layout corner = layout(x);
  offset = std::clamp(offset, -corner.shape[plane[0]], corner.shape[plane[1]]);
  corner.slice(plane[offset > 0], {.start = std::abs(offset)});
  const Layout matrix = corner.select(plane);
  Layout line = corner.select(core::without(core::all_axes(x.ndim()), plane));
  line.insert_axis(line.ndim(), std::ranges::min(matrix.shape), matrix.strides[0] + matrix.strides[1]);
  return with_layout(x, std::move(line)).read_only();
}

Array expand_dims(const Array& x, const Axes& axis) {
  const Operation op{"expand_dims"};
  if (!axis.listed()) fail<TypeError>(op, "no axis is given; name where the new ones go");
  AxisList added = op.axes(axis, x.ndim() + static_cast<int>(axis.listed()->size()));
  std::ranges::sort(added);
  Layout expanded = layout(x);
  for (const int each : added) expanded.insert_axis(each);
  core::check_shape(op.name(), expanded.shape, 1);
  return with_layout(x, std::move(expanded));
}

Array flip(const Array& x, const Axes& axis) {
  Layout flipped = layout(x);
  for (const int each : Operation{"flip"}.axes(axis, x.ndim())) flipped.slice(each, {.step = -1});
  return with_layout(x, std::move(flipped));
}

Array moveaxis(const Array& x, const Axes& source, const Axes& destination) {
  const Operation op{"moveaxis"};
  const AxisList from = op.axes(source, x.ndim());
  const AxisList to = op.axes(destination, x.ndim());
  if (from.size() != to.size()) {
    fail<ValueError>(op, "{} axes cannot move to {} places; give as many of each", from.size(), to.size());
  }
  const AxisList staying = core::without(core::all_axes(x.ndim()), from);
  AxisList order(x.ndim());
  for (std::size_t i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (std::size_t i = 0; const int place : core::without(core::all_axes(x.ndim()), to))
    order[place] = staying[i++];
  return select(x, order);
}

Array permute_dims(const Array& x, const Axes& axes) {
  const Operation op{"permute_dims"};
  if (!axes.listed()) return reverse_axes(x);
  if (std::ssize(*axes.listed()) != x.ndim()) {
    fail<ValueError>(op, "{} is not a permutation of {} axes; list each once", core::tuple(*axes.listed()),
                     x.ndim());
  }
  return select(x, op.axes(axes, x.ndim()));
}

Array squeeze(const Array& x, const Axes& axis) {
  const Operation op{"squeeze"};
  AxisList removed = op.axes(axis, x.ndim());
  if (!axis.listed()) std::erase_if(removed, [&](int each) { return x.shape()[each] != 1; });
  for (const int each : removed) {
    if (x.shape()[each] != 1)
      fail<ValueError>(op, "axis {} has length {}; only those of length 1 can go", each, x.shape()[each]);
  }
  return select(x, core::without(core::all_axes(x.ndim()), removed));
}

Array swapaxes(const Array& x, int64_t axis1, int64_t axis2) {
  const Operation op{"swapaxes"};
  AxisList order = core::all_axes(x.ndim());
  std::swap(order[op.axis(axis1, x.ndim())], order[op.axis(axis2, x.ndim())]);
  return select(x, order);
}

Array matrix_transpose(const Array& x) {
  check_matrices(Operation{"matrix_transpose"}, x);
  return swapaxes(x, -1, -2);
}

std::vector<Array> unstack(const Array& x, int64_t axis) {
  const Operation op{"unstack"};
  const int along = op.axis(axis, x.ndim());
  // A broadcast or empty array can have more parts than the host could describe.
  constexpr int64_t bytes_per_view = 256;
  if (const int64_t count = x.shape()[along];
      count > 1 << 20 && count > runtime::host_memory().total / bytes_per_view)
    fail<MemoryError>(op, "{} views do not fit in the host's memory; index the array instead", count);
  Layout part = layout(x).select(core::without(core::all_axes(x.ndim()), {along}));
  std::vector<Array> parts;
  for (int64_t i = 0; i < x.shape()[along]; ++i, part.offset += x.strides()[along])
    parts.push_back(with_layout(x, part));
  return parts;
}

Array reshape(const Array& x, const Shape& shape, std::optional<bool> copy, Order order) {
  const Operation op{"reshape", x};
  const Shape target = complete(op, shape, x);
  if (order == Order::F)
    return reverse_axes(reshape(reverse_axes(x), {target.rbegin(), target.rend()}, copy));
  if (order != Order::C) fail<ValueError>(op, "the order must be 'C' or 'F'");

  if (auto same = layout(x).reshape(target); same && copy != true) return with_layout(x, std::move(*same));
  if (copy == false) {
    fail<ValueError>(op, "shape {} with strides {} has no view of shape {}; leave out copy=False",
                     core::tuple(x.shape()), core::tuple(x.strides()), core::tuple(target));
  }
  return with_layout(copy_as(op, x, x.dtype(), Order::C), core::dense_layout(target));
}

}  // namespace usmarray
