// The cumulative functions.
#include "kernels/scan/scan.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

/// With an `initial` value, the result starts with it and is one longer.
Array scan_along(const Operation& op, Reducer reducer, const Array& given, std::optional<int64_t> axis,
                 DType dtype, std::optional<Scalar> initial = {}, Nans nans = Nans::keep) {
  if (!axis && given.ndim() > 1)
    fail<ValueError>(op, "shape {} has several axes; say which with axis=", core::tuple(given.shape()));
  const Array x = readable_as(op, given.ndim() == 0 ? insert_axis(given, 0) : given, dtype);
  const int along = op.axis(axis.value_or(0), x.ndim());

  Shape shape = x.shape();
  shape[along] += initial.has_value();
  const Array out = op.allocate(shape, dtype, core::memory_order(Order::K, x.ndim(), std::array{&layout(x)}));
  if (initial) assign(op, slice(out, along, 0, 1), *initial);
  if (x.size() == 0) return out;

  const Array running = slice(out, along, initial.has_value(), shape[along]);
  plan::Loop lines = plan::loop_over(x.shape());
  plan::follow(lines, plan::reduction::input, layout(x), itemsize(x.dtype()));
  plan::follow(lines, plan::reduction::output, layout(running), itemsize(out.dtype()));
  const plan::Axis line = plan::take_axis(lines, x.ndim() - 1 - along);
  const bool skips_nans = has_nans_to_skip(nans, x);
  run(op, {&out}, {&x}, [&](runtime::Queue& queue) {
    kernels::scan(queue,
                  {reducer, view(x), view(running), plan::simplify(std::move(lines)), line, skips_nans});
  });
  return out;
}

Array scan_arithmetic(const Operation& op, Reducer reducer, const Array& x, std::optional<int64_t> axis,
                      std::optional<DType> dtype, bool include_initial) {
  return scan_along(op, reducer, x, axis, dtype.value_or(core::accumulator_dtype(x.dtype())),
                    include_initial ? std::optional<Scalar>{identity_of(reducer)} : std::nullopt);
}

/// NumPy's form. Without a dtype, the precision is at least that of `out`.
Array scan_flat(std::string_view name, Reducer reducer, Nans nans, Array x, std::optional<int64_t> axis,
                std::optional<DType> requested, const std::optional<Array>& out) {
  const Operation op{name, x, out};
  const DType dtype = requested.value_or(out ? op.promote({x, *out}) : core::accumulator_dtype(x.dtype()));
  if (nans == Nans::skip) x = fill_nans_before_cast(x, dtype, reducer);
  const Array result = scan_along(op, reducer, axis ? x : flatten(op, x), axis, dtype, {}, nans);
  if (out) op.check_output(*out, result.shape(), dtype);
  return deliver(op, result, out);
}

}  // namespace

Array cumulative_sum(const Array& x, std::optional<int64_t> axis, std::optional<DType> dtype,
                     bool include_initial) {
  return scan_arithmetic(Operation{"cumulative_sum", x}, Reducer::sum, x, axis, dtype, include_initial);
}

Array cumulative_prod(const Array& x, std::optional<int64_t> axis, std::optional<DType> dtype,
                      bool include_initial) {
  return scan_arithmetic(Operation{"cumulative_prod", x}, Reducer::prod, x, axis, dtype, include_initial);
}

#define USMARRAY_SCAN(name, reducer, nans)                                            \
  Array name(const Array& x, std::optional<int64_t> axis, std::optional<DType> dtype, \
             const std::optional<Array>& out) {                                       \
    return scan_flat(#name, reducer, nans, x, axis, dtype, out);                      \
  }

USMARRAY_SCAN(cumsum, Reducer::sum, Nans::keep)
USMARRAY_SCAN(cumprod, Reducer::prod, Nans::keep)
USMARRAY_SCAN(nancumsum, Reducer::sum, Nans::skip)
USMARRAY_SCAN(nancumprod, Reducer::prod, Nans::skip)

Array cumulative_min(const Array& x, std::optional<int64_t> axis) {
  return scan_along(Operation{"cumulative_min", x}, Reducer::min, x, axis, x.dtype());
}

Array cumulative_max(const Array& x, std::optional<int64_t> axis) {
  return scan_along(Operation{"cumulative_max", x}, Reducer::max, x, axis, x.dtype());
}

Array cumulative_logsumexp(const Array& x, std::optional<int64_t> axis, std::optional<DType> dtype,
                           bool include_initial) {
  const Operation op{"cumulative_logsumexp", x};
  return scan_along(op, Reducer::logsumexp, x, axis, real_floating(op, dtype, x),
                    include_initial ? std::optional<Scalar>{-HUGE_VAL} : std::nullopt);
}

}  // namespace usmarray
