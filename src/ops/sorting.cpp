#include "kernels/sort/sort.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

/// Sorts by the second key, and then stably by the first.
Array complex_order(const Operation& op, const Array& z, int axis, bool descending) {
  const auto order_of = [&](const Array& keys) {
    return *sort_along(op, keys, axis, false, Wanted::positions, true).positions;
  };
  if (z.dtype() == complex64) {  // whose keys fit one integer
    return order_of(fuse([&] {
      const auto [major, minor] = complex_keys(op, z, descending);
      return cast(op, major, int64) * (int64_t{1} << 32) + minor;
    })());
  }
  const auto [by_minor, major] = [&] {  // which frees the other keys
    const auto keys = complex_keys(op, z, descending);
    const Array order = order_of(keys.second);
    return std::pair{order, take_along_axis(keys.first, order, axis, IndexMode::clip)};
  }();
  return take_along_axis(by_minor, order_of(major), axis, IndexMode::clip);
}

}  // namespace

// As in NumPy, the numbers are followed by those with a NaN imaginary part, a NaN real part, and both.
std::pair<Array, Array> ops::complex_keys(const Operation& op, const Array& z, bool descending) {
  const DType dtype = core::signed_dtype(itemsize(z.dtype()) / 2);
  const std::uint64_t most = integer_limits(dtype).second;
  const auto key = [&](const Array& part) {
    const Array bits = reinterpret(part, dtype);
    return where(descending ? bits >= 0 : bits < 0, -(bits & most), bits & most);
  };
  const auto keys = [&] {
    const Array re_is_nan = isnan(real(z));
    const Array im_is_nan = isnan(imag(z));
    const Array nans = cast(op, re_is_nan, dtype) * 2 + im_is_nan;
    return std::pair{where(nans == 0, key(real(z)), nans + (most - 3)),
                     where(im_is_nan, where(re_is_nan, 0, key(real(z))), key(imag(z)))};
  };
  return fuse(keys)();
}

Sorted ops::sort_along(const Operation& op, const Array& x, int axis, bool descending, Wanted wanted,
                       bool expendable) {
  if (kind(x.dtype()) == Kind::complex) {
    const Array order = complex_order(op, x, axis, descending);
    if (wanted == Wanted::positions) return {std::nullopt, order};
    return {take_along_axis(x, order, axis, IndexMode::clip), order};
  }
  const int last = x.ndim() - 1;
  const int64_t length = x.shape()[axis];
  const Array lines = contiguous(op, move_axis(x, axis, last));
  kernels::Sort job{view(lines), x.size() / std::max<int64_t>(length, 1), length, descending};
  Sorted sorted;
  auto& [values, positions] = sorted;
  if (wanted != Wanted::values) {
    positions = op.allocate(lines.shape(), int64);
    job.positions = static_cast<int64_t*>(positions->data_ptr());
  }
  const bool is_own_copy =
      (expendable || lines.state().storage != x.state().storage) && lines.usm_type() == op.usm_type();
  if (is_own_copy && kernels::can_sort_in_place(*op.device().impl(), job)) {
    values = lines;
  } else if (wanted != Wanted::positions) {
    values = op.allocate(lines.shape(), x.dtype());
  }
  if (values) job.sorted = view(*values).data;
  if (x.size() > 0) {
    run(op, {values ? &*values : nullptr, positions ? &*positions : nullptr}, {&lines},
        [&](runtime::Queue& queue) { kernels::sort(queue, job); });
  }
  if (values) values = move_axis(*values, last, axis);
  if (positions) positions = move_axis(*positions, last, axis);
  return sorted;
}

Array sort(const Array& x, int64_t axis, bool descending) {
  const Operation op{"sort", x};
  return *sort_along(op, x, op.axis(axis, x.ndim()), descending, Wanted::values).values;
}

Array argsort(const Array& x, int64_t axis, bool descending) {
  const Operation op{"argsort", x};
  return *sort_along(op, x, op.axis(axis, x.ndim()), descending, Wanted::positions).positions;
}

}  // namespace usmarray
