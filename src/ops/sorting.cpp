#include "kernels/sort/sort.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

Sorted sort_complex(const Operation& op, const Array& x, int axis, bool descending) {
  const auto reorder = [&](const Array& y, const Array& order) {
    return take_along_axis(y, order, axis, IndexMode::clip);
  };
  auto [major, minor] = complex_keys(op, x, descending);
  Array order = *sort_along(op, minor, axis, false, true).positions;
  minor = major = reorder(major, order);  // which frees both
  order = reorder(order, *sort_along(op, major, axis, false, true).positions);
  return {reorder(x, order), order};
}

}  // namespace

// As in NumPy, the numbers are followed by those with a NaN imaginary part, a NaN real part, and both.
std::pair<Array, Array> ops::complex_keys(const Operation& op, const Array& z, bool descending) {
  const DType dtype = core::signed_dtype(itemsize(z.dtype()) / 2);
  const int64_t most = std::numeric_limits<int64_t>::max() >> (64 - 8 * itemsize(dtype));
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

Sorted ops::sort_along(const Operation& op, const Array& x, int axis, bool descending, bool with_positions) {
  if (kind(x.dtype()) == Kind::complex) return sort_complex(op, x, axis, descending);
  const int last = x.ndim() - 1;
  const int64_t length = x.shape()[axis];
  const Array lines = contiguous(op, move_axis(x, axis, last));
  const auto positions = with_positions ? std::optional{op.allocate(lines.shape(), int64)} : std::nullopt;
  kernels::Sort job{view(lines), x.size() / std::max<int64_t>(length, 1),
                    length,      descending,
                    nullptr,     positions ? static_cast<int64_t*>(positions->data_ptr()) : nullptr};
  const bool is_own_copy = lines.state().storage != x.state().storage && lines.usm_type() == op.usm_type();
  const Array values = is_own_copy && kernels::can_sort_in_place(*op.device().impl(), job)
                           ? lines
                           : op.allocate(lines.shape(), x.dtype());
  job.sorted = view(values).data;
  if (x.size() > 0) {
    run(op, {&values, positions ? &*positions : nullptr}, {&lines},
        [&](runtime::Queue& queue) { kernels::sort(queue, job); });
  }
  return {move_axis(values, last, axis),
          positions ? std::optional{move_axis(*positions, last, axis)} : std::nullopt};
}

Array sort(const Array& x, int64_t axis, bool descending) {
  const Operation op{"sort", x};
  return sort_along(op, x, op.axis(axis, x.ndim()), descending, false).values;
}

Array argsort(const Array& x, int64_t axis, bool descending) {
  const Operation op{"argsort", x};
  return *sort_along(op, x, op.axis(axis, x.ndim()), descending, true).positions;
}

}  // namespace usmarray
