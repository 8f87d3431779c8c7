// Everything that is one run of the reduction engine.
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// An Aggregate apart from its axes.
struct Request {
  Reducer reducer;
  DType compute;
  DType result;
  std::optional<Scalar> if_empty;  ///< the result for a line of no elements, if there is one
  double correction = 0;
};

/// The part that all reductions share: which axes go, and where the result is put.
class Reduction : public Operation {
 public:
  Reduction(std::string_view name, const Array& x, const Axes& axis, const ReduceOptions& options,
            Nans nans = Nans::keep)
      : Operation{name, x, options.out}, options_{options}, nans_{nans}, reduced_{axes(axis, x.ndim())} {
    std::ranges::sort(reduced_);
    kept_ = core::without(core::all_axes(x.ndim()), reduced_);
    shape_ = layout(x).shape;
    for (const int each : reduced_) length_ *= std::exchange(shape_[each], 1);
    if (!options.keepdims) shape_ = core::pick(shape_, kept_);
  }

  bool skips_nans(const Array& x) const { return has_nans_to_skip(nans_, x); }

  /// The dtype to compute in: the one asked for, else `natural`, widened to that of `out=`.
  DType dtype_or(DType natural) const {
    if (options_.dtype) return *options_.dtype;
    return options_.out && can_cast(natural, options_.out->dtype()) ? options_.out->dtype() : natural;
  }

  /// The reduction of `x`. If it is `final`, it may be written straight to `out=`.
  Array compute(const Array& x, const Request& request, bool final = false) const {
    if (length_ == 0 && !request.if_empty)
      engine::fail<ValueError>(*this,
                               "shape {} has no elements along the reduced axes, so there is no answer",
                               core::tuple(x.shape()));
    const Array out =
        final && can_write_directly(x, request.result) ? *options_.out : allocate_result(x, request.result);
    if (length_ == 0) assign(*this, out, *request.if_empty);
    if (x.size() > 0)
      evaluate_into(*this,
                    {request.reducer, request.compute, request.result, reduced_, options_.keepdims,
                     skips_nans(x), request.correction},
                    x, out, length_);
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
  Nans nans_;
  AxisList reduced_;
  AxisList kept_;
  int64_t length_ = 1;
  Shape shape_;
};

Array accumulate(const Reduction& op, Reducer reducer, Array x) {
  const DType dtype = op.dtype_or(core::accumulator_dtype(x.dtype()));
  if (op.skips_nans(x)) x = fill_nans_before_cast(x, dtype, reducer);
  return op.finish(readable_as(op, x, dtype),
                   {reducer, core::accumulator_dtype(dtype), dtype, identity_of(reducer)});
}

Array extreme(const Reduction& op, Reducer reducer, const Array& x) {
  return op.finish(x, {reducer, x.dtype(), x.dtype(), {}});
}

Array position(const Reduction& op, Reducer reducer, const Array& x) {
  const Request request{reducer, x.dtype(), int64, {}};
  if (!op.skips_nans(x)) return op.finish(x, request);
  const Array positions = op.compute(x, request);
  if (positions.size() > 0 && min(positions).item<int64_t>() < 0)
    fail<ValueError>(op, "a line holds only NaNs, so it has no such position; fill or drop it first");
  return op.finish(positions, int64);
}

Array average(const Reduction& op, Reducer reducer, const Array& x) {
  const DType dtype = op.dtype_or(floating(op, x.dtype()));
  if (kind(dtype) < Kind::real) fail<TypeError>(op, "cannot compute in {}; use a floating dtype", dtype);
  const Scalar none =
      kind(dtype) == Kind::complex ? Scalar{std::complex{not_a_number, not_a_number}} : not_a_number;
  return op.finish(readable_as(op, x, dtype), {reducer, dtype, dtype, none});
}

Array dispersion(const Reduction& op, Reducer reducer, const Array& x, double correction) {
  const DType natural = floating(op, x.dtype());
  const DType dtype = op.dtype_or(real_dtype(natural));
  const DType compute =
      core::compute_dtype(kind(dtype) >= Kind::real ? promote_types(natural, real_dtype(dtype)) : natural);
  const DType written = core::compute_dtype(dtype) == real_dtype(compute) ? dtype : real_dtype(compute);
  return op.finish(op.compute(x, {reducer, compute, written, not_a_number, correction}, written == dtype),
                   dtype);
}

}  // namespace

// Each of these defines a function, and its variant that skips NaNs.
#define USMARRAY_REDUCTION(name, body)                                              \
  Array name(const Array& x, const Axes& axis, const ReduceOptions& options) {      \
    return body({#name, x, axis, options}, Reducer::name, x);                       \
  }                                                                                 \
  Array nan##name(const Array& x, const Axes& axis, const ReduceOptions& options) { \
    return body({"nan" #name, x, axis, options, Nans::skip}, Reducer::name, x);     \
  }
#define USMARRAY_DISPERSION(name, reducer)                                                             \
  Array name(const Array& x, const Axes& axis, double correction, const ReduceOptions& options) {      \
    return dispersion({#name, x, axis, options}, reducer, x, correction);                              \
  }                                                                                                    \
  Array nan##name(const Array& x, const Axes& axis, double correction, const ReduceOptions& options) { \
    return dispersion({"nan" #name, x, axis, options, Nans::skip}, reducer, x, correction);            \
  }

USMARRAY_REDUCTION(sum, accumulate)
USMARRAY_REDUCTION(prod, accumulate)
USMARRAY_REDUCTION(min, extreme)
USMARRAY_REDUCTION(max, extreme)
USMARRAY_REDUCTION(argmin, position)
USMARRAY_REDUCTION(argmax, position)
USMARRAY_REDUCTION(mean, average)
USMARRAY_DISPERSION(var, Reducer::variance)
USMARRAY_DISPERSION(std, Reducer::deviation)

Array logsumexp(const Array& x, const Axes& axis, const ReduceOptions& options) {
  const Reduction op{"logsumexp", x, axis, options};
  const DType dtype = real_floating(op, options.dtype, x);
  return op.finish(readable_as(op, x, dtype),
                   {Reducer::logsumexp, dtype, dtype, -std::numeric_limits<double>::infinity()});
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
