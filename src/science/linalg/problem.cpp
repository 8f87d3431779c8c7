#include "problem.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace usmarray::linalg {

Array widened(const Operation& op, const Array& x) { return astype(x, working_dtype(op, x.dtype()), false); }

Array rounded(const Array& result, DType input) {
  return is_half(input) && kind(result.dtype()) == Kind::real ? astype(result, input, false) : result;
}

Array adjoint(const Array& x) { return matrix_transpose(kind(x.dtype()) == Kind::complex ? conj(x) : x); }

Array matrices(const Operation& op, const Array& x) {
  if (x.ndim() < 2)
    fail<LinAlgError>(op, "the shape is {}; give a matrix, or a stack of them", tuple(x.shape()));
  return x;
}

Array square_matrices(const Operation& op, const Array& x) {
  if (matrices(op, x).shape().back() != x.shape()[x.ndim() - 2])
    fail<LinAlgError>(op, "the shape is {}; the last two axes must have the same length", tuple(x.shape()));
  return x;
}

Stack stack_of(const Operation& op, const Array& x, DType dtype) {
  Stack stack{op, x.shape()[0], x.shape()[1], x.shape()[2], dtype};
  stack.array().set({}, x);
  return stack;
}

Problem::Problem(const Operation& op, const Shape& shape, DType input)
    : op_{op},
      stack_{shape.begin(), shape.end() - 2},
      input_{input},
      dtype_{working_dtype(op, input)},
      count_{std::accumulate(stack_.begin(), stack_.end(), int64_t{1}, std::multiplies{})},
      rows_{shape[shape.size() - 2]},
      columns_{shape.back()} {}

Array Problem::flatten(const Array& x) const {
  const int64_t rows = x.shape()[x.ndim() - 2];
  const int64_t columns = x.shape().back();
  Shape shape = stack_;
  shape.insert(shape.end(), {rows, columns});
  return reshape(x.shape() == shape ? x : broadcast_to(x, shape), {count_, rows, columns});
}

Array Problem::identities(int64_t rows, int64_t columns) const {
  return broadcast_to(
      eye(rows, columns, 0, {.dtype = dtype_, .device = op_.device(), .usm_type = UsmType::device}),
      {count_, rows, columns});
}

Array Problem::finish(const Array& result) const {
  Shape shape = stack_;
  shape.insert(shape.end(), result.shape().begin() + 1, result.shape().end());
  const Options options{.usm_type = op_.usm_type(), .order = Order::C};
  return reshape(asarray(rounded(result, input_), options,
                         result.flags().writeable ? std::nullopt : std::optional{true}),
                 shape);
}

void Problem::refuse(int64_t matrix, std::string_view fault) const {
  if (stack_.empty()) fail<LinAlgError>(op_, "the matrix {}", fault);
  Shape index = stack_;
  for (auto each = index.rbegin(); each != index.rend(); ++each)
    *each = std::exchange(matrix, matrix / *each) % *each;
  fail<LinAlgError>(op_, "matrix {} of the stack {}",
                    index.size() == 1 ? std::to_string(index[0]) : tuple(index), fault);
}

void Problem::require(const Array& info, fmt::format_string<int&> fault) const {
  constexpr int64_t quicker_to_copy = 4096;
  if (info.size() > quicker_to_copy && !any(info).item<bool>()) return;
  std::vector<int> statuses = info.to_vector<int>();
  const auto failed = std::ranges::find_if(statuses, std::identity{});
  if (failed != statuses.end()) refuse(failed - statuses.begin(), fmt::format(fault, *failed));
}

}  // namespace usmarray::linalg
