// Everything that is one run of the reduction engine.
#include <algorithm>
#include <limits>

#include "engine/copies.hpp"
#include "engine/formula.hpp"
#include "usmarray/searching.hpp"
#include "usmarray/statistics.hpp"
#include "usmarray/utility.hpp"

namespace usmarray {

using namespace engine;
using kernels::Reducer;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// An Aggregate apart from its axes.
struct Request {
  Reducer reducer;
  DType compute;
  DType result;
  std::optional<Scalar> if_empty;  ///< the result for a line of no elements, if there is one
  std::optional<double> correction{};
};

/// The part that all reductions share: which axes go, and where the result is put.
class Reduction : public Operation {
 public:
  Reduction(std::string_view name, const Array& x, const Axes& axis, const ReduceOptions& options)
      : Operation{name, x, options.out}, options_{options}, reduced_{axes(axis, x.ndim())} {
    std::ranges::sort(reduced_);
    kept_ = core::without(core::all_axes(x.ndim()), reduced_);
    length_ = layout(x).select(reduced_).size();
    shape_ = layout(x).shape;
    for (const int each : reduced_) shape_[each] = 1;
    if (!options.keepdims) shape_ = core::pick(shape_, kept_);
  }

  /// The dtype to compute in: the one asked for, else `natural`, widened to that of `out=`.
  DType dtype_or(DType natural) const {
    if (options_.dtype) return *options_.dtype;
    return options_.out && can_cast(natural, options_.out->dtype()) ? options_.out->dtype() : natural;
  }

  /// The reduction of `x`. If it is `final`, it may be written straight to `out=`.
  Array compute(const Array& x, const Request& request, bool final = false) const {
    if (length_ == 0 && !request.if_empty) {
      engine::fail<ValueError>(*this,
                               "shape {} has no elements along the reduced axes, so there is no answer",
                               core::tuple(x.shape()));
    }
    const Array out =
        final && can_write_directly(x, request.result) ? *options_.out : allocate_result(x, request.result);
    if (length_ == 0) assign(*this, out, *request.if_empty);
    if (x.size() > 0) {
      evaluate_into(
          *this,
          {request.reducer, request.compute, request.result, request.correction, reduced_, options_.keepdims},
          x, out, length_);
    }
    return out;
  }

  /// `result` as `dtype`, in `out=` if there is one.
  Array finish(const Array& result, DType dtype) const {
    if (options_.out) check_output(*options_.out, shape_, dtype);
    return deliver(*this, cast(*this, result, dtype), options_.out);
  }

  Array finish(const Array& x, const Request& request) const {
    return finish(compute(x, request, true), request.result);
  }

 private:
  bool can_write_directly(const Array& x, DType dtype) const {
    if (options_.out) check_output(*options_.out, shape_, dtype);
    return options_.out && options_.out->dtype() == dtype && !may_overlap(*options_.out, x);
  }

  Array allocate_result(const Array& x, DType dtype) const {
    const Layout like = options_.keepdims ? layout(x) : layout(x).select(kept_);
    return allocate(shape_, dtype, core::memory_order(Order::K, like.ndim(), std::array{&like}));
  }

  const ReduceOptions& options_;
  AxisList reduced_;
  AxisList kept_;
  int64_t length_;
  Shape shape_;
};

/// `dtype` if it is floating, else the device's default.
DType floating(const Operation& op, DType dtype) {
  return kind(dtype) >= Kind::real ? dtype : op.default_dtype(Kind::real);
}

Array accumulate(std::string_view name, Reducer reducer, const Array& x, const Axes& axis,
                 const ReduceOptions& options) {
  const Reduction op{name, x, axis, options};
  const DType dtype = op.dtype_or(core::accumulator_dtype(x.dtype()));
  return op.finish(readable_as(op, x, dtype),
                   {reducer, core::accumulator_dtype(dtype), dtype, reducer == Reducer::sum ? 0 : 1});
}

Array spread(std::string_view name, Reducer reducer, const Array& x, const Axes& axis, double correction,
             const ReduceOptions& options) {
  const Reduction op{name, x, axis, options};
  const DType natural = floating(op, x.dtype());
  const DType dtype = op.dtype_or(real_dtype(natural));
  const DType compute =
      core::compute_dtype(kind(dtype) >= Kind::real ? promote_types(natural, real_dtype(dtype)) : natural);
  const DType written = core::compute_dtype(dtype) == real_dtype(compute) ? dtype : real_dtype(compute);
  return op.finish(op.compute(x, {reducer, compute, written, not_a_number, correction}, written == dtype),
                   dtype);
}

}  // namespace

Array sum(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return accumulate("sum", Reducer::sum, x, axis, options);
}

Array prod(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return accumulate("prod", Reducer::prod, x, axis, options);
}

Array min(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return Reduction{"min", x, axis, options}.finish(x, {Reducer::min, x.dtype(), x.dtype(), {}});
}

Array max(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return Reduction{"max", x, axis, options}.finish(x, {Reducer::max, x.dtype(), x.dtype(), {}});
}

Array argmin(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return Reduction{"argmin", x, axis, options}.finish(x, {Reducer::argmin, x.dtype(), int64, {}});
}

Array argmax(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return Reduction{"argmax", x, axis, options}.finish(x, {Reducer::argmax, x.dtype(), int64, {}});
}

Array mean(const Array& x, const Axes& axis, const ReduceOptions& options) {
  const Reduction op{"mean", x, axis, options};
  const DType dtype = op.dtype_or(floating(op, x.dtype()));
  if (kind(dtype) < Kind::real) fail<TypeError>(op, "cannot compute in {}; use a floating dtype", dtype);
  const Scalar none =
      kind(dtype) == Kind::complex ? Scalar{std::complex{not_a_number, not_a_number}} : not_a_number;
  return op.finish(readable_as(op, x, dtype), {Reducer::sum, dtype, dtype, none, 0});
}

Array logsumexp(const Array& x, const Axes& axis, const ReduceOptions& options) {
  const Reduction op{"logsumexp", x, axis, options};
  const DType dtype = options.dtype.value_or(floating(op, x.dtype()));
  if (kind(dtype) != Kind::real)
    fail<TypeError>(op, "cannot compute in {}; use a real floating dtype", dtype);
  return op.finish(readable_as(op, x, dtype),
                   {Reducer::logsumexp, dtype, dtype, -std::numeric_limits<double>::infinity()});
}

Array var(const Array& x, const Axes& axis, double correction, const ReduceOptions& options) {
  return spread("var", Reducer::variance, x, axis, correction, options);
}

Array std(const Array& x, const Axes& axis, double correction, const ReduceOptions& options) {
  return spread("std", Reducer::deviation, x, axis, correction, options);
}

Array count_nonzero(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return Reduction{"count_nonzero", x, axis, options}.finish(x,
                                                             {Reducer::count_nonzero, x.dtype(), int64, 0});
}

Array all(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return Reduction{"all", x, axis, options}.finish(x, {Reducer::all, x.dtype(), bool_, true});
}

Array any(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return Reduction{"any", x, axis, options}.finish(x, {Reducer::any, x.dtype(), bool_, false});
}

}  // namespace usmarray
