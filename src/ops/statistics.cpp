// The statistical functions that are more than one reduction.
#include "kernels/bins.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

Array count_bins(const Operation& op, const Array& x, int64_t bins) {
  constexpr int64_t counters = 1 << 16;
  const int64_t copies = std::clamp<int64_t>(std::min(counters, x.size()) / bins, 1, 256);
  const Array counts = filled(op, {copies, bins}, int64, 0);
  const Array values = contiguous(op, x);
  run(op, {&counts}, {&values}, [&](runtime::Queue& queue) {
    kernels::count_bins(queue, view(values), x.size(), static_cast<int64_t*>(counts.data_ptr()), bins,
                        copies);
  });
  return copies == 1 ? counts[0] : sum(counts, 0);
}

/// Sorts the weights by bin, because atomic additions of floats would not repeat.
Array weigh_bins(const Operation& op, const Array& x, const Array& weights, int64_t bins) {
  const Array sorted = cast(op, take(weights, argsort(x), 0, IndexMode::clip), op.default_dtype(Kind::real));
  const Array bounds = cumulative_sum(count_bins(op, x, bins), 0, int64, true);
  Array sums = op.allocate({bins}, sorted.dtype());
  run(op, {&sums}, {&sorted, &bounds}, [&](runtime::Queue& queue) {
    kernels::sum_segments(queue, view(sorted), static_cast<const int64_t*>(bounds.data_ptr()), view(sums),
                          bins);
  });
  return sums;
}

}  // namespace

Array median(const Array& x, const Axes& axis, const ReduceOptions& options) {
  const Operation op{"median", x, options.out};
  const AxisList reduced = op.axes(axis, x.ndim());
  if (x.size() == 0) return mean(x, axis, options);
  AxisList order = core::without(core::all_axes(x.ndim()), reduced);
  Shape shape = core::pick(x.shape(), order);
  order.insert(order.end(), reduced.begin(), reduced.end());

  const int64_t length = layout(x).select(reduced).size();
  const Array sorted = sort(reshape(with_layout(x, layout(x).select(order)), {-1, length}));
  Array middle = mean(slice(sorted, 1, (length - 1) / 2, length / 2 + 1), 1);
  if (kind(x.dtype()) >= Kind::real) {
    const Array last = sorted[{ellipsis, -1}];
    middle = where(isnan(last), last, middle);
  }
  middle = reshape(middle, shape);
  if (options.keepdims) middle = expand_dims(middle, std::vector<int64_t>(reduced.begin(), reduced.end()));
  if (options.out) op.check_output(*options.out, middle.shape(), middle.dtype());
  return deliver(op, middle, options.out);
}

Array bincount(const Array& x, const std::optional<Array>& weights, int64_t minlength) {
  const Operation op{"bincount", x, weights};
  op.check_ndim(x, 1);
  if (kind(x.dtype()) > Kind::integer)
    fail<TypeError>(op, "not defined for {}; cast to an integer dtype first", x.dtype());
  if (minlength < 0) fail<ValueError>(op, "minlength is {}; it must not be negative", minlength);
  if (weights && weights->shape() != x.shape()) {
    fail<ValueError>(op, "{} values have weights of shape {}; give one for each", x.size(),
                     core::tuple(weights->shape()));
  }
  if (weights && kind(weights->dtype()) == Kind::complex)
    fail<TypeError>(op, "the weights are {}; they must be real", weights->dtype());
  if (x.size() == 0) return filled(op, {minlength}, weights ? op.default_dtype(Kind::real) : int64, 0);

  if (const Scalar least = min(x).item(); least.to_complex().real() < 0) {
    fail<ValueError>(op, "cannot count {}; values must not be negative", least);
  }
  const Scalar most = max(x).item();
  if (most.to_complex().real() >= 0x1p60)
    fail<ValueError>(op, "{} bins are too many; use unique_counts", most);
  const int64_t bins = std::max(minlength, core::encode(op.name(), most, int64).as<int64_t>() + 1);
  return weights ? weigh_bins(op, x, *weights, bins) : count_bins(op, x, bins);
}

}  // namespace usmarray
