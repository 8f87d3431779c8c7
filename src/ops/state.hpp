// The inside of an Array, and views made without checks.
#pragma once

#include <memory>

#include "core/layout.hpp"
#include "kernels/view.hpp"
#include "runtime/storage.hpp"
#include "usmarray/array.hpp"

namespace usmarray::ops {

using core::AxisList;
using core::Layout;
using std::int64_t;

struct ArrayState {
  std::shared_ptr<runtime::Storage> storage;
  Device device;
  DType dtype;
  Layout layout;
  bool writeable = true;
  bool placeholder = false;  ///< it has no memory, and stands for a value in a trace
};

inline Array make_array(ArrayState state) {
  return Array{std::make_shared<const ArrayState>(std::move(state))};
}

inline const Layout& layout(const Array& x) { return x.state().layout; }
inline bool is_placeholder(const Array& x) { return x.state().placeholder; }
inline const runtime::Hardware& hardware(const Device& device) { return device.impl()->hardware(); }
inline bool share_memory(const Device& a, const Device& b) {
  return hardware(a).shares_memory_with(hardware(b));
}
inline kernels::View view(const Array& x) { return {static_cast<std::byte*>(x.data_ptr()), x.dtype()}; }

/// The same memory through another layout, and as another dtype.
Array with_layout(const Array& x, Layout layout, std::optional<DType> dtype = {});

/// `x` from `start` up to `stop` along one axis.
Array slice(const Array& x, int axis, int64_t start, int64_t stop);

/// `x` with axis `from` moved to `to`.
Array move_axis(const Array& x, int from, int to);

Array insert_axis(const Array& x, int axis);

}  // namespace usmarray::ops
