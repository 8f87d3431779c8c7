// The functions that need some places of the sorted order, and not all.
#include "kernels/select/select.hpp"
#include "ops/lookup.hpp"
#include "plan/arithmetic.hpp"
#include "plan/tuning.hpp"

namespace usmarray {
namespace {

bool suits_selection(const Array& x, int axis, int64_t ranks) {
  return x.size() > 0 && x.shape()[axis] >= plan::min_selected_line && ranks > 0 &&
         ranks <= plan::max_selected_ranks;
}

/// Evenly spaced elements of each line, sorted. A GPU counts so fast that it would not gain by them.
Array sample(const Operation& op, const Array& lines, bool descending) {
  const int last = lines.ndim() - 1;
  if (!hardware(op.device()).is_cpu()) return slice(lines, last, 0, 0);
  Layout spaced = layout(lines);
  const int64_t step = std::max<int64_t>(plan::ceil_div(lines.shape().back(), plan::cpu::max_sample),
                                         plan::cpu::min_sample_step);
  spaced.slice(last, {.step = step | 1});  // odd, since periods in the data are mostly even
  return contiguous(op, *sort_along(op, with_layout(lines, spaced), last, descending, Wanted::values).values);
}

/// The searches for some ranks along the last axis.
class Selected {
 public:
  /// `ranks` are in range, and have the shape of `x` apart from the last axis.
  Selected(const Operation& op, const Array& x, const Array& ranks, bool descending)
      : op_{op},
        lines_{contiguous(op, x)},
        ranks_{contiguous(op, ranks, int64)},
        samples_{sample(op, lines_, descending)},
        descending_{descending},
        values_{op.allocate(ranks.shape(), x.dtype())},
        counts_{op.allocate({ranks.size(), plan::ceil_div(x.shape().back(), kernels::selection_chunk), 2},
                            int64)} {
    run(op, {&values_, &counts_}, {&lines_, &ranks_, &samples_},
        [&](runtime::Queue& queue) { kernels::select(queue, job(counts_)); });
  }

  const Array& values() const { return values_; }

  Array partitioned(int64_t limit, bool as_positions) const {
    Shape shape = lines_.shape();
    shape.back() = limit;
    Array result = op_.allocate(shape, as_positions ? int64 : lines_.dtype());
    const Array totals = contiguous(op_, cumulative_sum(counts_, 1));
    run(op_, {&result}, {&lines_, &values_, &totals}, [&](runtime::Queue& queue) {
      kernels::partition(queue, job(totals), limit, as_positions, view(result).data);
    });
    return result;
  }

 private:
  kernels::Selection job(const Array& counts) const {
    const int64_t length = lines_.shape().back();
    return {view(lines_),
            lines_.size() / length,
            length,
            descending_,
            samples_.shape().back(),
            view(samples_).data,
            ranks_.shape().back(),
            reinterpret_cast<const int64_t*>(view(ranks_).data),
            view(values_).data,
            reinterpret_cast<int64_t*>(view(counts).data)};
  }

  const Operation& op_;
  Array lines_;
  Array ranks_;
  Array samples_;
  bool descending_;
  Array values_;
  Array counts_;
};

/// The shape of `lines` with another length of the last axis.
Shape with_length(const Array& lines, int64_t length) {
  Shape shape = lines.shape();
  shape.back() = length;
  return shape;
}

/// Integers that have the same partition as complex `lines`, around the one rank of each. Those whose first
/// key is not the pivot's need no further order.
Array partition_keys(const Operation& op, const Array& lines, const Array& ranks, bool descending) {
  const auto [major, minor] = complex_keys(op, lines, descending);
  const Array pivots = Selected{op, major, ranks, false}.values();
  const auto [least, most] = integer_limits(major.dtype());
  return fuse([&] {
    return where(major == pivots, minor, where(major < pivots, least, Scalar{most}.typed(major.dtype())));
  })();
}

/// The first `limit` of each line once it is partitioned around its one rank: the elements, or where they
/// were.
Array partition_lines(const Operation& op, const Array& lines, const Array& ranks, int64_t limit,
                      bool descending, bool as_positions) {
  if (kind(lines.dtype()) != Kind::complex)
    return Selected{op, lines, ranks, descending}.partitioned(limit, as_positions);
  const Array order =
      partition_lines(op, partition_keys(op, lines, ranks, descending), ranks, limit, false, true);
  return as_positions ? order : take_along_axis(lines, order, -1, IndexMode::clip);
}

Array partition_around(const Operation& op, const Array& x, int axis, int64_t rank, int64_t limit,
                       bool descending, bool as_positions) {
  const Array lines = move_axis(x, axis, x.ndim() - 1);
  const Array ranks = filled(op, with_length(lines, 1), int64, rank);
  return move_axis(partition_lines(op, lines, ranks, limit, descending, as_positions), x.ndim() - 1, axis);
}

Array partition_along(const Operation& op, const Array& x, const std::vector<int64_t>& kth, int64_t axis,
                      bool as_positions) {
  const int along = op.axis(axis, x.ndim());
  const int64_t length = x.shape()[along];
  for (const int64_t k : kth) {
    if (x.size() > 0 && (k < -length || k >= length))
      fail<ValueError>(op, "kth is {}; it must be from {} to {}", k, -length, length - 1);
  }
  if (kth.size() == 1 && suits_selection(x, along, 1))
    return partition_around(op, x, along, (kth[0] + length) % length, length, false, as_positions);
  return as_positions ? argsort(x, along) : sort(x, along);
}

}  // namespace

Array partition(const Array& x, const std::vector<int64_t>& kth, int64_t axis) {
  return partition_along(Operation{"partition", x}, x, kth, axis, false);
}

Array argpartition(const Array& x, const std::vector<int64_t>& kth, int64_t axis) {
  return partition_along(Operation{"argpartition", x}, x, kth, axis, true);
}

Array order_statistics(const Array& x, const Array& ranks) {
  const Operation op{"order_statistics", x, ranks};
  check_index_dtype(op, ranks);
  const int last = op.axis(-1, x.ndim());
  const int64_t count = ranks.shape()[op.axis(-1, ranks.ndim())];
  const Array each = broadcast_to(ranks, with_length(x, count));
  if (!suits_selection(x, last, count)) return take_along_axis(sort(x), each, -1, IndexMode::clip);
  const int64_t length = x.shape().back();
  const Array inside = clip(cast(op, each, int64), 0, length - 1);
  if (kind(x.dtype()) != Kind::complex) return Selected{op, x, inside, false}.values();
  const Array places = op.allocate(inside.shape(), int64);
  for (int64_t i = 0; i < count; ++i) {
    const Array rank = slice(inside, last, i, i + 1);
    const Array order = partition_lines(op, x, rank, length, false, true);
    assign(op, slice(places, last, i, i + 1), take_along_axis(order, rank, -1, IndexMode::clip));
  }
  return take_along_axis(x, places, -1, IndexMode::clip);
}

std::pair<Array, Array> top_k(const Array& x, int64_t k, int64_t axis, bool largest) {
  const Operation op{"top_k", x};
  const int along = op.axis(axis, x.ndim());
  if (k < 0 || k > x.shape()[along])
    fail<ValueError>(op, "k is {}; it must be from 0 to the axis's length, {}", k, x.shape()[along]);
  if (k > 0 && k <= x.shape()[along] / 4 && suits_selection(x, along, 1)) {
    const Array chosen = partition_around(op, x, along, k - 1, k, largest, true);
    const auto [values, order] = top_k(take_along_axis(x, chosen, along, IndexMode::clip), k, along, largest);
    return {values, take_along_axis(chosen, order, along, IndexMode::clip)};
  }
  const auto [values, positions] = sort_along(op, x, along, largest, Wanted::both);
  // Copies, so that k elements do not keep all the others alive.
  return {copy(slice(*values, along, 0, k), Order::C), copy(slice(*positions, along, 0, k), Order::C)};
}

Array median(const Array& x, const Axes& axis, const ReduceOptions& options) {
  const Operation op{"median", x, options.out};
  const AxisList reduced = op.axes(axis, x.ndim());
  if (x.size() == 0) return mean(x, axis, options);
  AxisList order = core::without(core::all_axes(x.ndim()), reduced);
  Shape shape = core::pick(x.shape(), order);
  order.insert(order.end(), reduced.begin(), reduced.end());

  const int64_t length = layout(x).select(reduced).size();
  const Array lines = reshape(with_layout(x, layout(x).select(order)), {-1, length});
  Array middle = mean(order_statistics(lines, arange((length - 1) / 2, length / 2 + 1, 1,
                                                     {.device = op.device(), .usm_type = op.usm_type()})),
                      1);
  if (kind(x.dtype()) >= Kind::real) {
    const Array largest = max(lines, 1);
    middle = where(isnan(largest), largest, middle);
  }
  middle = reshape(middle, shape);
  if (options.keepdims) middle = expand_dims(middle, std::vector<int64_t>(reduced.begin(), reduced.end()));
  if (options.out) op.check_output(*options.out, middle.shape(), middle.dtype());
  return deliver(op, middle, options.out);
}

}  // namespace usmarray
