// The manipulation functions that copy.
#include <numeric>

#include "kernels/join.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

void check_some(const Operation& op, const std::vector<Array>& arrays) {
  if (arrays.empty()) fail<ValueError>(op, "there are no arrays; give at least one");
}

/// `x` as a matrix of so many rows, if it is small enough to share a launch and needs no cast.
std::optional<Layout> as_small_matrix(const Array& x, DType dtype, int64_t height) {
  if (x.dtype() != dtype || x.size() == 0 || x.size() > plan::max_joined_elements) return std::nullopt;
  return layout(x).reshape({height, x.size() / height});
}

/// Writes the arrays to `out`, which is in C order, one after another along `axis`.
void copy_pieces(const Operation& op, const std::vector<Array>& arrays, int axis, const Array& out) {
  const int64_t height =
      std::reduce(out.shape().begin(), out.shape().begin() + axis, int64_t{1}, std::multiplies{});
  const int64_t size = itemsize(out.dtype());
  std::vector<const Array*> batched;
  std::vector<kernels::Piece> pieces;
  for (int64_t end = 0; const Array& x : arrays) {
    const int64_t start = std::exchange(end, end + x.shape()[axis]);
    const std::optional matrix =
        arrays.size() >= plan::min_joined_pieces ? as_small_matrix(x, out.dtype(), height) : std::nullopt;
    if (!matrix) {
      assign(op, slice(out, axis, start, end), x);
      continue;
    }
    batched.push_back(&x);
    pieces.push_back({nullptr, matrix->strides[1] * size, matrix->strides[0] * size,
                      start * out.strides()[axis], matrix->shape[1]});
  }
  if (pieces.empty()) return;
  run(op, std::array{&out}, batched, [&](runtime::Queue& queue) {
    for (std::size_t i = 0; i < pieces.size(); ++i) pieces[i].data = view(*batched[i]).data;
    kernels::join(queue, view(out), out.size() / height, height, pieces);
  });
}

DType common_dtype(const Operation& op, const std::vector<Array>& arrays) {
  std::vector<Operand> distinct;
  for (const Array& x : arrays) {
    if (distinct.empty() || distinct.back().array()->dtype() != x.dtype()) distinct.emplace_back(x);
  }
  return op.promote(distinct);
}

Array join(const Operation& op, const std::vector<Array>& arrays, int axis) {
  Shape shape = arrays[0].shape();
  int64_t length = 0;
  for (const Array& x : arrays) {
    if (x.ndim() == arrays[0].ndim()) shape[axis] = x.shape()[axis];
    if (x.shape() != shape) {
      fail<ValueError>(op, "shapes {} and {} do not join; they may differ only along axis {}",
                       core::tuple(arrays[0].shape()), core::tuple(x.shape()), axis);
    }
    if (__builtin_add_overflow(length, shape[axis], &length)) fail<ValueError>(op, "the result is too big");
  }
  shape[axis] = length;
  Array out = op.allocate(std::move(shape), common_dtype(op, arrays));
  copy_pieces(op, arrays, axis, out);
  return out;
}

/// The elements of `repeated`, a layout of x's memory with extra axes of stride 0, in C order as `shape`.
Array copy_repeated(const Operation& op, const Array& x, const Layout& repeated, Shape shape) {
  Array out = op.allocate(std::move(shape), x.dtype());
  if (out.size() > 0)
    assign(op, with_layout(out, core::dense_layout(repeated.shape)), with_layout(x, repeated));
  return out;
}

int64_t repeated_length(const Operation& op, int64_t length, int64_t times) {
  if (times < 0) fail<ValueError>(op, "cannot repeat {} times; counts must not be negative", times);
  if (__builtin_mul_overflow(length, times, &length))
    fail<ValueError>(op, "{} repetitions are too many to address", times);
  return length;
}

/// Repeats each element along `axis`. `ends` is the running total of the counts.
Array repeat_until(const Operation& op, const Array& x, int axis, const Array& ends) {
  Shape shape = x.shape();
  const int64_t total = shape[axis] = ends[-1].item<int64_t>();
  Array out = op.allocate(std::move(shape), x.dtype());
  // A part at a time, or the indices would take many times the memory of the result.
  const int64_t part = std::max<int64_t>(total / 16, 1 << 21);
  const Options options{ends.dtype(), op.device(), op.usm_type()};
  const auto element_at = [&](int64_t place) {
    return searchsorted(ends, place, Side::right).item<int64_t>();
  };
  for (int64_t start = 0, last = 0; start < total; start += part) {
    const int64_t stop = std::min(start + part, total);
    const int64_t first = std::exchange(last, stop < total ? element_at(stop) : ends.size() - 1);
    // Each element marks the place where it begins. Of those that begin together, only the last is repeated.
    const Array marks = full({stop - start + 1}, first, options);
    const Array begins = slice(ends, 0, first, last);
    put(marks, start > 0 ? begins - start : begins, arange(first + 1, last + 1, 1, options), 0,
        IndexMode::clip);
    const Array repeated = take(x, cumulative_max(slice(marks, 0, 0, -1)), axis, IndexMode::clip);
    assign(op, slice(out, axis, start, stop), repeated);
  }
  return out;
}

int64_t to_count(const Operation& op, const Scalar& scalar) {
  return core::encode(op.name(), scalar, int64).as<int64_t>();
}

/// The `shifts` are for all axes, and less than their lengths.
void roll_into(const Operation& op, const Array& to, const Array& from, std::span<const int> axes,
               const std::vector<int64_t>& shifts) {
  if (axes.empty()) return assign(op, to, from);
  const int axis = axes.front();
  const int64_t length = from.shape()[axis];
  const int64_t cut = length - shifts[axis];
  roll_into(op, slice(to, axis, shifts[axis], length), slice(from, axis, 0, cut), axes.subspan(1), shifts);
  roll_into(op, slice(to, axis, 0, shifts[axis]), slice(from, axis, cut, length), axes.subspan(1), shifts);
}

}  // namespace

Array concat(const std::vector<Array>& arrays, std::optional<int64_t> axis) {
  const Operation op{"concat", arrays};
  check_some(op, arrays);
  if (axis && arrays[0].ndim() == 0)
    fail<ValueError>(op, "0-dimensional arrays have no axis to join along; use stack");
  if (axis) return join(op, arrays, op.axis(*axis, arrays[0].ndim()));
  std::vector<Array> flat = arrays;
  for (Array& x : flat) x = flatten(op, x);
  return join(op, flat, 0);
}

Array stack(const std::vector<Array>& arrays, int64_t axis) {
  const Operation op{"stack", arrays};
  check_some(op, arrays);
  const int along = op.axis(axis, arrays[0].ndim() + 1);
  Shape shape = arrays[0].shape();
  for (const Array& x : arrays) {
    if (x.shape() != shape)
      fail<ValueError>(op, "shapes {} and {} differ; all must be the same", core::tuple(shape),
                       core::tuple(x.shape()));
  }
  if (along == arrays[0].ndim()) {
    std::vector<Array> columns = arrays;
    for (Array& x : columns) x = insert_axis(x, along);
    return join(op, columns, along);
  }
  // Before an axis, a stack has the elements of a concatenation along it.
  Shape joined = shape;
  shape.insert(shape.begin() + along, std::ssize(arrays));
  Array out = op.allocate(std::move(shape), common_dtype(op, arrays));
  joined[along] *= std::ssize(arrays);
  copy_pieces(op, arrays, along, with_layout(out, core::dense_layout(std::move(joined))));
  return out;
}

Array repeat(const Array& x, const Operand& repeats, std::optional<int64_t> axis) {
  const Operation op{"repeat", x, repeats};
  const Array source = axis ? x : flatten(op, x);
  const int along = op.axis(axis.value_or(0), source.ndim());
  const int64_t length = source.shape()[along];
  if (const DType dtype = promote({&repeats, 1}); kind(dtype) > Kind::integer) {
    fail<TypeError>(op, "the counts are {}; they must be integers", dtype);
  }

  const Array* counts = repeats.array();
  if (counts && (counts->ndim() > 1 || (counts->size() != 1 && counts->size() != length))) {
    fail<ValueError>(op,
                     "counts of shape {} do not fit an axis of length {}; give one, or one for each element",
                     core::tuple(counts->shape()), length);
  }
  if (!counts || counts->size() <= 1) {
    const int64_t times = !counts               ? to_count(op, *repeats.scalar())
                          : counts->size() == 1 ? to_count(op, counts->item())
                                                : 0;
    Shape shape = source.shape();
    shape[along] = repeated_length(op, length, times);
    Layout repeated = layout(source);
    repeated.insert_axis(along + 1, times);
    return copy_repeated(op, source, repeated, std::move(shape));
  }
  // Without their sign, negative counts are the largest.
  const int bytes = itemsize(counts->dtype());
  const Scalar largest = max(reinterpret(*counts, core::unsigned_dtype(bytes))).item();
  if (is_signed_integer(counts->dtype()) && !core::fits(largest, counts->dtype()))
    repeated_length(op, length, to_count(op, min(*counts).item()));
  const int64_t most = repeated_length(op, length, to_count(op, counts->dtype() == bool_ ? 1 : largest));
  const DType place_dtype = std::in_range<std::int32_t>(most) ? int32 : int64;
  return repeat_until(op, source, along, cumulative_sum(*counts, 0, place_dtype));
}

Array roll(const Array& x, const std::vector<int64_t>& shift, const Axes& axis) {
  const Operation op{"roll", x};
  if (!axis.listed()) return reshape(roll(flatten(op, x), shift, 0), x.shape());
  const std::vector<int64_t>& axes = *axis.listed();
  if (shift.size() != axes.size() && shift.size() != 1 && axes.size() != 1) {
    fail<ValueError>(op, "shifts {} do not pair with axes {}; give one, or one for each", core::tuple(shift),
                     core::tuple(axes));
  }
  std::vector<int64_t> totals(x.ndim());
  for (std::size_t i = 0; i < (shift.size() == 1 ? axes.size() : shift.size()); ++i) {
    const int along = op.axis(axes[axes.size() == 1 ? 0 : i], x.ndim());
    const int64_t length = std::max<int64_t>(x.shape()[along], 1);
    totals[along] = (totals[along] + shift[shift.size() == 1 ? 0 : i] % length + length) % length;
  }

  AxisList moved = core::all_axes(x.ndim());
  std::erase_if(moved, [&](int along) { return totals[along] == 0; });
  Array rolled = x;
  std::span<const int> left = moved;
  do {
    const std::size_t count = std::min<std::size_t>(left.size(), plan::max_rolled_axes);
    const Array from = std::exchange(rolled, op.allocate_like(x, x.dtype()));
    roll_into(op, rolled, from, left.first(count), totals);
    left = left.subspan(count);
  } while (!left.empty());
  return rolled;
}

Array tile(const Array& x, const Shape& repetitions) {
  const Operation op{"tile", x};
  Layout repeated = layout(x);
  while (repeated.ndim() < std::ssize(repetitions)) repeated.insert_axis(0);
  Shape shape = repeated.shape;
  int axis = repeated.ndim();
  for (auto times = repetitions.rbegin(); times != repetitions.rend(); ++times) {
    --axis;
    shape[axis] = repeated_length(op, shape[axis], *times);
    repeated.insert_axis(axis, *times);
  }
  return copy_repeated(op, x, repeated, std::move(shape));
}

}  // namespace usmarray
