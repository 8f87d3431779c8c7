#include "../bind.hpp"

namespace usmarray::python {
namespace {

/// An array like `x`, but of `shape` if that is given.
Array model(const Array& x, const std::optional<Shape>& shape) {
  return shape ? broadcast_to(empty({}, {x.dtype(), x.device(), x.usm_type()}), *shape) : x;
}

template <auto like>
Array with_shape(const Array& x, const Options& options, const std::optional<Shape>& shape) {
  return like(model(x, shape), options);
}

}  // namespace

void bind_creation(const Chapter& m) {
  m.def(
      "arange(start, stop=None, step=1, dtype=None, *, device=None, usm_type=None, sycl_queue=None)",
      [](const detail::RangeBound& start, const std::optional<detail::RangeBound>& stop,
         const detail::RangeBound& step, const Options& options) {
        return stop ? detail::arange(start, *stop, step, options)
                    : detail::arange({0, 0}, start, step, options);
      },
      "The numbers from `start` up to but not including `stop`; with one bound, from 0 up to it.");
  m.def("copy(x, /, order='K')", copy, "A new array with the elements of `x`.");
  m.def("empty(shape, dtype=None, order='C', *, device=None, usm_type=None, sycl_queue=None)", empty,
        "A new array whose elements are not initialised.");
  m.def(
      "empty_like(x, /, dtype=None, order='K', *, shape=None, device=None, usm_type=None, sycl_queue=None)",
      with_shape<empty_like>,
      "A new array whose elements are not initialised, with the properties of `x` unless others are given.");
  m.def(
      "eye(n_rows, n_cols=None, /, k=0, dtype=None, order='C', *, device=None, usm_type=None, "
      "sycl_queue=None)",
      [](std::int64_t n_rows, std::optional<std::int64_t> n_cols, Clamped k, const Options& options) {
        return eye(n_rows, n_cols, k.value, options);
      },
      "A matrix of zeros with ones on diagonal `k`, counted upwards from the main one.");
  m.def("full(shape, fill_value, dtype=None, order='C', *, device=None, usm_type=None, sycl_queue=None)",
        full, "A new array filled with a number, or with an array that broadcasts to `shape`.");
  m.def(
      "full_like(x, /, fill_value, dtype=None, order='K', *, shape=None, device=None, usm_type=None, "
      "sycl_queue=None)",
      [](const Array& x, const Operand& fill_value, const Options& options,
         const std::optional<Shape>& shape) { return full_like(model(x, shape), fill_value, options); },
      "A new array filled with `fill_value`, with the properties of `x` unless others are given.");
  m.def(
      "_linspace(start, stop, /, num, *, endpoint=True, dtype=None, device=None, usm_type=None, "
      "sycl_queue=None)",
      linspace,
      "`num` evenly spaced numbers from `start` to `stop`, which is the last of them if `endpoint`.");
  m.def("_meshgrid(*arrays: ArrayLike, indexing='xy') -> tuple[Array, ...]", meshgrid,
        "Coordinate arrays for the grid that vectors span. With \"xy\" the first two axes are swapped.");
  m.def("ones(shape, dtype=None, order='C', *, device=None, usm_type=None, sycl_queue=None)", ones,
        "A new array of ones.");
  m.def("ones_like(x, /, dtype=None, order='K', *, shape=None, device=None, usm_type=None, sycl_queue=None)",
        with_shape<ones_like>, "A new array of ones, with the properties of `x` unless others are given.");
  m.def(
      "tril(x, /, k=0)", [](const Array& x, Clamped k) { return tril(x, k.value); },
      "A copy of each matrix with zeros above diagonal `k`.");
  m.def(
      "triu(x, /, k=0)", [](const Array& x, Clamped k) { return triu(x, k.value); },
      "A copy of each matrix with zeros below diagonal `k`.");
  m.def("zeros(shape, dtype=None, order='C', *, device=None, usm_type=None, sycl_queue=None)", zeros,
        "A new array of zeros.");
  m.def("zeros_like(x, /, dtype=None, order='K', *, shape=None, device=None, usm_type=None, sycl_queue=None)",
        with_shape<zeros_like>, "A new array of zeros, with the properties of `x` unless others are given.");
}

}  // namespace usmarray::python
