// What is composed of other draws: vectors, choices and orders.
#include <usmarray/linalg.hpp>
#include <usmarray/random.hpp>

#include "../common.hpp"

namespace usmarray::random {

using namespace science;

namespace {

Options beside(const Operation& op, std::optional<DType> dtype = {}) {
  return {dtype, op.device(), op.usm_type()};
}

Options beside(const Array& x) { return {.device = x.device(), .usm_type = x.usm_type()}; }

/// The probabilities of `count` choices, in the device's widest precision. It waits.
Array checked_probabilities(const Operation& op, const Array& given, int64_t count) {
  if (given.shape() != Shape{count} || kind(given.dtype()) == Kind::complex) {
    fail<ValueError>(op, "p is {} of shape {}; give a real number for each of the {} choices",
                     to_string(given.dtype()), tuple(given.shape()), count);
  }
  const Array p = asarray(given, beside(op, op.default_dtype(Kind::real)));
  const std::vector<double> facts = stack({min(p), sum(p)}).to_vector<double>();
  if (!(facts[0] >= 0)) fail<ValueError>(op, "p has {}; a probability must be 0 or more", facts[0]);
  const double tolerance = is_half(given.dtype())                        ? 0.03
                           : working_dtype(op, given.dtype()) == float32 ? 3.5e-4
                                                                         : 1.5e-8;
  if (std::abs(facts[1] - 1) > tolerance)
    fail<ValueError>(op, "p sums to {}; divide it by its sum", facts[1]);
  return p;
}

/// So many different integers below `count`. If they are few, they are the first of draws with replacement.
Array distinct_integers(Generator& generator, const Operation& op, int64_t count, int64_t wanted) {
  if (wanted > count / 8) return copy(generator.permutation(count, beside(op))[Slice{0, wanted}]);
  Array drawn = op.allocate({0}, int64);
  while (drawn.size() < wanted) {
    drawn = concat({drawn, generator.integers(0, count, Shape{wanted + wanted / 4}, beside(op))});
    drawn = take(drawn, sort(unique_all(drawn).indices), 0, IndexMode::clip);
  }
  return copy(drawn[Slice{0, wanted}]);
}

}  // namespace

Array Generator::multivariate_normal(const Array& mean, const Array& cov, const Size& size,
                                     double tolerance) {
  const Operation op{"random.multivariate_normal", mean, cov};
  if (mean.ndim() != 1 || cov.shape() != Shape{mean.size(), mean.size()}) {
    fail<ValueError>(op, "mean has shape {} and cov {}; give a vector, and a square matrix of its length",
                     tuple(mean.shape()), tuple(cov.shape()));
  }
  if (kind(op.promote({mean, cov})) == Kind::complex) fail<TypeError>(op, "mean and cov must be real");
  const DType dtype = op.default_dtype(Kind::real);
  const Array wide = astype(cov, dtype, false);
  const auto [values, vectors] = linalg::eigh(wide);
  const Array factor = matrix_transpose(vectors * sqrt(abs(values)));
  if (mean.size() > 0 && std::isfinite(tolerance)) {
    const double rounding = working_dtype(op, cov.dtype()) == float32 ? 1e-5 : 1e-13;
    const double allowed = tolerance + std::max(tolerance, rounding) * max(abs(values)).item<double>();
    const auto error = max(abs(matmul(matrix_transpose(factor), factor) - wide)).item<double>();
    if (!(error <= allowed))
      fail<LinAlgError>(op, "cov is {:.3g} away from being symmetric and positive semidefinite", error);
  }
  Shape shape = size.value_or(Shape{});
  shape.push_back(mean.size());
  return matmul(standard_normal(shape, beside(op, dtype)), factor) += mean;
}

Array Generator::choice(int64_t count, const Size& size, bool replace, const std::optional<Array>& p,
                        const Options& options) {
  const detail::ErrorName name{"random.choice"};
  const auto op = Operation::placed("random.choice", options, p ? &*p : nullptr);
  const Shape shape = size.value_or(Shape{});
  Array nothing = op.allocate(shape, int64);
  const int64_t wanted = nothing.size();
  if (wanted == 0 && count >= 0) return nothing;
  if (count <= 0 || (!replace && wanted > count)) {
    fail<ValueError>(op, "cannot choose {} of {}; {}", wanted, count,
                     count > 0 ? "ask for fewer, or leave replace true" : "give something to choose from");
  }
  if (!p)
    return replace ? integers(0, count, shape, beside(op))
                   : reshape(distinct_integers(*this, op, count, wanted), shape);

  const Array chances = checked_probabilities(op, *p, count);
  if (replace) {
    // The sums are made in blocks, so they need not be level across a probability of 0.
    const Array bounds = cumulative_max(where(chances > 0, cumulative_sum(chances), 0));
    return searchsorted(bounds / bounds[-1], random(shape, beside(op)), Side::right);
  }
  if (const auto possible = count_nonzero(chances).item<int64_t>(); possible < wanted)
    fail<ValueError>(op, "cannot choose {} of the {} whose p is not 0; ask for fewer", wanted, possible);
  // The order in which exponential clocks with these rates ring.
  const Array times = log(exponential(1, Shape{count}, beside(op))) - log(chances);
  return reshape(top_k(times, wanted, 0, false).second, shape);
}

Array Generator::choice(const Array& x, const Size& size, bool replace, const std::optional<Array>& p,
                        int64_t axis) {
  const Operation op{"random.choice", x, p};
  const int along = op.axis(axis, x.ndim());
  return take(x, choice(x.shape()[along], size, replace, p, beside(x)), along, IndexMode::clip);
}

Array Generator::permutation(int64_t count, const Options& options) {
  const detail::ErrorName name{"random.permutation"};
  const auto op = Operation::placed("random.permutation", options);
  const std::uint64_t all = std::numeric_limits<std::uint64_t>::max();
  return argsort(integers(0, all, Shape{count}, beside(op, uint64), true));
}

Array Generator::permutation(const Array& x, int64_t axis) {
  const Operation op{"random.permutation", x};
  const int along = op.axis(axis, x.ndim());
  return take(x, permutation(x.shape()[along], beside(x)), along, IndexMode::clip);
}

void Generator::shuffle(const Array& x, int64_t axis) {
  const Operation op{"random.shuffle", x};
  op.check_writeable(x);
  x.set({ellipsis}, permutation(x, axis));
}

}  // namespace usmarray::random
