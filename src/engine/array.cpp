// The properties of an Array.
#include <algorithm>

#include "engine/deferral.hpp"

namespace usmarray {
namespace {

/// The bytes from the first element of `a` to that of `b`, unless they cannot share memory. Imported memory
/// may be seen through several storages.
std::optional<std::int64_t> distance(const Array& a, const Array& b) {
  const runtime::Storage& first = *a.state().storage;
  const runtime::Storage& second = *b.state().storage;
  const std::int64_t within = b.offset() * itemsize(b.dtype()) - a.offset() * itemsize(a.dtype());
  if (&first == &second) return within;
  if (!(first.is_imported() || second.is_imported()) || !first.data() || !second.data()) return std::nullopt;
  return reinterpret_cast<std::intptr_t>(second.data()) - reinterpret_cast<std::intptr_t>(first.data()) +
         within;
}

}  // namespace

DType Array::dtype() const { return state_->dtype; }
const Shape& Array::shape() const { return state_->layout.shape; }
const Strides& Array::strides() const { return state_->layout.strides; }
int Array::ndim() const { return state_->layout.ndim(); }
std::int64_t Array::size() const { return state_->layout.size(); }
void* Array::data_ptr() const { return engine::prepare(*this, engine::Intent::write); }
std::int64_t Array::offset() const { return state_->layout.offset; }
const Device& Array::device() const { return state_->device; }
Queue Array::sycl_queue() const { return device().queue(); }
UsmType Array::usm_type() const { return state_->storage->usm_type(); }

Flags Array::flags() const {
  return {state_->writeable, state_->layout.is_c_contiguous(), state_->layout.is_f_contiguous()};
}

Array Array::read_only() const {
  engine::ArrayState state = *state_;
  state.writeable = state.is_locked = false;
  return engine::make_array(std::move(state));
}

namespace engine {

std::byte* prepare(const Array& x, Intent intent) {
  runtime::Storage& storage = *x.state().storage;
  if (storage.lacks_memory() && deferral) deferral->before_allocation();
  return storage.prepare(intent) + x.offset() * itemsize(x.dtype());
}

Array with_layout(const Array& x, Layout layout, std::optional<DType> dtype) {
  const ArrayState& state = x.state();
  return make_array(
      {state.storage, state.device, dtype.value_or(state.dtype), std::move(layout), state.writeable, true});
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

bool coincide(const Array& a, const Array& b) {
  return distance(a, b) == 0 && itemsize(a.dtype()) == itemsize(b.dtype()) && a.shape() == b.shape() &&
         a.strides() == b.strides();
}

}  // namespace engine

bool may_overlap(const Array& a, const Array& b) {
  const std::optional<std::int64_t> apart = distance(a, b);
  if (!apart) return false;
  const auto bytes = [](const Array& x, std::int64_t first) {
    const auto [low, high] = engine::layout(x).bounds();
    return std::pair{first + (low - x.offset()) * itemsize(x.dtype()),
                     first + (high - x.offset()) * itemsize(x.dtype())};
  };
  const auto [a_low, a_high] = bytes(a, 0);
  const auto [b_low, b_high] = bytes(b, *apart);
  return std::max(a_low, b_low) < std::min(a_high, b_high);
}

}  // namespace usmarray
