// Shapes, dtypes and scales, above the back ends.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "transform.hpp"

namespace usmarray::fft {
namespace {

enum class Direction : std::uint8_t { forward, inverse, real_forward, real_inverse };

/// The axes of a call, and the length of the transform along each.
struct Request {
  std::vector<int> axes;
  Shape lengths;
};

Request request(const Operation& op, const Array& x, const Lengths& s, Axes axes, Direction direction) {
  if (s && !axes.listed()) {
    Shape last(s->size());
    std::iota(last.begin(), last.end(), -std::ssize(last));
    axes = last;
  }
  Request result{op.axes(axes, x.ndim()), {}};
  if (s && s->size() != result.axes.size())
    fail<ValueError>(op, "s is {} for {} axes; give a length for each", tuple(*s), result.axes.size());
  if (result.axes.empty() && direction >= Direction::real_forward)
    fail<ValueError>(op, "there is no axis to transform; give at least one");
  for (std::size_t i = 0; const int axis : result.axes) {
    const int64_t own = x.shape()[axis];
    const bool is_halved = direction == Direction::real_inverse && axis == result.axes.back();
    const int64_t length = !s ? (is_halved ? 2 * (own - 1) : own) : (*s)[i] == -1 ? own : (*s)[i];
    if (length < 1)
      fail<ValueError>(op, "axis {} would have {} points; give a length of 1 or more", axis, length);
    result.lengths.push_back(length);
    ++i;
  }
  return result;
}

/// `x` in C order, cut or padded with zeros.
Array resized(const Operation& op, const Array& x, const Shape& shape, DType dtype) {
  std::vector<Index> common(x.ndim());
  for (int axis = 0; axis < x.ndim(); ++axis) common[axis] = Slice{0, std::min(shape[axis], x.shape()[axis])};
  const Array part = x[common];
  if (part.shape() == shape) return asarray(part, {.dtype = dtype, .order = Order::C});
  Array padded = zeros(shape, {dtype, op.device(), op.usm_type()});
  padded.set(common, part);
  return padded;
}

/// The steps of one call. Each reads what the one before wrote, and the first of them scales.
class Pipeline {
 public:
  Pipeline(const Operation& op, Array x, bool is_inverse, double scale)
      : op_{op}, x_{std::move(x)}, is_inverse_{is_inverse}, scale_{scale} {}

  const Array& result() const { return x_; }

  /// Transforms along all of `axes`, into complex numbers.
  void along(std::vector<int> axes) {
    std::ranges::sort(axes);
    while (!axes.empty()) {
      const Array to = is_ours_ ? x_ : op_.allocate(x_.shape(), complex_dtype(x_.dtype()));
      step(to, axes);
    }
  }

  /// Transforms into `to` along the last of `axes` and perhaps its neighbours, and takes those off the list.
  void step(const Array& to, std::vector<int>& axes) {
    const int last = axes.back();
    int count = 1;
    while (count < std::min<int64_t>(3, std::ssize(axes)) && axes[axes.size() - 1 - count] == last - count)
      ++count;
    Transform transform{x_, to, last - count + 1, last, is_inverse_, std::exchange(scale_, 1)};
    if (!transform_by_cufft(op_, transform)) {
      transform.first_axis = last;
      transform_by_kernels(op_, transform);
    }
    axes.resize(axes.size() - (last - transform.first_axis + 1));
    x_ = to;
    is_ours_ = true;
  }

 private:
  const Operation& op_;
  Array x_;
  bool is_ours_ = false;
  bool is_inverse_;
  double scale_;
};

Array transform(const Operation& op, const Array& x, Request request, Direction direction, Norm norm) {
  auto& [axes, lengths] = request;
  const bool is_inverse = direction == Direction::inverse || direction == Direction::real_inverse;
  const DType working = working_dtype(op, x.dtype());
  if (direction == Direction::real_forward && kind(working) == Kind::complex)
    fail<TypeError>(op, "x is {}; take its real part, or use the complex transform", to_string(working));
  if (axes.empty()) return astype(x, complex_dtype(working));
  if (x.flags().f_contiguous && !x.flags().c_contiguous) {
    for (int& axis : axes) axis = x.ndim() - 1 - axis;
    return permute_dims(transform(op, permute_dims(x, {}), request, direction, norm), {});
  }

  Shape whole = x.shape();
  double points = 1;
  for (std::size_t i = 0; i < axes.size(); ++i) points *= static_cast<double>(whole[axes[i]] = lengths[i]);
  Shape halved = whole;
  const int last = axes.back();
  halved[last] = whole[last] / 2 + 1;
  const bool is_from_half = direction == Direction::real_inverse;
  if (std::ranges::count(whole, 0) > 0) {
    return op.allocate(direction == Direction::real_forward ? halved : whole,
                       is_from_half ? real_dtype(working) : complex_dtype(working));
  }

  const double scale = norm == Norm::ortho                      ? 1 / std::sqrt(points)
                       : (norm == Norm::backward) == is_inverse ? 1 / points
                                                                : 1;
  Pipeline pipeline{
      op, is_from_half ? resized(op, x, halved, complex_dtype(working)) : resized(op, x, whole, working),
      is_inverse, scale};
  if (direction == Direction::real_forward) pipeline.step(op.allocate(halved, complex_dtype(working)), axes);
  if (is_from_half) axes.pop_back();
  pipeline.along(axes);
  if (is_from_half) pipeline.step(op.allocate(whole, real_dtype(working)), axes = {last});
  return pipeline.result();
}

Array along_axes(std::string_view name, const Array& x, const Lengths& s, const Axes& axes,
                 Direction direction, Norm norm) {
  const Operation op{name, x};
  return transform(op, x, request(op, x, s, axes, direction), direction, norm);
}

Array along_axis(std::string_view name, const Array& x, Length n, int64_t axis, Direction direction,
                 Norm norm) {
  if (n && *n < 1) fail<ValueError>(Operation{name}, "n is {}; give a length of 1 or more", *n);
  return along_axes(name, x, n ? Lengths{Shape{*n}} : std::nullopt, axis, direction, norm);
}

Norm opposite(Norm norm) { return static_cast<Norm>(2 - static_cast<int>(norm)); }

Array frequencies(std::string_view name, int64_t n, double d, const Options& options, bool is_real) {
  const detail::ErrorName outermost{name};
  const auto op = Operation::placed(name, options);
  if (n < 1 || d == 0)
    fail<ValueError>(op, "n is {} and d is {}; give 1 or more samples that are apart", n, d);
  const DType dtype = options.dtype.value_or(op.default_dtype(Kind::real));
  if (kind(dtype) != Kind::real)
    fail<TypeError>(op, "dtype is {}; use a real floating one", to_string(dtype));
  const Options whole{int64, op.device(), op.usm_type()};
  const Array steps = is_real ? arange(n / 2 + 1, whole) : ifftshift(arange(-(n / 2), n - n / 2, 1, whole));
  return astype(astype(steps, op.default_dtype(Kind::real)) * (1 / (static_cast<double>(n) * d)), dtype,
                false);
}

Array shifted(std::string_view name, const Array& x, const Axes& given, int sign) {
  const Operation op{name, x};
  const std::vector<int> axes = op.axes(given, x.ndim());
  Shape shifts;
  for (const int axis : axes) shifts.push_back(sign * (x.shape()[axis] / 2));
  return roll(x, shifts, Shape(axes.begin(), axes.end()));
}

}  // namespace

#define USMARRAY_TRANSFORM(name, of_axes, direction)                             \
  Array name(const Array& x, Length n, int64_t axis, Norm norm) {                \
    return along_axis("fft." #name, x, n, axis, Direction::direction, norm);     \
  }                                                                              \
  Array of_axes(const Array& x, const Lengths& s, const Axes& axes, Norm norm) { \
    return along_axes("fft." #of_axes, x, s, axes, Direction::direction, norm);  \
  }

USMARRAY_TRANSFORM(fft, fftn, forward)
USMARRAY_TRANSFORM(ifft, ifftn, inverse)
USMARRAY_TRANSFORM(rfft, rfftn, real_forward)
USMARRAY_TRANSFORM(irfft, irfftn, real_inverse)

Array hfft(const Array& x, Length n, int64_t axis, Norm norm) {
  const Operation op{"fft.hfft", x};
  return irfft(conj(x), n, axis, opposite(norm));
}

Array ihfft(const Array& x, Length n, int64_t axis, Norm norm) {
  const Operation op{"fft.ihfft", x};
  const Array spectrum = rfft(x, n, axis, opposite(norm));
  return conj(spectrum, {spectrum});
}

Array fftfreq(int64_t n, double d, const Options& options) {
  return frequencies("fft.fftfreq", n, d, options, false);
}
Array rfftfreq(int64_t n, double d, const Options& options) {
  return frequencies("fft.rfftfreq", n, d, options, true);
}

Array fftshift(const Array& x, const Axes& axes) { return shifted("fft.fftshift", x, axes, 1); }
Array ifftshift(const Array& x, const Axes& axes) { return shifted("fft.ifftshift", x, axes, -1); }

}  // namespace usmarray::fft
