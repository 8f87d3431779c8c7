// The inside of an Array, and views made without checks.
#pragma once

#include <memory>

#include "core/layout.hpp"
#include "kernels/view.hpp"
#include "runtime/memory/storage.hpp"
#include "usmarray/array.hpp"

namespace usmarray::engine {

using core::AxisList;
using core::Layout;
using runtime::Intent;
using std::int64_t;

struct ArrayState {
  std::shared_ptr<runtime::Storage> storage;
  Device device;
  DType dtype;
  Layout layout;
  bool writeable = true;
  bool is_view = false;
  bool is_locked = false;  ///< read-only by a request that may be taken back
};

inline Array make_array(ArrayState state) {
  return Array{std::make_shared<const ArrayState>(std::move(state))};
}

inline const Layout& layout(const Array& x) { return x.state().layout; }
inline int64_t nbytes(const Array& x) { return x.size() * itemsize(x.dtype()); }
inline const runtime::Hardware& hardware(const Device& device) { return device.impl()->hardware(); }
inline bool share_memory(const Device& a, const Device& b) {
  return hardware(a).shares_memory_with(hardware(b));
}

/// The address of the first element, once deferred work is out of the way of such a use.
std::byte* prepare(const Array& x, Intent intent);

/// For a kernel that `run` launches.
inline kernels::View view(const Array& x) { return {prepare(x, Intent::read), x.dtype()}; }

/// Whether each element of the one takes the same bytes as that of the other.
bool coincide(const Array& a, const Array& b);

/// The same memory through another layout, and as another dtype.
Array with_layout(const Array& x, Layout layout, std::optional<DType> dtype = {});

/// The same bytes as another dtype of the same size.
inline Array reinterpret(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : with_layout(x, layout(x), dtype);
}

/// `x` from `start` up to `stop` along one axis.
Array slice(const Array& x, int axis, int64_t start, int64_t stop);

/// `x` with axis `from` moved to `to`.
Array move_axis(const Array& x, int from, int to);

Array insert_axis(const Array& x, int axis);

}  // namespace usmarray::engine
