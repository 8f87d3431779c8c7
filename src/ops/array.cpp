// The properties of an Array.
#include <algorithm>

#include "ops/record.hpp"

namespace usmarray {
namespace {

/// For what a placeholder cannot tell.
const ops::ArrayState& in_memory(const Array& x) {
  if (!x.state().placeholder) return x.state();
  if (!ops::tracer) {
    core::fail<TypeError>("fuse",
                          "a traced array is used outside its function; return it instead of keeping it");
  }
  core::fail<TypeError>(
      "fuse",
      "the function needs the value or the memory of a traced array, as a branch, item or a "
      "conversion does; choose with where, or do that outside the function");
}

const Shape& read_shape(const ops::ArrayState& state) {
  if (state.placeholder && ops::tracer) ops::tracer->note_shape_read();
  return state.layout.shape;
}

}  // namespace

DType Array::dtype() const { return state_->dtype; }
const Shape& Array::shape() const { return read_shape(*state_); }
const Strides& Array::strides() const { return in_memory(*this).layout.strides; }
int Array::ndim() const { return state_->layout.ndim(); }
std::int64_t Array::size() const {
  read_shape(*state_);
  return state_->layout.size();
}
void* Array::data_ptr() const { return state_->storage->data() + offset() * itemsize(dtype()); }
std::int64_t Array::offset() const { return in_memory(*this).layout.offset; }
const Device& Array::device() const { return state_->device; }
Queue Array::sycl_queue() const { return device().queue(); }
UsmType Array::usm_type() const { return state_->storage->usm_type(); }

Flags Array::flags() const {
  return {in_memory(*this).writeable, state_->layout.is_c_contiguous(), state_->layout.is_f_contiguous()};
}

Array Array::read_only() const {
  if (ops::tracer) return ops::record("read_only", +[](const Array& x) { return x.read_only(); }, *this);
  ops::ArrayState state = in_memory(*this);
  state.writeable = false;
  return ops::make_array(std::move(state));
}

namespace ops {

Array with_layout(const Array& x, Layout layout, std::optional<DType> dtype) {
  const ArrayState& state = in_memory(x);
  return make_array(
      {state.storage, state.device, dtype.value_or(state.dtype), std::move(layout), state.writeable});
}

Array slice(const Array& x, int axis, int64_t start, int64_t stop) {
  Layout sliced = layout(x);
  sliced.slice(axis, {start, stop});
  return with_layout(x, std::move(sliced));
}

Array move_axis(const Array& x, int from, int to) {
  AxisList order = core::without(core::all_axes(x.ndim()), {from});
  order.insert(order.begin() + to, from);
  return with_layout(x, layout(x).select(order));
}

Array insert_axis(const Array& x, int axis) {
  Layout expanded = layout(x);
  expanded.insert_axis(axis);
  return with_layout(x, std::move(expanded));
}

}  // namespace ops

// By address and not by storage, because imported memory may be seen through several.
bool may_overlap(const Array& a, const Array& b) {
  const auto addresses = [](const Array& x) {
    const auto [low, high] = in_memory(x).layout.bounds();
    const auto base = reinterpret_cast<std::intptr_t>(x.state().storage->data());
    return std::pair{base + low * itemsize(x.dtype()), base + high * itemsize(x.dtype())};
  };
  const auto [a_low, a_high] = addresses(a);
  const auto [b_low, b_high] = addresses(b);
  return std::max(a_low, b_low) < std::min(a_high, b_high);
}

}  // namespace usmarray
