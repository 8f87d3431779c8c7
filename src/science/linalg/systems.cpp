// Square systems: the functions that rest on the LU or the Cholesky factorisation.
#include "problem.hpp"
#include "small.hpp"

namespace usmarray::linalg {
namespace {

bool is_small(const Problem& problem, int64_t sides = 0) {
  return small::suits(problem.op().device(), problem.count(), problem.rows(), sides);
}

/// For a kernel of ours, which takes any strides.
Array small_operand(const Problem& problem, const Array& x) {
  return problem.flatten(astype(x, problem.dtype(), false));
}

struct Lu {
  Stack factors;
  Stack pivots;
  Stack info;

  Lu(const Problem& problem, const Array& x)
      : factors{problem.copy_of(x)},
        pivots{problem.allocate_vectors(problem.rows(), int64)},
        info{problem.allocate_info()} {
    // cuSOLVER can lose a NaN, and then gives finite results.
    const Array& a = factors.array();
    const bool is_nvidia = vendor_of(a.device()) == Vendor::nvidia;
    const auto holds_nan =
        is_nvidia ? std::optional{any(isnan(a), {1, 2}, {.keepdims = true})} : std::nullopt;
    lapack(problem.op()).getrf(problem.op(), factors, pivots, info);
    if (holds_nan) where(*holds_nan, std::numeric_limits<double>::quiet_NaN(), a, {.out = a});
  }

  /// The diagonal of U, negated where rows changed places.
  Array signed_pivots() const {
    const Array diagonal = linalg::diagonal(factors.array());
    const Array unmoved =
        arange(1, factors.rows() + 1, 1, {.device = diagonal.device(), .usm_type = UsmType::device});
    return where(pivots.vectors() == unmoved, diagonal, -diagonal);
  }
};

/// The solutions and the statuses. Without `b` it is the identity.
std::pair<Array, Array> try_to_solve(const Problem& problem, const Array& a, const std::optional<Array>& b) {
  const Operation& op = problem.op();
  const int64_t n = problem.rows();
  const int64_t sides = b ? b->shape().back() : n;
  if (problem.is_empty() || sides == 0)
    return {problem.allocate(n, sides).array(),
            zeros({problem.count()}, {.dtype = int32, .device = op.device()})};
  if (is_small(problem, sides)) {
    const Array x = op.allocate({problem.count(), n, sides}, problem.dtype());
    const Array info = problem.allocate_info().array()[{ellipsis, 0, 0}];
    small::solve(op, small_operand(problem, a), b ? std::optional{small_operand(problem, *b)} : std::nullopt,
                 x, info);
    return {x, info};
  }
  const Lu lu{problem, a};
  const Stack x = b ? problem.copy_of(*b) : stack_of(op, problem.identities(n, n), problem.dtype());
  lapack(op).getrs(op, x, lu.factors, lu.pivots);
  return {x.array(), lu.info.array()};
}

Array unless_singular(const Problem& problem, const std::pair<Array, Array>& attempt) {
  Array result = problem.finish(attempt.first);
  problem.require(attempt.second, "is singular, since pivot {} is zero; use pinv or lstsq");
  return result;
}

/// For stacks that broadcast.
Array solve_stacks(const Operation& op, const Array& a, const Array& b) {
  Shape shape =
      broadcast_shapes({{a.shape().begin(), a.shape().end() - 2}, {b.shape().begin(), b.shape().end() - 2}});
  shape.insert(shape.end(), a.shape().end() - 2, a.shape().end());
  const Problem problem{op, shape, op.promote({a, b})};
  if (a.ndim() == 2 && b.ndim() > 2 && !is_small(problem, b.shape().back()) && b.size() > 0) {
    // One factorisation serves the whole stack, side by side.
    const Array columns = moveaxis(b, -2, 0);
    return copy(
        moveaxis(reshape(solve_stacks(op, a, reshape(columns, {problem.rows(), -1})), columns.shape()), 0,
                 -2),
        Order::C);
  }
  return unless_singular(problem, try_to_solve(problem, a, b));
}

}  // namespace

std::pair<Array, Array> try_to_invert(const Problem& problem, const Array& x) {
  return try_to_solve(problem, x, std::nullopt);
}

Array inv(const Array& x) {
  const Operation op{"linalg.inv", x};
  const Problem problem{op, square_matrices(op, x)};
  return unless_singular(problem, try_to_invert(problem, x));
}

Array solve(const Array& x1, const Array& x2) {
  const Operation op{"linalg.solve", x1, x2};
  const int64_t n = square_matrices(op, x1).shape().back();
  if (x2.ndim() == 0 || x2.shape()[std::max(x2.ndim() - 2, 0)] != n) {
    fail<ValueError>(op,
                     "shapes {} and {} do not fit; give a vector of {} elements or matrices of {} rows, and "
                     "a stack of vectors as b[..., None]",
                     tuple(x1.shape()), tuple(x2.shape()), n, n);
  }
  return x2.ndim() == 1 ? solve_stacks(op, x1, x2[{ellipsis, newaxis}])[{ellipsis, 0}]
                        : solve_stacks(op, x1, x2);
}

Array det(const Array& x) {
  const Operation op{"linalg.det", x};
  const Problem problem{op, square_matrices(op, x)};
  if (!problem.is_empty() && !is_small(problem))
    return problem.finish(prod(Lu{problem, x}.signed_pivots(), -1) + 0);
  const Array result = op.allocate({problem.count()}, problem.dtype());
  problem.is_empty() ? result.set({}, 1) : small::det(op, small_operand(problem, x), result, std::nullopt);
  return problem.finish(result);
}

Slogdet slogdet(const Array& x) {
  const Operation op{"linalg.slogdet", x};
  const Problem problem{op, square_matrices(op, x)};
  if (!problem.is_empty() && is_small(problem)) {
    const Array sign = op.allocate({problem.count()}, problem.dtype());
    const Array logarithm = op.allocate({problem.count()}, real_dtype(problem.dtype()));
    small::det(op, small_operand(problem, x), sign, logarithm);
    return {problem.finish(sign), problem.finish(logarithm)};
  }
  const Array pivots = problem.is_empty()
                           ? problem.allocate_vectors(problem.rows(), problem.dtype()).vectors()
                           : Lu{problem, x}.signed_pivots();
  return {problem.finish(prod(sign(pivots), -1) + 0), problem.finish(sum(log(abs(pivots)), -1))};
}

Array cholesky(const Array& x, bool upper) {
  const Operation op{"linalg.cholesky", x};
  const Problem problem{op, square_matrices(op, x)};
  const int64_t n = problem.rows();
  if (problem.is_empty()) return problem.finish(problem.allocate(n, n).array());
  // U is the transpose of the lower factor of the transpose.
  const auto oriented = [&](const Array& matrices) { return upper ? matrix_transpose(matrices) : matrices; };
  const Stack info = problem.allocate_info();
  const auto factorise = [&] {
    if (is_small(problem)) {
      Array factor = op.allocate({problem.count(), n, n}, problem.dtype());
      small::cholesky(op, oriented(small_operand(problem, x)), oriented(factor),
                      info.array()[{ellipsis, 0, 0}]);
      return factor;
    }
    const Stack factor = problem.copy_of(oriented(x));
    lapack(op).potrf(op, factor, info);
    return oriented(tril(factor.array()));
  };
  Array result = problem.finish(factorise());
  problem.require(info.array(), "is not positive definite; its leading minor of order {} is not positive");
  return result;
}

}  // namespace usmarray::linalg
