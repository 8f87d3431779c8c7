// Products beside those of the core, and diagonals.
#include "problem.hpp"

namespace usmarray::linalg {
namespace {

/// Finds the cheapest order for a chain of matrices, by dynamic programming, and multiplies in it.
class Chain {
 public:
  explicit Chain(std::vector<Array> matrices)
      : matrices_{std::move(matrices)}, best_(matrices_.size(), std::vector<Split>(matrices_.size())) {
    for (std::size_t last = 1; last < matrices_.size(); ++last) {
      for (std::size_t first = last; first-- > 0;) {
        Split& best = best_[first][last] = {std::numeric_limits<double>::infinity()};
        for (std::size_t end = first; end < last; ++end) {
          const double cost = best_[first][end].cost + best_[end + 1][last].cost +
                              extent(first, 0) * extent(end, 1) * extent(last, 1);
          if (cost < best.cost) best = {cost, end};
        }
      }
    }
  }

  Array multiply(std::size_t first, std::size_t last) const {
    if (first == last) return matrices_[first];
    const std::size_t end = best_[first][last].left_end;
    return matmul(multiply(first, end), multiply(end + 1, last));
  }

 private:
  struct Split {
    double cost = 0;
    std::size_t left_end = 0;
  };

  double extent(std::size_t matrix, int axis) const {
    return static_cast<double>(matrices_[matrix].shape()[axis]);
  }

  std::vector<Array> matrices_;
  std::vector<std::vector<Split>> best_;  ///< by the first and the last matrix of a part
};

}  // namespace

Array cross(const Array& x1, const Array& x2, int64_t axis) {
  const Operation op{"linalg.cross", x1, x2};
  const DType dtype = op.promote({x1, x2});
  const auto vectors = [&](const Array& x) {
    const Array moved = moveaxis(x, op.axis(axis, x.ndim()), -1);
    if (moved.shape().back() != 3)
      fail<ValueError>(op, "shape {} has {} elements along axis {}; the vectors must have 3",
                       tuple(x.shape()), moved.shape().back(), axis);
    return is_half(dtype) ? astype(moved, float32) : moved;
  };
  const Array a = vectors(x1);
  const Array b = vectors(x2);
  const Array result = op.allocate(op.broadcast({a, b}), dtype);
  const auto compute = [&] {
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3;
      const int k = (i + 2) % 3;
      result.set({ellipsis, i}, a[{ellipsis, j}] * b[{ellipsis, k}] - a[{ellipsis, k}] * b[{ellipsis, j}]);
    }
  };
  fuse(compute, {.exclusive = true})();
  return moveaxis(result, -1, axis);
}

Array outer(const Array& x1, const Array& x2) {
  const Operation op{"linalg.outer", x1, x2};
  op.check_ndim(x1, 1);
  op.check_ndim(x2, 1);
  return expand_dims(x1, 1) * x2;
}

Array matrix_power(const Array& x, int64_t n) {
  const Operation op{"linalg.matrix_power", x};
  const int64_t order = square_matrices(op, x).shape().back();
  if (n == 0)
    return copy(broadcast_to(
                    eye(order, {}, 0, {.dtype = x.dtype(), .device = op.device(), .usm_type = op.usm_type()}),
                    x.shape()),
                Order::C);
  if (n == 1) return copy(x);
  Array square = is_half(x.dtype()) ? widened(op, x) : x;
  if (n < 0) square = inv(square);
  std::optional<Array> power;
  for (std::uint64_t bits = n < 0 ? -static_cast<std::uint64_t>(n) : n; bits != 0; bits >>= 1) {
    if (bits & 1) power = power ? matmul(*power, square) : square;
    if (bits > 1) square = matmul(square, square);
  }
  return rounded(*power, x.dtype());
}

Array multi_dot(const std::vector<Array>& arrays) {
  const Operation op{"linalg.multi_dot", arrays};
  if (arrays.size() < 2) fail<ValueError>(op, "there are {} arrays; give at least two", arrays.size());
  std::vector<Array> chain = arrays;
  if (arrays.front().ndim() == 1) chain.front() = expand_dims(arrays.front(), 0);
  if (arrays.back().ndim() == 1) chain.back() = expand_dims(arrays.back(), 1);
  for (const Array& each : chain) {
    if (each.ndim() != 2)
      fail<LinAlgError>(op,
                        "one shape is {}; give matrices, of which only the first and the last may be vectors",
                        tuple(each.shape()));
  }
  const Array product = Chain{chain}.multiply(0, chain.size() - 1);
  const auto axis_for = [](const Array& end) { return end.ndim() == 1 ? Index{0} : Index{Slice{}}; };
  return product[{axis_for(arrays.front()), axis_for(arrays.back())}];
}

Array diagonal(const Array& x, int64_t offset) {
  const Operation op{"linalg.diagonal", x};
  return usmarray::diagonal(matrices(op, x), offset, -2, -1);
}

Array trace(const Array& x, int64_t offset, std::optional<DType> dtype) {
  const Operation op{"linalg.trace", x};
  return sum(linalg::diagonal(x, offset), -1, {.dtype = dtype});
}

}  // namespace usmarray::linalg
