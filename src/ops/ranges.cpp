// arange and linspace.
#include <cmath>

#include "kernels/ramp.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

using Wide = __int128;

detail::RangeBound to_bound(const Scalar& number) {
  const auto exact = []<class T>(T value) -> std::optional<Wide> {
    if constexpr (std::integral<T>) return value;
    return std::nullopt;
  };
  return {number, std::visit(exact, number.value())};
}

Scalar to_scalar(Wide value) {
  if (value == static_cast<int64_t>(value)) return static_cast<int64_t>(value);
  if (value == static_cast<std::uint64_t>(value)) return static_cast<std::uint64_t>(value);
  return Scalar{Scalar::Huge{static_cast<double>(value)}};
}

void fill_ramp(const Operation& op, const Array& out, DType compute, core::Value start, core::Value step) {
  run(op, {&out}, {}, [&](runtime::Queue& queue) {
    kernels::ramp(queue,
                  {view(out), out.strides()[0] * itemsize(out.dtype()), out.size(), compute, start, step});
  });
}

void fill_real_ramp(const Operation& op, const Array& out, double start, double step) {
  const DType compute = op.default_dtype(Kind::real);
  fill_ramp(op, out, compute, core::encode(op.name(), start, compute),
            core::encode(op.name(), step, compute));
}

int64_t checked_length(const Operation& op, auto length) {
  if (!(static_cast<double>(length) < 0x1p62)) {
    fail<ValueError>(op, "cannot make {} elements; use finite bounds and a larger step",
                     static_cast<double>(length));
  }
  return length > 0 ? static_cast<int64_t>(length) : 0;
}

/// A range whose step points towards its stop has at least one element, even if the quotient underflows.
double real_length(double distance, double step) {
  const double steps = std::ceil(distance / step);
  return steps == 0 && distance != 0 && !std::signbit(steps) ? 1 : steps;
}

Array integer_range(const Operation& op, Wide start, Wide step, int64_t length, DType dtype) {
  if (length > 0) {
    for (const Wide end : {start, start + step * (length - 1)})
      core::encode(op.name(), to_scalar(end), dtype);  // which throws unless it fits
  }
  Array out = op.allocate({length}, dtype);
  fill_ramp(op, out, uint64, core::Value::of(static_cast<std::uint64_t>(start)),
            core::Value::of(static_cast<std::uint64_t>(step)));
  return out;
}

void fill_interval(const Operation& op, const Array& out, double start, double stop, int64_t steps) {
  const double largest =
      op.device().has_fp64() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  if (std::isfinite(start) && std::isfinite(stop) && std::abs(stop / 2 - start / 2) > largest / 4) {
    fill_interval(op, out, start / 4, stop / 4, steps);  // the distance would overflow
    out *= 4;
  } else {
    fill_real_ramp(op, out, start, steps > 0 ? (stop - start) / static_cast<double>(steps) : 0);
  }
}

}  // namespace

Array arange(const Scalar& stop, const Options& options) { return arange(0, stop, 1, options); }

Array arange(const Scalar& start, const Scalar& stop, const Scalar& step, const Options& options) {
  return detail::arange(to_bound(start), to_bound(stop), to_bound(step), options);
}

Array detail::arange(const RangeBound& start, const RangeBound& stop, const RangeBound& step,
                     const Options& options) {
  const auto op = Operation::placed("arange", options);
  const Kind given = std::max({start.number.kind(), stop.number.kind(), step.number.kind(), Kind::integer});
  const DType dtype = options.dtype.value_or(op.default_dtype(given));
  if (given == Kind::complex)
    fail<TypeError>(op, "the bounds and the step must be real; linspace takes complex bounds");
  if (dtype == bool_) fail<TypeError>(op, "not defined for bool; use an integer dtype");
  const double first = start.number.to_complex().real();
  const double stride = step.number.to_complex().real();
  if (stride == 0) fail<ValueError>(op, "the step is 0; it must be positive or negative");

  if (given == Kind::integer && kind(dtype) == Kind::integer && !(start.exact && stop.exact)) {
    fail<OverflowError>(op, "the bounds {} and {} do not fit in 64 bits; give a floating dtype", start.number,
                        stop.number);
  }
  const bool is_exact = start.exact && stop.exact && step.exact;
  const int64_t length =
      is_exact ? checked_length(
                     op, (*stop.exact - *start.exact + *step.exact - (stride > 0 ? 1 : -1)) / *step.exact)
               : checked_length(op, real_length(stop.number.to_complex().real() - first, stride));
  if (is_exact && kind(dtype) == Kind::integer)
    return integer_range(op, *start.exact, *step.exact, length, dtype);

  const Array out =
      op.allocate({length}, kind(dtype) == Kind::integer ? op.default_dtype(Kind::real) : real_dtype(dtype));
  fill_real_ramp(op, out, first, stride);
  return cast(op, out, dtype);
}

Array linspace(const Scalar& start, const Scalar& stop, int64_t num, bool endpoint, const Options& options) {
  const auto op = Operation::placed("linspace", options);
  if (num < 0) fail<ValueError>(op, "num is {}; it must not be negative", num);
  const DType natural = op.default_dtype(std::max({start.kind(), stop.kind(), Kind::real}));
  const DType dtype = options.dtype.value_or(natural);

  const Array out = op.allocate({num}, kind(dtype) >= kind(natural) ? dtype : natural);
  const int64_t steps = endpoint ? num - 1 : num;
  fill_interval(op, real(out), start.to_complex().real(), stop.to_complex().real(), steps);
  if (kind(out.dtype()) == Kind::complex)
    fill_interval(op, imag(out), start.to_complex().imag(), stop.to_complex().imag(), steps);
  if (endpoint && num > 1) assign(op, slice(out, 0, num - 1, num), stop);
  return cast(op, kind(dtype) == Kind::integer && natural == real_dtype(natural) ? floor(out) : out, dtype);
}

}  // namespace usmarray
