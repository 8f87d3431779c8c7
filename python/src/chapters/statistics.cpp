#include "../bind.hpp"

namespace usmarray::python {
namespace {

/// A variance that takes its correction under NumPy's name too.
template <auto variance>
Array with_ddof(const Array& x, const Axes& axis, const ReduceOptions& options, double ddof,
                double correction) {
  const Operation op{"var"};
  if (correction != 0 && ddof != 0)
    op.fail<ValueError>(
        fmt::format("correction ({}) and ddof ({}) mean the same; give one", correction, ddof));
  if (options.dtype && kind(*options.dtype) < Kind::real)
    op.fail<TypeError>(fmt::format("cannot compute in {}; use a floating dtype", to_string(*options.dtype)));
  return variance(x, axis, ddof + correction, options);
}

}  // namespace

void bind_statistics(const Chapter& m) {
  m.def("bincount(x, /, weights=None, minlength=0)", bincount,
        "For each integer from 0 on, how often it occurs in `x`, or the sum of its weights.");
  m.def("cumprod(x, /, axis=None, dtype=None, out=None)", cumprod,
        "NumPy's form of `cumulative_prod`: without an axis it runs over the flattened `x`.");
  m.def("cumsum(x, /, axis=None, dtype=None, out=None)", cumsum,
        "NumPy's form of `cumulative_sum`: without an axis it runs over the flattened `x`.");
  m.def("cumulative_logsumexp(x, /, *, axis=None, dtype=None, include_initial=False)", cumulative_logsumexp,
        "The running `logsumexp` along an axis; with `include_initial` it starts with -inf.");
  m.def("cumulative_max(x, /, *, axis=None)", cumulative_max, "The largest element so far along an axis.");
  m.def("cumulative_min(x, /, *, axis=None)", cumulative_min, "The smallest element so far along an axis.");
  m.def("cumulative_prod(x, /, *, axis=None, dtype=None, include_initial=False)", cumulative_prod,
        "Running products along an axis; with `include_initial` they start with 1.");
  m.def("cumulative_sum(x, /, *, axis=None, dtype=None, include_initial=False)", cumulative_sum,
        "Running sums along an axis; with `include_initial` they start with 0.");
  m.def("logsumexp(x, /, axis=None, *, dtype=None, keepdims=False, out=None)", logsumexp,
        "``log(sum(exp(x)))``, without overflow on the way.");
  m.def("max(x, /, axis=None, out=None, keepdims=False)", max, "The largest element; NaN if there is one.");
  m.def("mean(x, /, axis=None, dtype=None, out=None, keepdims=False)", mean, "The arithmetic mean.");
  m.def("median(x, /, axis=None, out=None, *, keepdims=False)", median,
        "The middle element, or the mean of the middle two; NaN if there is one.");
  m.def("min(x, /, axis=None, out=None, keepdims=False)", min, "The smallest element; NaN if there is one.");
  m.def("nancumprod(x, /, axis=None, dtype=None, out=None)", nancumprod, "`cumprod`, with NaNs as 1.");
  m.def("nancumsum(x, /, axis=None, dtype=None, out=None)", nancumsum, "`cumsum`, with NaNs as 0.");
  m.def("nanmax(x, /, axis=None, out=None, keepdims=False)", nanmax,
        "`max` of the elements that are not NaN; NaN if there are none.");
  m.def("nanmean(x, /, axis=None, dtype=None, out=None, keepdims=False)", nanmean,
        "`mean` of the elements that are not NaN.");
  m.def("nanmin(x, /, axis=None, out=None, keepdims=False)", nanmin,
        "`min` of the elements that are not NaN; NaN if there are none.");
  m.def("nanprod(x, /, axis=None, dtype=None, out=None, keepdims=False)", nanprod, "`prod`, with NaNs as 1.");
  m.def("nanstd(x, /, axis=None, dtype=None, out=None, ddof=0.0, keepdims=False, *, correction=0.0)",
        with_ddof<nanstd>, "`std` of the elements that are not NaN.");
  m.def("nansum(x, /, axis=None, dtype=None, out=None, keepdims=False)", nansum, "`sum`, with NaNs as 0.");
  m.def("nanvar(x, /, axis=None, dtype=None, out=None, ddof=0.0, keepdims=False, *, correction=0.0)",
        with_ddof<nanvar>, "`var` of the elements that are not NaN.");
  m.def("prod(x, /, axis=None, dtype=None, out=None, keepdims=False)", prod,
        "The product. Integers are multiplied in 64 bits unless `dtype` is given.");
  m.def("std(x, /, axis=None, dtype=None, out=None, ddof=0.0, keepdims=False, *, correction=0.0)",
        with_ddof<usmarray::std>, "The standard deviation: the square root of `var`.");
  m.def("sum(x, /, axis=None, dtype=None, out=None, keepdims=False)", sum,
        "The sum. Integers are added in 64 bits unless `dtype` is given, and floats in blocks and pairs.");
  m.def("var(x, /, axis=None, dtype=None, out=None, ddof=0.0, keepdims=False, *, correction=0.0)",
        with_ddof<var>,
        "The variance. Its divisor is the number of elements less `correction`, which NumPy calls `ddof`.");
}

}  // namespace usmarray::python
